//! What the files gave to a loop, and what they offered in vain.

use super::keys::OptionKey;
use crate::error::Problem;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeySources {
    pub keys: Vec<KeySource>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KeySource {
    pub file: String,
    pub line: usize,
    pub(super) key: &'static OptionKey,
    /// As it would be written in a file.
    pub value: String,
    /// Why it is not used.
    pub passed_over: Option<String>,
}

impl KeySource {
    fn is_used(&self) -> bool {
        self.passed_over.is_none()
    }

    fn describe(&self) -> String {
        let name = self.key.name;
        match &self.passed_over {
            Some(why) => format!("{name} ({why})"),
            // It is named in one place only, where it can be kept from an agent.
            None if name == "holdout" => name.into(),
            None => format!("{name} = {}", self.value),
        }
    }
}

impl KeySources {
    /// For each file, a line of what is used and a line of what is not.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for of_file in self.keys.chunk_by(|one, next| one.file == next.file) {
            let (used, unused): (Vec<_>, Vec<_>) =
                of_file.iter().partition(|source| source.is_used());
            for (heading, sources) in [("From", used), ("Not used from", unused)] {
                let keys: Vec<_> = sources.into_iter().map(KeySource::describe).collect();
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
        let source = self.used().find(|it| it.key.name == key)?;
        Some(&source.file)
    }

    /// Puts the file and line before a mistake that names an option which nobody typed.
    pub fn locate(&self, error: anyhow::Error) -> anyhow::Error {
        let Some(problem) = error.downcast_ref::<Problem>() else {
            return error;
        };
        let cause = problem.cause.lines().next().unwrap_or_default();
        let words = cause.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
        let mut options = words.filter_map(|word| word.strip_prefix("--"));
        match options.find_map(|option| self.used().find(|it| it.key.name == option)) {
            Some(KeySource { file, line, .. }) => {
                let cause = format!("{file}, line {line}: {}", problem.cause);
                Problem {
                    cause,
                    ..problem.clone()
                }
                .into()
            }
            None => error,
        }
    }

    pub(super) fn used_mut(&mut self, key: &str) -> Option<&mut KeySource> {
        let mut used = self.keys.iter_mut().filter(|source| source.is_used());
        used.find(|source| source.key.name == key)
    }

    fn used(&self) -> impl Iterator<Item = &KeySource> {
        self.keys.iter().filter(|source| source.is_used())
    }
}
