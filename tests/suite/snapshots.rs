//! What people and agents read, held whole. `INSTA_UPDATE=always cargo test snapshots` rewrites it.

use regex::Regex;

use crate::backlog::{backlog, prompt, run};
use crate::support::*;

/// Without what differs from one run to the next.
fn steady(world: &World, text: &str) -> String {
    let mut text = text.replace(&*world.root.to_string_lossy(), "ROOT");
    for (pattern, stand_in) in [
        (r"\b[0-9a-f]{10}\b", "COMMIT"),
        (r"\b[0-9a-f]{8}\b", "LOOP"),
        (r"\d{4}-\d\d-\d\d", "DATE"),
        (r"\b\d\d:\d\d(:\d\d)?\b", "CLOCK"),
        (r"\b(\d+m ?)?\d+(\.\d+)?m?s\b", "TIME"),
    ] {
        let pattern = Regex::new(pattern).unwrap();
        text = pattern.replace_all(&text, stand_in).into();
    }
    text
}

#[test]
fn a_night_with_one_task_done_and_one_blocked() {
    let plan = "Use tabs.\n\n- [ ] T1 Add the cart (verify: test -f T1)\n\
                - [ ] T2 Add the till (verify: test -f till)\n- [ ] T3 Add receipts (after: T2)\n";
    let world = backlog(plan, "touch $T; echo Wrote $T.");
    let screen = run(&world, "--worktree --verify true --attempts 2").exits(3);
    insta::assert_snapshot!("screen", steady(&world, &screen));
    insta::assert_snapshot!("first_prompt", steady(&world, &prompt(&world, 1)));
    insta::assert_snapshot!("retry_prompt", steady(&world, &prompt(&world, 3)));
    let report = world.ralph(&["report"]).exits(0);
    insta::assert_snapshot!("report", steady(&world, &report));
}

#[test]
fn a_loop_in_a_session() {
    let world = World::new();
    let typed = "Mend the build --verify 'test -f built' --completion-promise DONE";
    let start = world.slash("ralph-loop", typed);
    let retry = world.stop(DONE);
    let texts = [
        &start["systemMessage"],
        &start["hookSpecificOutput"]["additionalContext"],
        &retry["reason"],
    ];
    let texts = texts
        .map(|text| text.as_str().unwrap())
        .join("\n\n-----\n\n");
    insta::assert_snapshot!("session", steady(&world, &texts));
}

#[test]
fn the_help() {
    let world = World::new();
    let mut pages = vec![world.ralph(&["--help"]).exits(0)];
    for command in ["run", "resume", "merge", "draft", "status"] {
        pages.push(world.ralph(&[command, "--help"]).exits(0));
    }
    insta::assert_snapshot!("help", pages.join("\n-----\n\n"));
}
