//! How much a "done" proves. Passing counts if it is because of the work, not because of the tests.

mod comparison;
pub mod experiment;
mod observed;
pub mod probe;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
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
    /// The checks pass, and are not known to fail without the work.
    Checked,
    /// A check passes with the work, and fails with only its code put back.
    Proven,
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Whose tests proved the work, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProofBy {
    /// The agent that wrote the code.
    Worker,
    /// Another agent, before the code was written.
    Tester,
    /// They were there before the work.
    Existing,
}

impl ProofBy {
    /// As it follows "proven".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Worker => "by the agent's own tests",
            Self::Tester => "by tests that another agent wrote first",
            Self::Existing => "by checks that were there before",
        }
    }
}

/// A grade, and what it rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    pub proof: Proof,
    /// Set if it is proven, unless that was before ralph told whose tests did it.
    #[serde(default)]
    pub proof_by: Option<ProofBy>,
    /// A clause on why it is not proven.
    #[serde(default)]
    pub unproven: Option<String>,
}

impl Grade {
    pub fn proven(by: ProofBy) -> Self {
        Self {
            proof: Proof::Proven,
            proof_by: Some(by),
            unproven: None,
        }
    }

    pub fn short_of_proof(proof: Proof, why: impl Into<String>) -> Self {
        Self {
            proof,
            proof_by: None,
            unproven: Some(why.into()),
        }
    }

    /// The first of those that show least.
    pub fn weakest<'g>(grades: impl IntoIterator<Item = &'g Self>) -> Option<&'g Self> {
        grades.into_iter().min_by_key(|it| (it.proof, it.proof_by))
    }

    /// What follows the word, if anything does.
    pub fn grounds(&self) -> Option<String> {
        let since = self.unproven.as_ref().map(|why| format!("since {why}"));
        since.or_else(|| Some(self.proof_by?.phrase().into()))
    }
}

/// The word, with its grounds.
impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = if self.unproven.is_some() { "," } else { "" };
        match self.grounds() {
            Some(grounds) => write!(f, "{}{comma} {grounds}", self.proof),
            None => self.proof.fmt(f),
        }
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
    /// By command, for each check that passes: whose tests prove the work, or why it proves nothing.
    pub showings: BTreeMap<String, Result<ProofBy, String>>,
    /// By command, what a check that still fails has lost of the tests that passed.
    pub losses: BTreeMap<String, String>,
    /// Why changes to tests could not be shown to be harmless, or harmful.
    pub unconfirmed: Option<String>,
    /// The files before and after the work, as commits or pictures.
    pub compared: Option<(String, String)>,
}

impl Assessment {
    pub fn all_doubts(&self) -> Vec<String> {
        let mut doubts = self.doubts.clone();
        if self.idle {
            doubts.push("it changed nothing, and has no check of its own".into());
        }
        doubts
    }

    /// Adds what a comparison with earlier files has found against the work.
    pub fn add_doubts(&mut self, earlier: Self) {
        let is_new = |doubt: &String| !self.doubts.contains(doubt);
        let further: Vec<_> = earlier.doubts.into_iter().filter(is_new).collect();
        if !further.is_empty() {
            self.diff.push_str(&earlier.diff);
        }
        self.doubts.extend(further);
    }

    /// The tests of these commands were there before the work only because a tester wrote them.
    pub fn credit_tester(&mut self, made_to_fail: impl Fn(&str) -> bool) {
        for (command, showing) in &mut self.showings {
            if *showing == Ok(ProofBy::Existing) && made_to_fail(command) {
                *showing = Ok(ProofBy::Tester);
            }
        }
    }

    /// The commands that fail without the work.
    pub fn proved_by(&self) -> Vec<String> {
        let proving = self.showings.iter().filter(|(_, showing)| showing.is_ok());
        proving.map(|(command, _)| command.clone()).collect()
    }

    /// What the person should know of a replay that could not be made.
    pub fn notice(&self) -> Option<String> {
        let why = self.unconfirmed.as_ref()?;
        Some(format!(
            "The old tests could not be replayed, so the work is at best checked: {why}"
        ))
    }

    /// The grade of work that these checks judge.
    pub fn grade<'a>(&self, checks: impl IntoIterator<Item = &'a Check>) -> Grade {
        if self.idle {
            return Grade::short_of_proof(Proof::Doubted, "it changed nothing");
        }
        if !self.doubts.is_empty() {
            let why = "the checks may not pass because of the work";
            return Grade::short_of_proof(Proof::Doubted, why);
        }
        let passed: Vec<_> = checks.into_iter().filter(|it| it.passed()).collect();
        if passed.is_empty() {
            return Grade::short_of_proof(Proof::Claimed, "no check passed for it");
        }
        if self.unconfirmed.is_some() {
            return Grade::short_of_proof(Proof::Checked, "the old tests were not replayed");
        }
        let showings = || {
            passed
                .iter()
                .filter_map(|it| self.showings.get(&it.command))
        };
        if let Some(&by) = showings().flatten().max() {
            return Grade::proven(by);
        }
        let why = showings().find_map(|showing| showing.as_ref().err());
        Grade::short_of_proof(
            Proof::Checked,
            why.map_or("only a hidden check passed", |it| it),
        )
    }
}
