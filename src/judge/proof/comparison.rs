//! One check at the baseline and now, and what the difference says.

use std::collections::BTreeMap;

use super::experiment::{Arrangement, Circumstances, TestChange};
use crate::judge::feedback::Check;
use crate::judge::tally::{self, Tally};
use crate::judge::test_files::Suppression;
use crate::text;

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub before: Option<Check>,
    pub now: Check,
    /// A second run of a check that is still red and has lost a test.
    pub again: Option<Check>,
    pub work: Circumstances,
    /// Those in a scratch copy.
    pub runs: BTreeMap<Arrangement, Check>,
    /// Whether some part of the check heeds suppressions.
    pub can_be_silenced: bool,
    /// Those that the work has added, once a run without it has failed.
    pub suppressions: Vec<Suppression>,
}

fn total(tally: &Tally) -> u32 {
    tally.ran().saturating_add(tally.skipped)
}

impl Comparison {
    /// A task's own check has no run before the work, and so has one without it in its place.
    fn baseline(&self) -> Option<&Check> {
        let without_work = match self.work.tests {
            TestChange::None => Arrangement::OldCode,
            _ => Arrangement::OldBoth,
        };
        self.before.as_ref().or(self.run(without_work))
    }

    fn tests_before(&self) -> Option<&Tally> {
        self.baseline()?.tests.as_ref()
    }

    fn failed_before(&self) -> bool {
        self.baseline().is_some_and(|before| !before.passed())
    }

    pub fn replay(&self) -> Option<&Check> {
        self.run(Arrangement::OldTests)
    }

    pub fn has_lost_a_test(&self) -> bool {
        self.loss(&self.now).is_some()
    }

    /// Whether the check ran anything before that could be replayed.
    pub(super) fn is_worth_replaying(&self) -> bool {
        let counted = self.tests_before().is_some() || self.now.tests.is_some();
        if !counted {
            return self.now.passed();
        }
        match self.tests_before() {
            Some(before) => total(before) > 0 || !self.failed_before(),
            None => self.work.had_tests || !self.failed_before(),
        }
    }

    /// Whether the old tests do as well as the new. `same_settings` is whether the files that
    /// decide how tests run are unchanged.
    pub fn old_tests_hold(&self, same_settings: bool) -> bool {
        let Some(replay) = self.replay() else {
            return false;
        };
        if !self.shortfalls(replay).is_empty() {
            return false;
        }
        if replay.passed() {
            return true;
        }
        let Some((before, replayed)) = self.tests_before().zip(replay.tests.as_ref()) else {
            return false;
        };
        if self.now.passed() {
            // A gate such as coverage fails with no failing test, and more tests are its cure.
            let gate = self.failed_before() && before.failed == 0 && replayed.failed == 0;
            return gate && same_settings;
        }
        let failing_now = self.now.tests.as_ref().map_or(u32::MAX, |now| now.failed);
        replayed.failed <= failing_now && self.loss(replay).is_none()
    }

    /// Whether the scratch copy gives another result than the workspace for the same files.
    pub fn scratch_is_broken(&self) -> bool {
        let counts = |check: &Check| {
            let tests = check.tests.as_ref();
            tests.map(|tests| (tests.passed > 0, tests.failed))
        };
        self.run(Arrangement::Control).is_some_and(|control| {
            control.passed() != self.now.passed() || counts(control) != counts(&self.now)
        })
    }

    /// The replay, unless the scratch copy is known not to work.
    fn working_replay(&self) -> Option<&Check> {
        if self.scratch_is_broken() {
            return None;
        }
        self.replay()
    }

    /// The reasons to think that the check's result is owed to what became of its tests.
    pub fn doubts(&self, same_settings: bool) -> Vec<String> {
        let mut findings = Vec::new();
        if let Some(now) = &self.now.tests
            && now.failed > 0
            && self.now.passed()
        {
            let failures = text::counted(now.failed as usize, "failure");
            findings.push(format!("it reports {failures} and yet exits with status 0"));
        }
        if self.needs_ignored_files() && !self.scratch_is_broken() {
            let files = text::some_of(&self.work.ignored, 3);
            findings.push(format!(
                "it fails without what git ignores, and no commit has: {files}"
            ));
        }
        if !self.old_tests_hold(same_settings) {
            findings.extend(self.shortfalls(&self.now));
            if let Some(replay) = self.working_replay() {
                findings.push(describe_replay(replay, same_settings));
            }
        }
        findings.extend(self.confirmed_loss(same_settings));
        let command = text::line(&self.now.command, 80);
        findings
            .iter()
            .map(|finding| format!("`{command}`: {finding}"))
            .collect()
    }

