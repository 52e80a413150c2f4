//! What the supervisor does as time passes: waits, limits, signals, and a glance at the journal.

use anyhow::Result;
use jiff::Timestamp;

use super::Supervisor;
use crate::control;
use crate::judge::limits;
use crate::judge::schedule;
use crate::judge::{Ending, State};
use crate::report::lines;
use crate::settings::Occasion;
use crate::settings::units::Span;
use crate::store::journal::Event;
use crate::sys::process::Order;
use crate::sys::signals;
use crate::sys::sync::hold;

/// How often it reads what people have added to the journal, and saves what is being spent.
const GLANCE: Span = Span(100);
/// How often it notes that it is alive, which bounds the running time that a crash can lose.
const HEARTBEAT: Span = Span(5000);

impl Supervisor<'_> {
    pub(super) fn let_time_pass(&mut self, now: Timestamp) -> Result<()> {
        // By the wall clock, since a laptop may sleep through a wait.
        if self.record.status.until.is_some_and(|until| now >= until) {
            self.write(now, |_| vec![Event::Woke])?;
            self.has_news = true;
        }
        if Span::between(self.glanced, now) >= GLANCE || now < self.glanced {
            self.glanced = now;
            self.glance(now)?;
        }
        let status = &self.record.status;
        if !status.state.live() {
            self.halt(Ending::new(status.state, &status.reason));
        }
        if let Some(ending) = self.instead_of_waiting() {
            self.halt(ending);
        }
        let signals = signals::count();
        if signals > 0 && self.ending.is_none() {
            self.run
                .view
                .line("stopping; a second Ctrl-C does not wait");
            self.halt(Ending::new(
                State::Interrupted,
                "it was told to stop by a signal",
            ));
        }
        let mut orders = hold(&self.link.orders);
        orders.spent = limits::spent(&self.settings.limits, &self.used(now));
        if signals > 1 {
            orders.order = Order::Kill;
        }
        Ok(())
    }

    /// A person's commands are journal entries, so this is where they arrive.
    fn glance(&mut self, now: Timestamp) -> Result<()> {
        self.run.workspaces.main.note_sign_of_life();
        let stored = self.run.stored.read().ok().flatten();
        let stale = stored.is_none_or(|stored| {
            stored.journal_bytes != self.record.journal_bytes
                || stored.status.unsettled != self.budget.unsettled()
        });
        let has_free_job = self.jobs.len() < self.settings.run.most_jobs();
        if has_free_job && self.is_plan_edited() {
            self.has_news = true;
        }
        if stale || Span::between(self.record.status.updated, now) >= HEARTBEAT {
            self.write(now, |_| Vec::new())?;
        }
        let limits = &self.settings.limits;
        self.run
            .view
            .progress(|| lines::progress(&self.record.status, limits, now));
        Ok(())
    }

    /// Every job is to wait before its next call.
    pub(super) fn wait(&mut self, reason: String, until: Timestamp, now: Timestamp) -> Result<()> {
        let waits_until = self.record.status.until;
        if waits_until.is_some_and(|already| already >= until) {
            return Ok(());
        }
        let is_news = self.is_wait_news(until, now);
        let waiting = Event::Waiting {
            reason,
            until: Some(until),
            timed: false,
        };
        self.write(now, |_| vec![waiting])?;
        if is_news {
            control::notify_detached(&self.run.stored, Occasion::Wait);
        }
        Ok(())
    }

    /// A person hears of a long wait once, and not at all if the run ends instead.
    fn is_wait_news(&self, until: Timestamp, now: Timestamp) -> bool {
        let status = &self.record.status;
        let is_long = |until| control::is_long_wait(until, now);
        let instead = schedule::instead_of_waiting(&self.settings.limits, status.pausing, until);
        let ends = self.ending.is_some() || instead.is_some();
        is_long(until) && !status.until.is_some_and(is_long) && !ends
    }

    /// Work in hand that needs no agent just now goes on to its end.
    fn instead_of_waiting(&self) -> Option<Ending> {
        if self.queue.len() != self.jobs.len() {
            return None;
        }
        let status = &self.record.status;
        schedule::instead_of_waiting(&self.settings.limits, status.pausing, status.until?)
    }
}
