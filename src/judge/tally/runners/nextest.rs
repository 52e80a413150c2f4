//! `cargo nextest`. Its count of skipped tests includes those that a filter left out.

use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::{Runner, names};

pub const ROW: Runner = Runner {
    markers: &["Summary ["],
    own_lines,
    summaries: &[r" *Summary \[.*\] [\d/]+ tests? run: (?<counts>.*)"],
    passes: &[r" *(?:TRY \d+ )?(?:PASS|LEAK) \[[^\]]*\] (?:\([^)]*\) )?(.+)"],
    failures: &[concat!(
        r" *(?:TRY \d+ )?(?:[A-Z+ -]*FAIL|TIMEOUT|TMT|ABORT|ABRT|SEGV|SIG[A-Z]+)",
        r" \[[^\]]*\] (?:\([^)]*\) )?(.+)",
    )],
    amend,
};

const FLAKY: &str = r" *(?:TRY \d+ PASS|FLAKY \d+/\d+) \[[^\]]*\] (?:\([^)]*\) )?(.+)";

/// Between the start and the summary, all but the status lines comes from the tests.
fn own_lines(lines: Vec<&str>) -> Vec<&str> {
    let mut own = Vec::new();
    let mut started_at = None;
    for line in lines {
        if line.starts_with("    Starting ") && line.contains(" across ") {
            started_at.get_or_insert(own.len());
        }
        if line.starts_with("     Summary [")
            && let Some(start) = started_at.take()
        {
            let run: Vec<&str> = own.split_off(start);
            own.extend(run.into_iter().filter(|line| is_status(line)));
        }
        own.push(line);
    }
    own
}

/// A status is aligned to the right of twelve columns, and a duration follows.
fn is_status(line: &str) -> bool {
    line.find(" [") == Some(12)
}

fn amend(lines: &[&str], reading: &mut TallyReading) {
    for name in names(&[FLAKY], lines) {
        reading.failed_names.remove(name);
    }
}
