//! Reading large plans and many loops.

use super::{median, ralph, target, time};
use crate::support::World;

pub fn plan() {
    let world = World::new();
    let list = |count: usize, task: fn(usize) -> String, glue: &str| {
        (1..=count).map(task).collect::<Vec<_>>().join(glue)
    };
    let read = |name: &str, text: String| {
        world.write(name, &text);
        median(
            (0..11)
                .map(|_| time(&mut ralph(&world, &["plan", name, "--json"]), 0))
                .collect(),
        )
    };
    let markdown = |count| {
        "- [x] T0 Start\n".to_owned()
            + &list(
                count,
                |n| {
                    format!(
                        "- [ ] T{n} Add the endpoint (after: T{}) (verify: make t{n})",
                        n - 1
                    )
                },
                "\n",
            )
    };
    let prd = |count| {
        format!(
            "{{\"userStories\": [{}]}}",
            list(
                count,
                |n| format!(
                    r#"{{"id": "US-{n}", "title": "Add the endpoint", "priority": {n}, "passes": false}}"#
                ),
                ",\n"
            )
        )
    };
    let sprint = |count| {
        "development_status:\n".to_owned()
            + &list(
                count,
                |n| format!("  1-{n}-add-the-endpoint: backlog"),
                "\n",
            )
    };
    for (name, text) in [
        ("plan.md", &markdown as &dyn Fn(usize) -> String),
        ("prd.json", &prd),
        ("sprint-status.yaml", &sprint),
    ] {
        let (small, large) = (read(name, text(10_000)), read(name, text(100_000)));
        target(&format!("10,000 tasks in {name}"), small, "ms", ..50.0);
        target(
            "  ten times as many, against that",
            large / small,
            "x",
            ..20.0,
        );
    }
}

pub fn status() {
    let world = World::new();
    for _ in 0..1000 {
        time(
            &mut ralph(
                &world,
                &["run", "go", "--agent", "echo Hm", "--max-iterations", "2"],
            ),
            4,
        );
    }
    assert_eq!(
        world
            .ralph(&["status", "--json"])
            .json()
            .as_array()
            .unwrap()
            .len(),
        1000
    );
    for arguments in [&["status"][..], &["status", "--all"], &["status", "--json"]] {
        let took = median(
            (0..21)
                .map(|_| time(&mut ralph(&world, arguments), 0))
                .collect(),
        );
        target(
            &format!("`ralph {}` over 1,000 loops", arguments.join(" ")),
            took,
            "ms",
            ..50.0,
        );
    }
}
