//! A new loop finds the earlier ones of its session, whoever stored them.

use serde_json::{Value, json};

use crate::support::*;

const OLD: &str = "e65e310f";

/// Stores a paused loop of the session `s1` as format 1 had it, behind the back of any index.
fn copy_in_a_paused_loop(world: &World) {
    let model = format!("tests/fixtures/format-1/loops/{OLD}");
    for name in ["goals.json", "settings.json", "journal.jsonl"] {
        let mut text = source(&format!("{model}/{name}"));
        if name == "journal.jsonl" {
            let pause = json!({
                "format": 1, "at": "2020-01-01T00:00:00Z",
                "event": "ended", "state": "paused", "reason": "",
            });
            text = format!("{text}{pause}\n");
        }
        world.write(&format!("../state/loops/{OLD}/{name}"), &text);
    }
    assert_eq!(state(world, OLD), "paused");
}

fn state(world: &World, id: &str) -> Value {
    world.ralph(&["status", id, "--json"]).json()[0]["state"].clone()
}

fn as_agent(world: &World) -> Ran {
    world.sh("CLAUDE_CODE_CHILD_SESSION=1 ralph start --session s1 easier")
}

fn build_the_index(world: &World) {
    world.ralph(&["start", "--session", "s2", "other"]).exits(0);
}

#[test]
fn a_paused_loop_from_before_the_index_is_replaced() {
    let world = World::new();
    copy_in_a_paused_loop(&world);
    build_the_index(&world);
    world.slash("ralph-loop", "go");
    assert_eq!(state(&world, OLD), "cancelled");
}

#[test]
fn a_paused_loop_that_is_copied_in_later_is_replaced() {
    let world = World::new();
    build_the_index(&world);
    copy_in_a_paused_loop(&world);
    world
        .ralph(&["run", "go", "--agent", "true", "--max-iterations", "1"])
        .exits(4);
    world.slash("ralph-loop", "go");
    assert_eq!(state(&world, OLD), "cancelled");
}

#[test]
fn a_loop_that_was_half_copied_when_the_index_was_built_is_found() {
    let world = World::new();
    world.write(&format!("../state/loops/{OLD}/goals.json"), "");
    build_the_index(&world);
    copy_in_a_paused_loop(&world);
    has(&as_agent(&world).exits(2), OLD);
}

#[test]
fn an_agent_cannot_replace_the_loop_that_it_cancelled_even_if_the_index_is_damaged() {
    let world = World::new();
    world.slash("ralph-loop", "go");
    world.ralph(&["cancel"]).exits(0);
    has(&as_agent(&world).exits(2), "may not replace");
    world.write("../state/index.txt", "junk");
    has(&as_agent(&world).exits(2), "may not replace");
}

#[test]
fn a_loop_that_was_resumed_in_another_session_belongs_to_that_one() {
    let world = World::new();
    build_the_index(&world);
    let id = world.id();
    world.hook("SessionEnd", json!({"session_id": "s2"}));
    world.slash("ralph-resume", &id);
    world.stop("<promise>BLOCKED</promise> No key.");
    has(&as_agent(&world).exits(2), &id);
}

#[test]
fn an_agent_cannot_replace_an_older_loop_that_was_resumed() {
    let world = World::new();
    world.slash("ralph-loop", "first");
    let first = world.id();
    world.hook("SessionEnd", json!({}));
    world.slash("ralph-loop", "second --completion-promise DONE");
    world.stop(DONE);
    world.slash("ralph-resume", &first);
    has(&as_agent(&world).exits(2), &first);
}

#[test]
fn a_start_reads_no_loop_that_the_index_has_for_another_session() {
    let world = World::new();
    copy_in_a_paused_loop(&world);
    world.write("../state/index.txt", &format!("{OLD} s2."));
    world.slash("ralph-loop", "go");
    assert_eq!(state(&world, OLD), "paused");
}

#[test]
fn a_line_of_the_index_that_was_cut_short_hides_no_loop() {
    let world = World::new();
    copy_in_a_paused_loop(&world);
    world.write("../state/index.txt", &format!("{OLD} s"));
    world.slash("ralph-loop", "go");
    assert_eq!(state(&world, OLD), "cancelled");
}

#[test]
fn a_stored_loop_is_indexed_once() {
    let world = World::new();
    copy_in_a_paused_loop(&world);
    build_the_index(&world);
    world
        .ralph(&["run", "go", "--agent", "true", "--max-iterations", "1"])
        .exits(4);
    world.slash("ralph-loop", "go");
    assert_eq!(world.read("../state/index.txt").matches(OLD).count(), 1);
}
