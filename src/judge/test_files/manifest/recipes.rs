//! The targets of make and just that checks run, and the variables that tune them.

use std::collections::BTreeSet;

use crate::judge::test_files::names::says;

const TEST_WORDS: &str = "test tests check lint";
const TUNING_WORDS: &str = "min max threshold cov coverage pytest ruff eslint clippy";

/// A line at the margin, with the indented lines after it.
struct Rule<'a> {
    head: &'a str,
    recipe: &'a str,
}

pub fn with_tests_of(tests: &str, rest: &str, recipes: &BTreeSet<&str>) -> Option<String> {
    let mut wanted = rules(tests);
    let mut swapped = String::new();
    let mut changed = false;
    for mut rule in rules(rest) {
        let is_a_checks = |name: &&str| is_test_target(name) || recipes.contains(name);
        if let Some(variable) = rule.tuning_variable()
            && let Some(index) = wanted
                .iter()
                .position(|it| it.tuning_variable() == Some(variable))
        {
            let other = wanted.remove(index);
            changed |= rule.head.trim() != other.head.trim();
            rule.head = other.head;
        } else if let Some(target) = rule.target().filter(is_a_checks)
            && let Some(index) = wanted.iter().position(|it| it.target() == Some(target))
        {
            let other = wanted.remove(index);
            if rule.steps() != other.steps() {
                rule.recipe = other.recipe;
                changed = true;
            }
            // Other prerequisites build the code, and have to follow it.
            let parts = rule.test_parts();
            if other.test_parts().iter().any(|part| !parts.contains(part)) {
                rule.head = other.head;
                changed = true;
            }
        }
        for piece in [rule.head, rule.recipe] {
            swapped.push_str(piece);
            if !swapped.ends_with('\n') {
                swapped.push('\n');
            }
        }
    }
    changed.then_some(swapped)
}

fn rules(mut text: &str) -> Vec<Rule<'_>> {
    let mut rules = Vec::new();
    while !text.is_empty() {
        let (head, rest) = text.split_at(line_length(text));
        let (recipe, rest) = rest.split_at(recipe_length(rest));
        rules.push(Rule { head, recipe });
        text = rest;
    }
    rules
}

/// A backslash at the end of a line joins the next one to it.
fn line_length(text: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        length += line.len();
        if !line.trim_end().ends_with('\\') {
            break;
        }
    }
    length
}

/// Blank lines and comments belong to a recipe only if more of it follows.
fn recipe_length(text: &str) -> usize {
    let mut length = 0;
    let mut seen = 0;
    while seen < text.len() {
        let rest = &text[seen..];
        let line = &rest[..line_length(rest)];
        seen += line.len();
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        if !line.starts_with([' ', '\t']) {
            break;
        }
        length = seen;
    }
    length
}

impl<'a> Rule<'a> {
    fn tuning_variable(&self) -> Option<&'a str> {
        let (before, _) = self.head.split_once('=')?;
        let name = before.trim_end_matches([' ', ':', '?', '+']);
        (!name.contains([':', '#']) && says(name, TUNING_WORDS)).then_some(name)
    }

    fn target(&self) -> Option<&'a str> {
        let (before, after) = self.head.split_once(':')?;
        let mut words = before.split_whitespace();
        let name = words.next()?.trim_start_matches('@');
        let assigns = after.starts_with('=') || words.any(|word| word.ends_with('='));
        (!assigns).then_some(name)
    }

    /// The prerequisites that run tests, and a recipe that is on the target's own line.
    fn test_parts(&self) -> Vec<&'a str> {
        let (_, after) = self.head.split_once(':').unwrap_or_default();
        let after = after.split('#').next().unwrap_or(after);
        let (prerequisites, inline) = after.split_once(';').unwrap_or((after, ""));
        let mut parts: Vec<_> = prerequisites
            .split_whitespace()
            .filter(|word| is_test_target(word))
            .collect();
        if !inline.trim().is_empty() {
            parts.push(inline.trim());
        }
        parts
    }

    fn steps(&self) -> Vec<&'a str> {
        let lines = self.recipe.lines().map(str::trim);
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .collect()
    }
}

/// A target such as `test.o` is a file to build.
fn is_test_target(name: &str) -> bool {
    says(name, TEST_WORDS) && !name.contains(['.', '/', '$', '=', '#'])
}
