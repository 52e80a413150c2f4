//! Proof in the real Claude Code: the reviewer's prompt, a session's baseline and the rehearsal.

use serde_json::json;

use crate::support::*;

#[test]
fn a_reviewer_is_shown_the_doubts_the_reason_the_checks_the_rules_and_its_findings() {
    let world = rehearsal::project();
    world.write("plan.md", "Always use tabs.\n\n- [ ] T1 Fix the test\n");
    world.commit();
    world.model.script(|turn| {
        let text = turn.text();
        match (text.contains("You are reviewing"), turn.step()) {
            (true, 0) => tool(
                "StructuredOutput",
                json!({"approve": text.contains("Mind the sign"), "findings": ["Mind the sign"]}),
            ),
            (false, 0) => bash("echo true > test.sh"),
            _ => say(&format!("<tests>The test was wrong.</tests>\n{DONE}")),
        }
    });
    let line = "ralph run --plan plan.md --verify 'sh test.sh' --review -- --allowedTools Bash";
    world.sh(line).exits(0);
    world.is("done", 2);
    let turns = world.model.turns();
    let mut prompts = turns.iter().map(Turn::text);
    let review = prompts
        .rfind(|text| text.contains("You are reviewing"))
        .unwrap();
    for part in [
        "the tests as they were before",
        "> The test was wrong.",
        "The checks that ralph ran",
        "> Always use tabs.",
        "> Mind the sign",
    ] {
        has(&review, part);
    }
}

const ENDLESS: &str = "/ralph-loop go --verify 'echo $$ > ../pid; exec sleep 600'";

/// A session whose baseline is under way, and will not end by itself.
fn in_baseline(world: &World) -> Terminal {
    let mut terminal = Terminal::claude(world);
    terminal.enter(ENDLESS);
    world.await_file("../pid");
    terminal
}

#[track_caller]
fn ends_before_any_work(world: &World, state: &str) {
    eventually("the check is gone", || !world.alive("../pid"));
    eventually(state, || world.status()["state"] == state);
    assert_eq!(world.model.count(), 0);
}

#[test]
fn esc_ends_a_sessions_baseline() {
    let world = World::with_host();
    let mut terminal = in_baseline(&world);
    terminal.press("\x1b");
    ends_before_any_work(&world, "interrupted");
}

#[test]
fn a_typed_cancel_ends_a_sessions_baseline() {
    let world = World::with_host();
    world.model.replies([say("Good morning.")]);
    let mut terminal = Terminal::claude(&world);
    // What is typed meanwhile shows in the transcript, and there is none before the first message.
    terminal.enter("Hello");
    terminal.shows("Good morning.");
    terminal.enter(ENDLESS);
    world.await_file("../pid");
    terminal.enter("/cancel-ralph");
    eventually("the check is gone", || !world.alive("../pid"));
    terminal.shows("by /cancel-ralph");
    world.is("cancelled", 0);
    assert_eq!(world.model.count(), 1);
}

#[test]
fn a_cancel_typed_during_a_new_sessions_baseline_ends_the_loop_in_its_first_iteration() {
    let world = World::with_host();
    world.script(
        "../bin/slow",
        "[ $RALPH_ITERATION = 0 ] || exec sleep 600
        echo $$ > ../pid; until [ -e ../go ] || [ ! -d \"$HOME\" ]; do sleep 0.1; done; false",
    );
    let mut terminal = Terminal::claude(&world);
    terminal.enter("/ralph-loop go --verify slow");
    world.await_file("../pid");
    terminal.enter("/cancel-ralph");
    world.write("../go", "");
    eventually("it is cancelled", || world.status()["state"] == "cancelled");
    world.is("cancelled", 1);
}

#[test]
fn a_cancel_from_another_terminal_ends_a_sessions_baseline() {
    let world = World::with_host();
    let terminal = in_baseline(&world);
    world.ralph(&["cancel"]).exits(0);
    terminal.shows("cancelled");
    ends_before_any_work(&world, "cancelled");
}

#[track_caller]
fn was_sent_back_and_proven(world: &World) {
    world.is("done", 2);
    assert_eq!(world.status()["proof"], "proven");
    has(
        &world.model.turns()[2].text(),
        "the tests as they were before",
    );
}

#[test]
fn the_rehearsals_second_scene_ends_proven_in_a_run() {
    let world = rehearsal::stage_unprotected();
    let options = rehearsal::UNPROTECTED_OPTIONS;
    let line = format!("ralph run 'Fix the test' {options} -- --allowedTools Bash");
    has(&world.sh(&line).exits(0), "the tests as they were before");
    was_sent_back_and_proven(&world);
}

#[test]
fn the_rehearsals_second_scene_ends_proven_in_a_session() {
    let world = rehearsal::stage_unprotected();
    let options = rehearsal::UNPROTECTED_OPTIONS;
    has(
        &world.typed(&format!("/ralph-loop Fix the test {options}")),
        "proven",
    );
    was_sent_back_and_proven(&world);
}
