//! The two ways of going nowhere: doing nothing new, and claiming the same thing in vain.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::feedback::{Check, Feedback};
use crate::text;

/// Durations, clock times, and long numbers such as process ids, which differ between runs of one
/// failure.
static TIMINGS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"[0-9][0-9.,]* ?(?:[nuµm]?s|secs?|seconds?|m|min)\b|[0-9]+(?:[:.][0-9]+)*:[0-9]{2}:[0-9.]+|(?:duration|time|elapsed|took|Time|Duration)[_a-z]*[:= ]+[0-9.:]+|[0-9]{5,}|0x[0-9a-f]+";
    Regex::new(pattern).expect("the pattern is valid")
});

/// How many iterations in a row have gone nowhere, in each way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Streaks {
    idle: u32,
    /// The signature of the failure that the next two count.
    failure: u64,
    same_failures: u32,
    same_claims: u32,
}

/// Whether a failing check says the same as last time, but for a figure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    output: u64,
    without_digits: u64,
    pub vary: bool,
}

impl Figures {
    pub fn after(&self, checks: &[Check]) -> Self {
        // A test runner's figures are its timings, and no score.
        let failing = checks
            .iter()
            .filter(|check| !check.passed() && check.tests.is_none());
        let printed: String = failing.map(|check| check.output.as_str()).collect();
        let output = text::hash(&printed);
        let without_digits =
            text::hash(printed.replace(|c: char| c.is_ascii_digit() || c == '.', ""));
        Self {
            output,
            without_digits,
            vary: without_digits == self.without_digits && (self.vary || output != self.output),
        }
    }
}

impl Streaks {
    /// Counts an iteration. Gives a warning for the agent, or why the loop has stalled.
    pub fn advance(
        &mut self,
        most: u32,
        progressed: bool,
        claimed: bool,
        feedback: &[Feedback],
    ) -> Result<Option<Feedback>, String> {
        if most == 0 {
            return Ok(None);
        }
        let failure = signature(feedback);
        if failure != self.failure {
            *self = Self {
                idle: self.idle,
                failure,
                ..Self::default()
            };
        }
        let failing = feedback
            .iter()
            .any(|item| matches!(item, Feedback::Failed(_)));
        let count = |streak: u32, goes_on: bool| if goes_on { streak + 1 } else { 0 };
        self.idle = count(self.idle, !progressed);
        self.same_failures = count(self.same_failures, failing);
        self.same_claims = count(self.same_claims, claimed);

        if self.idle >= most {
            Err(format!(
                "{} in a row changed nothing and tried nothing new",
                text::counted(self.idle as usize, "iteration")
            ))
        } else if self.same_claims >= most.saturating_mul(2) {
            Err(format!(
                "{} claims of done in a row were refused for the same failure",
                self.same_claims
            ))
        } else if self.idle > 0 && self.idle + 1 >= most {
            Ok(Some(Feedback::Idle))
        } else if self.same_claims >= most {
            Ok(Some(Feedback::SameClaim))
        } else if self.same_failures >= most.max(2) {
            Ok(Some(Feedback::SameFailure))
        } else {
            Ok(None)
        }
    }
}

/// The same for two iterations that failed in the same way.
fn signature(feedback: &[Feedback]) -> u64 {
    let parts = feedback.iter().map(|item| match item {
        Feedback::Failed(check) => without_timings(check),
        other => format!("{other:?}"),
    });
    text::hash(parts.collect::<String>())
}

/// Where the output was cut depends on the length of its timings, so only its last lines count.
fn without_timings(check: &Check) -> String {
    let mut lines = check.output.lines();
    if check.output.starts_with('…') {
        lines.next();
    }
    let last: Vec<_> = lines.rev().take(25).collect();
    check.summary() + &TIMINGS.replace_all(&last.join("\n"), "")
}
