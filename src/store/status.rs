//! Where a loop stands: the fold over its journal.

use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::feed::Action;
use super::identity::{Identity, Mode};
use super::journal::{Entry, Event};
use super::notes::Notes;
use crate::judge::account::{Began, Iteration, Outcome, Spent};
use crate::judge::feedback::Check;
use crate::judge::goals::Ids;
use crate::judge::limits::{Limit, Spend, Used};
use crate::judge::proof::probe::Probes;
use crate::judge::proof::{Grade, Proof};
use crate::judge::quota::Quota;
use crate::judge::score::board::Scoreboard;
use crate::judge::steering::{Block, Reply};
use crate::judge::{Ending, State, Unit};
use crate::plan::Progress;
use crate::settings::units::Span;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub about: Identity,
    pub state: State,
    pub reason: String,
    /// The latest iteration to begin.
    pub iteration: u32,
    /// How many iterations are over.
    pub finished: u32,
    pub started: Timestamp,
    pub updated: Timestamp,
    /// The time spent running, up to `updated`.
    ran: Span,
    /// Whether the time since `updated` counts as running.
    timed: bool,
    /// When the wait in hand will be over, if that is known.
    pub until: Option<Timestamp>,
    /// What finished calls have cost.
    pub spend: Spend,
    /// An estimate for the calls that are still running.
    pub unsettled: Spend,
    pub plan: Option<Progress>,
    pub checks: Option<Progress>,
    /// The tests of those checks, where ralph could count them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<Progress>,
    /// The grade, once it is done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// Of each piece of work that was accepted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grades: Vec<Graded>,
    /// The doubts with which work was accepted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    doubts: Vec<(Unit, String)>,
    #[serde(default, skip_serializing_if = "Probes::is_empty")]
    pub probes: Probes,
    #[serde(flatten)]
    pub notes: Notes,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<JobInHand>,
    /// What waits for a person.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Block>,
    /// Whether a person has asked for a pause that has yet to come.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub pausing: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quota: Option<Quota>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scoreboard: Option<Scoreboard>,
    /// What earlier nights used, which no limit counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Used>,
    /// The checkpoint at which it is paused.
    pub checkpoint: Option<String>,
    /// The checkpoints that a person has approved.
    pub approved: Ids,
    /// The limit at which it last ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<Limit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graded {
    #[serde(rename = "task")]
    pub unit: Unit,
    #[serde(flatten)]
    pub grade: Grade,
}

/// An iteration that has begun, and has yet to be judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobInHand {
    #[serde(rename = "task")]
    pub unit: Unit,
    pub iteration: u32,
    /// Its latest action. The journal has none, so a reader that wants it fills it in.
    #[serde(skip)]
    pub activity: Option<Action>,
}

