//! `ralph hook` with events that the real host cannot be made to send.

use std::fmt::Write;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

fn looping(options: &str) -> World {
    let world = World::new();
    let reply = world.slash("ralph-loop", &format!("go --max-stall 0 {options}"));
    has(told(&reply), "started");
    world
}

/// The message of a reply that lets the session stop.
#[track_caller]
fn told(reply: &Value) -> &str {
    assert_eq!(reply["decision"], Value::Null, "{reply}");
    let message = reply["systemMessage"].as_str();
    message.unwrap_or_else(|| panic!("{reply}"))
}

/// The prompt of a reply that blocks a stop.
#[track_caller]
fn prompt_of(reply: &Value) -> &str {
    assert_eq!(reply["decision"], "block", "{reply}");
    reply["reason"].as_str().unwrap()
}

/// Runs ralph with this on its stdin, which need not be an event.
fn fed(world: &World, arguments: &[&str], input: &str) -> Value {
    let command = world.command("ralph", arguments);
    Running::start(command, input.as_bytes()).wait().json()
}

fn append(world: &World, text: &str) {
    world.write("../s1.jsonl", &(world.read("../s1.jsonl") + text));
}

fn usage(id: &str, output: u32) -> String {
    let usage =
        json!({"input_tokens": 10, "cache_read_input_tokens": 1000, "output_tokens": output});
    let line = json!({"type": "assistant", "message": {"id": id, "usage": usage}});
    format!("{line}\n")
}

fn user_message(text: &str) -> String {
    let line = json!({"type": "user", "message": {"content": text}});
    format!("{line}\n")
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
    let other_plugins = json!({"command_name": "ralph-loop:ralph-loop"});
    assert_eq!(
        world.hook("UserPromptExpansion", other_plugins),
        Value::Null
    );
    assert!(!world.exists("../state"));
}

#[test]
fn the_next_prompt_is_the_prompt_and_a_few_lines() {
    let reply = looping("--completion-promise DONE").stop("Hm.");
    let reason = "go\n\n[ralph] Iteration 2 of 30.\n\
        Only when the whole job is finished, end your final message with \
        <promise>DONE</promise> alone on its line. Never say it to escape the loop.\n\
        If you cannot go on without a person, write <promise>BLOCKED</promise> on a line \
        of its own, and then why.";
    assert_eq!(prompt_of(&reply), reason);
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
        let reply = fed(&world, &["hook", "--surplus"], &input);
        has(told(&reply), cause);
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
    assert_eq!(fed(&world, &["hook"], &event)["decision"], "block");
}

#[test]
fn a_prompt_of_one_mebibyte_is_fine() {
    let world = World::new();
    let prompt = "a \"b ".repeat(1 << 18) + "c";
    world.slash("ralph-loop", &prompt);
    assert!(prompt_of(&world.stop("Hm.")).starts_with(&prompt));
}

#[test]
fn a_prompt_file_too_long_for_the_first_message_is_pointed_to() {
    let world = World::new();
    world.write("long.md", &"word ".repeat(3000));
    let reply = world.slash("ralph-loop", "--prompt-file long.md");
    let brief = reply["hookSpecificOutput"]["additionalContext"].to_string();
    assert!(brief.len() < 2000, "{brief}");
    has(&brief, "project/long.md. Read all of it");
}

#[test]
fn damaged_files_are_kept_aside_and_the_loop_goes_on_from_its_journal() {
    let world = looping("");
    world.stop("Hm.");
    std::fs::write(world.loop_dir().join("state.json"), "{\"format\":1,\"sta").unwrap();
    prompt_of(&world.stop("Hm."));
    has(&world.ralph(&["log"]).exits(0), "state.json.damaged-");
    world.is("running", 3);
    world.write("../state/sessions/s1.json", "junk");
    has(told(&world.stop("Hm.")), "s1.json.damaged-");
    let kept = world.sh("cat ../state/sessions/*.damaged-* ../state/loops/*/*.damaged-*");
    assert_eq!(kept.out, "junk{\"format\":1,\"sta");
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
}

