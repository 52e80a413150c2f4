//! `ralph hook` with events that the real host cannot be made to send.

use std::fmt::Write;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

fn looping(options: &str) -> World {
    let world = World::new();
    let reply = world.slash("ralph-loop", &format!("go --max-stall 0 {options}"));
    has(
        reply["systemMessage"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}")),
        "started",
    );
    world
}

/// The message of a reply that lets the session stop.
#[track_caller]
fn told(reply: &Value) -> &str {
    assert_eq!(reply["decision"], Value::Null, "{reply}");
    reply["systemMessage"].as_str().unwrap()
}

fn append(world: &World, text: &str) {
    world.write("../s1.jsonl", &(world.read("../s1.jsonl") + text));
}

fn usage(id: &str, output: u32) -> String {
    let usage =
        json!({"input_tokens": 10, "cache_read_input_tokens": 1000, "output_tokens": output});
    format!(
        "{}\n",
        json!({"type": "assistant", "message": {"id": id, "usage": usage}})
    )
}

#[test]
fn with_no_loop_the_hook_prints_and_writes_nothing() {
    let world = World::new();
    for event in [
        "Stop",
        "PostToolBatch",
        "UserPromptSubmit",
        "StopFailure",
        "SessionEnd",
        "SessionStart",
    ] {
        assert_eq!(world.hook(event, json!({})), Value::Null);
    }
    assert_eq!(
        world.hook(
            "UserPromptExpansion",
            json!({"command_name": "ralph-loop:ralph-loop"})
        ),
        Value::Null
    );
    assert!(!world.exists("../state"));
}

#[test]
fn the_next_prompt_is_the_prompt_and_a_few_lines() {
    let reply = looping("--completion-promise DONE").stop("Hm.");
    let reason = "go\n\n[ralph] Iteration 2 of 30.\n\
        Only when the whole job is finished, end your final message with <promise>DONE</promise> alone on its line. Never say it to escape the loop.\n\
        If you cannot go on without a person, write <promise>BLOCKED</promise> on a line of its own, and then why.";
    assert_eq!(
        (&reply["decision"], &reply["reason"]),
        (&json!("block"), &json!(reason))
    );
}

#[test]
fn bad_events_get_a_message_and_change_nothing() {
    let world = looping("");
    let event = |session: &str, name: &str| {
        json!({"hook_event_name": name, "session_id": session}).to_string()
    };
    for (input, cause) in [
        (String::new(), "not the JSON"),
        (event("s1", "Stop")[..30].into(), "not the JSON"),
        ("[".repeat(1 << 20), "not the JSON"),
        (" ".repeat(65 << 20), "over 64 MiB"),
        (event("s1", "Novel"), "\"Novel\" is unknown"),
        (event("../x", "Stop"), "\"../x\" is not a session id"),
    ] {
        has(
            told(
                &Running::start(
                    world.command("ralph", &["hook", "--surplus"]),
                    input.as_bytes(),
                )
                .wait()
                .json(),
            ),
            cause,
        );
    }
    world.is("running", 1);
}

#[test]
fn deep_nesting_and_half_an_emoji_are_no_obstacle() {
    let world = looping("");
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let event = format!(
        r#"{{"hook_event_name":"Stop","session_id":"s1","x":{deep},"last_assistant_message":"\ud83d"}}"#
    );
    assert_eq!(
        Running::start(world.command("ralph", &["hook"]), event.as_bytes())
            .wait()
            .json()["decision"],
        "block"
    );
}

#[test]
fn a_prompt_of_one_mebibyte_is_fine() {
    let (world, prompt) = (World::new(), "a \"b ".repeat(1 << 18) + "c");
    world.slash("ralph-loop", &prompt);
    assert!(
        world.stop("Hm.")["reason"]
            .as_str()
            .unwrap()
            .starts_with(&prompt)
    );
}

#[test]
fn a_prompt_file_too_long_for_the_first_message_is_pointed_to() {
    let world = World::new();
    world.write("long.md", &"word ".repeat(3000));
    let brief =
        world.slash("ralph-loop", "--prompt-file long.md")["hookSpecificOutput"]["additionalContext"].to_string();
    assert!(
        brief.len() < 2000 && brief.contains("project/long.md. Read all of it"),
        "{brief}"
    );
}

