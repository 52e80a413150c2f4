//! Every decision of both engines. Nothing here touches the system.
//!
//! - [`rule`] turns the [`Evidence`] of an attempt into a [`Ruling`].
//! - The [`Ledger`] adds up the rulings.
//! - [`schedule`] reads the ledger and the plan, and gives a run's next step.

pub mod account;
mod check;
pub mod failure;
pub mod feedback;
pub mod goals;
pub mod ledger;
pub mod lessons;
pub mod limits;
pub mod promise;
pub mod prompt;
pub mod schedule;
mod stall;
mod state;
pub mod tally;
mod task;
pub mod test_files;
mod unit;
mod whole;

use self::account::Outcome;
use self::failure::Failure;
use self::feedback::{Check, Feedback};
use self::goals::Standing;
pub use self::ledger::Ledger;
use self::limits::Used;
use self::promise::Said;
pub use self::state::{Ending, State};
pub use self::unit::Unit;
pub use self::whole::Memory;
use crate::settings::Settings;
use crate::text;

/// Crashes in a row after which a unit is not tried again.
const MOST_CRASHES: u32 = 3;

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
    pub progressed: bool,
    /// How the loop ends if it should go on, because its engine could not make it.
    pub dead_end: Option<Ending>,
}

impl Evidence {
    pub fn claims(&self) -> bool {
        self.said == Said::Done || self.ticked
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
        Unit::Task(_) | Unit::Repair => task::rule(past.ledger, evidence),
    }
}

/// All that was seen and that stands between a claim and its acceptance, with any advice.
fn findings(ledger: &Ledger, evidence: &Evidence) -> Vec<Feedback> {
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
    findings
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
