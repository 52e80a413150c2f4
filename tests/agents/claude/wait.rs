//! An agent that ends its turn to wait, in the interactive Claude Code.

use std::time::Duration;

use serde_json::json;

use super::screen::{SERVER, start};
use crate::support::*;

const LOOP: &str = "/ralph-loop go --completion-promise DONE --max-stall 1";
/// Runs until the test writes `../finish`, or its scratch folder is removed.
const BUILD: &str = "sh -c 'while [ -d \"$HOME\" ] && [ ! -e ../finish ]; do sleep 0.1; done'";

fn background(command: &str) -> Reply {
    tool(
        "Bash",
        json!({"command": command, "run_in_background": true}),
    )
}

fn wakeup() -> Reply {
    let input = json!({"delaySeconds": 60, "reason": "CI", "prompt": "Look again", "noop": false});
    tool("ScheduleWakeup", input)
}

/// A loop whose agent has made this call and then ended its turn.
fn waiting_after(world: &World, call: Reply) -> Terminal {
    world.model.replies([call, say("Waiting."), say(DONE)]);
    let terminal = start(world, LOOP, 2);
    eventually("it waits", || world.status()["state"] == "waiting");
    terminal
}

#[test]
fn a_background_build_costs_no_iteration() {
    let world = World::with_host();
    let terminal = waiting_after(&world, background(BUILD));
    assert_eq!(world.is("waiting", 1), "for background work");
    assert!(world.status()["waiting_until"].is_string());
    world.write("../finish", "");
    terminal.shows("done at iteration 1");
    has(&world.model.turns()[2].news(), "completed");
    lacks(&world.model.turns()[2].news(), "[ralph]");
}

#[test]
fn a_build_that_ends_while_the_agent_speaks_costs_no_iteration() {
    let world = World::with_host();
    world
        .model
        .replies([background(BUILD), Reply::Hang, say(DONE)]);
    let terminal = start(&world, LOOP, 2);
    world.write("../finish", "");
    let queued = "grep -q 'enqueue.*task-notification' ../home/.claude/projects/*/*.jsonl";
    eventually("its end is queued", || world.sh(queued).code == 0);
    world.model.release(say("Waiting."));
    terminal.shows("done at iteration 1");
    has(&world.model.turns()[2].news(), "completed");
}

#[test]
fn the_events_of_a_monitor_cost_no_iteration() {
    let world = World::with_host();
    world.write(
        "../home/.claude/settings.json",
        r#"{"permissions": {"allow": ["Monitor"]}}"#,
    );
    world.write("../events", "");
    let input = json!({"command": "tail -f ../events", "description": "CI", "timeout_ms": 60_000});
    world.model.replies([
        tool("Monitor", input),
        say("Waiting."),
        say("Not yet."),
        say(DONE),
    ]);
    let terminal = start(&world, LOOP, 2);
    for (event, requests) in [("pending", 3), ("passed", 4)] {
        eventually("it waits", || world.status()["state"] == "waiting");
        world.sh(&format!("echo {event} >> ../events")).exits(0);
        eventually(event, || world.model.count() == requests);
        has(&world.model.turns()[requests - 1].news(), event);
    }
    terminal.shows("done at iteration 1");
}

#[test]
fn a_scheduled_wakeup_is_a_wait_until_it_is_due() {
    let world = World::with_host();
    let mut terminal = waiting_after(&world, wakeup());
    terminal.shows("waiting for a scheduled wakeup, until");
    let status = world.status();
    let due: jiff::Timestamp = status["waiting_until"].as_str().unwrap().parse().unwrap();
    let left = due.duration_since(jiff::Timestamp::now());
    assert!((1..=120).contains(&left.as_secs()), "{left:#}");
    terminal.enter("Look now");
    terminal.shows("done at iteration 1");
}

#[test]
fn the_loop_goes_on_at_the_wakeup() {
    let world = World::with_host();
    let terminal = waiting_after(&world, wakeup());
    let woken = || world.model.count() == 3;
    assert!(
        within(Duration::from_mins(3), woken),
        "{}",
        terminal.screen()
    );
    terminal.shows("done at iteration 1");
}

#[test]
fn a_server_holds_up_the_loop_once() {
    let world = World::with_host();
    world.model.replies([
        background(SERVER),
        say("It is up."),
        bash("echo one"),
        say("More to do."),
        bash("echo two"),
        say("More to do."),
        say(DONE),
    ]);
    start(&world, LOOP, 2).shows("done at iteration 3");
    has(&world.model.turns()[2].news(), "If you are waiting for it");
    assert_eq!(world.journal("waiting").len(), 1);
}

#[test]
fn the_time_limit_ends_a_wait_for_a_server() {
    let world = World::with_host();
    world.model.replies([background(SERVER), say("Waiting.")]);
    let mut terminal = Terminal::claude(&world);
    terminal.enter("/ralph-loop go --max-time 4s");
    terminal.shows("reached the time limit");
    lacks(
        &world.model.turns().pop().unwrap().text(),
        "If you are waiting",
    );
}

#[test]
fn a_claim_is_judged_at_once_whatever_runs() {
    for (claim, ending) in [
        (DONE, "done"),
        ("<promise>BLOCKED</promise> No key.", "blocked"),
    ] {
        let world = World::with_host();
        world
            .model
            .replies([background(SERVER), wakeup(), say(claim)]);
        start(&world, LOOP, 3).shows(&format!("{ending} at iteration 1"));
        assert!(world.journal("waiting").is_empty());
    }
}

#[test]
fn cancel_ends_a_wait() {
    let world = World::with_host();
    let mut terminal = waiting_after(&world, background(SERVER));
    terminal.enter("/cancel-ralph");
    terminal.shows("cancelled at iteration 1: by /cancel-ralph");
    assert_eq!(world.model.count(), 2);
}

#[test]
fn esc_interrupts_a_wait() {
    let world = World::with_host();
    let mut terminal = waiting_after(&world, background(SERVER));
    terminal.press("\x1b");
    eventually("it is interrupted", || {
        world.status()["state"] == "interrupted"
    });
}

#[test]
fn a_message_typed_during_a_wait_reaches_the_agent() {
    let world = World::with_host();
    let mut terminal = waiting_after(&world, background(SERVER));
    terminal.enter("That is a server");
    terminal.shows("done at iteration 1");
    has(&world.model.turns()[2].news(), "That is a server");
    lacks(&world.model.turns()[2].news(), "If you are waiting");
}

#[test]
fn under_print_mode_a_build_is_waited_for_too() {
    let world = World::with_host();
    world
        .model
        .replies([background(BUILD), say("Waiting."), say(DONE)]);
    std::thread::scope(|scope| {
        scope.spawn(|| world.typed(LOOP));
        eventually("it waits", || world.status()["state"] == "waiting");
        world.write("../finish", "");
    });
    world.is("done", 1);
    lacks(&world.model.turns()[2].news(), "If you are waiting");
}

#[test]
fn a_resume_ends_the_wait_for_a_wakeup() {
    let world = World::with_host();
    let mut terminal = waiting_after(&world, wakeup());
    terminal.shows("waiting for a scheduled wakeup");
    terminal.enter("/ralph-resume");
    terminal.shows("done at iteration 1");
    assert_eq!(world.journal("resumed").len(), 1);
}
