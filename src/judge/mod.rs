//! Every decision of both engines. Nothing here touches the system.
//!
//! - [`rule`] turns the [`Evidence`] of an attempt into a [`Ruling`].
//! - The [`Ledger`] adds up the rulings.
//! - [`schedule`] reads the ledger and the plan, and gives a run's next step.

pub mod account;
pub mod assignment;
mod check;
pub mod closing;
pub mod draft;
pub mod failure;
pub mod feedback;
pub mod foretaste;
pub mod goals;
pub mod ledger;
pub mod lessons;
pub mod limits;
pub mod lineup;
pub mod promise;
pub mod prompt;
pub mod proof;
pub mod quota;
mod repeats;
pub mod schedule;
pub mod score;
mod stall;
mod state;
pub mod steering;
pub mod tally;
mod task;
pub mod test_files;
mod unit;
mod whole;

use std::collections::BTreeMap;

use self::account::Outcome;
use self::failure::Failure;
use self::feedback::{Check, Feedback, Warning};
use self::goals::Standing;
pub use self::ledger::Ledger;
use self::limits::Used;
use self::promise::Said;
use self::proof::{Assessment, Proof};
use self::score::Measurement;
pub use self::state::{Ending, State};
pub use self::unit::Unit;
pub use self::whole::Memory;
use crate::settings::Settings;
use crate::text;

/// Crashes in a row after which a unit is not tried again.
const MOST_CRASHES: u32 = 3;
/// Failures of the hidden check after which the loop ends.
const MOST_HOLDOUT_FAILURES: u32 = 3;

/// All that is known about an attempt. A cancelled loop is never judged.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub unit: Unit,
    pub said: Said,
    /// Whether the agent ticked its task, which is a claim too.
    pub ticked: bool,
    /// Why the agent did not finish, if it did not.
    pub failure: Option<Failure>,
    /// Everything so far, this iteration included.
    pub used: Used,
    /// The loop's own checks, and those of the tasks that are claimed.
    pub checks: Vec<Check>,
    /// Protected files that were changed or deleted.
    pub tampered: Vec<String>,
    /// Where the plan stands, in a session.
    pub plan: Option<Standing>,
    /// New files that look like source, and that git ignores.
    pub ignored_source: Vec<String>,
    /// What else was seen: in the workspace, by a reviewer or by a commit hook.
    pub observations: Vec<Feedback>,
    /// Set once all else would let the claim pass.
    pub assessment: Option<Assessment>,
    /// Why the agent says that tests had to change.
    pub tests_reason: Option<String>,
    /// In a session: each task that was open at the start, with the ids of it and its sub-items.
    pub tasks: Vec<Vec<String>>,
    pub holdout: Option<Check>,
    /// Of an experiment, once all else would let it be kept.
    pub measurement: Option<Measurement>,
    pub progressed: bool,
    /// How the loop ends if it should go on, because its engine could not make it.
    pub dead_end: Option<Ending>,
    /// In a session: whether a person has asked for a pause.
    pub pausing: bool,
}

impl Evidence {
    pub fn claims(&self) -> bool {
        self.said == Said::Done || self.ticked
    }

    /// The grade of each task of a session, by its own checks and the loop's.
    fn task_grades(&self) -> BTreeMap<String, Proof> {
        let assessment = self.assessment.clone().unwrap_or_default();
        let mut grades = BTreeMap::new();
        for family in &self.tasks {
            let judges = |check: &&Check| check.task.as_ref().is_none_or(|id| family.contains(id));
            grades.insert(
                family[0].clone(),
                assessment.grade(self.checks.iter().filter(judges)),
            );
        }
        grades
    }

    /// The grade of the claim, if it is accepted.
    fn grade(&self) -> Proof {
        let assessment = self.assessment.clone().unwrap_or_default();
        // A gain is the proof that the work was done, and the checks that nothing broke.
        if self.measurement.is_some() {
            let is_guarded = !self.checks.is_empty() && assessment.unconfirmed.is_none();
            return if is_guarded {
                Proof::Proven
            } else {
                Proof::Checked
            };
        }
        let of_checks = assessment.grade(self.checks.iter().chain(&self.holdout));
        self.task_grades().into_values().min().unwrap_or(of_checks)
    }

    /// Completes the reason for an acceptance.
    fn caveat(&self) -> &'static str {
        match self
            .assessment
            .as_ref()
            .and_then(|it| it.unconfirmed.as_ref())
        {
            Some(_) => ", but the old tests were not replayed",
            None => "",
        }
    }

    fn crash(&self) -> Option<&str> {
        match &self.failure {
            Some(Failure::Crash(why)) => Some(why),
            _ => None,
        }
    }

    /// Tells the next agent why this one did not finish.
    fn cut_short(&self) -> Option<Feedback> {
        let why = match self.failure.as_ref()? {
            Failure::Crash(why) => format!("the agent crashed ({why})"),
            Failure::Budget(why) | Failure::Overran(why) => why.clone(),
            _ => return None,
        };
        Some(Feedback::CutShort(why))
    }

    /// Whether running checks could change the ruling or help the next agent.
    pub fn is_worth_checking(&self) -> bool {
        let no_candidate = |item: &Feedback| {
            matches!(
                item,
                Feedback::Uncommittable { .. } | Feedback::OffBranch { .. } | Feedback::Vanished
            )
        };
        if self.observations.iter().any(no_candidate) {
            return false;
        }
        let declined = matches!(self.said, Said::Blocked(_));
        let finished = matches!(self.failure, None | Some(Failure::Overran(_)));
        self.unit == Unit::Whole || (finished && !declined)
    }
}

