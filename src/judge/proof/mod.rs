//! How much a "done" proves. Passing counts if it is because of the work, not because of the tests.

mod comparison;
mod observed;
pub mod probe;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::comparison::Comparison;
pub use self::observed::Observed;
use super::feedback::Check;

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    /// It passes, with a doubt.
    Doubted,
    /// No check passed for it.
    Claimed,
    /// The checks pass, and are not known to have failed before.
    Checked,
    /// Something that failed before passes now.
    Proven,
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What came of looking behind a claim that the checks alone would accept.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assessment {
    /// Doubts about tests, which the agent may answer.
    pub doubts: Vec<String>,
    /// The changes to tests that they are about.
    pub diff: String,
    /// Whether this is a task that changed nothing and has no check of its own.
    pub idle: bool,
    /// The commands that passed or gained a test, and had not at the baseline.
    pub improved: Vec<String>,
    /// A command whose new tests fail on the old code.
    pub biting: Option<String>,
    /// Why changes to tests could not be shown to be harmless, or harmful.
    pub unconfirmed: Option<String>,
}

impl Assessment {
    pub fn all_doubts(&self) -> Vec<String> {
        let mut doubts = self.doubts.clone();
        if self.idle {
            doubts.push("it changed nothing, and has no check of its own".into());
        }
        doubts
    }

    /// The commands whose result the work has changed for the better.
    pub fn proved_by(&self) -> Vec<String> {
        self.improved.iter().chain(&self.biting).cloned().collect()
    }

    /// What the person should know of a replay that could not be made.
    pub fn notice(&self) -> Option<String> {
        let why = self.unconfirmed.as_ref()?;
        Some(format!(
            "The old tests could not be replayed, so the work is at best checked: {why}"
        ))
    }

    /// The grade of work that these checks judge.
    pub fn grade<'a>(&self, checks: impl IntoIterator<Item = &'a Check>) -> Proof {
        if self.idle || !self.doubts.is_empty() {
            return Proof::Doubted;
        }
        let mut proof = Proof::Claimed;
        for check in checks {
            let bitten = check.passed() && self.biting.is_some();
            if bitten || self.improved.contains(&check.command) {
                proof = Proof::Proven;
            } else if check.passed() {
                proof = proof.max(Proof::Checked);
            }
        }
        match self.unconfirmed {
            Some(_) => proof.min(Proof::Checked),
            None => proof,
        }
    }
}
