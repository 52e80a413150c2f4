//! What a merge may bring in, and which checks its result must pass.

use super::goals::Item;
use super::{Ledger, State};
use crate::plan::{Mark, Plan};
use crate::settings::Settings;
use crate::text;

/// A run, as far as a merge of it depends on that.
pub struct Merging<'a> {
    pub settings: &'a Settings,
    pub ledger: &'a Ledger,
    pub state: State,
}

impl Merging<'_> {
    /// Whether all of the run's branch is accepted work.
    pub fn takes_whole_branch(&self) -> bool {
        let is_at_rest = !self.state.live() && self.state != State::Interrupted;
        let is_settled = self.ledger.in_hand.is_empty() && !self.ledger.accepted.is_empty();
        self.state == State::Done || (is_at_rest && is_settled)
    }

    /// A doubt beside those with which work was accepted.
    pub fn doubt(&self, due_items: &[Item]) -> Option<&'static str> {
        if self.ledger.holdout_passed == Some(false) {
            return Some("the hidden check failed");
        }
        if !self.ledger.awaited.is_empty() {
            return Some("it has tests that fail until a later task is done");
        }
        if self.ledger.fixes.any_unmended() {
            return Some("a fault that you gave to `ralph fix` is not mended yet");
        }
        let none_is_due = due_items.is_empty() && self.due_commands().is_empty();
        let has_checks = !self.settings.verify.is_empty();
        (has_checks && none_is_due).then_some("none of the run's checks has passed on it")
    }

    /// The loop's checks that have passed in the run.
    pub fn due_commands(&self) -> Vec<String> {
        let commands = self.settings.verify.iter();
        commands.filter(|it| self.is_due(it)).cloned().collect()
    }

    fn is_due(&self, command: &str) -> bool {
        self.state == State::Done || self.ledger.ratchet.contains(command)
    }

    /// The ticked items whose own checks have passed in the run. `plan` is as it has landed.
    pub fn due_items(&self, mut items: Vec<Item>, plan: Option<&Plan>) -> Vec<Item> {
        let tasks = plan.map(Plan::by_id).unwrap_or_default();
        items.retain(|item| {
            let task = tasks.get(item.id.as_str());
            let is_ticked = task.is_some_and(|task| task.status == Mark::Done);
            !item.verify.is_empty() && is_ticked && (self.state == State::Done || !item.done)
        });
        items.extend(self.ledger.fixes.finished_items());
        items
    }

    /// A sentence for each check that says nothing of the work.
    pub fn left_out(&self) -> Vec<String> {
        let commands = self.settings.verify.iter().filter(|it| !self.is_due(it));
        let sentence = |command: &String| {
            let command = text::line(command, 80);
            format!("`{command}` has yet to pass in the run, so it is left out.")
        };
        let mut sentences: Vec<_> = commands.map(sentence).collect();
        if self.settings.run.holdout.is_some() && self.ledger.holdout_passed.is_none() {
            sentences.push("The hidden check has not run on this work.".into());
        }
        sentences
    }
}
