//! The scores of a run of experiments as points, for the page and the live view.

use crate::judge::score::board::Scoreboard;

#[derive(Debug, PartialEq)]
pub struct Plot {
    /// The first score, and then each experiment that has one.
    pub points: Vec<Point>,
    pub lowest: String,
    pub highest: String,
}

#[derive(Debug, PartialEq)]
pub struct Point {
    /// Each from 0 to 100, rightwards and upwards.
    pub x: f64,
    pub y: f64,
    pub kept: bool,
    pub label: String,
}

impl Plot {
    pub fn of(board: &Scoreboard) -> Self {
        let mut scores = vec![(0, board.start.score, true, "At the start")];
        for it in &board.experiments {
            scores.extend(
                it.score
                    .map(|score| (it.iteration, score, it.kept, it.idea.as_str())),
            );
        }
        let values = || scores.iter().map(|&(_, score, ..)| score);
        let lowest = values().fold(f64::INFINITY, f64::min);
        let highest = values().fold(f64::NEG_INFINITY, f64::max);
        let last = board.experiments.last().map_or(1, |last| last.iteration);
        let points = scores.iter().map(|&(iteration, score, kept, idea)| Point {
            x: 100.0 * f64::from(iteration) / f64::from(last),
            y: if highest > lowest {
                100.0 * (score - lowest) / (highest - lowest)
            } else {
                50.0
            },
            kept,
            label: format!("{}: {idea}", board.show(score)),
        });
        Self {
            points: points.collect(),
            lowest: board.show(lowest),
            highest: board.show(highest),
        }
    }
}
