//! `--notify-on`.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::backlog::{backlog, run, tasks};
use crate::support::*;

const ASK: &str = "[ $T = T2 ] || exec echo '<promise>BLOCKED</promise> Which bank?'; touch made";
const NOTIFY: &str = "cat >> $HOME/told";

fn told(world: &World, count: usize) -> Vec<Value> {
    world.await_file("../home/told");
    let lines = || world.read("../home/told");
    eventually("it has told", || lines().matches('\n').count() == count);
    let parse = |line| serde_json::from_str(line).unwrap();
    lines().lines().map(parse).collect()
}

#[test]
fn a_question_is_told_beside_the_ending() {
    let world = backlog(&tasks(2), ASK);
    run(
        &world,
        &format!("--notify '{NOTIFY}' --notify-on question,wait"),
    );
    let told = told(&world, 2);
    let question = told.iter().find(|it| it["event"] == "question").unwrap();
    let asked = json!([{"task": "T1", "text": "Which bank?"}]);
    assert_eq!(question["questions"], asked);
    assert!(told.iter().any(|it| it["event"] == "end"));
}

#[test]
fn unasked_only_the_ending_is_told() {
    let world = backlog(&tasks(2), ASK);
    run(&world, &format!("--notify '{NOTIFY}'"));
    assert_eq!(told(&world, 1)[0]["event"], "end");
}

#[test]
fn a_long_wait_for_a_usage_limit_is_told() {
    let world = World::with_host().subscribed();
    let resets = Timestamp::now().as_second() + 3600;
    world.model.script(move |_| usage_limit(resets));
    let arguments = ["run", "go", "--notify", NOTIFY, "--notify-on", "wait"];
    let running = world.spawn("ralph", &arguments);
    let told = told(&world, 1);
    assert_eq!(told[0]["event"], "wait");
    assert_eq!(told[0]["state"], "waiting");
    world.ralph(&["cancel"]).exits(0);
    running.wait();
}
