//! The fixes that a person has asked for, and how far each has come.

use crate::judge::Unit;
use crate::judge::fix::Fix;
use crate::judge::goals::Item;

#[derive(Clone, Debug, PartialEq)]
pub enum FixState {
    /// The person's tests have yet to be committed.
    Asked,
    Open,
    /// With the reason.
    Blocked(String),
    Done,
    Skipped,
}

/// In the order in which they were asked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fixes(Vec<(Fix, FixState)>);

impl Fixes {
    pub fn add(&mut self, fix: &Fix) {
        self.0.push((fix.clone(), FixState::Asked));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Fix, &FixState)> {
        self.0.iter().map(|(fix, state)| (fix, state))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn find(&self, unit: &Unit) -> Option<(&Fix, &FixState)> {
        self.iter().find(|(fix, _)| unit.id() == Some(&fix.id))
    }

    pub fn get(&self, unit: &Unit) -> Option<&Fix> {
        self.find(unit).map(|(fix, _)| fix)
    }

    pub fn state(&self, unit: &Unit) -> Option<&FixState> {
        self.find(unit).map(|(_, state)| state)
    }

    /// Whether any is neither done nor skipped.
    pub fn any_unmended(&self) -> bool {
        let mut states = self.iter().map(|(_, state)| state);
        states.any(|state| !matches!(state, FixState::Done | FixState::Skipped))
    }

    /// Does nothing for a unit that is no fix.
    pub(super) fn set(&mut self, unit: &Unit, to: FixState) {
        if let Some((_, state)) = self.0.iter_mut().find(|it| unit.id() == Some(&it.0.id)) {
            *state = to;
        }
    }

    /// The fixes whose commands judge the work on a unit: its own, and those that are done.
    pub fn items_for(&self, unit: &Unit) -> Vec<Item> {
        let own = self.get(unit).map(Fix::item);
        own.into_iter().chain(self.finished_items()).collect()
    }

    /// The commands of a fix that is done are checks on all later work.
    pub fn finished_items(&self) -> Vec<Item> {
        let done = self.iter().filter(|(_, state)| **state == FixState::Done);
        let checked = done.filter(|(fix, _)| !fix.verify.is_empty());
        checked.map(|(fix, _)| fix.item()).collect()
    }
}
