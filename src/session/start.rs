//! A new loop in a session.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::HOOK_TIMEOUT;
use super::commands::{dir, usage};
use super::open::{Arrival, Opening};
use super::place::SessionPlace;
use super::transcript::refuse_uncountable;
use super::vacate::vacate;
use crate::agent::turn::{EventOrigin, Response, SlashCommand};
use crate::agent::{default_host, in_agent_shell};
use crate::error::refuse;
use crate::judge::goals::Goals;
use crate::settings::Settings;
use crate::settings::typed::{self, Typed};
use crate::settings::units::Span;
use crate::store::{Home, Identity, Mode};
use crate::{control, evidence, text};

/// `/ralph-loop`.
pub fn typed(home: &Home, command: &SlashCommand) -> Result<Response> {
    let read = typed::read_configured(command.typed, &|given, purpose| {
        control::configure(given, purpose, &dir(command)?)
    });
    let Typed::Loop { settings, warning } = read? else {
        return Ok(usage());
    };
    let origin = &command.origin;
    let dir = dir(command)?;
    let Opening { mut message, brief } =
        start(home, origin.session, &dir, *settings, Some(origin))?;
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
    origin: Option<&EventOrigin>,
) -> Result<Opening> {
    let host = origin.map_or_else(default_host, |origin| origin.host);
    refuse_uncountable(host, settings.limits.max_tokens)?;
    let portable = |file: PathBuf| control::portable(&file, dir);
    settings.plan = settings.plan.map(portable);
    settings.prompt_file = settings.prompt_file.map(portable);
    let place = SessionPlace::find(&settings, dir, None);
    let mut prompt = place.prompt(&settings)?;
    settings.todo = evidence::todo::find(&settings, &prompt, dir);
    if settings.prompt_file.is_none() {
        // The model gets a typed prompt from the host.
        prompt.clear();
    }
    let (mut goals, plan) = evidence::goals(&settings, dir, place.plan.as_deref())?;
    evidence::protect::config::leave_behind(&mut goals.protected, dir);
    if let Some(plan) = &plan {
        settings.reading = plan.format.reading;
    }
    refuse_overlong(&settings, &settings.verify, &goals)?;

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
    let locked = control::create(home, &stored, about, &settings, &(goals, plan), dir)?;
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

/// Refuses checks that could outlast the Stop hook. `checks` are the loop's own, beside those of
/// its tasks.
pub fn refuse_overlong(settings: &Settings, checks: &[String], goals: &Goals) -> Result<()> {
    let of_tasks = goals.items.iter().flat_map(|item| &item.verify);
    let commands: HashSet<_> = of_tasks.chain(checks).collect();
    let each = settings.verify_timeout.0;
    let total = Span(each.saturating_mul(commands.len() as u64));
    if total >= Span::from(HOOK_TIMEOUT) {
        refuse!(
            format!(
                "the timeouts of {} add up to {total}, and a Stop hook gets less than {}",
                text::counted(commands.len(), "check"),
                Span::from(HOOK_TIMEOUT)
            ),
            hint = "lower --verify-timeout, or use `ralph run`"
        );
    }
    Ok(())
}
