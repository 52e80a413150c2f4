//! What a backlog does next: a pure function of the plan, the ledger and the jobs at work.

use super::REPAIR;
use super::ledger::{Effort, Ledger};
use crate::judge::feedback::{self, Feedback};
use crate::judge::goals::{self, Goals, Ids};
use crate::judge::limits::{self, Used};
use crate::judge::{Ending, State};
use crate::plan::{Plan, Task};
use crate::settings::Settings;
use crate::text;

/// Tasks in a row that may use up their attempts before the fault is taken to lie elsewhere.
const MOST_USED_UP: u32 = 4;

#[derive(Debug, PartialEq)]
pub enum Step {
    Attempt(String),
    GiveUp(String),
    /// For a job to finish.
    Wait,
    /// Run every check on the finished plan.
    Check,
    /// Every check has passed on the finished plan.
    Finish,
    End(Ending),
}

pub struct Board<'a> {
    pub settings: &'a Settings,
    pub goals: &'a Goals,
    pub plan: &'a Plan,
    pub ledger: &'a Ledger,
    pub approved: &'a Ids,
    pub running: &'a [&'a str],
    pub used: Used,
}

/// The ready tasks in order, or just the one of `--task`.
pub fn candidates<'a>(settings: &Settings, plan: &'a Plan) -> Vec<&'a Task> {
    plan.ready()
        .into_iter()
        .filter(|task| {
            settings
                .run
                .task
                .as_ref()
                .is_none_or(|only| *only == task.id)
        })
        .collect()
}

pub fn workable(plan: &Plan, id: &str) -> bool {
    id == REPAIR || plan.family(id).iter().any(Task::workable)
}

impl Board<'_> {
    pub fn next(&self) -> Step {
        let Self {
            settings,
            plan,
            ledger,
            running,
            ..
        } = *self;
        let idle = |id: &str| !running.contains(&id);
        // Unfinished business needs no agent, so no limit forbids it.
        for (id, effort) in ledger.in_hand.iter().filter(|(id, _)| idle(id)) {
            if effort.worked.is_some() {
                return Step::Attempt(id.clone());
            } else if effort.exhausted(settings) {
                return Step::GiveUp(id.clone());
            }
        }
        let checkpoint = self
            .goals
            .reached(plan, self.approved)
            .filter(|_| settings.run.task.is_none());
        let mut ready = if checkpoint.is_some() {
            Vec::new()
        } else {
            candidates(settings, plan)
        };
        ready.retain(|task| idle(&task.id));
        // A task's files are in the tree until it is accepted or given up, so it goes first, whatever was added since.
        let begun = ledger
            .in_hand
            .keys()
            .find(|id| idle(id) && workable(plan, id));
        let step = match (ready.first(), checkpoint) {
            _ if let Some(id) = begun => self.attempt(id),
            (Some(task), _) if self.may_join(task) => self.attempt(&task.id),
            _ if !running.is_empty() => Step::Wait,
            (_, Some(checkpoint)) => Step::End(Ending::pause(&checkpoint)),
            _ => self.conclude(),
        };
        if matches!(step, Step::End(_)) && !running.is_empty() {
            Step::Wait
        } else {
            step
        }
    }

    /// Where any task has `[P]`, one without it runs alone.
    fn may_join(&self, task: &Task) -> bool {
        let ordered = || self.plan.tasks.iter().any(|task| task.parallel);
        let all_parallel = || {
            task.parallel
                && self
                    .running
                    .iter()
                    .all(|id| self.plan.task(id).is_some_and(|task| task.parallel))
        };
        self.running.is_empty() || !ordered() || all_parallel()
    }

    fn attempt(&self, id: &str) -> Step {
        let iterations = self
            .used
            .iterations
            .saturating_add(self.running.len().try_into().unwrap_or(u32::MAX));
        if let Some(limit) = limits::reached(
            &self.settings.limits,
            &Used {
                iterations,
                ..self.used
            },
        ) {
            let left = self
                .plan
                .tasks
                .iter()
                .filter(|task| task.unfinished())
                .count();
            let left = if left == 0 {
                "checks still fail".into()
            } else {
                format!("{} open", text::counted(left, "plan item"))
            };
            return Step::End(Ending::limit(limit, Some(&left)));
        }
        if self.ledger.used_up >= MOST_USED_UP && self.settings.limits.stall() > 0 {
            return Step::End(Ending::new(
                State::Stalled,
                format!(
                    "{} tasks in a row used up their attempts",
                    self.ledger.used_up
                ),
            ));
        }
        Step::Attempt(id.into())
    }

    /// No task can start and none is running.
    fn conclude(&self) -> Step {
        let blocked = |reason: String| Step::End(Ending::new(State::Blocked, reason));
        let only = self.settings.run.task.as_ref();
        let tasks = only.map_or(&self.plan.tasks[..], |id| self.plan.family(id));
        let stuck: Vec<_> = tasks
            .iter()
            .filter(|task| task.unfinished())
            .map(goals::stuck_name)
            .collect();
        if !stuck.is_empty() {
            return Step::End(Ending::stuck(&stuck));
        }
        let items = self
            .goals
            .dropped(self.plan, &self.ledger.accepted, self.approved);
        if !items.is_empty() {
            return blocked(feedback::reasons(&[Feedback::Lost {
                items,
                unreadable: None,
            }]));
        }
        match (&self.ledger.failing, &self.ledger.unrepaired) {
            _ if only.is_some() => Step::Finish,
            (_, Some(why)) => blocked(format!(
                "every task is done, but the checks could not be made to pass: {why}"
            )),
            (None, _) => Step::Check,
            (Some(failing), _) if failing.is_empty() => Step::Finish,
            (Some(_), _) => self.attempt(REPAIR),
        }
    }
}

/// The model for an attempt, and whether it is the escalation.
pub fn model<'a>(
    settings: &'a Settings,
    task: Option<&'a Task>,
    effort: &Effort,
    escalated: bool,
) -> (Option<&'a str>, bool) {
    let last = Some(effort.attempts + 1) >= settings.run.attempts;
    match settings.run.escalate_model.as_deref() {
        Some(stronger) if last && !escalated => (Some(stronger), true),
        _ => (
            task.and_then(|task| task.model.as_deref())
                .or(settings.run.model.as_deref()),
            false,
        ),
    }
}
