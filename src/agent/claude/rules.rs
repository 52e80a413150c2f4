//! Claude Code's permission rules: those for an allowance, and those that would undo a denial.

use std::path::Path;

use super::message::Input;
use crate::agent::allowance::{Allowance, Pattern};
use crate::text;

/// The rule for every shell command.
pub const ANY_COMMAND: &str = "Bash";
/// The host lets `echo` pass by itself, but not `echo "exit: $?"`, which agents put after a test.
const ECHO: &str = "Bash(echo *)";
const LONGEST_HINT: usize = 300;

/// Some of what the host runs with no rule. It looks at the options too, which no rule could.
const READERS: [&str; 18] = [
    "cd", "ls", "cat", "echo", "pwd", "head", "tail", "grep", "wc", "which", "diff", "sort",
    "uniq", "cut", "tr", "test", "true", "sleep",
];
const GIT_READERS: [&str; 8] = [
    "status",
    "diff",
    "log",
    "show",
    "blame",
    "grep",
    "ls-files",
    "rev-parse",
];

pub fn of(allowance: &Allowance) -> Vec<String> {
    let mut rules: Vec<_> = allowance.all().filter_map(rule).collect();
    if !rules.is_empty() {
        rules.push(ECHO.into());
    }
    rules
}

/// None for an exact command with a `*` in it: the host would take that for a wildcard, and reads
/// `\*` only in a rule that has a wildcard too.
pub fn rule(pattern: &Pattern) -> Option<String> {
    match pattern {
        Pattern::Exact(text) if text.contains('*') => None,
        Pattern::Prefix(words) => Some(format!("Bash({} *)", words.replace('*', r"\*"))),
        Pattern::Exact(text) | Pattern::Wildcard(text) => Some(format!("Bash({text})")),
    }
}

/// The host splits the value of `--allowedTools` at a space or comma after any ")".
pub fn fits_an_option(rule: &str) -> bool {
    rule.split_once(')')
        .is_none_or(|(_, rest)| !rest.contains([' ', ',']))
}

/// The shell commands of a rule, if it is for some.
pub fn commands(rule: &str) -> Option<&str> {
    rule.strip_prefix("Bash(")?.strip_suffix(')')
}

/// Whether ralph's own rule denied this call, which no option of the user's would change.
pub fn is_denied_by_ralph(tool: &str, input: &Input) -> bool {
    match tool {
        "EnterWorktree" => true,
        "Agent" | "Task" => input.text("isolation").as_deref() == Some("worktree"),
        _ => false,
    }
}

/// The option of claude's that would allow this kind of call. The journal keeps it in this form.
pub fn allowing(tool: &str, input: &Input, allowance: &Allowance) -> String {
    let rules = match (tool, input.text("command"), input.text("file_path")) {
        ("Bash", Some(line), _) => lacking(&line, allowance).unwrap_or(vec![ANY_COMMAND.into()]),
        // Two slashes make the path absolute, and a rule for Edit holds for every tool that writes.
        ("Write" | "Edit", _, Some(path)) if Path::new(&path).has_root() => {
            vec![format!("Edit(/{path})")]
        }
        ("Read", _, Some(path)) if Path::new(&path).has_root() => vec![format!("Read(/{path})")],
        _ => vec![tool.into()],
    };
    let words: Vec<_> = rules.iter().map(|rule| text::shell_word(rule)).collect();
    text::plain(&format!("--allowedTools {}", words.join(" ")))
}

/// None if it takes more than rules that are fit to be shown on a line.
fn lacking(line: &str, allowance: &Allowance) -> Option<Vec<String>> {
    let patterns = allowance.lacks(line, |words| match words {
        ["git", subcommand, ..] => GIT_READERS.contains(subcommand),
        [program, ..] => READERS.contains(program),
        [] => true,
    });
    let rules: Vec<_> = patterns.iter().map(rule).collect::<Option<_>>()?;
    let length: usize = rules.iter().map(String::len).sum();
    let fit = |rule: &String| fits_an_option(rule) && !rule.contains('\n');
    ((1..=LONGEST_HINT).contains(&length) && rules.iter().all(fit)).then_some(rules)
}

/// What [`allowing`] gave, as it is best added to `ralph run` or `ralph resume`.
pub fn as_ralph_options(option: &str) -> String {
    // Other agents give ralph's own options.
    if option.starts_with("--allow ") {
        return option.into();
    }
    let words = shlex::split(option).unwrap_or_default();
    let rules = words.get(1..).unwrap_or_default();
    if rules == [ANY_COMMAND] {
        return "--permissions sandbox".into();
    }
    let allow = |rule: &String| Some(format!("--allow {}", text::shell_word(commands(rule)?)));
    match rules.iter().map(allow).collect::<Option<Vec<_>>>() {
        Some(options) if !options.is_empty() => options.join(" "),
        _ => format!("-- {option}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hint(line: &str) -> String {
        let json = serde_json::value::to_raw_value(&serde_json::json!({"command": line})).unwrap();
        let allowance = Allowance::new(&["npm test".into()], &[]);
        as_ralph_options(&allowing("Bash", &Input::of(Some(&json)), &allowance))
    }

    #[test]
    fn a_star_in_a_check_does_not_become_a_wildcard() {
        let checks = ["python -c 'print(2*3)'".into(), "A='*' make test".into()];
        assert_eq!(
            of(&Allowance::new(&checks, &[])),
            [r"Bash(A='\*' make test *)", "Bash(make test *)", ECHO]
        );
    }

    #[test]
    fn a_hint_leaves_out_what_needs_no_rule() {
        let line = "cd web && git status && npm run build 2>&1 | tail -5";
        assert_eq!(hint(line), "--allow 'npm run *'");
    }

    #[test]
    fn what_no_pattern_allows_takes_the_sandbox() {
        for line in ["for f in a b; do go vet $f; done", "npm test; echo $?"] {
            assert_eq!(hint(line), "--permissions sandbox");
        }
    }

    #[test]
    fn a_rule_for_another_tool_goes_after_the_dashes() {
        let option = "--allowedTools 'Edit(//tmp/a)'";
        assert_eq!(as_ralph_options(option), format!("-- {option}"));
    }
}
