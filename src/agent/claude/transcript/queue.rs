//! What Claude Code holds back until the agent's next tool call or the end of its turn, as the
//! transcript records it.

use serde::{Deserialize, Serialize};

/// A chatty monitor must not make the loop's state grow.
const MOST_ENTRIES: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Queue(Vec<QueueEntry>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum QueueEntry {
    /// A slash command, which may never reach the model.
    Command,
    Message,
    /// Word from background work.
    Notice,
}

impl QueueEntry {
    fn of(text: &str) -> Self {
        if text.starts_with("<task-notification") {
            Self::Notice
        } else if text.starts_with(['/', '!']) {
            Self::Command
        } else {
            Self::Message
        }
    }
}

impl Queue {
    /// Whether background work has something to tell the agent.
    pub fn has_notice(&self) -> bool {
        self.0.contains(&QueueEntry::Notice)
    }

    /// Whether a new turn will follow if this one ends now.
    pub fn will_wake(&self) -> bool {
        self.0.iter().any(|&entry| entry != QueueEntry::Command)
    }

    /// In doubt it forgets an entry, since one that is gone would leave a session idle for good.
    pub(super) fn apply(&mut self, operation: Option<&str>, text: Option<&str>) {
        if operation == Some("enqueue") {
            if self.0.len() < MOST_ENTRIES {
                self.0
                    .push(text.map_or(QueueEntry::Command, QueueEntry::of));
            }
            return;
        }
        if operation == Some("remove")
            && let Some(removed) = text.map(QueueEntry::of)
            && let Some(position) = self.0.iter().position(|&entry| entry == removed)
        {
            self.0.remove(position);
        } else {
            self.0.clear();
        }
    }
}
