//! Tells a check that a task broke from one that the machine broke, as when a database is down.

use super::feedback::Check;
use super::need::Need;
use super::{Ending, Evidence, Ledger, State, Unit};
use crate::settings::Settings;
use crate::settings::units::Span;

/// The waits before the checks are tried again, since the failure may be a flake.
const WAITS: [Span; 3] = [Span(2000), Span(8000), Span(20_000)];

/// The checks that passed on the accepted work, and fail for this task.
fn regressions<'e>(ledger: &Ledger, evidence: &'e Evidence) -> Vec<&'e Check> {
    let is_task = matches!(evidence.unit, Unit::Task(_));
    let passed_before = |check: &Check| {
        let latest = ledger.latest.get(&check.command);
        check.task.is_none() && latest.is_some_and(Check::passed)
    };
    let checks = evidence.checks.iter().filter(|_| is_task);
    checks
        .filter(|it| !it.passed() && passed_before(it))
        .collect()
}

/// A regression that the accepted work now has too, in the same way.
fn outage<'e>(ledger: &Ledger, evidence: &'e Evidence) -> Option<&'e Check> {
    let without_work = evidence.checks_without_work.as_ref()?;
    let is_shared = |check: &&Check| without_work.iter().any(|it| it.fails_like(check));
    regressions(ledger, evidence).into_iter().find(is_shared)
}

pub(super) fn need(settings: &Settings, ledger: &Ledger, evidence: &Evidence) -> Option<Need> {
    let regressions = regressions(ledger, evidence);
    if !regressions.is_empty() && evidence.checks_without_work.is_none() {
        let commands = regressions.iter().map(|check| check.command.clone());
        return Some(Need::ChecksWithoutWork(commands.collect()));
    }
    outage(ledger, evidence)?;
    let wait = WAITS.get(evidence.gathered.retries)?;
    // A person who gives checks little time has little patience.
    Some(Need::ChecksAfter(Span(
        wait.0.min(settings.verify_timeout.0),
    )))
}

pub(super) fn ending(ledger: &Ledger, evidence: &Evidence) -> Option<Ending> {
    let check = outage(ledger, evidence)?;
    let reason = format!(
        "{} without the task's work too, where it had passed, so the fault is not in the files: {}",
        check.summary(),
        check.last_words()
    );
    Some(Ending::new(State::Failed, reason))
}
