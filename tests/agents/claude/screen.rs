//! The interactive Claude Code, on a pseudo-terminal.

use jiff::Timestamp;
use serde_json::json;

use crate::support::*;

/// Runs until the test's scratch folder is removed.
pub const SERVER: &str = "sh -c 'while [ -d \"$HOME\" ]; do sleep 0.2; done'";

fn queue_has(world: &World, operation: &str) {
    let line = format!(
        "grep -h '\"operation\":\"{operation}\"' ../home/.claude/projects/*/*.jsonl | grep -q cancel-ralph"
    );
    eventually(operation, || world.sh(&line).code == 0);
}

pub fn start(world: &World, typed: &str, requests: usize) -> Terminal {
    let mut terminal = Terminal::claude(world);
    terminal.enter(typed);
    eventually("the model is asked", || world.model.count() == requests);
    terminal
}

#[test]
fn cancel_typed_during_the_loop_ends_it_at_the_next_stop_or_batch() {
    for last in [say("Still going."), bash("echo still going")] {
        let world = World::with_host();
        world.model.replies([say("One."), Reply::Hang]);
        let mut terminal = start(&world, "/ralph-loop go", 2);
        terminal.shows("ralph: iteration 2/30");
        terminal.enter("/cancel-ralph");
        queue_has(&world, "enqueue");
        world.model.release(last);
        terminal.shows("cancelled at iteration 2: by /cancel-ralph");
        terminal.shows("nothing left to cancel");
        world.is("cancelled", 2);
        assert_eq!(world.model.count(), 2);
        has(&terminal.raw(), "\x1b]9;ralph ");
    }
}

#[test]
fn a_withdrawn_cancel_and_a_steering_message_end_nothing() {
    let world = World::with_host();
    world.model.replies([Reply::Hang, say("Noted."), say(DONE)]);
    let mut terminal = start(&world, "/ralph-loop go --completion-promise DONE", 1);
    terminal.enter("/cancel-ralph");
    queue_has(&world, "enqueue");
    terminal.press("\x1b[A");
    queue_has(&world, "popAll");
    terminal.press("\x15");
    eventually("the input is empty", || {
        !terminal.input().contains("cancel")
    });
    terminal.enter("Use tabs");
    world.model.release(bash("echo work"));
    terminal.shows("done at iteration 2");
    has(&world.model.turns()[1].news(), "Use tabs");
}

#[test]
fn esc_interrupts_and_the_next_question_is_the_persons() {
    // Esc before the model's first word leaves nothing in the transcript.
    for (replies, key) in [
        (vec![Reply::Hang], "\x1b"),
        (vec![say("One."), Reply::Hang], "\x1b"),
        (vec![say("One."), Reply::Hang], "\x03"),
    ] {
        let (world, iteration) = (World::with_host(), replies.len());
        world.model.replies(replies);
        let mut terminal = start(
            &world,
            "/ralph-loop go --completion-promise DONE",
            iteration,
        );
        terminal.press(key);
        eventually("it shows as interrupted", || {
            world.status()["state"] == "interrupted"
        });
        if iteration == 1 {
            eventually("the command is back in the input", || {
                terminal.input().contains("ralph-loop")
            });
            terminal.press("\x15");
        }
        world.model.replies([say("It is four."), say(DONE)]);
        terminal.enter("What is two and two?");
        terminal.shows("It is four.");
        terminal.enter("/ralph-resume");
        terminal.shows(&format!("done at iteration {iteration}"));
        assert_eq!(world.model.count(), iteration + 2);
    }
}