impl Status {
    pub fn apply(&mut self, entry: &Entry) {
        self.tick(entry.at);
        entry.event.keep_score(&mut self.scoreboard);
        entry.event.keep_probes(&mut self.probes);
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
                host,
                max_iterations,
                afresh,
                unapproved,
            } => {
                self.about.session_id.clone_from(session_id);
                self.about.host = *host;
                self.resume(*afresh, *unapproved);
                self.limit_iterations(*max_iterations);
            }
            Event::Checked { checks, .. } => self.tally(checks),
            Event::Began(began) => self.begin(began),
            Event::Iteration(iteration) => self.conclude(iteration),
            Event::Spent(Spent { spend, .. }) => {
                self.spend += *spend;
                self.about.metered |= spend.tokens > 0;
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
            Event::Quota(quota) => self.quota = Some(quota.clone()),
            Event::Note { text, task, keep } => self.notes.add(text, task.as_ref(), *keep),
            Event::Pause => self.pausing = true,
            Event::Approved { checkpoint } => self.approved.extend([checkpoint.clone()]),
            Event::Answer(Reply { unit: task, .. }) | Event::Skip { task } => self.unblock(task),
            Event::Limits(limits) => self.limit_iterations(limits.iterations()),
            Event::GaveUp(gave_up) => {
                if let Some(block) = gave_up.block() {
                    self.block(block);
                }
            }
            Event::Ended(ending) => self.end(ending),
            Event::Worked(worked) => self.notes.spend(worked.so_far.iteration),
            Event::Reopened { task } => {
                self.doubts.retain(|(unit, _)| unit != task);
                self.grades.retain(|it| it.unit != *task);
            }
            Event::Heeded { .. }
            | Event::Traced(_)
            | Event::Reviewed { .. }
            | Event::Fix(_)
            | Event::Probed { .. }
            | Event::LetOut { .. }
            | Event::NewSetup
            | Event::CutOff { .. }
            | Event::Scored(_)
            | Event::Compared(_)
            | Event::Limited { .. }
            | Event::Merged { .. }
            | Event::BroughtIn { .. }
            | Event::Baseline { .. }
            | Event::Notice { .. }
            | Event::Waiting { .. }
            | Event::Woke => {}
        }
    }

    fn resume(&mut self, afresh: bool, unapproved: bool) {
        if afresh {
            self.earlier = Some(self.total(self.updated));
        }
        let checkpoint = self.checkpoint.take();
        if !unapproved {
            self.approved.extend(checkpoint);
        }
        // The agent that has the whole job sees for itself what is still blocked.
        let in_session = self.about.mode == Mode::Session;
        self.blocks
            .retain(|block| !in_session && matches!(block.unit, Unit::Task(_)));
        self.proof = None;
        self.jobs.clear();
        self.notes.give_back(|_| true);
        self.enter(State::Running, "resumed", true);
    }

    /// Iterations are numbered through all nights.
    fn limit_iterations(&mut self, most: u32) {
        let earlier = self.earlier.map_or(0, |earlier| earlier.iterations);
        self.about.max_iterations = if most == 0 {
            0
        } else {
            most.saturating_add(earlier)
        };
    }

    fn begin(&mut self, began: &Began) {
        self.iteration = self.iteration.max(began.iteration);
        self.notes.begin_afresh(began.iteration);
        self.notes.take(began.notes, began.iteration);
        self.unblock(&began.unit);
        self.dismiss(&began.unit);
        self.jobs.push(JobInHand {
            unit: began.unit.clone(),
            iteration: began.iteration,
            activity: None,
        });
    }

    fn end(&mut self, ending: &Ending) {
        self.enter(ending.state, &ending.reason, false);
        self.checkpoint.clone_from(&ending.checkpoint);
        self.limit = ending.limit;
        self.proof = ending.proof;
        self.pausing = false;
        self.jobs.clear();
        for block in &ending.blocks {
            self.block(block.clone());
        }
    }

    fn conclude(&mut self, iteration: &Iteration) {
        self.finished += 1;
        self.dismiss(&iteration.unit);
        if iteration.crashed || iteration.verdict == Outcome::Cut {
            self.notes.give_back(|taker| taker == iteration.iteration);
        }
        self.notes.spend(iteration.iteration);
        self.tally(&iteration.checks);
        for doubt in &iteration.doubts {
            self.doubts.push((iteration.unit.clone(), doubt.clone()));
        }
        self.enter_grades(iteration);
        self.plan = iteration.plan.or(self.plan);
        if self.state == State::Running {
            self.reason.clone_from(&iteration.reason);
        }
    }

    /// A repair is no task. Of experiments only the weakest matters.
    fn enter_grades(&mut self, iteration: &Iteration) {
        let Some(grade) = iteration.grade().filter(|it| it.grounds().is_some()) else {
            return;
        };
        let unit = iteration.unit.clone();
        let is_no_news = unit.is_experiment() && self.grades.iter().any(|it| it.grade == grade);
        if iteration.task_grades.is_empty() && !unit.is_repair() && !is_no_news {
            self.grades.retain(|it| it.unit != unit);
            self.grades.push(Graded { unit, grade });
        }
        for (id, grade) in &iteration.task_grades {
            let unit = Unit::Task(id.clone());
            self.grades.push(Graded {
                unit,
                grade: grade.clone(),
            });
        }
    }

    /// The piece of work that has given a finished loop its grade.
    pub fn weakest(&self) -> Option<&Graded> {
        let like_the_loop = self
            .grades
            .iter()
            .filter(|it| Some(it.grade.proof) == self.proof);
        like_the_loop.min_by_key(|it| it.grade.proof_by)
    }

    pub fn task_grades(&self) -> impl Iterator<Item = (&str, &Grade)> {
        self.grades.iter().filter_map(|it| match &it.unit {
            Unit::Task(id) => Some((id.as_str(), &it.grade)),
            _ => None,
        })
    }

    fn dismiss(&mut self, unit: &Unit) {
        self.jobs.retain(|job| job.unit != *unit);
    }

    /// The first account of a block stands: a plan has only a shortened one.
    fn block(&mut self, block: Block) {
        self.dismiss(&block.unit);
        if self.blocks.iter().all(|known| known.unit != block.unit) {
            self.blocks.push(block);
        }
    }

    fn unblock(&mut self, unit: &Unit) {
        for block in self.blocks.extract_if(.., |block| block.unit == *unit) {
            if self.state.live() && self.reason == block.text {
                self.reason.clear();
            }
        }
    }

    /// The blocks that ask a person something.
    pub fn questions(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.asks)
    }

    /// Notes that the loop was there at this moment.
    pub fn tick(&mut self, now: Timestamp) {
        self.ran = self.total(now).time;
        self.updated = now;
    }

    /// Whether time counts against the limits as it passes.
    pub(super) fn is_timed(&self) -> bool {
        self.timed
    }

    /// What counts against the limits.
    pub fn used(&self, now: Timestamp) -> Used {
        self.total(now).since(self.earlier.unwrap_or_default())
    }

    pub fn total(&self, now: Timestamp) -> Used {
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
            at: now,
        }
    }

    /// Each doubt, after the id of its task if it has one.
    pub fn doubts(&self) -> Vec<String> {
        let named = |(unit, doubt): &(Unit, String)| match unit.id() {
            Some(id) => format!("{id}: {doubt}"),
            None => doubt.clone(),
        };
        let of_work = self.doubts.iter().map(named);
        self.probes.doubts().into_iter().chain(of_work).collect()
    }

    /// In a session the host reports no cost.
    pub fn priced(&self) -> bool {
        let has_cost = self.about.metered && !self.about.unpriced;
        self.about.mode == Mode::Fresh && (has_cost || self.spend.usd > 0.0)
    }

    fn enter(&mut self, state: State, reason: &str, timed: bool) {
        self.state = state;
        self.reason = reason.into();
        self.timed = timed;
        self.until = None;
    }

    fn tally(&mut self, checks: &[Check]) {
        if checks.is_empty() {
            return;
        }
        self.checks = Some(Progress {
            done: checks.iter().filter(|check| check.passed()).count(),
            total: checks.len(),
        });
        // A task's own tests are most likely among the loop's, and must not count twice.
        let mut counted: Vec<_> = checks.iter().filter(|it| it.tests.is_some()).collect();
        if counted.iter().any(|check| check.task.is_none()) {
            counted.retain(|check| check.task.is_none());
        }
        let tests = counted.into_iter().filter_map(Check::test_progress);
        self.tests = tests.reduce(|sum, more| Progress {
            done: sum.done + more.done,
            total: sum.total + more.total,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::choice::AgentName;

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
                    host: AgentName::Claude,
                    max_iterations: 0,
                    afresh: false,
                    unapproved: false,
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
