//! Bringing a loop to a session, new or resumed.

use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};

use super::HOOK_TIMEOUT;
use super::place::Place;
use super::stop::unseen_lessons;
use crate::agent::claude;
use crate::agent::claude::event::Event as HookEvent;
use crate::agent::claude::reply::STRING_LIMIT;
use crate::agent::claude::transcript::Transcript;
use crate::control::{self, Found, Resume, Selector};
use crate::error::refuse;
use crate::judge::State;
use crate::judge::goals::Goals;
use crate::judge::prompt::{Brief, Elsewhere};
use crate::settings::Settings;
use crate::settings::units::Span;
use crate::store::journal::{Began, Event};
use crate::store::{Home, Identity, Locked, Loop, Mode, Watch};
use crate::{evidence, text};

pub struct Opening {
    /// For the person.
    pub message: String,
    /// For the model's first iteration.
    pub brief: String,
}

/// `event` is the slash command, if one was typed. Without it the loop takes the session's next turn.
pub fn start(
    home: &Home,
    session: &str,
    dir: &Path,
    mut settings: Settings,
    event: Option<&HookEvent>,
) -> Result<Opening> {
    settings.plan = settings.plan.map(|file| control::portable(&file, dir));
    settings.prompt_file = settings
        .prompt_file
        .map(|file| control::portable(&file, dir));
    let place = Place::find(&settings, dir, None);
    // The model gets a typed prompt from the host.
    let prompt = Some(place.prompt(&settings)?)
        .filter(|_| settings.prompt_file.is_some())
        .unwrap_or_default();
    let goals = evidence::goals(&settings, dir, place.plan.as_deref())?;
    refuse_overlong(&settings, &goals.0)?;

    let stored = home.new_loop();
    let mut message = vacate(
        home,
        session,
        &stored,
        event.is_none() && claude::in_agent_shell(),
    )?;
    let about = Identity {
        mode: Mode::Session,
        session_id: Some(session.into()),
        dir: dir.into(),
        ..Identity::default()
    };
    let mut locked = control::create(home, &stored, about, &settings, &goals, dir)?;
    let brief = open(
        home,
        &stored,
        &mut locked,
        &settings,
        (&place, &prompt),
        event,
    )?;
    message.push(format!(
        "ralph {} started. /cancel-ralph ends it.\n{}",
        stored.id,
        settings.describe()
    ));
    Ok(Opening {
        message: message.join("\n"),
        brief,
    })
}

pub fn resume(home: &Home, event: &HookEvent, dir: &Path, asked: &Resume) -> Result<Opening> {
    let session = event.session_id.as_str();
    let own = Selector {
        id: asked.id.as_deref(),
        session: Some(session),
        dir,
    }
    .all(home)?
    .into_iter()
    .next();
    let found = if own.is_some() {
        own
    } else {
        let mut all = Selector {
            id: None,
            session: None,
            dir,
        }
        .all(home)?;
        all.retain(|found| found.status.about.mode == Mode::Session);
        Found::to_resume(all)?
    };
    let Some(Found { stored, status }) = found else {
        refuse!("this project has no in-session loop\nhint: start one with /ralph-loop")
    };
    if status.about.mode == Mode::Fresh {
        refuse!(
            "{0} is a run of its own, not a session's loop\nhint: in a terminal, run `ralph resume {0}`",
            stored.id
        );
    }
    let settings = stored.settings()?;
    let place = Place::find(&settings, &status.about.dir, Some(dir));
    let prompt = place.prompt(&settings)?;
    let mut locked = control::settle(home, &stored)?;
    // This command runs in a turn of its own, so a loop that was running here has lost its turn.
    if locked.status.state == State::Running && status.about.session_id.as_deref() == Some(session)
    {
        let at = locked.status.updated;
        locked.end_at(
            at,
            crate::judge::Ending::new(State::Interrupted, "its turn ended without it"),
        )?;
    }
    let approved = locked
        .status
        .checkpoint
        .is_some()
        .then(|| locked.status.reason.clone());
    let (settings, adopted) = control::resume(
        &stored,
        &mut locked,
        asked,
        (&place.dir, place.plan.as_deref()),
        Some(session),
    )?;
    status
        .about
        .session_id
        .iter()
        .try_for_each(|earlier| home.unbind(earlier, &stored))?;
    let mut message = vacate_bound(home, session, &stored)?;
    let brief = open(
        home,
        &stored,
        &mut locked,
        &settings,
        (&place, &prompt),
        Some(event),
    )?;
    message.push(format!(
        "ralph {} resumed at iteration {}.",
        stored.id, locked.status.iteration
    ));
    message.extend(approved.map(|pause| format!("Approved: the pause {pause}")));
    message.extend(adopted.iter().map(|change| format!("Adopted: {change}")));
    message.push(settings.describe());
    Ok(Opening {
        message: message.join("\n"),
        brief,
    })
}

