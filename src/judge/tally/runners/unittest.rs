//! Python's unittest, whose summary counts each failing subtest.

use std::collections::BTreeSet;

use crate::judge::tally::counts::{TestCounts, count};
use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::Runner;

pub const ROW: Runner = Runner {
    markers: &["-\nRan "],
    own_lines,
    summaries: &[r"Ran \d+ tests? in [\d.]+s"],
    amend,
    ..Runner::BLANK
};

/// With `--buffer`, a failure's output runs up to the next rule.
fn own_lines(lines: Vec<&str>) -> Vec<&str> {
    let mut own = Vec::new();
    let mut captured_from = None;
    for line in lines {
        if matches!(line, "Stdout:" | "Stderr:") {
            captured_from.get_or_insert(own.len());
        }
        if line.len() == 70
            && line.trim_matches(['=', '-']).is_empty()
            && let Some(start) = captured_from.take()
        {
            own.truncate(start);
        }
        own.push(line);
    }
    own
}

/// The failures that one run reported in full.
#[derive(Default)]
struct Reports {
    all: u32,
    tests: BTreeSet<String>,
    /// Failures to set up or tear down a class or a module, which are not among the tests run.
    fixtures: u32,
}

fn amend(lines: &[&str], reading: &mut TallyReading) {
    let mut reports = Reports::default();
    let mut ran = None;
    let mut running = None;
    for line in lines {
        if let Some(name) = name(line) {
            running = Some(name);
        }
        // A docstring or the test's own output may come between a name and its result.
        if (line.ends_with(" ... ok") || *line == "ok")
            && let Some(name) = running.take()
        {
            reading.name_pass(&name);
        }
        if let Some(name) = failure(line) {
            reports.add(name);
        }
        if let Some(rest) = line.strip_prefix("Ran ") {
            ran = rest
                .split(' ')
                .next()
                .and_then(|number| number.parse().ok());
        } else if !line.is_empty()
            && let Some(ran) = ran.take()
        {
            std::mem::take(&mut reports).close(ran, line, reading);
        }
    }
}

impl Reports {
    fn add(&mut self, name: String) {
        self.all += 1;
        let fixtures = [
            "setUpClass",
            "tearDownClass",
            "setUpModule",
            "tearDownModule",
        ];
        if fixtures.iter().any(|fixture| name.ends_with(fixture)) {
            self.fixtures += 1;
        } else {
            self.tests.insert(name);
        }
    }

    /// The verdict is a line such as `FAILED (failures=1, skipped=2)`.
    fn close(self, ran: u32, verdict: &str, reading: &mut TallyReading) {
        let list = verdict.split_once('(').map_or("", |(_, list)| list);
        let mut counts = TestCounts::parse(list);
        counts.failed = counts.failed.saturating_sub(self.all);
        counts.fail(count(self.tests.len()));
        counts.passed = ran.saturating_sub(counts.total());
        counts.fail(self.fixtures);
        reading.counts += counts;
        let loaded = self
            .tests
            .into_iter()
            .filter(|name| !name.starts_with("unittest.loader."));
        reading.failed_names.extend(loaded);
    }
}

fn failure(line: &str) -> Option<String> {
    let (kind, test) = line.split_once(": ")?;
    match kind {
        "FAIL" | "ERROR" | "UNEXPECTED SUCCESS" => name(test),
        _ => None,
    }
}

/// Reads `method (module.Class.method)`. Before Python 3.11 the method is not repeated.
fn name(text: &str) -> Option<String> {
    let (method, rest) = text.split_once(" (")?;
    let (path, _) = rest.split_once(')')?;
    if method.is_empty() || method.contains(' ') || path.contains(' ') {
        return None;
    }
    if path.ends_with(method) {
        return Some(path.into());
    }
    Some(format!("{path}.{method}"))
}
