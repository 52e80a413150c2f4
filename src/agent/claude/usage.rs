//! Counts the tokens in Claude Code's messages.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::message::Message;
use crate::agent::tokens::Tokens;
use crate::judge::limits::Spend;
use crate::text;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Usage {
    #[serde(rename = "input_tokens", alias = "inputTokens")]
    input: Option<u32>,
    #[serde(rename = "output_tokens", alias = "outputTokens")]
    output: Option<u32>,
    #[serde(
        rename = "cache_creation_input_tokens",
        alias = "cacheCreationInputTokens"
    )]
    written: Option<u32>,
    #[serde(rename = "cache_read_input_tokens", alias = "cacheReadInputTokens")]
    read: Option<u32>,
}

impl Usage {
    pub fn spend(self) -> Spend {
        let count = |tokens: Option<u32>| u64::from(tokens.unwrap_or_default());
        let tokens = Tokens {
            input: count(self.input),
            output: count(self.output),
            cache_written: count(self.written),
            cache_read: count(self.read),
        };
        tokens.spend()
    }
}

/// Adds up usage once a message, although one message spans several lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    #[serde(skip)]
    pub estimated_usd: f64,
    pub tokens: u64,
    /// The last few messages, and the tokens counted for each.
    recent: VecDeque<(u64, u64)>,
}

impl Meter {
    pub fn starting_at(tokens: u64) -> Self {
        Self {
            tokens,
            ..Self::default()
        }
    }

    #[allow(
        clippy::cast_precision_loss,
        reason = "one message has far fewer than 2^52 tokens"
    )]
    pub fn count(&mut self, message: &Message) {
        let Some(spend) = message
            .usage
            .map(Usage::spend)
            .filter(|spend| spend.tokens > 0)
        else {
            return;
        };
        let id = message.id.as_ref().map(text::hash);
        let known = self
            .recent
            .iter()
            .position(|&(recent, _)| Some(recent) == id);
        let counted = known
            .and_then(|at| self.recent.remove(at))
            .map_or(0, |(_, counted)| counted);
        let more = spend.tokens.saturating_sub(counted);
        self.tokens += more;
        self.estimated_usd += spend.estimated_usd * more as f64 / spend.tokens as f64;
        self.recent.extend(id.map(|id| (id, counted + more)));
        self.recent.drain(..self.recent.len().saturating_sub(24));
    }
}
