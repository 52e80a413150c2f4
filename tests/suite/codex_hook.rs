//! `ralph hook --with codex`, fed events, and its installation.

use serde_json::{Value, json};

use crate::support::*;

const HOOKS: &str = "../home/.codex/hooks.json";
const INSTALL: [&str; 3] = ["install", "--with", "codex"];

/// An event of the turn `t1`, unless the fields name another.
fn hook(world: &World, name: &str, fields: &Value) -> Value {
    let mut event = json!({"hook_event_name": name, "session_id": "s1", "turn_id": "t1",
        "cwd": world.project, "transcript_path": world.root.join("rollout.jsonl")});
    for (name, value) in fields.as_object().unwrap() {
        event[name] = value.clone();
    }
    let command = world.command("ralph", &["hook", "--with", "codex"]);
    let out = Running::start(command, event.to_string().as_bytes())
        .wait()
        .exits(0);
    serde_json::from_str(&out).unwrap_or_default()
}

fn typed(world: &World, prompt: &str) -> Value {
    hook(world, "UserPromptSubmit", &json!({"prompt": prompt}))
}

fn stop(world: &World, message: &str) -> Value {
    hook(world, "Stop", &json!({"last_assistant_message": message}))
}

fn looping() -> World {
    let world = World::new();
    let reply = typed(&world, "$ralph-loop Work --completion-promise DONE");
    has(
        reply["systemMessage"].as_str().unwrap(),
        "$cancel-ralph ends it",
    );
    world
}

#[test]
fn the_end_of_a_loop_has_only_a_field_that_codex_knows() {
    let world = looping();
    let reply = stop(&world, "&lt;promise&gt;DONE&lt;/promise&gt;");
    let fields: Vec<_> = reply.as_object().unwrap().keys().collect();
    assert_eq!(fields, ["systemMessage"]);
    world.is("done", 1);
}

#[test]
fn a_prompt_that_codex_would_cut_is_pointed_to() {
    let world = World::new();
    let prompt = "語".repeat(4000);
    typed(
        &world,
        &format!("$ralph-loop {prompt} --completion-promise DONE"),
    );
    let reply = stop(&world, "Not yet.");
    let reason = reply["reason"].as_str().unwrap();
    assert!(reason.len() < 10_000);
    has(reason, "output/prompt.md");
    has(reason, DONE);
    assert_eq!(
        world.read(world.loop_dir().join("output/prompt.md").to_str().unwrap()),
        prompt
    );
}

#[test]
fn a_look_at_the_status_does_not_end_the_loops_turn() {
    let world = looping();
    let reply = typed(&world, "$ralph-status");
    has(reply["systemMessage"].as_str().unwrap(), "running");
    assert_eq!(reply["continue"], Value::Null);
    assert_eq!(reply["decision"], Value::Null);
}

#[test]
fn a_cancel_ends_the_turn() {
    let world = looping();
    assert_eq!(typed(&world, "$cancel-ralph ")["continue"], false);
    has(&world.is("cancelled", 1), "$cancel-ralph");
}

#[test]
fn a_subagents_prompt_cannot_cancel() {
    let world = looping();
    hook(
        &world,
        "UserPromptSubmit",
        &json!({"prompt": "$cancel-ralph", "agent_id": "a"}),
    );
    world.is("running", 1);
}

#[test]
fn an_api_error_is_the_cause_even_once_a_person_has_typed_again() {
    let world = looping();
    let end = json!({"type": "task_complete", "turn_id": "t1", "error": {"message": "No credit"}});
    let failed = json!({"type": "event_msg", "payload": end});
    let next = json!({"type": "event_msg", "payload": {"type": "task_started", "turn_id": "t2"}});
    world.write("../rollout.jsonl", &format!("{failed}\n{next}\n"));
    assert_eq!(world.is("failed", 1), "API error: No credit");
    hook(
        &world,
        "UserPromptSubmit",
        &json!({"prompt": "Why?", "turn_id": "t2"}),
    );
    assert_eq!(world.journal("ended")[0]["reason"], "API error: No credit");
}

#[test]
fn hints_are_for_the_host_that_last_had_the_loop() {
    let world = looping();
    hook(&world, "Interrupt", &json!({}));
    has(&world.ralph(&["report"]).out, "$ralph-resume");
    has(&world.ralph(&["resume"]).err, "in Codex");
    world.slash("ralph-resume", "");
    world.hook("SessionEnd", json!({}));
    has(&world.ralph(&["report"]).out, "/ralph-resume");
}

#[test]
fn inside_a_run_the_hook_does_nothing() {
    let mut world = World::new();
    world.env.insert("RALPH_LOOP_ID", "abc".into());
    assert_eq!(typed(&world, "$ralph-loop Work"), Value::Null);
    assert_eq!(world.status(), Value::Null);
}

#[test]
fn a_plugins_hook_without_its_arguments_blocks_nothing() {
    let world = World::new();
    assert_eq!(
        world.sh("echo {} | CLAUDE_PLUGIN_ROOT=/p ralph").exits(0),
        ""
    );
}

#[test]
fn no_agents_shell_may_steer_a_loop() {
    let world = looping();
    for mark in [
        "CODEX_THREAD_ID",
        "COPILOT_AGENT_SESSION_ID",
        "GEMINI_CLI",
        "OPENCODE",
    ] {
        has(
            &world.sh(&format!("{mark}=1 ralph skip T1")).err,
            "an agent's shell may not",
        );
    }
}

#[test]
fn a_persons_own_hooks_and_skills_outlast_install_and_uninstall() {
    let world = World::new();
    let own = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}});
    let skill = "../home/.codex/skills/ralph-plan/SKILL.md";
    world.write(HOOKS, &format!("\u{feff}{own}\r\n"));
    world.write(skill, "Mine.");
    has(&world.ralph(&INSTALL).exits(0), "Hooks need review");
    let once = world.read(HOOKS);
    world.ralph(&INSTALL).exits(0);
    assert_eq!(world.read(HOOKS), once);
    assert_eq!(
        once.parse::<Value>().unwrap()["hooks"]["Stop"][0],
        own["hooks"]["Stop"][0]
    );
    world.ralph(&["uninstall"]).exits(0);
    assert_eq!(world.read(HOOKS).parse::<Value>().unwrap(), own);
    assert_eq!(world.read(skill), "Mine.");
    assert!(!world.exists("../home/.codex/skills/ralph-loop"));
}

#[test]
fn a_hooks_file_that_cannot_be_read_is_left_alone() {
    let world = World::new();
    for broken in ["{\"hooks\": ", "[]", r#"{"hooks": {"Stop": 1}}"#] {
        world.write(HOOKS, broken);
        has(&world.ralph(&INSTALL).err, "hint: correct it");
        assert_eq!(world.read(HOOKS), broken);
    }
}

#[test]
fn doctor_is_content_with_codex_alone() {
    let world = World::new();
    world.script("../bin/codex", "echo codex-cli 9.9.9");
    let findings = world.ralph(&["doctor"]).exits(0);
    has(&findings, "codex-cli 9.9.9; tested with");
    lacks(&findings, "Claude");
}
