//! What one process has spent.

use super::line::StreamLine;
use super::message::ModelMessage;
use super::usage::Meter;
use crate::judge::limits::Spend;

#[derive(Debug, Default)]
pub struct Bill {
    meter: Meter,
    /// The totals of the last result.
    reported: Spend,
    /// Where the meter stood then.
    metered: Spend,
    /// What earlier processes spent on the conversation that this one resumes.
    earlier: Spend,
}

impl Bill {
    pub fn after(earlier: Spend) -> Self {
        Self {
            earlier,
            ..Self::default()
        }
    }

    pub fn count(&mut self, message: &ModelMessage) {
        self.meter.count(message);
    }

    pub fn take_result(&mut self, result: &StreamLine) {
        let Some(mut usd) = result.total_cost_usd else {
            return;
        };
        let tokens = if let Some(tokens) = tokens_of_all_models(result) {
            // The totals include the earlier processes, unless those died before they saved theirs.
            if tokens >= self.earlier.tokens + self.meter.tokens {
                usd -= self.earlier.usd;
                tokens - self.earlier.tokens
            } else {
                tokens
            }
        } else {
            let last_turn = result.usage.unwrap_or_default().spend().tokens;
            let tokens = self.meter.tokens.max(last_turn);
            // A process that breaks down reports zeroes, whatever it has spent.
            if usd <= 0.0 && tokens > 0 {
                return;
            }
            tokens
        };
        self.reported = Spend {
            tokens,
            usd: usd.max(self.reported.usd),
            estimated_usd: 0.0,
        };
        self.metered = Spend {
            tokens: self.meter.tokens,
            usd: 0.0,
            estimated_usd: self.meter.estimated_usd,
        };
    }

    /// What was reported, and an estimate for whatever came after the last report.
    pub fn total(&self) -> Spend {
        let mut total = self.reported;
        total += Spend {
            tokens: self.meter.tokens - self.metered.tokens,
            usd: 0.0,
            estimated_usd: self.meter.estimated_usd - self.metered.estimated_usd,
        };
        total
    }
}

/// Like the cost, `modelUsage` adds up over a process and includes subagents. `usage` does not.
fn tokens_of_all_models(result: &StreamLine) -> Option<u64> {
    let models = result.model_usage.as_ref()?;
    if models.is_empty() {
        return None;
    }
    Some(models.values().map(|usage| usage.spend().tokens).sum())
}
