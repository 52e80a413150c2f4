//! What `Cargo.toml` says about which tests are built and run.

use super::tables::{Document, Table};
use crate::judge::test_files::names::has;

pub fn with_tests_of<'a>(tests: &Document<'a>, mut rest: Document<'a>) -> Option<String> {
    // An entry whose file is missing stops the build, so entries come and go with the files.
    let mut changed = rest.copy_tables(tests, |name| name == "test");
    for table in &mut rest.tables {
        let flags = match table.name.as_str() {
            "package" => "autotests",
            "lib" | "bin" => "test doctest harness",
            _ => continue,
        };
        let wanted = tests.tables.iter().find(|other| is_same(table, other));
        changed |= table.copy_entries(wanted, |key| has(flags, key));
    }
    changed.then(|| rest.text())
}

fn is_same(one: &Table, other: &Table) -> bool {
    one.name == other.name && (one.name != "bin" || one.value("name") == other.value("name"))
}
