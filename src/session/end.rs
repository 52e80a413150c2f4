//! How a session's loop ends, and how its user hears of it.

use anyhow::Result;
use jiff::Timestamp;

use super::held::Held;
use super::turn::Hook;
use crate::agent::turn::{Response, TurnKind};
use crate::judge::{Ending, State};
use crate::report::lines;
use crate::settings::Occasion;
use crate::store::journal::Event;
use crate::{control, text};

impl Hook<'_> {
    /// An error of the model's API has ended the turn.
    pub(super) fn failed(
        &self,
        mut held: Held,
        cause: &str,
        rate_limit: bool,
    ) -> Result<Option<Response>> {
        self.read_to_the_end(&mut held);
        let recorded = held.watch.transcript.error();
        let until = recorded.and_then(|error| error.resets);
        // A 429 with no reset time is no usage limit, and the host will not go on by itself.
        let usage_limit = rate_limit && (until.is_some() || recorded.is_none());
        if !usage_limit {
            let words = text::line(self.event.message, 300);
            return self.end(held, api_failure(cause, &words));
        }
        held.locked.log([Event::Waiting {
            reason: "for a usage limit to reset".into(),
            until,
            timed: false,
        }])?;
        held.watch.last_wait = None;
        held.watch.transcript.forget_message();
        held.save()?;
        if until.is_none_or(|until| control::is_long_wait(until, Timestamp::now())) {
            control::notify_detached(self.stored, Occasion::Wait);
        }
        Ok(None)
    }

    pub(super) fn session_ended(&self, held: Held, cleared: bool) -> Result<Option<Response>> {
        let interrupted = |reason| Ending::new(State::Interrupted, reason);
        // Under -p the process exits before its StopFailure hook has run.
        let ending = match held.watch.transcript.error() {
            Some(error) if error.resets.is_some() => {
                interrupted("its session ended at a usage limit")
            }
            Some(error) => api_failure(error.kind, error.text),
            None if cleared => interrupted("its session was cleared"),
            None => held.watch.lost("its session ended"),
        };
        self.end(held, ending)
    }

    pub(super) fn end(&self, mut held: Held, ending: Ending) -> Result<Option<Response>> {
        held.end_at(Timestamp::now(), ending)?;
        self.conclude(held)
    }

    /// The session is about to stop for an error of ralph's own. If that can still be put on
    /// record, it is.
    pub(super) fn abandon(&self, error: &anyhow::Error) {
        if let Ok(held) = Held::lock(self.stored)
            && held.is_live()
        {
            let _ = self.end(held, Ending::failed(error));
        }
    }

    /// For a loop that this very hook has ended.
    pub(super) fn conclude(&self, held: Held) -> Result<Option<Response>> {
        let status = held.status().clone();
        let response = self.announce(held)?;
        // A host that is leaving, or that a person has interrupted, does not wait for its hooks.
        let hurried = matches!(
            self.event.kind,
            TurnKind::End { .. } | TurnKind::Failure { .. }
        ) || status.state == State::Interrupted;
        if hurried {
            control::notify_detached(self.stored, Occasion::End);
        } else {
            control::notify(self.stored, &status);
        }
        Ok(response)
    }

    /// Tells the person that the loop is over, and stops the turn if it is the loop's.
    pub(super) fn announce(&self, held: Held) -> Result<Option<Response>> {
        let event = self.event;
        let Held { locked, watch } = held;
        let status = &locked.status;
        let turn = watch.turn.as_deref();
        let same_turn = event.in_subagent || turn.is_none() || turn == event.origin.turn;
        let mid_turn = matches!(event.kind, TurnKind::Call | TurnKind::Batch(_));
        let halt = mid_turn && same_turn && status.state != State::Interrupted;
        // A subagent's hook stops only the subagent, and the main agent must still hear of it. A
        // turn that cannot be halted has each of its calls refused until it ends.
        let turn_goes_on = event.in_subagent || (halt && !event.origin.host.halts_mid_turn);
        if !turn_goes_on {
            self.home.unbind(event.origin.session, self.stored)?;
        }
        Ok(Some(Response::Over {
            message: lines::ending(status),
            alert: lines::outcome(status),
            halt,
        }))
    }
}

fn api_failure(cause: &str, words: &str) -> Ending {
    Ending::new(State::Failed, format!("API error ({cause}): {words}"))
}
