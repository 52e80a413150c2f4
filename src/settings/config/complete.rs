//! Completes what was typed from both files, and says in which folder to work.

use std::path::PathBuf;

use anyhow::Result;

use super::entry::{self, Entry};
use super::merge::Merge;
use super::{File, Frozen, Given, Sources, trust};
use crate::settings::{Options, RunOptions, Settings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// `prompted` is whether a prompt was typed or piped.
    Run {
        prompted: bool,
    },
    Session {
        prompted: bool,
    },
    /// For a command that starts no loop, and wants the plan and the folder of a bare run.
    Lookup,
}

/// Both files, as they hold in one folder.
#[derive(Debug, Default)]
pub struct Files {
    pub project: File,
    pub user: File,
    /// The project's root, for which paths and commands in both files are written.
    pub root: PathBuf,
    /// The way from the root to the current folder.
    pub inside: PathBuf,
}

/// What was typed, completed from the files.
#[derive(Debug)]
pub struct Configured {
    pub options: Options,
    pub run: RunOptions,
    /// Where to work. The paths and commands of the options are from there.
    pub dir: PathBuf,
    pub sources: Sources,
    frozen: Option<Frozen>,
    purpose: Purpose,
}

impl Configured {
    pub fn resolve(self, prompt: String) -> Result<Settings> {
        let in_session = matches!(self.purpose, Purpose::Session { .. });
        let run = (!in_session).then_some(self.run);
        let resolved = self.options.resolve(prompt, run);
        let settings = resolved.map_err(|error| self.sources.locate(error))?;
        Ok(Settings {
            sources: self.sources,
            frozen: self.frozen,
            ..settings
        })
    }
}

impl Files {
    pub fn complete<T>(self, given: &Given<T>, purpose: Purpose) -> Result<Configured> {
        let mut entries = self.strongest_first(&given.entries);
        let in_session = matches!(purpose, Purpose::Session { .. });
        if in_session {
            entries.retain(|entry| entry.key.in_session);
        }
        let mut merge = Merge::of(entries, purpose, &self.inside)?;

        // A project's plan speaks of the whole project, in its tasks' checks too.
        let at_root = merge.has_work_from_a_file() && !in_session;
        let mut sources = merge.sources();
        let mut dir = self.root;
        if at_root {
            merge.reach_by(&self.inside, Entry::is_typed);
            if self.inside.iter().next().is_some() {
                let note = format!("Working at the project's root, {}", dir.display());
                sources.notes.push(note);
            }
        } else {
            merge.reach_by(&entry::way_back(&self.inside), |entry| !entry.is_typed());
            dir.extend(&self.inside);
        }
        let (options, run) = merge.parse()?;
        let frozen = || Frozen::new(&given.entries, in_session, &self.project);
        Ok(Configured {
            options,
            run,
            dir,
            sources,
            frozen: (!given.no_config).then(frozen),
            purpose,
        })
    }

    /// The project's keys beat the user's, except where they would raise the user's budget.
    fn strongest_first(&self, typed: &[Entry]) -> Vec<Entry> {
        let is_dearer = |entry: &Entry| {
            let mut of_user = self.user.entries.iter();
            let own = of_user.find(|own| own.key.name == entry.key.name);
            own.is_some_and(|own| trust::raises_budget(entry, own))
        };
        let of_project = self.project.entries.iter().cloned();
        let (dearer, others): (Vec<_>, Vec<_>) = of_project.partition(is_dearer);
        [typed, &others, &self.user.entries, &dearer].concat()
    }
}
