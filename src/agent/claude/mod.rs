//! Claude Code's side of the wire: hook events, transcripts, stream-json, its command line and its
//! plugins.

mod bill;
pub mod command;
mod denials;
pub mod environment;
pub mod event;
mod failure;
mod headless;
mod line;
pub mod message;
mod overlay;
mod permissions;
pub mod plugin;
mod probe;
mod rate_limit;
pub mod reply;
pub mod rules;
pub mod stream;
mod tasks;
#[cfg(test)]
mod tests;
mod tools;
pub mod transcript;
mod usage;

pub use self::headless::ClaudeCode;
