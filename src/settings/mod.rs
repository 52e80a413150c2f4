//! What a loop was asked to do. [`Options`] are what was given, and resolve to the [`Settings`]
//! that hold.

mod agents;
pub mod commit;
pub mod config;
pub mod deadline;
mod describe;
mod limits;
pub mod objective;
mod occasion;
pub mod options;
pub mod permissions;
mod proof;
mod quotes;
pub mod reach;
mod resolve;
mod run;
pub mod typed;
pub mod units;
mod unworkable;
mod workspace;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::limits::{DEFAULT_ITERATIONS, Limits};
pub use self::occasion::Occasion;
pub use self::options::{LimitOptions, Options, RunLimitOptions, RunOptions};
pub use self::proof::{ProofOptions, ProofSettings};
pub use self::resolve::{ATTEMPTS, DEFAULT_PROMISE, VERIFY_TIMEOUT};
pub use self::run::RunSettings;
use self::units::Span;
pub use self::workspace::WorkspaceMode;
use crate::plan::Reading;

pub const PROMPT_LIMIT: usize = 2 << 20;

/// Stored as `settings.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub prompt: String,
    pub prompt_file: Option<PathBuf>,
    pub promises: Vec<String>,
    pub blocked_promise: String,
    pub verify: Vec<String>,
    pub verify_timeout: Span,
    pub plan: Option<PathBuf>,
    #[serde(default)]
    pub reading: Reading,
    /// Only in a loop without a plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub todo: Option<TodoFile>,
    pub protect: Vec<String>,
    #[serde(default)]
    pub proof: ProofSettings,
    pub limits: Limits,
    pub notify: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notify_on: Vec<Occasion>,
    /// All empty in a session.
    pub run: RunSettings,
    /// What came from `ralph.toml`. Only the start says it, since a resume may change any of it.
    #[serde(skip)]
    pub sources: config::KeySources,
    /// None if the loop reads no `ralph.toml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frozen: Option<config::Frozen>,
}

/// The one file with open boxes that the prompt names, as it stood at the start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TodoFile {
    pub name: String,
    pub open: usize,
    pub ticked: usize,
}

impl Settings {
    pub fn plan_in(&self, dir: &Path) -> Option<PathBuf> {
        self.plan.as_ref().map(|plan| dir.join(plan))
    }

    /// The plan that the person edits, which a run with a worktree has a copy of.
    pub fn persons_plan(&self, started_in: &Path) -> Option<PathBuf> {
        let outside = self.run.outside_plan.clone();
        outside.or_else(|| self.plan_in(started_in))
    }

    /// How many a unit gets. A run without a plan has none of its own, but may get a fix.
    pub fn attempts(&self) -> u32 {
        self.run.attempts.unwrap_or(ATTEMPTS)
    }

    /// A phrase given as a completion promise is only that.
    pub fn blocked(&self) -> Option<&str> {
        if self.promises.contains(&self.blocked_promise) {
            return None;
        }
        Some(&self.blocked_promise)
    }
}

#[cfg(test)]
mod tests;
