//! The rule for work that is only tests, and is to fail: a tester's step, or a plan's own such task.

use serde::{Deserialize, Serialize};

use super::feedback::{Check, Feedback};
use super::proof::experiment::fails;
use super::step::TaskStep;
use super::{Evidence, test_files};
use crate::text;

/// What work that should be only tests has changed, and how the checks ran without it.
#[derive(Clone, Debug, Default)]
pub struct WrittenTests {
    pub versions: TestsAdded,
    /// The files in which it changed code.
    pub code: Vec<String>,
    pub changed_tests: bool,
    /// The commands that had no tests to run before, or not those that they name.
    pub newly_runnable: Vec<String>,
    pub without: Vec<Check>,
}

/// Commits or pictures of the files before a tester's work, and after it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestsAdded {
    pub before: String,
    pub after: String,
}

/// Whether a check fails, and more than it did.
pub fn fails_more(now: &Check, before: &Check) -> bool {
    let failures = |check: &Check| check.tests.as_ref().map_or(0, |tests| tests.failed);
    fails(now) && (before.passed() || failures(now) > failures(before))
}

/// Whether the ruling depends on [`WrittenTests`].
pub(super) fn applies(evidence: &Evidence) -> bool {
    let is_red = evidence.claims() && evidence.checks.iter().any(fails);
    evidence.step == TaskStep::Tests || evidence.tests_may_fail && is_red
}

/// The commands that fail because of the new tests. Empty unless the work is only such tests.
pub(super) fn made_to_fail(evidence: &Evidence) -> Vec<String> {
    let written = evidence.written_tests.as_ref();
    let Some(written) = written.filter(|it| it.changed_tests && it.code.is_empty()) else {
        return Vec::new();
    };
    let is_their_doing = |now: &&Check| {
        let mut without = written.without.iter();
        let is_worse = without.any(|it| it.command == now.command && fails_more(now, it));
        is_worse || fails(now) && written.newly_runnable.contains(&now.command)
    };
    let failing = evidence.checks.iter().filter(is_their_doing);
    let mut commands: Vec<_> = failing.map(|check| check.command.clone()).collect();
    // A test that passes has shown nothing by being badly formatted.
    let mut all = evidence.checks.iter().map(|check| &check.command);
    let runs_tests = |command: &String| !test_files::is_linter(command);
    if all.any(runs_tests) && !commands.iter().any(runs_tests) {
        commands.clear();
    }
    commands
}

/// Why the tester, who has changed nothing, says that the task has nothing to test.
pub(super) fn nothing_to_test(evidence: &Evidence) -> Option<String> {
    let written = evidence.written_tests.as_ref()?;
    if evidence.step != TaskStep::Tests || written.changed_tests || !written.code.is_empty() {
        return None;
    }
    let mut lines = evidence.closing.lines();
    let line = lines.find(|line| line.to_lowercase().contains("nothing to test"))?;
    Some(text::line(line, 300))
}

/// What stands against a tester's step.
pub(super) fn objection(evidence: &Evidence) -> Option<Feedback> {
    let written = evidence.written_tests.as_ref()?;
    let holds = !made_to_fail(evidence).is_empty() || nothing_to_test(evidence).is_some();
    if evidence.step != TaskStep::Tests || holds {
        return None;
    }
    let mut checks = evidence.checks.iter();
    let red = checks.find(|it| !it.passed() && !test_files::is_linter(&it.command));
    let why = if !written.code.is_empty() {
        let files = text::some_of(&written.code, 5);
        format!("the tester changed more than tests: {files}")
    } else if !written.changed_tests {
        "the tester wrote no test".into()
    } else if let Some(check) = red.filter(|it| fails(it)) {
        format!("{} without the new tests too", check.summary())
    } else if let Some(check) = red {
        check.summary()
    } else {
        "the new tests pass without the work, or no check runs them".into()
    };
    Some(Feedback::UnfitTests(why))
}
