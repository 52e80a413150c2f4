//! `state.json`: a loop's status as of some point in its journal, and the engines' working memory.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Status;
use super::journal::{Entry, Event};
use crate::agent::calls::Calls;
use crate::agent::claude::transcript::Transcript;
use crate::judge::Memory;
use crate::judge::goals::Ids;
use crate::sys::table::Process;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub status: Status,
    /// How much of the journal the status covers. A reader applies the rest, so a crash between the two loses nothing.
    pub(super) journal_bytes: u64,
    pub memory: Memory,
    pub trail: Trail,
    /// When the iteration in hand began.
    pub began: Timestamp,
    /// The end of the last final message, and what the agent is to be told about it.
    pub previous: String,
    pub feedback: String,
    pub watch: Watch,
}

/// What the last iteration left, for comparing the next with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    pub calls: BTreeSet<u64>,
    /// None if there was no need to look.
    pub tree: Option<u64>,
    pub head: Option<String>,
    pub plan: Option<u64>,
    pub ticked: Ids,
}

/// What the hook knows about the session that a loop runs in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub host: Option<Process>,
    /// The turn in which the loop runs. Any other is a person's.
    pub turn: Option<String>,
    /// When the loop came to this session.
    pub since: Timestamp,
    pub transcript: Transcript,
    pub calls: Calls,
    /// Whether tool calls come from hook events, which unlike the transcript never lag.
    pub batches: bool,
    /// Blocks in a row with no tool call between them.
    pub bare_blocks: u32,
    /// The background work last waited for, and how often the iteration has waited for new work.
    pub awaited: Vec<String>,
    pub waits: u32,
    /// A hash of the lessons that the agent has been shown.
    pub lessons: u64,
}

impl Record {
    pub fn apply(&mut self, entry: &Entry) {
        self.status.apply(entry);
        match &entry.event {
            Event::Began(_) => self.began = entry.at,
            Event::Iteration(iteration) => {
                self.previous = text::tail(&iteration.message, 2000).into();
                self.feedback.clone_from(&iteration.feedback);
            }
            _ => {}
        }
    }
}
