//! Iterations, time, tokens and money against their limits.

use std::fmt;
use std::ops::AddAssign;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::settings::units::{Span, show_dollars, show_tokens};
use crate::settings::{Limits, deadline};
use crate::text;

/// Sums of cents can fall this far short of a cap that they have met.
const ROUNDING_USD: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    /// Cache reads count a tenth.
    pub tokens: u64,
    /// As the agent reported it.
    pub usd: f64,
    /// A cautious guess for tokens whose cost was never reported.
    pub estimated_usd: f64,
}

impl Spend {
    /// What counts against `--max-cost`.
    pub fn charged(self) -> f64 {
        self.usd + self.estimated_usd
    }

    /// The reported cost, marked if it is only a lower bound.
    pub fn show_cost(self) -> String {
        let mark = if self.estimated_usd > 0.0 { "≥" } else { "" };
        format!("{mark}{}", show_dollars(self.usd))
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, more: Self) {
        self.tokens = self.tokens.saturating_add(more.tokens);
        self.usd += more.usd;
        self.estimated_usd += more.estimated_usd;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Used {
    /// Those that are over.
    pub iterations: u32,
    pub time: Span,
    pub spend: Spend,
    /// When it was counted.
    pub at: Timestamp,
}

impl Used {
    /// What has been used since an earlier count.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            iterations: self.iterations.saturating_sub(earlier.iterations),
            time: Span(self.time.0.saturating_sub(earlier.time.0)),
            spend: Spend {
                tokens: self.spend.tokens.saturating_sub(earlier.spend.tokens),
                usd: self.spend.usd - earlier.spend.usd,
                estimated_usd: self.spend.estimated_usd - earlier.spend.estimated_usd,
            },
            at: self.at,
        }
    }
}

/// A limit that was reached, and where it stood.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    Iterations(u32),
    Time(Span),
    Tokens(u64),
    Cost(f64),
    Until(Timestamp),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Iterations(most) => {
                let iterations = text::counted(most as usize, "iteration");
                write!(f, "used {iterations} (--max-iterations)")
            }
            Self::Time(most) => write!(f, "reached the time limit of {most} (--max-time)"),
            Self::Until(deadline) => write!(f, "reached {} (--until)", deadline::show(deadline)),
            Self::Tokens(most) => {
                let most = show_tokens(most);
                write!(f, "reached the limit of {most} tokens (--max-tokens)")
            }
            Self::Cost(most) => {
                let most = show_dollars(most);
                write!(f, "reached the cost limit of {most} (--max-cost)")
            }
        }
    }
}

/// Which limit forbids another iteration, if any.
pub fn reached(limits: &Limits, used: &Used) -> Option<Limit> {
    if let Some(limit) = spent(limits, used) {
        return Some(limit);
    }
    let most = limits.iterations();
    if most != 0 && used.iterations >= most {
        return Some(Limit::Iterations(most));
    }
    None
}

/// Which limit cuts short even the iteration in hand, if any.
pub fn spent(limits: &Limits, used: &Used) -> Option<Limit> {
    if let Some(most) = limits.max_cost
        && used.spend.charged() >= most - ROUNDING_USD
    {
        return Some(Limit::Cost(most));
    }
    if let Some(most) = limits.max_tokens
        && used.spend.tokens >= most
    {
        return Some(Limit::Tokens(most));
    }
    if let Some(most) = limits.max_time
        && used.time >= most
    {
        return Some(Limit::Time(most));
    }
    if let Some(deadline) = limits.until
        && used.at >= deadline
    {
        return Some(Limit::Until(deadline));
    }
    None
}

/// A job's part of the dollars that are `left`, beside the shares that running jobs hold. None if
/// they hold it all.
pub fn share(left: f64, held: &[f64], jobs: u32) -> Option<f64> {
    let running = u32::try_from(held.len()).unwrap_or(u32::MAX);
    let idle = jobs.saturating_sub(running).max(1);
    let free = left - held.iter().sum::<f64>();
    let share = free / f64::from(idle);
    (share > ROUNDING_USD || held.is_empty()).then_some(share)
}
