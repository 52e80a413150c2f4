//! The one change that would have spared an agent the most denials. Pure.
//!
//! A remedy is options of ralph's, or Claude Code's `--allowedTools` with its rules.

use super::allowance::CommandPattern;
use crate::settings::RunSettings;
use crate::settings::permissions::PermissionMode;
use crate::{shell, text};

pub const SANDBOX: &str = "--permissions sandbox";
const PASSED_ON: &str = "--allowedTools";
const LONGEST: usize = 300;
const MOST_COUNTED: usize = 500;

/// The remedy that allows all of these. None if there are none, or too many for a line.
pub fn allowing(patterns: &[CommandPattern]) -> Option<String> {
    let option = |it: &CommandPattern| format!("--allow {}", text::shell_word(&it.to_string()));
    let options: Vec<_> = patterns.iter().map(option).collect();
    let remedy = options.join(" ");
    let fits = (1..=LONGEST).contains(&remedy.len()) && !remedy.contains('\n');
    fits.then(|| text::plain(&remedy))
}

/// The remedy that gives Claude Code this rule.
pub fn with_rule(rule: &str) -> String {
    text::plain(&format!("{PASSED_ON} {}", text::shell_word(rule)))
}

/// Adds the remedies for one denial, the narrowest first, while there is room.
pub fn count(all: &mut Vec<String>, remedies: impl IntoIterator<Item = String>) {
    if all.len() < MOST_COUNTED {
        all.extend(remedies);
    }
}

/// The one that comes most often, and of those the first.
pub fn best<'r>(remedies: &[&'r String]) -> Option<&'r String> {
    let times = |remedy: &&&String| remedies.iter().filter(|it| it == remedy).count();
    remedies.iter().rev().max_by_key(times).copied()
}

/// As it is added to `ralph run` or `ralph resume`.
pub fn as_typed(remedy: &str) -> String {
    if remedy.starts_with(PASSED_ON) {
        return format!("-- {remedy}");
    }
    remedy.into()
}

/// Whether a run with these settings has no more use for it.
pub fn is_granted(remedy: &str, run: &RunSettings) -> bool {
    let words = shell::arguments(remedy).unwrap_or_default();
    let mut values = words.iter().filter(|word| !word.starts_with("--"));
    let rules = run.passed_rules();
    if remedy.starts_with(PASSED_ON) {
        return values.all(|rule| rules.contains(&rule.as_str()));
    }
    let has_free_shell = run.has_sandbox() && !run.permissions.is_default
        || run.permissions.mode == PermissionMode::All
        || rules.contains(&"Bash");
    has_free_shell || values.all(|pattern| run.permissions.allow.contains(pattern))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best_of(remedies: &[&str]) -> String {
        let owned: Vec<String> = remedies.iter().map(|&it| it.into()).collect();
        best(&Vec::from_iter(&owned)).unwrap().clone()
    }

    #[test]
    fn the_narrow_remedy_wins_only_if_it_helps_as_much() {
        assert_eq!(best_of(&["a", SANDBOX, "a", SANDBOX]), "a");
        assert_eq!(best_of(&["a", SANDBOX, "b", SANDBOX]), SANDBOX);
    }

    #[test]
    fn what_a_resume_has_added_is_granted() {
        let mut run = RunSettings::default();
        run.permissions.allow = vec!["go vet *".into()];
        run.claude_args = vec![PASSED_ON.into(), "WebFetch".into()];
        assert!(is_granted("--allow 'go vet *'", &run));
        assert!(is_granted("--allowedTools WebFetch", &run));
        assert!(!is_granted("--allow 'go vet *' --allow 'go fmt *'", &run));
        assert!(!is_granted(SANDBOX, &run));
    }
}
