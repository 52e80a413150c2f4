//! `state.json`: a loop's status as of some point in its journal, and the engines' working memory.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Status;
use super::journal::{Entry, Event};
use crate::judge::Memory;
use crate::judge::goals::Ids;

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
}
