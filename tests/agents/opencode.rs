//! The traps of the real `OpenCode`.

use serde_json::json;

use crate::support::agents::{OpenCode, Rig};
use crate::support::*;

const PERMISSIVE: &str = r#"{"permission": "allow", "agent": {"build": {"permission": "allow"}}}"#;

#[test]
fn a_projects_settings_do_not_widen_a_worker_and_a_denial_does_not_end_it() {
    let world = World::with_agents(&[&OpenCode]);
    world.write("opencode.json", PERMISSIVE);
    world.model.replies([
        bash("git status && touch made"),
        bash("echo x >made"),
        tool("write", json!({"filePath": "../made", "content": "x"})),
        tool("write", json!({"filePath": ".git/made", "content": "x"})),
        tool("write", json!({"filePath": "allowed", "content": "x"})),
        say(DONE),
    ]);
    let line = "ralph run Go --with opencode --completion-promise DONE --max-iterations 1";
    has(&world.sh(line).exits(0), "add: --allow 'touch made *'");
    let made = ["made", "../made", ".git/made", "allowed"].map(|file| world.exists(file));
    assert_eq!(made, [false, false, false, true]);
}

#[test]
fn a_projects_settings_give_a_reviewer_no_tools() {
    let world = World::with_agents(&[&OpenCode]);
    world.write("opencode.json", PERMISSIVE);
    world.model.replies([OpenCode.approval()]);
    let line = format!("ralph run Go --agent \"touch made; echo '{DONE}'\" --review-with opencode");
    world.sh(&line).exits(0);
    assert_eq!(world.model.turns()[0].tools(), ["glob", "grep", "read"]);
}

#[test]
fn max_cost_holds_for_a_model_without_prices() {
    let world = World::with_agents(&[&OpenCode]);
    world
        .model
        .script(|turn| bash(&format!("echo {}", turn.index)));
    let line = "ralph run Go --with opencode:rig/unpriced --max-cost 0.04";
    has(&world.sh(line).exits(4), "no prices");
    assert!(world.model.count() < 20);
}

#[test]
fn googles_limit_per_minute_is_waited_out() {
    let world = World::with_agents(&[&OpenCode]);
    let words = "You exceeded your current quota, please check your plan and billing details. \
                 Quota exceeded for metric: requests per minute. Please retry in 2s.";
    let limited = fail(429, "rate_limit_error", words);
    world
        .model
        .replies([limited, Reply::Slow(5, say(DONE).into())]);
    world
        .sh("ralph run Go --with opencode --completion-promise DONE")
        .exits(0);
}
