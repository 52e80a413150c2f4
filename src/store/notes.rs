//! A person's notes, and which prompts get them.

use serde::{Deserialize, Serialize};

use crate::judge::Unit;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// For the next prompt.
    #[serde(rename = "notes")]
    pending: Vec<String>,
    /// By the iteration that has taken them. They go back if its agent does not finish.
    #[serde(rename = "taken_notes", skip_serializing_if = "Vec::is_empty")]
    taken: Vec<(u32, String)>,
    /// For every later prompt, or every one of a task.
    #[serde(rename = "kept_notes", skip_serializing_if = "Vec::is_empty")]
    kept: Vec<(Option<String>, String)>,
}

impl Notes {
    pub fn for_prompt(&self, unit: &Unit) -> Vec<String> {
        let mut notes = Vec::new();
        for (task, text) in &self.kept {
            match (task, unit) {
                // In a session one agent has all the tasks.
                (Some(task), Unit::Whole) => notes.push(format!("About {task}: {text}")),
                (Some(task), _) if unit.id() != Some(task) => {}
                _ => notes.push(text.clone()),
            }
        }
        notes.extend_from_slice(&self.pending);
        notes
    }

    /// How many of them the next prompt takes for good.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn add(&mut self, text: &str, task: Option<&String>, keep: bool) {
        if keep || task.is_some() {
            self.kept.push((task.cloned(), text.into()));
        } else {
            self.pending.push(text.into());
        }
    }

    pub(super) fn take(&mut self, count: usize, iteration: u32) {
        let taken = self.pending.drain(..count.min(self.pending.len()));
        self.taken.extend(taken.map(|note| (iteration, note)));
    }

    pub(super) fn give_back(&mut self, taken_by: impl Fn(u32) -> bool) {
        let returned = self.taken.extract_if(.., |(taker, _)| taken_by(*taker));
        self.pending.splice(..0, returned.map(|(_, note)| note));
    }

    /// An iteration that begins afresh gets its notes again.
    pub fn begin_afresh(&mut self, iteration: u32) {
        self.give_back(|taker| taker == iteration);
    }

    pub(super) fn spend(&mut self, iteration: u32) {
        self.taken.retain(|(taker, _)| *taker != iteration);
    }
}
