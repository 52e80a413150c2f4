//! Binding a loop to a session, new or resumed, and what the person and the model are told then.

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};

use super::held::Held;
use super::place::Place;
use super::transcript::NO_TRANSCRIPT;
use crate::agent::transcript::Transcript;
use crate::agent::turn::{Host, Origin};
use crate::control::watch::Watch;
use crate::judge::account::Began;
use crate::judge::prompt::{Brief, Elsewhere};
use crate::judge::{State, Unit};
use crate::plan::Plan;
use crate::settings::Settings;
use crate::store::journal::Event;
use crate::store::{Home, Locked, Loop, Status};
use crate::{evidence, text};

pub const NO_HOOK: &str = "ralph's hook did not run, so the command did nothing\n\
    hint: hooks may be off (disableAllHooks or allowManagedHooksOnly in the settings); `ralph doctor` checks";

pub struct Opening {
    /// For the person.
    pub message: String,
    /// For the model's first iteration.
    pub brief: String,
}

/// A loop on its way into a session.
pub struct Arrival<'a> {
    pub home: &'a Home,
    pub stored: &'a Loop,
    pub settings: &'a Settings,
    pub place: &'a Place,
    pub prompt: &'a str,
    pub session: &'a str,
    pub host: Host,
    /// The slash command, if one was typed. Without it the loop takes the session's next turn.
    pub origin: Option<&'a Origin<'a>>,
}

impl<'a> Arrival<'a> {
    /// Binds the loop and begins an iteration. `lines` are the start of the message.
    pub fn open(&self, locked: Locked<'a>, mut lines: Vec<String>) -> Result<Opening> {
        let watch = self.watch(&locked.status);
        let (mut held, baseline) = self.baseline(Held { locked, watch })?;
        let notes = held.status().notes.for_prompt(&Unit::Whole);
        let pending = held.status().notes.pending();
        let iteration = held.status().finished + 1;
        held.locked.log([Event::Began(Began {
            iteration,
            notes: pending,
            ..Began::default()
        })])?;
        let mut lessons = String::new();
        if self.origin.is_some() {
            lessons = unseen_lessons(self.home, &mut held);
        }
        held.save()?;
        self.home.bind(self.session, self.stored)?;

        lines.push(self.settings.describe());
        let of_loop = baseline.iter().filter(|check| check.task.is_none());
        lines.extend(of_loop.map(|check| format!("Before any work, {}", check.summary())));
        if !self.host.keeps_transcript {
            lines.push(NO_TRANSCRIPT.into());
        }
        let plan = self.place.plan.as_deref();
        let plan = plan.and_then(|plan| evidence::read_plan(plan, self.settings.reading).ok());
        let feedback = text::head(&held.locked.feedback, 3500);
        let brief = Brief {
            first: true,
            has_checks: !baseline.is_empty() || !self.settings.verify.is_empty(),
            feedback: &feedback,
            notes: &notes,
            lessons: &lessons,
            how_to_tick: plan.as_ref().and_then(Plan::how_to_tick),
            plan: self.place.plan_name(self.settings),
            ..Brief::new(self.settings, iteration)
        };
        Ok(Opening {
            message: lines.join("\n"),
            brief: self.fit(&brief)?,
        })
    }

    fn watch(&self, status: &Status) -> Watch {
        let now = Timestamp::now();
        let path = self.origin.and_then(|origin| origin.transcript);
        let mut watch = Watch {
            since: now,
            transcript: Transcript::follow(self.host.name, path, status.spend.tokens, now),
            warned: !self.host.keeps_transcript,
            ..Watch::default()
        };
        if let Some(origin) = self.origin {
            watch.host = (origin.host.process)();
            watch.turn = origin.turn.map(Into::into);
        }
        watch
    }

    /// The prompt and the brief. A prompt that the host would cut is pointed to instead.
    fn fit(&self, brief: &Brief) -> Result<String> {
        let whole = brief.after(self.prompt);
        if whole.encode_utf16().count() < self.host.brief_limit {
            return Ok(whole);
        }
        let pointer = point_to_prompt(self.stored, self.settings, self.place)?;
        Ok(brief.after(&pointer))
    }
}

/// What stands in for a prompt that the host would cut.
pub fn point_to_prompt(stored: &Loop, settings: &Settings, place: &Place) -> Result<String> {
    match &settings.prompt_file {
        Some(file) => {
            let file = &place.holder(file).join(file);
            Ok(Elsewhere { file }.to_string())
        }
        None => point_to(stored, "prompt.md", &settings.prompt),
    }
}

/// Keeps a text among the loop's files, and tells the model to read it there.
pub fn point_to(stored: &Loop, name: &str, text: &str) -> Result<String> {
    let (path, _) = stored.output(name)?;
    std::fs::write(&path, text)?;
    Ok(Elsewhere { file: &path }.to_string())
}

/// The conversation remembers them, so they are repeated only when they change.
pub fn unseen_lessons(home: &Home, held: &mut Held) -> String {
    let lessons = home.lessons(&held.status().about.project);
    let hash = text::hash(&lessons);
    if hash == held.watch.lessons {
        return String::new();
    }
    held.watch.lessons = hash;
    lessons
}

/// Whether the hook has just brought a loop to this session. Only reads, since it may run in the
/// sandbox.
pub fn confirm(home: &Home, session: &str) -> Result<String> {
    let Some(stored) = home.bound(session)? else {
        bail!(NO_HOOK)
    };
    let Some(record) = stored.read()? else {
        bail!(NO_HOOK)
    };
    let age = Timestamp::now().duration_since(Watch::of(&record)?.since);
    if record.status.state != State::Running || age >= SignedDuration::from_mins(1) {
        bail!(NO_HOOK);
    }
    Ok(format!("The ralph loop {} is running.", stored.id))
}
