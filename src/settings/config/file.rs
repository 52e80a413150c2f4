//! Reads the text of a `ralph.toml`.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::entry::{Entry, Origin};
use super::keys::{self, Key};
use super::trust;
use crate::error::{Mistake, refuse};
use crate::text;

/// The table of the user's file that has a table for each project.
const PROJECTS: &str = "project";
const MOST_VALUES: usize = 1000;

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// `elsewhere` says where the user can put what a project may not set.
    Project {
        elsewhere: &'a str,
    },
    User,
}

#[derive(Debug, Default)]
pub struct File {
    pub(super) entries: Vec<Entry>,
    projects: Vec<(PathBuf, Vec<Entry>)>,
}

impl File {
    /// `name` is what messages call the file. They never quote a line, which may hold the holdout.
    pub fn parse(text: &str, name: &str, owner: Owner) -> Result<Self> {
        let reader = Reader {
            name,
            owner,
            line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
        };
        let table = DeTable::parse(text).map_err(|error| {
            let problem = format!(
                "{}\n\
                 hint: this is TOML, such as verify = \"make test\" or jobs = 3, \
                 with each key once",
                text::line(error.message(), 200)
            );
            reader.mistake(&error.span().unwrap_or_default(), &problem)
        })?;
        let mut table = table.into_inner();
        let mut projects = Vec::new();
        if matches!(owner, Owner::User)
            && let Some(tables) = table.remove(PROJECTS)
        {
            projects = reader.projects(&tables)?;
        }
        let entries = reader.entries(&table)?;
        Ok(Self { entries, projects })
    }

    /// The file as it holds for one project, whose table comes before the other keys.
    pub fn for_project(self, is_this_one: impl Fn(&Path) -> bool) -> Self {
        let tables = self.projects.into_iter();
        let own = tables.filter(|(folder, _)| is_this_one(folder));
        let entries = own.flat_map(|(_, entries)| entries).chain(self.entries);
        Self {
            entries: entries.collect(),
            projects: Vec::new(),
        }
    }
}

struct Reader<'a> {
    name: &'a str,
    owner: Owner<'a>,
    line_ends: Vec<usize>,
}

