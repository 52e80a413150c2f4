use std::fs;

use jiff::Timestamp;

use super::policy::Policy;
use super::prompt::escape;
use super::stream::GeminiStream;
use crate::agent::allowance::Allowance;
use crate::agent::{AgentEvent, Answer, Decoder, Exit, Phase};
use crate::judge::failure::Failure;

const INIT: &str =
    r#"{"type":"init","timestamp":"2026-01-05T12:00:00Z","session_id":"abcdef12-3"}"#;
const SUCCESS: &str = r#"{"type":"result","status":"success","stats":{"total_tokens":1150,"input_tokens":1000,"output_tokens":100,"cached":500}}"#;
const MKDIR: &str = r#"{"type":"tool_use","tool_id":"1","tool_name":"run_shell_command","parameters":{"command":"ls && mkdir a"}}"#;

fn now() -> Timestamp {
    "2026-01-05T12:00:00Z".parse().unwrap()
}

fn said(text: &str) -> String {
    format!(r#"{{"type":"message","role":"assistant","content":"{text}"}}"#)
}

fn stream(lines: &[&str]) -> Box<GeminiStream> {
    let mut stream = GeminiStream::new(Policy::Edits(Allowance::default()), None);
    stream.feed(format!("{INIT}\n{}\n", lines.join("\n")).as_bytes(), now());
    Box::new(stream)
}

fn exit(code: i32) -> Exit {
    Exit {
        code: Some(code),
        stderr: String::new(),
        ended_for: None,
        at: now(),
    }
}

fn answer(lines: &[&str]) -> Answer {
    stream(lines).finish(exit(0))
}

fn failure(error: &str, code: i32) -> Failure {
    let result = format!(
        r#"{{"type":"result","status":"error","error":{{"message":"[API Error: {error}]"}}}}"#
    );
    stream(&[&result]).finish(exit(code)).failure.unwrap()
}

#[test]
fn the_final_message_is_what_follows_the_last_tool() {
    let answer = answer(&[&said("First"), MKDIR, &said("All "), &said("done"), SUCCESS]);
    assert_eq!(answer.message, "All done");
    assert_eq!(answer.failure, None);
}

#[test]
fn a_command_of_many_lines_is_shown_as_one_short_line() {
    let script = format!(r"cat <<END\n{}END", r"text\n".repeat(500));
    let line = MKDIR.replace("ls && mkdir a", &script) + "\n";
    let events = stream(&[]).feed(line.as_bytes(), now());
    let [AgentEvent::Ran { gist, .. }] = &events[..] else {
        panic!("{events:?}");
    };
    assert!(gist.starts_with("cat <<END text text"), "{gist}");
    assert_eq!(gist.chars().count(), 200);
}

#[test]
fn thoughts_count_in_full_and_cached_tokens_as_a_tenth() {
    assert_eq!(answer(&[SUCCESS]).spend.tokens, 500 + 50 + 150);
}

#[test]
fn a_stream_without_a_result_is_no_answer() {
    let failure = answer(&[&said("Done")]).failure;
    assert!(matches!(failure, Some(Failure::Crash(_))));
}

#[test]
fn a_detected_loop_is_no_success() {
    let warning = r#"{"type":"error","severity":"warning","message":"Loop detected, stopping"}"#;
    let failure = answer(&[&said("Done"), warning, SUCCESS]).failure;
    assert!(matches!(failure, Some(Failure::Overran(_))));
}

#[test]
fn a_denied_command_comes_with_the_option_that_allows_it() {
    let denial = r#"{"type":"tool_result","tool_id":"1","error":{"type":"policy_violation"}}"#;
    let answer = answer(&[MKDIR, denial, SUCCESS]);
    assert_eq!(answer.denied_calls, ["ls && mkdir a"]);
    assert_eq!(answer.denied, ["--allow 'mkdir a *'"]);
}

#[test]
fn the_exit_code_of_an_api_error_is_an_http_status() {
    for status in [401, 402, 403, 404] {
        assert!(matches!(failure("No", status % 256), Failure::Fatal(_)));
    }
    for status in [429, 500, 503] {
        assert!(matches!(failure("No", status % 256), Failure::Outage(_)));
    }
    for status in [382, 383, 400] {
        assert!(matches!(failure("No", status % 256), Failure::Crash(_)));
    }
}

#[test]
fn a_usage_limit_is_over_just_after_the_time_that_it_names() {
    for (error, reset) in [
        (
            "Your quota will reset after 2h3m4s.",
            "2026-01-05T14:03:09Z",
        ),
        ("Please retry in 600.5s.", "2026-01-05T12:10:05.5Z"),
        ("Your quota will reset after 0s.", "2026-01-05T12:00:05Z"),
        (
            "You have exhausted your daily quota",
            "2026-01-06T08:00:05Z",
        ),
    ] {
        let limit = Failure::UsageLimit(reset.parse().unwrap());
        assert_eq!(failure(error, 173), limit);
    }
}

#[test]
fn a_model_with_no_quota_at_all_is_not_waited_for() {
    let error = "Quota exceeded, limit: 0, model: pro. Please retry in 9s.";
    assert!(matches!(failure(error, 173), Failure::Fatal(_)));
}

#[test]
fn a_timeout_amid_retries_is_an_outage() {
    let mut stream = stream(&[]);
    stream.feed_stderr(b"Attempt 1 failed with status 500.\n", now());
    assert_eq!(stream.phase(), Phase::Working);
    let answer = stream.finish(Exit {
        ended_for: Some(Failure::Overran("it timed out".into())),
        ..exit(143)
    });
    assert!(matches!(answer.failure, Some(Failure::Outage(_))));
}

#[test]
fn a_reviewer_whose_rules_are_rejected_must_not_work() {
    let mut stream = GeminiStream::new(Policy::ReadOnly, None);
    stream.feed_stderr(b"[USER] Policy file error in 1-read-only.toml:\n", now());
    stream.feed(format!("{INIT}\n").as_bytes(), now());
    assert!(matches!(stream.phase(), Phase::Unfit(_)));
}

#[test]
fn the_session_file_gives_each_new_reply_once() {
    let home = tempfile::tempdir().unwrap();
    let chats = home.path().join("tmp/project/chats");
    fs::create_dir_all(&chats).unwrap();
    let replies = ["11:00", "12:01", "12:01", "12:02"].map(|time| {
        let tokens = r#""tokens":{"input":10,"cached":0,"total":11}"#;
        format!("{{\"timestamp\":\"2026-01-05T{time}:00Z\",{tokens}}}\n")
    });
    fs::write(chats.join("session-1-abcdef12.jsonl"), replies.concat()).unwrap();
    let mut stream = GeminiStream::new(Policy::ReadOnly, Some(home.path().into()));
    stream.feed(format!("{INIT}\n").as_bytes(), now());
    stream.poll();
    stream.poll();
    assert_eq!(stream.spend().tokens, 22);
}

#[test]
fn only_what_would_be_a_command_is_escaped() {
    assert_eq!(escape("Mail a@b.c @ noon"), "Mail a@b.c @ noon");
    assert_eq!(escape("/init it"), "\n/init it");
    assert!(escape("See (@README)").ends_with("file.\n\nSee (\\@README)"));
}
