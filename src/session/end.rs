//! How a session's loop ends, and how its user hears of it.

use anyhow::Result;

use super::turn::{Hook, Kind};
use crate::agent::claude::reply::Reply;
use crate::agent::claude::transcript::ApiError;
use crate::judge::{Ending, State};
use crate::report::lines;
use crate::store::Locked;
use crate::store::journal::Event;
use crate::{control, text};

impl Hook<'_> {
    pub(super) fn failed(&self, mut locked: Locked) -> Result<Option<Reply>> {
        self.read_to_the_end(&mut locked);
        let kind = self.event.error.clone().unwrap_or_else(|| "unknown".into());
        let recorded = locked.watch.transcript.error.take();
        let until = recorded
            .as_ref()
            .and_then(|error| error.quota.as_ref()?.resets());
        // A 429 with no reset time is no usage limit, and the host will not go on by itself.
        if kind == "rate_limit" && (until.is_some() || recorded.is_none()) {
            locked.log([Event::Waiting {
                reason: "for a usage limit to reset".into(),
                until,
                timed: false,
            }])?;
            locked.watch.transcript.last_words.clear();
            return locked.save().map(|()| None);
        }
        self.end(
            locked,
            api_failure(&ApiError {
                kind,
                text: text::line(self.event.message(), 300),
                quota: None,
            }),
        )
    }

    pub(super) fn session_ended(&self, locked: Locked) -> Result<Option<Reply>> {
        // Under -p the process exits before its StopFailure hook has run.
        let ending = match (&locked.watch.transcript.error, self.event.reason.as_deref()) {
            (Some(error), _)
                if error
                    .quota
                    .as_ref()
                    .is_some_and(|quota| quota.resets().is_some()) =>
            {
                Ending::new(State::Interrupted, "its session ended at a usage limit")
            }
            (Some(error), _) => api_failure(error),
            (None, Some("clear")) => Ending::new(State::Interrupted, "its session was cleared"),
            (None, _) => Ending::new(State::Interrupted, "its session ended"),
        };
        self.end(locked, ending)
    }

    pub(super) fn end(&self, mut locked: Locked, ending: Ending) -> Result<Option<Reply>> {
        locked.end(ending)?;
        self.conclude(locked)
    }

    /// The session is about to stop for an error of ralph's own. If that can still be put on record, it is.
    pub(super) fn abandon(&self, error: &anyhow::Error) {
        if let Some(locked) = self
            .stored
            .lock()
            .ok()
            .filter(|locked| locked.status.state.live())
        {
            let _ = self.end(locked, Ending::failed(error));
        }
    }

    /// For a loop that this very hook has ended.
    pub(super) fn conclude(&self, locked: Locked) -> Result<Option<Reply>> {
        let status = locked.status.clone();
        let reply = self.announce(locked)?;
        control::notify(self.stored, &status);
        Ok(reply)
    }

    /// Tells the person that the loop is over, and stops the turn if it is the loop's.
    pub(super) fn announce(&self, locked: Locked) -> Result<Option<Reply>> {
        // A subagent's hook stops only the subagent. The main agent must still hear of it.
        if self.event.agent_id.is_none() {
            self.home.unbind(&self.event.session_id, self.stored)?;
        }
        let (status, turn) = (&locked.status.clone(), locked.watch.turn.clone());
        drop(locked);
        let same_turn =
            self.event.agent_id.is_some() || turn.is_none() || turn == self.event.prompt_id;
        let message = lines::ending(status);
        let halts = self.kind == Kind::Batch && same_turn && status.state != State::Interrupted;
        let reply = if halts {
            Reply::halt(&message)
        } else {
            Reply::tell(&message)
        };
        Ok(Some(reply.notify(&lines::outcome(status))))
    }
}

fn api_failure(error: &ApiError) -> Ending {
    Ending::new(
        State::Failed,
        format!("API error ({}): {}", error.kind, error.text),
    )
}