impl Reader<'_> {
    fn origin(&self, span: &Range<usize>) -> Origin {
        Origin {
            file: self.name.into(),
            line: self.line_ends.partition_point(|&end| end < span.start) + 1,
        }
    }

    fn mistake(&self, span: &Range<usize>, problem: &str) -> anyhow::Error {
        Mistake(format!("{}: {problem}", self.origin(span))).into()
    }

    fn projects(&self, tables: &Spanned<DeValue>) -> Result<Vec<(PathBuf, Vec<Entry>)>> {
        const PROBLEM: &str = "a project's table is named by its whole path\n\
            hint: write [project.\"~/code/shop\"]";
        let DeValue::Table(by_folder) = tables.get_ref() else {
            return Err(self.mistake(&tables.span(), PROBLEM));
        };
        let mut projects = Vec::new();
        for (name, table) in by_folder {
            let folder = PathBuf::from(name.get_ref().as_ref());
            match table.get_ref() {
                DeValue::Table(table) if folder.has_root() || folder.starts_with("~") => {
                    projects.push((folder, self.entries(table)?));
                }
                _ => return Err(self.mistake(&name.span(), PROBLEM)),
            }
        }
        Ok(projects)
    }

    fn entries(&self, table: &DeTable) -> Result<Vec<Entry>> {
        let mut pairs: Vec<_> = table.iter().collect();
        pairs.sort_by_key(|(name, _)| name.span().start);
        let mut entries: Vec<Entry> = Vec::new();
        for (name, value) in pairs {
            let origin = self.origin(&name.span());
            if value.get_ref().is_table() {
                refuse!("{origin}: {}", self.stray_table(name.get_ref()));
            }
            let key = keys::named(name.get_ref());
            let key = key.map_err(|problem| self.mistake(&name.span(), &problem))?;
            let entry = Entry {
                key,
                values: self.values(key, value)?,
                origin: Some(origin.clone()),
            };
            let name = &key.name;
            if let Owner::Project { elsewhere } = self.owner
                && let Some(because) = trust::why_personal(&entry)
            {
                refuse!(
                    "{origin}: {name} {because}, so a project's file cannot set it\n\
                     hint: move it to {elsewhere}"
                );
            }
            let mut earlier = entries.iter().filter(|earlier| earlier.is_set());
            if entry.is_set()
                && let Some(rival) = earlier.find(|earlier| earlier.key.conflicts_with(key))
            {
                refuse!(
                    "{origin}: {name} cannot be used with {}\nhint: remove one of them",
                    rival.key.name
                );
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    fn stray_table(&self, name: &str) -> String {
        let hint = match self.owner {
            Owner::Project { .. } => "write the keys at the top of the file, under no heading",
            Owner::User => {
                "write the keys at the top of the file, or under [project.\"~/code/shop\"]"
            }
        };
        format!("{} cannot be a table\nhint: {hint}", text::line(name, 60))
    }

    fn values(&self, key: &Key, value: &Spanned<DeValue>) -> Result<Option<Vec<OsString>>> {
        let name = &key.name;
        let wrong = |problem: String| Err(self.mistake(&value.span(), &problem));
        if key.is_switch()
            && let Some(on) = truth(value.get_ref())
        {
            return Ok(on.then(Vec::new));
        }
        if !key.takes_value() || (key.is_switch() && resembles_truth(value.get_ref())) {
            return wrong(format!("{name} is on or off\nhint: write true or false"));
        }
        let values = match value.get_ref() {
            DeValue::Array(_) if !key.is_repeatable() => {
                return wrong(format!("{name} takes one value\nhint: give it without [ ]"));
            }
            DeValue::Array(list) if list.len() > MOST_VALUES => {
                return wrong(format!(
                    "{name} has over {MOST_VALUES} values\nhint: give fewer"
                ));
            }
            DeValue::Array(list) => {
                let values = list.iter().map(|value| self.value(key, value));
                values.collect::<Result<_>>()?
            }
            DeValue::String(line) if key.is_passed_on() => match shlex::split(line) {
                Some(words) => words,
                None => return wrong(format!("{name} has an open quote\nhint: close it")),
            },
            _ => vec![self.value(key, value)?],
        };
        if values.is_empty() {
            return Ok(None);
        }
        Ok(Some(values.into_iter().map(Into::into).collect()))
    }

    /// One value, as it would be typed.
    fn value(&self, key: &Key, value: &Spanned<DeValue>) -> Result<String> {
        let name = &key.name;
        let written = match value.get_ref() {
            DeValue::String(text) => text.replace("\r\n", "\n"),
            DeValue::Integer(number) => number.to_string(),
            DeValue::Float(number) => number.to_string(),
            other => {
                let hint = key.objection("");
                let hint = hint.unwrap_or_else(|| "give a text in quotes".into());
                let problem = format!("{name} takes no {}\nhint: {hint}", other.type_str());
                return Err(self.mistake(&value.span(), &problem));
            }
        };
        let Some(hint) = key.objection(&written) else {
            return Ok(written);
        };
        let shown = text::line(&written, 60);
        let problem = format!("\"{shown}\" is no value for {name}\nhint: {hint}");
        Err(self.mistake(&value.span(), &problem))
    }
}

/// In quotes too, or `review = "false"` would ask for a review by a model of that name.
fn truth(value: &DeValue) -> Option<bool> {
    match value {
        DeValue::Boolean(on) => Some(*on),
        DeValue::String(text) => text.to_lowercase().parse().ok(),
        _ => None,
    }
}

/// Whether it says on or off in another way than TOML's.
fn resembles_truth(value: &DeValue) -> bool {
    match value {
        DeValue::Integer(_) => true,
        DeValue::String(text) => ["yes", "no", "on", "off"].contains(&text.to_lowercase().as_str()),
        _ => false,
    }
}