/// What the judge knows of earlier attempts.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub ledger: &'a Ledger,
    pub memory: &'a Memory,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ruling {
    pub outcome: Outcome,
    /// For people.
    pub reason: String,
    /// For the next agent.
    pub feedback: Vec<Feedback>,
    pub charge: Charge,
    /// Set if the loop is over.
    pub ending: Option<Ending>,
    pub memory: Memory,
}

/// Who pays for an attempt that was not accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Charge {
    #[default]
    Unit,
    Nobody,
    /// The run stops, and the attempt is judged again when a person has mended the machine.
    Machine,
}

pub fn rule(settings: &Settings, past: Past, evidence: &Evidence) -> Ruling {
    match evidence.unit {
        Unit::Whole => whole::rule(settings, past, evidence),
        Unit::Experiment(_) => score::rule(settings, past.ledger, evidence),
        Unit::Task(_) | Unit::Repair => task::rule(settings, past.ledger, evidence),
    }
}

/// All that was seen and that stands between a claim and its acceptance, with any advice.
fn findings(settings: &Settings, ledger: &Ledger, evidence: &Evidence) -> Vec<Feedback> {
    let failed = evidence.checks.iter().filter(|check| !check.passed());
    let mut findings: Vec<_> = failed.cloned().map(Feedback::Failed).collect();
    if !evidence.tampered.is_empty() {
        findings.push(Feedback::Tampered(evidence.tampered.clone()));
    }
    if let Some(plan) = &evidence.plan {
        if !plan.lost.is_empty() || plan.unreadable.is_some() {
            findings.push(Feedback::Lost {
                items: plan.lost.clone(),
                unreadable: plan.unreadable.clone(),
                originals: plan.originals.clone(),
            });
        }
        if !plan.open.is_empty() {
            findings.push(Feedback::Open(plan.open.clone()));
        }
    }
    findings.extend(evidence.observations.iter().cloned());
    let unnamed = ledger.yet_to_name(&evidence.unit, &evidence.ignored_source);
    if !unnamed.is_empty() {
        findings.push(Feedback::Ignored(unnamed));
    }
    findings.extend(objection_of_doubts(settings, ledger, evidence));
    if evidence
        .holdout
        .as_ref()
        .is_some_and(|holdout| !holdout.passed())
    {
        findings.push(Feedback::HiddenCheckFailed);
    }
    findings
}

/// A doubt about tests that the agent has not explained sends a claim back, once, if the loop can
/// go on. Refusing it for good would only add to the pressure that led to it.
fn objection_of_doubts(
    settings: &Settings,
    ledger: &Ledger,
    evidence: &Evidence,
) -> Option<Feedback> {
    let assessment = evidence.assessment.as_ref()?;
    if settings.proof.strict {
        let doubts = assessment.all_doubts();
        return (!doubts.is_empty()).then_some(Feedback::Unproven(doubts));
    }
    let answered =
        evidence.tests_reason.is_some() || ledger.has_warned(&evidence.unit, &Warning::Doubt);
    let last =
        limits::reached(&settings.limits, &evidence.used).is_some() || evidence.dead_end.is_some();
    if assessment.doubts.is_empty() || answered || last {
        return None;
    }
    Some(Feedback::Doubts(assessment.doubts.clone()))
}

/// How the loop ends after this run of the hidden check, if it does. `failures` includes this one.
fn after_holdout(holdout: &Check, failures: u32) -> Option<Ending> {
    if holdout.unstartable() {
        let reason = format!(
            "--holdout cannot be started ({}): provide it",
            holdout.last_words()
        );
        return Some(Ending::new(State::Failed, reason));
    }
    let reason = format!("the hidden check failed {MOST_HOLDOUT_FAILURES} times");
    (!holdout.passed() && failures >= MOST_HOLDOUT_FAILURES)
        .then(|| Ending::new(State::Blocked, reason))
}

fn holdout_ending(ledger: &Ledger, evidence: &Evidence) -> Option<Ending> {
    after_holdout(
        evidence.holdout.as_ref()?,
        ledger.sitting.holdout_failures + 1,
    )
}

/// How the run ends if the agent was told of something that it cannot be expected to mend.
fn machine_fault(ledger: &Ledger, unit: &Unit, findings: &[Feedback]) -> Option<Ending> {
    findings.iter().find_map(|item| {
        let warned = item.warnings().iter().any(|it| ledger.has_warned(unit, it));
        match item {
            Feedback::Failed(check) if warned => Some(Ending::unstartable(check)),
            Feedback::Unworded(check) if warned => Some(Ending::unworded(check)),
            _ => None,
        }
    })
}

pub fn checks_passed(count: usize) -> String {
    if count == 0 {
        return "no check was given".into();
    }
    format!("{} passed", text::counted(count, "check"))
}

#[cfg(test)]
mod backlog_tests;
#[cfg(test)]
mod tests;
