//! How `ralph run` reads the real Claude Code: late replies, background work and failures.

use jiff::Timestamp;
use serde_json::json;

use crate::support::*;

const SERVER: &str = "echo $$ > ../pid; exec sleep 600";
/// The options that put the hook of [`with_stop_hook`] in force.
const HOOKED: &str = "-- --settings ../hooks.json";

fn one_iteration(world: &World, options: &str) -> Ran {
    world.sh(&format!(
        "ralph run go --completion-promise DONE --max-iterations 1 {options}"
    ))
}

fn in_background(command: &str) -> Reply {
    let input = json!({"command": command, "description": "Get on", "run_in_background": true});
    tool("Bash", input)
}

/// A user whose own Stop hook makes the agent speak once more.
fn with_stop_hook() -> World {
    let world = World::with_host();
    let command = "test -f ../spoke || { touch ../spoke; echo Anything else? >&2; exit 2; }";
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": command}]}]});
    world.write("../hooks.json", &json!({"hooks": hooks}).to_string());
    world
}

#[test]
fn a_claim_outlasts_the_reply_to_a_stop_hook() {
    let world = with_stop_hook();
    world.model.replies([say(DONE), say("Nothing else.")]);
    one_iteration(&world, HOOKED).exits(0);
    assert_eq!(world.model.count(), 2);
}

#[test]
fn a_claim_that_is_taken_back_does_not_count() {
    let world = with_stop_hook();
    world
        .model
        .replies([say(DONE), say("Yes: it is not finished.")]);
    one_iteration(&world, HOOKED).exits(4);
}

#[test]
fn a_claim_that_more_work_follows_does_not_count() {
    let world = with_stop_hook();
    let write = json!({"file_path": world.project.join("more"), "content": ""});
    world.model.replies([
        say(DONE),
        tool("Write", write),
        say("I began the next part."),
    ]);
    one_iteration(&world, HOOKED).exits(4);
    assert!(world.exists("more"));
}

#[test]
fn giving_up_after_a_claim_is_giving_up() {
    let world = with_stop_hook();
    world
        .model
        .replies([say(DONE), say("<promise>BLOCKED</promise> No key.")]);
    has(&one_iteration(&world, HOOKED).exits(3), "No key.");
}

/// Runs an agent that claims while a background command runs, which then ends with this status.
fn claim_before_background_exit(status: u8) -> Ran {
    let world = World::with_host();
    let wait = "until [ -f ../claimed ]; do sleep 0.05; done";
    let look = json!({"file_path": world.root.join("claimed")});
    world.model.replies([
        in_background(&format!("{wait}; exit {status}")),
        say(DONE),
        tool("Read", look),
        say("The command has ended."),
    ]);
    let line = "run go --completion-promise DONE --max-iterations 1 -- --allowedTools Bash";
    let running = world.spawn("ralph", &line.split(' ').collect::<Vec<_>>());
    eventually("the agent claims", || {
        running.out().contains(&format!("| {DONE}"))
    });
    world.write("../claimed", "");
    let ran = running.wait();
    has(&ran.out, "The command has ended.");
    ran
}

#[test]
fn a_claim_outlasts_the_reply_to_a_background_command() {
    claim_before_background_exit(0).exits(0);
}

#[test]
fn a_claim_does_not_outlast_a_background_command_that_fails() {
    claim_before_background_exit(1).exits(4);
}

#[test]
fn a_background_command_is_waited_for_and_that_is_not_idleness() {
    let world = World::with_host();
    world.model.replies([
        in_background("sleep 12; touch ../tested"),
        say("I wait."),
        say(DONE),
    ]);
    one_iteration(&world, "--idle-timeout 10s -- --allowedTools Bash").exits(0);
    assert!(world.exists("../tested"));
}

#[test]
fn a_server_is_not_waited_for_after_a_claim() {
    let world = World::with_host();
    world.model.replies([in_background(SERVER), say(DONE)]);
    let line = "run go --completion-promise DONE -- --allowedTools Bash";
    let running = world.spawn("ralph", &line.split(' ').collect::<Vec<_>>());
    running
        .wait_at_most(std::time::Duration::from_mins(2))
        .exits(0);
    assert!(world.exists("../pid"));
    assert!(!world.alive("../pid"));
}

#[test]
fn an_interrupted_subagent_does_not_pass_for_success() {
    let world = World::with_host();
    let subagent = json!({"description": "Look", "prompt": "Look", "run_in_background": true});
    world.model.script(
        move |turn| match (turn.text().contains("[ralph]"), turn.step()) {
            (true, 0) if turn.index == 0 => tool("Agent", subagent.clone()),
            (true, _) => say(DONE),
            (false, _) => Reply::Hang,
        },
    );
    world
        .sh("ralph run go --completion-promise DONE --timeout 8s")
        .exits(0);
    world.is("done", 2);
    has(&world.model.turns().pop().unwrap().text(), "it timed out");
}

