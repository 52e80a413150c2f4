//! Gemini CLI as an agent.

mod event;
mod failure;
mod policy;
mod prompt;
mod session;
mod stream;
#[cfg(test)]
mod tests;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use self::policy::Policy;
use self::stream::GeminiStream;
use super::{Agent, Decoder, Profile, Request, Role, ShellAccess};
use crate::settings::RunSettings;
use crate::settings::permissions::PermissionMode;
use crate::sys::file;
use crate::sys::process::Program;

pub struct Gemini;

const PROFILE: Profile = Profile {
    title: "Gemini CLI",
    program: "gemini",
    package: "@google/gemini-cli",
    tested: "0.72.0",
    reports_cost: false,
    reports_quota: false,
    has_structured_output: false,
};

impl Agent for Gemini {
    fn command(&self, request: Request) -> Program {
        Program::Direct(words(PROFILE.program.into(), request))
    }

    fn installed_command(&self, request: Request) -> Result<Program> {
        let program = PROFILE.locate()?;
        let run = &request.settings.run;
        let rules = Policy::of(request.role, run).to_toml(&crate::agent::allowance::forbidden(run));
        file::replace(&policy_path(request), rules.as_bytes())?;
        Ok(Program::Direct(words(program.into(), request)))
    }

    /// Its launcher would pass a signal on, and at a second one it exits without ending its
    /// command.
    fn environment(&self, _: Request) -> Vec<(String, String)> {
        vec![("GEMINI_CLI_NO_RELAUNCH".into(), "true".into())]
    }

    fn escape(&self, prompt: String, _: Request) -> String {
        prompt::escape(&prompt)
    }

    fn permissions(&self, run: &RunSettings) -> Result<Option<String>, String> {
        let meaning = match run.permissions.unconfined_mode() {
            PermissionMode::Edits => {
                "edit files (not build files, such as package.json), run the checks, read with git"
            }
            PermissionMode::All => {
                "any command, unasked and unconfined; \
                 its editor refuses build files, such as package.json"
            }
            mode @ (PermissionMode::Sandbox | PermissionMode::Auto) => {
                return Err(format!(
                    "ralph cannot give Gemini CLI --permissions {mode}\n\
                     hint: give --permissions edits and name its commands with --allow, \
                     or --permissions all in a container"
                ));
            }
        };
        Ok(Some(run.permissions.with_tools(meaning)))
    }

    /// Gemini CLI splits the path of a policy at commas, and runs without one that it cannot find.
    fn obstacle(&self, request: Request) -> Option<String> {
        let path = policy_path(request);
        path.to_string_lossy().contains(',').then(|| {
            format!(
                "Gemini CLI cannot read its permissions from a path with a comma: {}\n\
                 hint: set RALPH_HOME to a folder without one",
                path.display()
            )
        })
    }

    fn shell_access(&self, run: &RunSettings, role: Role) -> Option<ShellAccess> {
        Policy::of(role, run).shell_access()
    }

    fn decoder(&self, request: Request) -> Box<dyn Decoder> {
        let policy = Policy::of(request.role, &request.settings.run);
        Box::new(GeminiStream::new(policy, home()))
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(&PROFILE)
    }
}

fn words(program: OsString, request: Request) -> Vec<OsString> {
    let policy = Policy::of(request.role, &request.settings.run);
    let mut words = vec![program];
    // A new worktree is a folder that nobody has trusted yet.
    words.extend(["--output-format", "stream-json", "--skip-trust"].map(OsString::from));
    words.extend(["--approval-mode", policy.approval_mode()].map(OsString::from));
    words.extend(["--policy".into(), policy_path(request).into()]);
    if matches!(policy, Policy::ReadOnly) {
        // No server of this name exists, so none is started.
        words.push("--allowed-mcp-server-names=ralph-allows-none".into());
    } else if let Some(home) = home() {
        // `--policy` takes the place of the user's own rules, unless it names them too.
        words.extend(["--policy".into(), home.join("policies").into()]);
    }
    if let Some(model) = request.model {
        words.push(format!("--model={model}").into());
    }
    if let Some(earlier) = request.resume {
        words.push(format!("--resume={}", earlier.id).into());
    }
    words
}

/// Outside the project, where a worker cannot edit it.
fn policy_path(request: Request) -> PathBuf {
    request.file(match request.role {
        Role::Worker { .. } => "-policy.toml",
        Role::Reviewer | Role::Planner => "-read-only.toml",
    })
}

/// The folder of the user's settings and sessions.
fn home() -> Option<PathBuf> {
    let moved = env::var_os("GEMINI_CLI_HOME").filter(|path| !path.is_empty());
    let parent = moved.map(PathBuf::from).or_else(env::home_dir)?;
    Some(parent.join(".gemini"))
}
