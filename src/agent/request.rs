//! What an agent is asked to do.

use std::path::{Path, PathBuf};

use super::Interrupted;
use super::allowance::Allowance;
use crate::settings::permissions::PermissionMode;
use crate::settings::{RunSettings, Settings};

#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// May edit files and run the checks. Those that fail in a sandbox are `let_out` of it.
    Worker {
        checks: &'a [String],
        let_out: &'a [String],
    },
    /// May only read, and gives a structured answer.
    Reviewer,
    /// May only read, and answers in its final message.
    Planner,
}

impl<'a> Role<'a> {
    pub fn worker(checks: &'a [String]) -> Self {
        Self::Worker {
            checks,
            let_out: &[],
        }
    }

    /// The commands that it may run. None for one who has no shell, or may run any.
    pub(super) fn allowance(self, run: &RunSettings) -> Option<Allowance> {
        let Self::Worker { checks, .. } = self else {
            return None;
        };
        if run.permissions.mode == PermissionMode::All {
            return None;
        }
        Some(Allowance::of_run(checks, run))
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub role: Role<'a>,
    pub prompt: &'a str,
    /// The conversation to go on with, in place of the prompt.
    pub resume: Option<&'a Interrupted>,
    pub model: Option<&'a str>,
    /// The dollars that this call may spend.
    pub budget: Option<f64>,
    pub dir: &'a Path,
    pub env: &'a [(String, String)],
    /// Where the output is saved, without the suffix for its role.
    pub output_stem: &'a Path,
    pub settings: &'a Settings,
}

impl Request<'_> {
    /// A file of this call's, beside its saved output.
    pub(super) fn file(self, suffix: &str) -> PathBuf {
        let mut path = self.output_stem.as_os_str().to_owned();
        path.push(suffix);
        path.into()
    }

    /// The same, in a new conversation.
    pub(super) fn afresh(self) -> Self {
        Self {
            resume: None,
            ..self
        }
    }
}
