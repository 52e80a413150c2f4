//! Streams that the real Claude Code cannot be made to give on demand.

use jiff::Timestamp;

use super::stream::ClaudeStream;
use crate::agent::{Answer, Decoder, Exit, Phase};
use crate::judge::failure::Failure;

const INIT: &str = r#"{"type":"system","subtype":"init"}"#;
const SUCCEEDED: &str = r#"{"type":"result","subtype":"success","result":"words"}"#;
const FAILED: &str = r#"{"type":"result","subtype":"success","is_error":true,"result":"words"}"#;
const ABORTED: &str =
    r#"{"type":"result","subtype":"error_during_execution","is_error":true,"total_cost_usd":2}"#;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn feed(stream: &mut ClaudeStream, lines: &[&str]) {
    stream.feed((lines.join("\n") + "\n").as_bytes(), at(1000));
}

fn stream(lines: &[&str]) -> Box<ClaudeStream> {
    let mut stream = Box::default();
    feed(&mut stream, lines);
    stream
}

fn failure(lines: &[&str]) -> Option<Failure> {
    let exit = Exit {
        code: Some(1),
        stderr: "boom".into(),
        ended_for: None,
        at: at(1000),
    };
    stream(lines).finish(exit).failure
}

fn interrupted(before: &[&str], after: &[&str], ended_for: Option<Failure>) -> Answer {
    let mut stream = stream(before);
    stream.expect_end();
    feed(&mut stream, after);
    stream.finish(Exit {
        code: None,
        stderr: String::new(),
        ended_for,
        at: at(1000),
    })
}

fn error(kind: &str) -> String {
    format!(r#"{{"type":"assistant","error":"{kind}","message":{{}}}}"#)
}

fn limited(fields: &str) -> Option<Failure> {
    let info = format!(r#"{{"status":"rejected",{fields}}}"#);
    let quota = format!(r#"{{"type":"rate_limit_event","rate_limit_info":{info}}}"#);
    failure(&[&quota, &error("rate_limit"), FAILED])
}

fn retrying_in(milliseconds: u32) -> Phase {
    let retry = format!(
        r#"{{"type":"system","subtype":"api_retry","error":"rate_limit","retry_delay_ms":{milliseconds}}}"#
    );
    stream(&[INIT, &retry]).phase()
}

#[test]
fn prose_about_limits_is_not_a_limit() {
    let result = r#"{"type":"result","subtype":"success","result":"You've hit your limit. 429"}"#;
    assert_eq!(failure(&[result]), None);
}

#[test]
fn a_usage_limit_lasts_a_little_past_its_reset() {
    assert_eq!(
        limited(r#""resetsAt":2000"#),
        Some(Failure::UsageLimit(at(2003)))
    );
}

#[test]
fn a_reset_in_the_past_is_not_waited_for() {
    assert_eq!(
        limited(r#""resetsAt":5"#),
        Some(Failure::Outage("rate_limit: words".into()))
    );
}

#[test]
fn a_limit_that_needs_credits_is_fatal() {
    let failure = limited(r#""resetsAt":2000,"errorCode":"credits_required""#);
    assert!(matches!(failure, Some(Failure::Fatal(_))));
}

#[test]
fn only_a_retry_that_is_hours_away_is_a_usage_limit() {
    assert_eq!(retrying_in(300_000), Phase::Working);
    assert_eq!(retrying_in(7_200_000), Phase::Limited(at(8200)));
}

#[test]
fn no_result_is_a_crash() {
    assert_eq!(
        failure(&[INIT, "not json"]),
        Some(Failure::Crash("exit status 1 boom".into()))
    );
}

#[test]
fn an_invalid_request_is_not_by_itself_a_refusal() {
    assert_eq!(
        failure(&[&error("invalid_request"), FAILED]),
        Some(Failure::Crash("invalid_request: words".into()))
    );
}

#[test]
fn a_refusal_is_told_by_the_reason_for_stopping() {
    let refused = FAILED.replace('{', r#"{"stop_reason":"refusal","#);
    assert_eq!(
        failure(&[&error("invalid_request"), &refused]),
        Some(Failure::Refusal("words".into()))
    );
}

#[test]
fn a_background_command_that_the_signal_stops_is_named() {
    let before = [
        r#"{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"make serve"}}]}}"#,
        r#"{"type":"system","subtype":"task_started","task_id":"b","tool_use_id":"a","task_type":"local_bash","is_backgrounded":false}"#,
        r#"{"type":"system","subtype":"task_updated","task_id":"b","patch":{"is_backgrounded":true}}"#,
    ];
    let after = [
        r#"{"type":"system","subtype":"task_notification","task_id":"b"}"#,
        ABORTED,
    ];
    assert_eq!(
        interrupted(&before, &after, None).ended_commands,
        ["make serve"]
    );
}

#[test]
fn errors_of_the_account_are_fatal_in_their_own_words() {
    for kind in ["cloud_credential_error", "account_on_hold"] {
        let Some(Failure::Fatal(why)) = failure(&[&error(kind), FAILED]) else {
            panic!("{kind} is not fatal");
        };
        assert!(why.ends_with(&format!("({kind}: words)")), "{why}");
    }
}

#[test]
fn an_answer_outlasts_the_signal_that_dismisses_its_process() {
    let answer = interrupted(&[INIT, SUCCEEDED], &[INIT, ABORTED], None);
    assert_eq!(answer.failure, None);
    assert_eq!(answer.message, "words");
    assert_eq!(answer.spend.show_cost(), "$2.00");
}

#[test]
fn an_answer_that_crosses_with_the_signal_counts() {
    let answer = interrupted(&[INIT], &[SUCCEEDED], Some(Failure::Budget("spent".into())));
    assert_eq!(answer.failure, None);
}
