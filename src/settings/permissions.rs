//! What an agent may do without asking.

use std::fmt;
use std::ops::Not;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::RunSettings;
use super::options::command;
use super::reach::Reach;
use crate::choice::AgentName;
use crate::text;

/// Claude Code's name for [`PermissionMode::All`].
pub const BYPASS: &str = "bypassPermissions";
const MODE_OPTION: &str = "--permission-mode";
const BYPASS_OPTION: &str = "--dangerously-skip-permissions";

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct PermissionOptions {
    /// Commands such as 'docker *' that the agent may run, outside any sandbox (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub allow: Vec<String>,
    /// What the agent may do without asking [default: sandbox, or where there is none, edits with
    /// the project's tools]
    #[arg(long, value_name = "MODE")]
    pub permissions: Option<PermissionMode>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PermissionMode {
    /// Edit files, and run the checks and what --allow names
    #[default]
    Edits,
    /// Edit files, and run any command inside Claude Code's sandbox
    Sandbox,
    /// Whatever Claude Code's classifier approves
    Auto,
    /// Anything
    All,
}

impl PermissionMode {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Edits => "edit files, run the checks, read with git",
            Self::Sandbox => "any command, inside Claude Code's sandbox",
            Self::Auto => "whatever Claude Code's classifier approves",
            Self::All => "anything, unasked and unconfined",
        }
    }
}

/// As `--permissions` takes it.
impl fmt::Display for PermissionMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Permissions {
    pub mode: PermissionMode,
    pub allow: Vec<String>,
    /// Whether nobody named the mode, so that each agent gets the nearest thing that it has.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_default: bool,
    /// Found anew at each start and resume.
    #[serde(skip)]
    pub reach: Reach,
}

impl PermissionOptions {
    pub(super) fn resolve(self) -> Permissions {
        Permissions {
            mode: self.permissions.unwrap_or(PermissionMode::Sandbox),
            allow: self.allow,
            is_default: self.permissions.is_none(),
            reach: Reach::default(),
        }
    }
}

impl Permissions {
    /// The mode of an agent that has no sandbox.
    pub fn unconfined_mode(&self) -> PermissionMode {
        if self.is_default {
            return PermissionMode::Edits;
        }
        self.mode
    }

    /// Whether an agent that has a sandbox is to get one that is fit for development.
    pub fn wants_sandbox(&self) -> bool {
        self.is_default || self.mode == PermissionMode::Sandbox
    }

    /// For an agent without a sandbox, which says what `edits` is for it.
    pub fn with_tools(&self, meaning: &str) -> String {
        if self.is_default {
            return format!("{meaning}; the project's own tools too");
        }
        meaning.into()
    }

    fn describe_mode(&self) -> String {
        let mode = self.mode;
        if !self.is_default || mode != PermissionMode::Edits {
            return format!("{mode} ({})", mode.meaning());
        }
        let mut words = format!("{mode} (edit files, run the checks and the project's own tools)");
        if let Some(why) = &self.reach.no_sandbox {
            words = format!("{words}. {why}");
        }
        words
    }

    fn describe_reach(&self, is_confined: bool) -> Vec<String> {
        let mut lines = Vec::new();
        let mut free = self.allow.clone();
        let mut opening = "Also allowed";
        if is_confined {
            if !self.reach.hosts.is_empty() {
                lines.push(format!(
                    "The sandbox reaches: {}",
                    self.reach.hosts.join(", ")
                ));
            }
            free.extend(self.reach.installs.iter().map(|it| format!("{it} *")));
            opening = "Outside the sandbox";
        }
        if !free.is_empty() {
            let shown = |pattern: &String| format!("`{}`", text::squeeze(pattern));
            let patterns: Vec<_> = free.iter().map(shown).collect();
            lines.push(format!("{opening}: {}", patterns.join(", ")));
        }
        lines
    }
}

impl RunSettings {
    /// The permissions that hold, for the start of a run. Nothing for a session, which has its own.
    pub fn describe_permissions(&self) -> Vec<String> {
        let asked = &self.permissions;
        let is_session = *self == Self::default();
        let is_unasked = asked.unconfined_mode() == PermissionMode::Edits && asked.allow.is_empty();
        if is_session || self.agent.is_some() && is_unasked {
            return Vec::new();
        }
        // They may come from a file that also serves runs with Claude Code, so they are no mistake.
        if self.agent.is_some() {
            return vec![
                "Permissions: the agent's own; --permissions and --allow do not bind an --agent"
                    .into(),
            ];
        }
        // The other agents say for themselves what a mode comes to.
        if !self.workers(&[]).contains(&AgentName::Claude) {
            return Vec::new();
        }
        let mode = match (self.passed_mode(), asked.mode) {
            (None, _) => asked.describe_mode(),
            (Some(passed), PermissionMode::Edits) => format!("{passed}, given after --"),
            (Some(passed), mode) => format!("{passed}, given after --, and not {mode}"),
        };
        let is_rule = |word: &String| word.starts_with("--allowed");
        let has_rules = self.claude_args.iter().any(is_rule);
        let more = if has_rules {
            ", and the rules after --"
        } else {
            ""
        };
        let mut lines = vec![format!("Permissions: {mode}{more}")];
        lines.extend(asked.describe_reach(self.has_sandbox()));
        lines
    }

