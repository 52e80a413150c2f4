//! Reads the text of a `ralph.toml`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::{KeySource, RunLine, keys, trust, value};
use crate::error::Problem;
use crate::text;

/// The table of the user's file that has a table for each project.
const PROJECTS: &str = "project";

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// `elsewhere` says where the user can put what a project may not set.
    Project {
        elsewhere: &'a str,
    },
    User,
}

#[derive(Debug, Default)]
pub struct ConfigFile {
    pub(super) top: OptionTable,
    projects: Vec<(PathBuf, OptionTable)>,
}

/// The options at the top of a file, or under one of its headings.
#[derive(Debug, Default)]
pub(super) struct OptionTable {
    pub line: RunLine,
    /// Also those that are `false` or `[]`, which set nothing and hide what a weaker table sets.
    pub keys: Vec<KeySource>,
}

impl ConfigFile {
    /// `name` is what messages call the file. They never quote a line, which may hold the holdout.
    pub fn parse(text: &str, name: &str, owner: Owner) -> Result<Self> {
        let reader = ConfigReader {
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
        let top = reader.table(&table)?;
        Ok(Self { top, projects })
    }

    /// Whether this key is a budget that the file sets lower than `line` does.
    pub fn has_lower_budget(&self, name: &str, line: &RunLine) -> bool {
        let own = self.tables().find(|own| own.line.has(name));
        own.is_some_and(|own| trust::raises_budget(name, line, &own.line))
    }

    /// Without the tables of other projects.
    pub fn for_project(mut self, is_this_one: impl Fn(&Path) -> bool) -> Self {
        self.projects.retain(|(folder, _)| is_this_one(folder));
        self
    }

    /// Strongest first.
    pub(super) fn tables(&self) -> impl Iterator<Item = &OptionTable> {
        let of_projects = self.projects.iter().map(|(_, table)| table);
        of_projects.chain([&self.top])
    }

    /// Each key with the table that has its value, strongest first.
    pub(super) fn keys(&self) -> impl Iterator<Item = (&KeySource, &OptionTable)> {
        self.tables()
            .flat_map(|table| table.keys.iter().map(move |key| (key, table)))
    }
}

struct ConfigReader<'a> {
    name: &'a str,
    owner: Owner<'a>,
    line_ends: Vec<usize>,
}

impl ConfigReader<'_> {
    fn line_of(&self, span: &Range<usize>) -> usize {
        self.line_ends.partition_point(|&end| end < span.start) + 1
    }

    fn mistake(&self, span: &Range<usize>, problem: &str) -> anyhow::Error {
        let line = self.line_of(span);
        Problem::mistake(format!("{}, line {line}: {problem}", self.name)).into()
    }

    fn projects(&self, tables: &Spanned<DeValue>) -> Result<Vec<(PathBuf, OptionTable)>> {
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
                    projects.push((folder, self.table(table)?));
                }
                _ => return Err(self.mistake(&name.span(), PROBLEM)),
            }
        }
        Ok(projects)
    }

    fn table(&self, written: &DeTable) -> Result<OptionTable> {
        let mut pairs: Vec<_> = written.iter().collect();
        pairs.sort_by_key(|(name, _)| name.span().start);
        let mut table = OptionTable::default();
        for (name, value) in pairs {
            let source = self.key(name, value, &mut table.line)?;
            table.keys.push(source);
        }
        Ok(table)
    }

    /// Reads one key into the line.
    fn key(
        &self,
        name: &Spanned<DeString>,
        value: &Spanned<DeValue>,
        line: &mut RunLine,
    ) -> Result<KeySource> {
        let span = name.span();
        let name = name.get_ref().as_ref();
        let mistake = |problem: String| self.mistake(&span, &problem);
        if value.get_ref().is_table() {
            return Err(mistake(self.stray_table(name)));
        }
        let key = keys::in_file(name).map_err(mistake)?;
        let read = value::read(key, value, line);
        let value = read.map_err(|bad| self.mistake(&bad.span(), bad.get_ref()))?;
        if let Owner::Project { elsewhere } = self.owner
            && let Some(because) = trust::why_personal(name, line)
        {
            return Err(mistake(format!(
                "{name} {because}, so a project's file cannot set it\n\
                 hint: move it to {elsewhere}"
            )));
        }
        if line.has(name)
            && let Some(rival) = key.rival_in(line)
        {
            return Err(mistake(format!(
                "{name} cannot be used with {rival}\nhint: remove one of them"
            )));
        }
        Ok(KeySource {
            file: self.name.into(),
            line: self.line_of(&span),
            key,
            value,
            passed_over: None,
        })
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
}
