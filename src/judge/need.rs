//! Which evidence the judge wants next. Cheap kinds come first, and a costly one only for a claim
//! that would pass without it.

use super::step::TaskStep;
use super::{Evidence, Past, Ruling, Unit, outage, rule, tester};
use crate::settings::Settings;
use crate::settings::units::Span;

pub enum Judgement {
    Evidence(Need),
    Ruling(Box<Ruling>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    /// The checks of the claimed tasks and of the loop.
    Checks,
    /// These commands, on the files from before the work.
    ChecksWithoutWork(Vec<String>),
    /// The checks once more, after this wait.
    ChecksAfter(Span),
    /// What changed besides tests, and whether the checks fail because of those.
    WrittenTests,
    /// Whether the checks pass because of the work.
    Assessment,
    /// The checks on a clean checkout, unless the workspace is as clean as one.
    CleanChecks,
    Holdout(String),
    Measurement,
    Review,
}

/// What has been gathered, where the evidence itself does not show that.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gathered {
    pub checks: bool,
    pub clean_checks: bool,
    pub review: bool,
    /// How often the checks were run again in case of an outage.
    pub retries: usize,
}

/// The ruling on an attempt, or the evidence without which there is none yet.
pub fn ask(settings: &Settings, past: Past, evidence: &Evidence) -> Judgement {
    if !evidence.is_worth_checking() || evidence.only_prepares() {
        return Judgement::Ruling(rule(settings, past, evidence).into());
    }
    if !evidence.gathered.checks {
        return Judgement::Evidence(Need::Checks);
    }
    if tester::applies(evidence) && evidence.written_tests.is_none() {
        return Judgement::Evidence(Need::WrittenTests);
    }
    let is_meant_to_fail =
        evidence.step == TaskStep::Tests || !tester::made_to_fail(evidence).is_empty();
    if !is_meant_to_fail && let Some(need) = outage::need(settings, past.ledger, evidence) {
        return Judgement::Evidence(need);
    }
    let ruling = rule(settings, past, evidence);
    match costly_need(settings, evidence) {
        Some(need) if ruling.outcome.accepted() => Judgement::Evidence(need),
        _ => Judgement::Ruling(ruling.into()),
    }
}

/// Whether no other work follows this unit's. Other tasks are covered by the last check of the
/// whole plan.
pub fn is_last(settings: &Settings, unit: &Unit) -> bool {
    unit.is_repair() || ends_the_run(settings, unit)
}

/// Whether no last check follows the unit.
fn ends_the_run(settings: &Settings, unit: &Unit) -> bool {
    let is_in_backlog = settings.plan.is_some() && *unit != Unit::Whole;
    settings.run.task.is_some() || !(is_in_backlog || unit.is_experiment())
}

fn costly_need(settings: &Settings, evidence: &Evidence) -> Option<Need> {
    if evidence.assessment.is_none() {
        return Some(Need::Assessment);
    }
    let is_last = is_last(settings, &evidence.unit);
    let has_checks = !evidence.checks.is_empty();
    if is_last && has_checks && evidence.claims() && !evidence.gathered.clean_checks {
        return Some(Need::CleanChecks);
    }
    if let Some(holdout) = &settings.run.holdout
        && ends_the_run(settings, &evidence.unit)
        && evidence.holdout.is_none()
    {
        return Some(Need::Holdout(holdout.clone()));
    }
    if evidence.unit.is_experiment() && evidence.measurement.is_none() {
        return Some(Need::Measurement);
    }
    // Findings get one round of repair, so no reviewer sends that back.
    let is_reviewed = evidence.gathered.review || evidence.unit == Unit::Findings;
    (settings.run.review && !is_reviewed).then_some(Need::Review)
}
