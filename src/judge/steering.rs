//! What a person says about single tasks, and what those tasks asked.

use serde::{Deserialize, Serialize};

use super::Unit;
use crate::plan::{Mark, Task};

/// Why a unit waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    #[serde(rename = "task")]
    pub unit: Unit,
    pub text: String,
    /// Whether these are an agent's or a plan's own words, and not ralph's about failed attempts.
    pub asks: bool,
}

impl Block {
    /// As it follows the name of the task.
    pub fn verb(&self) -> &'static str {
        if self.asks { "asks" } else { "is blocked" }
    }

    /// Those that a plan notes.
    pub fn among(tasks: &[Task]) -> Vec<Self> {
        let blocked = tasks
            .iter()
            .filter(|task| task.unfinished() && task.status == Mark::Blocked);
        let of = |task: &Task| Self {
            unit: Unit::Task(task.id.clone()),
            text: why_blocked(task).into(),
            asks: task.blocked_reason.is_some(),
        };
        blocked.map(of).collect()
    }
}

/// The reason for a task that the plan marks as blocked.
pub fn why_blocked(task: &Task) -> &str {
    let noted = task.blocked_reason.as_deref();
    noted.unwrap_or("the plan marks it so")
}

/// A person's reply to a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    #[serde(rename = "task")]
    pub unit: Unit,
    pub question: String,
    /// Empty if the person only wants another try.
    pub text: String,
}

/// What is to be done to a task in the plan, at a person's word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Directive {
    Unblock,
    Skip,
}

/// The work on a task that was given up.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedWork {
    /// The ref that has it.
    pub name: String,
    /// The commit from which it started.
    pub base: String,
    /// The step at which it stopped.
    pub step: super::step::TaskStep,
}
