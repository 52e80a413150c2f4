//! What a task's check says of itself when it is run before the work.

use serde::Serialize;

use super::feedback::Check;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Foretaste {
    /// As it should, until the task is done.
    Fails,
    AlreadyPasses,
    CannotStart,
    TimedOut,
}

impl Foretaste {
    pub fn of(check: &Check) -> Self {
        if check.passed() {
            Self::AlreadyPasses
        } else if check.unstartable() {
            Self::CannotStart
        } else if check.exit.is_none() {
            Self::TimedOut
        } else {
            Self::Fails
        }
    }

    /// What a person should look at, if anything.
    pub fn flag(self) -> Option<&'static str> {
        match self {
            Self::Fails => None,
            Self::AlreadyPasses => Some("already passes, so it cannot show that the task is done"),
            Self::CannotStart => Some("cannot start, which is right only if a task creates it"),
            Self::TimedOut => Some("timed out"),
        }
    }
}
