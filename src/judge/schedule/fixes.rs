//! A person's fixes come before any task that has not begun, one at a time.

use super::{Board, Step};
use crate::judge::ledger::FixState;
use crate::judge::{Ending, State};

impl Board<'_> {
    /// None if no fix is left. Later tasks would build on the fault, so a blocked one ends the run.
    pub(super) fn next_for_fixes(&self) -> Option<Step> {
        let fixes = || self.ledger.fixes.iter();
        let open = fixes().find(|(_, state)| matches!(state, FixState::Asked | FixState::Open));
        let blocked = || fixes().find(|(_, state)| matches!(state, FixState::Blocked(_)));
        let (fix, state) = open.or_else(blocked)?;
        Some(match state {
            _ if !self.under_way.is_empty() => Step::Wait,
            FixState::Asked => Step::Heed(fix.unit()),
            FixState::Open if self.lacks_baseline() => Step::Baseline,
            FixState::Open => self.attempt(fix.unit()),
            _ => Step::End(Ending::new(
                State::Blocked,
                format!("{} is blocked", fix.id),
            )),
        })
    }

    /// The reason for which a run is done, with the fixes that are a part of that.
    pub(super) fn with_fixes(&self, reason: &str) -> String {
        let mut facts = Vec::new();
        for (fix, state) in self.ledger.fixes.iter() {
            match state {
                FixState::Done => facts.push(format!("{} is done", fix.id)),
                _ => facts.push(format!("{} was skipped", fix.id)),
            }
        }
        facts.push(reason.into());
        facts.join(", ")
    }
}
