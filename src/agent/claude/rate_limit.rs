//! Reads a subscription's quota from a stream's `rate_limit_event`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::quota::{after_reset_or_guess, set_window};
use crate::judge::quota::{Quota, Window};
use crate::text;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    #[serde(flatten)]
    standing: QuotaStanding,
    is_using_overage: Option<bool>,
    /// The window that the standing and `utilization` are about.
    #[serde(rename = "rateLimitType")]
    kind: Option<String>,
    /// From 0 to 1. It comes only with a warning.
    utilization: Option<f64>,
    /// It is undocumented, so no shape of it may spoil the event.
    #[serde(default)]
    unified_windows: Value,
}

/// Whether the subscription's requests are served, and if not, until when. A transcript has it too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QuotaStanding {
    status: Option<String>,
    resets_at: Option<i64>,
    error_code: Option<String>,
}

impl QuotaStanding {
    fn rejected(&self) -> bool {
        self.status.as_deref() == Some("rejected")
    }

    pub fn needs_credits(&self) -> bool {
        self.error_code.as_deref() == Some("credits_required")
    }

    /// When waiting will have helped.
    pub fn resets(&self) -> Option<Timestamp> {
        if !self.rejected() || self.needs_credits() {
            return None;
        }
        Timestamp::from_second(self.resets_at?).ok()
    }
}

impl RateLimit {
    /// Set if requests fail. In extra usage the status is `rejected` too, while they succeed.
    pub fn rejection(&self) -> Option<QuotaStanding> {
        let fails = self.standing.rejected() && !self.is_paid();
        fails.then(|| self.standing.clone())
    }

    /// A window that the event does not mention stays as it was.
    pub fn update(&self, quota: &mut Quota, now: Timestamp) {
        for window in self.named_window().into_iter().chain(self.all_windows()) {
            set_window(quota, window);
        }
        quota.extra_usage_until = if self.is_paid() {
            Some(after_reset_or_guess(self.standing.resets(), now))
        } else {
            None
        };
    }

    fn is_paid(&self) -> bool {
        self.is_using_overage == Some(true)
    }

    fn named_window(&self) -> Option<Window> {
        let used = if self.standing.rejected() {
            1.0
        } else {
            self.utilization?
        };
        window(self.kind.as_deref()?, used, self.standing.resets_at?)
    }

    fn all_windows(&self) -> impl Iterator<Item = Window> {
        let windows = self.unified_windows.as_object().into_iter().flatten();
        windows.filter_map(|(kind, it)| {
            window(kind, it["utilization"].as_f64()?, it["resetsAt"].as_i64()?)
        })
    }
}

/// None for what is no window of the subscription, such as the allowance of extra usage.
#[allow(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the cast saturates"
)]
fn window(kind: &str, used: f64, resets: i64) -> Option<Window> {
    let lengths = [("five_hour", "5h"), ("seven_day", "7d")];
    let name = lengths.into_iter().find_map(|(long, short)| {
        let model = kind.strip_prefix(long)?.replace('_', " ");
        Some(format!("{short}{model}"))
    })?;
    Some(Window {
        name: text::line(&name, 40),
        used_percent: (used * 100.0).round() as u32,
        resets: Timestamp::from_second(resets).ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(events: &[&str]) -> Quota {
        let mut quota = Quota::default();
        for event in events {
            let event: RateLimit = serde_json::from_str(event).unwrap();
            event.update(&mut quota, Timestamp::UNIX_EPOCH);
        }
        quota
    }

    #[test]
    fn the_documented_fields_are_enough() {
        let quota = after(&[
            r#"{"status":"allowed_warning","rateLimitType":"seven_day_opus","utilization":0.57,"resetsAt":900}"#,
            r#"{"status":"rejected","rateLimitType":"five_hour","resetsAt":100,"unifiedWindows":[1]}"#,
        ]);
        let shown: Vec<_> = quota.windows.iter().map(ToString::to_string).collect();
        assert_eq!(shown, ["100% of 5h", "57% of 7d opus"]);
        assert_eq!(quota.extra_usage_until, None);
    }

    #[test]
    fn extra_usage_is_no_rejection_and_needs_no_reset_to_be_noticed() {
        let paid = r#"{"status":"rejected","isUsingOverage":true}"#;
        let event: RateLimit = serde_json::from_str(paid).unwrap();
        assert_eq!(event.rejection(), None);
        assert!(after(&[paid]).extra_usage_until.is_some());
        assert_eq!(after(&[paid, r#"{"status":"allowed"}"#]), Quota::default());
    }
}
