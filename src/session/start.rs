//! A new loop in a session.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::HOOK_TIMEOUT;
use super::commands::{dir, usage};
use super::open::{Arrival, Opening};
use super::place::Place;
use super::transcript::refuse_uncountable;
use crate::agent::turn::{Command, Origin, Response};
use crate::agent::{claude, in_agent_shell};
use crate::control::Found;
use crate::error::refuse;
use crate::judge::State;
use crate::judge::goals::Goals;
use crate::settings::Settings;
use crate::settings::typed::{self, Typed};
use crate::settings::units::Span;
use crate::store::{Home, Identity, Loop, Mode};
use crate::{control, evidence, text};

/// `/ralph-loop`.
pub fn typed(home: &Home, command: &Command) -> Result<Response> {
    let read = typed::read_configured(command.typed, &|given, purpose| {
        control::configure(given, purpose, &dir(command)?)
    });
    let Typed::Loop { settings, warning } = read? else {
        return Ok(usage());
    };
    let origin = &command.origin;
    let Opening { mut message, brief } = start(
        home,
        origin.session,
        &dir(command)?,
        *settings,
        Some(origin),
    )?;
    if let Some(warning) = warning {
        message = format!("{message}\n{warning}");
    }
    Ok(Response::Open { message, brief })
}

/// `origin` is the slash command, if one was typed. Without it the loop takes the session's next
/// turn.
pub fn start(
    home: &Home,
    session: &str,
    dir: &Path,
    mut settings: Settings,
    origin: Option<&Origin>,
) -> Result<Opening> {
    let host = origin.map_or_else(claude::event::host, |origin| origin.host);
    refuse_uncountable(host, settings.limits.max_tokens)?;
    settings.plan = settings.plan.map(|file| control::portable(&file, dir));
    settings.prompt_file = settings
        .prompt_file
        .map(|file| control::portable(&file, dir));
    let place = Place::find(&settings, dir, None);
    let mut prompt = place.prompt(&settings)?;
    if settings.prompt_file.is_none() {
        // The model gets a typed prompt from the host.
        prompt.clear();
    }
    let mut goals = evidence::goals(&settings, dir, place.plan.as_deref())?;
    evidence::protect::config::leave_behind(&mut goals.0.protected, dir);
    if let Some(plan) = &goals.1 {
        settings.reading = plan.format.reading;
    }
    refuse_overlong(&settings, &settings.verify, &goals.0)?;

    let stored = home.new_loop();
    let by_agent = origin.is_none() && in_agent_shell();
    let mut lines = vacate(home, session, &stored, by_agent)?;
    let about = Identity {
        mode: Mode::Session,
        session_id: Some(session.into()),
        host: host.name,
        dir: dir.into(),
        ..Identity::default()
    };
    let locked = control::create(home, &stored, about, &settings, &goals, dir)?;
    lines.push(format!(
        "ralph {} started. /cancel-ralph ends it.",
        stored.id
    ));
    let arrival = Arrival {
        home,
        stored: &stored,
        settings: &settings,
        place: &place,
        prompt: &prompt,
        session,
        host,
        origin,
    };
    arrival.open(locked, lines)
}

/// `checks` are the loop's own.
pub fn refuse_overlong(settings: &Settings, checks: &[String], goals: &Goals) -> Result<()> {
    let of_tasks = goals.items.iter().flat_map(|item| &item.verify);
    let commands: HashSet<_> = of_tasks.chain(checks).collect();
    let each = settings.verify_timeout.0;
    let total = Span(each.saturating_mul(commands.len() as u64));
    if total >= Span::from(HOOK_TIMEOUT) {
        refuse!(
            "the timeouts of {} add up to {total}, and a Stop hook gets less than {}\nhint: lower --verify-timeout, or use `ralph run`",
            text::counted(commands.len(), "check"),
            Span::from(HOOK_TIMEOUT)
        );
    }
    Ok(())
}

/// Ends the loops that the session still has, and says so.
fn vacate(home: &Home, session: &str, successor: &Loop, by_agent: bool) -> Result<Vec<String>> {
    let earlier = control::of_session(home, session)?;
    // Otherwise an agent could cancel its loop and start an easier one.
    if by_agent && let Some(unfinished) = unfinished(&earlier) {
        refuse!(
            "an agent's shell may not replace the loop {}\nhint: a person can, with /ralph-loop",
            unfinished.stored.id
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
fn unfinished(newest_first: &[Found]) -> Option<&Found> {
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
