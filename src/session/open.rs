//! Binding a loop to a session, new or resumed, and what the person and the model are told then.

use anyhow::Result;
use jiff::Timestamp;

use super::brief::{point_to_prompt, unseen_lessons};
use super::held::Held;
use super::place::SessionPlace;
use super::transcript::NO_TRANSCRIPT;
use crate::agent::claude::version;
use crate::agent::transcript::Transcript;
use crate::agent::turn::{EventOrigin, Host};
use crate::control::watch::SessionWatch;
use crate::judge::Unit;
use crate::judge::account::Began;
use crate::judge::prompt::Brief;
use crate::plan::Plan;
use crate::settings::Settings;
use crate::store::journal::Event;
use crate::store::{Home, Locked, Loop, Status};
use crate::text;

/// How many bytes of the first brief may be about the baseline.
const FEEDBACK_LIMIT: usize = 3500;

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
    pub place: &'a SessionPlace,
    pub prompt: &'a str,
    pub session: &'a str,
    pub host: Host,
    /// The slash command, if one was typed. Without it the loop takes the session's next turn.
    pub origin: Option<&'a EventOrigin<'a>>,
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
        let lessons = match self.origin {
            Some(_) => unseen_lessons(self.home, &mut held),
            None => String::new(),
        };
        held.save()?;
        self.home.bind(self.session, self.stored)?;

        lines.push(self.settings.describe());
        lines.extend(version::warning_in_hook());
        for check in baseline.iter().filter(|check| check.task.is_none()) {
            lines.push(format!("Before any work, {}", check.summary()));
        }
        if !self.host.keeps_transcript {
            lines.push(NO_TRANSCRIPT.into());
        }
        let plan = self.place.read_plan(self.settings);
        let feedback = text::head(&held.locked.feedback, FEEDBACK_LIMIT);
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

    fn watch(&self, status: &Status) -> SessionWatch {
        let now = Timestamp::now();
        let path = self.origin.and_then(|origin| origin.transcript);
        let mut watch = SessionWatch {
            since: now,
            transcript: Transcript::follow(self.host.name, path, status.spend.tokens, now),
            warned: !self.host.keeps_transcript,
            ..SessionWatch::default()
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
