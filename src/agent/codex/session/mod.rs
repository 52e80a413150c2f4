//! Codex as the host of an in-session loop: its hook events, their answers, and its set-up.

mod event;
mod reply;
pub mod setup;
mod transcript;

pub use self::event::Event;
pub use self::reply::Reply;
pub use self::transcript::{Transcript, recent};
