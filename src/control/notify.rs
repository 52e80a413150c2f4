//! `--notify`. Nothing that it does matters to the loop.

use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use clap::ValueEnum;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::with_activity;
use crate::report::status::StatusView;
use crate::settings::Occasion;
use crate::store::{Home, Loop, Status};
use crate::sys::capture::capture;
use crate::sys::platform;
use crate::sys::process::{Execution, Order, Program};

/// The first argument of a process that only notifies. The loop's id and the occasion follow.
pub const NOTIFIER: &str = "__notify";
const TIMEOUT: Duration = Duration::from_secs(10);
const LONG_WAIT: SignedDuration = SignedDuration::from_mins(5);

/// What the command reads.
#[derive(Serialize)]
struct Notification<'a> {
    event: Occasion,
    #[serde(flatten)]
    status: StatusView<'a>,
}

pub fn is_long_wait(until: Timestamp, now: Timestamp) -> bool {
    until.duration_since(now) >= LONG_WAIT
}

/// None unless the person wants to hear of this.
fn command(stored: &Loop, occasion: Occasion) -> Option<String> {
    let settings = stored.settings().ok()?;
    if occasion != Occasion::End && !settings.notify_on.contains(&occasion) {
        return None;
    }
    settings.notify
}

/// Runs the command for a loop that has ended, if one was given, and waits for it.
pub fn notify(stored: &Loop, status: &Status) {
    run_command(stored, status, Occasion::End);
}

fn run_command(stored: &Loop, status: &Status, occasion: Occasion) {
    let Some(command) = command(stored, occasion) else {
        return;
    };
    let notification = Notification {
        event: occasion,
        status: StatusView::of(status, Timestamp::now()),
    };
    let env = [
        ("RALPH_LOOP_ID".into(), stored.id.clone()),
        ("RALPH_ITERATION".into(), status.iteration.to_string()),
    ];
    let job = Execution {
        program: Program::Shell(command),
        dir: status.about.dir.clone(),
        env: &env,
        input: serde_json::to_string(&notification).unwrap_or_default() + "\n",
    };
    let (exit, output) = capture(job, TIMEOUT, &|| Order::GoOn);
    tracing::debug!("--notify ended with {exit:?}: {output}");
}

/// Leaves the command to a process that outlives this one, which may be killed at any moment and
/// must not be held up.
pub fn notify_detached(stored: &Loop, occasion: Occasion) {
    if command(stored, occasion).is_some()
        && let Err(error) = spawn_notifier(stored, occasion)
    {
        tracing::debug!("cannot start --notify: {error}");
    }
}

fn spawn_notifier(stored: &Loop, occasion: Occasion) -> io::Result<()> {
    let mut command = Command::new(crate::sys::own_program::path()?);
    command.args([NOTIFIER, &stored.id, &occasion.to_string()]);
    // The host waits for whoever holds a hook's pipes.
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    platform::shield(&mut command);
    let mut child = command.spawn()?;
    // A run lives on, and would collect zombies.
    std::thread::Builder::new().spawn(move || child.wait())?;
    Ok(())
}

/// The other side of [`notify_detached`].
pub fn run_notifier(id: &str, occasion: &str) -> anyhow::Result<()> {
    let occasion = Occasion::from_str(occasion, false).map_err(anyhow::Error::msg)?;
    let stored = Home::locate()?.get(id);
    if let Some(record) = stored.read()? {
        run_command(&stored, &with_activity(&stored, record.status), occasion);
    }
    Ok(())
}
