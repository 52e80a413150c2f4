//! Whether an agent tried anything new.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::claude::message::{Block, Input};
use crate::text;

/// The tool calls of an iteration, each as a hash of its tool, input and result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub made: BTreeSet<u64>,
    /// Files that the editing tools named.
    pub edited: BTreeSet<String>,
    /// Calls whose result is still to come, by their id.
    pending: VecDeque<(u64, u64)>,
}

const MOST_CALLS: usize = 500;

impl Calls {
    pub fn add(&mut self, tool: &str, input: Option<&RawValue>, result: Option<&RawValue>) {
        let call = self.call(tool, input);
        self.finish(call, result);
    }

    pub fn observe(&mut self, blocks: &[Block]) {
        for block in blocks {
            let Some(id) = block.id.as_ref().map(text::hash) else {
                continue;
            };
            if block.kind == "tool_use" && self.pending.len() < MOST_CALLS {
                let call = self.call(block.name.as_deref().unwrap_or_default(), block.input);
                self.pending.push_back((id, call));
            } else if let Some(at) = self.pending.iter().position(|&(pending, _)| pending == id) {
                let (_, call) = self.pending.remove(at).unwrap_or_default();
                self.finish(call, block.content);
            }
        }
    }

    /// Takes the calls so far, those without a result too.
    pub fn close(&mut self) -> Self {
        while let Some((_, call)) = self.pending.pop_front() {
            self.finish(call, None);
        }
        std::mem::take(self)
    }

    pub fn any_new(&self, before: &BTreeSet<u64>) -> bool {
        self.made.len() >= MOST_CALLS || !self.made.is_subset(before)
    }

    fn call(&mut self, tool: &str, input: Option<&RawValue>) -> u64 {
        let input = Input::of(input);
        if ["Write", "Edit", "NotebookEdit"].contains(&tool) && self.edited.len() < 50 {
            self.edited.insert(text::line(&input.gist(), 300));
        }
        let fields = input.0.iter().filter(|(name, _)| *name != "description");
        fields.fold(text::hash(tool), |hash, (name, value)| {
            text::hash(format!("{hash} {name} {}", text::hash(value.get())))
        })
    }

    fn finish(&mut self, call: u64, result: Option<&RawValue>) {
        if self.made.len() < MOST_CALLS {
            self.made
                .insert(call ^ text::hash(result.map_or("", RawValue::get)));
        }
    }
}
