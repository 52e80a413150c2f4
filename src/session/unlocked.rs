//! The long parts of a hook, which run with no lock: checks, and the holding of a stop.

use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::Result;

use super::held::Held;
use super::transcript::called_off;
use super::turn::Hook;
use crate::agent::turn::Response;
use crate::control::watch::SessionWatch;
use crate::judge::{Ending, State};
use crate::store::Loop;
use crate::sys::process::Order;
use crate::sys::signals;

pub const CHECKS_ESCAPED: &str = "a person interrupted its checks";

/// Either the hook has its answer, or the stop goes on towards the judge.
pub type Next<'a> = ControlFlow<Option<Response>, Held<'a>>;

impl<'a> Hook<'a> {
    pub(super) fn order(&self, follower: &mut SessionWatch, state: State) -> Order {
        self.follow(follower, state);
        order(self.stored, follower)
    }

    /// Takes the lock again, and deals with what has happened since [`unlock`].
    pub(super) fn relock(&self, follower: &SessionWatch, if_escaped: &str) -> Result<Next<'a>> {
        let mut held = Held::lock(self.stored)?;
        if !held.is_live() {
            return self.announce(held).map(Break);
        }
        let resumed_meanwhile = held.watch.since != follower.since;
        if resumed_meanwhile {
            return Ok(Break(None));
        }
        self.read(&mut held);
        if let Some(ending) = interruption(self.stored, &held.watch, if_escaped) {
            return self.end(held, ending).map(Break);
        }
        Ok(Continue(held))
    }
}

/// Lets status and cancel work meanwhile. Gives a copy of the watch to follow the session with.
pub fn unlock(mut held: Held) -> Result<SessionWatch> {
    signals::listen()?;
    held.save()?;
    Ok(held.watch)
}

/// Whether what runs with no lock is still wanted.
pub fn order(stored: &Loop, follower: &SessionWatch) -> Order {
    if signals::count() > 0 {
        return Order::Kill;
    }
    let ended = match stored.read() {
        Ok(Some(record)) => !record.status.state.live(),
        Ok(None) => true,
        Err(_) => false,
    };
    if ended || called_off(stored, follower).is_some() {
        return Order::Stop;
    }
    Order::GoOn
}

/// How a person has ended the loop from inside its session since [`unlock`], if one has.
pub fn interruption(stored: &Loop, watch: &SessionWatch, if_escaped: &str) -> Option<Ending> {
    if let Some(ending) = called_off(stored, watch) {
        return Some(ending);
    }
    // On Esc the host sends the hook SIGTERM.
    (signals::count() > 0).then(|| Ending::new(State::Interrupted, if_escaped))
}
