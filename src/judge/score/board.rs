//! The scores so far: a fold over the journal.

use serde::{Deserialize, Serialize};

use super::duel::ScoreComparison;
use crate::judge::account::Iteration;
use crate::judge::{closing, promise};
use crate::text;

const MOST_REMEMBERED: usize = 200;
/// How many experiments a prompt lists, besides earlier ones that were kept.
const MOST_TOLD: usize = 30;
const LONGEST_IDEA: usize = 200;

/// The score before any work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FirstScore {
    pub score: f64,
    pub unit: String,
    /// Whether it came out the same every time.
    pub exact: bool,
    pub commit: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scoreboard {
    pub start: FirstScore,
    pub best: f64,
    pub kept: u32,
    pub tried: u32,
    /// In a row, and since the last resume.
    pub without_gain: u32,
    pub crashes: u32,
    /// The latest ones.
    pub experiments: Vec<Experiment>,
    /// Until another is kept.
    pub comparison: Option<ScoreComparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    pub iteration: u32,
    pub idea: String,
    pub score: Option<f64>,
    pub kept: bool,
    pub result: String,
}

impl Scoreboard {
    pub fn new(start: &FirstScore) -> Self {
        Self {
            start: start.clone(),
            best: start.score,
            ..Self::default()
        }
    }

    pub fn judged(&mut self, iteration: &Iteration) {
        let kept = iteration.verdict.accepted();
        self.tried += 1;
        self.without_gain += 1;
        self.crashes = if iteration.crashed {
            self.crashes + 1
        } else {
            0
        };
        if kept {
            self.kept += 1;
            self.without_gain = 0;
            self.best = iteration.score.unwrap_or(self.best);
            self.comparison = None;
        }
        if self.experiments.len() == MOST_REMEMBERED {
            self.experiments.remove(0);
        }
        self.experiments.push(Experiment {
            iteration: iteration.iteration,
            idea: idea(&iteration.message),
            score: iteration.score,
            kept,
            result: text::line(&iteration.reason, LONGEST_IDEA),
        });
    }

    pub fn compared(&mut self, comparison: ScoreComparison) {
        self.best = comparison.best;
        self.comparison = Some(comparison);
    }

    pub fn resumed(&mut self) {
        self.without_gain = 0;
        self.crashes = 0;
    }

    /// What the next agent hears of.
    pub fn history(&self) -> Vec<&Experiment> {
        let recent = self.experiments.len().saturating_sub(MOST_TOLD);
        let (earlier, latest) = self.experiments.split_at(recent);
        let mut told: Vec<_> = earlier.iter().filter(|it| it.kept).collect();
        told.drain(..told.len().saturating_sub(MOST_TOLD));
        told.extend(latest);
        told
    }

    /// With its unit.
    pub fn show(&self, score: f64) -> String {
        self.start.show(score)
    }

    /// From the first score to the best, with the interval if they were measured afresh.
    pub fn gain(&self) -> String {
        let range = |from, to| format!("{} to {}", self.show(from), self.show(to));
        let Some(afresh) = self.comparison else {
            return format!("from {}", range(self.start.score, self.best));
        };
        let figures = format!("from {}, measured afresh", range(afresh.first, afresh.best));
        match afresh.interval {
            Some([low, high]) => {
                let change = range(low, high);
                format!("{figures}: a change of {change} with 95% confidence")
            }
            None => figures,
        }
    }
}

impl FirstScore {
    pub fn show(&self, score: f64) -> String {
        // Sums and differences have noise in their last digits.
        let digits = if self.exact { 12 } else { 3 };
        let rounded: f64 = format!("{score:.digits$e}").parse().unwrap_or(score);
        match self.unit.as_str() {
            unit @ ("" | "%") => format!("{rounded}{unit}"),
            unit => format!("{rounded} {unit}"),
        }
    }
}

/// What an agent says that it tried, on one line.
pub fn idea(message: &str) -> String {
    let worded = promise::last_tag(message, "commit", LONGEST_IDEA);
    let words = worded.unwrap_or_else(|| closing::words(message, message.len()));
    let first = words.lines().find(|line| !line.trim().is_empty());
    text::line(
        first.unwrap_or("An experiment without a description"),
        LONGEST_IDEA,
    )
}
