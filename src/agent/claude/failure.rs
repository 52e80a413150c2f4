//! Tells the ways in which an agent process fails apart, by its structured events and never by its prose.

use jiff::SignedDuration;

use super::stream::Stream;
use super::usage::Quota;
use crate::agent::Exit;
use crate::judge::failure::Failure;
use crate::text;

/// Added to a reset time, for clocks that disagree.
const MARGIN: SignedDuration = SignedDuration::from_secs(3);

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
pub fn of(stream: &Stream, exit: &Exit) -> Option<Failure> {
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
                .filter(|&reset| exit.at.duration_since(reset) < MARGIN) =>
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
            (None, _) => exit
                .failure()
                .unwrap_or_else(|| Failure::Crash("it exited without a result".into())),
        },
    )
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::agent::Decoder;

    fn failure(lines: &[&str]) -> Option<Failure> {
        let mut stream = Stream::default();
        let at = Timestamp::from_second(1000).unwrap();
        stream.feed((lines.join("\n") + "\n").as_bytes(), at);
        let exit = Exit {
            code: Some(1),
            stderr: "boom".into(),
            ended_for: None,
            at,
        };
        of(&stream, &exit)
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
            failure(&[
                r#"{"type":"result","subtype":"success","result":"You've hit your limit. API Error: 429"}"#
            ]),
            None
        );
    }

    #[test]
    fn a_usage_limit_is_waited_for_only_if_waiting_helps() {
        let waits = failure(&[&quota(r#""resetsAt":2000"#), LIMITED, FAILED]);
        assert_eq!(
            waits,
            Some(Failure::UsageLimit(Timestamp::from_second(2003).unwrap()))
        );
        let past = failure(&[&quota(r#""resetsAt":5"#), LIMITED, FAILED]);
        assert_eq!(past, Some(Failure::Outage("rate_limit: words".into())));
        let credits = failure(&[
            &quota(r#""resetsAt":2000,"errorCode":"credits_required""#),
            LIMITED,
            FAILED,
        ]);
        assert!(matches!(credits, Some(Failure::Fatal(_))));
    }

    #[test]
    fn no_result_is_a_crash() {
        assert_eq!(
            failure(&["not json"]),
            Some(Failure::Crash("exit status 1 boom".into()))
        );
    }
}
