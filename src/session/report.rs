//! `/ralph-report`.

use anyhow::Result;

use super::commands::dir;
use crate::agent::turn::{Response, SlashCommand};
use crate::control::{self, Selector};
use crate::hint;
use crate::report::markdown::Reader;
use crate::store::Home;

pub fn show(home: &Home, command: &SlashCommand) -> Result<Response> {
    let typed = command.typed.trim();
    let selector = Selector {
        id: (!typed.is_empty()).then_some(typed),
        session: None,
        dir: &dir(command)?,
    };
    let found = selector.latest(home)?;
    let report = hint::pasteable(&control::report::markdown(home, &found, Reader::Person)?);
    // The host would cut it anywhere, and without a word.
    let limit = command.origin.host.brief_limit - 100;
    if report.len() <= limit {
        return Ok(Response::Halt(report));
    }
    let rest = hint::command(&format!(
        "To read the rest, in a terminal: ralph report {}",
        found.stored.id
    ));
    let start = &report[..report.floor_char_boundary(limit.saturating_sub(rest.len()))];
    let whole_lines = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    Ok(Response::Halt(format!("{whole_lines}\n\n{rest}")))
}
