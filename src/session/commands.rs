//! The slash commands. The hook gets what was typed, verbatim, and answers before any token is
//! spent.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::open::Opening;
use crate::agent::turn::{CommandName, Response, SlashCommand};
use crate::control::watch::SessionWatch;
use crate::control::{self, Selector};
use crate::error::refuse;
use crate::hint;
use crate::report::status;
use crate::settings::typed;
use crate::store::{Home, Loop};

const USAGE: &str = include_str!("usage.txt");
const ANSWERED: &str = include_str!("prompts/answered.txt");

pub fn answer(command: &SlashCommand) -> Response {
    let response =
        obey(command).unwrap_or_else(|error| Response::Refuse(format!("ralph: {error:#}")));
    match response {
        Response::Halt(message) | Response::Refuse(message) if is_in_loop(command) => {
            let brief = ANSWERED.trim_end().into();
            Response::Open { message, brief }
        }
        response => response,
    }
}

/// Whether the command is part of a turn that a loop still needs.
fn is_in_loop(command: &SlashCommand) -> bool {
    let origin = &command.origin;
    if !origin.host.commands_join_turn {
        return false;
    }
    loops_turn(origin.session).is_some_and(|turn| origin.turn == Some(&turn))
}

/// The turn in which the session's loop runs, if that can be found out.
fn loops_turn(session: &str) -> Option<String> {
    let home = Home::locate().ok()?;
    let stored = home.bound(session).ok()??;
    let record = stored.read().ok()??;
    let watch = SessionWatch::of(&record).ok()?;
    watch.own_turn(record.status.state).map(String::from)
}

fn obey(command: &SlashCommand) -> Result<Response> {
    let home = Home::locate()?;
    if command.by_agent {
        refuse!(
            "an agent's shell may not run slash commands",
            hint = "a person can type them"
        );
    }
    if matches!(command.name, CommandName::Start | CommandName::Resume) {
        home.forget_draft(command.origin.session)?;
    }
    match command.name {
        CommandName::Plan => super::draft::begin(&home, command, &dir(command)?),
        CommandName::Start => super::start::typed(&home, command),
        CommandName::Run => super::run::start(command),
        CommandName::Report => super::report::show(&home, command),
        CommandName::Cancel => cancel(&home, command),
        CommandName::Status => show_status(&home, command),
        CommandName::Resume => resume(&home, command),
    }
}

pub fn dir(command: &SlashCommand) -> Result<PathBuf> {
    let cwd = command.origin.cwd.unwrap_or(Path::new("."));
    dunce::canonicalize(cwd).context("the session's folder is gone")
}

pub fn usage() -> Response {
    Response::Halt(USAGE.trim_end().into())
}

fn resume(home: &Home, command: &SlashCommand) -> Result<Response> {
    if matches!(command.typed.trim(), "--help" | "-h") {
        return Ok(usage());
    }
    let dir = dir(command)?;
    let asked = typed::arguments(command.typed)?;
    let Opening { message, brief } = super::resume::resume(home, &command.origin, &dir, &asked)?;
    Ok(Response::Open { message, brief })
}

fn cancel(home: &Home, command: &SlashCommand) -> Result<Response> {
    let session = command.origin.session;
    let typed = command.typed.trim();
    if typed.is_empty() && home.forget_draft(session)? {
        return Ok(Response::Halt("ralph: the draft was dropped.".into()));
    }
    let Some(stored) = to_cancel(home, session, typed)? else {
        return Ok(Response::Halt("ralph: this session has no loop.".into()));
    };
    let reason = hint::typed_in(command.origin.host.name, "by /cancel-ralph");
    let message = control::cancel(home, &stored, &reason, true)?;
    home.unbind(session, &stored)?;
    Ok(Response::Halt(message))
}

/// An id reaches any loop. Without one, only this session's is meant.
fn to_cancel(home: &Home, session: &str, typed: &str) -> Result<Option<Loop>> {
    let mut selector = Selector {
        id: None,
        session: Some(session),
        dir: Path::new(""),
    };
    if !typed.is_empty() && typed.chars().all(|c| c.is_ascii_hexdigit()) {
        selector.id = Some(typed);
    } else if let Some(bound) = home.bound(session)? {
        return Ok(Some(bound));
    }
    let latest = selector.all(home)?.into_iter().next();
    Ok(latest.map(|found| found.stored))
}

fn show_status(home: &Home, command: &SlashCommand) -> Result<Response> {
    let dir = dir(command)?;
    let typed = command.typed.trim();
    let found = match typed {
        "--all" => control::list(home, None)?.0,
        "" => control::list(home, Some(&dir))?.0,
        id => {
            let selector = Selector {
                id: Some(id),
                session: None,
                dir: &dir,
            };
            selector.all(home)?
        }
    };
    let statuses: Vec<_> = found.into_iter().map(|found| found.status).collect();
    let table = status::table(&statuses, typed == "--all", Timestamp::now());
    Ok(Response::Halt(format!("ralph status\n{table}")))
}
