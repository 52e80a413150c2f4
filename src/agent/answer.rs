//! What came of one call of an agent.

use super::Calls;
use crate::choice::AgentName;
use crate::judge::account::Conversation;
use crate::judge::failure::Failure;
use crate::judge::limits::Spend;

/// How much of the end of a final message is judged.
pub const MESSAGE_LIMIT: usize = 1 << 20;
/// How many bytes are shown or kept of any one thing that an agent says.
pub const SAID_LIMIT: usize = 4000;
/// How many denied calls are kept.
const MOST_DENIED: usize = 20;

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    /// The final message. Empty if the call failed.
    pub message: String,
    /// The end of what the agent said last, even if the call failed.
    pub last_words: String,
    /// A reviewer's answer, as JSON.
    pub structured: Option<String>,
    pub calls: Calls,
    pub failure: Option<Failure>,
    pub spend: Spend,
    /// All who worked on it, in order. The caller fills this in.
    pub agents: Vec<AgentName>,
    pub model: Option<String>,
    /// None unless the agent began one, and keeps it.
    pub conversation: Option<Conversation>,
    /// The remedies for what the agent was denied, each as often as it would have helped.
    pub denied: Vec<String>,
    /// The first few calls that were denied, each on a short line: a shell command as it was typed,
    /// or another tool's name and what it was used on.
    pub denied_calls: Vec<String>,
    /// Background commands that were still running when ralph ended the agent.
    pub ended_commands: Vec<String>,
    /// What the person and the report should know about the call.
    pub notices: Vec<String>,
}

/// Adds to [`Answer::denied_calls`] what is new, while there is room.
pub fn note_denial(list: &mut Vec<String>, item: String) {
    if list.len() < MOST_DENIED && !list.contains(&item) {
        list.push(item);
    }
}
