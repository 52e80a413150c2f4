//! `cargo test`, which prints a summary for each binary.

use crate::judge::tally::counts::TestCounts;
use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::Runner;

pub const ROW: Runner = Runner {
    markers: &[SUMMARY],
    own_lines,
    summaries: &[r"test result: (?:ok|FAILED)\. (?<counts>\d+ passed; .*)"],
    passes: &[r"test (.+) \.\.\. ok"],
    amend,
    ..Runner::BLANK
};

const SUMMARY: &str = "test result: ";

/// Captured output ends at the list of names before a summary that has the announced total.
fn own_lines(lines: Vec<&str>) -> Vec<&str> {
    let mut own = Vec::new();
    let mut announced = None;
    let mut captured_from = None;
    let mut list_from = None;
    for line in lines {
        if captured_from.is_none() {
            announced = announcement(line).or(announced);
        }
        if line.starts_with("---- ") && line.ends_with(" stdout ----") {
            captured_from.get_or_insert(own.len());
        }
        if let (Some(start), Some(end)) = (captured_from, list_from)
            && total(line).is_some_and(|total| announced.is_none_or(|all| all == total))
        {
            own.drain(start..end);
            captured_from = None;
        }
        if matches!(line, "failures:" | "successes:") {
            list_from = Some(own.len());
        } else if !line.is_empty() && !line.starts_with("    ") {
            list_from = None;
        }
        own.push(line);
    }
    own
}

fn announcement(line: &str) -> Option<u32> {
    let (number, _) = line.strip_prefix("running ")?.split_once(" test")?;
    number.parse().ok()
}

fn total(line: &str) -> Option<u32> {
    let (_, list) = line.strip_prefix(SUMMARY)?.split_once(". ")?;
    Some(TestCounts::parse(list).total())
}

/// Only the closing list names the failures in every mode.
fn amend(lines: &[&str], reading: &mut TallyReading) {
    let mut in_list = false;
    for line in lines {
        match line.strip_prefix("    ") {
            Some(name) if in_list => reading.name_failure(name),
            _ => in_list = *line == "failures:",
        }
        // A binary that crashed has printed no summary.
        if line.starts_with("  process didn't exit successfully") && line.contains("(signal: ") {
            reading.counts.fail(1);
        }
    }
    reading.tidy_names(|name| {
        let name = name.split(" (line ").next()?;
        let name = name.trim_end_matches(" - should panic");
        Some(name.trim_end_matches(" -").into())
    });
}
