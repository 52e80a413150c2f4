//! The fresh-context engine: a new agent process for every iteration.

mod agent;
mod backlog;
mod claim;
mod launch;
mod plain;
mod preflight;
mod review;
mod run;
mod view;
pub mod worktree;

pub use self::backlog::REPAIR;
pub use self::launch::{resume, start};
pub use self::preflight::dry_run;
