//! `/ralph-run`: a detached `ralph run`, which owes nothing to the session.

use anyhow::Result;

use super::commands::dir;
use crate::agent::claude;
use crate::agent::turn::{Command, Response};
use crate::runner::detach;
use crate::settings::typed;

const USAGE: &str = "Usage: /ralph-run [PROMPT] [OPTIONS]

  /ralph-run Fix the tests --verify \"cargo test\" --max-cost 10
  /ralph-run --plan TODO.md --jobs 3 --until 7am
  /ralph-run --continue

It starts a run with a fresh agent for every iteration, which outlives this session.
/ralph-status shows it, and /ralph-report tells what it did.
To list the options, in a terminal: ralph run --help";

pub fn start(command: &Command) -> Result<Response> {
    let Some(line) = typed::read_run(command.typed)? else {
        return Ok(Response::Halt(USAGE.into()));
    };
    let mut run = detach::command("run", line.options.into_iter().map(Into::into))?;
    run.current_dir(dir(command)?);
    claude::event::forget_session(&mut run);
    let start = detach::start(run, &line.prompt)?;
    if start.code != 0 {
        return Ok(Response::Refuse(start.said));
    }
    let mut message = start.said;
    if start.id.is_some() {
        message
            .push_str("\nIt outlives this session. Here, /ralph-status and /ralph-report show it.");
    }
    Ok(Response::Halt(message))
}
