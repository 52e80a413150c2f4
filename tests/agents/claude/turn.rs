//! A loop's turn in the real Claude Code, beside a person's own settings and keys.

use serde_json::json;

use super::screen::start;
use crate::support::*;

const LOOP: &str = "/ralph-loop go --completion-promise DONE";

fn without_transcripts() -> World {
    let mut world = World::with_host();
    world
        .env
        .insert("CLAUDE_CODE_SKIP_PROMPT_HISTORY", "1".into());
    world
}

/// Gives the person a Stop hook that blocks the stops at which the agent has said this.
fn with_own_stop_hook(blocks_at: &str) -> World {
    let world = World::with_host();
    let command = format!("if grep -q '{blocks_at}'; then echo Run the linter >&2; exit 2; fi");
    let settings =
        json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}});
    world.write("../home/.claude/settings.json", &settings.to_string());
    world
}

#[test]
fn without_transcripts_a_token_limit_is_refused() {
    let world = without_transcripts();
    has(
        &world.typed("/ralph-loop go --max-tokens 1m"),
        "--max-tokens needs the transcript",
    );
    assert_eq!(world.model.count(), 0);
    assert_eq!(world.status(), json!(null));
}

#[test]
fn without_transcripts_a_loop_with_a_token_limit_is_not_resumed() {
    let mut world = World::with_host();
    world.typed("/ralph-loop go --max-tokens 1m --max-iterations 1");
    world
        .env
        .insert("CLAUDE_CODE_SKIP_PROMPT_HISTORY", "1".into());
    has(
        &world.typed("/ralph-resume --max-iterations 2"),
        "--max-tokens needs the transcript",
    );
    world.is("limit", 1);
}

#[test]
fn without_transcripts_a_loop_runs_and_warns_of_a_queued_cancel() {
    let world = without_transcripts();
    world.model.replies([say("Hm."), say(DONE)]);
    has(
        &world.typed(LOOP),
        "/cancel-ralph typed during the loop cannot work",
    );
    world.is("done", 2);
}

#[test]
fn a_token_limit_fails_the_loop_if_the_transcript_stays_empty() {
    let world = World::with_host();
    world.session(
        "/ralph-loop go --max-tokens 1m",
        &["--no-session-persistence"],
    );
    has(&world.is("failed", 1), "--max-tokens cannot hold");
}

#[test]
fn a_transcript_that_stays_empty_is_warned_of_once() {
    let world = World::with_host();
    // A transcript may lag by five seconds.
    world.model.replies([
        bash("sleep 5"),
        say("Hm."),
        say("Hm."),
        say("Hm."),
        say(DONE),
    ]);
    let shown = world.session(
        LOOP,
        &["--no-session-persistence", "--allowedTools", "Bash"],
    );
    world.is("done", 4);
    assert_eq!(shown.matches("Transcripts are off").count(), 1, "{shown}");
}

#[test]
fn notify_outlives_the_session() {
    let world = World::with_host();
    world.model.replies([Reply::Hang]);
    let notify = "until [ -e ../gone ]; do sleep 0.1; done; cat > ../told";
    let mut terminal = start(&world, &format!("{LOOP} --notify '{notify}'"), 1);
    let host = terminal.child.process_id().unwrap();
    world.sh(&format!("kill -TERM {host}")).exits(0);
    eventually("the host is gone", || {
        terminal.child.try_wait().unwrap().is_some()
    });
    world.write("../gone", "");
    world.await_file("../told");
    has(&world.read("../told"), "its session ended");
}

#[test]
fn a_resume_queued_before_esc_goes_on() {
    let world = World::with_host();
    world.model.replies([
        bash("echo $$ > ../pid; sleep 60"),
        bash("echo more"),
        say(DONE),
    ]);
    let mut terminal = start(&world, LOOP, 1);
    world.await_file("../pid");
    terminal.enter("/ralph-resume");
    let queued = "grep -q 'enqueue.*ralph-resume' ../home/.claude/projects/*/*.jsonl";
    eventually("it is queued", || world.sh(queued).code == 0);
    terminal.press("\x1b");
    terminal.shows("done at iteration 1");
}

#[test]
fn a_promise_counts_once_when_the_persons_own_hook_adds_a_reply() {
    let world = with_own_stop_hook("Finished");
    world.model.replies([
        say(&format!("Finished.\n{DONE}")),
        say(&format!("Linted.\n{DONE}")),
    ]);
    let shown = world.typed(&format!("{LOOP} --notify 'echo told >> ../told'"));
    world.is("done", 1);
    has(&world.model.turns()[1].news(), "Run the linter");
    assert_eq!(shown.matches("done at iteration").count(), 1);
    assert_eq!(world.read("../told"), "told\n");
}

#[test]
fn a_promise_beside_a_subagent_is_not_lost_to_the_persons_own_hook() {
    let world = with_own_stop_hook("Finished");
    let subagent =
        json!({"description": "Look", "prompt": "Look around", "run_in_background": true});
    world.model.script(
        move |turn| match (turn.text().contains("[ralph]"), turn.step()) {
            (false, _) => Reply::Hang,
            (true, 0) => tool("Agent", subagent.clone()),
            (true, 1) => say(&format!("Finished.\n{DONE}")),
            (true, _) => say("Linted."),
        },
    );
    let mut terminal = Terminal::claude(&world);
    terminal.enter(LOOP);
    terminal.shows("Linted.");
    world.is("done", 1);
}

#[test]
fn a_stop_that_both_hooks_block_is_one_iteration() {
    let world = with_own_stop_hook("Halfway");
    world.model.replies([say("Halfway."), say(DONE)]);
    world.typed(LOOP);
    world.is("done", 2);
    has(&world.model.turns()[1].news(), "Run the linter");
    has(&world.model.turns()[1].news(), "Iteration 2 of");
}
