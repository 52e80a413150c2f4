//! `--notify`. Nothing that it does matters to the loop.

use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use jiff::Timestamp;

use crate::report::status::View;
use crate::store::{Home, Loop, Status};
use crate::sys::capture::capture;
use crate::sys::platform;
use crate::sys::process::{Job, Order, Program};

/// The first argument of a process that only notifies. The second is the loop's id.
pub const NOTIFIER: &str = "__notify";
const TIMEOUT: Duration = Duration::from_secs(10);

fn command(stored: &Loop) -> Option<String> {
    stored.settings().ok()?.notify
}

/// Runs the command, if one was given, and waits for it.
pub fn notify(stored: &Loop, status: &Status) {
    let Some(command) = command(stored) else {
        return;
    };
    let view = View::of(status, Timestamp::now());
    let env = [
        ("RALPH_LOOP_ID", stored.id.clone()),
        ("RALPH_ITERATION", status.iteration.to_string()),
    ];
    let job = Job {
        program: Program::Shell(command),
        dir: status.about.dir.clone(),
        env: &env,
        input: serde_json::to_string(&view).unwrap_or_default() + "\n",
    };
    let (exit, output) = capture(job, TIMEOUT, &|| Order::GoOn);
    tracing::debug!("--notify ended with {exit:?}: {output}");
}

/// Leaves the command to a process that outlives this one, which may be killed at any moment.
pub fn notify_detached(stored: &Loop) {
    if command(stored).is_some()
        && let Err(error) = spawn_notifier(stored)
    {
        tracing::debug!("cannot start --notify: {error}");
    }
}

fn spawn_notifier(stored: &Loop) -> io::Result<()> {
    let mut command = Command::new(platform::own_program()?);
    command.args([NOTIFIER, &stored.id]);
    // The host waits for whoever holds a hook's pipes.
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    platform::shield(&mut command);
    command.spawn().map(drop)
}

/// The other side of [`notify_detached`].
pub fn run_notifier(id: &str) -> anyhow::Result<()> {
    let stored = Home::locate()?.get(id);
    if let Some(record) = stored.read()? {
        notify(&stored, &record.status);
    }
    Ok(())
}
