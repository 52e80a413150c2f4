//! `ralph hook`. Whatever goes wrong here, the session may stop, and its user is told why.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;

use crate::agent::claude::event::{Event, SIZE_LIMIT};
use crate::agent::claude::reply::Reply;
use crate::agent::turn::Response;
use crate::{hint, session};

pub fn run() -> ExitCode {
    super::trace();
    let answered = std::panic::catch_unwind(answer)
        .unwrap_or_else(|_| Err(anyhow!("a fault in ralph itself")));
    let response = answered.unwrap_or_else(|error| {
        let message = format!("ralph cannot keep a loop going: {error:#}");
        Some(Response::Tell(message))
    });
    if let Some(response) = response
        && let Ok(json) = serde_json::to_string(&Reply::from(response.reworded(hint::pasteable)))
    {
        let _ = io::stdout().write_all((json + "\n").as_bytes());
    }
    ExitCode::SUCCESS
}

fn answer() -> Result<Option<Response>> {
    let mut input = Vec::with_capacity(8192);
    io::stdin()
        .take(SIZE_LIMIT as u64 + 1)
        .read_to_end(&mut input)
        .context("cannot read the hook's event")?;
    // An agent of `ralph run` is in a loop already.
    if std::env::var_os("RALPH_LOOP_ID").is_some() {
        return Ok(None);
    }
    ensure!(
        input.len() <= SIZE_LIMIT,
        "the hook's event is over {} MiB",
        SIZE_LIMIT >> 20
    );
    let event: Event = serde_json::from_slice(&input)
        .context("the hook's event is not the JSON that Claude Code sends")?;
    tracing::debug!("{} in {}", event.hook_event_name, event.session_id);
    match event.translate(Timestamp::now())? {
        Some(event) => session::answer(&event),
        None => Ok(None),
    }
}
