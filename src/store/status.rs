//! Where a loop stands: the fold over its journal.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::journal::{Entry, Event};
use crate::judge::account::Outcome;
use crate::judge::feedback::Check;
use crate::judge::goals::Ids;
use crate::judge::limits::{Limit, Spend, Used};
use crate::judge::proof::Proof;
use crate::judge::{State, Unit};
use crate::plan::Progress;
use crate::settings::units::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Session,
    Fresh,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub id: String,
    pub mode: Mode,
    pub session_id: Option<String>,
    pub project: PathBuf,
    /// The folder in which it was started.
    pub dir: PathBuf,
    pub title: String,
    pub max_iterations: u32,
    /// The branch on which a run commits.
    pub branch: Option<String>,
    /// The top of its own worktree, if it has one.
    pub worktree: Option<PathBuf>,
    /// Whether its agent reports tokens.
    pub metered: bool,
    pub plan: Option<Progress>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub about: Identity,
    pub state: State,
    pub reason: String,
    /// The latest iteration to begin.
    pub iteration: u32,
    pub finished: u32,
    pub started: Timestamp,
    pub updated: Timestamp,
    ran: Span,
    /// Whether the time since `updated` counts as running.
    timed: bool,
    pub until: Option<Timestamp>,
    /// What the journal accounts for.
    pub spend: Spend,
    /// What is being spent now, and is not in the journal yet.
    pub unsettled: Spend,
    pub plan: Option<Progress>,
    pub checks: Option<Progress>,
    /// The tests of those checks, where ralph could count them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<Progress>,
    /// The grade, once it is done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// The doubts with which work was accepted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    doubts: Vec<(Unit, String)>,
    /// Notes that no prompt has taken yet.
    pub notes: Vec<String>,
    /// Notes that an iteration has taken, which go back if its agent does not finish.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    taken_notes: Vec<(u32, String)>,
    pub checkpoint: Option<String>,
    pub approved: Ids,
    /// The limit at which it last ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<Limit>,
}

impl Identity {
    /// The branch that ralph made for the run, as opposed to a person's that it commits on.
    pub fn own_branch(&self) -> Option<&String> {
        self.branch.as_ref().filter(|_| self.worktree.is_some())
    }
}

impl Status {
    pub fn apply(&mut self, entry: &Entry) {
        self.tick(entry.at);
        match &entry.event {
            Event::Started(about) => {
                let about = (**about).clone();
                let plan = about.plan;
                *self = Self {
                    about,
                    plan,
                    started: entry.at,
                    updated: entry.at,
                    timed: true,
                    ..Self::default()
                };
            }
            Event::Resumed {
                session_id,
                max_iterations,
            } => {
                self.about.session_id.clone_from(session_id);
                self.about.max_iterations = *max_iterations;
                self.approved.extend(self.checkpoint.take());
                self.return_notes(|_| true);
                self.enter(State::Running, "resumed", true);
            }
            Event::Checked { checks, .. } => self.tally(checks),
            Event::Began(began) => {
                self.iteration = self.iteration.max(began.iteration);
                let taken = self.notes.drain(..began.notes.min(self.notes.len()));
                self.taken_notes
                    .extend(taken.map(|note| (began.iteration, note)));
            }
            Event::Iteration(iteration) => {
                self.finished += 1;
                if iteration.crashed || iteration.verdict == Outcome::Cut {
                    self.return_notes(|taker| taker == iteration.iteration);
                }
                self.drop_notes(iteration.iteration);
                self.tally(&iteration.checks);
                for doubt in &iteration.doubts {
                    self.doubts.push((iteration.unit.clone(), doubt.clone()));
                }
                self.plan = iteration.plan.or(self.plan);
                if self.state == State::Running {
                    self.reason.clone_from(&iteration.reason);
                }
            }
            Event::Spent { spend, .. } => {
                self.spend += *spend;
                // Whoever is still spending sets this again before the record is saved.
                self.unsettled = Spend::default();
            }
            Event::Waiting {
                reason,
                until,
                timed,
            } if self.state.live() => {
                self.enter(State::Waiting, reason, *timed);
                self.until = *until;
            }
            Event::Woke if self.state.live() => self.enter(State::Running, "", true),
            Event::Note { text } => self.notes.push(text.clone()),
            Event::Ended(ending) => {
                self.enter(ending.state, &ending.reason, false);
                self.checkpoint.clone_from(&ending.checkpoint);
                self.limit = ending.limit;
                self.proof = ending.proof;
            }
            Event::Worked(worked) => self.drop_notes(worked.so_far.iteration),
            Event::Reopened { task } => self.doubts.retain(|(unit, _)| unit != task),
            Event::GaveUp(_)
            | Event::Baseline { .. }
            | Event::Notice { .. }
            | Event::Waiting { .. }
            | Event::Woke => {}
        }
    }

