//! Reading large plans and many loops.

use super::{median, ralph, target, time};
use crate::support::World;

fn markdown(tasks: usize) -> String {
    let task = |n: usize| {
        let before = n - 1;
        format!("- [ ] T{n} Add the endpoint (after: T{before}) (verify: make t{n})")
    };
    let tasks: Vec<_> = (1..=tasks).map(task).collect();
    format!("- [x] T0 Start\n{}", tasks.join("\n"))
}

fn prd(tasks: usize) -> String {
    let story = |n: usize| {
        format!(
            r#"{{"id": "US-{n}", "title": "Add the endpoint", "priority": {n}, "passes": false}}"#
        )
    };
    let stories: Vec<_> = (1..=tasks).map(story).collect();
    format!(r#"{{"userStories": [{}]}}"#, stories.join(",\n"))
}

fn sprint(tasks: usize) -> String {
    let story = |n: usize| format!("  1-{n}-add-the-endpoint: backlog");
    let stories: Vec<_> = (1..=tasks).map(story).collect();
    format!("development_status:\n{}", stories.join("\n"))
}

fn median_time(world: &World, arguments: &[&str], runs: usize) -> f64 {
    let times = (0..runs).map(|_| time(&mut ralph(world, arguments), 0));
    median(times.collect())
}

pub fn plan() {
    let world = World::new();
    let read = |name: &str, text: &str| {
        world.write(name, text);
        median_time(&world, &["plan", name, "--json"], 11)
    };
    for (name, plan_of) in [
        ("plan.md", markdown as fn(usize) -> String),
        ("prd.json", prd),
        ("sprint-status.yaml", sprint),
    ] {
        let small = read(name, &plan_of(10_000));
        let large = read(name, &plan_of(100_000));
        target(&format!("10,000 tasks in {name}"), small, "ms", ..100.0);
        let growth = large / small;
        target("  ten times as many, against that", growth, "x", ..20.0);
    }
}

pub fn status() {
    let world = World::new();
    let run = ["run", "go", "--agent", "echo Hm", "--max-iterations", "2"];
    for _ in 0..1000 {
        time(&mut ralph(&world, &run), 4);
    }
    let listed = world.ralph(&["status", "--json"]).json();
    assert_eq!(listed.as_array().unwrap().len(), 1000);
    for arguments in [&["status"][..], &["status", "--all"], &["status", "--json"]] {
        let what = format!("`ralph {}` over 1,000 loops", arguments.join(" "));
        target(&what, median_time(&world, arguments, 21), "ms", ..50.0);
    }
}
