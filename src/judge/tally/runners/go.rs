//! `go test`, which has no totals. A subtest counts as a test, and so does its parent.

use std::collections::BTreeSet;

use crate::judge::tally::counts::count;
use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::{Runner, whole_line};

pub const ROW: Runner = Runner {
    markers: &["ok  \t", "FAIL\t", "?   \t"],
    summaries: &[PACKAGE],
    amend,
    ..Runner::BLANK
};

const PACKAGE: &str = r"(ok  |FAIL|\?   )\t(\S+)[\t ]((?:\d+\.\d+s|\(cached\)|\[[a-z ]+\]).*)";

/// The tests listed since the last package. They are sets because `-count` repeats them.
#[derive(Default)]
struct PackageTests<'a> {
    passed: BTreeSet<&'a str>,
    failed: BTreeSet<&'a str>,
    skipped: BTreeSet<&'a str>,
}

fn amend(lines: &[&str], reading: &mut TallyReading) {
    let package_line = whole_line(PACKAGE);
    let test_line = whole_line(r"(?:\S.*?| *)--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)");
    let mut listed = PackageTests::default();
    let is_verbose = lines.iter().any(|line| line.starts_with("=== RUN "));
    for line in lines {
        if line.ends_with("s)")
            && let Some(found) = test_line.captures(line)
            && !is_logged(line)
        {
            match found.extract().1 {
                ["PASS", name] => listed.passed.insert(name),
                ["FAIL", name] => listed.failed.insert(name),
                [_, name] => listed.skipped.insert(name),
            };
        }
        let Some(found) = package_line.captures(line) else {
            continue;
        };
        let (_, [result, package, detail]) = found.extract();
        let has_tests = !detail.contains("[no test");
        if result == "FAIL" && listed.failed.is_empty() {
            reading.counts.fail(1);
        }
        reading.is_estimate |= has_tests && !is_verbose;
        if has_tests && result == "ok  " && listed.passed.is_empty() && listed.skipped.is_empty() {
            reading.is_estimate = true;
            reading.counts.passed += 1;
        }
        std::mem::take(&mut listed).close(package, reading);
    }
}

/// A result is indented by four for each level of its name, and what a test logs by more.
fn is_logged(line: &str) -> bool {
    let indent = line.len() - line.trim_start().len();
    indent > 4 * line.matches('/').count()
}

impl PackageTests<'_> {
    fn close(self, package: &str, reading: &mut TallyReading) {
        for name in self.passed.difference(&self.failed) {
            reading.counts.passed += 1;
            reading.name_pass(&format!("{package} {name}"));
        }
        for name in &self.failed {
            reading.counts.fail(1);
            reading.name_failure(&format!("{package} {name}"));
        }
        reading.counts.skipped += count(self.skipped.len());
    }
}