#[test]
fn damaged_files_are_kept_aside_and_the_loop_can_be_resumed() {
    let world = looping("");
    world.stop("Hm.");
    std::fs::write(world.loop_dir().join("state.json"), "{\"format\":1,\"sta").unwrap();
    has(told(&world.stop("Hm.")), "state.json.damaged-");
    world.is("failed", 2);
    world.slash("ralph-resume", "");
    world.is("running", 2);
    world.write("../state/sessions/s1.json", "junk");
    has(told(&world.stop("Hm.")), "s1.json.damaged-");
    assert_eq!(
        world
            .sh("cat ../state/sessions/*.damaged-* ../state/loops/*/*.damaged-*")
            .out,
        "junk{\"format\":1,\"sta"
    );
}

#[test]
fn a_file_of_a_newer_version_is_left_alone() {
    let world = looping("");
    for file in [
        world.loop_dir().join("state.json"),
        world.root.join("state/sessions/s1.json"),
    ] {
        std::fs::write(&file, r#"{"format":99}"#).unwrap();
        has(told(&world.stop("Hm.")), "newer ralph");
        assert_eq!(std::fs::read_to_string(file).unwrap(), r#"{"format":99}"#);
    }
}

#[test]
fn a_counter_that_cannot_be_saved_never_blocks() {
    let world = looping("");
    std::fs::create_dir(world.loop_dir().join("state.new")).unwrap();
    has(told(&world.stop("Hm.")), "cannot write");
    has(&world.is("failed", 2), "cannot write");
    // With no room for a single byte, as on a full disk.
    let full = looping("");
    let event = json!({"hook_event_name": "Stop", "session_id": "s1"});
    has(
        told(
            &full
                .sh(&format!(
                    "(trap '' XFSZ; ulimit -f 0; echo '{event}' | ralph hook) | cat"
                ))
                .json(),
        ),
        "cannot write",
    );
    full.is("running", 1);
}

#[test]
fn state_is_its_owners_alone() {
    let world = looping("");
    for folder in [world.root.join("state"), world.loop_dir()] {
        assert_eq!(
            folder.metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
    }
}

#[test]
fn killed_hooks_lose_and_repeat_no_iteration() {
    let (world, mut random) = (looping("--max-iterations 0"), fastrand::Rng::with_seed(1));
    let mut answered = 0;
    for _ in 0..150 {
        let mut hook = world.send("Stop", json!({}));
        std::thread::sleep(Duration::from_micros(random.u64(0..12_000)));
        hook.child.kill().unwrap();
        answered += usize::from(hook.wait().out.contains("block"));
    }
    assert_eq!(world.stop("Hm.")["decision"], "block");
    let numbers: Vec<_> = world
        .journal("iteration")
        .iter()
        .map(|entry| entry["iteration"].as_u64().unwrap())
        .collect();
    assert!(
        numbers.len() > answered && numbers.iter().copied().eq(1..=numbers.len() as u64),
        "{numbers:?}"
    );
    assert_eq!(world.status()["iteration"], numbers.len() + 1);
}

#[test]
fn a_cancel_wins_a_race_with_fifty_hooks() {
    let world = looping("--max-iterations 0");
    let mut hooks: Vec<_> = (0..25).map(|_| world.send("Stop", json!({}))).collect();
    let cancel = world.spawn("ralph", &["cancel"]);
    hooks.extend((0..25).map(|_| world.send("Stop", json!({}))));
    let blocks = hooks
        .into_iter()
        .map(|hook| hook.wait().exits(0))
        .filter(|reply| reply.contains("\"block\""))
        .count();
    has(
        &cancel.wait().exits(0),
        &format!("cancelled at iteration {}", blocks + 1),
    );
    assert_eq!(
        (world.journal("iteration").len(), &world.status()["state"]),
        (blocks, &json!("cancelled"))
    );
    assert_eq!(world.stop("Hm."), Value::Null);
}

#[test]
fn the_transcript_is_read_once_and_what_does_not_parse_is_skipped() {
    let world = World::new();
    append(
        &world,
        &(usage("old", 5000)
            + "{\"type\":\"queue-operation\",\"operation\":\"enqueue\",\"content\":\"/cancel-ralph\"}\n"),
    );
    world.slash("ralph-loop", "go --max-stall 0");
    let last = usage("c", 1);
    append(
        &world,
        &format!(
            "{}{}junk\n{}\n{}",
            usage("a", 1),
            usage("a", 90),
            "x".repeat(5 << 20),
            &last[..20]
        ),
    );
    world.write("../s1/subagents/agent-1.jsonl", &usage("b", 0));
    world.stop("Hm.");
    assert_eq!(world.status()["tokens"], 200 + 110);
    append(&world, &last[20..]);
    world.stop("Hm.");
    std::fs::remove_file(world.root.join("s1.jsonl")).unwrap();
    assert_eq!(
        (&world.stop("Hm.")["decision"], &world.status()["tokens"]),
        (&json!("block"), &json!(310 + 111))
    );
}

#[test]
fn a_second_loop_ends_the_first_and_says_so() {
    let world = looping("");
    let first = world.id();
    has(
        told(&world.slash("ralph-loop", "again")),
        &format!("{first}: cancelled at iteration 1: replaced by"),
    );
    assert!(
        world.stop("Hm.")["reason"]
            .as_str()
            .unwrap()
            .starts_with("again")
    );
}

#[test]
fn cancel_does_not_guess_and_start_needs_a_session() {
    let mut world = looping("");
    has(&world.ralph(&["start", "x"]).exits(2), "no session");
    world.ralph(&["start", "--session", "s2", "other"]).exits(0);
    has(&world.ralph(&["cancel"]).exits(2), "several loops");
    world.env.insert("CLAUDE_CODE_SESSION_ID", "s3".into());
    has(&world.ralph(&["cancel"]).exits(0), "no loop to cancel");
    world.ralph(&["cancel", "--session", "s2"]).exits(0);
    assert_eq!(world.stop("Hm.")["decision"], "block");
}

#[test]
fn a_resume_keeps_the_counters_and_wants_a_higher_limit() {
    let world = looping("--max-iterations 1");
    has(told(&world.stop("Hm.")), "--max-iterations 2");
    has(&world.ralph(&["resume"]).exits(2), "type /ralph-resume");
    has(
        world.slash("ralph-resume", "")["reason"].as_str().unwrap(),
        "higher",
    );
    world.slash("ralph-resume", "--max-iterations=2");
    world.stop("Hm.");
    world.is("limit", 2);
}

#[test]
fn a_note_reaches_the_next_prompt_once() {
    let world = looping("");
    world.ralph(&["note", "Use", "tabs"]).exits(0);
    has(
        &world.stop("Hm.").to_string(),
        "A note from the user: Use tabs",
    );
    lacks(&world.stop("Hm.").to_string(), "Use tabs");
}

#[test]
fn an_agent_cannot_wait_for_new_subagents_for_ever() {
    let world = looping("--max-iterations 1");
    let mut states = String::new();
    for id in 0..11 {
        world.hook(
            "Stop",
            json!({"background_tasks": [{"id": id.to_string(), "type": "subagent", "status": "running"}]}),
        );
        write!(states, "{} ", world.status()["state"].as_str().unwrap()).unwrap();
    }
    assert_eq!(states, "waiting ".repeat(10) + "limit ");
}

#[test]
fn the_manifests_agree_with_the_code() {
    let (hooks, plugin): (Value, Value) = (
        source("hooks/hooks.json").parse().unwrap(),
        source(".claude-plugin/plugin.json").parse().unwrap(),
    );
    assert_eq!(
        hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"],
        ralph::session::HOOK_TIMEOUT.as_secs()
    );
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
    has(
        &source("plugin/ralph"),
        &format!("\nversion={}\n", env!("CARGO_PKG_VERSION")),
    );
}

#[test]
fn an_interruption_written_ahead_of_the_loops_command_is_not_the_loops() {
    let world = looping("");
    let said = |text: &str| {
        format!(
            "{}\n",
            json!({"type": "user", "message": {"content": text}})
        )
    };
    let escape = said("[Request interrupted by user for tool use]");
    append(&world, &escape);
    append(
        &world,
        &said("<command-message>ralph:ralph-loop</command-message>"),
    );
    world.is("running", 1);
    append(&world, &escape);
    world.is("interrupted", 1);
}
