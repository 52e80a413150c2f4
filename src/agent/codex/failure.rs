//! Tells the ways in which Codex fails apart. Most of them it gives only in words.

use jiff::{SignedDuration, Timestamp};

use super::rollout::TurnError;
use crate::judge::failure::Failure;
use crate::judge::quota::Quota;

/// Added to a reset time, for clocks that disagree.
const MARGIN: SignedDuration = SignedDuration::from_secs(3);
/// When to try again after a usage limit whose reset is not known.
const UNKNOWN_RESET: SignedDuration = SignedDuration::from_mins(15);

const SIGN_IN: &str = "Codex cannot sign in: correct its API key, or run `codex login`";
const CREDIT: &str = "Codex's account has no credit: add some, or sign in with another";
const MODEL: &str =
    "the model does not exist, or the account may not use it: correct the MODEL in codex:MODEL";

pub fn of(error: &TurnError, quota: &Quota, now: Timestamp) -> Failure {
    let words = &error.message;
    let kind = error.kind.as_str();
    if words.contains("hit your usage limit") {
        return Failure::UsageLimit(reset(quota, now));
    }
    if let Some(fatal) = fatal(words) {
        return fatal;
    }
    match kind {
        "usage_limit_exceeded" => Failure::Fatal(format!("{CREDIT} ({words})")),
        "unauthorized" => Failure::Fatal(format!("{SIGN_IN} ({words})")),
        _ if kind.ends_with("_policy") => Failure::Refusal(words.clone()),
        _ if kind == "context_window_exceeded" || words.contains("ran out of room") => {
            Failure::Overran("its context overflowed".into())
        }
        _ if kind == "bad_request" || words.contains("invalid_request_error") => {
            Failure::Crash(words.clone())
        }
        _ => Failure::Outage(words.clone()),
    }
}

/// The failure, if these words tell of one that no retry cures.
pub fn fatal(words: &str) -> Option<Failure> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let fix = if says(&["status 401", "Missing environment variable"]) {
        SIGN_IN
    } else if says(&["status 402", "Quota exceeded"]) {
        CREDIT
    } else if says(&["status 404", "model_not_found", "model is not supported"]) {
        MODEL
    } else {
        return None;
    };
    Some(Failure::Fatal(format!("{fix} ({words})")))
}

/// When every full window has been reset.
fn reset(quota: &Quota, now: Timestamp) -> Timestamp {
    let windows = quota.at(now).windows.into_iter();
    let full = windows.filter(|window| window.used_percent >= 100);
    let last = full.map(|window| window.resets).max();
    let after = last.and_then(|reset| reset.checked_add(MARGIN).ok());
    after.unwrap_or(now + UNKNOWN_RESET)
}