    /// Whether a worker's Claude Code is confined.
    pub fn has_sandbox(&self) -> bool {
        self.passed_mode().is_none() && self.permissions.mode == PermissionMode::Sandbox
    }

    /// A mode or a free shell after `--` is a person's choice, to which the default gives way.
    pub fn give_way_to_passed(&mut self) {
        let frees_shell = |rule: &&str| ["Bash", "Bash(*)"].contains(rule);
        let has_chosen =
            self.passed_mode().is_some() || self.passed_rules().iter().any(frees_shell);
        if self.permissions.is_default && has_chosen {
            self.permissions.mode = PermissionMode::Edits;
            self.permissions.is_default = false;
        }
    }

    /// The rules of the person's own `--allowedTools`.
    pub fn passed_rules(&self) -> Vec<&str> {
        let mut rules = Vec::new();
        let mut in_list = false;
        for word in &self.claude_args {
            let mut list = word.as_str();
            if word.starts_with('-') {
                let (option, value) = word.split_once('=').unwrap_or((word, ""));
                in_list = matches!(option, "--allowedTools" | "--allowed-tools");
                list = value;
            }
            if in_list {
                let mut in_brackets = false;
                rules.extend(list.split(|letter| {
                    in_brackets = letter == '(' || in_brackets && letter != ')';
                    !in_brackets && matches!(letter, ' ' | ',')
                }));
            }
        }
        rules
    }

    /// The mode that the arguments after `--` ask for, by Claude Code's name. It beats ralph's own.
    pub fn passed_mode(&self) -> Option<&str> {
        let words = &self.claude_args;
        if words.iter().any(|word| word == BYPASS_OPTION) {
            return Some(BYPASS);
        }
        let mode_at = |at: usize| match words[at].split_once('=') {
            Some((MODE_OPTION, mode)) => Some(mode),
            None if words[at] == MODE_OPTION => words.get(at + 1).map(String::as_str),
            _ => None,
        };
        (0..words.len()).rev().find_map(mode_at)
    }

    /// For a resume that chooses a mode, which would otherwise lose to one from the start.
    pub fn forget_passed_mode(&mut self) {
        let mut is_value = false;
        self.claude_args.retain(|word| {
            let was_value = is_value;
            is_value = word == MODE_OPTION;
            let option = word.split('=').next().unwrap_or(word);
            !was_value && option != MODE_OPTION && option != BYPASS_OPTION
        });
    }
}

pub(super) fn pattern(typed: &str) -> Result<String, &'static str> {
    if typed.trim_start().starts_with("Bash(") {
        return Err("give the command alone, without Bash( ), such as 'npm run *'");
    }
    command(typed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sandboxed(passed_on: &[&str]) -> RunSettings {
        let mut run = RunSettings::default();
        run.permissions.mode = PermissionMode::Sandbox;
        run.claude_args = passed_on.iter().map(|&word| word.into()).collect();
        run
    }

    #[test]
    fn a_session_takes_no_line() {
        assert_eq!(RunSettings::default().describe_permissions(), [""; 0]);
    }

    #[test]
    fn the_start_names_the_mode_that_wins() {
        let run = sandboxed(&["--permission-mode", "auto", "--permission-mode=plan"]);
        assert_eq!(
            run.describe_permissions(),
            ["Permissions: plan, given after --, and not sandbox"]
        );
    }

    #[test]
    fn another_agent_is_not_said_to_be_confined() {
        let mut run = sandboxed(&[]);
        run.agent = Some("codex exec".into());
        assert!(run.describe_permissions()[0].contains("do not bind"));
    }

    #[test]
    fn forgetting_a_mode_keeps_the_other_arguments() {
        let mut run = sandboxed(&[MODE_OPTION, "auto", "--add-dir", "x", BYPASS_OPTION]);
        run.forget_passed_mode();
        assert_eq!(run.claude_args, ["--add-dir", "x"]);
    }
}
