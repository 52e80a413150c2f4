//! Runs that make a number better. Each iteration is an experiment, which ralph keeps or sets
//! aside.

pub mod board;
pub mod duel;
pub mod reading;
mod schedule;
#[cfg(test)]
mod tests;

use self::board::Scoreboard;
use super::account::Outcome;
use super::feedback::Feedback;
use super::{Charge, Ending, Evidence, Ledger, MOST_CRASHES, Ruling, State, findings, task};
use crate::settings::Settings;
use crate::text;

/// What came of measuring a candidate against the best.
#[derive(Clone, Debug, PartialEq)]
pub enum Measurement {
    Gain {
        score: f64,
        best: f64,
    },
    NoGain {
        score: f64,
        best: f64,
    },
    /// Why there is no score.
    None(String),
}

impl Measurement {
    pub fn score(&self) -> Option<f64> {
        match self {
            Self::Gain { score, .. } | Self::NoGain { score, .. } => Some(*score),
            Self::None(_) => None,
        }
    }
}

/// Until it has been measured, an experiment passes if nothing else stands against it.
pub(super) fn rule(settings: &Settings, ledger: &Ledger, evidence: &Evidence) -> Ruling {
    if let Some(mut ruling) = task::without_checks(evidence) {
        if ruling.outcome == Outcome::Declined {
            ruling.ending = Some(Ending::asking(&ruling.reason));
        }
        return ruling;
    }
    let mut feedback = findings::all(settings, ledger, evidence);
    // No explanation lifts a doubt here, since nobody would read it before the next one builds on
    // it.
    feedback.retain(|item| !matches!(item, Feedback::Doubts(_) | Feedback::Unproven(_)));
    if let Some(assessment) = &evidence.assessment {
        let doubts = assessment.all_doubts();
        if !doubts.is_empty() {
            let why = format!("in doubt: {}", doubts.join("; "));
            feedback.push(Feedback::NotKept(why));
        }
    }
    let show = |score| match &ledger.scoreboard {
        Some(board) => board.show(score),
        None => String::new(),
    };
    let mut reason = String::new();
    match &evidence.measurement {
        Some(Measurement::Gain { score, best }) => {
            reason = format!("{} beats {}", show(*score), show(*best));
        }
        // No agent can move the run's own branch, so what is on it has won its duel already.
        Some(Measurement::NoGain { score, best }) if evidence.has_landed => {
            reason = format!("{}, and it had beaten {}", show(*score), show(*best));
        }
        Some(Measurement::NoGain { score, best }) => {
            let why = format!("{} is no clear gain on {}", show(*score), show(*best));
            feedback.push(Feedback::NotKept(why));
        }
        Some(Measurement::None(why)) => {
            feedback.push(Feedback::NotKept(format!("no score: {why}")));
        }
        None => {}
    }
    if !feedback.iter().any(Feedback::objects) {
        return Ruling {
            outcome: Outcome::Verified,
            reason,
            ..Ruling::default()
        };
    }
    // A hook that rejects ralph's wording would reject every gain.
    let unworded = feedback.iter().find_map(|item| match item {
        Feedback::Unworded(hook) => Some(Ending::unworded(hook)),
        _ => None,
    });
    let charge = match unworded {
        Some(_) => Charge::Machine,
        None => Charge::Unit,
    };
    Ruling {
        charge,
        ending: unworded,
        ..Ruling::refusal(Outcome::Refused, feedback)
    }
}

/// Why there is to be no further experiment, if that is so. A `Done` has yet to pass the last
/// check.
fn ending(settings: &Settings, board: &Scoreboard) -> Option<Ending> {
    let direction = settings.run.objective.as_ref()?.direction;
    let target = settings.run.target;
    if let Some(target) = target
        && direction.reaches(board.best, target)
    {
        let reason = format!("the target of {} is reached", board.show(target));
        return Some(Ending::new(State::Done, reason));
    }
    if board.crashes >= MOST_CRASHES {
        let last = board.experiments.last().map_or("", |last| &last.result);
        let reason = format!("{MOST_CRASHES} times in a row, {last}");
        return Some(Ending::new(State::Failed, reason));
    }
    let most = settings.limits.stall();
    if most == 0 || board.without_gain < most {
        return None;
    }
    let reason = format!("no gain in {}", text::counted(most as usize, "experiment"));
    let is_done = board.kept > 0 && target.is_none();
    let state = if is_done { State::Done } else { State::Stalled };
    Some(Ending::new(state, reason))
}
