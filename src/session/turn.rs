//! What every hook event of a session with a loop goes through: is the loop still in charge of this turn?

use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::place::Place;
use crate::agent::claude;
use crate::agent::claude::event::Event;
use crate::agent::claude::reply::Reply;
use crate::agent::claude::transcript::{self, Transcript};
use crate::evidence;
use crate::judge::{Ending, State, limits};
use crate::settings::Settings;
use crate::store::journal::Event as Entry;
use crate::store::{Home, Loop, Record};

/// How long after a usage limit resets the host may take to go on.
const PATIENCE: SignedDuration = SignedDuration::from_mins(15);
/// How long the transcript may lag behind an event.
const LAG: Duration = Duration::from_millis(300);
/// An event that ends the loop, or may be a usage limit, is worth a longer wait on a busy machine.
const LONG_LAG: Duration = Duration::from_secs(5);
const ESCAPED: &str = "a person interrupted it";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Submit,
    Batch,
    Stop,
    Failure,
    End,
}

pub struct Hook<'a> {
    pub home: &'a Home,
    pub stored: &'a Loop,
    pub event: &'a Event<'a>,
    pub kind: Kind,
}

/// Why a live loop has lost its session, as far as that shows between hook events.
pub fn abandoned(record: &Record, now: Timestamp) -> Option<&'static str> {
    let (status, watch) = (&record.status, &record.watch);
    if let Some(why) = host_gone(record) {
        return Some(why);
    }
    let mut transcript = watch.transcript.clone();
    transcript.catch_up(None, own_turn(record), None);
    let idle = transcript
        .path()
        .zip(watch.host)
        .and_then(|(path, host)| transcript::idle_since(path, host.pid));
    match status.state {
        _ if transcript.interrupted => Some(ESCAPED),
        State::Running if idle.is_some_and(|idle| idle > status.updated) => {
            Some("its turn ended without it")
        }
        _ => overdue(record, now),
    }
}

fn host_gone(record: &Record) -> Option<&'static str> {
    record
        .watch
        .host
        .is_some_and(|host| !host.alive())
        .then_some("its Claude Code process went away")
}

fn overdue(record: &Record, now: Timestamp) -> Option<&'static str> {
    let late = record
        .status
        .until
        .is_some_and(|until| now.duration_since(until) > PATIENCE);
    late.then_some("Claude Code did not go on after the usage limit")
}

/// While the loop waits, any turn may be the one that takes it up again.
fn own_turn(record: &Record) -> Option<&str> {
    record
        .watch
        .turn
        .as_deref()
        .filter(|_| record.status.state == State::Running)
}

