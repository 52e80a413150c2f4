//! The numbers in a summary, whichever words the runner has for them.

use std::ops::AddAssign;

const PASSED: &[&str] = &["pass", "passed", "passing", "succeeded", "xpassed"];
const FAILED: &[&str] = &[
    "cancelled",
    "error",
    "errors",
    "exec failed",
    "fail",
    "failed",
    "failing",
    "failure",
    "failures",
    "timed out",
    "unexpected successes",
];
const SKIPPED: &[&str] = &[
    "expected fail",
    "expected failures",
    "ignored",
    "pending",
    "skipped",
    "todo",
    "xfailed",
];
/// Totals, from runners that do not say how many passed.
const TOTAL: &[&str] = &["example", "examples", "tests run"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TestCounts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

impl TestCounts {
    /// Reads a list such as `2 passed, 1 failed` or `Failures: 1, Errors: 0`.
    pub fn parse(list: &str) -> Self {
        let mut counts = Self::default();
        let mut total = None;
        for (word, number) in list.split([',', ';', '|']).filter_map(entry) {
            if PASSED.contains(&word.as_str()) {
                counts.passed = counts.passed.saturating_add(number);
            } else if FAILED.contains(&word.as_str()) {
                counts.fail(number);
            } else if SKIPPED.contains(&word.as_str()) {
                counts.skipped = counts.skipped.saturating_add(number);
            } else if TOTAL.contains(&word.as_str()) {
                total = Some(number);
            }
        }
        if let Some(total) = total {
            counts.passed = total.saturating_sub(counts.total());
        }
        counts
    }

    pub fn fail(&mut self, more: u32) {
        self.failed = self.failed.saturating_add(more);
    }

    pub fn total(self) -> u32 {
        self.passed
            .saturating_add(self.failed)
            .saturating_add(self.skipped)
    }
}

impl AddAssign for TestCounts {
    fn add_assign(&mut self, other: Self) {
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
        self.skipped = self.skipped.saturating_add(other.skipped);
    }
}

/// A length as a count.
pub fn count(length: usize) -> u32 {
    u32::try_from(length).unwrap_or(u32::MAX)
}

/// The words and the number of one entry. What follows in brackets is a detail of that number.
fn entry(text: &str) -> Option<(String, u32)> {
    let text = text.split('(').next()?;
    let digits = text
        .split(|c: char| !c.is_ascii_digit())
        .find(|part| !part.is_empty())?;
    let words = text.trim_matches(|c: char| !c.is_ascii_alphabetic());
    Some((words.to_ascii_lowercase(), digits.parse().ok()?))
}
