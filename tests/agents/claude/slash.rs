//! `/ralph-run` and `/ralph-report`.

use std::fs;

use serde_json::Value;

use super::install::{checkout, quick_cargo, serve};
use crate::support::*;

fn status(world: &World) -> Value {
    let line = format!("'{}' status --json", binary().display());
    world.sh(&line).json()[0].clone()
}

#[test]
fn a_marketplace_user_starts_a_run_leaves_and_follows_the_reports_hint() {
    let world = World::with_host();
    fs::remove_file(world.root.join("bin/ralph")).unwrap();
    quick_cargo(&world);
    let url = serve(&world, &checkout(&world));
    world
        .sh(&format!(
            "claude plugin marketplace add {url} && claude plugin install ralph@ralph"
        ))
        .exits(0);
    let open = || {
        let terminal = Terminal::open(&world, "claude", &["--permission-mode", "default"]);
        terminal.shows("❯");
        terminal
    };
    world.model.replies([Reply::Hang, say(DONE)]);
    let mut evening = open();
    evening.enter("/ralph-run Don't touch $HOME --max-iterations 1 --completion-promise DONE");
    evening.shows("It outlives this session");
    eventually("the run's agent asks", || world.model.count() == 1);
    evening.enter("/exit");
    evening.exit_code();
    drop(evening);
    world.model.release(say("Not yet."));
    eventually("the limit", || status(&world)["state"] == "limit");
    has(&world.model.turns()[0].news(), "Don't touch $HOME");

    let hint = status(&world)["resume"].as_str().unwrap().to_owned();
    let mut morning = open();
    morning.enter("/ralph-report");
    morning.shows(&hint);
    assert_eq!(world.model.count(), 1);
    has(&world.sh(&hint).exits(0), "done at iteration 2");
}

#[test]
fn the_run_has_no_variable_of_the_session() {
    let world = World::with_host().subscribed();
    let mut terminal = Terminal::claude(&world);
    terminal.enter("/ralph-run go --agent 'env >../env' --max-iterations 1");
    terminal.shows("It outlives this session");
    eventually("the run ends", || world.status()["state"] != "running");
    let env = world.read("../env");
    let of_claude = |name: &&str| name.contains("CLAUDE") || name.contains("AGENT");
    let names = env.lines().filter_map(|line| line.split('=').next());
    let added: Vec<_> = names
        .filter(of_claude)
        .filter(|name| !world.env.contains_key(name))
        .collect();
    assert_eq!(added, [""; 0]);
    has(&env, "ANTHROPIC_BASE_URL=");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn a_mistake_is_refused_and_starts_nothing() {
    let world = World::new();
    for (typed, why) in [
        ("", "there is no prompt"),
        ("go --max-cots 5", "write --max-cost"),
        ("go --jobs many", "invalid value"),
        ("go --setup npm ci", "quote it"),
        ("'go' --agent true -- --resume", "are for claude"),
    ] {
        has(
            world.slash("ralph-run", typed)["reason"].as_str().unwrap(),
            why,
        );
    }
    assert_eq!(world.status(), Value::Null);
}

#[test]
fn a_long_report_is_cut_with_the_command_for_the_rest() {
    let world = World::new();
    let task = |number| format!("- [ ] Task {number} {}\n", "of many words ".repeat(5));
    world.write("TODO.md", &(0..300).map(task).collect::<String>());
    world.commit();
    world
        .sh("ralph run --plan TODO.md --agent true --max-iterations 1")
        .exits(4);
    let reply = world.slash("ralph-report", "");
    let shown = reply["stopReason"].as_str().unwrap();
    assert!(shown.len() < 10_000);
    assert!(
        shown.ends_with(&format!("ralph report {}", world.id())),
        "{shown}"
    );
}

#[test]
fn a_login_that_the_host_keeps_from_hooks_fails_the_run_at_once() {
    let world = World::with_host().subscribed();
    has(&world.typed("/ralph-run go"), "started");
    eventually("the run ends", || world.status()["state"] != "running");
    has(&world.is("failed", 1), "login");
    assert_eq!(world.model.count(), 0);
}
