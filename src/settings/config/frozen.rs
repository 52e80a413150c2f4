//! The project's keys as a loop last took them, so that a resume can tell what has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::entry::{Entry, way_back};
use super::{File, RunLine, keys};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frozen {
    /// The options that were typed, in which the file has no say.
    typed: BTreeSet<String>,
    in_session: bool,
    /// The value of each other key, as it would be written.
    values: BTreeMap<String, String>,
}

/// A key that the file now has otherwise.
pub struct Edit {
    pub key: String,
    pub was: Option<String>,
    pub now: Option<String>,
    /// That key alone, if it is set and can stand alone.
    pub line: Option<RunLine>,
}

impl Frozen {
    pub(super) fn new(typed: &[Entry], in_session: bool, project: &File) -> Self {
        let mut frozen = Self {
            typed: typed.iter().map(|entry| entry.key.name.clone()).collect(),
            in_session,
            values: BTreeMap::new(),
        };
        frozen.values = frozen.values_in(project);
        frozen
    }

    fn values_in(&self, project: &File) -> BTreeMap<String, String> {
        let counts = |entry: &&Entry| {
            !self.typed.contains(&entry.key.name) && (entry.key.in_session || !self.in_session)
        };
        let entries = project.entries.iter().filter(counts);
        entries
            .map(|entry| (entry.key.name.clone(), entry.written()))
            .collect()
    }

    /// Takes the file as it is now. `inside` is the way from the root to the loop's folder.
    pub fn renew(&mut self, project: &File, inside: &Path) -> Vec<Edit> {
        let alone = |key: &str| {
            let entry = project.entries.iter().find(|entry| entry.key.name == key);
            let mut entry = entry?.clone();
            entry.reach_by(&way_back(inside));
            keys::parse(entry.words()).ok()
        };
        let now = self.values_in(project);
        let names: BTreeSet<_> = self.values.keys().chain(now.keys()).collect();
        let edit = |key: &String| Edit {
            key: key.clone(),
            was: self.values.get(key).cloned(),
            now: now.get(key).cloned(),
            line: alone(key),
        };
        let edited = names
            .into_iter()
            .filter(|&key| self.values.get(key) != now.get(key));
        let edits = edited.map(edit).collect();
        self.values = now;
        edits
    }
}
