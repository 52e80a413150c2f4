//! Whether the loop's checks test the worktree's code, or some other copy of it.
//!
//! A check is probed by running it with all of that code broken. One that still counts the same
//! passing tests is in doubt, until it has proven some work.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Proof;
use crate::judge::feedback::Check;
use crate::judge::{Ending, State};
use crate::text;

/// For each check that was probed, by its command, whether it is in doubt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Probes(pub BTreeMap<String, bool>);

/// Whether a check's result is the same with the code broken.
pub fn is_blind(baseline: &Check, broken: &Check) -> bool {
    let passing = |check: &Check| check.tests.as_ref().map(|tests| tests.passed);
    baseline.exit == broken.exit && passing(baseline) == passing(broken)
}

pub fn doubt(command: &str) -> String {
    format!(
        "`{}` counts the same passing tests with all of the worktree's source broken, so it may \
         be testing other files. If it finds the code by a path or an install outside the \
         worktree, or reads files that it does not build, mend that in the check or with --setup",
        text::line(command, 80)
    )
}

impl Probes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Only a count of tests can show anything: a lint may well pass over any text.
    pub fn is_due(&self, baseline: &Check) -> bool {
        let has_passing_tests = baseline.tests.as_ref().is_some_and(|it| it.passed > 0);
        has_passing_tests && !self.0.contains_key(&baseline.command)
    }

    /// These checks have shown a difference that work in the worktree made.
    pub fn vouch_for(&mut self, commands: &[String]) {
        for (command, is_blind) in &mut self.0 {
            *is_blind &= !commands.contains(command);
        }
    }

    /// Forgets the checks that the loop no longer has.
    pub fn keep_only(&mut self, checks: &[Check]) {
        self.0
            .retain(|command, _| checks.iter().any(|it| it.command == *command));
    }

    pub fn doubts(&self) -> Vec<String> {
        let blind = self.0.iter().filter(|(_, is_blind)| **is_blind);
        blind.map(|(command, _)| doubt(command)).collect()
    }

    /// A run whose checks are in doubt is done only with that doubt.
    pub fn qualify(&self, ending: Ending, is_strict: bool) -> Ending {
        match self.doubts().first() {
            Some(doubt) if ending.state == State::Done && is_strict => Ending::new(
                State::Blocked,
                format!("--strict-proof allows no doubt, and {doubt}"),
            ),
            Some(_) if ending.state == State::Done => Ending::done(ending.reason, Proof::Doubted),
            _ => ending,
        }
    }
}

/// Whether a check has failed at an import, in the words of Python or Node.
pub fn misses_a_module(check: &Check) -> bool {
    const COMPLAINTS: [&str; 4] = [
        "No module named",
        "ModuleNotFound",
        "Cannot find module",
        "Cannot find package",
    ];
    !check.passed() && COMPLAINTS.iter().any(|words| check.output.contains(words))
}

/// Whether a check says that this file is not there. One that names the file itself may be waiting
/// for the job to write it.
pub fn misses(check: &Check, file: &std::path::Path) -> bool {
    const COMPLAINTS: [&str; 4] = ["ENOENT", "No such file", "Cannot find", "not found"];
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let names_it = |text: &str| {
        let is_part_of_name = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
        text.split(|letter| !is_part_of_name(letter))
            .any(|word| word == name)
    };
    let complains = |line: &&str| COMPLAINTS.iter().any(|words| line.contains(words));
    !names_it(&check.command) && check.output.lines().filter(complains).any(names_it)
}
