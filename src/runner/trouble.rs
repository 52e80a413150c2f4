//! Tells the ways in which an agent process fails apart, by its structured events and never by its prose.

use jiff::{SignedDuration, Timestamp};

use crate::agent::claude::stream::Stream;
use crate::agent::claude::usage::Quota;
pub use crate::judge::failure::Failure;
use crate::text;

/// Added to a reset time, for clocks that disagree.
const MARGIN: SignedDuration = SignedDuration::from_secs(3);
const MOST_BACKOFFS: u32 = 8;

/// The errors that no retry cures.
pub fn fatal(kind: &str) -> Option<Failure> {
    let fix = match kind {
        "billing_error" => "the account has no credit: add some, or sign in with another",
        "authentication_failed" => {
            "Claude Code cannot sign in: correct ANTHROPIC_API_KEY, or run `claude auth login`"
        }
        "oauth_org_not_allowed" => {
            "the organisation does not allow this sign-in: use an API key, or ask its administrator"
        }
        "model_not_found" => {
            "the model does not exist, or the account may not use it: correct --model or the task's (model: ...)"
        }
        _ => return None,
    };
    Some(Failure::Fatal(format!("{fix} ({kind})")))
}

/// What went wrong with a `claude -p` that ralph did not cut short.
pub fn of_claude(
    stream: &Stream,
    exit: Option<i32>,
    stderr: &str,
    now: Timestamp,
) -> Option<Failure> {
    let outcome = stream.outcome.as_ref();
    if outcome.is_some_and(|outcome| !outcome.is_error && outcome.subtype == "success") {
        return None;
    }
    let said = text::line(outcome.map_or("", |outcome| &outcome.text), 200);
    let (kind, status) = (
        stream.error.as_deref(),
        outcome.and_then(|outcome| outcome.http_status),
    );
    let quota = stream
        .quota
        .as_ref()
        .filter(|_| matches!(kind, None | Some("rate_limit")));
    Some(
        match (outcome.map(|outcome| outcome.subtype.as_str()), kind) {
            (Some("error_max_budget_usd"), _) => {
                Failure::Budget("it reached its share of --max-cost".into())
            }
            (Some("error_max_turns"), _) => Failure::Overran("it reached --max-turns".into()),
            (Some("error_max_structured_output_retries"), _) => {
                Failure::Overran("it gave no valid answer".into())
            }
            _ if quota.is_some_and(Quota::needs_credits) => Failure::Fatal(
                "the plan's usage is spent and waiting will not help: add usage credits".into(),
            ),
            _ if let Some(reset) = quota
                .and_then(Quota::resets)
                .filter(|&reset| now.duration_since(reset) < MARGIN) =>
            {
                Failure::UsageLimit(reset.checked_add(MARGIN).unwrap_or(reset))
            }
            (_, Some(kind)) if let Some(fatal) = fatal(kind) => fatal,
            (_, Some("max_output_tokens")) => Failure::Overran("its answer was too long".into()),
            (_, Some(kind @ ("rate_limit" | "overloaded" | "server_error"))) => {
                Failure::Outage(format!("{kind}: {said}"))
            }
            (_, Some("unknown")) | (Some("success"), None)
                if status.is_none_or(|status| status >= 500 || status == 429) =>
            {
                Failure::Outage(said)
            }
            (Some(subtype), _) => Failure::Crash(format!("{}: {said}", kind.unwrap_or(subtype))),
            (None, _) => of_exit(exit, stderr)
                .unwrap_or_else(|| Failure::Crash("it exited without a result".into())),
        },
    )
}

/// What an exit status alone says.
pub fn of_exit(exit: Option<i32>, stderr: &str) -> Option<Failure> {
    let said = text::line(&text::tail(stderr, 300), 300);
    match exit? {
        0 => None,
        126 | 127 => Some(Failure::Fatal(format!(
            "the agent cannot be started: install it, or correct its command ({said})"
        ))),
        code => Some(Failure::Crash(
            format!("exit status {code} {said}").trim_end().into(),
        )),
    }
}

/// How long to wait after this many outages in a row, each of which the host has already retried. None is to give up.
pub fn backoff(outages: u32) -> Option<SignedDuration> {
    (1..=MOST_BACKOFFS)
        .contains(&outages)
        .then(|| SignedDuration::from_secs(1 << outages))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trouble(lines: &[&str]) -> Option<Failure> {
        let mut stream = Stream::default();
        stream.feed((lines.join("\n") + "\n").as_bytes(), drop);
        of_claude(
            &stream,
            Some(1),
            "boom",
            Timestamp::from_second(1000).unwrap(),
        )
    }

    const FAILED: &str =
        r#"{"type":"result","subtype":"success","is_error":true,"result":"words"}"#;
    const LIMITED: &str = r#"{"type":"assistant","error":"rate_limit","message":{}}"#;

    fn quota(fields: &str) -> String {
        format!(
            r#"{{"type":"rate_limit_event","rate_limit_info":{{"status":"rejected",{fields}}}}}"#
        )
    }

    #[test]
    fn prose_about_limits_is_not_a_limit() {
        assert_eq!(
            trouble(&[
                r#"{"type":"result","subtype":"success","result":"You've hit your limit. API Error: 429"}"#
            ]),
            None
        );
    }

    #[test]
    fn a_usage_limit_is_waited_for_only_if_waiting_helps() {
        let waits = trouble(&[&quota(r#""resetsAt":2000"#), LIMITED, FAILED]);
        assert_eq!(
            waits,
            Some(Failure::UsageLimit(Timestamp::from_second(2003).unwrap()))
        );
        let past = trouble(&[&quota(r#""resetsAt":5"#), LIMITED, FAILED]);
        assert_eq!(past, Some(Failure::Outage("rate_limit: words".into())));
        let credits = trouble(&[
            &quota(r#""resetsAt":2000,"errorCode":"credits_required""#),
            LIMITED,
            FAILED,
        ]);
        assert!(matches!(credits, Some(Failure::Fatal(_))));
    }

    #[test]
    fn no_result_is_a_crash() {
        assert_eq!(
            trouble(&["not json"]),
            Some(Failure::Crash("exit status 1 boom".into()))
        );
    }

    #[test]
    fn backing_off_is_bounded() {
        let seconds: Vec<_> = (1..)
            .map_while(backoff)
            .map(|wait| wait.as_secs())
            .collect();
        assert_eq!(seconds, [2, 4, 8, 16, 32, 64, 128, 256]);
    }
}
