//! What the rulings so far add up to. It is a fold over the journal, so a resumed run knows what
//! the first one knew, and a report counts as the run did.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::account::{Began, GaveUp, Iteration, Outcome, Worked};
use super::feedback::{self, Check, Feedback, Warning};
use super::goals::Ids;
use super::{MOST_CRASHES, Unit};
use crate::settings::Settings;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// Units that were begun, and neither accepted nor given up.
    pub in_hand: BTreeMap<Unit, Effort>,
    pub accepted: BTreeMap<Unit, Acceptance>,
    /// How many attempts each unit has had in all, the accepted one included.
    pub attempts: BTreeMap<Unit, u32>,
    /// Units that have had their turn with `--escalate-model`.
    pub escalated: BTreeSet<Unit>,
    /// The loop's checks that have passed on accepted work, and so must keep passing.
    pub ratchet: Ids,
    /// The loop's checks as they last ran on accepted work, by command.
    pub latest: BTreeMap<String, Check>,
    /// Ignored files that an agent has been told of.
    named: BTreeSet<String>,
    /// What is counted afresh at a resume.
    pub sitting: Sitting,
    /// The numbers of iterations that began and did not finish.
    unfinished: BTreeSet<u32>,
    highest: u32,
}

/// What has happened since the run started or was last resumed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sitting {
    /// What failed in the last check of the finished plan, unless work was accepted since.
    pub failing: Option<Vec<Check>>,
    /// How often work on those checks was accepted.
    pub repairs: u32,
    /// Why work on those checks was given up.
    pub unrepaired: Option<String>,
    /// Whether any unit was accepted or given up.
    pub closed_any: bool,
    /// Tasks in a row that used up their attempts.
    pub used_up: u32,
    /// Whether a task was given up for its crashes, and no agent has finished since.
    pub crashed_out: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effort {
    /// The attempts that it has used up.
    pub attempts: u32,
    pub conflicted: bool,
    /// Crashes in a row.
    pub crashes: u32,
    /// The agent said that it is blocked.
    pub declined: bool,
    warnings: BTreeSet<Warning>,
    pub reason: String,
    pub feedback: String,
    /// The end of the last agent's final message.
    pub previous: String,
    /// The commit from which the work started, and where HEAD was last seen.
    pub base: Option<String>,
    pub head: Option<String>,
    /// An attempt whose agent has finished, and that has not been judged.
    pub worked: Option<Worked>,
    /// That attempt's commit, if it reached the branch before the journal heard of it.
    pub landed: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Acceptance {
    pub outcome: Outcome,
    pub reason: String,
    pub base: Option<String>,
    pub commit: Option<String>,
}

impl Effort {
    pub fn crashed_out(&self) -> bool {
        self.crashes >= MOST_CRASHES
    }

    /// Whether the task is to be given up.
    pub fn exhausted(&self, settings: &Settings) -> bool {
        let Some(most) = settings.run.attempts else {
            return false;
        };
        self.declined || self.crashed_out() || self.attempts >= most
    }

    pub fn why_given_up(&self) -> String {
        if self.declined {
            return self.reason.clone();
        }
        if self.crashed_out() {
            return format!("{MOST_CRASHES} times in a row, {}", self.reason);
        }
        let attempts = text::counted(self.attempts as usize, "attempt");
        format!("{attempts} failed: {}", self.reason)
    }
}

impl Ledger {
    pub fn effort(&self, unit: &Unit) -> &Effort {
        static NONE: LazyLock<Effort> = LazyLock::new(Effort::default);
        self.in_hand.get(unit).unwrap_or(&NONE)
    }

    pub fn accepted_ids(&self) -> Ids {
        let ids = self.accepted.keys().filter_map(Unit::id);
        ids.map(Into::into).collect()
    }

    pub(super) fn has_warned(&self, unit: &Unit, warning: &Warning) -> bool {
        self.effort(unit).warnings.contains(warning)
    }

    /// The ignored files to tell the agent of. A unit is sent back for such files only once.
    pub(super) fn yet_to_name(&self, unit: &Unit, ignored: &[String]) -> Vec<String> {
        let mut warnings = self.effort(unit).warnings.iter();
        if warnings.any(|warning| matches!(warning, Warning::Ignored(_))) {
            return Vec::new();
        }
        let unnamed = ignored.iter().filter(|file| !self.named.contains(*file));
        unnamed.take(100).cloned().collect()
    }

    /// The number for a new iteration. That of an interrupted one is used again, since it cost none.
    pub fn next_number(&self, in_use: &[u32]) -> u32 {
        let claims = self
            .in_hand
            .values()
            .filter_map(|effort| effort.worked.as_ref());
        let kept: Vec<u32> = claims.map(|worked| worked.so_far.iteration).collect();
        let mut numbers = self.unfinished.iter().copied().chain(self.highest + 1..);
        let free = numbers.find(|number| !in_use.contains(number) && !kept.contains(number));
        free.unwrap_or_default()
    }

    pub fn resumed(&mut self) {
        self.sitting = Sitting::default();
        for effort in self.in_hand.values_mut() {
            effort.crashes = 0;
        }
    }

    /// Checks ran outside any attempt: before the first task or, if `last`, after the last.
    pub fn checked(&mut self, checks: &[Check], last: bool) {
        self.note_checks(checks);
        let failing = checks.iter().filter(|check| !check.passed());
        self.sitting.failing = last.then(|| failing.cloned().collect());
    }

    pub fn began(&mut self, began: &Began) {
        self.unfinished.insert(began.iteration);
        self.highest = self.highest.max(began.iteration);
        if began.escalated {
            self.escalated.insert(began.unit.clone());
        }
        let effort = self.in_hand.entry(began.unit.clone()).or_default();
        if effort.base != began.base {
            effort.base.clone_from(&began.base);
            effort.head.clone_from(&began.base);
        }
        if began.unit == Unit::Repair && effort.feedback.is_empty() {
            let failing = self.sitting.failing.iter().flatten().cloned();
            effort.feedback =
                feedback::for_agent(&failing.map(Feedback::Failed).collect::<Vec<_>>());
        }
    }

    pub fn worked(&mut self, worked: &Worked) {
        self.sitting.crashed_out = false;
        if let Some(effort) = self.in_hand.get_mut(&worked.so_far.unit) {
            effort.worked = Some(worked.clone());
        }
    }

    pub fn judged(&mut self, iteration: &Iteration) {
        self.unfinished.remove(&iteration.iteration);
        if iteration.verdict.accepted() || iteration.costs_an_attempt() {
            *self.attempts.entry(iteration.unit.clone()).or_default() += 1;
        }
        if iteration.verdict.accepted() {
            self.accept(iteration);
        } else {
            self.refuse(iteration);
        }
    }

    fn accept(&mut self, iteration: &Iteration) {
        let effort = self.in_hand.remove(&iteration.unit).unwrap_or_default();
        let acceptance = Acceptance {
            outcome: iteration.verdict,
            reason: iteration.reason.clone(),
            base: effort.base,
            commit: iteration.commit.clone(),
        };
        self.accepted.insert(iteration.unit.clone(), acceptance);
        self.note_checks(&iteration.checks);
        self.sitting.failing = None;
        self.sitting.used_up = 0;
        self.sitting.closed_any = true;
        self.sitting.repairs += u32::from(iteration.unit == Unit::Repair);
    }

    fn refuse(&mut self, iteration: &Iteration) {
        let effort = self.in_hand.entry(iteration.unit.clone()).or_default();
        effort.attempts += u32::from(iteration.costs_an_attempt());
        effort.conflicted |= iteration.verdict == Outcome::Conflict;
        effort.declined = iteration.verdict == Outcome::Declined;
        effort.crashes = if iteration.crashed {
            effort.crashes + 1
        } else {
            0
        };
        effort.reason.clone_from(&iteration.reason);
        // An attempt that was cut short has not answered what the one before was told.
        if iteration.verdict != Outcome::Cut || effort.feedback.is_empty() {
            effort.feedback.clone_from(&iteration.feedback);
        }
        effort.previous = text::tail(&iteration.message, 2000).into();
        effort.head.clone_from(&iteration.head);
        effort.worked = None;
        effort.landed = None;
        for warning in &iteration.warnings {
            effort.warnings.insert(warning.clone());
            if let Warning::Ignored(file) = warning {
                self.named.insert(file.clone());
            }
        }
    }

    pub fn gave_up(&mut self, gave_up: &GaveUp) {
        let effort = self.in_hand.remove(&gave_up.unit).unwrap_or_default();
        self.sitting.closed_any = true;
        if effort.crashed_out() {
            self.sitting.crashed_out = true;
        } else if !effort.declined {
            self.sitting.used_up += 1;
        }
        if gave_up.unit == Unit::Repair {
            self.sitting.unrepaired = Some(gave_up.reason.clone());
        }
    }

    /// Accepted work is no longer on the branch.
    pub fn reopened(&mut self, unit: &Unit) {
        self.accepted.remove(unit);
        // What passed may have passed because of that work.
        self.ratchet.clear();
        self.latest.clear();
    }

    fn note_checks(&mut self, checks: &[Check]) {
        for check in checks.iter().filter(|check| check.task.is_none()) {
            if check.passed() {
                self.ratchet.insert(check.command.clone());
            }
            self.latest.insert(check.command.clone(), check.clone());
        }
    }
}
