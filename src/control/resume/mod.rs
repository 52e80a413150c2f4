//! Taking up a loop again.

mod config;
mod request;

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

pub use self::request::Resume;
use crate::error::refuse;
use crate::evidence::{self, protect};
use crate::judge::goals::{Goals, show_checks};
use crate::judge::{Memory, limits};
use crate::report::lines;
use crate::settings::Settings;
use crate::store::journal::Event;
use crate::store::{Locked, Loop};
use crate::text;

const MOST_CHANGES_SHOWN: usize = 30;

/// Refuses, or makes the loop run again with its counters. Gives its settings, and the changes that were adopted.
pub fn resume(
    stored: &Loop,
    locked: &mut Locked,
    asked: &Resume,
    (dir, plan): (&Path, Option<&Path>),
    session: Option<&str>,
) -> Result<(Settings, Vec<String>)> {
    let status = &locked.status;
    if !status.state.resumable() {
        refuse!(
            "{}\nhint: only a loop that was paused, interrupted, stopped or stuck can be resumed",
            lines::outcome(status)
        );
    }
    let mut settings = stored.settings()?;
    let left_out = settings.drop_worktree_option();
    let mut changes = config::adopt(&mut settings, &status.about.dir)?;
    let before = settings.clone();
    asked.amend(&mut settings)?;
    let used = status.used(Timestamp::now());
    if let Some(limit) = limits::reached(&settings.limits, &used) {
        let again = asked.with_room(&settings.limits, &used);
        refuse!(
            "this loop has {limit}\nhint: resume it with a higher one: {}",
            again.command(&stored.id, session.is_some())
        );
    }
    evidence::prompt(&settings, dir)?;

    let mut approved = status.approved.clone();
    approved.extend(status.checkpoint.clone());
    let old = stored.goals()?;
    let now = plan
        .map(|path| evidence::read_plan(path, settings.reading))
        .transpose()?;
    if settings.verify != before.verify {
        changes.push(text::plain(&format!(
            "the loop's checks were {}, and are now {}",
            show_checks(&before.verify),
            show_checks(&settings.verify)
        )));
    }
    for file in protect::tampered(&old.protected, dir) {
        changes.push(format!("protected file changed: {file}"));
    }
    if let Some(plan) = &now {
        changes.extend(old.differences(plan, &locked.trail.ticked, &approved));
    }
    if !changes.is_empty() {
        if !asked.accept_changes {
            let again = Resume {
                accept_changes: true,
                ..asked.clone()
            };
            return refuse_changes(&changes, &again.command(&stored.id, session.is_some()));
        }
        stored.set_goals(&Goals {
            protected: protect::renew(&old.protected, dir),
            tree: old.tree,
            ..now.as_ref().map(Goals::of).unwrap_or_default()
        })?;
        locked.feedback.clear();
    }
    if left_out {
        changes.push("claude no longer gets -w, which hid its work from ralph".into());
    }
    stored.set_settings(&settings)?;
    locked.log([Event::Resumed {
        session_id: session.map(Into::into),
        max_iterations: settings.limits.iterations(),
    }])?;
    locked.memory = Memory::default();
    if let Some(path) = plan {
        let plan = evidence::tick(path, settings.reading, true, |task| {
            task.checkpoint && approved.contains(&task.id)
        })?;
        locked.trail.plan = Some(text::hash(&plan.text));
        locked.status.plan = Some(plan.progress());
    }
    Ok((settings, changes))
}

fn refuse_changes<T>(changes: &[String], command: &str) -> Result<T> {
    let shown: Vec<_> = changes
        .iter()
        .take(MOST_CHANGES_SHOWN)
        .map(|change| format!("  {}", text::line(change, 2000)))
        .collect();
    refuse!(
        "the goalposts have moved since the loop started ({}):\n{}\nhint: undo that, or adopt it: {command}",
        text::counted(changes.len(), "change"),
        shown.join("\n")
    )
}
