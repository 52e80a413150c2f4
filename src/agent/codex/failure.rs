//! Tells the ways in which Codex fails apart. Some of them differ only in their words.

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::rollout::RolloutError;
use super::usage;
use crate::agent::quota::after_reset_or_guess;
use crate::judge::failure::Failure;
use crate::judge::quota::Quota;
use crate::text;

const SIGN_IN: &str = "Codex cannot sign in: correct its API key, or run `codex login`";
const CREDIT: &str = "Codex's account has no credit: add some, or sign in with another";
const MODEL: &str =
    "the model does not exist, or the account may not use it: correct the MODEL in codex:MODEL";

pub fn of(error: &RolloutError, quota: &Quota, now: &ZonedDateTime) -> Failure {
    let words = &error.message;
    if words.contains("hit your usage limit") {
        return Failure::UsageLimit(reset(words, quota, now));
    }
    match error.kind.as_str() {
        "usage_limit_exceeded" => fatal(CREDIT, words),
        "unauthorized" => fatal(SIGN_IN, words),
        "model_not_found" => fatal(MODEL, words),
        "context_window_exceeded" => Failure::Overran("its context overflowed".into()),
        kind if kind.contains("_policy") => Failure::Refusal(words.clone()),
        _ => of_words(error),
    }
}

/// For an error whose kind is unknown, or says too little.
fn of_words(error: &RolloutError) -> Failure {
    let words = &error.message;
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    if says(&["status 401", "Missing environment variable"]) {
        fatal(SIGN_IN, words)
    } else if says(&["status 402", "Quota exceeded"]) {
        fatal(CREDIT, words)
    } else if says(&["status 404", "model is not supported"]) {
        fatal(MODEL, words)
    } else if error.kind == "bad_request" || says(&["invalid_request_error", "status 403"]) {
        Failure::Crash(words.clone())
    } else {
        Failure::Outage(words.clone())
    }
}

fn fatal(fix: &str, words: &str) -> Failure {
    Failure::Fatal(format!("{fix} ({words})"))
}

pub fn cannot_start(stderr: &str) -> Failure {
    let words = text::line(&text::tail(stderr, 400), 400);
    Failure::Fatal(format!(
        "Codex cannot start: correct its settings ({words})"
    ))
}

/// The quota has the reset to the second. The words have it where the server sent no quota.
fn reset(words: &str, quota: &Quota, now: &ZonedDateTime) -> Timestamp {
    let exact = usage::last_reset(&quota.at(now.timestamp()));
    let reset = exact.or_else(|| named_reset(words, now));
    after_reset_or_guess(reset, now.timestamp())
}

/// The end of the minute in `try again at 7:45 PM.` or `at Dec 28th, 2026 5:45 PM.`, in local time.
fn named_reset(words: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let (_, when) = words.rsplit_once(" again at ")?;
    let when = when.trim_end_matches('.');
    let minute = if let Some((day, rest)) = when.split_once(", ") {
        let day = day.trim_end_matches(char::is_alphabetic);
        DateTime::strptime("%b %d %Y %I:%M %p", format!("{day} {rest}")).ok()?
    } else {
        let time = Time::strptime("%I:%M %p", when).ok()?;
        now.date().to_datetime(time)
    };
    let start = now.time_zone().to_timestamp(minute).ok()?;
    start.checked_add(SignedDuration::from_mins(1)).ok()
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    fn failure(kind: &str, message: &str) -> Failure {
        let error = RolloutError {
            kind: kind.into(),
            message: message.into(),
        };
        let now: Timestamp = "2026-12-26T10:00:00Z".parse().unwrap();
        of(
            &error,
            &Quota::default(),
            &now.to_zoned_datetime(TimeZone::fixed(offset(2))),
        )
    }

    #[test]
    fn a_reset_in_words_is_local_and_never_past() {
        for (when, until) in [
            ("or try again at 7:45 PM.", "2026-12-26T17:46:03Z"),
            (
                "Try again at Jan 2nd, 2027 12:05 AM.",
                "2027-01-01T22:06:03Z",
            ),
            ("Try again at 9:00 AM.", "2026-12-26T10:15:00Z"),
            ("Try again later.", "2026-12-26T10:15:00Z"),
        ] {
            let words = format!("You’ve hit your usage limit. {when}");
            assert_eq!(
                failure("usage_limit_exceeded", &words),
                Failure::UsageLimit(until.parse().unwrap())
            );
        }
    }

    #[test]
    fn only_what_may_pass_is_an_outage() {
        let busy = failure("", "exceeded retry limit, last status: 429");
        assert!(matches!(busy, Failure::Outage(_)));
        assert!(matches!(failure("model_not_found", ""), Failure::Fatal(_)));
        assert!(matches!(failure("cyber_policy", ""), Failure::Refusal(_)));
        let overflow = failure("context_window_exceeded", "");
        assert!(matches!(overflow, Failure::Overran(_)));
    }
}
