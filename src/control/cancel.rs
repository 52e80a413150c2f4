//! Ending a loop from outside. Its engine finds the ending in the journal and stops.

use anyhow::Result;

use super::watch::SessionWatch;
use super::{notify, settle};
use crate::judge::{Ending, State};
use crate::report::lines;
use crate::store::journal::{self, Event};
use crate::store::{Home, Loop, Mode};

/// Says what happened. `mid_turn` is whether the loop's session may be at work now, with no way to
/// hear of this but its next hook.
pub fn cancel(home: &Home, stored: &Loop, reason: &str, mid_turn: bool) -> Result<String> {
    let mut locked = settle(home, stored)?;
    let was = locked.status.state;
    if !was.live() && !matches!(was, State::Paused | State::Interrupted) {
        return Ok(format!(
            "{}\nThere was nothing left to cancel.",
            lines::outcome(&locked.status)
        ));
    }
    let ending = Ending::new(State::Cancelled, reason);
    let running_elsewhere = was.live() && locked.status.about.mode == Mode::Fresh;
    if running_elsewhere {
        // The run accounts for what it spent, and notifies.
        locked.log([Event::Ended(ending)])?;
        locked.save()?;
    } else {
        locked.end(ending)?;
    }
    // A session at work stays bound, so that its next hook can end the turn and say why.
    let has_host = SessionWatch::of(&locked).is_ok_and(|watch| watch.host.is_some());
    let to_be_told = mid_turn && was == State::Running && has_host;
    if !to_be_told {
        home.release(stored, &locked.status)?;
    }
    let status = locked.status.clone();
    drop(locked);
    if !running_elsewhere {
        notify(stored, &status);
    }
    let mut told = vec![lines::outcome(&status)];
    if status.about.mode == Mode::Fresh {
        let ledger = journal::ledger(&stored.journal())?;
        told.extend(lines::half_done(&status, &ledger));
    }
    Ok(told.join("\n"))
}
