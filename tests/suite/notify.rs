//! `--notify-on`.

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
