//! What `Cargo.toml` says about which tests are built and run, and about lints.

use toml_edit::Item;

use super::toml::{copy_keys, edited};
use crate::text::is_among;

pub fn with_tests_of(tests: &str, rest: &str) -> Option<String> {
    edited(tests, rest, copy_tests)
}

fn copy_tests(from: &Item, to: &mut Item) -> bool {
    // An entry whose file is missing stops the build, so entries come and go with the files.
    let mut changed = copy_keys(Some(from), to, &[], |key| is_among(key, "test lints"));
    if to.get("workspace").is_some() {
        changed |= copy_keys(Some(from), to, &["workspace"], |key| key == "lints");
    }
    if to.get("package").is_some() {
        changed |= copy_keys(Some(from), to, &["package"], |key| key == "autotests");
    }
    if to.get("lib").is_some() {
        changed |= copy_keys(Some(from), to, &["lib"], is_test_switch);
    }
    if let Some(binaries) = to.as_table_mut().and_then(|root| root.get_mut("bin")) {
        let mut index = 0;
        while let Some(binary) = binaries.get_mut(index) {
            let wanted = binaries_of(from).find(|other| name(other) == name(binary));
            changed |= copy_keys(wanted, binary, &[], is_test_switch);
            index += 1;
        }
    }
    changed
}

fn is_test_switch(key: &str) -> bool {
    is_among(key, "test doctest harness")
}

fn binaries_of(manifest: &Item) -> impl Iterator<Item = &Item> {
    (0..).map_while(|index: usize| manifest.get("bin")?.get(index))
}

fn name(target: &Item) -> Option<&str> {
    target.get("name")?.as_str()
}
