//! The bounds of a loop.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::units::{Span, show_dollars, show_tokens};
use super::{LimitOptions, deadline};

pub const DEFAULT_ITERATIONS: u32 = 30;
const DEFAULT_STALL: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// None if it was not given, until a backlog works out its own default from its plan.
    pub max_iterations: Option<u32>,
    pub max_time: Option<Span>,
    pub max_tokens: Option<u64>,
    pub max_stall: Option<u32>,
    pub max_cost: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    /// In percent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_quota: Option<u8>,
}

impl Limits {
    /// Zero is unlimited.
    pub fn iterations(&self) -> u32 {
        self.max_iterations.unwrap_or(DEFAULT_ITERATIONS)
    }

    pub fn stall(&self) -> u32 {
        self.max_stall.unwrap_or(DEFAULT_STALL)
    }

    /// The limits on time, tokens, cost and quota that are set, in words.
    pub fn budgets(&self) -> Vec<String> {
        let tokens = |most| format!("{} tokens", show_tokens(most));
        let until = |moment| format!("until {}", deadline::show(moment));
        let budgets = [
            self.max_time.map(|time| time.to_string()),
            self.until.map(until),
            self.max_tokens.map(tokens),
            self.max_cost.map(show_dollars),
            self.max_quota.map(|most| format!("{most}% of the quota")),
        ];
        budgets.into_iter().flatten().collect()
    }

    /// These limits, with each that was given in place of its own.
    pub fn with(&self, given: &LimitOptions) -> Self {
        Self {
            max_iterations: given.max_iterations.or(self.max_iterations),
            max_time: given.max_time.or(self.max_time),
            max_tokens: given.max_tokens.or(self.max_tokens),
            max_stall: given.max_stall.or(self.max_stall),
            max_cost: given.of_run.max_cost.or(self.max_cost),
            until: given.of_run.until.or(self.until),
            max_quota: given.of_run.max_quota.or(self.max_quota),
        }
    }
}
