//! One run of a command whose exit status is evidence.

use serde::{Deserialize, Serialize};

use super::tally::Tally;
use crate::plan::Progress;
use crate::settings::units::Span;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub command: String,
    /// The task whose `(verify: ...)` this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// None if it was ended before it finished.
    pub exit: Option<i32>,
    pub took: Span,
    /// The end of its output.
    pub output: String,
    /// The file in the loop's folder that has the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    /// What its output says of its tests, if ralph knows the runner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<Tally>,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.exit == Some(0)
    }

    pub fn unstartable(&self) -> bool {
        matches!(self.exit, Some(126 | 127))
    }

    /// Whether the shell found a program that the command names nowhere on the PATH. A script with
    /// a path, or a program that the check starts in its turn, may yet be some task's to create.
    pub fn lacks_program(&self) -> bool {
        let is_separator = |c: char| c.is_whitespace() || ";&|()".contains(c);
        let words = self.command.split(is_separator);
        let mut programs = words.filter(|word| !word.is_empty() && !word.contains('/'));
        let is_missing = |program: &str| {
            let says = |complaint| self.output.contains(&format!(" {program}: {complaint}"));
            says("not found") || says("command not found")
        };
        self.exit == Some(127) && programs.any(is_missing)
    }

    /// The words by which its output may name a program or a script that could not be started.
    pub fn programs_not_started(&self) -> impl Iterator<Item = &str> {
        const COMPLAINTS: [&str; 4] = [
            "not found",
            "Permission denied",
            "No such file",
            "not recognized",
        ];
        let is_complaint = |line: &&str| {
            // make and an interpreter have exit statuses of their own.
            let others = ["make", "cannot open", "can't open"];
            let is_the_shells = self.unstartable() || others.iter().any(|it| line.contains(it));
            is_the_shells && COMPLAINTS.iter().any(|words| line.contains(words))
        };
        let complaints = self.output.lines().filter(is_complaint);
        let words = complaints.flat_map(|line| line.split([' ', '\'', '"']));
        let words = words.map(|word| word.trim_end_matches(':'));
        words.filter(|word| !word.is_empty())
    }

    /// Whether two runs of a command ended alike, with the same tests.
    pub fn fails_like(&self, other: &Self) -> bool {
        self.command == other.command && self.tests == other.tests && self.ends_like(other)
    }

    /// Numbers and paths in the output are left out, since times and folders differ from one run to
    /// the next.
    pub fn ends_like(&self, other: &Self) -> bool {
        const COMPARED: usize = 100;
        let last_words = |check: &Self| -> Vec<String> {
            let words = check.output.split_whitespace().rev();
            let words = words.filter(|word| !word.contains(['/', '\\']));
            let letters = words.map(|word| word.replace(|c: char| !c.is_alphabetic(), ""));
            letters.filter(|it| !it.is_empty()).take(COMPARED).collect()
        };
        self.exit == other.exit && last_words(self) == last_words(other)
    }

    pub fn outcome(&self) -> String {
        match self.exit {
            Some(0) => "passed".into(),
            Some(code) if self.unstartable() => {
                format!("could not be started (exit status {code})")
            }
            Some(code) => format!("failed (exit status {code})"),
            None => "timed out".into(),
        }
    }

    pub fn summary(&self) -> String {
        format!("`{}` {}", text::line(&self.command, 80), self.outcome())
    }

    /// How many of its tests pass, of those that ran.
    pub fn test_progress(&self) -> Option<Progress> {
        let tests = self.tests.as_ref().filter(|tests| tests.exact)?;
        Some(Progress {
            done: tests.passed as usize,
            total: tests.ran() as usize,
        })
    }

    /// The end of its output, on one line.
    pub fn last_words(&self) -> String {
        let words = text::line(&text::tail(&self.output, 500), 500);
        if words.is_empty() {
            return "it printed nothing".into();
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_command_is_said_to_be_silent() {
        let check = Check {
            output: " \n".into(),
            ..Check::default()
        };
        assert_eq!(check.last_words(), "it printed nothing");
    }

    #[test]
    fn progress_holds_however_many_tests_a_check_reports() {
        let tests = Tally {
            passed: u32::MAX,
            failed: 1,
            exact: true,
            ..Tally::default()
        };
        let check = Check {
            tests: Some(tests),
            ..Check::default()
        };
        assert_eq!(check.test_progress().unwrap().total, u32::MAX as usize);
    }
}
