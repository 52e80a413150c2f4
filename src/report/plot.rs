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
        let scores = || {
            let of_experiments = board.experiments.iter().filter_map(|it| it.score);
            std::iter::once(board.start.score).chain(of_experiments)
        };
        let lowest = scores().fold(f64::INFINITY, f64::min);
        let highest = scores().fold(f64::NEG_INFINITY, f64::max);
        let last = board.experiments.last().map_or(1, |last| last.iteration);
        let point = |iteration: u32, score: f64, kept: bool, idea: &str| Point {
            x: 100.0 * f64::from(iteration) / f64::from(last),
            y: if highest > lowest {
                100.0 * (score - lowest) / (highest - lowest)
            } else {
                50.0
            },
            kept,
            label: format!("{}: {idea}", board.show(score)),
        };
        let mut points = vec![point(0, board.start.score, true, "At the start")];
        for it in &board.experiments {
            if let Some(score) = it.score {
                points.push(point(it.iteration, score, it.kept, &it.idea));
            }
        }
        Self {
            points,
            lowest: board.show(lowest),
            highest: board.show(highest),
        }
    }
}
