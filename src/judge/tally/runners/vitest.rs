//! Vitest.

use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::Runner;

pub const ROW: Runner = Runner {
    markers: &[" Test Files ", "No test files found"],
    own_lines,
    summaries: &[
        r" +Tests  (?<counts>no tests|\d+ .*\(\d+\))",
        r" +Errors  (?<outside>\d+) errors?",
        r"⎯+ Failed Suites (?<outside>\d+) ⎯+",
        r"No test files found, exiting with code \d",
    ],
    passes: &[r" ✓ +(.+ > .+?)(?: \d+ms)?(?: \((?:retry|repeat) x\d+\))?"],
    amend,
    ..Runner::BLANK
};

/// What a test logs runs from a heading to an empty line.
fn own_lines(mut lines: Vec<&str>) -> Vec<&str> {
    let mut in_log = false;
    lines.retain(|line| {
        in_log |= line.starts_with("stdout | ") || line.starts_with("stderr | ");
        in_log &= !line.is_empty();
        !in_log
    });
    lines
}

/// Suites fail in the same words as tests, under another heading.
fn amend(lines: &[&str], reading: &mut TallyReading) {
    let mut in_tests = false;
    for line in lines {
        if line.starts_with('⎯') && line.contains(" Failed ") {
            in_tests = line.contains(" Failed Tests ");
        }
        if in_tests && let Some(name) = line.strip_prefix(" FAIL ") {
            reading.name_failure(name.trim_start());
        }
    }
}
