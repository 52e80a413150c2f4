//! The settings of pytest and coverage in `pyproject.toml` and `setup.cfg`.

use super::tables::Document;

const SECTIONS: [&str; 5] = [
    "tool.pytest",
    "tool.coverage",
    "tool:pytest",
    "coverage:",
    "project.entry-points.pytest11",
];

pub fn with_tests_of<'a>(tests: &Document<'a>, mut rest: Document<'a>) -> Option<String> {
    let mut changed = rest.copy_tables(tests, is_about_tests);
    // A dotted key reaches those sections from the tables above them.
    for (name, prefix) in [("", ""), ("tool", "tool.")] {
        let wanted = tests.tables.iter().find(|table| table.name == name);
        if let Some(table) = rest.tables.iter_mut().find(|table| table.name == name) {
            changed |= table.copy_entries(wanted, |key| is_about_tests(&format!("{prefix}{key}")));
        }
    }
    changed.then(|| rest.text())
}

fn is_about_tests(name: &str) -> bool {
    SECTIONS.iter().any(|section| name.starts_with(section))
}
