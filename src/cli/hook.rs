//! `ralph hook`. Whatever goes wrong here, the session may stop, and its user is told why.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;

use crate::agent::claude::event::{ClaudeEvent, SIZE_LIMIT};
use crate::agent::claude::reply::ClaudeReply;
use crate::agent::codex::session as codex;
use crate::agent::turn::Response;
use crate::{hint, session};

/// The agents that can run an in-session loop.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum HostName {
    #[default]
    Claude,
    Codex,
}

impl HostName {
    /// Reads the hook's arguments, none of which may make it fail.
    pub fn named_in(arguments: &[OsString]) -> Self {
        match arguments.last() {
            Some(last) if last == "codex" || last == "--with=codex" => Self::Codex,
            _ => Self::Claude,
        }
    }
}

pub fn run(host: HostName) -> ExitCode {
    super::trace();
    let answered = std::panic::catch_unwind(|| answer(host))
        .unwrap_or_else(|_| Err(anyhow!("a fault in ralph itself")));
    let response = answered.unwrap_or_else(|error| {
        let message = format!("ralph cannot keep a loop going: {error:#}");
        Some(Response::Tell(message))
    });
    if let Some(response) = response
        && let Ok(json) = encode(host, response.reworded(hint::pasteable))
    {
        let _ = io::stdout().write_all((json + "\n").as_bytes());
    }
    ExitCode::SUCCESS
}

/// Takes an event that is not meant for ralph. The usage's exit code would block the session.
pub fn ignore() -> ExitCode {
    if io::stdin().is_terminal() {
        return super::main();
    }
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    ExitCode::SUCCESS
}

fn encode(host: HostName, response: Response) -> serde_json::Result<String> {
    match host {
        HostName::Claude => serde_json::to_string(&ClaudeReply::from(response)),
        HostName::Codex => serde_json::to_string(&codex::CodexReply::from(response)),
    }
}

fn answer(host: HostName) -> Result<Option<Response>> {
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
    match host {
        HostName::Claude => answer_claude(&input),
        HostName::Codex => answer_codex(&input),
    }
}

fn answer_claude(input: &[u8]) -> Result<Option<Response>> {
    let event: ClaudeEvent = serde_json::from_slice(input)
        .context("the hook's event is not the JSON that Claude Code sends")?;
    tracing::debug!("{} in {}", event.hook_event_name, event.session_id);
    match event.translate(Timestamp::now())? {
        Some(event) => session::answer(&event),
        None => Ok(None),
    }
}

fn answer_codex(input: &[u8]) -> Result<Option<Response>> {
    let event = codex::CodexEvent::parse(input)
        .context("the hook's event is not the JSON that Codex sends")?;
    tracing::debug!("{} in {}", event.hook_event_name, event.session_id);
    match event.translate() {
        Some(event) => session::answer(&event),
        None => Ok(None),
    }
}
