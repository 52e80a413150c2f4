//! The spec reporter of `node --test`. Its other format is [TAP](super::tap).

use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::{Runner, whole_line};
use crate::judge::test_files::is_javascript;

pub const ROW: Runner = Runner {
    markers: &["ℹ pass "],
    summaries: &[r"ℹ (?<counts>(?:pass|fail|cancelled|skipped|todo) \d+)"],
    amend,
    ..Runner::BLANK
};

/// Whether this is the stand-in that node reports for a file that ran no test of its own.
pub fn is_file(name: &str) -> bool {
    let is_path = name.starts_with('/') || !name.contains(' ');
    let Some((_, extension)) = name.rsplit_once('.') else {
        return false;
    };
    is_path && is_javascript(extension)
}

/// A suite ends with a line like a test's, which only its opening line tells apart.
fn amend(lines: &[&str], reading: &mut TallyReading) {
    let result = whole_line(r"( *)([✔✖]) (.+) \([\d.]+ms\)");
    let mut suites = Vec::new();
    let mut in_recap = false;
    for line in lines {
        if let Some(suite) = line.split_once("▶ ")
            && !line.ends_with("ms)")
        {
            suites.push(suite);
        }
        let is_repeat = in_recap;
        in_recap = line.starts_with("test at ");
        let Some(found) = result.captures(line) else {
            continue;
        };
        let (_, [indent, mark, name]) = found.extract();
        let is_suite = suites.pop_if(|suite| *suite == (indent, name)).is_some();
        let is_test = !is_suite && !is_repeat && !is_file(name);
        match (mark, is_test) {
            ("✔", true) => reading.name_pass(name),
            ("✔", false) if is_file(name) => reading.pass_file(),
            ("✔", false) => reading.listed_passes += 1,
            (_, true) => reading.name_failure(name),
            (_, false) => {}
        }
    }
}
