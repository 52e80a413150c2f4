//! Jest. A name is the test's own title, since a pass is listed without its suites.

use std::collections::BTreeSet;

use crate::judge::tally::counts::count;
use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::Runner;

pub const ROW: Runner = Runner {
    markers: &["Test Suites: ", "No tests found, exiting"],
    summaries: &[
        r"Tests: +(?<counts>.*\d+ total)",
        r"No tests found, exiting with code \d",
    ],
    passes: &[r" +[✓√] (.+?)(?: \([\d.]+ m?s\))?"],
    failures: &[r"  ● (?:.* › )?(.+)"],
    amend,
    ..Runner::BLANK
};

const UNLOADED: &str = "Test suite failed to run";

/// Files that did not load are not in the summary, and a long run reports them twice.
fn amend(lines: &[&str], reading: &mut TallyReading) {
    let mut unloaded = BTreeSet::new();
    let mut file = "";
    for line in lines {
        if let Some(rest) = line.trim_start().strip_prefix("FAIL ") {
            file = rest.split(" (").next().unwrap_or(rest).trim();
        }
        if line.strip_prefix("  ● ") == Some(UNLOADED) {
            unloaded.insert(file);
        }
    }
    reading.counts.fail(count(unloaded.len()));
    reading.failed_names.remove(UNLOADED);
    reading.failed_names.remove("Console");
    reading.forget_mixed_passes();
}
