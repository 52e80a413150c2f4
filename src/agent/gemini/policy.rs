//! What Gemini CLI may do, as rules for its policy engine. Pure.
//!
//! Of the rules that match a call, the one with the highest priority decides. Each command of a
//! compound line is judged on its own.

use serde_json::Value;
use toml::{Table, toml};

use crate::agent::allowance::{Allowance, CommandPattern};
use crate::agent::{Role, ShellAccess, remedy};
use crate::settings::RunSettings;

pub const SHELL: &str = "run_shell_command";
/// Without a rule, Gemini CLI denies even these.
const READERS: [&str; 11] = [
    "cat", "cd", "cut", "diff", "echo", "grep", "head", "ls", "pwd", "tail", "wc",
];
const GIT_READERS: [&str; 7] = [
    "blame",
    "diff",
    "log",
    "ls-files",
    "rev-parse",
    "show",
    "status",
];
/// A rule is matched against the command as a JSON string, which a NUL follows. This is any text
/// inside that string. Gemini CLI drops a rule that repeats a group.
const ANY_TEXT: &str = r"[^\x00]*";
/// The end of the string, or of the first command in it.
const COMMAND_END: &str = r#" *(?:"\x00|&&|;|\||2>&1)"#;

pub enum Policy {
    ReadOnly,
    /// Edits, commands that read, and these.
    Edits(Allowance),
    Anything,
}

impl Policy {
    pub fn of(role: Role, run: &RunSettings) -> Self {
        match role {
            Role::Reviewer | Role::Planner => Self::ReadOnly,
            Role::Worker { .. } => role.allowance(run).map_or(Self::Anything, Self::Edits),
        }
    }

    pub fn approval_mode(&self) -> &'static str {
        match self {
            Self::ReadOnly => "default",
            Self::Edits(_) => "auto_edit",
            Self::Anything => "yolo",
        }
    }

    /// `forbidden` are the commands that are denied whatever else is allowed.
    pub fn to_toml(&self, forbidden: &[&str]) -> String {
        // Leaving plan mode would allow everything.
        let mut rules = vec![toml! {
            toolName = ["enter_plan_mode", "exit_plan_mode"]
            decision = "deny"
            priority = 999
        }];
        for command in forbidden {
            let command = command_regex(&CommandPattern::Prefix((*command).into()));
            rules.push(toml! {
                toolName = SHELL
                commandRegex = command
                decision = "deny"
                priority = 999
            });
        }
        match self {
            Self::ReadOnly => rules.extend(read_only_rules()),
            Self::Edits(allowance) => rules.extend(worker_rules(allowance)),
            Self::Anything => {}
        }
        toml! { rule = rules }.to_string()
    }

    pub fn shell_access(&self) -> Option<ShellAccess> {
        let Self::Edits(allowance) = self else {
            return None;
        };
        let patterns: Vec<_> = allowance.patterns.iter().map(ToString::to_string).collect();
        let is_free = patterns.iter().any(|pattern| pattern == "*");
        (!is_free).then_some(ShellAccess::Only(patterns))
    }

    /// The remedy for a line that was denied.
    pub fn allowing(&self, line: &str) -> Option<String> {
        let Self::Edits(allowance) = self else {
            return None;
        };
        let lacking = allowance.lacks(line, |words| match words {
            ["git", subcommand, ..] => GIT_READERS.contains(subcommand),
            [program, ..] => READERS.contains(program),
            [] => true,
        });
        remedy::allowing(&lacking)
    }
}

/// They name what is allowed, so that no subagent, server or new tool slips through, and they rank
/// above all that a settings file can allow.
fn read_only_rules() -> [Table; 2] {
    [
        toml! {
            toolName = "*"
            decision = "deny"
            priority = 998
        },
        toml! {
            toolName = ["glob", "grep_search", "list_directory", "read_file"]
            decision = "allow"
            priority = 999
        },
    ]
}

/// They rank low, so that the user's own rules come first.
fn worker_rules(allowance: &Allowance) -> Vec<Table> {
    let git = format!("git (?:{})", GIT_READERS.join("|"));
    let reading = format!(r#"(?:{}|{git})[ ";]"#, READERS.join("|"));
    let git_writing = format!(r"{git} [^\x00&;|]*--output");
    let mut rules = vec![
        toml! {
            toolName = "web_fetch"
            decision = "deny"
            priority = 1
        },
        toml! {
            toolName = SHELL
            commandRegex = reading
            decision = "allow"
            priority = 1
        },
        toml! {
            toolName = SHELL
            commandRegex = git_writing
            decision = "deny"
            priority = 2
        },
    ];
    for pattern in allowance.all() {
        let command = command_regex(pattern);
        rules.push(toml! {
            toolName = SHELL
            commandRegex = command
            decision = "allow"
            priority = 3
            allowRedirection = true
            allowCommandSubstitution = true
        });
    }
    rules
}

fn command_regex(pattern: &CommandPattern) -> String {
    let with_arguments = |start: String| format!("{start}(?: |{COMMAND_END})");
    let wildcard = |text: &str| {
        let pieces: Vec<_> = text.split('*').map(literal).collect();
        pieces.join(ANY_TEXT)
    };
    match pattern {
        CommandPattern::Exact(command) => literal(command) + COMMAND_END,
        CommandPattern::Prefix(words) => with_arguments(literal(words)),
        CommandPattern::Wildcard(text) => match text.strip_suffix(" *") {
            Some(start) => with_arguments(wildcard(start)),
            None => wildcard(text) + COMMAND_END,
        },
    }
}

fn literal(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    regex::escape(&quoted[1..quoted.len() - 1])
}
