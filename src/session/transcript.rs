//! Keeping up with the session's transcript, which has the tokens and what a person did meanwhile.

use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::held::Held;
use super::turn::Hook;
use crate::agent;
use crate::agent::turn::{Host, TurnKind};
use crate::control::watch::{ESCAPED, SessionWatch};
use crate::error::refuse;
use crate::judge::{Ending, State};
use crate::settings::Settings;
use crate::settings::units::Span;
use crate::store::Loop;

/// How long the transcript may lag behind an event.
const LAG: Duration = Duration::from_millis(300);
/// For when a stale reading would do harm, even on a busy machine.
const LONG_LAG: Duration = Duration::from_secs(5);

pub const NO_TRANSCRIPT: &str = "Transcripts are off, so tokens are not counted and a \
    /cancel-ralph typed during the loop cannot work. \
    Press Esc first, or run `ralph cancel` in a terminal.";

/// A limit that cannot be kept must not seem to hold.
pub fn refuse_uncountable(host: Host, max_tokens: Option<u64>) -> Result<()> {
    if max_tokens.is_some() && !host.keeps_transcript {
        refuse!(
            format!(
                "--max-tokens needs the transcript, which {} turns off",
                host.transcript_switch
            ),
            hint = format!(
                "restart {} without that, or start a loop with --max-time instead",
                agent::title(host.name)
            )
        );
    }
    Ok(())
}

/// What a person has done to the loop from inside the session, if anything.
pub fn called_off(stored: &Loop, watch: &SessionWatch) -> Option<Ending> {
    if watch.transcript.cancel_queued(&stored.id) {
        return Some(Ending::new(State::Cancelled, "by /cancel-ralph"));
    }
    if watch.transcript.interrupted() {
        return Some(Ending::new(State::Interrupted, ESCAPED));
    }
    None
}

impl Hook<'_> {
    /// Reads what is new, for a loop in this state.
    pub(super) fn follow(&self, watch: &mut SessionWatch, state: State) {
        let turn = watch.own_turn(state).map(String::from);
        let calls = if watch.batches {
            None
        } else {
            Some(&mut watch.calls)
        };
        let path = self.event.origin.transcript;
        watch.transcript.catch_up(path, turn.as_deref(), calls);
    }

    /// Reads what is new, and counts its tokens.
    pub(super) fn read(&self, held: &mut Held) {
        let status = &mut held.locked.status;
        self.follow(&mut held.watch, status.state);
        let tokens = held.watch.transcript.tokens();
        status.unsettled.tokens = tokens.saturating_sub(status.spend.tokens);
    }

    /// Reads until the transcript has what caused this event. That takes a moment, so it is done
    /// sparingly.
    pub(super) fn read_to_the_end(&self, held: &mut Held) {
        let patience = match self.event.kind {
            TurnKind::Failure { .. } | TurnKind::Batch(_) => LONG_LAG,
            _ => LAG,
        };
        self.read_while(held, patience, |watch| watch.transcript.lags(self.event));
    }

    /// The same, before a decision that rests on what is in the host's queue.
    pub(super) fn read_the_queue(&self, held: &mut Held) {
        self.read_while(held, LONG_LAG, |watch| watch.transcript.lags(self.event));
    }

    fn read_while(
        &self,
        held: &mut Held,
        patience: Duration,
        behind: impl Fn(&SessionWatch) -> bool,
    ) {
        if held.watch.host.is_none() || !self.event.origin.host.keeps_transcript {
            return;
        }
        let started = Instant::now();
        while behind(&held.watch) && started.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(10));
            self.read(held);
        }
    }

    /// Ends a loop whose tokens are limited and cannot be counted. Some ways of turning the
    /// transcript off show only in that it stays empty.
    pub(super) fn uncountable(&self, held: &mut Held, settings: &Settings) -> Option<Ending> {
        if settings.limits.max_tokens.is_none() || held.watch.host.is_none() {
            return None;
        }
        self.read_while(held, LONG_LAG, |watch| watch.transcript.is_silent());
        if !held.watch.transcript.is_silent() {
            return None;
        }
        let reason = format!(
            "{} writes no transcript of this session, so --max-tokens cannot hold",
            agent::title(self.event.origin.host.name)
        );
        Some(Ending::new(State::Failed, reason))
    }
}

/// Whether the person has yet to be told of a transcript that stays empty.
pub fn warning_due(watch: &SessionWatch, now: Timestamp) -> bool {
    let overdue = Span::between(watch.since, now).duration() > LONG_LAG;
    !watch.warned && watch.host.is_some() && watch.transcript.is_silent() && overdue
}
