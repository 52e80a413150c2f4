//! A stop at which the agent is only waiting. The hook lets the turn end, or holds the stop itself.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::held::Held;
use super::turn::Hook;
use super::unlocked::{Next, unlock};
use super::wait::{self, Situation};
use crate::agent::turn::{Response, Stop};
use crate::control::watch::{ESCAPED, Wait};
use crate::judge::promise::{self, Said};
use crate::judge::{Ending, State, limits};
use crate::plan::Task;
use crate::report::lines;
use crate::settings::Settings;
use crate::store::Status;
use crate::store::journal::Event;
use crate::sys::process::Order;

const STILL_WAITING: &str = include_str!("prompts/waiting.txt");
const POLL: Duration = Duration::from_millis(100);

impl<'a> Hook<'a> {
    /// Answers the stop if the agent is only waiting.
    pub(super) fn wait(
        &self,
        mut held: Held<'a>,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Next<'a>> {
        if stop.background.is_empty() && !held.watch.transcript.has_notice() {
            return Ok(Continue(held));
        }
        if self.claims(held.status(), settings) || is_spent(held.status(), settings) {
            return Ok(Continue(held));
        }
        self.read_the_queue(&mut held);
        let made = &held.watch.calls.made;
        let situation = Situation {
            background: &stop.background,
            notice: held.watch.transcript.has_notice(),
            tried: made.difference(&held.locked.trail.calls).count(),
            now: Timestamp::now(),
        };
        let Some(wait) = wait::decide(&mut held.watch, &situation) else {
            return Ok(Continue(held));
        };
        held.watch.transcript.forget_message();
        match wait {
            Wait::Process(until) => self.hold(held, settings, stop, until),
            _ => release(held, settings, wait),
        }
    }

    /// Whether the agent says that it is done or blocked, which no background work puts off.
    pub(super) fn claims(&self, status: &Status, settings: &Settings) -> bool {
        let said = promise::read(self.event.message, &settings.promises, settings.blocked());
        if matches!(said, Said::Done | Said::Blocked(_)) {
            return true;
        }
        if !settings.promises.is_empty() {
            return false;
        }
        let plan = self.place(status, settings).read_plan(settings);
        plan.is_some_and(|plan| !plan.tasks.iter().any(Task::unfinished))
    }

    /// Keeps the turn from ending until something is queued that will start the next.
    fn hold(
        &self,
        mut held: Held<'a>,
        settings: &Settings,
        stop: &Stop,
        until: Timestamp,
    ) -> Result<Next<'a>> {
        let wait = Wait::Process(until);
        record_wait(&mut held, wait)?;
        let status = held.status().clone();
        let mut follower = unlock(held)?;
        while self.order(&mut follower, status.state) == Order::GoOn
            && !follower.transcript.will_wake()
            && follower.host_gone().is_none()
            && !is_spent(&status, settings)
            && Timestamp::now() < until
        {
            std::thread::sleep(POLL);
        }
        let held = match self.relock(&follower, ESCAPED)? {
            Continue(held) => held,
            answered @ Break(_) => return Ok(answered),
        };
        if let Some(why) = held.watch.host_gone() {
            let ending = Ending::new(State::Interrupted, why);
            return self.end(held, ending).map(Break);
        }
        if is_spent(held.status(), settings) {
            return Ok(Continue(held));
        }
        if held.watch.transcript.will_wake() {
            return release(held, settings, wait);
        }
        self.ask(held, settings, stop)
    }

    /// Only the agent knows whether a process that has been quiet is a build or a server.
    fn ask(&self, mut held: Held<'a>, settings: &Settings, stop: &Stop) -> Result<Next<'a>> {
        let now = Timestamp::now();
        if wait::next_hold(&held.watch, now).is_none() {
            wait::give_up(&mut held.watch);
            return Ok(Continue(held));
        }
        // One block is kept for the next iteration's prompt.
        let blocks = super::stop::bare_blocks(&held.watch, stop);
        let cap = self.event.origin.host.block_cap;
        if cap > 0 && blocks >= cap {
            return Ok(Continue(held));
        }
        held.watch.bare_blocks = blocks;
        held.wake()?;
        held.save()?;
        Ok(Break(Some(Response::Again {
            message: lines::progress(held.status(), &settings.limits, now),
            prompt: STILL_WAITING.trim_end().into(),
        })))
    }
}

fn is_spent(status: &Status, settings: &Settings) -> bool {
    limits::spent(&settings.limits, &status.used(Timestamp::now())).is_some()
}

/// Lets the turn end, with the loop waiting for the next.
fn release<'a>(mut held: Held, settings: &Settings, wait: Wait) -> Result<Next<'a>> {
    record_wait(&mut held, wait)?;
    held.save()?;
    let message = lines::progress(held.status(), &settings.limits, Timestamp::now());
    Ok(Break(Some(Response::Tell(message))))
}

fn record_wait(held: &mut Held, wait: Wait) -> Result<()> {
    let reason = match wait {
        Wait::Wakeup(_) => "for a scheduled wakeup",
        Wait::Agent | Wait::Notice | Wait::Process(_) => "for background work",
    };
    let until = match wait {
        Wait::Agent => None,
        Wait::Notice => Some(Timestamp::now()),
        Wait::Process(until) | Wait::Wakeup(until) => Some(until),
    };
    let status = held.status();
    if status.state == State::Waiting && status.reason == reason && status.until == until {
        return Ok(());
    }
    held.locked.log([Event::Waiting {
        reason: reason.into(),
        until,
        timed: true,
    }])
}
