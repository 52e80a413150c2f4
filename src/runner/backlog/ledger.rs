//! What the journal says about each task: a pure fold, so a resumed run knows what the first one knew.

use std::collections::{BTreeMap, BTreeSet};

use super::REPAIR;
use crate::judge::feedback::{self, Check, Feedback};
use crate::judge::goals::Ids;
use crate::settings::Settings;
use crate::store::journal::{Event, Iteration, Outcome, Worked};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// Tasks that were begun, and neither accepted nor given up.
    pub in_hand: BTreeMap<String, Effort>,
    pub accepted: Ids,
    /// How many of those had no passing check.
    pub claimed: usize,
    pub given_up: Ids,
    /// Tasks that have had their turn with `--escalate-model`.
    pub escalated: Ids,
    /// The loop's checks that have passed on accepted work, and so must keep passing.
    pub ratchet: Ids,
    /// Whether the checks have had their first run.
    pub checked: bool,
    /// What failed when the checks last ran on their own, unless work was accepted since.
    pub failing: Option<Vec<Check>>,
    /// Why work on those checks was given up.
    pub unrepaired: Option<String>,
    /// Tasks in a row that used up their attempts.
    pub used_up: u32,
    /// Numbers of iterations that began and did not finish.
    unfinished: BTreeSet<u32>,
    highest: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effort {
    pub attempts: u32,
    conflicts: u32,
    /// The agent said that it is blocked.
    pub declined: bool,
    pub reason: String,
    pub feedback: String,
    pub previous: String,
    /// The commit from which the task started, and where HEAD was last seen.
    pub base: Option<String>,
    pub head: Option<String>,
    /// An attempt whose agent has finished, and that has not been judged.
    pub worked: Option<Worked>,
}

impl Effort {
    /// Whether the task is to be given up.
    pub fn exhausted(&self, settings: &Settings) -> bool {
        self.declined || self.attempts >= settings.run.attempts.unwrap_or(1)
    }
}

impl Ledger {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Resumed { .. } => {
                (self.used_up, self.unrepaired, self.failing) = (0, None, None);
            }
            Event::Checked { checks, last, .. } => {
                self.checked = true;
                self.tighten(checks);
                self.failing = last.then(|| {
                    checks
                        .iter()
                        .filter(|check| !check.passed())
                        .cloned()
                        .collect()
                });
            }
            Event::Began(began) => {
                self.unfinished.insert(began.iteration);
                self.highest = self.highest.max(began.iteration);
                let Some(task) = &began.task else { return };
                let effort = self.in_hand.entry(task.clone()).or_default();
                if effort.base != began.base {
                    (effort.base, effort.head) = (began.base.clone(), began.base.clone());
                }
                if task == REPAIR && effort.feedback.is_empty() {
                    effort.feedback = feedback::for_agent(
                        &self
                            .failing
                            .iter()
                            .flatten()
                            .cloned()
                            .map(Feedback::Failed)
                            .collect::<Vec<_>>(),
                    );
                }
                self.escalated.extend(began.escalated.then(|| task.clone()));
            }
            Event::Worked(worked) => {
                let effort = worked
                    .so_far
                    .task
                    .as_ref()
                    .and_then(|task| self.in_hand.get_mut(task));
                if let Some(effort) = effort {
                    effort.worked = Some((**worked).clone());
                }
            }
            Event::Iteration(iteration) => self.finish(iteration),
            Event::GaveUp(gave_up) => {
                let effort = self.in_hand.remove(&gave_up.task).unwrap_or_default();
                self.given_up.insert(gave_up.task.clone());
                self.used_up += u32::from(!effort.declined);
                if gave_up.task == REPAIR {
                    self.unrepaired = Some(gave_up.reason.clone());
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, iteration: &Iteration) {
        self.unfinished.remove(&iteration.iteration);
        let Some(task) = &iteration.task else { return };
        if iteration.verdict.accepted() {
            self.in_hand.remove(task);
            self.accepted.insert(task.clone());
            self.claimed += usize::from(iteration.verdict == Outcome::Claimed);
            self.tighten(&iteration.checks);
            (self.used_up, self.failing) = (0, None);
            return;
        }
        let effort = self.in_hand.entry(task.clone()).or_default();
        effort.conflicts += u32::from(iteration.verdict == Outcome::Conflict);
        let free = iteration.verdict == Outcome::Cut
            || (iteration.verdict == Outcome::Conflict && effort.conflicts == 1);
        effort.attempts += u32::from(!free);
        effort.declined = iteration.verdict == Outcome::Declined;
        // An attempt that was cut short has not answered what the one before was told.
        if iteration.verdict != Outcome::Cut || effort.feedback.is_empty() {
            (effort.reason, effort.feedback) =
                (iteration.reason.clone(), iteration.feedback.clone());
        }
        (effort.previous, effort.head, effort.worked) = (
            text::tail(&iteration.message, 2000).into(),
            iteration.head.clone(),
            None,
        );
    }

    fn tighten(&mut self, checks: &[Check]) {
        self.ratchet.extend(
            checks
                .iter()
                .filter(|check| check.task.is_none() && check.passed())
                .map(|check| check.command.clone()),
        );
    }

    /// The number for a new iteration. That of an interrupted one is used again, since it cost no iteration.
    pub fn next_number(&self, in_use: &[u32]) -> u32 {
        let kept = |number: &u32| {
            self.in_hand.values().any(|effort| {
                effort
                    .worked
                    .as_ref()
                    .is_some_and(|worked| worked.so_far.iteration == *number)
            })
        };
        let mut numbers = self.unfinished.iter().copied().chain(self.highest + 1..);
        numbers
            .find(|number| !in_use.contains(number) && !kept(number))
            .unwrap_or_default()
    }
}
