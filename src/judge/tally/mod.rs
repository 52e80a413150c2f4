//! Reads from a check's output how many tests passed, failed and were skipped, and which.
//!
//! [`runners::TABLE`] has a row for each test runner, and [`runner::Runner`] says what a row holds.

mod counts;
mod reading;
mod runner;
mod runners;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::reading::TallyReading;

/// The tests of one command, added up over all the summaries that it printed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub passed: u32,
    /// Errors, cancelled tests and files that did not load are included.
    pub failed: u32,
    /// Expected failures and tests still to be written are included. Deselected tests are not.
    pub skipped: u32,
    /// False if the output has no true totals, as when `go test` only lists packages.
    pub exact: bool,
    /// The passes that are whole files, as node reports one that ends without reporting a test.
    #[serde(skip)]
    pub passed_files: u32,
    /// Empty unless every pass was listed, since in a partial list a test would seem to be gone.
    #[serde(skip)]
    pub passed_names: BTreeSet<String>,
    /// Tests only: a file that did not load has no name here.
    #[serde(skip)]
    pub failed_names: BTreeSet<String>,
}

impl Tally {
    /// How many passed or failed.
    pub fn ran(&self) -> u32 {
        self.passed.saturating_add(self.failed)
    }
}

/// Gives `None` if the output, which must be free of colour codes, has no known summary.
pub fn read(output: &str) -> Option<Tally> {
    let suspects: Vec<_> = runners::TABLE
        .iter()
        .filter(|runner| runner.is_marked_in(output))
        .collect();
    let mut lines: Vec<_> = output.lines().map(str::trim_end).collect();
    // A test of one runner may print the summary of another, so all cut before any reads.
    for runner in &suspects {
        lines = (runner.own_lines)(lines);
    }
    let readings: Vec<_> = suspects
        .iter()
        .filter_map(|runner| runner.read(&lines))
        .collect();
    if readings.is_empty() {
        return None;
    }
    Some(add_up(readings))
}

/// Whether a command prints its summary only when a test fails, as quiet Maven does.
pub fn is_silent_when_green(command: &str) -> bool {
    let is_maven = |word: &str| word.ends_with("mvn") || word.ends_with("mvnw");
    let mut arguments = command
        .split_whitespace()
        .skip_while(|word| !is_maven(word));
    arguments.any(|word| word == "-q" || word == "--quiet")
}

fn add_up(readings: Vec<TallyReading>) -> Tally {
    let lists_every_pass = readings.iter().all(TallyReading::lists_every_pass);
    let mut tally = Tally {
        exact: true,
        ..Tally::default()
    };
    for reading in readings {
        tally.passed = tally.passed.saturating_add(reading.counts.passed);
        tally.failed = tally.failed.saturating_add(reading.counts.failed);
        tally.skipped = tally.skipped.saturating_add(reading.counts.skipped);
        tally.exact &= !reading.is_estimate;
        if lists_every_pass {
            tally.passed_files += reading.passed_files;
            tally.passed_names.extend(reading.passed_names);
        }
        if reading.counts.failed > 0 {
            tally.failed_names.extend(reading.failed_names);
        }
    }
    // A name that two tests share has passed only if both have.
    tally.passed_names = &tally.passed_names - &tally.failed_names;
    tally
}
