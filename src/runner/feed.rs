//! A job's entries in the feed.

use jiff::Timestamp;

use super::job::Job;
use crate::agent::AgentEvent;
use crate::store::feed::{self, Action};

impl Job<'_> {
    /// The work goes on even if nobody can watch it.
    pub fn feed(&self, event: &AgentEvent) {
        let action = Action::new(Timestamp::now(), self.iteration, self.unit.clone(), event);
        if action.text.is_empty() {
            return;
        }
        if let Err(error) = feed::append(&self.run.stored, self.number, &action) {
            tracing::debug!("cannot write the feed: {error}");
        }
    }

    /// Says what ralph itself is about to do for this job.
    pub fn feed_step(&self, step: &str) {
        self.feed(&AgentEvent::Notice(step.into()));
    }
}