impl Hook<'_> {
    pub fn answer(&self) -> Result<Option<Reply>> {
        let mut locked = self.stored.lock()?;
        if let Some(damage) = locked.damage.take().filter(|_| locked.status.state.live()) {
            return self.end(locked, Ending::new(State::Failed, damage));
        }
        if !locked.status.state.live() {
            return self.announce(locked);
        }
        let settings = match self.stored.settings() {
            Ok(settings) => settings,
            Err(error) => return self.end(locked, Ending::failed(&error)),
        };
        if let Some(why) = self.foreign(&locked) {
            self.read(&mut locked);
            let at = locked.status.updated;
            locked.end_at(at, Ending::new(State::Interrupted, why))?;
            return self.conclude(locked);
        }
        self.observe(&mut locked);
        if let Some(ending) = Self::called_off(&locked) {
            self.read_to_the_end(&mut locked);
            return self.end(locked, ending);
        }
        if self.kind == Kind::End {
            return self.session_ended(locked);
        }
        if self.event.agent_id.is_none() {
            locked.watch.turn.clone_from(&self.event.prompt_id);
            let still_waiting = self.kind == Kind::Stop
                && locked.status.until.is_none()
                && !self.event.awaited().is_empty();
            if locked.status.state == State::Waiting && !still_waiting {
                locked.log([Entry::Woke])?;
            }
        }
        match self.kind {
            Kind::Stop => self
                .stop(locked, &settings)
                .inspect_err(|error| self.abandon(error)),
            Kind::Failure if self.event.agent_id.is_none() => self.failed(locked),
            Kind::Batch => match self.mid_turn(&locked, &settings)? {
                Some(ending) => {
                    self.read_to_the_end(&mut locked);
                    self.end(locked, ending)
                }
                None => locked.save().map(|()| None),
            },
            _ => locked.save().map(|()| None),
        }
    }

    /// Why this event shows that the loop's own turn is over. Esc, for one, fires no hook.
    fn foreign(&self, record: &Record) -> Option<&'static str> {
        let other_turn = own_turn(record)
            .zip(self.event.prompt_id.as_deref())
            .is_some_and(|(ours, its)| ours != its);
        if other_turn && self.event.agent_id.is_none() && self.kind != Kind::End {
            Some(ESCAPED)
        } else {
            host_gone(record).or_else(|| overdue(record, Timestamp::now()))
        }
    }

    fn observe(&self, record: &mut Record) {
        if record.watch.host.is_none() {
            record.watch.host = claude::process();
        }
        for call in self.event.tool_calls.iter().flatten() {
            claude::tools::add(
                &mut record.watch.calls,
                &call.tool_name,
                call.tool_input,
                call.tool_response,
            );
            record.watch.batches = true;
        }
        self.read(record);
        record.status.tick(Timestamp::now());
    }

    /// Catches up with the transcript.
    pub(super) fn read(&self, record: &mut Record) {
        let turn = own_turn(record).map(String::from);
        let watch = &mut record.watch;
        let calls = (!watch.batches).then_some(&mut watch.calls);
        watch.transcript.catch_up(
            self.event.transcript_path.as_deref(),
            turn.as_deref(),
            calls,
        );
        record.status.unsettled.tokens = watch
            .transcript
            .meter
            .tokens
            .saturating_sub(record.status.spend.tokens);
    }

    /// Reads until the transcript has the message that caused this event. That takes a moment, so it is done sparingly.
    pub(super) fn read_to_the_end(&self, record: &mut Record) {
        let deadline = Instant::now()
            + if matches!(self.kind, Kind::Failure | Kind::Batch) {
                LONG_LAG
            } else {
                LAG
            };
        let message = self.event.message().trim();
        // A subagent's calls are not in this transcript.
        let calls = self
            .event
            .tool_calls
            .iter()
            .flatten()
            .filter(|_| self.event.agent_id.is_none());
        let calls: Vec<_> = calls.filter_map(|call| call.tool_use_id.as_ref()).collect();
        let behind = |Transcript {
                          last_words,
                          last_call,
                          ..
                      }: &Transcript| {
            (!message.is_empty() && (last_words.is_empty() || !message.ends_with(last_words)))
                || (!calls.is_empty()
                    && last_call.as_ref().is_none_or(|call| !calls.contains(&call)))
        };
        while record.watch.host.is_some()
            && behind(&record.watch.transcript)
            && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_millis(10));
            self.read(record);
        }
    }

    pub(super) fn called_off(record: &Record) -> Option<Ending> {
        let transcript = &record.watch.transcript;
        if transcript.cancels > 0 {
            return Some(Ending::new(State::Cancelled, "by /cancel-ralph"));
        }
        transcript
            .interrupted
            .then(|| Ending::new(State::Interrupted, ESCAPED))
    }

    fn mid_turn(&self, record: &Record, settings: &Settings) -> Result<Option<Ending>> {
        let approved = &record.status.approved;
        if settings.plan.is_some()
            && let goals = self.stored.goals()?
            && goals.awaits_approval(approved)
            && let Some(Ok(plan)) = self
                .place(record, settings)
                .plan
                .as_deref()
                .map(evidence::read_plan)
            && let Some(checkpoint) = goals.crossed(&plan, approved)
        {
            let ending = Ending::pause(&checkpoint);
            return Ok(Some(Ending {
                reason: format!("{}, which the agent went past", ending.reason),
                ..ending
            }));
        }
        Ok(
            limits::spent(&settings.limits, &record.status.used(Timestamp::now()))
                .map(|limit| Ending::limit(limit, None)),
        )
    }

    /// A subagent may have a worktree of its own, which is not the loop's.
    pub(super) fn place(&self, record: &Record, settings: &Settings) -> Place {
        Place::find(
            settings,
            &record.status.about.dir,
            self.event
                .cwd
                .as_deref()
                .filter(|_| self.event.agent_id.is_none()),
        )
    }
}
