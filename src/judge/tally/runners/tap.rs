//! The Test Anything Protocol, as `node --test`, tape, Bats and others speak it.

use crate::judge::tally::counts::TestCounts;
use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::{Runner, whole_line};
use crate::judge::tally::runners::node;

pub const ROW: Runner = Runner {
    markers: &["ok 1", "TAP version ", "1..0"],
    summaries: &[r"1\.\.\d+(?: #.*)?"],
    amend,
    ..Runner::BLANK
};

const POINT: &str = r"((?:    )*)(ok|not ok) \d+(?: -)? ?(.*)";
const NODE_COUNT: &str = r"# (?:pass|fail|cancelled|skipped|todo) \d+";

fn amend(lines: &[&str], reading: &mut TallyReading) {
    let point = whole_line(POINT);
    let node_count = whole_line(NODE_COUNT);
    let mut stream = TestCounts::default();
    let mut has_totals = false;
    let mut last_depth = 0;
    let mut yaml_indent = None;
    for line in lines {
        // An error message, in the block under a test, may quote other tests.
        if let Some(indent) = yaml_indent {
            if line.is_empty()
                || line.starts_with(indent) && line.strip_prefix(indent) != Some("...")
            {
                continue;
            }
            yaml_indent = None;
        }
        if line.starts_with(' ') && line.trim_start() == "---" {
            yaml_indent = line.strip_suffix("---");
        } else if line.starts_with("TAP version ") || line.starts_with("# duration_ms ") {
            reading.counts += std::mem::take(&mut stream);
            has_totals = false;
        } else if line.starts_with("# suites ") {
            // Only node knows which of its points are suites, so its totals replace the count.
            stream = TestCounts::default();
            has_totals = true;
        } else if has_totals && node_count.is_match(line) {
            stream += TestCounts::parse(line);
        } else if line.starts_with("Bail out!") {
            stream.fail(1);
        } else if let Some(found) = point.captures(line) {
            let (_, [indent, result, text]) = found.extract();
            let is_parent = indent.len() < last_depth;
            last_depth = indent.len();
            if !is_parent {
                stream += read_point(result, text, reading);
            } else if result == "ok" {
                reading.listed_passes += 1;
            }
        }
    }
    reading.counts += stream;
}

fn read_point(result: &str, text: &str, reading: &mut TallyReading) -> TestCounts {
    let mut counts = TestCounts::default();
    let lowercase = text.to_ascii_lowercase();
    let text_alone = lowercase.replace("\\#", "");
    if text_alone.contains("# skip") || text_alone.contains("# todo") {
        counts.skipped = 1;
        return counts;
    }
    let name = text
        .split(" # time=")
        .next()
        .unwrap_or(text)
        .replace("\\#", "#");
    let is_named = !name.is_empty() && !node::is_file(&name);
    if result == "ok" {
        counts.passed = 1;
    } else {
        counts.failed = 1;
    }
    match (result, is_named) {
        ("ok", true) => reading.name_pass(&name),
        ("ok", false) if node::is_file(&name) => reading.pass_file(),
        ("ok", false) => reading.listed_passes += 1,
        (_, true) => reading.name_failure(&name),
        (_, false) => {}
    }
    counts
}
