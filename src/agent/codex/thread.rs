//! Finds the rollout files of a running thread, and tells what one process adds to them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use super::rollout::Rollout;
use super::usage::CodexUsage;
use crate::agent::Calls;
use crate::judge::limits::Spend;
use crate::judge::quota::Quota;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    pub id: String,
    pub own: ThreadRecord,
    /// By their ids. Each has a file of its own, and its tokens are in no other.
    subagents: BTreeMap<String, ThreadRecord>,
    #[serde(skip)]
    pub calls: Calls,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThreadRecord {
    /// None until the file is found.
    pub path: Option<PathBuf>,
    pub rollout: Rollout,
    /// What earlier processes used.
    before: CodexUsage,
}

impl Thread {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.into(),
            own: ThreadRecord::default(),
            subagents: BTreeMap::new(),
            calls: Calls::default(),
        }
    }

    /// To be called before the process starts.
    pub fn resumed(id: &str, sessions: &Path) -> Self {
        let mut thread = Self::new(id);
        thread.read(sessions);
        for record in thread.subagents.values_mut().chain([&mut thread.own]) {
            record.before = record.rollout.usage;
        }
        thread.calls = Calls::default();
        thread.own.rollout.error = None;
        thread.own.rollout.quota = Quota::default();
        thread
    }

    pub fn read(&mut self, sessions: &Path) {
        self.read_and(sessions, |_| {});
    }

    /// The same, and shows each record of the thread's own file to `look`.
    pub fn read_and(&mut self, sessions: &Path, look: impl FnMut(&Value)) {
        self.own.read(sessions, &self.id, &mut self.calls, look);
        let mut seen = BTreeSet::from([self.id.clone()]);
        let mut due = Vec::from_iter(self.own.rollout.subagents.clone());
        while let Some(id) = due.pop() {
            if seen.insert(id.clone()) {
                let record = self.subagents.entry(id.clone()).or_default();
                record.read(sessions, &id, &mut self.calls, |_| {});
                due.extend(record.rollout.subagents.iter().cloned());
            }
        }
    }

    pub fn spend(&self) -> Spend {
        let mut spend = Spend::default();
        for record in self.subagents.values().chain([&self.own]) {
            spend += record.rollout.usage.since(record.before).spend();
        }
        spend
    }
}

impl ThreadRecord {
    fn read(&mut self, sessions: &Path, id: &str, calls: &mut Calls, look: impl FnMut(&Value)) {
        if self.path.is_none() {
            self.path = find(sessions, id);
        }
        if let Some(path) = &self.path
            && let Err(error) = self.rollout.read(path, calls, look)
        {
            tracing::debug!("cannot read {}: {error}", path.display());
        }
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
