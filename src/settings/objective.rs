//! A number that a run is to make better.

use std::fmt;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::options::command;

/// Most experiments fail, so a run of them is given longer than other loops.
pub const DEFAULT_STALL: u32 = 10;

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct ObjectiveOptions {
    /// Keep only changes that lower the last number that this command prints
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub minimize: Option<String>,
    /// Keep only changes that raise it
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub maximize: Option<String>,
    /// Done when the score reaches this number
    #[arg(long, value_name = "N", value_parser = target, allow_negative_numbers = true)]
    pub target: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Objective {
    pub command: String,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Lower,
    Higher,
}

impl ObjectiveOptions {
    pub(super) fn resolve(self) -> Option<Objective> {
        if let Some(command) = self.minimize {
            let direction = Direction::Lower;
            return Some(Objective { command, direction });
        }
        let command = self.maximize?;
        let direction = Direction::Higher;
        Some(Objective { command, direction })
    }
}

impl Direction {
    pub fn is_better(self, score: f64, than: f64) -> bool {
        match self {
            Self::Lower => score < than,
            Self::Higher => score > than,
        }
    }

    pub fn reaches(self, score: f64, target: f64) -> bool {
        !self.is_better(target, score)
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub(super) fn target(typed: &str) -> Result<f64, &'static str> {
    let number = typed.trim_end_matches('%').parse::<f64>().ok();
    number
        .filter(|number| number.is_finite())
        .ok_or("give a number with no unit, on the scale that the command prints")
}
