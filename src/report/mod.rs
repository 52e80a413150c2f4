//! What people read: status, log and the morning report.

pub mod html;
pub mod lines;
pub mod listing;
pub mod log;
pub mod markdown;
pub mod plot;
pub mod status;
pub mod summary;
pub mod tasks;

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::judge::State;

pub fn local(at: Timestamp, format: &str) -> String {
    at.to_zoned_datetime(TimeZone::system())
        .strftime(format)
        .to_string()
}

pub fn colour(state: State) -> Style {
    match state {
        State::Done => AnsiColor::Green.on_default().bold(),
        State::Running | State::Waiting => AnsiColor::Cyan.on_default().bold(),
        State::Failed | State::Blocked | State::Stalled => AnsiColor::Red.on_default().bold(),
        State::Paused | State::Limit | State::Interrupted => AnsiColor::Yellow.on_default().bold(),
        State::Cancelled => Style::new().bold(),
    }
}
