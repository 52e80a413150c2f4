//! What each job of a run has done lately, for people who watch. Nothing is decided by it, so it
//! stays out of the journal and forgets its past.

use std::fmt;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Loop;
use crate::agent::AgentEvent;
use crate::judge::Unit;
use crate::sys::platform;
use crate::text;

/// A feed that grows past this many bytes loses its older half.
const SIZE_LIMIT: u64 = 128 << 10;
const LONGEST_TEXT: usize = 600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub at: Timestamp,
    pub iteration: u32,
    #[serde(rename = "task")]
    pub unit: Unit,
    pub kind: ActionKind,
    /// One harmless line.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActionKind {
    Words,
    Tool,
    /// What ralph does or notices, as opposed to the agent.
    Ralph,
}

impl Action {
    pub fn new(at: Timestamp, iteration: u32, unit: Unit, event: &AgentEvent) -> Self {
        let (kind, words) = match event {
            AgentEvent::Said(words) => (ActionKind::Words, words),
            AgentEvent::Ran { tool, gist } => (ActionKind::Tool, &format!("{tool} {gist}")),
            AgentEvent::Notice(words) => (ActionKind::Ralph, words),
        };
        Self {
            at,
            iteration,
            unit,
            kind,
            text: text::line(words, LONGEST_TEXT),
        }
    }
}

/// After a sign of its kind, so that an agent's words cannot pass for ralph's.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.kind {
            ActionKind::Words => '|',
            ActionKind::Tool => '>',
            ActionKind::Ralph => '!',
        };
        write!(f, "{sign} {}", self.text)
    }
}

fn folder(stored: &Loop) -> PathBuf {
    stored.path.join("feed")
}

/// Each job has a file. So it has one writer, and a talkative job cannot crowd out a quiet one.
pub fn append(stored: &Loop, job: u32, action: &Action) -> io::Result<()> {
    platform::create_private_dir(&folder(stored))?;
    let path = folder(stored).join(format!("{job}.jsonl"));
    let mut line = serde_json::to_vec(action)?;
    line.push(b'\n');
    let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
    file.write_all(&line)?;
    let length = file.metadata()?.len();
    drop(file);
    if length > SIZE_LIMIT {
        halve(&path)?;
    }
    Ok(())
}

/// The line that this cuts no longer parses, and so is skipped.
fn halve(path: &Path) -> io::Result<()> {
    let bytes = fs::read(path)?;
    let new = path.with_extension("new");
    fs::write(&new, &bytes[bytes.len() / 2..])?;
    platform::rename(&new, path)
}

pub fn files(stored: &Loop) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder(stored)).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|it| it == "jsonl"))
        .collect()
}

/// Oldest first.
pub fn read(path: &Path) -> Vec<Action> {
    let bytes = fs::read(path).unwrap_or_default();
    bytes
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feed_stays_small_and_keeps_the_latest_actions_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let stored = Loop {
            id: "a".into(),
            path: folder.path().into(),
        };
        let event = AgentEvent::Said("é".repeat(5000));
        for iteration in 1..=500 {
            let action = Action::new(Timestamp::UNIX_EPOCH, iteration, Unit::Whole, &event);
            append(&stored, 0, &action).unwrap();
        }
        let [file] = &files(&stored)[..] else {
            panic!("one job has one file");
        };
        assert!(fs::metadata(file).unwrap().len() <= SIZE_LIMIT);
        let kept: Vec<_> = read(file).iter().map(|action| action.iteration).collect();
        assert!(kept.ends_with(&(460..=500).collect::<Vec<_>>()));
    }
}
