//! pytest.

use std::collections::BTreeSet;

use crate::judge::tally::counts::count;
use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::{Runner, names};

pub const ROW: Runner = Runner {
    markers: &[
        "passed in ",
        "failed in ",
        "skipped in ",
        "deselected in ",
        "error in ",
        "errors in ",
        "warning in ",
        "warnings in ",
        "rerun in ",
        "no tests ran in ",
    ],
    own_lines,
    summaries: &[concat!(
        r"(?:=+ )?(?<counts>no tests ran|",
        r"(?:\d+ (?:subtests )?",
        r"(?:x?passed|x?failed|skipped|deselected|errors?|warnings?|rerun)(?:, )?)+)",
        r" in \d+\.\d\d(?:s| seconds)(?: \([\d:]+\))?(?: =+)?",
    )],
    passes: PASSES,
    failures: FAILURES,
    amend,
};

const PASSES: &[&str] = &[
    r"(\S+::.+?)(?: <- \S+)? (?:PASSED|XPASS)(?: .*)?",
    r"(?:\[gw\d+\] \[.*?\] )?PASSED (\S+::.+)",
];
const FAILURES: &[&str] = &[
    r"(\S+::.+?)(?: <- \S+)? (?:FAILED|ERROR)(?: +\[[ \d/%]+\])?",
    FAILED,
    ERROR,
    SUBTEST,
];
const FAILED: &str = r"FAILED (\S+::[^ \[]+(?:\[.*?\])?)(?: - .*)?";
const ERROR: &str = r"ERROR (\S+::[^ \[]+(?:\[.*?\])?)(?: - .*)?";
const SUBTEST: &str = r"SUBFAIL(?:ED)?.*? (\S+::[^ \[]+(?:\[.*?\])?)(?: - .*)?";

/// Captured output has no closing line, so it is cut up to the end of the report.
fn own_lines(lines: Vec<&str>) -> Vec<&str> {
    let mut own = Vec::new();
    let mut captured_from = None;
    let mut list_from = None;
    let mut rest = lines.into_iter();
    while let Some(line) = rest.next() {
        if line.starts_with('-') && line.contains("- Captured ") {
            captured_from.get_or_insert(own.len());
            list_from = None;
        }
        if line.starts_with('=') && line.contains(" short test summary info ") {
            list_from = Some(own.len());
        }
        if let Some(start) = captured_from
            && is_summary(line)
        {
            let list = list_from.take();
            if !report_goes_on(rest.as_slice()) {
                let list = own.split_off(list.unwrap_or(own.len()));
                let report: Vec<&str> = own.split_off(start);
                own.extend(report.into_iter().filter(|line| is_teardown_heading(line)));
                own.extend(list);
                captured_from = None;
            }
        }
        own.push(line);
    }
    own
}

fn is_summary(line: &str) -> bool {
    let Some((counts, time)) = line.trim_matches(['=', ' ']).split_once(" in ") else {
        return false;
    };
    let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    is_number(time) && (is_number(counts) || counts == "no tests ran")
}

/// Whether a part of a report comes before any sign of a new session.
fn report_goes_on(lines: &[&str]) -> bool {
    for line in lines {
        if line.ends_with("%]") || line.contains(" test session starts ") {
            return false;
        }
        if line.contains("== ERRORS ==") {
            return false;
        }
        if is_summary(line) {
            return line.starts_with('=') || line.contains(" failed");
        }
        let is_heading = line.starts_with("__") && line.ends_with("__");
        if is_heading || line.contains("- Captured ") || line.contains(" short test summary ") {
            return true;
        }
    }
    false
}

fn is_teardown_heading(line: &str) -> bool {
    line.starts_with('_') && line.contains("_ ERROR at teardown of ")
}

/// pytest counts reports, and a test has a further one for its teardown and for each subtest.
fn amend(lines: &[&str], reading: &mut TallyReading) {
    let failed: BTreeSet<_> = names(&[FAILED], lines).into_iter().collect();
    let errors = names(&[ERROR], lines);
    let failed_twice = errors.iter().filter(|name| failed.contains(*name)).count();
    let teardowns = lines
        .iter()
        .filter(|line| is_teardown_heading(line))
        .count();
    let listed_as_passed = errors
        .iter()
        .filter(|name| reading.passed_names.contains(**name));
    let passed_first = listed_as_passed
        .count()
        .max(teardowns.saturating_sub(failed_twice));

    let subtests = names(&[SUBTEST], lines);
    let parents: BTreeSet<_> = subtests.iter().copied().collect();
    let passing_parents = parents.difference(&failed).count();

    let counts = &mut reading.counts;
    let surplus = failed_twice + subtests.len() - passing_parents;
    counts.failed = counts.failed.saturating_sub(count(surplus));
    counts.passed = counts
        .passed
        .saturating_sub(count(passed_first + passing_parents));
}
