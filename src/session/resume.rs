//! `/ralph-resume`.

use std::path::Path;

use anyhow::Result;

use super::open::{Arrival, Opening};
use super::place::SessionPlace;
use super::start::refuse_overlong;
use super::transcript::refuse_uncountable;
use super::vacate::vacate_bound;
use crate::agent::turn::EventOrigin;
use crate::control::watch::{SessionWatch, TURN_LOST};
use crate::control::{self, FoundLoop, Presence, Resume, Selector};
use crate::error::refuse;
use crate::judge::{Ending, State};
use crate::store::{Home, Locked, Mode};

pub fn resume(home: &Home, origin: &EventOrigin, dir: &Path, asked: &Resume) -> Result<Opening> {
    let session = origin.session;
    let FoundLoop { stored, status } = find(home, session, dir, asked.id.as_deref())?;
    let settings = stored.settings()?;
    let max_tokens = asked.limits.max_tokens.or(settings.limits.max_tokens);
    refuse_uncountable(origin.host, max_tokens)?;
    let checks = if asked.verify.is_empty() {
        &settings.verify
    } else {
        &asked.verify
    };
    refuse_overlong(&settings, checks, &stored.goals()?)?;
    let place = SessionPlace::find(&settings, &status.about.dir, Some(dir));
    let prompt = place.prompt(&settings)?;

    home.readmit(&stored, session)?;
    let mut locked = control::settle(home, &stored)?;
    if has_lost_its_turn(&locked, session) {
        let last_seen = locked.status.updated;
        locked.end_at(last_seen, Ending::new(State::Interrupted, TURN_LOST))?;
    }
    let before = locked.status.clone();
    let work = (place.dir.as_path(), place.plan.as_deref());
    let (settings, adopted) = control::resume(
        &stored,
        &mut locked,
        asked,
        work,
        Some(origin),
        Presence::Foreground,
    )?;
    home.release(&stored, &before)?;

    let mut lines = vacate_bound(home, session, &stored)?;
    let iteration = before.iteration.max(before.finished + 1);
    lines.push(format!(
        "ralph {} resumed at iteration {iteration}.",
        stored.id
    ));
    if before.checkpoint.is_some() {
        lines.push(format!("Approved: the pause {}", before.reason));
    }
    lines.extend(adopted.iter().map(|change| format!("Adopted: {change}")));
    let arrival = Arrival {
        home,
        stored: &stored,
        settings: &settings,
        place: &place,
        prompt: &prompt,
        session,
        host: origin.host,
        origin: Some(origin),
    };
    arrival.open(locked, lines)
}

/// The loop with that id, or else the session's latest, or else the project's.
fn find(home: &Home, session: &str, dir: &Path, id: Option<&str>) -> Result<FoundLoop> {
    let own = Selector {
        id,
        session: Some(session),
        dir,
    };
    let mut found = own.all(home)?.into_iter().next();
    if found.is_none() {
        let (mut all, _) = control::list(home, Some(dir))?;
        all.retain(|found| found.status.about.mode == Mode::Session);
        found = FoundLoop::to_resume(all)?;
    }
    let Some(found) = found else {
        refuse!(
            "this project has no in-session loop",
            hint = "start one with /ralph-loop"
        )
    };
    if found.status.about.mode == Mode::Fresh {
        refuse!(
            "{0} is a run of its own, not a session's loop\n\
             hint: in a terminal, run `ralph resume {0}`",
            found.stored.id
        );
    }
    Ok(found)
}

/// The command runs in a turn of its own, so whatever turn the loop had in this session is over.
/// That also ends a wait for background work, though not one for a usage limit.
fn has_lost_its_turn(locked: &Locked, session: &str) -> bool {
    if locked.status.about.session_id.as_deref() != Some(session) {
        return false;
    }
    match locked.status.state {
        State::Running => true,
        State::Waiting => SessionWatch::of(locked).is_ok_and(|watch| watch.last_wait.is_some()),
        _ => false,
    }
}
