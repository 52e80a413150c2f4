//! `codex exec` as an agent.

use std::ffi::OsString;

use anyhow::Result;

use super::stream::CodexStream;
use super::{probe, reader, sandbox};
use crate::agent::{Agent, Decoder, Profile, Request, Role, ShellAccess};
use crate::settings::RunSettings;
use crate::settings::permissions::PermissionMode;
use crate::sys::file;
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
        Program::Direct(words("codex".into(), None, request))
    }

    fn prepare(&self, request: Request) {
        file::make_folders(&request.settings.run.permissions.reach.caches);
    }

    fn installed_command(&self, request: Request) -> Result<Program> {
        let program = PROFILE.locate()?.into();
        let servers = match request.role {
            Role::Worker { .. } => None,
            Role::Reviewer | Role::Planner => Some(reader::without_servers(request)?),
        };
        Ok(Program::Direct(words(program, servers.as_deref(), request)))
    }

    fn permissions(&self, run: &RunSettings) -> Result<Option<String>, String> {
        let mode = run.permissions.mode;
        let meaning = match mode {
            _ if run.permissions.wants_sandbox() => {
                "edit files, and run any command inside Codex's sandbox, which reaches \
                 the project's registries; outside it, only what your Codex rules allow"
            }
            PermissionMode::Edits | PermissionMode::Sandbox => {
                "edit files, and run any command inside Codex's sandbox; \
                 outside it, only what your Codex rules allow"
            }
            PermissionMode::Auto => {
                "any command inside Codex's sandbox; \
                 outside it, whatever Codex's automatic review approves"
            }
            PermissionMode::All => mode.meaning(),
        };
        if mode == PermissionMode::All || run.permissions.allow.is_empty() {
            return Ok(Some(meaning.into()));
        }
        Ok(Some(format!(
            "{meaning} (--allow lets nothing out of the sandbox)"
        )))
    }

    fn obstacle(&self, request: Request) -> Option<String> {
        let is_worker = matches!(request.role, Role::Worker { .. });
        if is_worker && request.settings.run.permissions.mode == PermissionMode::All {
            return None;
        }
        probe::sandbox_fault(request)
    }

    fn environment(&self, request: Request) -> Vec<(String, String)> {
        request.settings.run.permissions.reach.variables.clone()
    }

    fn shell_access(&self, run: &RunSettings, _: Role) -> Option<ShellAccess> {
        let permissions = &run.permissions;
        let is_confined = matches!(
            permissions.mode,
            PermissionMode::Edits | PermissionMode::Sandbox
        );
        is_confined.then(|| ShellAccess::Sandboxed {
            installs: !permissions.reach.hosts.is_empty(),
            let_out: Vec::new(),
        })
    }

    fn decoder(&self, request: Request) -> Box<dyn Decoder> {
        Box::new(CodexStream::new(super::home(), request.resume))
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(&PROFILE)
    }
}

fn words(program: OsString, setting: Option<&str>, request: Request) -> Vec<OsString> {
    let mut words = vec!["exec", "--json", "--skip-git-repo-check"];
    // Without a network it would retry for ever, and never be idle.
    let mut settings = vec!["features.unbounded_connection_retries=false"];
    settings.extend(setting);
    let permissions = &request.settings.run.permissions;
    let profile = sandbox::settings(request);
    match (request.role, permissions.mode) {
        (Role::Reviewer | Role::Planner, _) => {
            words.extend(reader::OPTIONS);
            settings.extend(reader::SETTINGS);
        }
        (Role::Worker { .. }, _) if permissions.wants_sandbox() => {
            settings.extend(profile.iter().map(String::as_str));
        }
        (Role::Worker { .. }, PermissionMode::Edits | PermissionMode::Sandbox) => {
            words.extend(["--sandbox", "workspace-write"]);
            settings.push("approval_policy=never");
        }
        (Role::Worker { .. }, PermissionMode::Auto) => words.push("--approve-for-me"),
        (Role::Worker { .. }, PermissionMode::All) => {
            words.push("--dangerously-bypass-approvals-and-sandbox");
        }
    }
    words.extend(settings.into_iter().flat_map(|setting| ["-c", setting]));
    if let Some(model) = request.model {
        words.extend(["--model", model]);
    }
    if let Some(earlier) = request.resume {
        words.extend(["resume", &earlier.id]);
    }
    words.push("-");
    let mut command = vec![program];
    command.extend(words.into_iter().map(OsString::from));
    command
}
