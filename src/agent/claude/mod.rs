//! Claude Code's side of the wire: hook events, transcripts, stream-json, its command line and its plugins.

mod bill;
pub mod command;
mod denials;
pub mod event;
mod failure;
mod headless;
mod line;
pub mod message;
mod overlay;
mod permissions;
pub mod plugin;
mod probe;
mod queue;
mod rate_limit;
pub mod recent;
pub mod reply;
pub mod rules;
pub mod stream;
mod tasks;
#[cfg(test)]
mod tests;
mod tools;
pub mod transcript;
mod usage;

use std::env;

pub use self::headless::ClaudeCode;
use crate::sys::table::{self, Process};

/// The Claude Code process that started this one.
pub fn process() -> Option<Process> {
    table::find(env::var("CLAUDE_PID").ok()?.parse().ok()?)
}

/// How many blocks in a row, with no tool call between them, the host obeys. Zero is any number.
pub fn block_cap() -> u32 {
    env::var("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")
        .ok()
        .and_then(|cap| cap.parse().ok())
        .unwrap_or(8)
}
