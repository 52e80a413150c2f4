//! `ralph run --plan` with the real Claude Code.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::*;

#[test]
fn twelve_tasks_with_three_jobs_end_with_ten_landed_and_two_explained() {
    let world = World::with_host();
    let line = |n: u32| match n {
        3 => "- [ ] T3 Square the circle (verify: false)\n".into(),
        4 => "- [ ] T4 Paint the square (after: T3)\n".into(),
        7 => "- [ ] HARD STOP - look\n- [ ] T7 Build it\n".into(),
        n => format!("- [ ] T{n} Build it (verify: test -f T{n})\n"),
    };
    world.write("plan.md", &(1..=12).map(line).collect::<String>());
    let arrivals = AtomicUsize::new(0);
    world.model.script(move |turn| {
        match (turn.word_after("Your one task is ").as_str(), turn.step()) {
            (task @ ("T1" | "T2"), 0) => {
                arrivals.fetch_add(1, Ordering::SeqCst);
                eventually("T1 and T2 have both begun", || {
                    arrivals.load(Ordering::SeqCst) >= 2
                });
                bash(&format!("touch {task}; echo {task} >> README"))
            }
            (task, 0) => bash(&format!("touch {task}")),
            _ => say(DONE),
        }
    });
    world
        .sh("ralph run --plan plan.md --jobs 3 --verify 'test -f README' --model haiku --escalate-model opus")
        .exits(6);
    world.ralph(&["resume"]).exits(3);

    let report = world.ralph(&["report"]).exits(0);
    let rows = ["| proven |", "| checked |"].map(|grade| report.matches(grade).count());
    assert_eq!(rows, [9, 1], "{report}");
    has(
        &report,
        "| T3 Square the circle | blocked | 3 | haiku, opus |",
    );
    has(
        &report,
        "| T4 Paint the square | not started |  |  |  |  | waits for a blocked task |",
    );
    assert_eq!(
        world
            .journal("iteration")
            .iter()
            .filter(|entry| entry["verdict"] == "conflict")
            .count(),
        1
    );
    assert_eq!(
        world
            .model
            .turns()
            .iter()
            .filter(|turn| turn.model().contains("opus"))
            .count(),
        2
    );
    assert_eq!(
        (
            world.git(&["worktree", "list"]).lines().count(),
            world.git(&["status", "--porcelain"]).as_str()
        ),
        (2, "?? plan.md")
    );
    world.ralph(&["merge"]).exits(0);
    assert_eq!(
        world.git(&["ls-files", "T*"]).replace('\n', " "),
        "T1 T10 T11 T12 T2 T5 T6 T7 T8 T9"
    );
}

#[test]
fn a_reviews_findings_go_to_the_next_attempt() {
    let world = World::with_host();
    world.write("plan.md", "- [ ] T1 Write the file\n");
    world.model.script(
        |turn| match (turn.text().contains("You are reviewing"), turn.step()) {
            (true, 0) => tool(
                "StructuredOutput",
                json!({"approve": turn.text().contains("+better"), "findings": ["Do better"]}),
            ),
            (false, 0) => bash(if turn.text().contains("> Do better") {
                "echo better > file"
            } else {
                "echo poor > file"
            }),
            _ => say(DONE),
        },
    );
    world.sh("ralph run --plan plan.md --review").exits(0);
    world.is("done", 2);
    assert_eq!(world.git(&["show", "HEAD:file"]), "better");
}

#[test]
fn a_retry_hears_what_it_may_run_and_what_was_denied() {
    let world = World::with_host();
    world.write("plan.md", "- [ ] T1 A (verify: npm test)\n");
    world.script("../bin/npm", "exit 1");
    world.model.script(|turn| match turn.step() {
        0 => bash("npm install left-pad"),
        _ => say("I could not."),
    });
    world
        .sh("ralph run --plan plan.md --attempts 2 --permissions edits")
        .exits(3);
    let prompt = world.model.turns()[2].text();
    has(&prompt, "`npm test *`");
    has(
        &prompt,
        "denied to the previous agent: npm install left-pad",
    );
}
