//! The in-session engine: a loop that lives in the hook events of one interactive session.
//!
//! `commands` answers what a person types; `start` and `resume` bring a loop in through `open`.
//! Every other event goes through `turn`. A stop goes on to `stop`, which asks the judge, unless
//! `wait` decides that the agent is only waiting and `hold` waits with it.

mod baseline;
mod brief;
mod commands;
mod confirm;
mod draft;
mod end;
mod held;
mod hold;
mod open;
mod place;
mod report;
mod resume;
mod run;
mod start;
mod stop;
mod transcript;
mod turn;
mod unlocked;
mod vacate;
mod wait;

use std::time::Duration;

use anyhow::Result;

pub use self::confirm::{NO_HOOK, confirm};
pub use self::start::start;
use self::turn::Hook;
use crate::agent::turn::{Response, SessionEvent};
use crate::store::Home;

/// The `timeout` of the Stop hook in `hooks/hooks.json`.
pub const HOOK_TIMEOUT: Duration = Duration::from_hours(24);

/// None means that ralph has nothing to say.
pub fn answer(event: &SessionEvent) -> Result<Option<Response>> {
    let event = match event {
        SessionEvent::Command(command) => return Ok(Some(commands::answer(command))),
        SessionEvent::PastedCommand { why } => return Ok(Some(Response::Refuse((*why).into()))),
        SessionEvent::Turn(event) => event,
    };
    let home = Home::locate()?;
    if let Some(response) = draft::answer(&home, event)? {
        return Ok(Some(response));
    }
    let Some(stored) = home.bound(event.origin.session)? else {
        return Ok(None);
    };
    let hook = Hook {
        home: &home,
        stored: &stored,
        event,
    };
    hook.answer()
}
