//! The journal has all that ralph remembers, so `state.json` may go at any moment.

use std::fs;

use serde_json::{Value, json};

use crate::backlog::{backlog, run};
use crate::support::*;

fn state(world: &World) -> Value {
    let text = fs::read_to_string(world.loop_dir().join("state.json")).unwrap();
    let mut state: Value = serde_json::from_str(&text).unwrap();
    // These move with every note, and the clock.
    for key in ["journal_bytes", "remembered_at"] {
        state[key].take();
    }
    for key in ["updated", "ran", "notes"] {
        state["status"][key].take();
    }
    state
}

fn delete_state(world: &World) {
    fs::remove_file(world.loop_dir().join("state.json")).unwrap();
}

/// A note makes ralph write the file again.
#[track_caller]
fn assert_is_rebuilt_whole(world: &World) {
    let before = state(world);
    delete_state(world);
    world.ralph(&["note", "Go on"]).exits(0);
    assert_eq!(state(world), before);
}

#[test]
fn a_session_is_rebuilt_whole_in_the_middle_of_an_iteration() {
    let world = World::new();
    world.write("plan.md", "- [ ] T1 One (verify: true)\n- [ ] T2 Two\n");
    world.slash("ralph-loop", "--plan plan.md");
    world.write("plan.md", "- [x] T1 One (verify: true)\n- [ ] T2 Two\n");
    world.stop("Hm.");
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "a"});
    world.hook("PostToolBatch", json!({"tool_calls": [call]}));
    let before = state(&world);
    assert_eq!(before["trail"]["ticked"], json!(["T1"]));
    assert_ne!(before["watch"]["calls"]["made"], json!([]));
    assert_is_rebuilt_whole(&world);
}

#[test]
fn a_backlog_is_rebuilt_whole() {
    let plan = "- [ ] T1 One\n- [ ] T2 Two (verify: false)\n- [ ] T3 Three\n";
    let world = backlog(plan, "touch $T");
    run(&world, "--verify true --max-iterations 2").exits(4);
    assert_is_rebuilt_whole(&world);
}

#[test]
fn a_session_stalls_at_the_same_iteration_though_its_state_is_deleted_at_every_stop() {
    let stalled_at = |between: fn(&World)| {
        let world = World::new();
        world.slash("ralph-loop", "go --max-stall 3 --max-iterations 9");
        while world.stop("Hm.")["decision"] == "block" {
            between(&world);
        }
        let status = world.status();
        assert_eq!(status["state"], "stalled");
        status["iteration"].clone()
    };
    assert_eq!(stalled_at(delete_state), stalled_at(|_| {}));
}

#[test]
fn what_a_killed_agent_had_spent_still_counts_without_the_state_file() {
    let world = World::new();
    let usage = json!({"input_tokens": 700, "output_tokens": 77});
    let message =
        json!({"type": "assistant", "message": {"id": "m", "content": [], "usage": usage}});
    world.stand_in_for_claude(&format!("echo '{message}'; sleep 60"));
    let mut running = world.spawn("ralph", &["run", "go", "--max-iterations", "1"]);
    eventually("the tokens are seen", || world.status()["tokens"] == 777);
    running.kill_tree();
    running.wait();
    delete_state(&world);
    assert_eq!(world.status()["tokens"], 777);
}
