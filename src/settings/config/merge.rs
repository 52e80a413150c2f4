//! Decides which keys hold. A key that does not suit this start gives way, and the person is told.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::entry::{self, Entry};
use super::{File, Frozen, Given, Source, Sources, keys, trust};
use crate::choice::Choice;
use crate::error::refuse;
use crate::settings::{Options, RunOptions, Settings};

/// The keys that say what to work on.
const WORK: [&str; 2] = ["plan", "prompt-file"];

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
        let mut merge = Merge::of(entries);
        merge.yield_to_typed_work(purpose, &self.inside);
        merge.yield_to_other_agents();
        merge.yield_where_something_lacks()?;
        if matches!(purpose, Purpose::Run { .. }) {
            merge.yield_where_unworkable()?;
        }

        // A project's plan speaks of the whole project, in its tasks' checks too.
        let has_work = merge.held().any(|it| !it.is_typed() && is_work(it));
        let at_root = has_work && !matches!(purpose, Purpose::Session { .. });
        let mut sources = merge.sources();
        let mut dir = self.root;
        if at_root {
            merge.reach_by(&self.inside, Entry::is_typed);
            if self.inside.iter().next().is_some() {
                let note = format!("Working at the project's root, {}", dir.display());
                sources.notes.push(note);
            }
        } else {
            let up: PathBuf = self.inside.iter().map(|_| "..").collect();
            merge.reach_by(&up, |entry| !entry.is_typed());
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

fn is_work(entry: &Entry) -> bool {
    WORK.contains(&entry.key.name.as_str())
}

struct Offer {
    entry: Entry,
    passed_over: Option<String>,
}

/// Every entry, strongest first.
struct Merge(Vec<Offer>);

impl Merge {
    /// `entries` come strongest first.
    fn of(entries: Vec<Entry>) -> Self {
        let mut merge = Self(Vec::new());
        for entry in entries {
            let mut stronger = merge.0.iter().map(|offer| &offer.entry);
            let passed_over = match stronger.find(|other| other.key.name == entry.key.name) {
                Some(typed) if typed.is_typed() => Some(format!("you gave {}", typed.name())),
                Some(own) if trust::raises_budget(&entry, own) => Some("a lower one is set".into()),
                Some(_) => Some("set again for this project".into()),
                None => merge
                    .held()
                    .find(|other| entry.is_set() && other.key.conflicts_with(entry.key))
                    .map(|rival| format!("not with {}", rival.name())),
            };
            merge.0.push(Offer { entry, passed_over });
        }
        merge
    }

    fn held(&self) -> impl Iterator<Item = &Entry> {
        let offers = self.0.iter().filter(|offer| offer.passed_over.is_none());
        offers.map(|offer| &offer.entry).filter(|it| it.is_set())
    }

    fn get(&self, name: &str) -> Option<&Entry> {
        self.held().find(|entry| entry.key.name == name)
    }

    /// What was typed never gives way.
    fn pass_over(&mut self, name: &str, why: &str) {
        for Offer { entry, passed_over } in &mut self.0 {
            if entry.key.name == name && !entry.is_typed() {
                passed_over.get_or_insert_with(|| why.into());
            }
        }
    }

    fn yield_to_typed_work(&mut self, purpose: Purpose, inside: &Path) {
        if let Purpose::Run { prompted: true } | Purpose::Session { prompted: true } = purpose {
            for name in WORK {
                self.pass_over(name, "you gave a prompt");
            }
        }
        if self.get("prompt-file").is_some_and(Entry::is_typed) {
            self.pass_over("plan", "you gave a prompt");
        }
        let from_root = |entry: &Entry| {
            let way = if entry.is_typed() {
                inside
            } else {
                Path::new("")
            };
            Some(entry::joined(way, entry.values.as_ref()?.first()?))
        };
        let mut entries = self.0.iter().map(|offer| &offer.entry);
        let written = entries.find(|entry| entry.key.name == "plan" && !entry.is_typed());
        if written.is_some_and(|written| from_root(written) != self.get("plan").and_then(from_root))
        {
            self.pass_over("plan-tasks", "it is about the file's plan");
        }
    }

    /// A file that names a model means it for the agent that the same file names, or else for Claude Code.
    fn yield_to_other_agents(&mut self) {
        let file_of = |entry: &Entry| entry.origin.as_ref().map(|origin| origin.file.clone());
        let agent_of = |entry: &Entry| {
            let typed = entry.values.as_ref()?.first()?.to_str()?;
            Some(typed.parse::<Choice>().ok()?.agent)
        };
        let worker = self.get("with").and_then(agent_of).unwrap_or_default();
        for name in ["model", "escalate-model", "review"] {
            let Some(file) = self.get(name).and_then(file_of) else {
                continue;
            };
            let mut entries = self.0.iter().map(|offer| &offer.entry);
            let beside = entries
                .find(|entry| entry.key.name == "with" && file_of(entry).as_ref() == Some(&file));
            let is_for_worker = beside.and_then(agent_of).unwrap_or_default() == worker;
            match name {
                "review" if is_for_worker && self.get("review-with").is_none() => {}
                // The review stays, without its model.
                "review" => self.forget_value(name),
                _ if is_for_worker => {}
                _ => self.pass_over(name, "it is for another agent"),
            }
        }
    }

    fn forget_value(&mut self, name: &str) {
        let offers = self
            .0
            .iter_mut()
            .filter(|offer| offer.entry.key.name == name);
        for values in offers.filter_map(|offer| offer.entry.values.as_mut()) {
            values.clear();
        }
    }

    fn yield_where_something_lacks(&mut self) -> Result<()> {
        let held: Vec<_> = self.held().cloned().collect();
        for entry in held {
            let Some(needed) = entry.requirement().filter(|it| self.get(it).is_none()) else {
                continue;
            };
            if entry.is_typed() {
                refuse!(
                    "{} needs --{needed}\nhint: add that, or leave this out",
                    entry.name()
                );
            }
            self.pass_over(&entry.key.name, &format!("there is no {needed}"));
        }
        Ok(())
    }

    fn yield_where_unworkable(&mut self) -> Result<()> {
        let (options, run) = self.parse()?;
        for misfit in options.with_defaults(String::new(), Some(run)).misfits() {
            self.pass_over(misfit.option, misfit.why);
        }
        Ok(())
    }

    fn reach_by(&mut self, way: &Path, chosen: impl Fn(&Entry) -> bool) {
        for offer in self.0.iter_mut().filter(|offer| chosen(&offer.entry)) {
            offer.entry.reach_by(way);
        }
    }

    fn sources(&self) -> Sources {
        let offers = self.0.iter();
        let keys = offers.filter_map(|offer| Source::of(&offer.entry, offer.passed_over.clone()));
        Sources {
            keys: keys.collect(),
            notes: Vec::new(),
        }
    }

    fn parse(&self) -> Result<(Options, RunOptions)> {
        let mut entries: Vec<_> = self.held().collect();
        entries.sort_by_key(|entry| entry.key.is_passed_on());
        let line = keys::parse(entries.into_iter().flat_map(Entry::words).collect())?;
        Ok((line.options, line.run))
    }
}
