//! Durations, counts and money, read as people type them and written as people read them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A length of time in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span(pub u64);

impl Span {
    /// Zero if the clock was set back in between.
    pub fn between(earlier: Timestamp, later: Timestamp) -> Self {
        Self(u64::try_from(later.as_millisecond() - earlier.as_millisecond()).unwrap_or(0))
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0)
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self(u64::try_from(duration.as_millis()).unwrap_or(u64::MAX))
    }
}

impl FromStr for Span {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // To humantime a capital M is a month.
        let span = humantime::parse_duration(&text.to_lowercase()).map(Self::from);
        span.ok()
            .filter(|span| span.0 > 0)
            .ok_or("give a length of time with its unit, such as 90s, 45m, 1h30m or 2d")
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0 / 1000;
        match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
            (0, 0, 0) if self.0 >= 100 => write!(f, "0.{}s", self.0 / 100),
            (0, 0, s) => write!(f, "{s}s"),
            (0, m, 0) => write!(f, "{m}m"),
            (0, m, s) => write!(f, "{m}m{s}s"),
            (h, 0, _) => write!(f, "{h}h"),
            (h, m, _) => write!(f, "{h}h{m}m"),
        }
    }
}

pub fn count(text: &str) -> Result<u32, &'static str> {
    text.parse().map_err(|_| "give a whole number, such as 20")
}

pub fn positive(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|&count| count > 0)
        .ok_or("give a whole number, 1 or more")
}

pub fn tokens(text: &str) -> Result<u64, &'static str> {
    token_count(&text.to_lowercase())
        .filter(|&count| count > 0)
        .ok_or("give a number of tokens, such as 500000, 500k or 1.5m")
}

fn token_count(text: &str) -> Option<u64> {
    const SEPARATORS: [char; 2] = [',', '_'];
    let (number, zeros) = match (text.strip_suffix('k'), text.strip_suffix('m')) {
        (Some(number), _) => (number, 3),
        (_, Some(number)) => (number, 6),
        _ => (text, 0),
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    // "1,5m" may be a decimal comma, so separators must stand between thousands.
    let mut groups = whole.split(SEPARATORS).skip(1);
    if groups.any(|group| group.len() != 3) || fraction.len() > zeros {
        return None;
    }
    let whole = whole.replace(SEPARATORS, "");
    format!("{whole}{fraction:0<zeros$}").parse().ok()
}

pub fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|usd| usd.is_finite() && *usd > 0.0)
        .ok_or("give an amount of US dollars, such as 20 or 2.50")
}

pub fn percent(text: &str) -> Result<u8, &'static str> {
    let share = text.trim_end_matches('%').parse().ok();
    share
        .filter(|share| (1..=100).contains(share))
        .ok_or("give a whole percentage from 1 to 100, such as 80")
}

pub fn show_tokens(tokens: u64) -> String {
    let (unit, name) = match tokens {
        ..1000 => return tokens.to_string(),
        1000..1_000_000 => (1000, "k"),
        _ => (1_000_000, "M"),
    };
    match tokens % unit / (unit / 10) {
        0 => format!("{}{name}", tokens / unit),
        tenths => format!("{}.{tenths}{name}", tokens / unit),
    }
}

pub fn show_dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.0995 {
        format!("${usd:.3}")
    } else {
        format!("${usd:.2}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_people_type_them() {
        for (text, seconds) in [
            ("90s", 90),
            ("45M", 2700),
            ("1h30m", 5400),
            ("2d", 172_800),
            ("1.5h", 5400),
        ] {
            assert_eq!(text.parse(), Ok(Span(seconds * 1000)), "{text}");
        }
    }

    #[test]
    fn a_duration_needs_a_unit_and_a_length() {
        for text in ["90", "0s", "-5m", "soon", ""] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_duration_is_shown_in_its_largest_units() {
        assert_eq!(
            [5_400_000, 61_000, 250].map(|ms| Span(ms).to_string()),
            ["1h30m", "1m1s", "0.2s"]
        );
    }

    #[test]
    fn token_counts_take_suffixes() {
        assert_eq!(
            ["500k", "1.5M", "1,000,000", "42"].map(|t| tokens(t).unwrap()),
            [500_000, 1_500_000, 1_000_000, 42]
        );
    }

    #[test]
    fn a_token_count_that_is_ambiguous_or_none_is_refused() {
        for text in ["1,5m", "1.000", "0", "k", "-1"] {
            assert!(tokens(text).is_err(), "{text}");
        }
    }
}
