//! Mocha. A name is the test's own title, since a pass is listed without its suites.

use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::{Runner, whole_line};

pub const ROW: Runner = Runner {
    markers: &[" passing ("],
    summaries: &[
        r"  (?<counts>\d+ passing) \(\d+(?:ms|s|m|h)\)",
        r"  (?<counts>\d+ (?:pending|failing))",
    ],
    passes: &[r" +[✔✓√] (.+?)(?: \(\d+ms\))?"],
    amend,
    ..Runner::BLANK
};

/// Every reporter ends with the failures: a number, a line for each suite, the title and a colon.
fn amend(lines: &[&str], reading: &mut TallyReading) {
    reading.forget_mixed_passes();
    let numbered = whole_line(r"  \d+\) (.+)");
    let mut in_failures = false;
    let mut in_heading = false;
    for line in lines {
        if line.ends_with(" failing") {
            in_failures = true;
        }
        let mut text = line.trim_start();
        if in_failures && let Some(found) = numbered.captures(line) {
            [text] = found.extract().1;
            in_heading = true;
        }
        in_heading &= !text.is_empty();
        if in_heading && let Some(title) = text.strip_suffix(':') {
            in_heading = false;
            if !is_outside_tests(title) {
                reading.name_failure(title);
            }
        }
    }
}

fn is_outside_tests(title: &str) -> bool {
    let is_hook = title.starts_with('"') && title.contains("\" hook");
    is_hook || title.starts_with("Uncaught error outside test suite")
}
