//! `/ralph-run`: a detached `ralph run`, which owes nothing to the session.

use anyhow::Result;

use super::commands::dir;
use crate::agent::forget_session;
use crate::agent::turn::{Response, SlashCommand};
use crate::runner::detach;
use crate::settings::typed;

const USAGE: &str = include_str!("run_usage.txt");
const OUTLIVES: &str = "It outlives this session. Here, /ralph-status and /ralph-report show it.";

pub fn start(command: &SlashCommand) -> Result<Response> {
    let Some(line) = typed::read_run(command.typed)? else {
        return Ok(Response::Halt(USAGE.trim_end().into()));
    };
    let mut run = detach::command("run", line.options.into_iter().map(Into::into))?;
    run.current_dir(dir(command)?);
    forget_session(&mut run);
    let start = detach::start(run, &line.prompt)?;
    if start.code != 0 {
        return Ok(Response::Refuse(start.said));
    }
    if start.id.is_none() {
        return Ok(Response::Halt(start.said));
    }
    Ok(Response::Halt(format!("{}\n{OUTLIVES}", start.said)))
}
