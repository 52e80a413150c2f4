//! Taking up a loop again.

mod amend;
mod config;
mod fixed;
mod refusal;
mod request;

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

pub use self::fixed::refuse_fixed;
pub use self::request::{Resume, RunChanges};
use super::{Presence, cast, steer};
use crate::agent::turn::EventOrigin;
use crate::error::refuse;
use crate::evidence::{self, protect};
use crate::judge::Memory;
use crate::judge::goals::{Goals, show_checks};
use crate::judge::limits::{Limit, Used};
use crate::plan::Plan;
use crate::report::lines;
use crate::settings::{DEFAULT_PROMISE, Settings};
use crate::store::journal::{self, Event};
use crate::store::{Locked, Loop, Status};
use crate::text;

/// Refuses, or makes the loop run again with its counters. Gives its settings, and the changes
/// that were adopted. `dir` is where the loop works, and `plan_file` its plan there.
pub fn resume(
    stored: &Loop,
    locked: &mut Locked,
    asked: &Resume,
    (dir, plan_file): (&Path, Option<&Path>),
    session: Option<&EventOrigin>,
    presence: Presence,
) -> Result<(Settings, Vec<String>)> {
    let status = &locked.status;
    if !asked.can_take_up(status.state) {
        refuse!(
            lines::outcome(status),
            hint = "only a loop that was paused, interrupted, stopped or stuck can be resumed"
        );
    }
    let in_session = session.is_some();
    let mut settings = stored.settings()?;
    let dropped_worktree_option = settings.drop_worktree_option();
    let now = Timestamp::now();
    // A deadline is for one night.
    let stopped_at_deadline = matches!(status.limit, Some(Limit::Until(_)));
    if stopped_at_deadline || settings.limits.until.is_some_and(|it| it <= now) {
        settings.limits.until = None;
    }
    let mut changes = config::adopt(&mut settings, &status.about.dir)?;
    let old_checks = settings.verify.clone();
    asked.rearrange(stored, &mut settings)?;
    asked.amend(&mut settings)?;
    let used = if asked.afresh {
        Used::default()
    } else {
        status.used(now)
    };
    asked.refuse_reached_limit(&settings.limits, &used, &stored.id, in_session)?;
    evidence::prompt(&settings, dir)?;

    let mut goals = stored.goals()?;
    let plan = plan_file
        .map(|path| evidence::read_plan(path, settings.reading))
        .transpose()?;
    let unapproved = status.checkpoint.is_some()
        && !in_session
        && (asked.afresh || has_work_before_checkpoint(stored, status, &goals, plan.as_ref())?);
    let mut approved = status.approved.clone();
    if !unapproved {
        approved.extend(status.checkpoint.clone());
    }
    if settings.verify != old_checks {
        changes.push(text::plain(&format!(
            "the loop's checks were {}, and are now {}",
            show_checks(&old_checks),
            show_checks(&settings.verify)
        )));
    }
    for file in protect::tampered(&goals.protected, dir) {
        changes.push(format!("protected file changed: {file}"));
    }
    if let Some(plan) = &plan {
        changes.extend(goals.differences(plan, &locked.trail.ticked, &approved));
    }
    if !changes.is_empty() {
        if !asked.accept_changes {
            return asked.refuse_changes(&changes, status);
        }
        goals = Goals {
            protected: protect::renew(&goals.protected, dir),
            tree: goals.tree,
            ..plan.as_ref().map(Goals::of).unwrap_or_default()
        };
    }
    cast::refuse_unfit(&settings, &goals)?;
    cast::refuse_missing(&settings, &goals, presence)?;

    // Storing begins only here, since a resume that is refused must adopt nothing.
    if !changes.is_empty() {
        stored.set_goals(&goals)?;
        locked.feedback.clear();
    }
    if dropped_worktree_option {
        changes.push("claude no longer gets -w, which hid its work from ralph".into());
    }
    // A fix is claimed like any task.
    if asked.fix.is_some() && settings.promises.is_empty() {
        settings.promises.push(DEFAULT_PROMISE.into());
    }
    stored.set_settings(&settings)?;
    let resumed = Event::Resumed {
        session_id: session.map(|origin| origin.session.into()),
        host: session.map(|origin| origin.host.name).unwrap_or_default(),
        max_iterations: settings.limits.iterations(),
        afresh: asked.afresh,
        unapproved,
    };
    let fix = asked.fix.clone().map(|fix| Event::Fix(fix.into()));
    locked.log([resumed].into_iter().chain(fix))?;
    locked.memory = Memory::default();
    if let Some(path) = plan_file {
        let plan = evidence::tick(path, settings.reading, true, |task| {
            task.checkpoint && approved.contains(&task.id)
        })?;
        locked.trail.plan = Some(text::hash(&plan.text));
        locked.status.plan = Some(plan.progress());
    }
    Ok((settings, changes))
}

/// Whether a task will be tried that the person has not seen done, and so cannot have approved.
fn has_work_before_checkpoint(
    stored: &Loop,
    status: &Status,
    goals: &Goals,
    plan: Option<&Plan>,
) -> Result<bool> {
    let Some(mut plan) = plan.cloned() else {
        return Ok(false);
    };
    for (unit, &directive) in &journal::ledger(&stored.journal())?.directives {
        plan = steer::directed(&plan, unit.label(), directive).unwrap_or(plan);
    }
    let is_approved_by_hand = |id: &String| plan.task(id).is_none_or(|task| !task.unfinished());
    if status.checkpoint.as_ref().is_some_and(is_approved_by_hand) {
        return Ok(false);
    }
    let reached = goals.reached(&plan, &status.approved);
    Ok(reached.map(|checkpoint| checkpoint.id) != status.checkpoint)
}
