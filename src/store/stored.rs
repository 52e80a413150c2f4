//! One loop's folder.

use std::fs::{self, File};
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::journal::{self, Entry, Event};
use super::{Record, format};
use crate::judge::Ending;
use crate::judge::goals::Goals;
use crate::judge::limits::Spend;
use crate::settings::Settings;
use crate::sys::{file, platform};

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub id: String,
    pub path: PathBuf,
}

impl Loop {
    pub fn journal(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    /// Occupied by `ralph run` for as long as it lives.
    pub fn run_lock(&self) -> PathBuf {
        self.path.join("run.lock")
    }

    /// Held by a command that makes checkouts for a run from outside it.
    pub fn checkout_lock(&self) -> PathBuf {
        self.path.join("merge.lock")
    }

    /// The person's plan as a run with a worktree last took it in.
    pub fn given_plan(&self) -> PathBuf {
        self.path.join("plan-at-start")
    }

    fn state(&self) -> PathBuf {
        self.path.join("state.json")
    }

    fn part<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.path.join(name);
        format::read(&path)?.with_context(|| format!("{} is missing", path.display()))
    }

    pub fn settings(&self) -> Result<Settings> {
        self.part("settings.json")
    }

    pub fn goals(&self) -> Result<Goals> {
        self.part("goals.json")
    }

    pub fn set_settings(&self, settings: &Settings) -> Result<()> {
        format::write(&self.path.join("settings.json"), settings)
    }

    pub fn set_goals(&self, goals: &Goals) -> Result<()> {
        format::write(&self.path.join("goals.json"), goals)
    }

    /// A path for output that stays with the journal, and its name within the loop's folder.
    pub fn output(&self, name: &str) -> Result<(PathBuf, String)> {
        let folder = self.path.join("output");
        platform::create_private_dir(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        Ok((folder.join(name), format!("output/{name}")))
    }

    /// Reads without writing or locking, so it works in a sandbox. None if the loop has not
    /// started.
    pub fn read(&self) -> Result<Option<Record>> {
        let record = match format::read(&self.state()) {
            Err(error) if error.is::<format::Damaged>() => None,
            record => record?,
        };
        let record = self.catch_up(record)?;
        if record.status.about.id.is_empty() {
            return Ok(None);
        }
        Ok(Some(record))
    }

    fn catch_up(&self, record: Option<Record>) -> Result<Record> {
        let mut record = record.unwrap_or_default();
        let offset = record.journal_bytes;
        record.journal_bytes =
            journal::read_lines(&self.journal(), offset, |line| record.take_in(line))?;
        Ok(record)
    }

    pub fn lock(&self) -> Result<Locked<'_>> {
        let lock = file::lock(&self.path.join("lock"))?;
        let mut damage = None;
        let read = match format::read(&self.state()) {
            Err(error) if error.is::<format::Damaged>() => {
                let aside = format::set_aside(&self.state())?;
                damage = Some(format!("{error}; it was kept as {}", aside.display()));
                None
            }
            read => read?,
        };
        let record = self.catch_up(read)?;
        let mut locked = Locked {
            journaled: record.clone(),
            record,
            damage: None,
            stored: self,
            _lock: lock,
        };
        match damage {
            Some(text) if locked.remembered_at.is_some() => {
                locked.log_at(locked.status.updated, [Event::Notice { text }])?;
            }
            _ => locked.damage = damage,
        }
        Ok(locked)
    }
}

/// A loop's record, and the sole right to change it.
pub struct Locked<'a> {
    record: Record,
    /// The record as the journal gives it, without the holder's changes.
    journaled: Record,
    /// Set if the record had to be rebuilt from a journal that lacks its working memory.
    pub damage: Option<String>,
    stored: &'a Loop,
    _lock: File,
}

impl Locked<'_> {
    pub fn log_at(&mut self, at: Timestamp, events: impl IntoIterator<Item = Event>) -> Result<()> {
        let entries: Vec<_> = events
            .into_iter()
            .map(|event| Entry { at, event })
            .collect();
        self.record.journal_bytes = journal::append(&self.stored.journal(), &entries)?;
        for entry in &entries {
            self.record.apply(entry);
            self.journaled.apply(entry);
        }
        Ok(())
    }

    pub fn log(&mut self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        self.log_at(Timestamp::now(), events)
    }

    /// Ends the loop, accounts for the iteration that this cuts short, and saves.
    pub fn end_at(&mut self, at: Timestamp, ending: Ending) -> Result<()> {
        let spend = self.status.unsettled;
        let mut events = Vec::new();
        if spend != Spend::default() {
            events.push(Event::Spent(spend.into()));
        }
        events.push(Event::Ended(ending));
        self.log_at(at, events)?;
        self.save()
    }

    pub fn end(&mut self, ending: Ending) -> Result<()> {
        self.end_at(Timestamp::now(), ending)
    }

    /// Journals what has changed in the working memory, and then replaces the cache. That is not
    /// synced to the disk, since the journal rebuilds it.
    pub fn save(&mut self) -> Result<()> {
        if let Some(news) = self.record.news_since(&self.journaled) {
            self.record.journal_bytes = journal::append(&self.stored.journal(), &[&news])?;
            self.record.remembered_at = Some(self.record.status.updated);
            self.journaled.recall(news);
        }
        let path = self.stored.state();
        let new = self.stored.path.join("state.new");
        let saved = fs::write(&new, format::encode(&self.record)?)
            .and_then(|()| platform::rename(&new, &path));
        saved.with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Deref for Locked<'_> {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut Record {
        &mut self.record
    }
}