#[test]
fn the_agent_cannot_move_to_a_worktree_whatever_else_the_user_denies() {
    let world = World::with_host();
    let isolated = json!({"description": "Work", "prompt": "Work", "isolation": "worktree"});
    world.model.replies([
        tool("EnterWorktree", json!({})),
        tool("Agent", isolated),
        say(DONE),
    ]);
    let shown = one_iteration(&world, "-- --disallowedTools Write").exits(0);
    let turns = world.model.turns();
    assert!(turns[0].tools().contains(&"Edit"));
    assert!(!turns[0].tools().contains(&"Write"));
    has(&turns[2].news(), "denied");
    assert!(!world.exists(".claude/worktrees"));
    lacks(&shown, "--allowedTools");
}

#[cfg(target_os = "linux")]
#[test]
fn a_failure_to_start_ends_the_run_at_once_in_the_hosts_words() {
    let world = World::with_host();
    let sandbox = json!({"enabled": true, "failIfUnavailable": true});
    world.write("../sandbox.json", &json!({"sandbox": sandbox}).to_string());
    // Only `ralph` and `claude` are on this PATH, so the sandbox lacks its programs.
    let line = "PATH=${PATH%%:*} ralph run go -- --settings ../sandbox.json";
    has(&world.sh(line).exits(7), "Sandbox required but unavailable");
    has(&world.is("failed", 1), "Claude Code cannot start");
}

#[test]
fn an_unknown_option_ends_the_run_at_once_in_the_hosts_words() {
    let world = World::with_host();
    world.sh("ralph run go -- --nonsense").exits(7);
    has(&world.is("failed", 1), "unknown option '--nonsense'");
}

#[test]
fn an_account_that_must_be_verified_ends_the_run_at_once() {
    let world = World::with_host();
    world
        .model
        .replies([fail(403, "permission_error", "verification_required")]);
    world.sh("ralph run go").exits(7);
    let reason = world.is("failed", 1);
    has(&reason, "must be verified");
    has(&reason, "API Error: ");
}

#[test]
fn with_the_retry_watchdog_ralph_still_does_the_waiting() {
    let mut world = World::with_host().subscribed();
    world.env.insert("CLAUDE_CODE_RETRY_WATCHDOG", "1".into());
    world
        .model
        .replies([usage_limit(Timestamp::now().as_second() + 7200)]);
    let running = world.spawn("ralph", &["run", "go"]);
    eventually("it waits", || world.status()["state"] == "waiting");
    world.ralph(&["cancel"]).exits(0);
    has(
        &running.wait().exits(130),
        "waiting for a usage limit to reset",
    );
    assert_eq!(world.model.count(), 1);
}

#[test]
fn a_refusal_blocks_its_task_alone() {
    let world = World::with_host();
    world.write("PLAN.md", "- [ ] Forbidden thing\n- [ ] Harmless thing\n");
    world.commit();
    let refusal = Reply::Block(json!({"type": "text", "text": "No.", "stop_reason": "refusal"}));
    world.model.script(move |turn| {
        if !turn.text().contains("Harmless thing") {
            return refusal.clone();
        }
        match turn.step() {
            0 => bash("touch made"),
            _ => say(DONE),
        }
    });
    let line = "ralph run --plan PLAN.md -- --allowedTools Bash";
    has(&world.sh(line).exits(3), "safeguards");
    has(&world.read("PLAN.md"), "[x] Harmless thing");
    lacks(&world.read("PLAN.md"), "[x] Forbidden thing");
    assert_eq!(world.journal("iteration").len(), 2);
}

#[test]
fn the_next_agent_is_told_of_a_background_command_that_was_ended() {
    let world = World::with_host();
    let replies = [in_background(SERVER), say("I wait."), say(DONE)];
    world.model.replies(replies);
    let line = "ralph run go --completion-promise DONE --timeout 8s -- --allowedTools Bash";
    world.sh(line).exits(0);
    assert!(!world.alive("../pid"));
    has(&world.model.turns()[2].text(), SERVER);
}

#[test]
fn without_a_subreaper_a_server_from_the_shell_tool_ends_with_its_iteration() {
    let mut world = World::with_host();
    world.play_macos();
    let server = "nohup sleep 600 >/dev/null 2>&1 & echo $! > server";
    world.model.replies([bash(server), say(DONE)]);
    let run = "ralph run Go --completion-promise DONE --permissions edits -- --allowedTools Bash";
    world.sh(run).exits(0);
    assert!(!world.alive("server"));
}
