//! Asks Claude Code which permissions would really hold. It gets no prompt, so this costs nothing.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::permissions::Grant;
use crate::agent::Request;
use crate::settings::permissions::BYPASS;
use crate::sys::capture::Tail;
use crate::sys::process::{self, Execution, Order, Program, Watcher};
use crate::text;

/// With this set, the host ignores the mode that it is given.
const SCRUB: &str = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB";
const PATIENCE: Duration = Duration::from_mins(1);
const OUTPUT_KEPT: usize = 8 << 20;

/// Whether anything speaks against just starting the agent. Its first event is checked in any case.
pub fn is_called_for(grant: &Grant) -> bool {
    grant.mode != "acceptEdits" || grant.sandbox.is_some() || scrubs(&Value::Null)
}

fn scrubs(settings: &Value) -> bool {
    let own = std::env::var(SCRUB).unwrap_or_default();
    let value = settings["env"][SCRUB].as_str().unwrap_or(&own);
    !["", "0", "false"].contains(&value)
}

/// Why the worker that these words start would not get what it is granted, and the fix.
pub fn obstacle(grant: &Grant, mut words: Vec<OsString>, request: Request) -> Option<String> {
    let asking = [
        "--input-format",
        "stream-json",
        "--no-session-persistence",
        "--strict-mcp-config",
    ];
    words.splice(1..1, asking.map(OsString::from));
    let questions = ["initialize", "get_settings"].map(|kind| {
        let question =
            json!({"type": "control_request", "request_id": kind, "request": {"subtype": kind}});
        format!("{question}\n")
    });
    let found = Findings::read(run(words, request, questions.concat()));
    found.obstacle(grant).or_else(|| {
        let nested = found.settings["sandbox"]["enableWeakerNestedSandbox"] == true;
        grant.sandbox.as_ref()?;
        bubblewrap_fault(nested, request)
    })
}

/// Why the host runs in the mode `holds`, and the fix. `settings` are its own, where they are known.
pub fn wrong_mode(grant: &Grant, holds: &str, settings: &Value) -> String {
    let is_set = |key: &str| !settings[key].is_null() || !settings["permissions"][key].is_null();
    let why = match grant.mode.as_str() {
        "auto" if is_set("disableAutoMode") => "its settings have disableAutoMode: remove that",
        BYPASS if is_set("disableBypassPermissionsMode") => {
            "its settings have disableBypassPermissionsMode: remove that"
        }
        _ if scrubs(settings) => &format!("{SCRUB} is set: set it to 0"),
        "auto" => "the model or the account has no auto mode: choose another --model",
        _ => &format!("its settings forbid that, or set {SCRUB}: correct them"),
    };
    let holds = text::line(holds, 40);
    format!(
        "Claude Code runs in {holds} mode, not {}, because {why}",
        grant.mode
    )
}

#[derive(Default)]
struct Findings {
    /// The answer to `initialize`.
    session: Value,
    /// From all sources, merged.
    settings: Value,
    startup_failure: Option<String>,
    /// What it said, if it failed.
    complaint: Option<String>,
}

impl Findings {
    fn read(mut output: Output) -> Self {
        let mut found = Self {
            complaint: output.complaint(),
            ..Self::default()
        };
        let stdout = output.stdout.text();
        for line in stdout.lines() {
            let line: Value = serde_json::from_str(line).unwrap_or_default();
            let answer = &line["response"]["response"];
            match line["response"]["request_id"].as_str() {
                Some("initialize") => found.session = answer.clone(),
                Some("get_settings") => found.settings = answer["effective"].clone(),
                _ => {}
            }
            if let Some(reason) = line["startup_failure_reason"].as_str() {
                found.startup_failure = Some(reason.into());
            }
        }
        found
    }

