//! A session has one loop at a time, so a loop that arrives ends those before it.

use anyhow::Result;

use crate::control::{self, FoundLoop};
use crate::error::refuse;
use crate::judge::State;
use crate::store::{Home, Loop};

/// Ends the loops that the session still has, and says so.
pub fn vacate(home: &Home, session: &str, successor: &Loop, by_agent: bool) -> Result<Vec<String>> {
    let earlier = control::of_session(home, session)?;
    // Otherwise an agent could cancel its loop and start an easier one.
    if by_agent && let Some(unfinished) = unfinished(&earlier) {
        refuse!(
            format!(
                "an agent's shell may not replace the loop {}",
                unfinished.stored.id
            ),
            hint = "a person can, with /ralph-loop"
        );
    }
    let mut lines = vacate_bound(home, session, successor)?;
    for found in &earlier {
        if found.status.state == State::Paused {
            lines.push(replace(home, &found.stored, successor)?);
        }
    }
    Ok(lines)
}

/// An older loop counts only if it has been resumed since, and is still to finish.
fn unfinished(newest_first: &[FoundLoop]) -> Option<&FoundLoop> {
    let latest = newest_first.first()?;
    if latest.status.state != State::Done {
        return Some(latest);
    }
    let open = |state: State| state.live() || state == State::Paused;
    newest_first.iter().find(|found| open(found.status.state))
}

/// Ends the loop that the session is bound to, and says so.
pub fn vacate_bound(home: &Home, session: &str, successor: &Loop) -> Result<Vec<String>> {
    match home.bound(session)? {
        Some(bound) if bound != *successor => Ok(vec![replace(home, &bound, successor)?]),
        _ => Ok(Vec::new()),
    }
}

fn replace(home: &Home, old: &Loop, successor: &Loop) -> Result<String> {
    let reason = format!("replaced by the loop {}", successor.id);
    control::cancel(home, old, &reason, false)
}
