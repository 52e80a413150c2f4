//! A run that outlives whoever started it.
//!
//! The caller starts ralph again, and reads what that process prints. If the start is refused, the
//! process ends. Otherwise it sends [`STARTED`] and the loop's id, and turns to a file.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::error;
use crate::judge::State;
use crate::report::lines;
use crate::store::journal::{self, Event};
use crate::store::{Home, Loop};
use crate::sys::platform;
use crate::{hint, text};

/// No message has this byte, since all are made plain.
const STARTED: u8 = 0;

/// How long the caller waits for a run to try its worktree.
const PATIENCE: Duration = Duration::from_mins(1);

pub struct DetachedStart {
    /// None if no run was started, which with code 0 means that none was needed.
    pub id: Option<String>,
    pub said: String,
    pub code: u8,
}

/// ralph, set to run this subcommand as the detached process.
pub fn command(subcommand: &str, arguments: impl Iterator<Item = OsString>) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([subcommand, "--detached"]).args(arguments);
    Ok(command)
}

/// Returns once the run is under way, or its process has ended. `prompt` is its stdin.
pub fn start(mut command: Command, prompt: &str) -> Result<DetachedStart> {
    let mut input = tempfile::tempfile()?;
    input.write_all(prompt.as_bytes())?;
    input.rewind()?;
    let (output, output_end) = io::pipe()?;
    command
        .stdin(input)
        .stdout(output_end.try_clone()?)
        .stderr(output_end);
    platform::detach(&mut command);
    let mut child = command.spawn().context("cannot start the run")?;
    drop(command);

    let mut output = BufReader::new(output);
    let mut said = Vec::new();
    output.read_until(STARTED, &mut said)?;
    let started = said.pop_if(|last| *last == STARTED).is_some();
    let said = String::from_utf8_lossy(&said).trim_end().to_owned();
    if !started {
        let code = child.wait()?.code().and_then(|code| code.try_into().ok());
        return Ok(DetachedStart {
            id: None,
            said,
            code: code.unwrap_or(1),
        });
    }
    let mut start = DetachedStart {
        id: output.lines().next().transpose()?,
        said,
        code: 0,
    };
    if let Some(id) = &start.id {
        let stored = Home::locate()?.get(id);
        await_tryout(&stored, &mut start, || matches!(child.try_wait(), Ok(None)))?;
    }
    Ok(start)
}

/// Waits a while for a run to try its worktree, and adds what came of that to the start.
fn await_tryout(
    stored: &Loop,
    start: &mut DetachedStart,
    mut is_alive: impl FnMut() -> bool,
) -> Result<()> {
    let has_worktree = stored
        .read()?
        .is_some_and(|it| it.status.about.worktree.is_some());
    if !has_worktree {
        return Ok(());
    }
    let deadline = Instant::now() + PATIENCE;
    let mut tryout = Tryout::default();
    let mut offset = 0;
    let mut is_waiting = true;
    while is_waiting {
        std::thread::sleep(Duration::from_millis(50));
        is_waiting = is_alive() && Instant::now() < deadline;
        offset = journal::read(&stored.journal(), offset, |entry| tryout.take(entry.event))?;
        is_waiting &= !tryout.has_passed && !tryout.has_failed;
    }
    let mut lines = vec![std::mem::take(&mut start.said)];
    if tryout.has_failed
        && let Some(record) = stored.read()?
    {
        lines = vec![lines::ending(&record.status)];
        start.id = None;
        start.code = error::MISTAKE;
    } else if tryout.has_passed {
        lines.extend(tryout.notices);
    } else {
        lines.push(format!(
            "Its worktree is still being tried. If that fails, `ralph status {}` says why.",
            stored.id
        ));
    }
    start.said = hint::pasteable(&text::plain(&lines.join("\n")));
    Ok(())
}

/// What the journal says of the time from a run's latest start to its first attempt.
#[derive(Default)]
struct Tryout {
    has_passed: bool,
    has_failed: bool,
    notices: Vec<String>,
}

impl Tryout {
    fn take(&mut self, event: Event) {
        match event {
            Event::Started(_) | Event::Resumed { .. } => *self = Self::default(),
            _ if self.has_passed => {}
            Event::Notice { text } => self.notices.push(text),
            Event::Ended(ending) if ending.state == State::Failed => self.has_failed = true,
            Event::Checked { .. }
            | Event::Began(_)
            | Event::Iteration(_)
            | Event::Waiting { .. }
            | Event::Ended(_) => self.has_passed = true,
            _ => {}
        }
    }
}

/// The run's side of [`start`]. It fails if the caller was interrupted, so that no run goes on
/// unannounced.
pub(super) fn release_caller(stored: &Loop, opening: &str) -> Result<()> {
    let (path, file) = super::run_log::open(stored)?;
    let id = &stored.id;
    let directions = format!(
        "Output: {}\nTo watch it: ralph watch {id}\nTo stop it: ralph pause {id}",
        path.display()
    );
    let said = hint::pasteable(&text::plain(&format!("{opening}\n{directions}")));
    writeln!(io::stdout(), "{said}\n{}{id}", char::from(STARTED))?;
    Ok(platform::redirect_output(file)?)
}
