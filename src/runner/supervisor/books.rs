//! The supervisor's hold on the journal, the ledger and what has been used.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::Supervisor;
use crate::control;
use crate::judge::limits::Used;
use crate::settings::Occasion;
use crate::store::Record;
use crate::store::journal::{self, Entry, Event};

impl Supervisor<'_> {
    /// Changes the record under its lock, and journals and shows the events that `change` gives.
    pub(super) fn write(
        &mut self,
        at: Timestamp,
        change: impl FnOnce(&mut Record) -> Vec<Event>,
    ) -> Result<()> {
        let mut locked = self.run.stored.lock()?;
        let mut entries = Vec::new();
        let heard = self.record.journal_bytes;
        journal::read(&self.run.stored.journal(), heard, |entry| {
            entries.push(entry);
        })?;
        self.has_news |= !entries.is_empty();
        let events = change(&mut locked);
        if !events.is_empty() {
            locked.log_at(at, events.clone())?;
        }
        locked.status.tick(at);
        locked.status.unsettled = self.budget.unsettled();
        locked.save()?;
        self.record = locked.clone();
        drop(locked);
        entries.extend(events.into_iter().map(|event| Entry { at, event }));
        for entry in &entries {
            self.hear(entry);
        }
        Ok(())
    }

    /// Takes in an entry of the journal, whoever wrote it.
    fn hear(&mut self, entry: &Entry) {
        entry.event.post(Arc::make_mut(&mut self.ledger));
        if let Event::Limits(limits) = &entry.event {
            Arc::make_mut(&mut self.settings).limits = limits.clone();
        }
        if matches!(&entry.event, Event::GaveUp(gave_up) if gave_up.asks) {
            control::notify_detached(&self.run.stored, Occasion::Question);
        }
        self.run.view.entry(entry);
    }

    /// The estimated cost of agents that are still running is too cautious to stop them by. It is
    /// left out as long as their reservations keep them within the limit.
    pub(super) fn used(&self, now: Timestamp) -> Used {
        let status = &self.record.status;
        let settled = Used {
            spend: status.spend,
            ..status.total(now)
        };
        let mut used = settled.since(status.earlier.unwrap_or_default());
        let unsettled = self.budget.unsettled();
        let max_cost = self.settings.limits.max_cost;
        let left = max_cost.map(|most| most - used.spend.charged());
        if left.is_some_and(|left| self.budget.is_overdrawn(left)) {
            used.spend += unsettled;
        } else {
            used.spend.tokens += unsettled.tokens;
        }
        used
    }
}
