//! The settings of test runners, linters and type checkers in `pyproject.toml`.

use toml_edit::Item;

use super::toml::{copy_keys, edited};
use crate::text::is_among;

const TOOLS: &str = "coverage ruff mypy pyright basedpyright ty black isort pylint flake8 \
    bandit tox poe taskipy";

pub fn with_tests_of(tests: &str, rest: &str) -> Option<String> {
    edited(tests, rest, copy_tests)
}

fn copy_tests(from: &Item, to: &mut Item) -> bool {
    let is_runner = |tool: &str| is_among(tool, TOOLS) || tool.starts_with("pytest");
    let is_plugin = |group: &str| group == "pytest11";
    let settings_changed = copy_keys(Some(from), to, &["tool"], is_runner);
    let plugins_changed = copy_keys(Some(from), to, &["project", "entry-points"], is_plugin);
    settings_changed || plugins_changed
}
