//! Tokens, counted in the same way for every agent.

use crate::judge::limits::Spend;

/// No token is in two of these.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_written: u64,
    pub cache_read: u64,
}

impl Tokens {
    /// The estimate is at $15 a million input tokens and $75 output, with cache writes double and
    /// reads a tenth.
    #[expect(clippy::cast_precision_loss, reason = "it is only an estimate")]
    pub fn spend(self) -> Spend {
        let counted = [
            self.input,
            self.output,
            self.cache_written,
            self.cache_read / 10,
        ];
        let micro = 15.0 * self.input as f64
            + 75.0 * self.output as f64
            + 30.0 * self.cache_written as f64
            + 1.5 * self.cache_read as f64;
        Spend {
            tokens: counted.into_iter().fold(0, u64::saturating_add),
            usd: 0.0,
            estimated_usd: micro / 1e6,
        }
    }
}
