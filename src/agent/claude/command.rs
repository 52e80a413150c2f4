//! The command line of `claude -p`, and permission rules.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::message::Input;
use crate::agent::Role;
use crate::text;

const REVIEW_SCHEMA: &str = r#"{"type":"object","properties":{"approve":{"type":"boolean"},"findings":{"type":"array","items":{"type":"string"}}},"required":["approve","findings"]}"#;

pub fn locate() -> Result<PathBuf> {
    which::which("claude").ok().context("claude is not on the PATH: install Claude Code (npm install -g @anthropic-ai/claude-code), or add its folder to PATH")
}

pub fn arguments(
    role: Role,
    model: Option<&str>,
    budget: Option<f64>,
    passed_on: &[String],
) -> Vec<String> {
    let mut words = owned(&["-p", "--output-format", "stream-json", "--verbose"]);
    if let Some(model) = model {
        words.extend(owned(&["--model", model]));
    }
    if let Some(usd) = budget {
        let millionths = (usd * 1e6).round().max(1.0);
        words.extend(owned(&[
            "--max-budget-usd",
            &(millionths / 1e6).to_string(),
        ]));
    }
    words.extend(match role {
        Role::Worker { checks } => worker_arguments(checks, passed_on),
        Role::Reviewer => reader_arguments(&["--json-schema", REVIEW_SCHEMA], passed_on),
        Role::Planner => reader_arguments(&[], passed_on),
    });
    words
}

fn worker_arguments(checks: &[String], passed_on: &[String]) -> Vec<String> {
    // Work in a worktree of Claude Code's own would be neither checked nor committed. The host adds
    // a user's `--disallowedTools` to these.
    let mut words = owned(&[
        "--disallowedTools",
        "EnterWorktree",
        "Agent(isolation:worktree)",
    ]);
    let rules: Vec<_> = checks.iter().flat_map(|check| shell_rules(check)).collect();
    if !rules.is_empty() {
        words.push("--allowedTools".into());
        words.extend(rules);
    }
    let has_mode = passed_on.iter().any(|word| {
        word.starts_with("--permission-mode") || word == "--dangerously-skip-permissions"
    });
    if !has_mode {
        words.extend(owned(&["--permission-mode", "acceptEdits"]));
    }
    words.extend_from_slice(passed_on);
    words
}

fn reader_arguments(own: &[&str], passed_on: &[String]) -> Vec<String> {
    let mut words = owned(&[
        "--tools",
        "Read,Grep,Glob",
        "--strict-mcp-config",
        "--permission-mode",
        "dontAsk",
    ]);
    words.extend(owned(own));
    // Only what signing in may depend on: other options could hand the reviewer more tools.
    for (at, word) in passed_on.iter().enumerate() {
        match word.split('=').next() {
            Some("--settings" | "--setting-sources") if !word.contains('=') => {
                words.extend(passed_on[at..].iter().take(2).cloned());
            }
            Some("--settings" | "--setting-sources" | "--bare") => words.push(word.clone()),
            _ => {}
        }
    }
    words
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// Whether ralph's own rule denied this call, which no option of the user's would change.
pub fn is_denied_by_ralph(tool: &str, input: &Input) -> bool {
    match tool {
        "EnterWorktree" => true,
        "Agent" | "Task" => input.text("isolation").as_deref() == Some("worktree"),
        _ => false,
    }
}

/// The option that would allow this call.
pub fn allowing(tool: &str, input: &Input) -> String {
    let rules = match (tool, input.text("command"), input.text("file_path")) {
        ("Bash", Some(command), _) if command.len() <= 1000 => shell_rules(&command),
        // Two slashes make the path absolute, and a rule for Edit holds for every tool that writes.
        ("Write" | "Edit", _, Some(path)) if Path::new(&path).has_root() => {
            vec![format!("Edit(/{path})")]
        }
        ("Read", _, Some(path)) if Path::new(&path).has_root() => vec![format!("Read(/{path})")],
        _ => vec![tool.into()],
    };
    text::plain(&format!(
        "--allowedTools {}",
        rules
            .iter()
            .map(|rule| text::shell_word(rule))
            .collect::<Vec<_>>()
            .join(" ")
    ))
}

/// The host wants a rule for each command of a pipeline or list.
fn shell_rules(line: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut start = 0;
    let mut quote = None;
    let mut before = ' ';
    for (at, c) in line.char_indices() {
        match (c, quote) {
            _ if before == '\\' && quote != Some('\'') => {}
            (c, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) => quote = Some(c),
            (';' | '|' | '&' | '\n', None) if before != '>' && !line[at..].starts_with("&>") => {
                commands.push(&line[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        before = c;
    }
    commands.push(&line[start..]);
    let rule = |command: &str| match command.rfind([' ', ',']) {
        // The host splits its list of rules at a space or comma after any ")", so such a ")" becomes a wildcard.
        Some(last) => format!(
            "Bash({}{})",
            command[..last].replace(')', "*"),
            &command[last..]
        ),
        None => format!("Bash({command})"),
    };
    commands
        .into_iter()
        .map(str::trim)
        .filter(|command| !command.is_empty())
        .map(rule)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_commands_gets_a_rule_for_each() {
        let rules = shell_rules("cd a && make 2>&1 | grep 'x|y'; python3 -c 'f(1), g(2)'");
        assert_eq!(
            rules,
            [
                "Bash(cd a)",
                "Bash(make 2>&1)",
                "Bash(grep 'x|y')",
                "Bash(python3 -c 'f(1*, g(2)')"
            ]
        );
    }

    #[test]
    fn a_reviewer_inherits_no_permissions() {
        let passed_on = [
            "--dangerously-skip-permissions",
            "--settings",
            "s.json",
            "--tools",
            "Bash",
        ]
        .map(String::from);
        let words = arguments(Role::Reviewer, None, None, &passed_on);
        assert_eq!(
            words[words.len() - 3..],
            [REVIEW_SCHEMA, "--settings", "s.json"]
        );
    }
}
