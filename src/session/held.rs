//! A session's loop while this process has its lock.

use anyhow::Result;
use jiff::Timestamp;

use crate::control::watch::SessionWatch;
use crate::judge::{Ending, State};
use crate::store::journal::Event;
use crate::store::{Locked, Loop, Status};

pub struct Held<'a> {
    pub locked: Locked<'a>,
    /// Unpacked from the record, and packed into it again by each method that saves.
    pub watch: SessionWatch,
}

impl<'a> Held<'a> {
    pub fn lock(stored: &'a Loop) -> Result<Self> {
        let mut locked = stored.lock()?;
        let watch = SessionWatch::of(&locked).unwrap_or_else(|error| {
            locked.damage = Some(format!("{error:#}"));
            SessionWatch::default()
        });
        Ok(Self { locked, watch })
    }

    pub fn status(&self) -> &Status {
        &self.locked.status
    }

    pub fn is_live(&self) -> bool {
        self.status().state.live()
    }

    pub fn save(&mut self) -> Result<()> {
        self.watch.keep_in(&mut self.locked)?;
        self.locked.save()
    }

    pub fn end_at(&mut self, at: Timestamp, ending: Ending) -> Result<()> {
        self.watch.keep_in(&mut self.locked)?;
        self.locked.end_at(at, ending)
    }

    /// Puts on record that a wait is over, if there was one.
    pub fn wake(&mut self) -> Result<()> {
        if self.status().state == State::Waiting {
            self.locked.log([Event::Woke])?;
        }
        Ok(())
    }
}
