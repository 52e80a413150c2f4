//! What every event of a session with a loop goes through: is the loop still in charge of this
//! turn?

use anyhow::Result;
use jiff::Timestamp;

use super::held::Held;
use super::place::SessionPlace;
use super::transcript::called_off;
use crate::agent::turn::{Response, TurnEvent, TurnKind};
use crate::control::watch::ESCAPED;
use crate::evidence;
use crate::judge::{Ending, State, limits};
use crate::settings::Settings;
use crate::store::journal::Event;
use crate::store::{Home, Loop, Status};

/// One event, and the loop of its session.
pub struct Hook<'a> {
    pub home: &'a Home,
    pub stored: &'a Loop,
    pub event: &'a TurnEvent<'a>,
}

impl<'a> Hook<'a> {
    pub fn answer(&self) -> Result<Option<Response>> {
        let mut held = Held::lock(self.stored)?;
        if !held.is_live() {
            return self.announce(held);
        }
        if let Some(damage) = held.locked.damage.take() {
            return self.end(held, Ending::new(State::Failed, damage));
        }
        let settings = match self.stored.settings() {
            Ok(settings) => settings,
            Err(error) => return self.end(held, Ending::failed(&error)),
        };
        if let Some(why) = self.why_turn_is_lost(&held) {
            self.read(&mut held);
            let last_seen = held.status().updated;
            let ending = held.watch.lost(why);
            held.end_at(last_seen, ending)?;
            return self.conclude(held);
        }
        self.observe(&mut held);
        if let Some(ending) = called_off(self.stored, &held.watch) {
            self.read_to_the_end(&mut held);
            return self.end(held, ending);
        }
        self.dispatch(held, &settings)
    }

    fn dispatch(&self, mut held: Held<'a>, settings: &Settings) -> Result<Option<Response>> {
        let in_main_agent = !self.event.in_subagent;
        if let TurnKind::End { cleared } = self.event.kind {
            return self.session_ended(held, cleared);
        }
        if matches!(self.event.kind, TurnKind::Interrupt) && in_main_agent {
            return self.end(held, Ending::new(State::Interrupted, ESCAPED));
        }
        if in_main_agent {
            held.watch.turn = self.event.origin.turn.map(Into::into);
        }
        // A stop may be one more wait, so it does not wake the loop by itself.
        if let TurnKind::Stop(stop) = &self.event.kind {
            let answered = self.stop(held, settings, stop);
            return answered.inspect_err(|error| self.abandon(error));
        }
        if in_main_agent {
            held.wake()?;
        }
        match self.event.kind {
            TurnKind::Failure { cause, rate_limit } if in_main_agent => {
                return self.failed(held, cause, rate_limit);
            }
            TurnKind::Call | TurnKind::Batch(_) => {
                if let Some(ending) = self.mid_turn(&mut held, settings)? {
                    self.read_to_the_end(&mut held);
                    return self.end(held, ending);
                }
            }
            _ => {}
        }
        held.save()?;
        Ok(None)
    }

    /// Why this event shows that the loop's own turn is over. Not every host has a hook for Esc.
    fn why_turn_is_lost(&self, held: &Held) -> Option<&'static str> {
        let event = self.event;
        let ours = held.watch.own_turn(held.status().state);
        let other_turn = ours
            .zip(event.origin.turn)
            .is_some_and(|(ours, its)| ours != its);
        if other_turn && !event.in_subagent && !matches!(event.kind, TurnKind::End { .. }) {
            return Some(ESCAPED);
        }
        let watch = &held.watch;
        watch
            .host_gone()
            .or_else(|| watch.overdue(held.status(), Timestamp::now()))
    }

    /// Brings what is known of the session up to date.
    fn observe(&self, held: &mut Held) {
        let watch = &mut held.watch;
        if watch.host.is_none() {
            watch.host = (self.event.origin.host.process)();
        }
        if let TurnKind::Batch(batch) = self.event.kind {
            batch.add_to(&mut watch.calls);
            watch.batches = true;
            watch.bare_blocks = 0;
        }
        self.read(held);
        held.locked.status.tick(Timestamp::now());
    }

    /// What ends the loop between two batches of tool calls, if anything.
    fn mid_turn(&self, held: &mut Held, settings: &Settings) -> Result<Option<Ending>> {
        if let Some(ending) = self.passed_checkpoint(held, settings)? {
            return Ok(Some(ending));
        }
        if let Some(ending) = self.uncountable(held, settings) {
            return Ok(Some(ending));
        }
        let used = held.status().used(Timestamp::now());
        let limit = limits::spent(&settings.limits, &used);
        Ok(limit.map(|limit| Ending::limit(limit, None)))
    }

    /// An agent that goes on after it has asked at a checkpoint was told to.
    fn passed_checkpoint(&self, held: &mut Held, settings: &Settings) -> Result<Option<Ending>> {
        if settings.plan.is_none() {
            return Ok(None);
        }
        let goals = self.stored.goals()?;
        let approved = held.status().approved.clone();
        if !goals.awaits_approval(&approved) {
            return Ok(None);
        }
        let place = self.place(held.status(), settings);
        let Some((plan, path)) = place.read_plan(settings).zip(place.plan) else {
            return Ok(None);
        };
        let Some(checkpoint) = goals.crossed(&plan, &approved) else {
            if matches!(self.event.kind, TurnKind::Batch(batch) if batch.has_answer()) {
                held.watch.asked_at = goals.reached(&plan, &approved).map(|it| it.id);
            }
            return Ok(None);
        };
        if let Some(id) = held.watch.asked_at.take_if(|id| *id == checkpoint.id) {
            evidence::tick(&path, settings.reading, true, |task| task.id == id)?;
            held.locked.log([Event::Approved { checkpoint: id }])?;
            return Ok(None);
        }
        let mut ending = Ending::at_checkpoint(&checkpoint);
        ending.reason.push_str(", which the agent went past");
        Ok(Some(ending))
    }

    pub(super) fn place(&self, status: &Status, settings: &Settings) -> SessionPlace {
        // A subagent may have a worktree of its own, which is not the loop's.
        let cwd = if self.event.in_subagent {
            None
        } else {
            self.event.origin.cwd
        };
        SessionPlace::find(settings, &status.about.dir, cwd)
    }
}
