//! Decides which keys hold. A key that does not suit this start gives way, and the person is told.

use std::path::Path;

use anyhow::Result;

use super::entry::{self, Entry};
use super::{Purpose, Source, Sources, keys, trust};
use crate::choice::Choice;
use crate::error::refuse;
use crate::settings::{Options, RunOptions};

/// The keys that say what to work on.
const WORK: [&str; 2] = ["plan", "prompt-file"];

struct Offer {
    entry: Entry,
    passed_over: Option<String>,
}

/// Every entry, strongest first.
pub struct Merge(Vec<Offer>);

impl Merge {
    /// `entries` come strongest first. `inside` is the way from the root to the current folder.
    pub fn of(entries: Vec<Entry>, purpose: Purpose, inside: &Path) -> Result<Self> {
        let mut merge = Self(Vec::new());
        for entry in entries {
            let passed_over = merge.why_beaten(&entry);
            merge.0.push(Offer { entry, passed_over });
        }
        merge.yield_to_typed_work(purpose, inside);
        merge.yield_to_other_agents();
        merge.yield_where_something_lacks()?;
        if matches!(purpose, Purpose::Run { .. }) {
            merge.yield_where_unworkable()?;
        }
        Ok(merge)
    }

    /// Why an entry loses to one of the stronger ones that are here already, if it does.
    fn why_beaten(&self, entry: &Entry) -> Option<String> {
        match self.offered(&entry.key.name).next() {
            Some(typed) if typed.is_typed() => Some(format!("you gave {}", typed.name())),
            Some(own) if trust::raises_budget(entry, own) => Some("a lower one is set".into()),
            Some(_) => Some("set again for this project".into()),
            None => self
                .held()
                .find(|other| entry.is_set() && other.key.conflicts_with(entry.key))
                .map(|rival| format!("not with {}", rival.name())),
        }
    }

    /// Whether it is a file that says what to work on.
    pub fn has_work_from_a_file(&self) -> bool {
        let mut work = WORK.iter().filter_map(|name| self.get(name));
        work.any(|entry| !entry.is_typed())
    }

    /// The entries for this key, whether they hold or not.
    fn offered(&self, name: &str) -> impl Iterator<Item = &Entry> {
        let entries = self.0.iter().map(|offer| &offer.entry);
        entries.filter(move |entry| entry.key.name == name)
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
        let in_force = self.get("plan").and_then(from_root);
        let written = self.offered("plan").find(|entry| !entry.is_typed());
        if written.is_some_and(|written| from_root(written) != in_force) {
            self.pass_over("plan-tasks", "it is about the file's plan");
        }
    }

    /// A file that names a model means it for the agent that the same file names, or else for
    /// Claude Code.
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
            let beside = self
                .offered("with")
                .find(|entry| file_of(entry).as_ref() == Some(&file));
            let is_for_worker = beside.and_then(agent_of).unwrap_or_default() == worker;
            if name == "review" {
                if !is_for_worker || self.get("review-with").is_some() {
                    // The review stays, without its model.
                    self.forget_value(name);
                }
            } else if !is_for_worker {
                self.pass_over(name, "it is for another agent");
            }
        }
    }

    fn forget_value(&mut self, name: &str) {
        for Offer { entry, .. } in &mut self.0 {
            if entry.key.name == name
                && let Some(values) = &mut entry.values
            {
                values.clear();
            }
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

    pub fn reach_by(&mut self, way: &Path, chosen: impl Fn(&Entry) -> bool) {
        for offer in self.0.iter_mut().filter(|offer| chosen(&offer.entry)) {
            offer.entry.reach_by(way);
        }
    }

    pub fn sources(&self) -> Sources {
        let offers = self.0.iter();
        let keys = offers.filter_map(|offer| Source::of(&offer.entry, offer.passed_over.clone()));
        Sources {
            keys: keys.collect(),
            notes: Vec::new(),
        }
    }

    pub fn parse(&self) -> Result<(Options, RunOptions)> {
        let mut entries: Vec<_> = self.held().collect();
        entries.sort_by_key(|entry| entry.key.is_passed_on());
        let line = keys::parse(entries.into_iter().flat_map(Entry::words).collect())?;
        Ok((line.options, line.run))
    }
}