    /// Notes that the loop was there at this moment.
    pub fn tick(&mut self, now: Timestamp) {
        self.ran = self.used(now).time;
        self.updated = now;
    }

    pub fn used(&self, now: Timestamp) -> Used {
        let since = if self.timed {
            Span::between(self.updated, now).0
        } else {
            0
        };
        let mut spend = self.spend;
        spend += self.unsettled;
        Used {
            iterations: self.finished,
            time: Span(self.ran.0 + since),
            spend,
        }
    }

    /// Each doubt, after the id of its task if it has one.
    pub fn doubts(&self) -> Vec<String> {
        let named = |(unit, doubt): &(Unit, String)| match unit.id() {
            Some(id) => format!("{id}: {doubt}"),
            None => doubt.clone(),
        };
        self.doubts.iter().map(named).collect()
    }

    /// In a session the host reports no cost.
    pub fn priced(&self) -> bool {
        self.about.mode == Mode::Fresh && self.about.metered
    }

    fn enter(&mut self, state: State, reason: &str, timed: bool) {
        self.state = state;
        self.reason = reason.into();
        self.timed = timed;
        self.until = None;
    }

    fn return_notes(&mut self, taken_by: impl Fn(u32) -> bool) {
        let returned = self
            .taken_notes
            .extract_if(.., |(taker, _)| taken_by(*taker));
        self.notes.splice(..0, returned.map(|(_, note)| note));
    }

    fn drop_notes(&mut self, iteration: u32) {
        self.taken_notes.retain(|(taker, _)| *taker != iteration);
    }

    fn tally(&mut self, checks: &[Check]) {
        if !checks.is_empty() {
            // A task's own tests are most likely among the loop's.
            let of_loop = checks
                .iter()
                .any(|check| check.task.is_none() && check.tests.is_some());
            let counted = checks
                .iter()
                .filter(|check| !of_loop || check.task.is_none());
            self.tests = counted
                .filter_map(Check::test_progress)
                .reduce(|sum, more| Progress {
                    done: sum.done + more.done,
                    total: sum.total + more.total,
                });
            self.checks = Some(Progress {
                done: checks.iter().filter(|check| check.passed()).count(),
                total: checks.len(),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::Ending;

    #[test]
    fn pauses_and_usage_limits_are_not_time_spent_running() {
        let wait = |timed| Event::Waiting {
            reason: String::new(),
            until: None,
            timed,
        };
        let mut status = Status::default();
        for (second, event) in [
            (0, Event::Started(Box::default())),
            (1, Event::Ended(Ending::new(State::Paused, ""))),
            (
                100,
                Event::Resumed {
                    session_id: None,
                    max_iterations: 0,
                },
            ),
            (102, wait(false)),
            (200, Event::Woke),
            (204, wait(true)),
        ] {
            status.apply(&Entry {
                at: Timestamp::from_second(second).unwrap(),
                event,
            });
        }
        assert_eq!(
            status.used(Timestamp::from_second(212).unwrap()).time,
            Span(15_000)
        );
    }
}
