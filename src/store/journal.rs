//! The journal: all that happened to a loop, a JSON object a line. A loop's status is a fold over it.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Identity, format};
use crate::judge::feedback::{Check, Feedback};
use crate::judge::limits::Spend;
use crate::judge::promise::Said;
use crate::judge::{Ending, State};
use crate::plan::Progress;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Started(Box<Identity>),
    Resumed {
        session_id: Option<String>,
        max_iterations: u32,
    },
    /// A backlog ran checks before its first task or, if `last`, after its last.
    Checked {
        checks: Vec<Check>,
        commit: Option<String>,
        last: bool,
    },
    Began(Began),
    /// A backlog's agent has finished. What remains of the iteration can be done again without it.
    Worked(Box<Worked>),
    Iteration(Box<Iteration>),
    GaveUp(GaveUp),
    /// The only event that adds to the totals, so that usage counts whether or not its iteration finishes.
    Spent {
        spend: Spend,
        task: Option<String>,
    },
    /// `timed` is whether the wait counts as time spent running.
    Waiting {
        reason: String,
        until: Option<Timestamp>,
        timed: bool,
    },
    Woke,
    Note {
        text: String,
    },
    Ended(Ending),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Began {
    pub iteration: u32,
    /// How many of the pending notes its prompt took.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub job: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub escalated: bool,
    /// The commit from which the task started.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worked {
    /// The iteration as far as it is known.
    pub so_far: Iteration,
    pub said: Said,
    /// Whether the agent ticked the task, a tick that ralph has taken back until it is earned.
    pub ticked: bool,
    /// The items that an acceptance ticks.
    pub items: Vec<String>,
    pub vetoes: Vec<Feedback>,
    /// A commit of the files as the agent left them.
    pub work: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Iteration {
    pub iteration: u32,
    pub started: Timestamp,
    pub verdict: Outcome,
    pub reason: String,
    pub message: String,
    pub spend: Spend,
    /// What the next prompt says about it.
    #[serde(skip_serializing_if = "is_default")]
    pub feedback: String,
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub job: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub checks: Vec<Check>,
    #[serde(skip_serializing_if = "is_default")]
    pub plan: Option<Progress>,
    #[serde(skip_serializing_if = "is_default")]
    pub changed: Vec<String>,
    /// The commit that has the very files that were checked, if there is one.
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    /// Where HEAD stood afterwards.
    #[serde(skip_serializing_if = "is_default")]
    pub head: Option<String>,
    /// Goalposts that the agent moved.
    #[serde(skip_serializing_if = "is_default")]
    pub moved: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub denied: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub lessons: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Continue,
    Verified,
    Claimed,
    Refused,
    Conflict,
    /// The agent said that its task is blocked.
    Declined,
    /// A limit or a crash cut it short, at no attempt's cost.
    Cut,
    #[serde(untagged)]
    End(State),
}

impl Outcome {
    pub fn accepted(self) -> bool {
        matches!(self, Self::Verified | Self::Claimed)
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GaveUp {
    pub task: String,
    pub reason: String,
    /// The git ref that has its work.
    pub saved: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Gives each entry after `offset` to `take`, skipping damaged lines, and returns where the next read starts.
pub fn read(path: &Path, mut offset: u64, mut take: impl FnMut(Entry)) -> Result<u64> {
    let context = || format!("cannot read {}", path.display());
    match std::fs::metadata(path) {
        Ok(about) if about.len() > offset => {}
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(error).with_context(context);
        }
        _ => return Ok(offset),
    }
    let mut reader = BufReader::new(File::open(path).with_context(context)?);
    reader.seek(SeekFrom::Start(offset))?;
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line).with_context(context)? > 0 {
        match format::decode(&line, path) {
            Ok(entry) => take(entry),
            // It may still be being written.
            Err(_) if !line.ends_with(b"\n") => break,
            Err(error) if error.is::<format::Damaged>() => tracing::debug!("{error}"),
            Err(error) => return Err(error),
        }
        offset += line.len() as u64;
        line.clear();
    }
    Ok(offset)
}

/// Appends in one write, on a line of their own even if the last was cut, and returns the new length.
pub fn append(path: &Path, entries: &[Entry]) -> Result<u64> {
    let append = || -> Result<u64> {
        let mut file = OpenOptions::new()
            .create(true)
            .read(true)
            .append(true)
            .open(path)?;
        let (length, mut last) = (file.metadata()?.len(), *b"\n");
        if length > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        let mut bytes = if last == *b"\n" {
            Vec::new()
        } else {
            b"\n".into()
        };
        for entry in entries {
            bytes.extend(format::encode(entry)?);
        }
        file.write_all(&bytes)?;
        Ok(length + bytes.len() as u64)
    };
    append().with_context(|| format!("cannot write {}", path.display()))
}
