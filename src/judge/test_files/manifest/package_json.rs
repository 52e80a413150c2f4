//! The scripts of checks and the settings of their tools in `package.json`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::judge::test_files::names::says;
use crate::toolchain::Scripts;

const RUNNER_KEYS: [&str; 10] = [
    "eslintConfig",
    "eslintIgnore",
    "prettier",
    "xo",
    "jest",
    "mocha",
    "ava",
    "tap",
    "c8",
    "nyc",
];
const TEST_WORDS: &str = "test tests check verify ci spec unit e2e coverage";

/// Values stay as they are written, because the order of keys in `exports` has a meaning.
type Object = BTreeMap<String, Box<RawValue>>;

pub fn with_tests_of(tests: &str, rest: &str, recipes: &BTreeSet<&str>) -> Option<String> {
    let wanted = object(tests).unwrap_or_default();
    let mut package = object(rest)?;
    let mut changed = false;
    for key in RUNNER_KEYS {
        changed |= copy(key, &wanted, &mut package);
    }
    let wanted_scripts = scripts(&wanted);
    let mut scripts = scripts(&package);
    let known = Scripts::read("package.json", tests);
    let is_a_checks = |name: &&String| says(name, TEST_WORDS) || recipes.contains(name.as_str());
    for name in wanted_scripts
        .keys()
        .filter(is_a_checks)
        .filter(|name| known.has(name))
    {
        // A new script runs only when it is asked for, unless it is a hook of an old one.
        for key in [format!("pre{name}"), name.clone(), format!("post{name}")] {
            changed |= copy(&key, &wanted_scripts, &mut scripts);
        }
    }
    if !changed {
        return None;
    }
    if !scripts.is_empty() {
        package.insert("scripts".into(), to_raw_value(&scripts).ok()?);
    }
    serde_json::to_string(&package).ok()
}

fn object(text: &str) -> Option<Object> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}

fn scripts(package: &Object) -> Object {
    let scripts = package.get("scripts");
    scripts
        .and_then(|raw| object(raw.get()))
        .unwrap_or_default()
}

/// Makes a key as `from` has it, or lacks it. Gives whether that was a change.
fn copy(key: &str, from: &Object, to: &mut Object) -> bool {
    let value = |object: &Object| serde_json::from_str::<Value>(object.get(key)?.get()).ok();
    if value(from) == value(to) {
        return false;
    }
    match from.get(key) {
        Some(raw) => to.insert(key.into(), raw.clone()),
        None => to.remove(key),
    };
    true
}
