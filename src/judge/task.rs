//! The ruling on an attempt at one unit of a backlog.

use super::account::Outcome;
use super::failure::Failure;
use super::feedback::{Check, Feedback};
use super::promise::Said;
use super::step::TaskStep;
use super::{Charge, Ending, Evidence, Ledger, Ruling, Unit, findings, outage, tester};
use crate::settings::Settings;

pub fn rule(settings: &Settings, ledger: &Ledger, evidence: &Evidence) -> Ruling {
    if let Some(ruling) = without_checks(evidence) {
        return ruling;
    }
    let mut feedback = findings::all(settings, ledger, evidence);
    let made_to_fail = tester::made_to_fail(evidence);
    let may_fail =
        |check: &Check| evidence.step == TaskStep::Tests || made_to_fail.contains(&check.command);
    feedback.retain(|item| match item {
        Feedback::Failed(check) => {
            !may_fail(check) && holds_up(settings, ledger, &evidence.unit, check)
        }
        _ => true,
    });
    feedback.extend(tester::objection(evidence));
    if !evidence.claims() {
        feedback.push(evidence.lack_of_claim());
        if evidence.said == Said::NearMiss {
            feedback.push(Feedback::NearMiss);
        }
    }
    if !feedback.iter().any(Feedback::objects) {
        return match evidence.following_step() {
            Some(next) => advance(evidence, next, &made_to_fail),
            None => acceptance(evidence, &made_to_fail),
        };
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
        next_step: evidence.is_sent_back().then_some(TaskStep::Work),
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

/// The ratchet: a check of the loop's that has never passed holds up only the end of the run. What
/// the task's own tester has added to its failures must go, though.
fn holds_up(settings: &Settings, ledger: &Ledger, unit: &Unit, check: &Check) -> bool {
    let of_tester = ledger.effort(unit).tester.as_ref();
    let has_new_failures = of_tester.is_some_and(|it| it.made_to_fail(&check.command))
        && ledger
            .baseline_of(check)
            .is_some_and(|before| tester::fails_more(check, before));
    let must_pass = check.task.is_some() || !unit.may_leave_checks_failing(settings);
    must_pass || has_new_failures || ledger.ratchet.contains(&check.command)
}

/// The step is done, and the unit is not.
fn advance(evidence: &Evidence, next: TaskStep, made_to_fail: &[String]) -> Ruling {
    let failing = || {
        let checks = evidence.checks.iter();
        checks.filter(|check| made_to_fail.contains(&check.command))
    };
    let reason = match (failing().next(), tester::nothing_to_test(evidence)) {
        (Some(check), _) => format!("with the new tests, {}", check.summary()),
        (None, Some(why)) => format!("the tester says: {why}"),
        (None, None) if next == TaskStep::Review => "the story is ready for its review".into(),
        (None, None) => "the story is written".into(),
    };
    Ruling {
        outcome: Outcome::Advanced,
        reason,
        feedback: failing().cloned().map(Feedback::FailsAtStart).collect(),
        next_step: Some(next),
        ..Ruling::default()
    }
}

/// The agent heard of a check that cannot start when the repair began.
fn still_unstartable(evidence: &Evidence) -> Option<Ending> {
    if !evidence.unit.is_repair() {
        return None;
    }
    evidence
        .unstartable_checks()
        .next()
        .map(Ending::unstartable)
}

fn acceptance(evidence: &Evidence, made_to_fail: &[String]) -> Ruling {
    let checks = &evidence.checks;
    let passed = checks.iter().filter(|check| check.passed()).count();
    let reason = if !made_to_fail.is_empty() {
        "its tests fail, as the plan asks, and must pass by the end".into()
    } else if passed == 0 && !checks.is_empty() {
        "no check has passed yet".into()
    } else {
        super::checks_passed(passed)
    };
    Ruling {
        outcome: if passed > 0 {
            Outcome::Verified
        } else {
            Outcome::Claimed
        },
        reason,
        ..Ruling::default()
    }
}
