//! Codex as the host of an in-session loop: its hook events, their answers, and its set-up.

mod event;
mod reply;
pub mod setup;
mod transcript;

pub use self::event::CodexEvent;
pub use self::reply::CodexReply;
pub use self::transcript::{CodexTranscript, recent};
