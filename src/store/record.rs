//! All that is known of a loop as of some point in its journal. `state.json` is a cache of it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Status;
use super::journal::{Entry, Event, JournalLine};
use crate::judge::Memory;
use crate::judge::goals::Ids;
use crate::judge::limits::Spend;
use crate::settings::units::Span;

/// How much running time may pass before the journal hears of it.
const MOST_UNRECORDED: Span = Span(60_000);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub status: Status,
    /// How much of the journal the status covers. A reader applies the rest, so a crash between the
    /// two loses nothing.
    pub journal_bytes: u64,
    pub memory: Memory,
    pub trail: Trail,
    /// When the iteration in hand began.
    pub began: Timestamp,
    /// What the agent is to be told about the last iteration.
    pub feedback: String,
    /// The working memory of a loop in a session.
    pub watch: Opaque,
    /// When the journal last got working memory. Up to 0.2.0 it got none.
    #[serde(default)]
    pub remembered_at: Option<Timestamp>,
}

/// The parts of the working memory that have changed, as a line of the journal.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename = "remembered")]
pub struct Remembered {
    at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory: Option<Memory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trail: Option<Trail>,
    #[serde(skip_serializing_if = "Option::is_none")]
    watch: Option<Opaque>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unsettled: Option<Spend>,
}

/// What the last iteration left, for comparing the next with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    pub calls: BTreeSet<u64>,
    /// None if there was no need to look.
    pub tree: Option<u64>,
    pub head: Option<String>,
    pub plan: Option<u64>,
    pub ticked: Ids,
}

/// JSON that an engine keeps here, and that the store hands back unread.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Opaque(Option<Box<RawValue>>);

impl Opaque {
    pub fn pack(value: &impl Serialize) -> serde_json::Result<Self> {
        Ok(Self(Some(serde_json::value::to_raw_value(value)?)))
    }

    pub fn unpack<T: DeserializeOwned + Default>(&self) -> serde_json::Result<T> {
        match self.json() {
            Some(json) => serde_json::from_str(json),
            None => Ok(T::default()),
        }
    }

    fn json(&self) -> Option<&str> {
        self.0.as_deref().map(RawValue::get)
    }
}

impl PartialEq for Opaque {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl Record {
    pub fn apply(&mut self, entry: &Entry) {
        self.status.apply(entry);
        match &entry.event {
            Event::Began(_) => self.began = entry.at,
            Event::Iteration(iteration) => self.feedback.clone_from(&iteration.feedback),
            _ => {}
        }
    }

    pub(super) fn take_in(&mut self, line: JournalLine) {
        match line {
            JournalLine::Entry(entry) => self.apply(&entry),
            JournalLine::Remembered(remembered) => self.recall(*remembered),
        }
    }

    pub(super) fn recall(&mut self, remembered: Remembered) {
        self.status.tick(remembered.at);
        self.remembered_at = Some(remembered.at);
        if let Some(memory) = remembered.memory {
            self.memory = memory;
        }
        if let Some(trail) = remembered.trail {
            self.trail = trail;
        }
        if let Some(watch) = remembered.watch {
            self.watch = watch;
        }
        if let Some(unsettled) = remembered.unsettled {
            self.status.unsettled = unsettled;
        }
    }

    /// What the journal must be told to give this record, if it now gives `journaled`.
    pub(super) fn news_since(&self, journaled: &Self) -> Option<Remembered> {
        fn changed<T: Clone + PartialEq>(now: &T, was: &T) -> Option<T> {
            (now != was).then(|| now.clone())
        }
        let blank = Self::default();
        let was = journaled.remembered_at.map_or(&blank, |_| journaled);
        let nothing_new = Remembered {
            at: self.status.updated,
            ..Remembered::default()
        };
        let news = Remembered {
            at: self.status.updated,
            memory: changed(&self.memory, &was.memory),
            trail: changed(&self.trail, &was.trail),
            watch: changed(&self.watch, &was.watch),
            unsettled: changed(&self.status.unsettled, &was.status.unsettled),
        };
        let since = was.remembered_at.unwrap_or(self.status.started);
        let time_is_due =
            self.status.is_timed() && Span::between(since, news.at) >= MOST_UNRECORDED;
        (news != nothing_new || time_is_due).then_some(news)
    }
}
