//! Counts the tokens in Claude Code's messages.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::message::ModelMessage;
use crate::agent::tokens::Tokens;
use crate::judge::limits::Spend;
use crate::text;

/// How many messages are remembered, in case more lines of theirs follow.
const MOST_RECENT: usize = 24;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct ClaudeUsage {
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

impl ClaudeUsage {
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
    pub fn count(&mut self, message: &ModelMessage) {
        let spend = message.usage.unwrap_or_default().spend();
        if spend.tokens == 0 {
            return;
        }
        let id = message.id.as_ref().map(text::hash);
        let counted = id.and_then(|id| self.take_recent(id)).unwrap_or(0);
        let more = spend.tokens.saturating_sub(counted);
        self.tokens += more;
        self.estimated_usd += spend.estimated_usd * more as f64 / spend.tokens as f64;
        if let Some(id) = id {
            self.recent.push_back((id, counted + more));
        }
        while self.recent.len() > MOST_RECENT {
            self.recent.pop_front();
        }
    }

    /// Takes a message off the list, and gives the tokens that were counted for it.
    fn take_recent(&mut self, id: u64) -> Option<u64> {
        let at = self.recent.iter().position(|&(recent, _)| recent == id)?;
        let (_, counted) = self.recent.remove(at)?;
        Some(counted)
    }
}
