//! Taking up a loop again.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;

use crate::error::refuse;
use crate::evidence::{self, protect};
use crate::judge::goals::Goals;
use crate::judge::{Memory, limits};
use crate::report::lines;
use crate::settings::{LimitOptions, Settings};
use crate::store::journal::Event;
use crate::store::{Locked, Loop};
use crate::text;

#[derive(Args, Debug)]
#[command(about = None, long_about = None)]
pub struct Resume {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    pub id: Option<String>,
    #[command(flatten)]
    pub limits: LimitOptions,
    /// Adopt the checks, required items and protected files as they are now
    #[arg(long)]
    pub accept_changes: bool,
    #[arg(skip)]
    pub model: Option<String>,
    #[arg(skip)]
    pub commit_message: Option<String>,
    #[arg(skip)]
    pub claude_args: Vec<String>,
}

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
    settings.limits = settings.limits.with(&asked.limits);
    settings.run.model = asked.model.clone().or(settings.run.model);
    settings.run.commit_message = asked.commit_message.clone().or(settings.run.commit_message);
    settings
        .run
        .claude_args
        .extend_from_slice(&asked.claude_args);
    settings.refuse_unworkable()?;
    if let Some(limit) = limits::reached(&settings.limits, &status.used(Timestamp::now())) {
        refuse!("this loop has {limit}\nhint: resume it with a higher one");
    }
    evidence::prompt(&settings, dir)?;

    let mut approved = status.approved.clone();
    approved.extend(status.checkpoint.clone());
    let old = stored.goals()?;
    let mut changes: Vec<_> = protect::tampered(&old.protected, dir)
        .iter()
        .map(|file| format!("protected file changed: {file}"))
        .collect();
    let now = plan.map(evidence::read_plan).transpose()?;
    changes.extend(
        now.iter()
            .flat_map(|plan| old.differences(plan, &locked.trail.ticked, &approved)),
    );
    if !changes.is_empty() && !asked.accept_changes {
        let shown: Vec<_> = changes
            .iter()
            .take(30)
            .map(|change| format!("  {}", text::line(change, 2000)))
            .collect();
        refuse!(
            "the goalposts have moved since the loop started ({}):\n{}\nhint: undo that, or resume with --accept-changes to adopt it",
            text::counted(changes.len(), "change"),
            shown.join("\n")
        );
    }
    if !changes.is_empty() {
        let protected = protect::renew(&old.protected, dir);
        stored.set_goals(&Goals {
            protected,
            tree: old.tree,
            ..now.as_ref().map(Goals::of).unwrap_or_default()
        })?;
        locked.feedback.clear();
    }
    stored.set_settings(&settings)?;
    locked.log([Event::Resumed {
        session_id: session.map(Into::into),
        max_iterations: settings.limits.iterations(),
    }])?;
    locked.memory = Memory::default();
    if let Some(path) = plan {
        let plan = evidence::tick(path, true, |task| {
            task.checkpoint && approved.contains(&task.id)
        })?;
        (locked.trail.plan, locked.status.plan) =
            (Some(text::hash(&plan.text)), Some(plan.progress()));
    }
    Ok((settings, changes))
}
