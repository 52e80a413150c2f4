//! A row of the table, and how it is applied.

use regex::Regex;

use super::counts::TestCounts;
use super::reading::TallyReading;

/// How to read one test runner. A pattern must match a whole line.
pub struct Runner {
    /// Unless the output has one of these, the row costs nothing more.
    pub markers: &'static [&'static str],
    /// Drops what the runner only repeats from its tests' own output.
    pub own_lines: fn(Vec<&str>) -> Vec<&str>,
    /// Lines that show that the runner came to an end. The group `counts` is a list for
    /// [`TestCounts::parse`], and `outside` is a number of failures outside any test.
    pub summaries: &'static [&'static str],
    /// Lines whose first group names a test that passed.
    pub passes: &'static [&'static str],
    /// Lines whose first group names a test that failed.
    pub failures: &'static [&'static str],
    /// Adds what no single line tells.
    pub amend: fn(&[&str], &mut TallyReading),
}

impl Runner {
    /// For the fields that a row has no use for.
    pub const BLANK: Self = Self {
        markers: &[],
        own_lines: |lines| lines,
        summaries: &[],
        passes: &[],
        failures: &[],
        amend: |_, _| {},
    };

    pub fn is_marked_in(&self, output: &str) -> bool {
        self.markers.iter().any(|marker| output.contains(marker))
    }

    pub fn read(&self, lines: &[&str]) -> Option<TallyReading> {
        let mut reading = TallyReading {
            counts: self.counts(lines)?,
            ..TallyReading::default()
        };
        for name in names(self.passes, lines) {
            reading.name_pass(name);
        }
        for name in names(self.failures, lines) {
            reading.name_failure(name);
        }
        (self.amend)(lines, &mut reading);
        Some(reading)
    }

    fn counts(&self, lines: &[&str]) -> Option<TestCounts> {
        let mut sum = None;
        for pattern in self.summaries {
            let summary = whole_line(pattern);
            for found in lines.iter().filter_map(|line| summary.captures(line)) {
                let sum = sum.get_or_insert_with(TestCounts::default);
                if let Some(list) = found.name("counts") {
                    *sum += TestCounts::parse(list.as_str());
                }
                if let Some(number) = found.name("outside") {
                    sum.fail(number.as_str().parse().unwrap_or(1));
                }
            }
        }
        sum
    }
}

/// The first group of every line that one of the patterns matches.
pub fn names<'a>(patterns: &[&str], lines: &[&'a str]) -> Vec<&'a str> {
    let mut names = Vec::new();
    for pattern in patterns {
        let regex = whole_line(pattern);
        let found = lines.iter().filter_map(|line| regex.captures(line)?.get(1));
        names.extend(found.map(|name| name.as_str()));
    }
    names
}

pub fn whole_line(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{pattern})$")).expect("the pattern is valid")
}
