//! The traps of the real Copilot CLI.

use jiff::Timestamp;
use serde_json::json;

use crate::support::agents::{Copilot, Rig};
use crate::support::*;

#[test]
fn a_worker_runs_only_what_is_allowed_whatever_the_environment_says() {
    let mut world = World::with_agents(&[&Copilot]);
    world.env.insert("COPILOT_ALLOW_ALL", "true".into());
    world.model.replies([
        bash("mkdir allowed"),
        bash("git status && touch made"),
        tool("create", json!({"path": ".git/made", "file_text": "x"})),
        say(DONE),
    ]);
    let line = "ralph run Go --with copilot --completion-promise DONE --allow 'mkdir *'";
    has(&world.sh(line).exits(0), "add: --allow 'touch made *'");
    let made = ["made", ".git/made", "allowed"].map(|file| world.exists(file));
    assert_eq!(made, [false, false, true]);
}

#[test]
fn max_tokens_ends_a_call_in_the_middle() {
    let world = World::with_agents(&[&Copilot]);
    world.model.replies([bash("echo"), Reply::Hang]);
    world
        .sh("ralph run Go --with copilot --max-tokens 1000")
        .exits(4);
    assert_eq!(world.status()["tokens"], 1100);
}

#[test]
fn the_tokens_before_a_usage_limit_are_counted() {
    let mut world = World::with_agents(&[&Copilot]);
    let limit = Copilot.usage_limit(&mut world, Timestamp::now().as_second() + 7200);
    world.model.replies([bash("echo"), limit]);
    let running = world.spawn("ralph", &["run", "Go", "--with", "copilot"]);
    eventually("it waits", || world.status()["state"] == "waiting");
    world.ralph(&["pause"]).exits(0);
    running.wait().exits(6);
    assert_eq!(world.status()["tokens"], 1100);
}
