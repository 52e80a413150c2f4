//! One option with its values, typed or from a file.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Component, Path, PathBuf};

use super::keys::Key;
use crate::text;

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: &'static Key,
    /// None for `false` or an empty list, which set nothing and hide what a weaker file sets.
    pub values: Option<Vec<OsString>>,
    /// None if it was typed.
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub file: String,
    pub line: usize,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)
    }
}

impl Entry {
    pub fn is_set(&self) -> bool {
        self.values.is_some()
    }

    pub fn is_typed(&self) -> bool {
        self.origin.is_none()
    }

    /// As a message names it.
    pub fn name(&self) -> String {
        match self.origin {
            Some(_) => self.key.name.clone(),
            None => format!("--{}", self.key.name),
        }
    }

    /// Its value as a file would have it.
    pub fn written(&self) -> String {
        let values = self.values.iter().flatten();
        let values: Vec<_> = values.map(|it| quoted(&it.to_string_lossy())).collect();
        match values.as_slice() {
            [] if self.key.is_switch() => self.is_set().to_string(),
            [one] => one.clone(),
            all => format!("[{}]", all.join(", ")),
        }
    }

    pub fn words(&self) -> Vec<OsString> {
        let words = self.values.as_ref().map(|values| self.key.words(values));
        words.unwrap_or_default()
    }

    pub fn requirement(&self) -> Option<String> {
        self.key.requirement(self.values.as_ref()?)
    }

    /// Keeps its paths and commands meaning what they did, for a loop in another folder. `way`
    /// leads from that folder to the one for which the entry was written.
    pub fn reach_by(&mut self, way: &Path) {
        if way.as_os_str().is_empty() {
            return;
        }
        for value in self.values.iter_mut().flatten() {
            *value = match (self.key.name.as_str(), self.key.value_name()) {
                // An agent works where the loop does.
                ("agent", _) => continue,
                (_, "FILE") => joined(way, value).into(),
                (_, "GLOB") => slashed(&joined(way, value)).into(),
                (_, "CMD") => in_folder(way, &value.to_string_lossy()).into(),
                _ => continue,
            };
        }
    }
}

/// Whole, and with escapes for what a terminal would hide, since it may be a command.
fn quoted(value: &str) -> String {
    if value.parse::<f64>().is_ok() {
        return value.into();
    }
    serde_json::Value::from(value).to_string()
}

/// From the folder that this way leads to, back to where it began.
pub fn way_back(way: &Path) -> PathBuf {
    way.iter().map(|_| "..").collect()
}

/// With each `.` and `..` worked out, as far as the names allow.
pub fn joined(way: &Path, path: &OsStr) -> PathBuf {
    let mut joined = PathBuf::new();
    for step in way.join(path).components() {
        let in_named_folder = joined.file_name().is_some();
        match step {
            Component::CurDir => {}
            Component::ParentDir if in_named_folder => drop(joined.pop()),
            _ => joined.push(step),
        }
    }
    joined
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn in_folder(way: &Path, command: &str) -> String {
    let folder = text::shell_word(&slashed(way));
    // Otherwise the `cd` would go into the background with the first command.
    if command.contains(" & ") {
        return format!("cd {folder} && ({command})");
    }
    format!("cd {folder} && {command}")
}
