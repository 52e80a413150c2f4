use std::path::Path;

use jiff::Timestamp;

use super::stream::OpenCodeStream;
use super::{config, permissions};
use crate::agent::allowance::Allowance;
use crate::agent::{Answer, Decoder, Exit, Phase, Role};
use crate::judge::failure::Failure;
use crate::settings::RunSettings;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;
const START: &str = r#"{"type":"step_start","sessionID":"ses_1"}"#;
const TEXT: &str = r#"{"type":"text","part":{"text":"Done."}}"#;
const STOP: &str = r#"{"type":"step_finish","part":{"reason":"stop","cost":0.5,"tokens":{"input":10,"output":2,"reasoning":1,"cache":{"read":100}}}}"#;
const DENIED: &str = r#"{"type":"tool_use","part":{"tool":"bash","state":{"input":{"command":"ls && make docs"},"error":"The user has specified a rule"}}}"#;

fn answer(lines: &[&str]) -> Answer {
    let mut stream = Box::new(OpenCodeStream::new(Some(Allowance::default()), true));
    stream.feed(format!("{}\n", lines.join("\n")).as_bytes(), NOW);
    stream.finish(Exit {
        code: Some(0),
        stderr: String::new(),
        ended_for: None,
        at: NOW,
    })
}

#[test]
fn the_last_step_is_the_answer() {
    let answer = answer(&[START, TEXT, STOP]);
    assert_eq!(answer.failure, None);
    assert_eq!(answer.message, "Done.");
    assert_eq!(answer.spend.tokens, 23);
    assert_eq!(answer.spend.show_cost(), "$0.50");
    assert_eq!(
        answer.conversation.unwrap().open,
        "opencode --session ses_1"
    );
}

#[test]
fn an_exit_in_the_middle_of_the_work_is_no_answer() {
    for lines in [
        &[START, TEXT][..],
        &[START, TEXT, DENIED, STOP],
        &[START, TEXT, STOP, START],
    ] {
        assert!(matches!(answer(lines).failure, Some(Failure::Crash(_))));
    }
}

#[test]
fn a_model_without_prices_is_charged_by_estimate() {
    let answer = answer(&[START, TEXT, &STOP.replace("0.5", "0")]);
    assert!(answer.spend.charged() > 0.0);
    assert_eq!(answer.notices.len(), 1);
}

#[test]
fn a_denied_command_names_the_option_for_it() {
    let answer = answer(&[START, DENIED]);
    assert_eq!(answer.denied_calls, ["ls && make docs"]);
    assert_eq!(answer.denied, ["--allow 'make docs *'"]);
}

#[test]
fn only_a_long_wait_is_a_usage_limit() {
    let mut stream = OpenCodeStream::default();
    stream.feed_stderr(b"{\"type\":\"retry\",\"next\":30000}\n", NOW);
    assert_eq!(stream.phase(), Phase::Working);
    stream.feed_stderr(b"{\"type\":\"retry\",\"next\":7200000}\n", NOW);
    let reset = Timestamp::from_second(7200).unwrap();
    assert_eq!(stream.phase(), Phase::Limited(reset));
}

#[test]
fn the_settings_keep_the_order_of_the_users_rules_and_of_ralphs() {
    let users = serde_json::from_str(r#"{"permission":{"z":"deny","a":"allow"}}"#).unwrap();
    let checks = ["!x".into()];
    let rules = permissions::rules(Role::worker(&checks), &RunSettings::default());
    let content = config::content(users, "ralph", &rules, Path::new("p"));
    assert!(content.contains(r#""permission":{"z":"deny","a":"allow"}"#));
    assert!(content.contains(r#""bash":{"*":"deny","cd *":"allow""#));
}
