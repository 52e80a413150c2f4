//! What the files gave to a loop, and what they offered in vain.

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sources {
    pub keys: Vec<Source>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    pub file: String,
    pub key: String,
    /// As it would be written in a file.
    pub value: String,
    /// Why it is not used.
    pub passed_over: Option<String>,
}

impl Source {
    /// None for what was typed.
    pub(super) fn of(entry: &Entry, passed_over: Option<String>) -> Option<Self> {
        let values = entry.values.iter().flatten();
        let values: Vec<_> = values
            .map(|value| shown(&value.to_string_lossy()))
            .collect();
        let value = match values.as_slice() {
            [] if entry.key.is_switch() => entry.is_set().to_string(),
            [one] => one.clone(),
            all => format!("[{}]", all.join(", ")),
        };
        Some(Self {
            file: entry.origin.as_ref()?.file.clone(),
            key: entry.key.name.clone(),
            value,
            passed_over,
        })
    }

    fn describe(&self) -> String {
        match &self.passed_over {
            Some(why) => format!("{} ({why})", self.key),
            // It is named in one place only, where it can be kept from an agent.
            None if self.key == "holdout" => self.key.clone(),
            None => format!("{} = {}", self.key, self.value),
        }
    }
}

/// Whole, and with escapes for what a terminal would hide, since it may be a command.
fn shown(value: &str) -> String {
    if value.parse::<f64>().is_ok() {
        return value.into();
    }
    serde_json::Value::from(value).to_string()
}

impl Sources {
    /// For each file, a line of what is used and a line of what is not.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for of_file in self.keys.chunk_by(|one, next| one.file == next.file) {
            for (heading, used) in [("From", true), ("Not used from", false)] {
                let sources = of_file.iter();
                let sources = sources.filter(|source| source.passed_over.is_none() == used);
                let keys: Vec<_> = sources.map(Source::describe).collect();
                if !keys.is_empty() {
                    let line = format!("{heading} {}: {}", of_file[0].file, keys.join(", "));
                    lines.push(text::plain(&line));
                }
            }
        }
        lines.extend_from_slice(&self.notes);
        lines
    }

    /// The file that gave this key its value, if one did.
    pub fn file_of(&self, key: &str) -> Option<&str> {
        let mut used = self.keys.iter().filter(|it| it.passed_over.is_none());
        used.find(|it| it.key == key).map(|it| it.file.as_str())
    }
}
