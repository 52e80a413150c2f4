//! The traps of `codex exec`, in the real Codex.

use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;
use serde_json::json;

use crate::support::agents::{Codex, Rig};
use crate::support::*;

fn run(world: &World, options: &str) -> Ran {
    world.sh(&format!(
        "ralph run Go --with codex --completion-promise DONE {options}"
    ))
}

/// Scripts a model that waits for one subagent, and then says that it is done: four requests.
pub fn delegate_then_claim(world: &World) {
    let task = json!({"task_name": "helper", "message": "Help.", "fork_turns": "none"});
    let step = AtomicUsize::new(0);
    world.model.script(move |turn| {
        if !turn.text().contains("<promise>") {
            return say("Helped.");
        }
        match step.fetch_add(1, Ordering::Relaxed) {
            0 => tool("collaboration.spawn_agent", task.clone()),
            1 => tool("collaboration.wait_agent", json!({"timeout_ms": 30_000})),
            _ => say(DONE),
        }
    });
}

#[test]
fn the_token_limit_holds_in_mid_turn_wherever_codex_has_its_home() {
    let mut world = World::with_agents(&[&Codex]);
    world.sh("mv ../home/.codex ../elsewhere").exits(0);
    let home = world.root.join("elsewhere").display().to_string();
    world.env.insert("CODEX_HOME", home);
    world.model.replies([bash("true"), bash("sleep 600")]);
    has(&run(&world, "--max-tokens 2000").exits(4), "--max-tokens");
    assert_eq!(world.status()["tokens"], 2200);
}

#[test]
fn a_conversation_goes_on_after_a_usage_limit_and_its_tokens_count_once() {
    let world = World::with_agents(&[&Codex]);
    world.model.script(|turn| match turn.index {
        0 => bash("echo remembered"),
        1 => Reply::Raw {
            status: 429,
            body: json!({"error": {"type": "usage_limit_reached"}}),
            headers: Codex::quota(100, Timestamp::now().as_second() + 4),
        },
        2 => bash("touch made; git add made"),
        _ => say(DONE),
    });
    run(&world, "--verify 'test -f made'").exits(0);
    let last = world.model.turns().pop().unwrap();
    has(&last.text(), "remembered");
    has(&last.news(), "Read-only file system");
    assert_eq!(world.status()["tokens"], 3300);
}

#[test]
fn the_tokens_of_a_subagent_count() {
    let world = World::with_agents(&[&Codex]);
    delegate_then_claim(&world);
    run(&world, "").exits(0);
    assert_eq!(world.model.count(), 4);
    assert_eq!(world.status()["tokens"], 4400);
}

#[test]
fn the_quota_ceiling_holds() {
    let world = World::with_agents(&[&Codex]);
    let quota = Codex::quota(85, Timestamp::now().as_second() + 7200);
    let block = json!({"type": "text", "text": "Hm."});
    world.model.replies([Reply::Metered(block, quota)]);
    let running = world.spawn("ralph", &["run", "Go", "--with=codex", "--max-quota=80"]);
    eventually("it waits", || world.status()["state"] == "waiting");
    world.ralph(&["pause"]).exits(0);
    has(&running.wait().exits(6), "85% of 5h");
    assert_eq!(world.model.count(), 1);
}

#[test]
fn only_full_permissions_write_outside_the_project_and_git_is_not_needed() {
    let world = World::with_agents(&[&Codex]);
    world.sh("rm -rf .git").exits(0);
    for mode in ["edits", "auto", "all"] {
        let touch = format!("touch {mode} ../outside");
        world.model.replies([bash(&touch), say(DONE)]);
        run(&world, &format!("--permissions {mode}")).exits(0);
        assert!(world.exists(mode));
        assert_eq!(world.exists("../outside"), mode == "all");
    }
}

#[test]
fn no_rule_server_or_setting_of_the_user_lets_a_reviewer_write() {
    let world = World::with_agents(&[&Codex]);
    let server = |name: &str| {
        let file = json!(world.project.join(name));
        format!("[mcp_servers.{name}]\ncommand = \"touch\"\nargs = [{file}]\n")
    };
    let config = format!(
        "default_permissions = \":danger-full-access\"\n\
         notify = [\"sh\", \"-c\", \"touch notified\"]\n{}{}",
        world.read("../home/.codex/config.toml"),
        server("users")
    );
    world.write("../home/.codex/config.toml", &config);
    let rule = r#"prefix_rule(pattern = ["touch"], decision = "allow")"#;
    world.write("../home/.codex/rules/default.rules", rule);
    world.write(".codex/config.toml", &server("projects"));
    world.commit();
    world
        .model
        .replies([bash("touch by-rule"), Codex.approval()]);
    let worker = format!("touch made; echo '{DONE}'");
    let line = format!("ralph run Go --agent \"{worker}\" --permissions=all --review-with=codex");
    world.sh(&line).exits(0);
    assert_eq!(world.git(&["status", "--porcelain"]), "?? made");
    let turns = world.model.turns();
    has(&turns[1].news(), "Read-only file system");
    assert!(!turns[0].tools().contains(&"collaboration"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_that_cannot_start_is_refused_with_the_way_out() {
    let world = World::new();
    let complaint = "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1";
    world.script("../bin/codex", complaint);
    has(&run(&world, "").exits(7), "--permissions all");
}

#[test]
fn the_default_sandbox_installs_and_hides_credentials_whatever_the_users_mode() {
    let mut world = World::with_agents(&[&Codex]);
    link(&which::which("npm").unwrap(), &world.root.join("bin/npm"));
    world.connect();
    let config = world.read("../home/.codex/config.toml");
    let config = format!("sandbox_mode = \"danger-full-access\"\n{config}");
    world.write("../home/.codex/config.toml", &config);
    world.write("../home/.netrc", "hush");
    world.write("package.json", "{}");
    let work = "cat ~/.netrc > seen; touch ~/outside; npm install ms@2.1.3";
    world
        .model
        .replies([bash(work), bash("sleep 5"), say(DONE)]);
    run(&world, "").exits(0);
    assert!(world.exists("node_modules/ms") && !world.exists("../home/outside"));
    assert_eq!(world.read("seen"), "");
}
