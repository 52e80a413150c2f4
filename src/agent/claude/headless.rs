//! `claude -p` as an agent.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value};

use super::permissions::Grant;
use super::stream::ClaudeStream;
use super::{command, overlay, probe};
use crate::agent::{Agent, Decoder, Profile, Request, Role, ShellAccess};
use crate::settings::Settings;
use crate::settings::permissions::PermissionMode;
use crate::sys::file;
use crate::sys::process::{Program, StopSignal};

pub struct ClaudeCode;

pub const PROFILE: Profile = Profile {
    title: "Claude Code",
    program: "claude",
    package: "@anthropic-ai/claude-code",
    tested: "2.1.358",
    reports_cost: true,
    reports_quota: true,
    has_structured_output: true,
};

impl ClaudeCode {
    /// What keeps a mode from working in this folder, with the default model, and the fix.
    pub fn obstacle_to(mode: PermissionMode, dir: &Path) -> Option<String> {
        let mut settings = Settings::default();
        settings.run.permissions.mode = mode;
        let request = Request {
            role: Role::Worker { checks: &[] },
            prompt: "",
            resume: None,
            model: None,
            budget: None,
            dir,
            env: &[],
            output_stem: dir,
            settings: &settings,
        };
        obstacle(&Grant::new(&settings.run, &[]), request)
    }
}

impl Agent for ClaudeCode {
    fn command(&self, request: Request) -> Program {
        let mut words = words("claude".into(), request);
        let ours = own_settings(request);
        if !ours.is_empty() {
            let theirs = overlay::take_settings(&mut words);
            let ours = Value::Object(ours).to_string();
            let both = match theirs {
                Some(theirs) => format!("{theirs} + {ours}"),
                None => ours,
            };
            overlay::put_settings(&mut words, both.into());
        }
        Program::Direct(words)
    }

    fn installed_command(&self, request: Request) -> Result<Program> {
        let words = words(command::locate()?.into(), request);
        let ours = own_settings(request);
        with_settings(words, ours, request, "-settings.json").map(Program::Direct)
    }

    fn obstacle(&self, request: Request) -> Option<String> {
        let grant = grant(request).filter(probe::is_called_for)?;
        Some(grant.with_way_out(&obstacle(&grant, request)?))
    }

    fn shell_access(&self, settings: &Settings, checks: &[String]) -> Option<ShellAccess> {
        Grant::new(&settings.run, checks).shell_access(&settings.run.claude_args)
    }

    fn decoder(&self, request: Request) -> Box<dyn Decoder> {
        Box::new(ClaudeStream::answering(request).granted(grant(request)))
    }

    /// Only after SIGINT does it report its cost.
    fn stop_signal(&self) -> StopSignal {
        StopSignal::Interrupt
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(&PROFILE)
    }
}

/// None for an agent that only reads.
fn grant(request: Request) -> Option<Grant> {
    match request.role {
        Role::Worker { checks } => Some(Grant::new(&request.settings.run, checks)),
        Role::Reviewer | Role::Planner => None,
    }
}

fn own_settings(request: Request) -> Map<String, Value> {
    grant(request).map_or_else(Map::new, |grant| grant.settings())
}

fn obstacle(grant: &Grant, request: Request) -> Option<String> {
    let mut ours = grant.settings();
    // A question is no session, and a user's hooks should not take it for one.
    ours.insert("disableAllHooks".into(), true.into());
    let words = command::locate().and_then(|claude| {
        with_settings(words(claude.into(), request), ours, request, "-probe.json")
    });
    match words {
        Ok(words) => probe::obstacle(grant, words, request),
        Err(error) => Some(error.to_string()),
    }
}

fn words(executable: OsString, request: Request) -> Vec<OsString> {
    let run = &request.settings.run;
    let arguments = command::arguments(request.role, request.model, request.budget, run);
    let mut words = vec![executable];
    if let Some(earlier) = request.resume {
        words.extend(["--resume", &earlier.id].map(OsString::from));
    }
    words.extend(arguments.into_iter().map(OsString::from));
    words
}

/// Gives the command these settings too. `suffix` names the file that this may take.
fn with_settings(
    mut words: Vec<OsString>,
    ours: Map<String, Value>,
    request: Request,
    suffix: &str,
) -> Result<Vec<OsString>> {
    if ours.is_empty() {
        return Ok(words);
    }
    let value = match overlay::take_settings(&mut words) {
        None => Value::Object(ours).to_string().into(),
        // A user's settings can hold keys, which other users could read in a command line.
        Some(theirs) => {
            let merged = overlay::merged(&theirs, ours, request.dir)?;
            let path = request.file(suffix);
            file::replace(&path, merged.to_string().as_bytes())?;
            path.into()
        }
    };
    overlay::put_settings(&mut words, value);
    Ok(words)
}
