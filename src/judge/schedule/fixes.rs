//! A person's fixes come before any task that has not begun, one at a time.

use super::{Board, Step};
use crate::judge::feedback::Check;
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

    /// For a run that has no last check otherwise, since a fix changes work that was accepted.
    /// None if nothing stands in the way of "done".
    pub(super) fn check_after_fixes(&self) -> Option<Step> {
        if self.ledger.fixes.is_empty() {
            return None;
        }
        let sitting = &self.ledger.sitting;
        let Some(failing) = &sitting.failing else {
            return Some(Step::LastCheck);
        };
        let failure = match failing.iter().find(|check| self.was_passing(check)) {
            Some(check) => check.summary(),
            None if sitting.holdout_failed() => "the hidden check failed".into(),
            None => return None,
        };
        let reason = self.with_fixes(&format!("and now {failure}"));
        Some(Step::End(Ending::new(State::Blocked, reason)))
    }

    /// Whether the run's "done" rests on this check. With `--task`, not every one has to pass.
    fn was_passing(&self, check: &Check) -> bool {
        let mut done_before = self.goals.items.iter().filter(|item| item.done);
        match &check.task {
            Some(id) => !done_before.any(|item| item.id == *id),
            None => self.plan.is_none() || self.ledger.ratchet.contains(&check.command),
        }
    }

    /// The reason for which a run ends, after what became of its fixes.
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
