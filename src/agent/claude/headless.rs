//! `claude -p` as an agent.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value};

use super::permissions::Grant;
use super::sandbox::{self, placeholders};
use super::stream::ClaudeStream;
use super::{command, overlay, probe};
use crate::agent::{Agent, Decoder, Profile, Request, Role, ShellAccess};
use crate::settings::permissions::PermissionMode;
use crate::settings::{RunSettings, Settings};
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
        let mut run = RunSettings::default();
        run.permissions.mode = mode;
        obstacle_in(run, dir)
    }

    /// What this machine lacks for a sandbox, as far as that shows without running anything.
    pub fn lacks_sandbox() -> Option<String> {
        if cfg!(windows) {
            return Some("Claude Code's sandbox needs WSL 2".into());
        }
        let missing = sandbox::bubblewrap::missing_packages().join(" and ");
        (!missing.is_empty()).then(|| format!("For a sandbox, install {missing}"))
    }

    /// What keeps the sandbox of this run from working, and the fix. A Claude Code that is missing
    /// fails the run for that reason.
    pub fn sandbox_obstacle(run: &RunSettings, dir: &Path) -> Option<String> {
        Self::lacks_sandbox().or_else(|| {
            command::locate().ok()?;
            obstacle_in(run.clone(), dir)
        })
    }
}

fn obstacle_in(run: RunSettings, dir: &Path) -> Option<String> {
    let scratch = match tempfile::tempdir() {
        Ok(scratch) => scratch,
        Err(error) => return Some(error.to_string()),
    };
    let request = Request {
        role: Role::worker(&[]),
        prompt: "",
        resume: None,
        model: None,
        budget: None,
        dir,
        env: &[],
        output_stem: &scratch.path().join("0"),
        settings: &Settings {
            run,
            ..Settings::default()
        },
    };
    obstacle(&grant(request)?, request)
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

    fn environment(&self, request: Request) -> Vec<(String, String)> {
        // The person's own sessions would read what an unattended agent had noted there.
        let mut variables = vec![("CLAUDE_CODE_DISABLE_AUTO_MEMORY".into(), "1".into())];
        if grant(request).is_some_and(|grant| grant.sandbox.is_some()) {
            variables.extend(
                request
                    .settings
                    .run
                    .permissions
                    .reach
                    .variables
                    .iter()
                    .cloned(),
            );
        }
        variables
    }

    /// The host would run a prompt that starts with a slash as a command, and ask no model.
    fn escape(&self, prompt: String, request: Request) -> String {
        match prompt.strip_prefix('/') {
            Some(rest) if !is_own_command(rest, request.dir) => format!("\n{prompt}"),
            _ => prompt,
        }
    }

    fn shell_access(&self, run: &RunSettings, role: Role) -> Option<ShellAccess> {
        Grant::of(role, run)?.shell_access(run)
    }

    fn prepare(&self, request: Request) {
        self.tidy(request);
        if let Some(sandbox) = grant(request).and_then(|grant| grant.sandbox) {
            // Inside, nothing can make a cache that is missing.
            file::make_folders(&sandbox.caches);
            if cfg!(target_os = "linux") {
                placeholders::make(request.dir);
            }
        }
    }

    fn tidy(&self, request: Request) {
        if grant(request).is_some() {
            placeholders::remove(request.dir);
        }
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
    Grant::of(request.role, &request.settings.run)
}

fn own_settings(request: Request) -> Map<String, Value> {
    grant(request).map_or_else(Map::new, |grant| grant.settings(request))
}

/// Whether the text starts with the name of a command or a skill that the person has written or
/// installed. Those do go on to the model.
fn is_own_command(text: &str, dir: &Path) -> bool {
    let name = text.split_whitespace().next().unwrap_or_default();
    let is_name = |part: &str| !part.is_empty() && !part.contains(['/', '.']);
    if let Some((plugin, command)) = name.split_once(':') {
        return is_name(plugin) && is_name(command);
    }
    let folders = dir.ancestors().map(|it| it.join(".claude"));
    let mut folders = folders.chain(super::config_folder());
    let files = [
        format!("commands/{name}.md"),
        format!("skills/{name}/SKILL.md"),
    ];
    is_name(name) && folders.any(|folder| files.iter().any(|it| folder.join(it).exists()))
}

fn obstacle(grant: &Grant, request: Request) -> Option<String> {
    let mut ours = grant.settings(request);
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
