//! What a run of experiments does next.

use super::board::Scoreboard;
use crate::judge::proof::Proof;
use crate::judge::schedule::{Board, Step};
use crate::judge::{Ending, State, Unit};

impl Board<'_> {
    pub(in crate::judge) fn next_in_experiments(&self) -> Step {
        // An experiment has one attempt. One that was interrupted has not had it.
        let in_hand = self.ledger.in_hand.iter().next();
        if let Some((unit, effort)) = in_hand
            && !effort.is_new()
        {
            return Step::GiveUp(unit.clone());
        }
        let Some(board) = &self.ledger.scoreboard else {
            return Step::FirstScore;
        };
        if in_hand.is_none() && self.lacks_baseline() {
            return Step::Baseline;
        }
        let step = match (in_hand, super::ending(self.settings, board)) {
            (Some((unit, _)), _) => self.attempt(unit.clone()),
            (None, Some(ending)) => Step::End(ending),
            (None, None) => self.attempt(Unit::experiment(self.ledger.experiments + 1)),
        };
        match step {
            Step::End(ending) if ending.state != State::Paused => self.close(ending, board),
            step => step,
        }
    }

    /// Every ending tells the gain, as measured afresh. That may undo a target that luck had
    /// reached.
    fn close(&self, mut ending: Ending, board: &Scoreboard) -> Step {
        if board.kept > 0 && board.comparison.is_none() {
            return Step::LastScore;
        }
        let kept = match board.kept {
            0 => format!(
                "nothing was kept, and the score is {}",
                board.show(board.best)
            ),
            kept => format!("{kept} of {} kept, {}", board.tried, board.gain()),
        };
        ending.reason = format!("{}; {kept}", ending.reason);
        if ending.state != State::Done {
            return Step::End(ending);
        }
        let sitting = &self.ledger.sitting;
        let Some(failing) = &sitting.failing else {
            return Step::LastCheck;
        };
        // No experiment could mend these, since it would have to better the score as well.
        let failure = if let Some(check) = failing.first() {
            check.summary()
        } else if sitting.holdout_failed() {
            "the hidden check failed".into()
        } else {
            let proof = self.ledger.proof().unwrap_or(Proof::Checked);
            return Step::End(Ending::done(ending.reason, proof));
        };
        let reason = format!("{failure}, although {}", ending.reason);
        Step::End(Ending::new(State::Blocked, reason))
    }
}
