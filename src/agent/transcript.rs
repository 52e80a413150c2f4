//! The record that a host keeps of a session, whichever host that is.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::codex::session as codex;
use super::turn::TurnEvent;
use super::{AgentEvent, claude};
use crate::choice::AgentName;

/// How many of the last bytes tell what happened lately.
const REACH: u64 = 1 << 20;

/// Untagged, since loops were stored when Claude Code was the only host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Transcript {
    Claude(Box<claude::transcript::ClaudeTranscript>),
    Codex(Box<codex::CodexTranscript>),
}

/// An error of the model's API that ended a turn.
#[derive(Clone, Copy)]
pub struct TurnError<'a> {
    pub kind: &'a str,
    pub text: &'a str,
    /// When waiting will have helped, if this is a usage limit.
    pub resets: Option<Timestamp>,
}

impl Default for Transcript {
    fn default() -> Self {
        Self::Claude(Box::default())
    }
}

impl Transcript {
    /// Starts at the end of what is there now, with this many tokens already counted.
    pub fn follow(host: AgentName, path: Option<&Path>, tokens: u64, now: Timestamp) -> Self {
        match host {
            AgentName::Codex => Self::Codex(codex::CodexTranscript::follow(path, tokens).into()),
            _ => {
                Self::Claude(claude::transcript::ClaudeTranscript::follow(path, tokens, now).into())
            }
        }
    }

    /// Reads what is new. `turn` is the loop's.
    pub fn catch_up(&mut self, path: Option<&Path>, turn: Option<&str>, calls: Option<&mut Calls>) {
        match self {
            Self::Claude(it) => it.catch_up(path, turn, calls),
            Self::Codex(it) => it.catch_up(turn),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Claude(it) => it.path(),
            Self::Codex(it) => it.path(),
        }
    }

    pub fn tokens(&self) -> u64 {
        match self {
            Self::Claude(it) => it.tokens(),
            Self::Codex(it) => it.tokens(),
        }
    }

    pub fn interrupted(&self) -> bool {
        match self {
            Self::Claude(it) => it.interrupted(),
            Self::Codex(it) => it.interrupted(),
        }
    }

    /// Whether the host seems not to write it.
    pub fn is_silent(&self) -> bool {
        match self {
            Self::Claude(it) => it.is_silent(),
            Self::Codex(it) => it.is_silent(),
        }
    }

    /// Whether the loop's turn is over, although the hook last saw it going on at `seen`.
    pub fn turn_is_over(&self, host: Option<u32>, seen: Timestamp) -> bool {
        match self {
            Self::Claude(it) => {
                let idle_since = host.and_then(|host| it.idle_since(host));
                idle_since.is_some_and(|at| at > seen)
            }
            Self::Codex(it) => it.turn_is_over(),
        }
    }

    /// An error that ended the loop's turn, and of which the host tells no hook.
    pub fn untold_error(&self) -> Option<&str> {
        match self {
            Self::Claude(_) => None,
            Self::Codex(it) => it.error(),
        }
    }

    /// What the model said and did lately, oldest first.
    pub fn recent(&self) -> Vec<(Timestamp, AgentEvent)> {
        match (self, self.path()) {
            (_, None) => Vec::new(),
            (Self::Claude(_), Some(path)) => claude::transcript::recent(path),
            (Self::Codex(_), Some(path)) => codex::recent(path),
        }
    }

    pub fn cancel_queued(&self, loop_id: &str) -> bool {
        matches!(self, Self::Claude(it) if it.cancel_queued(loop_id))
    }

    /// Whether background work has something to tell the agent.
    pub fn has_notice(&self) -> bool {
        matches!(self, Self::Claude(it) if it.queue().has_notice())
    }

    /// Whether a new turn will follow if this one ends now.
    pub fn will_wake(&self) -> bool {
        matches!(self, Self::Claude(it) if it.queue().will_wake())
    }

    /// Whether the message or the tool calls of this event have yet to be written.
    pub fn lags(&self, event: &TurnEvent) -> bool {
        matches!(self, Self::Claude(it) if it.lags(event))
    }

    /// The details of an error that the host tells a hook of.
    pub fn error(&self) -> Option<TurnError<'_>> {
        match self {
            Self::Claude(it) => it.error(),
            Self::Codex(_) => None,
        }
    }

    /// The last message has been dealt with, and must not pass for the next.
    pub fn forget_message(&mut self) {
        if let Self::Claude(it) = self {
            it.forget_message();
        }
    }
}

/// The end of a file. Its first line may lack its start.
pub(super) fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let start = file.metadata()?.len().saturating_sub(REACH);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(REACH).read_to_end(&mut bytes)?;
    Ok(bytes)
}