#[test]
fn a_pasted_command_is_refused_and_a_pasted_prompt_arrives_whole() {
    let (world, prompt) = (
        World::with_host(),
        "Fix it's bug:\n\n- one\n- two\n- three\n- four",
    );
    let mut terminal = Terminal::claude(&world);
    for (typed, answer) in [
        ("", "type /ralph-loop and a space"),
        ("/ralph-loop ", "stopped by a limit"),
    ] {
        // The host puts a refused message back into the input.
        eventually("it is back", || {
            typed.is_empty() || terminal.input().contains("Pasted text")
        });
        terminal.press("\x15");
        eventually("the input is empty", || {
            !terminal.input().contains("Pasted text")
        });
        terminal.press(typed);
        eventually("it is typed", || terminal.input().contains(typed.trim()));
        terminal.press(&format!(
            "\x1b[200~/ralph-loop \"{prompt}\" \\\n --max-iterations 2\x1b[201~"
        ));
        eventually("it is pasted", || terminal.input().contains("Pasted text"));
        terminal.press("\r");
        terminal.shows(answer);
    }
    has(
        &world.model.turns()[1].news(),
        &format!("\n{prompt}\n\n[ralph]"),
    );
    assert_eq!(world.model.count(), 2);
}

#[test]
fn the_request_that_a_pause_cuts_short_is_counted() {
    let world = World::with_host();
    world.write("plan.md", "- [ ] HARD STOP\n- [ ] T1 One\n");
    world
        .model
        .replies([bash("echo '- [x] HARD STOP' > plan.md")]);
    start(&world, "/ralph-loop --plan plan.md", 1).shows(" tokens ·");
    assert_eq!(world.status()["tokens"], 1100);
    has(&world.is("paused", 1), "went past");
}

#[test]
fn a_checkpoint_that_the_person_approves_when_asked_does_not_pause_the_loop() {
    let world = World::with_host();
    world.write("plan.md", "- [x] One\n- [ ] HARD STOP: look\n- [ ] Two\n");
    let option = |label| json!({"label": label, "description": label});
    let question = json!({"question": "Shall I go on?", "header": "Checkpoint",
        "options": [option("Go on"), option("Stop")], "multiSelect": false});
    let ask = tool("AskUserQuestion", json!({"questions": [question]}));
    world.model.replies([ask, Reply::Hang, say("Finished.")]);
    let mut terminal = start(&world, "/ralph-loop --plan plan.md", 1);
    terminal.shows("Shall I go on?");
    terminal.shows("enter to select");
    // The host takes no answer in the dialog's first moments.
    eventually("it is answered", || {
        terminal.press("\r");
        world.model.count() == 2
    });
    world.write("plan.md", "- [x] One\n- [ ] HARD STOP: look\n- [x] Two\n");
    world.model.release(bash("echo work"));
    terminal.shows("done at iteration 1");
    has(&world.read("plan.md"), "[x] HARD STOP");
}

#[test]
fn the_command_of_a_plugin_that_is_not_there_is_refused() {
    let world = World::with_host();
    let mut terminal = Terminal::claude(&world);
    terminal.press("\x1b[200~/ralph-wiggum:ralph-loop \"Fix:\n- a\n- b\n- c\n- d\"\x1b[201~");
    eventually("it is pasted", || terminal.input().contains("Pasted text"));
    terminal.press("\r");
    terminal.shows("type /ralph-loop in its place");
    // On the screen the host refuses a typed one itself, but not with `-p`.
    has(
        &world.typed("/ralph-wiggum:ralph-loop Fix it"),
        "in its place",
    );
    assert_eq!(world.model.count(), 0);
}

#[test]
fn esc_during_a_check_ends_the_check() {
    let world = World::with_host();
    let mut terminal = start(
        &world,
        "/ralph-loop go --verify 'test $RALPH_ITERATION = 0 && exit 1; echo $$ > ../pid; exec sleep 600'",
        1,
    );
    world.await_file("../pid");
    world.is("running", 1);
    terminal.press("\x1b");
    eventually("the check is gone", || !world.alive("../pid"));
    eventually("it shows as interrupted", || {
        world.status()["state"] == "interrupted"
    });
}

#[test]
fn a_killed_host_leaves_an_interrupted_loop() {
    let world = World::with_host();
    world.model.replies([Reply::Hang]);
    let terminal = start(&world, "/ralph-loop go", 1);
    world.is("running", 1);
    world
        .sh(&format!(
            "kill -KILL {}",
            terminal.child.process_id().unwrap()
        ))
        .exits(0);
    eventually("it shows as interrupted", || {
        world.status()["state"] == "interrupted"
    });
}

