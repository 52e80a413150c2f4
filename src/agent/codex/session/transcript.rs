//! A session's rollout as its loop needs it: the loop's own tokens, and how its turn ended.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::codex::thread::Thread;
use crate::agent::{AgentEvent, transcript};
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodexTranscript {
    thread: Thread,
    /// The thread's tokens when the loop came to it.
    thread_before: u64,
    /// The loop's tokens at that time.
    loop_before: u64,
    end: Option<TurnEnd>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TurnEnd {
    Completed,
    Aborted,
    Failed(String),
}

impl CodexTranscript {
    pub fn follow(path: Option<&Path>, tokens: u64) -> Self {
        // Its id would serve only to find the file.
        let mut thread = Thread::new("");
        thread.own.path = path.map(Into::into);
        let mut transcript = Self {
            thread,
            thread_before: 0,
            loop_before: tokens,
            end: None,
        };
        transcript.catch_up(None);
        transcript.thread_before = transcript.thread.spend().tokens;
        transcript
    }

    /// Reads what is new, of subagents too. `turn` is the loop's.
    pub fn catch_up(&mut self, turn: Option<&str>) {
        let Some(path) = self.thread.own.path.clone() else {
            return;
        };
        // The file is in `sessions/YEAR/MONTH/DAY`.
        let sessions = path
            .ancestors()
            .take(5)
            .find(|folder| folder.ends_with("sessions"));
        self.thread.read_and(sessions.unwrap_or(&path), |record| {
            let payload = &record["payload"];
            if turn.is_some_and(|turn| payload["turn_id"] == turn) && self.end.is_none() {
                self.end = TurnEnd::of(payload);
            }
        });
    }

    pub fn path(&self) -> Option<&Path> {
        self.thread.own.path.as_deref()
    }

    pub fn tokens(&self) -> u64 {
        let thread = self.thread.spend().tokens;
        let since = thread.saturating_sub(self.thread_before);
        self.loop_before.saturating_add(since)
    }

    /// Whether it has counted no tokens since the loop came.
    pub fn is_silent(&self) -> bool {
        self.tokens() == self.loop_before
    }

    pub fn interrupted(&self) -> bool {
        self.end == Some(TurnEnd::Aborted)
    }

    pub fn turn_is_over(&self) -> bool {
        self.end.is_some()
    }

    pub fn error(&self) -> Option<&str> {
        match &self.end {
            Some(TurnEnd::Failed(error)) => Some(error),
            _ => None,
        }
    }
}

impl TurnEnd {
    fn of(payload: &Value) -> Option<Self> {
        let error = payload["error"]["message"].as_str();
        match (payload["type"].as_str()?, error) {
            ("turn_aborted", _) => Some(Self::Aborted),
            ("task_complete", None) => Some(Self::Completed),
            ("task_complete", Some(error)) => Some(Self::Failed(text::line(error, 300))),
            _ => None,
        }
    }
}

/// What the model said and did lately, oldest first.
pub fn recent(rollout: &Path) -> Vec<(Timestamp, AgentEvent)> {
    let bytes = transcript::tail(rollout).unwrap_or_default();
    let lines = bytes.split(|&byte| byte == b'\n');
    lines.filter_map(event).collect()
}

fn event(line: &[u8]) -> Option<(Timestamp, AgentEvent)> {
    let record: Value = serde_json::from_slice(line).ok()?;
    let item = &record["payload"]["item"];
    let ran = |tool: &str, gist: &str| AgentEvent::Ran {
        tool: tool.into(),
        gist: text::line(gist, 200),
    };
    let event = match item["type"].as_str()? {
        "AgentMessage" => AgentEvent::Said(item["content"][0]["text"].as_str()?.into()),
        "CommandExecution" => ran("Bash", item["command"].as_array()?.last()?.as_str()?),
        "FileChange" => ran("Edit", item["changes"].as_object()?.keys().next()?),
        "McpToolCall" => ran(item["tool"].as_str()?, ""),
        _ => return None,
    };
    Some((record["timestamp"].as_str()?.parse().ok()?, event))
}