#[test]
fn a_full_disk_never_blocks() {
    let world = looping("");
    let event = json!({"hook_event_name": "Stop", "session_id": "s1"});
    let with_no_room = format!("(trap '' XFSZ; ulimit -f 0; echo '{event}' | ralph hook) | cat");
    has(told(&world.sh(&with_no_room).json()), "cannot write");
    world.is("running", 1);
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
    let world = looping("--max-iterations 0");
    let mut random = fastrand::Rng::with_seed(1);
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
    assert!(numbers.len() > answered, "{numbers:?}");
    let in_order: Vec<_> = (1..=numbers.len() as u64).collect();
    assert_eq!(numbers, in_order);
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
    assert_eq!(world.journal("iteration").len(), blocks);
    assert_eq!(world.status()["state"], "cancelled");
    assert_eq!(world.stop("Hm."), Value::Null);
}

#[test]
fn the_transcript_is_read_once_and_what_does_not_parse_is_skipped() {
    let world = World::new();
    let cancel =
        json!({"type": "queue-operation", "operation": "enqueue", "content": "/cancel-ralph"});
    append(&world, &usage("old", 5000));
    append(&world, &format!("{cancel}\n"));
    world.slash("ralph-loop", "go --max-stall 0");
    let last = usage("c", 1);
    append(&world, &usage("a", 1));
    append(&world, &usage("a", 90));
    append(&world, "junk\n");
    append(&world, &("x".repeat(5 << 20) + "\n"));
    append(&world, &last[..20]);
    world.write("../s1/subagents/agent-1.jsonl", &usage("b", 0));
    world.stop("Hm.");
    assert_eq!(world.status()["tokens"], 200 + 110);
    append(&world, &last[20..]);
    world.stop("Hm.");
    std::fs::remove_file(world.root.join("s1.jsonl")).unwrap();
    assert_eq!(world.stop("Hm.")["decision"], "block");
    assert_eq!(world.status()["tokens"], 310 + 111);
}

#[test]
fn a_second_loop_ends_the_first_and_says_so() {
    let world = looping("");
    let first = world.id();
    has(
        told(&world.slash("ralph-loop", "again")),
        &format!("{first}: cancelled at iteration 1: replaced by"),
    );
    assert!(prompt_of(&world.stop("Hm.")).starts_with("again"));
}

#[test]
fn start_needs_a_session() {
    let world = looping("");
    has(&world.ralph(&["start", "x"]).exits(2), "no session");
}

#[test]
fn cancel_does_not_guess() {
    let mut world = looping("");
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
        let subagent = json!({"id": id.to_string(), "type": "subagent", "status": "running"});
        world.hook("Stop", json!({"background_tasks": [subagent]}));
        write!(states, "{} ", world.status()["state"].as_str().unwrap()).unwrap();
    }
    assert_eq!(states, "waiting ".repeat(10) + "limit ");
}

#[test]
fn the_stop_hook_has_the_timeout_that_the_code_assumes() {
    let hooks: Value = source("hooks/hooks.json").parse().unwrap();
    assert_eq!(
        hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"],
        ralph::session::HOOK_TIMEOUT.as_secs()
    );
}

#[test]
fn the_plugin_has_the_crates_version() {
    let plugin: Value = source(".claude-plugin/plugin.json").parse().unwrap();
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn an_interruption_written_ahead_of_the_loops_command_is_not_the_loops() {
    let world = looping("");
    let escape = user_message("[Request interrupted by user for tool use]");
    let command = user_message("<command-message>ralph:ralph-loop</command-message>");
    append(&world, &escape);
    append(&world, &command);
    world.is("running", 1);
    append(&world, &escape);
    world.is("interrupted", 1);
}

#[test]
fn a_queued_cancel_with_an_id_ends_only_the_loop_that_it_names() {
    let world = looping("");
    let other = if world.id().starts_with('a') {
        "b"
    } else {
        "a"
    };
    for (id, state) in [(other, "running"), (&world.id()[..4], "cancelled")] {
        let typed = format!("/cancel-ralph {id}");
        let queued = json!({"type": "queue-operation", "operation": "enqueue", "content": typed});
        append(&world, &format!("{queued}\n"));
        world.stop("Hm.");
        assert_eq!(world.status()["state"], state);
    }
}
