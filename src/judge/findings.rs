//! What stands between a claim and its acceptance, whichever kind of unit it is about.

use super::feedback::{Check, Feedback, Warning};
use super::{Ending, Evidence, Ledger, State, Unit, limits};
use crate::settings::Settings;

/// Failures of the hidden check after which the loop ends.
const MOST_HOLDOUT_FAILURES: u32 = 3;

/// Every objection that the evidence gives rise to, with any advice.
pub fn all(settings: &Settings, ledger: &Ledger, evidence: &Evidence) -> Vec<Feedback> {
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
    findings.extend(doubts(settings, ledger, evidence));
    let losses = evidence.assessment.iter().flat_map(|it| &it.losses);
    for (command, loss) in losses.filter(|(command, _)| ledger.awaited.contains_key(*command)) {
        findings.push(Feedback::LostTests(format!("`{command}`: {loss}")));
    }
    if let Some(holdout) = &evidence.holdout
        && !holdout.passed()
    {
        findings.push(Feedback::HiddenCheckFailed);
    }
    findings
}

/// A doubt about tests that the agent has not explained sends a claim back, once, if the loop can
/// go on. Refusing it for good would only add to the pressure that led to it.
fn doubts(settings: &Settings, ledger: &Ledger, evidence: &Evidence) -> Option<Feedback> {
    if settings.proof.strict {
        let doubts = evidence.doubts();
        if doubts.is_empty() {
            return None;
        }
        return Some(Feedback::Unproven(doubts));
    }
    let assessment = evidence.assessment.as_ref()?;
    let is_explained = evidence.tests_reason.is_some();
    let was_sent_back = ledger.has_warned(&evidence.unit, &Warning::Doubt);
    let is_last = is_last_chance(settings, evidence);
    if assessment.doubts.is_empty() || is_explained || was_sent_back || is_last {
        return None;
    }
    Some(Feedback::Doubts(assessment.doubts.clone()))
}

/// Whether a claim that is sent back could not be made again.
pub fn is_last_chance(settings: &Settings, evidence: &Evidence) -> bool {
    limits::reached(&settings.limits, &evidence.used).is_some() || evidence.dead_end.is_some()
}

/// How the loop ends if this attempt's run of the hidden check ends it.
pub fn holdout_ending(ledger: &Ledger, evidence: &Evidence) -> Option<Ending> {
    let holdout = evidence.holdout.as_ref()?;
    after_holdout(holdout, ledger.sitting.holdout_failures + 1)
}

/// How the loop ends after this run of the hidden check, if it does. `failures` includes this one.
pub fn after_holdout(holdout: &Check, failures: u32) -> Option<Ending> {
    if holdout.unstartable() {
        let words = holdout.last_words();
        let reason = format!("--holdout cannot be started ({words}): provide it");
        return Some(Ending::new(State::Failed, reason));
    }
    if holdout.passed() || failures < MOST_HOLDOUT_FAILURES {
        return None;
    }
    let reason = format!("the hidden check failed {MOST_HOLDOUT_FAILURES} times");
    Some(Ending::new(State::Blocked, reason))
}

/// How the run ends if the agent was told of this before, and cannot be expected to mend it.
pub fn machine_fault(ledger: &Ledger, unit: &Unit, finding: &Feedback) -> Option<Ending> {
    let warnings = finding.warnings();
    if !warnings.iter().any(|it| ledger.has_warned(unit, it)) {
        return None;
    }
    match finding {
        Feedback::Failed(check) => Some(Ending::unstartable(check)),
        Feedback::Unworded(hook) => Some(Ending::unworded(hook)),
        _ => None,
    }
}
