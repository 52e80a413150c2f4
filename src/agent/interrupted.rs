//! A conversation that a usage limit cut off, which the next call takes up.

use super::answer::note_denial;
use super::{Answer, Calls};
use crate::judge::failure::Failure;
use crate::judge::limits::Spend;

/// All that a resumed agent is told. It has its task, and what it has done, in the conversation.
pub const PROMPT: &str = include_str!("prompts/resume.txt");

#[derive(Debug)]
pub struct Interrupted {
    /// The id of the conversation.
    pub id: String,
    /// By the conversation so far. It has been counted, although an agent may report it again.
    pub spend: Spend,
    calls: Calls,
    denied: Vec<String>,
    denied_calls: Vec<String>,
}

impl Interrupted {
    /// What the call after this failed one takes up, given what this one was to take up.
    pub fn after(answer: Answer, earlier: Option<Self>) -> Option<Self> {
        let limited = matches!(answer.failure, Some(Failure::UsageLimit(_)));
        if !limited && earlier.is_none() {
            return None;
        }
        let id = answer.conversation?.id;
        let mut spend = answer.spend;
        if let Some(earlier) = earlier.filter(|earlier| earlier.id == id) {
            spend += earlier.spend;
        }
        // Where the model never spoke, there is nothing to save.
        (spend.tokens > 0).then_some(Self {
            id,
            spend,
            calls: answer.calls,
            denied: answer.denied,
            denied_calls: answer.denied_calls,
        })
    }

    /// What the agent did before the wait is part of the same work.
    pub(super) fn add_to(&self, answer: &mut Answer) {
        answer.calls.include(&self.calls);
        answer.denied.extend_from_slice(&self.denied);
        for call in &self.denied_calls {
            note_denial(&mut answer.denied_calls, call.clone());
        }
    }
}
