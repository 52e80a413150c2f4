//! Runs that make a number better. Each iteration is an experiment, which ralph keeps or sets aside.

pub mod board;
pub mod duel;
pub mod reading;
mod schedule;
#[cfg(test)]
mod tests;

use self::board::Scoreboard;
use super::account::Outcome;
use super::feedback::Feedback;
use super::proof::Assessment;
use super::{Charge, Ending, Evidence, Ledger, MOST_CRASHES, Ruling, State, task};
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
    if let Some(ruling) = task::without_checks(evidence) {
        let ending = (ruling.outcome == Outcome::Declined).then(|| Ending::asking(&ruling.reason));
        return Ruling { ending, ..ruling };
    }
    let mut feedback = super::findings(settings, ledger, evidence);
    // No explanation lifts a doubt here, since nobody would read it before the next one builds on it.
    feedback.retain(|item| !matches!(item, Feedback::Doubts(_) | Feedback::Unproven(_)));
    let doubts = evidence
        .assessment
        .as_ref()
        .map(Assessment::all_doubts)
        .unwrap_or_default();
    if !doubts.is_empty() {
        feedback.push(Feedback::NotKept(format!(
            "in doubt: {}",
            doubts.join("; ")
        )));
    }
    let show = |score| {
        ledger
            .scoreboard
            .as_ref()
            .map_or_else(String::new, |board| board.show(score))
    };
    let mut reason = String::new();
    match &evidence.measurement {
        Some(Measurement::Gain { score, best }) => {
            reason = format!("{} beats {}", show(*score), show(*best));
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
    Ruling {
        charge: if unworded.is_some() {
            Charge::Machine
        } else {
            Charge::Unit
        },
        ending: unworded,
        ..task::refusal(Outcome::Refused, feedback)
    }
}

/// Why there is to be no further experiment, if that is so. A `Done` has yet to pass the last check.
fn ending(settings: &Settings, board: &Scoreboard) -> Option<Ending> {
    let direction = settings.run.objective.as_ref()?.direction;
    let target = settings.run.target;
    if let Some(target) = target.filter(|&target| direction.reaches(board.best, target)) {
        return Some(Ending::new(
            State::Done,
            format!("the target of {} is reached", board.show(target)),
        ));
    }
    if board.crashes >= MOST_CRASHES {
        let last = board.experiments.last().map_or("", |last| &last.result);
        return Some(Ending::new(
            State::Failed,
            format!("{MOST_CRASHES} times in a row, {last}"),
        ));
    }
    let most = settings.limits.stall();
    if most == 0 || board.without_gain < most {
        return None;
    }
    let reason = format!("no gain in {}", text::counted(most as usize, "experiment"));
    let is_done = board.kept > 0 && target.is_none();
    Some(Ending::new(
        if is_done { State::Done } else { State::Stalled },
        reason,
    ))
}