    fn obstacle(&self, grant: &Grant) -> Option<String> {
        if let Some(complaint) = &self.complaint {
            return Some(self.refusal(grant, complaint));
        }
        let holds = self.session["current_permission_mode"].as_str();
        if let Some(holds) = holds.filter(|&holds| holds != grant.mode) {
            return Some(wrong_mode(grant, holds, &self.settings));
        }
        grant.sandbox.as_ref()?;
        // The shell is free in this mode, so no answer is not good enough.
        let confined = self.session["sandbox_enabled"].as_bool();
        match confined.or(self.settings["sandbox"]["enabled"].as_bool()) {
            Some(true) => None,
            Some(false) => Some(
                "managed settings turn Claude Code's sandbox off: ask their administrator".into(),
            ),
            None => {
                Some("Claude Code does not say if its sandbox is on: run `claude update`".into())
            }
        }
    }

    fn refusal(&self, grant: &Grant, complaint: &str) -> String {
        if self.startup_failure.as_deref() == Some("sandbox_required_unavailable") {
            let missing = super::sandbox::bubblewrap::missing_packages();
            return match missing.join(" and ").as_str() {
                "" => format!("Claude Code's sandbox cannot start ({complaint}): put that right"),
                missing => format!("Claude Code's sandbox cannot start: install {missing}"),
            };
        }
        if grant.mode == BYPASS && complaint.contains("root") {
            return "Claude Code does not skip permissions for root: run as another user".into();
        }
        format!("Claude Code cannot start ({complaint}): correct its settings or options")
    }
}

/// The host only looks whether bubblewrap is installed. Where it may not make namespaces, as in
/// most containers, the agent would start and have every command fail.
fn bubblewrap_fault(nested: bool, request: Request) -> Option<String> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let own_proc = if nested { "" } else { "--proc /proc" };
    let line = format!("bwrap --ro-bind / / --unshare-net --unshare-pid {own_proc} true");
    let words = line.split_whitespace().map(OsString::from).collect();
    let complaint = run(words, request, String::new()).complaint()?;
    Some(format!(
        "Claude Code's sandbox cannot run commands here ({complaint}): let bubblewrap make namespaces"
    ))
}

struct Output {
    stdout: Tail,
    stderr: Tail,
    started: Instant,
    code: Option<i32>,
}

impl Output {
    fn complaint(&mut self) -> Option<String> {
        match self.code {
            Some(0) => None,
            Some(_) => Some(text::line(&self.stderr.text(), 400)),
            None => Some("it gave no answer".into()),
        }
    }
}

fn run(words: Vec<OsString>, request: Request, input: String) -> Output {
    let mut output = Output {
        stdout: Tail::new(OUTPUT_KEPT),
        stderr: Tail::new(2000),
        started: Instant::now(),
        code: None,
    };
    let job = Execution {
        program: Program::Direct(words),
        dir: request.dir.into(),
        env: request.env,
        input,
    };
    output.code = process::run(job, &mut output).ok().flatten();
    output
}

impl Watcher for Output {
    const MERGED: bool = false;

    fn output(&mut self, bytes: &[u8], stderr: bool) {
        if stderr {
            self.stderr.push(bytes);
        } else {
            self.stdout.push(bytes);
        }
    }

    fn order(&mut self) -> Order {
        if self.started.elapsed() > PATIENCE {
            Order::Stop
        } else {
            Order::GoOn
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::RunSettings;
    use crate::settings::permissions::PermissionMode;

    fn obstacle_to_sandbox(session: Value) -> String {
        let mut run = RunSettings::default();
        run.permissions.mode = PermissionMode::Sandbox;
        let found = Findings {
            session,
            ..Findings::default()
        };
        let grant = Grant::of(crate::agent::Role::worker(&[]), &run).unwrap();
        found.obstacle(&grant).unwrap()
    }

    #[test]
    fn a_sandbox_that_managed_settings_turn_off_is_an_obstacle() {
        let session = json!({"current_permission_mode": "acceptEdits", "sandbox_enabled": false});
        assert!(obstacle_to_sandbox(session).starts_with("managed settings"));
    }

    #[test]
    fn a_sandbox_is_not_taken_on_trust() {
        assert!(obstacle_to_sandbox(Value::Null).contains("claude update"));
    }
}
