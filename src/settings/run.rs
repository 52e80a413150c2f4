//! The settings that only `ralph run` has.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::agents::Agents;
use super::objective::Objective;
use super::permissions::Permissions;
use super::units::Span;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunSettings {
    pub timeout: Span,
    pub idle_timeout: Span,
    #[serde(default)]
    pub agents: Agents,
    /// For the agent that works, and no other.
    pub model: Option<String>,
    pub escalate_model: Option<String>,
    /// Set in every backlog, and nowhere else.
    pub attempts: Option<u32>,
    pub review: bool,
    pub review_model: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tests_first: bool,
    /// For the person's eyes: it goes into no prompt, argument or environment of an agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holdout: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objective: Option<Objective>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<f64>,
    /// Read through [`Settings::workspace`].
    pub worktree: bool,
    pub jobs: Option<u32>,
    pub setup: Option<String>,
    pub task: Option<String>,
    /// Read through [`Settings::workspace`].
    pub no_commit: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_message: Option<String>,
    #[serde(default)]
    pub permissions: Permissions,
    #[serde(default)]
    pub extra_usage: bool,
    /// The person's plan, if it is outside the repository and the run works on a copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside_plan: Option<PathBuf>,
    pub agent: Option<String>,
    pub claude_args: Vec<String>,
}

impl RunSettings {
    pub fn most_jobs(&self) -> usize {
        self.jobs.unwrap_or(1) as usize
    }
}
