//! Turns one agent's output into what holds for all agents.

use std::time::Duration;

use jiff::Timestamp;

use super::{AgentEvent, Answer};
use crate::judge::failure::Failure;
use crate::judge::limits::Spend;
use crate::judge::quota::Quota;
use crate::text;

pub trait Decoder {
    /// Takes stdout, in pieces of any size.
    fn feed(&mut self, bytes: &[u8], now: Timestamp) -> Vec<AgentEvent>;
    /// Takes stderr, for an agent that tells of its retries only there.
    fn feed_stderr(&mut self, _bytes: &[u8], _now: Timestamp) -> Vec<AgentEvent> {
        Vec::new()
    }
    /// Called several times a second and at the end, for an agent that reports in files of its own.
    fn poll(&mut self) {}
    /// Whether the output of a process that has exited in good order had what ralph reads in it.
    fn is_understood(&self) -> bool;
    /// The total so far.
    fn spend(&self) -> Spend;
    /// The dollars that count against this call's budget. An estimate does only if no cost will
    /// follow.
    fn charged(&self) -> f64 {
        self.spend().usd
    }
    /// The subscription's quota, as last reported. Empty if the agent has reported none.
    fn quota(&self) -> Quota {
        Quota::default()
    }
    fn phase(&self) -> Phase;
    /// ralph is about to end the process, so what follows is not the agent's own doing.
    fn expect_end(&mut self) {}
    fn finish(self: Box<Self>, exit: Exit) -> Answer;
}

/// What a running agent is doing, as far as its output shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    Working,
    /// It is retrying an error that no retry cures.
    Doomed(Failure),
    /// It cannot work, or has started in a way in which it must not.
    Unfit(Failure),
    /// It means to wait for a usage limit, which is over at this time.
    Limited(Timestamp),
    /// It has ended its turn without a promise, and will go on if a background command ends, or
    /// when it has slept this long.
    Awaiting(Duration),
    /// It has nothing left to do but exit.
    Finished,
}

impl Phase {
    /// Whether there is an answer that stands if the process is ended now.
    pub fn has_answer(&self) -> bool {
        matches!(self, Self::Awaiting(_) | Self::Finished)
    }
}

/// How the process ended.
pub struct Exit {
    /// None if ralph ended it.
    pub code: Option<i32>,
    /// The last of it.
    pub stderr: String,
    /// Why ralph ended it before it had finished.
    pub ended_for: Option<Failure>,
    pub at: Timestamp,
}

impl Exit {
    /// What the exit status alone says.
    pub fn failure(&self) -> Option<Failure> {
        let said = text::line(&text::tail(&self.stderr, 300), 300);
        match self.code? {
            0 => None,
            126 | 127 => Some(Failure::Fatal(format!(
                "the agent cannot be started: install it, or correct its command ({said})"
            ))),
            code => {
                let why = format!("exit status {code} {said}");
                Some(Failure::Crash(why.trim_end().into()))
            }
        }
    }
}
