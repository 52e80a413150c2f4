//! `codex exec` as an agent.

use super::stream::Stream;
use crate::agent::{Agent, Decoder, Profile, Request, Role, ShellAccess};
use crate::settings::permissions::PermissionMode;
use crate::settings::{RunSettings, Settings};
use crate::sys::process::Program;

pub struct Codex;

pub const PROFILE: Profile = Profile {
    title: "Codex",
    program: "codex",
    package: "@openai/codex",
    tested: "0.177.3",
    reports_cost: false,
    reports_quota: true,
    has_structured_output: false,
};

impl Agent for Codex {
    fn command(&self, request: Request) -> Program {
        let mut words = vec!["codex", "exec", "--json", "--skip-git-repo-check"];
        words.extend(["-c", "approval_policy=never", "--sandbox"]);
        words.push(
            match (request.role, request.settings.run.permissions.mode) {
                (Role::Reviewer | Role::Planner, _) => "read-only",
                (Role::Worker { .. }, PermissionMode::All) => "danger-full-access",
                (Role::Worker { .. }, _) => "workspace-write",
            },
        );
        if let Some(model) = request.model {
            words.extend(["--model", model]);
        }
        if let Some(earlier) = request.resume {
            words.extend(["resume", &earlier.id]);
        }
        words.push("-");
        Program::Direct(words.into_iter().map(Into::into).collect())
    }

    fn permissions(&self, run: &RunSettings) -> Result<Option<String>, String> {
        match run.permissions.mode {
            PermissionMode::All => Ok(Some(PermissionMode::All.meaning().into())),
            PermissionMode::Auto => Err(
                "Codex has no classifier of Claude Code's\nhint: give --permissions sandbox".into(),
            ),
            _ => Ok(Some(
                "edit files and run any command, inside Codex's sandbox".into(),
            )),
        }
    }

    fn shell_access(&self, settings: &Settings, _: &[String]) -> Option<ShellAccess> {
        (settings.run.permissions.mode != PermissionMode::All).then_some(ShellAccess::Sandboxed)
    }

    fn decoder(&self, request: Request) -> Box<dyn Decoder> {
        Box::new(Stream::new(super::home(), request.resume))
    }

    fn output_suffix(&self, role: Role) -> &'static str {
        match role {
            Role::Worker { .. } => "-codex.jsonl",
            Role::Reviewer => "-codex-review.jsonl",
            Role::Planner => "-codex-draft.jsonl",
        }
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(&PROFILE)
    }
}
