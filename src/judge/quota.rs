//! A subscription's quota, and when a run rests so as to spare it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::choice::AgentName;
use crate::settings::Settings;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    /// Whose it is. An agent leaves this to its caller.
    #[serde(default)]
    pub agent: AgentName,
    pub windows: Vec<Window>,
    /// Set while requests are paid for as extra usage: when the quota is back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra_usage_until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Its length, such as `5h` or `7d`.
    pub name: String,
    pub used_percent: u32,
    pub resets: Timestamp,
}

/// A time in which no new work starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Rest {
    pub reason: String,
    pub until: Timestamp,
}

impl Quota {
    /// Without what has been reset since it was reported.
    pub fn at(&self, now: Timestamp) -> Self {
        let windows = self.windows.iter().filter(|window| window.resets > now);
        Self {
            agent: self.agent,
            windows: windows.cloned().collect(),
            extra_usage_until: self.extra_usage_until.filter(|&until| until > now),
        }
    }

    /// What a person is told when requests begin to cost money.
    pub fn notice(&self, settings: &Settings) -> Option<&'static str> {
        self.extra_usage_until?;
        Some(if settings.run.extra_usage {
            "the subscription's quota is gone, and the run goes on with paid extra usage (--extra-usage)"
        } else {
            "the subscription's quota is gone: the work in hand finishes on paid extra usage, and no more starts until the reset"
        })
    }

    /// The longest rest that is called for.
    pub fn rest(&self, settings: &Settings, now: Timestamp) -> Option<Rest> {
        let quota = self.at(now);
        let mut rests = Vec::new();
        if let Some(until) = quota.extra_usage_until
            && !settings.run.extra_usage
        {
            let reason =
                "for a usage limit to reset, rather than pay for extra usage (--extra-usage)";
            rests.push(Rest {
                reason: reason.into(),
                until,
            });
        }
        let ceiling = settings.limits.max_quota.map_or(u32::MAX, u32::from);
        for window in quota.windows.iter().filter(|it| it.used_percent >= ceiling) {
            rests.push(Rest {
                reason: format!("for the quota to reset: {window} is used (--max-quota)"),
                until: window.resets,
            });
        }
        rests.into_iter().max_by_key(|rest| rest.until)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}% of {}", self.used_percent, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn quota(five_hours: u32, week: u32) -> Quota {
        let window = |name: &str, used_percent, resets| Window {
            name: name.into(),
            used_percent,
            resets: at(resets),
        };
        Quota {
            windows: vec![window("5h", five_hours, 100), window("7d", week, 900)],
            ..Quota::default()
        }
    }

    #[test]
    fn a_run_rests_until_every_full_window_has_been_reset() {
        let mut settings = Settings::default();
        settings.limits.max_quota = Some(80);
        let until = |quota: Quota, now| quota.rest(&settings, at(now)).map(|rest| rest.until);
        assert_eq!(until(quota(79, 79), 0), None);
        assert_eq!(until(quota(80, 10), 0), Some(at(100)));
        assert_eq!(until(quota(90, 80), 0), Some(at(900)));
        assert_eq!(until(quota(90, 10), 100), None);
    }

    #[test]
    fn extra_usage_is_a_usage_limit_unless_it_was_asked_for() {
        let mut settings = Settings::default();
        let paying = Quota {
            extra_usage_until: Some(at(100)),
            ..quota(100, 10)
        };
        assert_eq!(paying.rest(&settings, at(0)).unwrap().until, at(100));
        settings.run.extra_usage = true;
        assert_eq!(paying.rest(&settings, at(0)), None);
    }
}
