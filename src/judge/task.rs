//! The ruling on an attempt at one unit of a backlog.

use super::account::Outcome;
use super::failure::Failure;
use super::feedback::{Check, Feedback};
use super::promise::Said;
use super::{Charge, Ending, Evidence, Ledger, Ruling, Unit, findings, outage};
use crate::settings::Settings;

pub fn rule(settings: &Settings, ledger: &Ledger, evidence: &Evidence) -> Ruling {
    if let Some(ruling) = without_checks(evidence) {
        return ruling;
    }
    let mut feedback = findings::all(settings, ledger, evidence);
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

    let machine_fault = feedback
        .iter()
        .find_map(|item| findings::machine_fault(ledger, &evidence.unit, item))
        .or_else(|| still_unstartable(evidence))
        .or_else(|| outage::ending(ledger, evidence));
    let mut objections = feedback.iter().filter(|item| item.objects());
    let charge = if machine_fault.is_some() {
        Charge::Machine
    } else if objections.all(|item| !item.warnings().is_empty()) {
        Charge::Nobody
    } else {
        Charge::Unit
    };
    Ruling {
        charge,
        ending: machine_fault.or_else(|| findings::holdout_ending(ledger, evidence)),
        ..Ruling::refusal(Outcome::Refused, feedback)
    }
}

/// The rulings that no check could change.
pub(super) fn without_checks(evidence: &Evidence) -> Option<Ruling> {
    let declined = |reason: String| Ruling {
        outcome: Outcome::Declined,
        reason,
        ..Ruling::default()
    };
    match &evidence.failure {
        Some(Failure::Crash(_) | Failure::Budget(_)) => {
            let mut feedback = Vec::from_iter(evidence.cut_short());
            feedback.extend_from_slice(&evidence.observations);
            return Some(Ruling::refusal(Outcome::Cut, feedback));
        }
        Some(Failure::Refusal(why)) => {
            return Some(declined(format!("the model refused it: {why}")));
        }
        _ => {}
    }
    if let Said::Blocked(why) = &evidence.said {
        return Some(declined(why.clone()));
    }
    for item in &evidence.observations {
        let outcome = match item {
            Feedback::Conflict(_) => Outcome::Conflict,
            Feedback::Vanished => Outcome::Cut,
            _ => continue,
        };
        return Some(Ruling::refusal(outcome, vec![item.clone()]));
    }
    None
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
    evidence
        .unstartable_checks()
        .next()
        .map(Ending::unstartable)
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
        reason,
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
        let of_loop = || last_checks.iter().filter(|check| check.task.is_none());
        let covered = of_loop().next().is_some() && of_loop().all(Check::passed);
        Self::of_acceptance(has_own_check || covered)
    }
}
