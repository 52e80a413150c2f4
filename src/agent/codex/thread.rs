//! Finds the rollout file of a running thread, and tells what one process adds to it.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::rollout::{Rollout, Usage};
use crate::agent::Calls;
use crate::judge::limits::Spend;

pub struct Thread {
    pub id: String,
    path: Option<PathBuf>,
    pub rollout: Rollout,
    /// What earlier processes used.
    before: Usage,
    pub calls: Calls,
}

impl Thread {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.into(),
            path: None,
            rollout: Rollout::default(),
            before: Usage::default(),
            calls: Calls::default(),
        }
    }

    /// To be called before the process starts.
    pub fn resumed(id: &str, sessions: &Path) -> Self {
        let mut thread = Self::new(id);
        thread.read(sessions);
        thread.before = thread.rollout.usage;
        thread.calls = Calls::default();
        thread.rollout.error = None;
        thread.rollout.quota.windows.clear();
        thread
    }

    pub fn is_recorded(&self) -> bool {
        self.path.is_some()
    }

    pub fn read(&mut self, sessions: &Path) {
        if self.path.is_none() {
            self.path = find(sessions, &self.id);
        }
        if let Some(path) = &self.path
            && let Err(error) = self.rollout.read(path, &mut self.calls)
        {
            tracing::debug!("cannot read {}: {error}", path.display());
        }
    }

    pub fn spend(&self) -> Spend {
        self.rollout.usage.since(self.before).spend()
    }
}

/// The files are in a folder a day, and the newest are tried first.
fn find(sessions: &Path, id: &str) -> Option<PathBuf> {
    let ending = format!("-{id}.jsonl");
    let newest_first = WalkDir::new(sessions).sort_by(|a, b| b.file_name().cmp(a.file_name()));
    let mut entries = newest_first.into_iter().flatten();
    let entry = entries.find(|entry| entry.file_name().to_string_lossy().ends_with(&ending))?;
    Some(entry.into_path())
}
