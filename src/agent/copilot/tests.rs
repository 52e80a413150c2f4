use std::fs;

use jiff::Timestamp;

use super::permissions;
use super::stream::CopilotStream;
use super::usage::CopilotUsage;
use crate::agent::{Answer, Decoder, Exit, ShellAccess};
use crate::judge::failure::Failure;
use crate::settings::RunSettings;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;
const TURN: &str = r#"{"type":"assistant.turn_start"}"#;
const SAID: &str = r#"{"type":"assistant.message","data":{"content":"Done.","toolRequests":[]}}"#;
const RESULT: &str = r#"{"type":"result","exitCode":0}"#;

fn fed(lines: &[&str]) -> CopilotStream {
    let mut stream = CopilotStream::default();
    stream.feed(format!("{}\n", lines.join("\n")).as_bytes(), NOW);
    stream
}

fn answer(lines: &[&str]) -> Answer {
    Box::new(fed(lines)).finish(Exit {
        code: Some(0),
        stderr: String::new(),
        ended_for: None,
        at: NOW,
    })
}

fn allowing(patterns: &[&str]) -> RunSettings {
    let mut run = RunSettings::default();
    run.permissions.allow = patterns.iter().map(|&it| it.into()).collect();
    run
}

#[test]
fn the_last_reply_is_the_answer() {
    let answer = answer(&[TURN, SAID, RESULT]);
    assert_eq!(answer.failure, None);
    assert_eq!(answer.message, "Done.");
}

#[test]
fn success_in_the_middle_of_the_work_is_no_answer() {
    let asks_for_a_tool = SAID.replace("[]", "[{}]");
    let subagents = SAID.replace(r#""data""#, r#""agentId":"a","data""#);
    for lines in [
        &[TURN, SAID][..],
        &[TURN, SAID, TURN, RESULT],
        &[TURN, &asks_for_a_tool, RESULT],
        &[TURN, &subagents, RESULT],
    ] {
        assert!(matches!(answer(lines).failure, Some(Failure::Crash(_))));
    }
}

#[test]
fn an_answer_without_tokens_is_not_understood() {
    assert!(!fed(&[TURN, SAID, RESULT]).is_understood());
}

#[test]
fn only_new_records_count_and_cached_tokens_count_once() {
    let record = r#"{"type":"session.usage_record","data":{"usage":{"inputTokens":1000,"outputTokens":100,"cacheReadTokens":400}}}"#;
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("events.jsonl");
    fs::write(&log, format!("{record}\n")).unwrap();
    let mut usage = CopilotUsage::from_now_on(log.clone());
    fs::write(&log, format!("{record}\n{record}\n")).unwrap();
    usage.catch_up().unwrap();
    usage.catch_up().unwrap();
    assert_eq!(usage.spend.tokens, 740);
}

#[test]
fn the_agent_is_told_of_whole_programs() {
    let run = allowing(&["git add *", "A=1 sh x.sh | tee log"]);
    let patterns = ["git add *", "make *", "sh *", "tee *"].map(String::from);
    assert_eq!(
        permissions::shell_access(&run, crate::agent::Role::worker(&["make test".into()])),
        Some(ShellAccess::Only(patterns.into()))
    );
}

#[test]
fn a_wildcard_in_a_programs_name_is_refused() {
    assert!(permissions::meaning(&allowing(&["./scripts/*"])).is_err());
    assert!(permissions::meaning(&allowing(&["*", "git *"])).is_ok());
}
