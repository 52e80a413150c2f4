//! Tokens and quota, as Codex reports them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agent::tokens::Tokens;
use crate::judge::limits::Spend;
use crate::judge::quota::{Quota, Window};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// It includes what was read from the cache and written to it.
    #[serde(rename = "input_tokens")]
    input: u64,
    #[serde(rename = "cached_input_tokens")]
    cache_read: u64,
    #[serde(rename = "cache_write_input_tokens")]
    cache_written: u64,
    #[serde(rename = "output_tokens")]
    output: u64,
}

impl Usage {
    pub fn spend(self) -> Spend {
        let cached = self.cache_read.saturating_add(self.cache_written);
        let tokens = Tokens {
            input: self.input.saturating_sub(cached),
            output: self.output,
            cache_written: self.cache_written,
            cache_read: self.cache_read,
        };
        tokens.spend()
    }

    /// The later of two totals of one thread.
    pub fn later(self, other: Self) -> Self {
        if other.input > self.input {
            other
        } else {
            self
        }
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            input: self.input.saturating_sub(earlier.input),
            cache_read: self.cache_read.saturating_sub(earlier.cache_read),
            cache_written: self.cache_written.saturating_sub(earlier.cache_written),
            output: self.output.saturating_sub(earlier.output),
        }
    }
}

#[derive(Deserialize)]
pub struct RateLimits {
    primary: Option<RateLimit>,
    secondary: Option<RateLimit>,
}

#[derive(Deserialize)]
struct RateLimit {
    used_percent: f64,
    window_minutes: Option<u32>,
    resets_at: Option<i64>,
}

impl RateLimits {
    /// A window that is not mentioned stays as it was.
    pub fn update(self, quota: &mut Quota) {
        let limits = [("primary", self.primary), ("secondary", self.secondary)];
        for (rank, limit) in limits {
            if let Some(window) = limit.and_then(|limit| limit.window(rank)) {
                quota.windows.retain(|known| known.name != window.name);
                quota.windows.push(window);
            }
        }
        quota.windows.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

impl RateLimit {
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "the cast saturates, and only a full window may count as 100"
    )]
    fn window(self, rank: &str) -> Option<Window> {
        const DAY: u32 = 24 * 60;
        let name = match self.window_minutes {
            Some(minutes) if minutes % DAY == 0 => format!("{}d", minutes / DAY),
            Some(minutes) if minutes % 60 == 0 => format!("{}h", minutes / 60),
            Some(minutes) => format!("{minutes}m"),
            None => rank.into(),
        };
        Some(Window {
            name,
            used_percent: self.used_percent as u32,
            resets: Timestamp::from_second(self.resets_at?).ok()?,
        })
    }
}
