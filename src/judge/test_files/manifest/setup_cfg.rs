//! The settings of test runners, linters and type checkers in `setup.cfg`, which is an INI file.

use std::collections::{BTreeMap, BTreeSet};

const HEADERS: [&str; 7] = [
    "[flake8",
    "[mypy",
    "[isort",
    "[pylint",
    "[pycodestyle",
    "[tool:pytest",
    "[coverage:",
];

pub fn with_tests_of(tests: &str, rest: &str) -> Option<String> {
    let (wanted, _) = parted(tests);
    let (present, mut lines) = parted(rest);
    if meaning(&wanted) == meaning(&present) {
        return None;
    }
    lines.extend(wanted);
    let mut text = String::new();
    for line in lines {
        text.push_str(line);
        if !line.ends_with('\n') {
            text.push('\n');
        }
    }
    Some(text)
}

/// The lines of the sections about tests, and all other lines.
fn parted(text: &str) -> (Vec<&str>, Vec<&str>) {
    let mut is_about_tests = false;
    text.split_inclusive('\n').partition(|line| {
        if line.starts_with('[') {
            is_about_tests = HEADERS.iter().any(|it| bare(line).starts_with(it));
        }
        is_about_tests
    })
}

/// The entries under each header, without what a formatter may change.
fn meaning(lines: &[&str]) -> BTreeMap<String, BTreeSet<String>> {
    let mut sections = BTreeMap::<_, BTreeSet<_>>::new();
    let mut header = String::new();
    for statement in statements(lines) {
        if statement.starts_with('[') {
            header = statement;
            // pytest takes even an empty section for its settings.
            sections.entry(header.clone()).or_default();
        } else if let Some((key, value)) = statement.split_once(['=', ':']) {
            let entries = sections.entry(header.clone()).or_default();
            entries.insert(format!("{key}={value}"));
        }
    }
    sections
}

/// An entry goes on for as long as its lines are indented.
fn statements(lines: &[&str]) -> Vec<String> {
    let mut statements: Vec<String> = Vec::new();
    for line in lines {
        let text = bare(line);
        if text.is_empty() || text.starts_with(['#', ';']) {
            continue;
        }
        let is_indented = line.starts_with([' ', '\t']);
        match statements.last_mut() {
            Some(entry) if is_indented && !entry.starts_with('[') => entry.push_str(&text),
            _ => statements.push(text),
        }
    }
    statements
}

fn bare(line: &str) -> String {
    line.split_whitespace().collect()
}
