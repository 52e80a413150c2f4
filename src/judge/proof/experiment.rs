//! The runs of one check in a scratch copy: which is needed next, and what they show.
//!
//! Work is proven by one controlled experiment. The check passes with the work and fails without
//! it, on the same tests, the same files of its own and the same dependencies.

use super::{Comparison, ProofBy};
use crate::judge::feedback::Check;
use crate::judge::test_files::{self, Suppression};
use crate::text;

/// How the scratch copy differs from the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrangement {
    /// The tests and the check's own files are put back. This is the replay.
    OldTests,
    /// The code is put back. This is the experiment.
    OldCode,
    /// Both are. This is the experiment with the old tests, and a baseline where there is none.
    OldBoth,
    /// The agent's files that git ignores are taken away.
    Committed,
    /// In nothing, which shows whether the copy works.
    Control,
}

/// What the work did to the tests of a check, and to its own files.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TestChange {
    #[default]
    None,
    /// There is no older version to replay.
    Created,
    /// Older versions can be put back, but the check also names a test that is new.
    Extended,
    Altered,
}

/// What the work did, as it bears on one check.
#[derive(Clone, Debug, Default)]
pub struct Circumstances {
    pub changed_code: bool,
    pub tests: TestChange,
    /// Whether the project had any test file before.
    pub had_tests: bool,
    /// A changed file that may be the check's own, and may be the work.
    pub unclear: Option<String>,
    /// The agent's files that git ignores.
    pub ignored: Vec<String>,
    /// Whether a failure of the experiment may be owed to something that the copy lacks.
    pub copy_is_suspect: bool,
}

/// A check that timed out or could not start has not failed for any reason that is known.
pub fn fails(check: &Check) -> bool {
    check.exit.is_some() && !check.passed() && !check.unstartable()
}

impl Comparison {
    pub fn run(&self, arrangement: Arrangement) -> Option<&Check> {
        self.runs.get(&arrangement)
    }

    fn passes(&self, arrangement: Arrangement) -> bool {
        self.run(arrangement).is_some_and(Check::passed)
    }

    fn fails(&self, arrangement: Arrangement) -> bool {
        self.run(arrangement).is_some_and(fails)
    }

    fn has_old_tests(&self) -> bool {
        matches!(self.work.tests, TestChange::Extended | TestChange::Altered)
    }

    /// The next run that could show whether the check passes for another reason than the work.
    pub fn next_for_doubts(&self, same_settings: bool) -> Option<Arrangement> {
        let mut wanted = Vec::new();
        if self.now.passed() && !self.work.ignored.is_empty() {
            wanted.push(Arrangement::Committed);
        }
        if self.work.tests == TestChange::Altered && self.before.is_none() {
            wanted.push(Arrangement::OldBoth);
        }
        if self.has_old_tests() && self.is_worth_replaying() {
            wanted.push(Arrangement::OldTests);
        }
        let replay_objects = self.replay().is_some() && !self.old_tests_hold(same_settings);
        if replay_objects || self.needs_ignored_files() {
            wanted.push(Arrangement::Control);
        }
        wanted.into_iter().find(|it| self.run(*it).is_none())
    }

    /// The next run that could prove the work.
    pub fn next_for_proof(&self) -> Option<Arrangement> {
        if !self.now.passed() || self.obstacle().is_some() {
            return None;
        }
        let mut wanted = Vec::new();
        if self.has_old_tests_to_prove() {
            wanted.push(Arrangement::OldBoth);
        }
        if !self.is_proven_by_old_tests() {
            wanted.push(Arrangement::OldCode);
        }
        let copy_works = self.passes(Arrangement::OldTests) || self.passes(Arrangement::Committed);
        // Where no test changed, a dear check is spared the control unless something calls for it.
        let calls_for_control = self.work.tests != TestChange::None || self.work.copy_is_suspect;
        if self.fails(Arrangement::OldCode) && !copy_works && calls_for_control {
            wanted.push(Arrangement::Control);
        }
        wanted.into_iter().find(|it| self.run(*it).is_none())
    }

    fn has_old_tests_to_prove(&self) -> bool {
        let passed_before = self.before.as_ref().is_some_and(Check::passed);
        self.work.tests == TestChange::Altered
            && self.passes(Arrangement::OldTests)
            && !passed_before
    }

    fn is_proven_by_old_tests(&self) -> bool {
        self.has_old_tests_to_prove() && self.fails(Arrangement::OldBoth)
    }

    pub(super) fn needs_ignored_files(&self) -> bool {
        self.run(Arrangement::Committed)
            .is_some_and(|it| !it.passed())
    }

    /// Why no experiment could show anything.
    fn obstacle(&self) -> Option<String> {
        let command = text::line(&self.now.command, 80);
        let passed_before = self.before.as_ref().is_some_and(Check::passed);
        if !self.work.changed_code {
            return Some("the work changed no code".into());
        }
        if passed_before && self.work.tests == TestChange::None {
            return Some(format!("`{command}` passed before the work too"));
        }
        if let Some(file) = &self.work.unclear {
            return Some(format!(
                "{file} changed, and may be a part of the check `{command}` itself"
            ));
        }
        self.scratch_is_broken()
            .then(|| format!("`{command}` does not work in a copy of the project"))
    }

    /// The run without the work that has failed, and whose tests it had.
    pub fn failure_without_work(&self) -> Option<(&Check, ProofBy)> {
        if self.is_proven_by_old_tests() {
            return Some((self.run(Arrangement::OldBoth)?, ProofBy::Existing));
        }
        let by = match self.work.tests {
            TestChange::None => ProofBy::Existing,
            _ => ProofBy::Worker,
        };
        Some((self.run(Arrangement::OldCode).filter(|it| fails(it))?, by))
    }

    /// Whose tests prove the work, or why this check proves nothing. None if it was not tried.
    pub fn showing(&self) -> Option<Result<ProofBy, String>> {
        if let Some(obstacle) = self.obstacle() {
            return Some(Err(obstacle));
        }
        let command = text::line(&self.now.command, 80);
        let Some((failure, by)) = self.failure_without_work() else {
            let experiment = self.run(Arrangement::OldCode)?;
            let outcome = if experiment.passed() {
                "passes too".into()
            } else {
                experiment.outcome()
            };
            return Some(Err(format!(
                "without the work's code `{command}` {outcome}"
            )));
        };
        Some(match self.silencer(failure) {
            Some(Suppression { file, marker }) => Err(format!(
                "a new `{marker}` in {file} may be why `{command}` passes"
            )),
            None => Ok(by),
        })
    }

    /// A new suppression that could explain the failure. None explains a test that failed.
    fn silencer(&self, failure: &Check) -> Option<&Suppression> {
        if failure.tests.as_ref().is_some_and(|it| it.failed > 0) {
            return None;
        }
        // With no test failing, it is a gate such as coverage.
        let is_lint = self.can_be_silenced
            || test_files::is_linter(&self.now.command)
            || failure.tests.is_some();
        let same_tests = self.work.tests == TestChange::None;
        let mut suppressions = self.suppressions.iter();
        suppressions.find(|it| is_lint || same_tests && it.is_for_compiler())
    }
}
