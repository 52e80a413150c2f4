//! The command line of `claude -p`.

use std::path::PathBuf;

use anyhow::Result;

use super::permissions::Grant;
use crate::agent::Role;
use crate::judge::account::Conversation;
use crate::settings::RunSettings;

const REVIEW_SCHEMA: &str = r#"{"type":"object","properties":{"approve":{"type":"boolean"},"findings":{"type":"array","items":{"type":"string"}}},"required":["approve","findings"]}"#;

pub fn locate() -> Result<PathBuf> {
    super::headless::PROFILE.locate()
}

pub fn arguments(
    role: Role,
    model: Option<&str>,
    budget: Option<f64>,
    run: &RunSettings,
) -> Vec<String> {
    let passed_on = &run.claude_args;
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
    words.extend(match Grant::of(role, run) {
        Some(grant) => [grant.arguments(), passed_on.clone()].concat(),
        None if matches!(role, Role::Reviewer) => {
            reader_arguments(&["--json-schema", REVIEW_SCHEMA], passed_on)
        }
        None => reader_arguments(&[], passed_on),
    });
    words
}

/// Whether the conversation can be opened once its process has gone.
pub fn keeps_transcript(role: Role, run: &RunSettings) -> bool {
    let words = arguments(role, None, None, run);
    let turned_off = words.iter().any(|word| word == "--no-session-persistence");
    super::event::host().keeps_transcript && !turned_off
}

/// Claude Code finds it from any folder.
pub fn conversation(id: &str) -> Option<Conversation> {
    Conversation::opened_by("claude --resume", id)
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

#[cfg(test)]
mod tests {
    use super::*;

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
        let run = RunSettings {
            claude_args: passed_on.into(),
            ..RunSettings::default()
        };
        let words = arguments(Role::Reviewer, None, None, &run);
        assert_eq!(
            words[words.len() - 3..],
            [REVIEW_SCHEMA, "--settings", "s.json"]
        );
    }
}
