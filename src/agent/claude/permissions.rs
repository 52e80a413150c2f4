//! What a worker's Claude Code is asked to permit, and the arguments that ask for it.

use serde_json::{Map, Value, json};

use super::rules::{self, ShellTool};
use super::sandbox::Sandbox;
use crate::agent::allowance::Allowance;
use crate::agent::{Request, Role, ShellAccess};
use crate::settings::RunSettings;
use crate::settings::permissions::{BYPASS, PermissionMode};

const NO_WORKTREE: &str =
    "echo Work in another worktree would be lost. Use a subagent without one. >&2; exit 1";

#[derive(Debug, Default)]
pub struct Grant {
    /// Claude Code's name for the mode.
    pub mode: String,
    /// Whether that came after `--`.
    passed_on: bool,
    pub sandbox: Option<Sandbox>,
    /// Whether this machine has one.
    pub could_sandbox: bool,
    /// With a sandbox, what runs outside it.
    pub allowance: Allowance,
}

impl Grant {
    /// None for an agent that only reads.
    pub fn of(role: Role, run: &RunSettings) -> Option<Self> {
        let Role::Worker { checks, let_out } = role else {
            return None;
        };
        let passed = run.passed_mode();
        let mode = match (passed, run.permissions.mode) {
            (Some("manual"), _) => "default",
            (Some(mode), _) => mode,
            (None, PermissionMode::Edits | PermissionMode::Sandbox) => "acceptEdits",
            (None, PermissionMode::Auto) => "auto",
            (None, PermissionMode::All) => BYPASS,
        };
        let allowance = if run.has_sandbox() {
            Allowance::outside_sandbox(let_out, run)
        } else {
            Allowance::of_run(checks, run)
        };
        Some(Self {
            mode: mode.into(),
            passed_on: passed.is_some(),
            sandbox: run.has_sandbox().then(|| Sandbox::new(run, &allowance)),
            could_sandbox: run.permissions.reach.no_sandbox.is_none(),
            allowance,
        })
    }

    /// Adds the way to get another mode to what stands in the way of this one.
    pub fn with_way_out(&self, obstacle: &str) -> String {
        let other = if self.mode == "acceptEdits" && self.sandbox.is_none() {
            "-- --permission-mode default --allowedTools Edit"
        } else {
            "--permissions edits"
        };
        format!("{obstacle}, or go on with `{other}`")
    }

    /// Whether a shell command can be denied for want of a rule.
    pub fn needs_rules(&self) -> bool {
        self.sandbox.is_none() && self.mode != BYPASS
    }

    pub fn arguments(&self) -> Vec<String> {
        // Work in a worktree of Claude Code's own would be neither checked nor committed. The host adds
        // a user's `--disallowedTools` to these.
        let mut words = vec![
            "--disallowedTools",
            "EnterWorktree",
            "Agent(isolation:worktree)",
        ];
        if self.sandbox.is_some() {
            // Managed settings can beat `allowUnsandboxedCommands`, but nothing beats a deny rule.
            words.push("Bash(dangerouslyDisableSandbox:true)");
        }
        let denials = |command| ShellTool::ALL.map(|shell| format!("{shell}({command} *)"));
        let denials: Vec<_> = self.allowance.forbidden.iter().flat_map(denials).collect();
        words.extend(denials.iter().map(String::as_str));
        let mut rules = self.rules();
        rules.retain(|rule| rules::fits_an_option(rule));
        if !rules.is_empty() {
            words.push("--allowedTools");
            words.extend(rules.iter().map(String::as_str));
        }
        if !self.passed_on {
            words.extend(["--permission-mode", &self.mode]);
        }
        words.into_iter().map(String::from).collect()
    }

    /// What only `--settings` can say.
    pub fn settings(&self, request: Request) -> Map<String, Value> {
        let mut settings = Map::new();
        // A subagent whose own file asks for a worktree gets past the rule against that.
        let refusal = json!({"type": "command", "command": NO_WORKTREE});
        settings.insert(
            "hooks".into(),
            json!({"WorktreeCreate": [{"hooks": [refusal]}]}),
        );
        if let Some(sandbox) = &self.sandbox {
            settings.insert("sandbox".into(), sandbox.settings(request));
        }
        let mut rules = self.rules();
        rules.retain(|rule| !rules::fits_an_option(rule));
        // Even with its memory turned off, the host lets an agent write there unasked.
        let memory = super::config_folder().map(|it| it.join("projects"));
        let memory = memory.and_then(|it| rules::absolute_path(it.to_str()?));
        let denied = Vec::from_iter(memory.map(|it| format!("Edit({it}/**)")));
        settings.insert(
            "permissions".into(),
            json!({"allow": rules, "deny": denied}),
        );
        settings
    }

    fn rules(&self) -> Vec<String> {
        // The sandbox alone lets neither a loop nor `NAME=value command` pass.
        if self.sandbox.is_some() {
            return vec![ShellTool::Bash.to_string()];
        }
        rules::of(&self.allowance)
    }

    pub fn shell_access(&self, run: &RunSettings) -> Option<ShellAccess> {
        if let Some(sandbox) = &self.sandbox {
            return Some(ShellAccess::Sandboxed {
                installs: !sandbox.hosts.is_empty(),
                let_out: sandbox.let_out.clone(),
            });
        }
        if self.mode == BYPASS || self.mode == "auto" {
            return None;
        }
        let patterns = self.allowance.patterns.iter();
        let mut patterns: Vec<_> = patterns
            .filter(|pattern| ShellTool::Bash.rule(pattern).is_some())
            .map(ToString::to_string)
            .collect();
        for rule in run.passed_rules() {
            match rules::commands(rule) {
                Some(commands) => patterns.push(commands.into()),
                None if ShellTool::named(rule).is_some() => return None,
                None => {}
            }
        }
        if patterns.iter().any(|pattern| pattern == "*") {
            return None;
        }
        Some(ShellAccess::Only(patterns))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access(mode: PermissionMode, passed_on: &[&str]) -> Option<ShellAccess> {
        let mut run = RunSettings::default();
        run.permissions.mode = mode;
        run.claude_args = passed_on.iter().map(|&word| word.into()).collect();
        Grant::of(Role::worker(&["make test".into()]), &run)?.shell_access(&run)
    }

    #[test]
    fn the_agent_is_told_of_rules_after_the_dashes_too() {
        let passed_on = ["--allowedTools", "Edit,Bash(go vet *)", "--tools", "Bash"];
        let patterns = vec!["make test *".into(), "go vet *".into()];
        assert_eq!(
            access(PermissionMode::Edits, &passed_on),
            Some(ShellAccess::Only(patterns))
        );
    }

    #[test]
    fn a_free_shell_has_no_patterns() {
        assert_eq!(access(PermissionMode::All, &[]), None);
        assert_eq!(
            access(PermissionMode::Edits, &["--allowedTools=Read Bash"]),
            None
        );
        assert_eq!(
            access(PermissionMode::Sandbox, &["--permission-mode=auto"]),
            None
        );
    }
}
