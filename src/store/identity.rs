//! What a loop is: which engine drives it, where, and on what.

use std::ops::Not;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::choice::AgentName;
use crate::plan::Progress;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Session,
    Fresh,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub id: String,
    pub mode: Mode,
    pub session_id: Option<String>,
    /// The agent whose session that is.
    #[serde(default, skip_serializing_if = "AgentName::is_default")]
    pub host: AgentName,
    pub project: PathBuf,
    /// The folder in which it was started.
    pub dir: PathBuf,
    pub title: String,
    pub max_iterations: u32,
    /// The branch on which a run commits.
    pub branch: Option<String>,
    /// The top of its own worktree, if it has one.
    pub worktree: Option<PathBuf>,
    /// Whether its agent reports tokens.
    pub metered: bool,
    /// Whether its agent reports tokens and no cost.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unpriced: bool,
    pub plan: Option<Progress>,
}

impl Identity {
    /// The branch that ralph made for the run, as opposed to a person's that it commits on.
    pub fn own_branch(&self) -> Option<&String> {
        self.branch.as_ref().filter(|_| self.worktree.is_some())
    }
}
