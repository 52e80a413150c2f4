//! GitHub's Copilot CLI as an agent.

mod permissions;
mod stream;
#[cfg(test)]
mod tests;
mod usage;

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use self::stream::CopilotStream;
use self::usage::CopilotUsage;
use super::{Agent, Decoder, Profile, Request, Role, ShellAccess};
use crate::settings::RunSettings;
use crate::sys::file;
use crate::sys::process::Program;

pub struct Copilot;

const PROFILE: Profile = Profile {
    title: "Copilot CLI",
    program: "copilot",
    package: "@github/copilot",
    tested: "1.0.102",
    reports_cost: false,
    reports_quota: false,
    has_structured_output: false,
};

impl Agent for Copilot {
    fn command(&self, request: Request) -> Program {
        Program::Direct(words(PROFILE.program.into(), request))
    }

    /// Copilot names its session only as it exits, which is too late to follow what it spends. So
    /// ralph chooses the name, and leaves it for the decoder.
    fn installed_command(&self, request: Request) -> Result<Program> {
        let mut words = words(PROFILE.locate()?.into(), request);
        if request.resume.is_none() {
            let id = new_uuid();
            file::replace(&session_path(request), id.as_bytes())?;
            words.push(format!("--session-id={id}").into());
        }
        Ok(Program::Direct(words))
    }

    /// The user's own value would undo the mode.
    fn environment(&self, _: Request) -> Vec<(String, String)> {
        vec![("COPILOT_ALLOW_ALL".into(), "false".into())]
    }

    fn permissions(&self, run: &RunSettings) -> Result<Option<String>, String> {
        permissions::meaning(run).map(|meaning| Some(run.permissions.with_tools(meaning)))
    }

    fn shell_access(&self, run: &RunSettings, role: Role) -> Option<ShellAccess> {
        permissions::shell_access(run, role)
    }

    fn decoder(&self, request: Request) -> Box<dyn Decoder> {
        let session = match request.resume {
            Some(earlier) => earlier.id.clone(),
            None => fs::read_to_string(session_path(request)).unwrap_or_default(),
        };
        let usage = CopilotUsage::from_now_on(usage::log_of(&session));
        let allowance = request.role.allowance(&request.settings.run);
        Box::new(CopilotStream::new(session, usage, allowance))
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(&PROFILE)
    }
}

fn words(program: OsString, request: Request) -> Vec<OsString> {
    let mut words = vec![program];
    words.extend(["--output-format=json", "--no-ask-user"].map(OsString::from));
    let permitting = permissions::arguments(request.role, &request.settings.run);
    words.extend(permitting.into_iter().map(OsString::from));
    if let Some(model) = request.model {
        words.push(format!("--model={model}").into());
    }
    if let Some(earlier) = request.resume {
        words.push(format!("--resume={}", earlier.id).into());
    }
    words
}

fn session_path(request: Request) -> PathBuf {
    request.file("-copilot-session.txt")
}

fn new_uuid() -> String {
    let hex = |length| -> String { (0..length).map(|_| fastrand::digit(16)).collect() };
    format!("{}-{}-4{}-8{}-{}", hex(8), hex(4), hex(3), hex(3), hex(12))
}
