//! What people read: status, log and the morning report.

mod costs;
mod first;
pub mod html;
mod json;
pub mod lines;
pub mod listing;
pub mod log;
pub mod markdown;
mod needs;
pub mod plot;
pub mod status;
pub mod summary;
pub mod tasks;
mod timeline;

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::judge::State;

/// A time as the person's clock shows it.
pub fn local(at: Timestamp, format: &str) -> String {
    let local = at.to_zoned_datetime(TimeZone::system());
    local.strftime(format).to_string()
}

pub fn colour(state: State) -> Style {
    let colour = match state {
        State::Done => AnsiColor::Green,
        State::Running | State::Waiting => AnsiColor::Cyan,
        State::Failed | State::Blocked | State::Stalled => AnsiColor::Red,
        State::Paused | State::Limit | State::Interrupted => AnsiColor::Yellow,
        State::Cancelled => return Style::new().bold(),
    };
    colour.on_default().bold()
}

/// What others wrote, as a report may have it, since that gets passed on.
fn shown(words: &str) -> String {
    crate::evidence::notable::masked(&crate::text::plain(words))
}
