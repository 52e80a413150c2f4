//! Tells a gain from luck, by samples of two trees that were taken in turn.
//!
//! Only who wins each pair counts, so an outlier weighs no more than any other sample, and drift
//! cancels out. The test is a bet on the candidate. If it is no better the bet is fair, and by
//! Ville's inequality the stake then reaches [`PROOF`] times itself at most once in that many
//! duels, however often it is looked at.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::settings::objective::Direction;

const PROOF: f64 = 100.0;
/// The chances of winning a pair that are bet on, for small gains and large.
const BETS: [f64; 3] = [0.7, 0.85, 0.95];
const MOST_PAIRS: usize = 40;
/// Enough to prove a clear gain in spite of one outlier, so a slow command gets this many too.
const LEAST_PAIRS: usize = 12;
const MOST_TIME: Duration = Duration::from_mins(10);
/// The fewest pairs that give a 95% interval.
const LEAST_FOR_INTERVAL: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScorePair {
    pub old: f64,
    pub new: f64,
}

/// The two take turns to go first, so that neither gains by a warm cache or a drift.
pub fn old_goes_first(pair: usize) -> bool {
    pair.is_multiple_of(2)
}

/// Whether the new tree is better. None if it takes another pair to tell.
pub fn decide(pairs: &[ScorePair], direction: Direction, took: Duration) -> Option<bool> {
    let wins = pairs
        .iter()
        .filter(|pair| direction.is_better(pair.new, pair.old))
        .count();
    let losses = pairs
        .iter()
        .filter(|pair| direction.is_better(pair.old, pair.new))
        .count();
    let stake = stake(wins, losses);
    if stake >= PROOF {
        return Some(true);
    }
    let is_hopeless = losses >= wins + 3;
    let has_had_its_chance = pairs.len() >= LEAST_PAIRS && (stake <= 1.0 || took >= MOST_TIME);
    if is_hopeless || has_had_its_chance || pairs.len() >= MOST_PAIRS {
        return Some(false);
    }
    None
}

/// What a stake of 1, shared out over the bets, has become.
fn stake(wins: usize, losses: usize) -> f64 {
    let times = |factor: f64, count| std::iter::repeat_n(factor, count).product::<f64>();
    let outcomes =
        BETS.map(|chance| times(2.0 * chance, wins) * times(2.0 * (1.0 - chance), losses));
    outcomes.iter().sum::<f64>() / 3.0
}

/// The first tree against the best, measured afresh so that no lucky sample is in it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScoreComparison {
    pub first: f64,
    pub best: f64,
    /// Of the best's score less the first's, with 95% confidence. None for an exact score.
    pub interval: Option<[f64; 2]>,
}

impl ScoreComparison {
    /// Only the time decides how many pairs there are, and never what they show.
    pub fn has_enough(pairs: &[ScorePair], took: Duration) -> bool {
        pairs.len() >= LEAST_PAIRS || (pairs.len() >= LEAST_FOR_INTERVAL && took >= MOST_TIME / 2)
    }

    pub fn of(pairs: &[ScorePair]) -> Self {
        let mut changes: Vec<_> = pairs.iter().map(|pair| pair.new - pair.old).collect();
        changes.sort_by(f64::total_cmp);
        // How many may be left out at each end, by the binomial distribution.
        let spare = match changes.len() {
            ..LEAST_FOR_INTERVAL => None,
            LEAST_FOR_INTERVAL..9 => Some(0),
            9..12 => Some(1),
            _ => Some(2),
        };
        Self {
            first: median(pairs.iter().map(|pair| pair.old)),
            best: median(pairs.iter().map(|pair| pair.new)),
            interval: spare.map(|spare| [changes[spare], changes[changes.len() - 1 - spare]]),
        }
    }
}

/// There must be at least one.
pub fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2].midpoint(samples[(samples.len() - 1) / 2])
}
