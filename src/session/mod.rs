//! The in-session engine: a loop that lives in the hook events of one Claude Code session.

mod commands;
mod end;
mod place;
mod start;
mod stop;
mod turn;

use anyhow::{Result, bail};

pub use self::start::{NO_HOOK, confirm, start};
pub use self::turn::abandoned;
use crate::agent::claude::event::Event;
use crate::agent::claude::reply::Reply;
use crate::store::Home;

/// The `timeout` of the Stop hook in `hooks/hooks.json`.
pub const HOOK_TIMEOUT: std::time::Duration = std::time::Duration::from_hours(24);

/// Events that the plugin does not ask for, but that a person's own settings might send.
const IGNORED: [&str; 9] = [
    "SessionStart",
    "Notification",
    "PreToolUse",
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "PermissionRequest",
];

const PASTED: &str = "ralph: Claude Code takes a pasted block for text, so this would run once, with no loop\n\
    hint: clear the input, type /ralph-loop and a space, and paste again";

/// None means that ralph has nothing to say.
pub fn answer(event: &Event) -> Result<Option<Reply>> {
    let kind = match event.hook_event_name.as_str() {
        "UserPromptExpansion" => return Ok(commands::answer(event)),
        "UserPromptSubmit" if event.submits_command() => return Ok(None),
        "UserPromptSubmit" if event.pastes_command() => return Ok(Some(Reply::refuse(PASTED))),
        "UserPromptSubmit" => turn::Kind::Submit,
        "PostToolBatch" => turn::Kind::Batch,
        "Stop" => turn::Kind::Stop,
        "StopFailure" => turn::Kind::Failure,
        "SessionEnd" => turn::Kind::End,
        other if IGNORED.contains(&other) => return Ok(None),
        other => {
            bail!(
                "the hook event \"{}\" is unknown\nhint: run `ralph install` again",
                crate::text::line(other, 40)
            )
        }
    };
    let home = Home::locate()?;
    let Some(stored) = home.bound(&event.session_id)? else {
        return Ok(None);
    };
    turn::Hook {
        home: &home,
        stored: &stored,
        event,
        kind,
    }
    .answer()
}
