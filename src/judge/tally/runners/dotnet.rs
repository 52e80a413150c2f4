//! `dotnet test`, whose summary is one line or, when verbose, a line for each count.

use crate::judge::tally::counts::TestCounts;
use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::Runner;

pub const ROW: Runner = Runner {
    markers: &[
        "- Failed: ",
        "Total tests: ",
        "Test summary: ",
        "Test run summary: ",
        "No test ",
    ],
    summaries: &[
        r"(?:Passed|Failed|Skipped)! +- (?<counts>Failed: .*Total: +\d+).*",
        r"Test summary: (?<counts>total: \d+.*skipped: \d+).*",
        r"Total tests: \d+",
        r"Test run summary: .*",
        r"No test (?:is available in|matches the given testcase filter) .*",
    ],
    passes: &[r"  Passed (.+?) \[[<\d][^\[]*\]"],
    failures: &[
        r"  Failed (.+?) \[[<\d][^\[]*\]",
        r"failed (.+) \([\dhms ]+s\)",
    ],
    amend,
    ..Runner::BLANK
};

fn amend(lines: &[&str], reading: &mut TallyReading) {
    // The terminal logger's last line already has these counts.
    if lines.iter().any(|line| line.starts_with("Test summary: ")) {
        return;
    }
    let mut in_summary = false;
    for line in lines {
        if line.starts_with("Total tests: ") || line.starts_with("Test run summary: ") {
            in_summary = true;
        } else if !line.is_empty() && !line.starts_with(' ') {
            in_summary = false;
        } else if in_summary && line.split_whitespace().count() == 2 {
            reading.counts += TestCounts::parse(line);
        }
    }
}