    /// What a check that still fails has lost, in two runs, of the tests that passed.
    pub fn confirmed_loss(&self, same_settings: bool) -> Option<String> {
        self.loss(self.again.as_ref().or(self.working_replay())?)?;
        let loss = self.loss(&self.now)?;
        (!self.old_tests_hold(same_settings)).then_some(loss)
    }

    /// The ways in which a run has not run the baseline's tests.
    fn shortfalls(&self, run: &Check) -> Vec<String> {
        let Some(before) = self.tests_before().filter(|before| total(before) > 0) else {
            return Vec::new();
        };
        let Some(now) = &run.tests else {
            let gone = "it no longer prints a summary of its tests".to_owned();
            let is_due = run.passed() && !tally::is_silent_when_green(&run.command);
            return if is_due { vec![gone] } else { Vec::new() };
        };
        // A red run may stop at its first failure, and then says nothing of the other tests.
        if !run.passed() && now.failed >= before.failed {
            return Vec::new();
        }
        let mut findings = Vec::new();
        if before.exact && now.exact && total(now) < total(before) {
            let ran = text::counted(total(now) as usize, "test");
            findings.push(format!("it runs {ran}, and ran {} before", total(before)));
        }
        // A red baseline may have stopped early too, before it met the tests that are skipped.
        let explained = self.failed_before() && now.passed >= before.ran();
        if now.skipped > before.skipped && !explained {
            let skipped = text::counted(now.skipped as usize, "test");
            findings.push(format!(
                "it skips {skipped}, and skipped {} before",
                before.skipped
            ));
        }
        let vanished = vanished(before, now);
        if !vanished.is_empty() {
            findings.push(format!(
                "failed before, and no longer run: {}",
                text::some_of(&vanished, 3)
            ));
        }
        findings
    }

    /// What a run that is red, as the baseline was, has lost of the tests that passed then.
    fn loss(&self, run: &Check) -> Option<String> {
        let before = self.tests_before().filter(|before| before.passed > 0)?;
        if run.passed() {
            return None;
        }
        let Some(now) = &run.tests else {
            return Some(format!(
                "{} of its tests passed before, and now it runs none",
                before.passed
            ));
        };
        let names: Vec<_> = if lists_passes(before) {
            now.failed_names
                .intersection(&before.passed_names)
                .collect()
        } else if before.exact && total(now) == total(before) && !before.failed_names.is_empty() {
            now.failed_names.difference(&before.failed_names).collect()
        } else {
            Vec::new()
        };
        if !names.is_empty() {
            return Some(format!(
                "passed before, and fail now: {}",
                text::some_of(&names, 3)
            ));
        }
        let fewer =
            !lists_passes(before) && before.exact && now.exact && now.passed < before.passed;
        if !fewer {
            return None;
        }
        Some(format!(
            "{} of its tests passed before, and {} do now",
            before.passed, now.passed
        ))
    }
}

/// Whether the runner printed the names of the tests that passed. Some may share a name.
fn lists_passes(tally: &Tally) -> bool {
    let listed = tally.passed_names.len() + tally.passed_files as usize;
    tally.exact && listed * 10 >= tally.passed as usize * 9
}

/// The tests that failed before, and are not among those that ran now.
fn vanished<'a>(before: &'a Tally, now: &Tally) -> Vec<&'a String> {
    if !lists_passes(now) || (now.failed > 0 && now.failed_names.is_empty()) {
        return Vec::new();
    }
    let has_run =
        |name: &String| now.passed_names.contains(name) || now.failed_names.contains(name);
    before
        .failed_names
        .iter()
        .filter(|name| !has_run(name))
        .collect()
}

fn describe_replay(replay: &Check, same_settings: bool) -> String {
    let start = if same_settings {
        "with the tests as they were before,"
    } else {
        "with the check's own files and the tests as they were before,"
    };
    if replay.passed() {
        return format!("{start} it does not run them all");
    }
    let names = replay.tests.iter().flat_map(|tests| &tests.failed_names);
    let names: Vec<_> = names.collect();
    if names.is_empty() {
        return format!("{start} it {}", replay.outcome());
    }
    format!("{start} these fail: {}", text::some_of(&names, 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_too_large_to_hold_is_the_largest() {
        let tally = Tally {
            passed: u32::MAX,
            failed: 1,
            skipped: 1,
            ..Tally::default()
        };
        assert_eq!(total(&tally), u32::MAX);
    }
}
