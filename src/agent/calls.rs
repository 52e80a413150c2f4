//! Whether an agent tried anything new.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use crate::text;

const MOST_CALLS: usize = 500;
const MOST_EDITED: usize = 50;

/// One use of a tool.
pub struct ToolCall<'a> {
    pub tool: &'a str,
    /// The names and values that decide what it does, in a fixed order.
    pub arguments: Vec<(&'a str, &'a str)>,
    /// The file that it edits.
    pub edits: Option<String>,
}

/// The tool calls of an iteration, each as a hash of its tool, input and result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub made: BTreeSet<u64>,
    /// Files that the editing tools named.
    pub edited: BTreeSet<String>,
    /// Calls whose result is still to come, by their id.
    pending: VecDeque<(u64, u64)>,
}

impl Calls {
    /// Notes a call that comes with its result.
    pub fn add(&mut self, call: &ToolCall, result: &str) {
        self.note_edit(call);
        self.insert(call.hash(), result);
    }

    /// Notes a call whose result will come under the same `id`.
    pub fn begin(&mut self, id: &str, call: &ToolCall) {
        if self.pending.len() < MOST_CALLS {
            self.note_edit(call);
            self.pending.push_back((text::hash(id), call.hash()));
        }
    }

    pub fn end(&mut self, id: &str, result: &str) {
        let id = text::hash(id);
        let position = self.pending.iter().position(|&(pending, _)| pending == id);
        if let Some((_, call)) = position.and_then(|at| self.pending.remove(at)) {
            self.insert(call, result);
        }
    }

    /// Takes the calls so far, those without a result too.
    pub fn close(&mut self) -> Self {
        while let Some((_, call)) = self.pending.pop_front() {
            self.insert(call, "");
        }
        std::mem::take(self)
    }

    /// Adds the calls of an earlier process.
    pub fn include(&mut self, earlier: &Self) {
        let room = MOST_CALLS.saturating_sub(self.made.len());
        self.made.extend(earlier.made.iter().take(room));
        let room = MOST_EDITED.saturating_sub(self.edited.len());
        self.edited
            .extend(earlier.edited.iter().take(room).cloned());
    }

    pub fn any_new(&self, before: &BTreeSet<u64>) -> bool {
        self.made.len() >= MOST_CALLS || !self.made.is_subset(before)
    }

    fn note_edit(&mut self, call: &ToolCall) {
        if let Some(file) = &call.edits
            && self.edited.len() < MOST_EDITED
        {
            self.edited.insert(text::line(file, 300));
        }
    }

    fn insert(&mut self, call: u64, result: &str) {
        if self.made.len() < MOST_CALLS {
            self.made.insert(call ^ text::hash(result));
        }
    }
}

impl ToolCall<'_> {
    /// Stored loops hold these hashes, so the recipe must not change.
    fn hash(&self) -> u64 {
        let mut hash = text::hash(self.tool);
        for (name, value) in &self.arguments {
            hash = text::hash(format!("{hash} {name} {}", text::hash(value)));
        }
        hash
    }
}
