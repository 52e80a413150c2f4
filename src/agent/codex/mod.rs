//! Codex's side of the wire: `codex exec`, its stream, and the rollout file that it keeps of a
//! thread.

mod failure;
mod headless;
mod probe;
mod reader;
pub mod rollout;
mod sandbox;
pub mod session;
mod stream;
mod thread;
mod usage;

use std::env;
use std::path::PathBuf;

pub use self::headless::Codex;
use self::headless::PROFILE;

/// Where Codex keeps its settings and its threads.
fn home() -> Option<PathBuf> {
    match env::var_os("CODEX_HOME") {
        Some(home) if !home.is_empty() => Some(home.into()),
        _ => Some(env::home_dir()?.join(".codex")),
    }
}
