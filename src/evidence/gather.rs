//! The evidence of one iteration of a loop that works on the whole job at once.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::tree::Snapshot;
use super::{Site, protect, read_plan, tick};
use crate::agent::calls::Calls;
use crate::judge::feedback::{self, Check, Feedback};
use crate::judge::goals::{Goals, Ids, Standing};
use crate::judge::{self, Evidence, Verdict};
use crate::plan::Task;
use crate::store::journal::{Iteration, Outcome};
use crate::store::{Mode, Record, Trail};
use crate::sys::process::Order;
use crate::text;

/// How much of a final message the journal keeps.
const MESSAGE_KEPT: usize = 16 << 10;

pub struct Gathered {
    pub evidence: Evidence,
    pub trail: Trail,
    pub changed: Vec<String>,
    pub commit: Option<String>,
}

/// Takes as long as the checks do, so no lock should be held.
pub fn gather(site: &Site, record: &Record, message: &str, calls: Calls) -> Result<Gathered> {
    let settings = site.settings;
    let goals = if site.plan.is_some() || !settings.protect.is_empty() {
        site.stored.goals()?
    } else {
        Goals::default()
    };
    let before = &record.trail;
    let tried_something_new = calls.any_new(&before.calls);

    // A hook must cost next to nothing, so it looks at the tree only if it has to, or has checks to wait for anyway.
    let in_doubt = !tried_something_new && settings.limits.stall() > 0;
    let looks = in_doubt || !settings.verify.is_empty() || record.status.about.mode == Mode::Fresh;
    let snapshot = looks.then(|| Snapshot::take(site.dir, site.plan));
    let mut changed: Vec<_> = calls
        .edited
        .iter()
        .map(|file| relative(file, site.dir))
        .collect();
    changed.extend(
        snapshot
            .iter()
            .flat_map(|snapshot| snapshot.changed(site.dir, before.head.as_deref(), record.began)),
    );

    let mut trail = Trail {
        calls: calls.made,
        ticked: before.ticked.clone(),
        head: before.head.clone(),
        ..Trail::default()
    };
    let (checks, plan) = match site.plan {
        Some(path) => {
            let (checks, standing) =
                check_plan(site, path, &goals, &record.status.approved, &mut trail)?;
            (checks, Some(standing))
        }
        None => (site.check([]), None),
    };
    let tree_changed = snapshot.as_ref().is_some_and(|snapshot| {
        snapshot.differs(before.tree, record.began)
            || (before.tree.is_none() && snapshot.head != before.head)
    });
    let progressed = tried_something_new || tree_changed || trail.plan != before.plan;
    let commit = snapshot.as_ref().and_then(Snapshot::commit);
    // What checks write is not the next iteration's progress.
    if let Some(after) = snapshot.map(|snapshot| {
        if checks.is_empty() {
            snapshot
        } else {
            Snapshot::take(site.dir, site.plan)
        }
    }) {
        (trail.tree, trail.head) = (after.hash, after.head);
    }
    let tampered = protect::tampered(&goals.protected, site.dir);
    let evidence = Evidence {
        message: message.into(),
        checks,
        tampered,
        plan,
        progressed,
        ..Evidence::default()
    };
    Ok(Gathered {
        evidence,
        trail,
        changed,
        commit,
    })
}

/// Runs all the checks, unticks tasks whose own check fails, and reads where the plan then stands.
fn check_plan(
    site: &Site,
    path: &Path,
    goals: &Goals,
    approved: &Ids,
    trail: &mut Trail,
) -> Result<(Vec<Check>, Standing)> {
    let claimed = read_plan(path);
    let checks = site.check(
        claimed
            .iter()
            .flat_map(|plan| goals.checks_due(plan, &trail.ticked)),
    );
    let failed: Ids = checks
        .iter()
        .filter(|check| !check.passed())
        .filter_map(|check| check.task.clone())
        .collect();
    let all_ticked = claimed
        .as_ref()
        .is_ok_and(|plan| !plan.tasks.iter().any(Task::unfinished));
    let plan = match claimed {
        // A check that was cut short has disproved nothing.
        Ok(_) if !failed.is_empty() && (site.order)() == Order::GoOn => {
            Ok(tick(path, false, |task| failed.contains(&task.id))?)
        }
        claimed => claimed,
    };
    if let Ok(plan) = &plan {
        goals.count_ticks(plan, &mut trail.ticked);
    }
    trail.plan = plan.as_ref().ok().map(|plan| text::hash(&plan.text));
    let mut standing = goals.standing(
        plan.as_ref().map_err(ToString::to_string),
        &trail.ticked,
        approved,
    );
    standing.all_ticked |= all_ticked;
    Ok((checks, standing))
}

fn relative(file: &str, dir: &Path) -> String {
    Path::new(file)
        .strip_prefix(dir)
        .map_or_else(|_| file.into(), |inside| inside.display().to_string())
}

impl Gathered {
    /// The journal's account of the iteration.
    pub fn account(&self, verdict: &Verdict, iteration: u32, started: Timestamp) -> Iteration {
        let objections = judge::objections(&self.evidence);
        let (outcome, reason, feedback) = match verdict {
            Verdict::Continue { reason, feedback } => (Outcome::Continue, reason, feedback),
            Verdict::End(ending) => (Outcome::End(ending.state), &ending.reason, &objections),
        };
        let mut account = Iteration::new(iteration, started, &self.evidence.message);
        account.judged(outcome, reason, feedback, &self.evidence.checks);
        account.set_changed(self.changed.clone());
        Iteration {
            plan: self.evidence.plan.as_ref().and_then(|plan| plan.progress),
            commit: self.commit.clone(),
            ..account
        }
    }
}

impl Iteration {
    pub fn new(iteration: u32, started: Timestamp, message: &str) -> Self {
        Self {
            iteration,
            started,
            message: text::tail(message, MESSAGE_KEPT).into(),
            ..Self::default()
        }
    }

    pub fn judged(
        &mut self,
        verdict: Outcome,
        reason: &str,
        feedback: &[Feedback],
        checks: &[Check],
    ) {
        (self.verdict, self.reason, self.feedback, self.checks) = (
            verdict,
            reason.into(),
            feedback::for_agent(feedback),
            checks.into(),
        );
        self.moved.extend(
            feedback
                .iter()
                .filter(|item| item.moves_goalposts())
                .filter_map(Feedback::reason),
        );
    }

    pub fn set_changed(&mut self, mut files: Vec<String>) {
        files.sort();
        files.dedup();
        if files.len() > 50 {
            let more = files.split_off(50).len();
            files.push(format!("and {more} more"));
        }
        self.changed = files;
    }
}
