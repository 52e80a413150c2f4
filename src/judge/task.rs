//! The ruling on an attempt at one unit of a backlog.

use super::account::Outcome;
use super::failure::Failure;
use super::feedback::{self, Check, Feedback};
use super::promise::Said;
use super::{Charge, Ending, Evidence, Ledger, Ruling, Unit};
use crate::settings::Settings;

pub fn rule(settings: &Settings, ledger: &Ledger, evidence: &Evidence) -> Ruling {
    if let Some(ruling) = without_checks(evidence) {
        return ruling;
    }
    let mut feedback = super::findings(settings, ledger, evidence);
    feedback.retain(|item| match item {
        Feedback::Failed(check) => holds_up(ledger, &evidence.unit, check),
        _ => true,
    });
    if !evidence.claims() {
        feedback.push(evidence.cut_short().unwrap_or(Feedback::NoClaim));
        if evidence.said == Said::NearMiss {
            feedback.push(Feedback::NearMiss);
        }
    }
    if !feedback.iter().any(Feedback::objects) {
        return acceptance(evidence);
    }

    let ending = super::machine_fault(ledger, &evidence.unit, &feedback)
        .or_else(|| still_unstartable(evidence));
    let mut objections = feedback.iter().filter(|item| item.objects());
    let charge = if ending.is_some() {
        Charge::Machine
    } else if objections.all(|item| !item.warnings().is_empty()) {
        Charge::Nobody
    } else {
        Charge::Unit
    };
    Ruling {
        charge,
        ending: ending.or_else(|| super::holdout_ending(ledger, evidence)),
        ..refusal(Outcome::Refused, feedback)
    }
}

/// The rulings that no check could change.
pub(super) fn without_checks(evidence: &Evidence) -> Option<Ruling> {
    let declined = |reason: String| Ruling {
        outcome: Outcome::Declined,
        reason,
        ..Ruling::default()
    };
    let observed = evidence.observations.clone();
    match (&evidence.failure, &evidence.said) {
        (Some(Failure::Crash(_) | Failure::Budget(_)), _) => {
            let feedback = evidence.cut_short().into_iter().chain(observed);
            Some(refusal(Outcome::Cut, feedback.collect()))
        }
        (Some(Failure::Refusal(why)), _) => Some(declined(format!("the model refused it: {why}"))),
        (_, Said::Blocked(why)) => Some(declined(why.clone())),
        _ => observed.into_iter().find_map(|item| match item {
            Feedback::Conflict(_) => Some(refusal(Outcome::Conflict, vec![item])),
            Feedback::Vanished => Some(refusal(Outcome::Cut, vec![item])),
            _ => None,
        }),
    }
}

/// The ratchet: a check of the loop's that has never passed holds up only the end of the run.
fn holds_up(ledger: &Ledger, unit: &Unit, check: &Check) -> bool {
    check.task.is_some() || *unit == Unit::Repair || ledger.ratchet.contains(&check.command)
}

/// The agent heard of a check that cannot start when the repair began.
fn still_unstartable(evidence: &Evidence) -> Option<Ending> {
    if evidence.unit != Unit::Repair {
        return None;
    }
    let mut checks = evidence.checks.iter();
    let check = checks.find(|check| check.task.is_none() && check.unstartable())?;
    Some(Ending::unstartable(check))
}

fn acceptance(evidence: &Evidence) -> Ruling {
    let checks = &evidence.checks;
    let passed = checks.iter().filter(|check| check.passed()).count();
    let reason = if passed == 0 && !checks.is_empty() {
        "no check has passed yet".into()
    } else {
        super::checks_passed(passed)
    };
    Ruling {
        outcome: Outcome::of_acceptance(passed > 0),
        reason: reason + evidence.caveat(),
        ..Ruling::default()
    }
}

pub(super) fn refusal(outcome: Outcome, feedback: Vec<Feedback>) -> Ruling {
    Ruling {
        outcome,
        reason: feedback::reasons(&feedback),
        feedback,
        ..Ruling::default()
    }
}

impl Outcome {
    fn of_acceptance(a_check_passed: bool) -> Self {
        if a_check_passed {
            Self::Verified
        } else {
            Self::Claimed
        }
    }

    /// What a tick that counted in a session is worth. No iteration there belongs to a task, so it
    /// rests on the task's own check, or on the loop's as they last ran.
    pub fn of_tick(has_own_check: bool, last_checks: &[Check]) -> Self {
        let mut of_loop = last_checks
            .iter()
            .filter(|check| check.task.is_none())
            .peekable();
        let covered = of_loop.peek().is_some() && of_loop.all(Check::passed);
        Self::of_acceptance(has_own_check || covered)
    }
}
