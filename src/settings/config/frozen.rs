//! The project's keys as a loop last took them, so that a resume can tell what has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ConfigFile, KeySource, RunLine, keys, paths};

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
pub struct KeyEdit {
    pub key: String,
    pub was: Option<String>,
    pub now: Option<String>,
    /// That key alone, as the file now has it.
    pub line: RunLine,
}

impl Frozen {
    pub(super) fn new(typed: &RunLine, in_session: bool, project: &ConfigFile) -> Self {
        let mut frozen = Self {
            typed: typed.names().map(Into::into).collect(),
            in_session,
            values: BTreeMap::new(),
        };
        frozen.values = frozen.values_in(project);
        frozen
    }

    fn values_in(&self, project: &ConfigFile) -> BTreeMap<String, String> {
        let counts = |KeySource { key, .. }: &&KeySource| {
            !self.typed.contains(key.name) && (key.is_for_sessions() || !self.in_session)
        };
        let sources = project.top.keys.iter().filter(counts);
        sources
            .map(|source| (source.key.name.into(), source.value.clone()))
            .collect()
    }

    /// Takes the file as it is now. `inside` is the way from the root to the loop's folder.
    pub fn renew(&mut self, project: &ConfigFile, inside: &Path) -> Vec<KeyEdit> {
        let written = paths::rebased(project.top.line.clone(), &paths::way_back(inside));
        let alone = |name: &str| {
            let mut line = RunLine::default();
            if let Some(key) = keys::get(name) {
                (key.copy)(&mut line, &written);
            }
            line
        };
        let now = self.values_in(project);
        let names: BTreeSet<_> = self.values.keys().chain(now.keys()).collect();
        let edit = |key: &String| KeyEdit {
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