fn refuse_overlong(settings: &Settings, goals: &Goals) -> Result<()> {
    let commands: std::collections::HashSet<_> = goals
        .items
        .iter()
        .flat_map(|item| &item.verify)
        .chain(&settings.verify)
        .collect();
    let total = Span(
        settings
            .verify_timeout
            .0
            .saturating_mul(commands.len() as u64),
    );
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
    let earlier = Selector {
        id: None,
        session: Some(session),
        dir: Path::new(""),
    }
    .all(home)?;
    // Otherwise an agent could cancel its loop and start an easier one.
    if let Some(found) = earlier
        .first()
        .filter(|found| by_agent && found.status.state != State::Done)
    {
        refuse!(
            "an agent's shell may not replace the loop {}\nhint: a person can, with /ralph-loop",
            found.stored.id
        );
    }
    let mut message = vacate_bound(home, session, successor)?;
    for paused in earlier
        .iter()
        .filter(|found| found.status.state == State::Paused)
    {
        message.push(replace(home, &paused.stored, successor)?);
    }
    Ok(message)
}

fn vacate_bound(home: &Home, session: &str, successor: &Loop) -> Result<Vec<String>> {
    let bound = home.bound(session)?.filter(|bound| bound != successor);
    bound
        .iter()
        .map(|bound| replace(home, bound, successor))
        .collect()
}

fn replace(home: &Home, old: &Loop, successor: &Loop) -> Result<String> {
    control::cancel(
        home,
        old,
        &format!("replaced by the loop {}", successor.id),
        false,
    )
}

/// Binds the loop to its session and begins an iteration. Gives the brief.
fn open(
    home: &Home,
    stored: &Loop,
    locked: &mut Locked,
    settings: &Settings,
    (place, prompt): (&Place, &str),
    event: Option<&HookEvent>,
) -> Result<String> {
    let (now, session) = (
        Timestamp::now(),
        locked
            .status
            .about
            .session_id
            .clone()
            .context("the loop has no session")?,
    );
    let transcript = Transcript::follow(
        event.and_then(|event| event.transcript_path.as_deref()),
        locked.status.spend.tokens,
        now,
    );
    let (host, turn) = (
        event.and_then(|_| claude::process()),
        event.and_then(|event| event.prompt_id.clone()),
    );
    locked.watch = Watch {
        host,
        turn,
        since: now,
        transcript,
        ..Watch::default()
    };
    let (notes, iteration) = (locked.status.notes.clone(), locked.status.finished + 1);
    locked.log([Event::Began(Began {
        iteration,
        notes: notes.len(),
        ..Began::default()
    })])?;
    let lessons = if event.is_some() {
        unseen_lessons(home, locked)
    } else {
        String::new()
    };
    locked.save()?;
    home.bind(&session, stored)?;

    let (feedback, plan) = (
        text::head(&locked.feedback, 3500),
        place.plan_name(settings),
    );
    let brief = Brief {
        first: true,
        feedback: &feedback,
        notes: &notes,
        lessons: &lessons,
        plan,
        ..Brief::new(settings, iteration)
    };
    let whole = brief.after(prompt);
    if whole.encode_utf16().count() < STRING_LIMIT {
        return Ok(whole);
    }
    let file = if let Some(file) = &settings.prompt_file {
        place.holder(file).join(file)
    } else {
        let (path, _) = stored.output("prompt.md")?;
        std::fs::write(&path, &settings.prompt)?;
        path
    };
    Ok(brief.after(&Elsewhere { file: &file }.to_string()))
}

/// Whether the hook has just brought a loop to this session. Only reads, since it may run in the sandbox.
pub fn confirm(home: &Home, session: &str) -> Result<String> {
    let record = home
        .bound(session)?
        .map(|stored| stored.read())
        .transpose()?
        .flatten();
    let fresh =
        |since: Timestamp| Timestamp::now().duration_since(since) < SignedDuration::from_mins(1);
    match record {
        Some(record) if record.status.state == State::Running && fresh(record.watch.since) => Ok(
            format!("The ralph loop {} is running.", record.status.about.id),
        ),
        _ => bail!(NO_HOOK),
    }
}

pub const NO_HOOK: &str = "ralph's hook did not run, so the command did nothing\n\
    hint: hooks may be off (disableAllHooks or allowManagedHooksOnly in the settings); `ralph doctor` checks";
