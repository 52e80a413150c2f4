//! The attempts at one unit so far.

use std::collections::BTreeSet;

use crate::judge::account::{Iteration, MOST_CHANGES_LISTED, Outcome, Worked};
use crate::judge::feedback::{Check, Warning};
use crate::judge::step::TaskStep;
use crate::judge::tester::TestsAdded;
use crate::judge::{MOST_CRASHES, Unit, closing};
use crate::settings::Settings;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effort {
    /// The attempts that it has used up.
    pub attempts: u32,
    pub conflicted: bool,
    /// Crashes in a row.
    pub crashes: u32,
    /// The agent said that it is blocked.
    pub declined: bool,
    /// What its agents have been told at no cost.
    pub(super) warnings: BTreeSet<Warning>,
    /// Why the last attempt was not accepted.
    pub reason: String,
    /// For the next prompt.
    pub feedback: String,
    /// What reviewers have objected to so far.
    pub findings: Vec<String>,
    /// What the last attempt left.
    pub previous: Handover,
    /// The calls that the last agent was denied.
    pub denied: Vec<String>,
    /// The commit from which the work started, and where HEAD was last seen.
    pub base: Option<String>,
    pub head: Option<String>,
    /// An attempt whose agent has finished, and that has not been judged.
    pub worked: Option<Worked>,
    /// That attempt's commit, if it reached the branch before the journal heard of it.
    pub landed: Option<String>,
    /// The step that was last begun, and the one that a ruling has called for.
    pub step: TaskStep,
    pub next_step: Option<TaskStep>,
    pub tester: Option<FailingTests>,
    /// Why the agent of an earlier step says that tests had to change.
    pub tests_reason: Option<String>,
}

/// Tests that were written to fail, for another agent to make pass.
#[derive(Clone, Debug, PartialEq)]
pub struct FailingTests {
    pub versions: TestsAdded,
    /// All the checks, as they ran with them.
    pub checks: Vec<Check>,
    commands: Vec<String>,
}

impl FailingTests {
    fn of(iteration: &Iteration) -> Option<Self> {
        Some(Self {
            versions: iteration.tests_added.clone()?,
            checks: iteration.checks.clone(),
            commands: iteration.made_to_fail.clone(),
        })
    }

    pub fn made_to_fail(&self, command: &str) -> bool {
        self.commands.iter().any(|it| it == command)
    }
}

impl Effort {
    /// Whether no attempt has been judged yet.
    pub fn is_new(&self) -> bool {
        self.reason.is_empty()
    }

    pub fn crashed_out(&self) -> bool {
        self.crashes >= MOST_CRASHES
    }

    /// Whether the task is to be given up.
    pub fn exhausted(&self, settings: &Settings, unit: &Unit) -> bool {
        let is_over = self.declined || self.crashed_out() || self.attempts >= settings.attempts();
        is_over && *unit != Unit::Whole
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

    /// Enters an attempt that was not accepted.
    pub(super) fn refused(&mut self, iteration: &Iteration) {
        if iteration.costs_an_attempt() {
            self.attempts += 1;
        }
        self.conflicted |= iteration.verdict == Outcome::Conflict;
        self.declined = iteration.verdict == Outcome::Declined;
        self.crashes = if iteration.crashed {
            self.crashes + 1
        } else {
            0
        };
        self.reason.clone_from(&iteration.reason);
        // An attempt that was cut short has not answered what the one before was told.
        if iteration.verdict != Outcome::Cut || self.feedback.is_empty() {
            self.feedback.clone_from(&iteration.feedback);
        }
        self.previous = self.previous.after(iteration);
        self.denied.clone_from(&iteration.denied_calls);
        self.head.clone_from(&iteration.head);
        self.findings.extend_from_slice(&iteration.findings);
        self.worked = None;
        self.landed = None;
        self.warnings.extend(iteration.warnings.iter().cloned());
        self.enter_step(iteration);
    }

    fn enter_step(&mut self, iteration: &Iteration) {
        if iteration.verdict == Outcome::Conflict {
            // The files of every step are gone.
            self.next_step = None;
            self.tester = None;
            return;
        }
        self.next_step = Some(iteration.next_step.unwrap_or(iteration.step));
        if iteration.verdict == Outcome::Advanced {
            self.tester = FailingTests::of(iteration).or(self.tester.take());
            self.tests_reason.clone_from(&iteration.tests_reason);
        }
    }
}

/// What the work on a unit leaves to a later agent, and to the report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Handover {
    /// The files that it changed.
    pub changed: Vec<String>,
    /// The last agent's closing words.
    pub closing: String,
    /// Those of the first few agents before it. A retry may only say that all was done already.
    pub earlier_closings: Vec<String>,
}

impl Handover {
    pub fn closings(&self) -> impl Iterator<Item = &str> {
        let all = self.earlier_closings.iter().chain([&self.closing]);
        all.map(String::as_str).filter(|words| !words.is_empty())
    }

    pub(super) fn after(&self, iteration: &Iteration) -> Self {
        let mut changed = iteration.changed.clone();
        // Where nothing is committed, an iteration knows only its own changes.
        if iteration.head.is_none() && iteration.commit.is_none() {
            let earlier = self
                .changed
                .iter()
                .filter(|file| !iteration.changed.contains(file));
            changed.splice(..0, earlier.take(MOST_CHANGES_LISTED).cloned());
        }
        Self {
            changed,
            earlier_closings: self.closings().take(5).map(Into::into).collect(),
            closing: closing::words(&iteration.message, closing::LONGEST),
        }
    }
}