#[test]
fn a_background_subagent_is_waited_for_and_a_server_is_not() {
    let world = World::with_host();
    world.model.script(
        |turn| match (turn.text().contains("[ralph]"), turn.step()) {
            (false, 0) => bash("echo looking"),
            (false, _) => Reply::Hang,
            (true, 0) => tool(
                "Bash",
                json!({"command": SERVER, "run_in_background": true}),
            ),
            (true, 1) => tool(
                "Agent",
                json!({"description": "Look", "prompt": "Look around", "run_in_background": true}),
            ),
            (true, 2 | 3) => say("Waiting."),
            _ => say(DONE),
        },
    );
    let terminal = start(&world, "/ralph-loop go --completion-promise DONE", 5);
    terminal.shows("waiting for background work");
    world.is("waiting", 1);
    world.model.release(say("I looked."));
    terminal.shows("done at iteration 2");
    // Five answers of the agent's and two of the subagent's, whose last may not be in its transcript yet.
    assert!([json!(6600), json!(7700)].contains(&world.status()["tokens"]));
}

#[test]
fn a_usage_limit_is_a_wait_that_clear_or_esc_interrupts() {
    for (keys, reason) in [
        ("\x1b", "a person interrupted it"),
        ("/clear", "its session was cleared"),
    ] {
        let world = World::with_host().subscribed();
        let resets = Timestamp::now().as_second() + 3600;
        world.model.replies([usage_limit(resets)]);
        let mut terminal = start(&world, "/ralph-loop go --max-iterations 7", 1);
        eventually("it waits", || world.status()["state"] == "waiting");
        assert_eq!(
            world.status()["waiting_until"],
            Timestamp::from_second(resets).unwrap().to_string()
        );
        terminal.shows("esc to cancel");
        if keys == "/clear" {
            terminal.enter(keys);
        } else {
            terminal.press(keys);
        }
        eventually("it is interrupted", || {
            world.status()["state"] == "interrupted"
        });
        assert_eq!(
            (
                world.is("interrupted", 1).as_str(),
                &world.status()["max_iterations"]
            ),
            (reason, &json!(7))
        );
    }
}

#[test]
fn the_loop_goes_on_when_the_host_does_after_a_usage_limit() {
    let world = World::with_host().subscribed();
    world.model.script(|turn| match turn.index {
        0 => usage_limit(Timestamp::now().as_second() + 3),
        1 => say("Back."),
        _ => say(DONE),
    });
    let terminal = start(&world, "/ralph-loop go --completion-promise DONE", 1);
    assert!(
        within(
            std::time::Duration::from_mins(4),
            || world.status()["state"] == "done"
        ),
        "{}",
        terminal.screen()
    );
    world.is("done", 2);
}

#[test]
fn any_other_api_error_fails_the_loop_with_its_cause() {
    let world = World::with_host();
    world.model.replies([fail(
        400,
        "invalid_request_error",
        "Your credit balance is too low to access the API",
    )]);
    let _terminal = start(&world, "/ralph-loop go", 1);
    eventually("it fails", || world.status()["state"] == "failed");
    has(&world.is("failed", 1), "billing_error");
    world.typed("/ralph-loop the same under -p");
    has(&world.is("failed", 1), "Credit balance");
}

#[test]
fn a_run_on_a_terminal_has_a_progress_line_and_honours_no_color() {
    for colour in [true, false] {
        let mut world = World::with_host();
        world
            .env
            .extend((!colour).then(|| ("NO_COLOR", "1".into())));
        world.model.replies([bash("echo hello"), Reply::Hang]);
        let mut terminal = Terminal::open(&world, "ralph", &["run", "go", "--max-cost", "2"]);
        terminal.shows("> Bash echo hello");
        terminal.shows("/$2.00 · 1.1k tokens");
        terminal.press("\x03");
        terminal.shows("interrupted at iteration 1");
        assert_eq!(
            (terminal.exit_code(), terminal.raw().contains("\x1b[1m")),
            (130, colour)
        );
    }
}
