//! `opencode run` as an agent.

mod config;
mod permissions;
mod stream;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, process};

use anyhow::Result;

use self::stream::OpenCodeStream;
use super::{Agent, Decoder, Profile, Request, Role, ShellAccess};
use crate::settings::RunSettings;
use crate::sys::file;
use crate::sys::process::Program;

pub struct OpenCode;

const PROFILE: Profile = Profile {
    title: "OpenCode",
    program: "opencode",
    package: "opencode-ai",
    tested: "1.19.5",
    reports_cost: true,
    reports_quota: false,
    has_structured_output: false,
};
const PLUGIN: &str = include_str!("retries.mjs");
const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

impl Agent for OpenCode {
    fn command(&self, request: Request) -> Program {
        Program::Direct(words(PROFILE.program.into(), request))
    }

    fn installed_command(&self, request: Request) -> Result<Program> {
        let program = PROFILE.locate()?;
        file::replace(&plugin_path(request), PLUGIN.as_bytes())?;
        Ok(Program::Direct(words(program.into(), request)))
    }

    fn environment(&self, request: Request) -> Vec<(String, String)> {
        let config = config::content(
            users_config().unwrap_or_default(),
            &agent_name(),
            &permissions::rules(request.role, &request.settings.run),
            &plugin_path(request),
        );
        vec![
            // It works there, whatever its working directory is.
            ("PWD".into(), request.dir.display().to_string()),
            (CONFIG_VARIABLE.into(), config),
        ]
    }

    fn permissions(&self, run: &RunSettings) -> Result<Option<String>, String> {
        permissions::meaning(run.permissions.unconfined_mode())
            .map(|meaning| Some(run.permissions.with_tools(meaning)))
    }

    fn obstacle(&self, _: Request) -> Option<String> {
        let error = users_config().err()?;
        Some(format!(
            "ralph cannot add its settings to {CONFIG_VARIABLE} ({error})\n\
             hint: make it a plain JSON object, or move it to a file that OPENCODE_CONFIG names"
        ))
    }

    fn shell_access(&self, run: &RunSettings, role: Role) -> Option<ShellAccess> {
        permissions::shell_access(run, role)
    }

    fn decoder(&self, request: Request) -> Box<dyn Decoder> {
        let allowance = request.role.allowance(&request.settings.run);
        Box::new(OpenCodeStream::new(allowance, request.budget.is_some()))
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(&PROFILE)
    }
}

fn words(program: OsString, request: Request) -> Vec<OsString> {
    let mut words = vec![program];
    // A title saves a request whose cost is not reported. Only the log says that a model is
    // unknown.
    let fixed = "run --format json --title ralph --print-logs --log-level ERROR";
    words.extend(fixed.split(' ').map(OsString::from));
    words.push(format!("--agent={}", agent_name()).into());
    if permissions::is_unbounded(request.role, &request.settings.run) {
        words.push("--auto".into());
    }
    if let Some(model) = request.model {
        words.push(format!("--model={model}").into());
    }
    if let Some(earlier) = request.resume {
        words.push(format!("--session={}", earlier.id).into());
    }
    words
}

/// An agent's own rules beat all others, but a project's settings are merged into those of an
/// agent with the same name. So the name is one that no project has.
fn agent_name() -> String {
    format!("ralph-{}", process::id())
}

fn plugin_path(request: Request) -> PathBuf {
    let path = request.file("-opencode-plugin.mjs");
    // An absolute stem takes the folder's place.
    request.dir.join(path)
}

fn users_config() -> serde_json::Result<config::Sections> {
    match env::var(CONFIG_VARIABLE) {
        Ok(content) if !content.trim().is_empty() => serde_json::from_str(&content),
        _ => Ok(config::Sections::new()),
    }
}
