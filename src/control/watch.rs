//! What is known about the session that a loop runs in, and whether the loop still has it.

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agent::calls::Calls;
use crate::agent::transcript::Transcript;
use crate::judge::{Ending, State};
use crate::store::{Opaque, Record, Status};
use crate::sys::table::Process;

pub const ESCAPED: &str = "a person interrupted it";
pub const TURN_LOST: &str = "its turn ended without it";

/// How long after the end of a wait the host may take to go on.
const PATIENCE: SignedDuration = SignedDuration::from_mins(15);

/// The hook's memory from one event to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionWatch {
    pub host: Option<Process>,
    /// The turn in which the loop runs. Any other is a person's.
    pub turn: Option<String>,
    /// When the loop came to this session.
    pub since: Timestamp,
    pub transcript: Transcript,
    /// Whether the person has been told that the host writes no transcript.
    pub warned: bool,
    pub calls: Calls,
    /// The checkpoint at which the person has answered a question of the agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked_at: Option<String>,
    /// Whether tool calls come from hook events, which unlike the transcript never lag.
    pub batches: bool,
    /// Blocks in a row with no tool call between them.
    pub bare_blocks: u32,
    /// The background work that there was at the last stop.
    pub awaited: Vec<String>,
    /// How often the iteration has waited for something new.
    pub waits: u32,
    /// The wait in which the last stop ended, if it did.
    pub last_wait: Option<Wait>,
    /// When the wait for the present processes began.
    pub held_since: Option<Timestamp>,
    /// Processes that outlasted a whole wait, and are taken for servers.
    pub servers: Vec<String>,
    /// How many new things the iteration had tried by the last stop.
    pub tried: usize,
    /// A hash of the lessons that the agent has been shown.
    pub lessons: u64,
}

/// A stop that is not the end of an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wait {
    /// The turn ends, and another agent's result will start the next.
    Agent,
    /// The turn ends, and word that is already queued starts the next.
    Notice,
    /// The turn ends, and a wakeup at this time starts the next.
    Wakeup(Timestamp),
    /// The hook holds the stop until there is word from a process, or until this time.
    Process(Timestamp),
}

impl SessionWatch {
    pub fn of(record: &Record) -> Result<Self> {
        let unpacked = record.watch.unpack();
        unpacked.context("what ralph remembers of the session is damaged")
    }

    pub fn keep_in(&self, record: &mut Record) -> Result<()> {
        record.watch = Opaque::pack(self)?;
        Ok(())
    }

    /// While the loop waits, any turn may be the one that takes it up again.
    pub fn own_turn(&self, state: State) -> Option<&str> {
        match state {
            State::Running => self.turn.as_deref(),
            _ => None,
        }
    }

    /// How a live loop has lost its session, as far as that shows between hook events.
    pub fn abandoned(mut self, status: &Status, now: Timestamp) -> Option<Ending> {
        let turn = self.own_turn(status.state).map(String::from);
        self.transcript.catch_up(None, turn.as_deref(), None);
        self.why_abandoned(status, now).map(|why| self.lost(why))
    }

    fn why_abandoned(&self, status: &Status, now: Timestamp) -> Option<&'static str> {
        if let Some(why) = self.host_gone() {
            return Some(why);
        }
        if self.transcript.interrupted() {
            return Some(ESCAPED);
        }
        let host = self.host.map(|host| host.pid);
        if status.state == State::Running && self.transcript.turn_is_over(host, status.updated) {
            return Some(TURN_LOST);
        }
        self.overdue(status, now)
    }

    /// The end of a loop that has lost its session. An error that came first is the true cause.
    pub fn lost(&self, why: &str) -> Ending {
        match self.transcript.untold_error() {
            Some(error) => Ending::new(State::Failed, format!("API error: {error}")),
            None => Ending::new(State::Interrupted, why),
        }
    }

    pub fn host_gone(&self) -> Option<&'static str> {
        if self.host?.alive() {
            return None;
        }
        Some(match self.transcript {
            Transcript::Claude(_) => "its Claude Code process went away",
            Transcript::Codex(_) => "its Codex process went away",
        })
    }

    pub fn overdue(&self, status: &Status, now: Timestamp) -> Option<&'static str> {
        if now.duration_since(status.until?) <= PATIENCE {
            return None;
        }
        Some(match self.last_wait {
            Some(_) => "what it waited for did not wake its session",
            None => "Claude Code did not go on after the usage limit",
        })
    }
}
