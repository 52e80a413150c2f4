//! Tokens and quota, as Codex reports them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agent::quota::set_window;
use crate::agent::tokens::Tokens;
use crate::judge::limits::Spend;
use crate::judge::quota::{Quota, Window};
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodexUsage {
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

impl CodexUsage {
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
    primary: Option<CodexRateLimit>,
    secondary: Option<CodexRateLimit>,
    /// `codex`, unless these are the limits of one model.
    limit_id: Option<String>,
    credits: Option<Credits>,
}

#[derive(Deserialize)]
struct Credits {
    has_credits: bool,
}

#[derive(Deserialize)]
struct CodexRateLimit {
    used_percent: f64,
    window_minutes: Option<u32>,
    resets_at: Option<i64>,
}

impl RateLimits {
    /// A window that is not mentioned stays as it was.
    pub fn update(self, quota: &mut Quota) {
        let limits = [("primary", self.primary), ("secondary", self.secondary)];
        let model = self.limit_id.filter(|id| id != "codex");
        for (rank, limit) in limits {
            let Some(mut window) = limit.and_then(|limit| limit.window(rank)) else {
                continue;
            };
            if let Some(model) = &model {
                window.name = text::line(&format!("{} {model}", window.name), 40);
            }
            set_window(quota, window);
        }
        // Past a full window, an account that has credits pays with them.
        if let Some(credits) = self.credits {
            quota.extra_usage_until = if credits.has_credits {
                last_reset(quota)
            } else {
                None
            };
        }
    }
}

/// When every full window has been reset.
pub fn last_reset(quota: &Quota) -> Option<Timestamp> {
    let full = quota.windows.iter().filter(|it| it.used_percent >= 100);
    full.map(|window| window.resets).max()
}

impl CodexRateLimit {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn report(quota: &mut Quota, id: &str, used: u32, has_credits: bool) {
        let window = json!({"used_percent": used, "window_minutes": 300, "resets_at": 900});
        let limits =
            json!({"limit_id": id, "primary": window, "credits": {"has_credits": has_credits}});
        RateLimits::deserialize(limits).unwrap().update(quota);
    }

    #[test]
    fn the_limits_of_one_model_do_not_hide_the_others() {
        let mut quota = Quota::default();
        report(&mut quota, "codex", 90, false);
        report(&mut quota, "mini", 1, false);
        let shown: Vec<_> = quota.windows.iter().map(ToString::to_string).collect();
        assert_eq!(shown, ["90% of 5h", "1% of 5h mini"]);
    }

    #[test]
    fn credits_are_extra_usage_only_past_a_full_window() {
        for (used, has_credits, is_paid) in
            [(99, true, false), (100, false, false), (100, true, true)]
        {
            let mut quota = Quota::default();
            report(&mut quota, "codex", used, has_credits);
            assert_eq!(quota.extra_usage_until.is_some(), is_paid);
        }
    }
}
