//! A run that outlives whoever started it.
//!
//! The caller starts ralph again, and reads what that process prints. If the start is refused, the
//! process ends. Otherwise it sends [`STARTED`] and the loop's id, and turns to a file.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::process::Command;

use anyhow::{Context, Result};

use crate::store::Loop;
use crate::sys::platform;
use crate::{hint, text};

/// No message has this byte, since all are made plain.
const STARTED: u8 = 0;

pub struct Start {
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
pub fn start(mut command: Command, prompt: &str) -> Result<Start> {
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
        return Ok(Start {
            id: None,
            said,
            code: code.unwrap_or(1),
        });
    }
    Ok(Start {
        id: output.lines().next().transpose()?,
        said,
        code: 0,
    })
}

/// The run's side of [`start`]. It fails if the caller was interrupted, so that no run goes on
/// unannounced.
pub(super) fn release_caller(stored: &Loop, opening: &str) -> Result<()> {
    let path = stored.path.join("run.log");
    let file = File::options().create(true).append(true).open(&path);
    let file = file.with_context(|| format!("cannot write {}", path.display()))?;
    let id = &stored.id;
    let directions = format!(
        "Output: {}\nTo watch it: ralph watch {id}\nTo stop it: ralph pause {id}",
        path.display()
    );
    let said = hint::pasteable(&text::plain(&format!("{opening}\n{directions}")));
    writeln!(io::stdout(), "{said}\n{}{id}", char::from(STARTED))?;
    Ok(platform::redirect_output(file)?)
}
