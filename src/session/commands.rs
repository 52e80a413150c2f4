//! The slash commands. The hook gets what was typed, verbatim, and answers before any token is spent.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::start::{self, Opening};
use crate::agent::claude;
use crate::agent::claude::event::Event;
use crate::agent::claude::reply::Reply;
use crate::control::{self, Selector};
use crate::error::refuse;
use crate::report::status;
use crate::settings::typed::{self, Typed};
use crate::store::Home;

const USAGE: &str = include_str!("usage.txt");

pub fn answer(event: &Event) -> Option<Reply> {
    let act = match event.command()? {
        "ralph-loop" => start,
        "cancel-ralph" => cancel,
        "ralph-status" => show,
        "ralph-resume" => resume,
        _ => return None,
    };
    let typed = event.command_args.as_ref().map_or("", |typed| &typed.0);
    let answered = Home::locate().and_then(|home| {
        // The host gives a hook this variable, and the agent's shell not.
        if claude::in_agent_shell() && std::env::var_os("CLAUDE_PROJECT_DIR").is_none() {
            refuse!("an agent's shell may not run slash commands\nhint: a person can type them");
        }
        act(&home, event, typed)
    });
    Some(answered.unwrap_or_else(|error| Reply::refuse(&format!("ralph: {error:#}"))))
}

fn dir(event: &Event) -> Result<PathBuf> {
    dunce::canonicalize(event.cwd.as_deref().unwrap_or(".".as_ref()))
        .context("the session's folder is gone")
}

fn opened(Opening { message, brief }: Opening, warning: Option<String>) -> Reply {
    Reply::tell(
        &[message]
            .into_iter()
            .chain(warning)
            .collect::<Vec<_>>()
            .join("\n"),
    )
    .brief(brief)
}

fn start(home: &Home, event: &Event, typed: &str) -> Result<Reply> {
    Ok(match typed::read(typed)? {
        Typed::Help => Reply::halt(USAGE.trim_end()),
        Typed::Loop { settings, warning } => opened(
            start::start(
                home,
                &event.session_id,
                &dir(event)?,
                *settings,
                Some(event),
            )?,
            warning,
        ),
    })
}

fn resume(home: &Home, event: &Event, typed: &str) -> Result<Reply> {
    if matches!(typed.trim(), "--help" | "-h") {
        return Ok(Reply::halt(USAGE.trim_end()));
    }
    Ok(opened(
        start::resume(home, event, &dir(event)?, &typed::arguments(typed)?)?,
        None,
    ))
}

/// An id reaches any loop. Without one, only this session's is meant.
fn cancel(home: &Home, event: &Event, typed: &str) -> Result<Reply> {
    let id =
        Some(typed.trim()).filter(|id| !id.is_empty() && id.chars().all(|c| c.is_ascii_hexdigit()));
    let bound = if id.is_none() {
        home.bound(&event.session_id)?
    } else {
        None
    };
    let selector = Selector {
        id,
        session: Some(&event.session_id),
        dir: "".as_ref(),
    };
    let Some(stored) = bound.map_or_else(
        || {
            selector
                .all(home)
                .map(|all| all.into_iter().next().map(|found| found.stored))
        },
        |bound| Ok(Some(bound)),
    )?
    else {
        return Ok(Reply::halt("ralph: this session has no loop."));
    };
    let message = control::cancel(home, &stored, "by /cancel-ralph", true)?;
    home.unbind(&event.session_id, &stored)?;
    Ok(Reply::halt(&message))
}

fn show(home: &Home, event: &Event, typed: &str) -> Result<Reply> {
    let (dir, typed) = (dir(event)?, typed.trim());
    let found = match typed {
        "--all" => control::list(home, None)?.0,
        id => Selector {
            id: Some(id).filter(|id| !id.is_empty()),
            session: None,
            dir: &dir,
        }
        .all(home)?,
    };
    let statuses: Vec<_> = found.into_iter().map(|found| found.status).collect();
    Ok(Reply::halt(&format!(
        "ralph status\n{}",
        status::table(&statuses, typed == "--all", Timestamp::now())
    )))
}
