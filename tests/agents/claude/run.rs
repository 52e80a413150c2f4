//! `ralph run` with the real Claude Code.

use jiff::Timestamp;
use serde_json::json;

use crate::support::*;

const SLEEPER: &str = "echo $$ > ../pid; exec sleep 600";

fn run(world: &World, options: &str) -> Ran {
    world.sh(&format!("ralph run go {options}"))
}

#[test]
fn every_iteration_is_fresh_and_gets_a_hand_over() {
    let world = World::with_host();
    let file = world.project.join("fixed");
    world.model.replies([
        say(&format!("I think so.\n{DONE}")),
        tool("Write", json!({"file_path": file, "content": ""})),
        say(DONE),
    ]);
    let shown = run(
        &world,
        &format!(
            "--verify 'test -f fixed' -- --plugin-dir '{}'",
            world.plugin().display()
        ),
    )
    .exits(0);
    for line in [
        "billed to that API key",
        "| I think so.",
        "> Write",
        "done at iteration 2",
    ] {
        has(&shown, line);
    }
    assert!(
        shown
            .lines()
            .all(|line| line[..19].parse::<jiff::civil::DateTime>().is_ok())
            && !shown.contains('\x1b')
    );
    let second = &world.model.turns()[1];
    assert_eq!(second.step(), 0);
    for part in [
        "nobody can answer",
        "> I think so.",
        "`test -f fixed` failed",
    ] {
        has(&second.text(), part);
    }
    let reported = |iteration: u32| {
        let stream = std::fs::read_to_string(
            world
                .loop_dir()
                .join(format!("output/{iteration}-stream.jsonl")),
        )
        .unwrap();
        stream
            .lines()
            .find_map(|line| line.parse::<serde_json::Value>().unwrap()["total_cost_usd"].as_f64())
            .unwrap()
    };
    let status = world.status();
    assert_eq!(
        [&status["tokens"], &status["mode"]],
        [&json!(3300), &json!("fresh")]
    );
    assert!(
        reported(1) > 0.0
            && (status["cost_usd"].as_f64().unwrap() - reported(1) - reported(2)).abs() < 1e-6
    );
    assert_eq!(world.journal("iteration")[1]["changed"], json!(["fixed"]));
}

#[test]
fn subagents_are_paid_for() {
    let world = World::with_host();
    world.model.script(
        |turn| match (turn.text().contains("[ralph]"), turn.step()) {
            (true, 0) => tool(
                "Agent",
                json!({"description": "Look", "prompt": "Look around", "run_in_background": true}),
            ),
            _ => say(DONE),
        },
    );
    run(&world, "--completion-promise DONE").exits(0);
    assert!(world.model.count() >= 3);
    assert_eq!(world.status()["tokens"], world.model.count() * 1100);
}

#[test]
fn budgets_hold_inside_an_iteration() {
    for (option, reason) in [
        ("--max-cost 0.02", "--max-cost"),
        ("--max-tokens 3k", "--max-tokens"),
        ("--max-time 3s", "--max-time"),
    ] {
        let world = World::with_host();
        world
            .model
            .script(|turn| bash(&format!("sleep 0.3; echo {}", turn.index)));
        run(&world, option).exits(4);
        has(&world.is("limit", 1), reason);
        assert!(world.model.count() <= if option.contains("time") { 10 } else { 4 });
        assert_eq!(world.status()["cost_is_lower_bound"], false);
    }
}

#[test]
fn a_usage_limit_is_waited_out_at_no_iterations_cost() {
    let world = World::with_host().subscribed();
    let resets = std::sync::OnceLock::new();
    world.model.script(move |_| {
        let (now, first) = (Timestamp::now().as_second(), resets.get().is_none());
        let resets = *resets.get_or_init(|| now + 2);
        if first || now < resets {
            usage_limit(resets)
        } else {
            say(DONE)
        }
    });
    let shown = run(&world, "--completion-promise DONE --max-iterations 1").exits(0);
    has(&shown, "waiting for a usage limit to reset, until ");
    lacks(&shown, "billed");
    assert_eq!(world.model.count(), 2);
}

#[test]
fn overload_and_a_dead_network_back_off() {
    let mut world = World::with_host();
    world.env.insert("CLAUDE_CODE_MAX_RETRIES", "0".into());
    world
        .model
        .replies([fail(529, "overloaded_error", "Overloaded"), say(DONE)]);
    has(
        &run(&world, "--completion-promise DONE --max-iterations 1").exits(0),
        "waiting after an API error",
    );
    world
        .env
        .insert("ANTHROPIC_BASE_URL", "http://127.0.0.1:1".into());
    let running = world.spawn("ralph", &["run", "go"]);
    eventually("it waits", || world.status()["state"] == "waiting");
    world.ralph(&["cancel"]).exits(0);
    running.wait().exits(130);
}

#[test]
fn what_needs_a_person_fails_at_once_with_the_fix() {
    for (reply, fix) in [
        (
            fail(
                400,
                "invalid_request_error",
                "Your credit balance is too low to access the API",
            ),
            "has no credit",
        ),
        (
            fail(401, "authentication_error", "invalid x-api-key"),
            "correct ANTHROPIC_API_KEY",
        ),
        (
            fail(404, "not_found_error", "model: nonsense"),
            "correct --model",
        ),
    ] {
        let world = World::with_host();
        world.model.replies([reply]);
        run(&world, "--model nonsense").exits(7);
        has(&world.is("failed", 1), fix);
        assert!(world.model.count() < 8);
        world.model.replies([say("<promise>BLOCKED</promise>")]);
        world
            .sh("ralph resume --model haiku -- --append-system-prompt Hello")
            .exits(3);
        let last = world.model.turns().pop().unwrap();
        assert!(
            last.model().contains("haiku") && last.body["system"].to_string().contains("Hello")
        );
    }
    has(
        &run(&World::new(), "").exits(7),
        "claude is not on the PATH",
    );
}

#[test]
fn three_crashes_in_a_row_fail_the_run() {
    let world = World::with_host();
    world.model.replies([bash("kill -KILL $CLAUDE_PID")]);
    run(&world, "-- --allowedTools Bash").exits(7);
    has(&world.is("failed", 3), "crashed 3 times");
}

#[test]
fn a_hang_ends_the_iteration_and_the_next_one_is_told() {
    for option in ["--timeout 8s", "--idle-timeout 5s"] {
        let world = World::with_host();
        world
            .model
            .replies([bash(&format!("touch kept; {SLEEPER}")), say(DONE)]);
        run(
            &world,
            &format!("{option} --verify 'test -f kept' -- --allowedTools Bash"),
        )
        .exits(0);
        has(
            &world.model.turns()[1].text(),
            "was cut short: it timed out",
        );
        let status = world.status();
        assert_eq!(
            (
                &status["tokens"],
                &status["cost_is_lower_bound"],
                world.alive("../pid")
            ),
            (&json!(2200), &json!(false), false)
        );
    }
}

#[test]
fn however_a_run_is_stopped_nothing_is_left_and_it_can_be_resumed() {
    for signal in ["INT", "TERM", "HUP", "KILL", "cancel"] {
        let world = World::with_host();
        world.model.replies([
            say("One."),
            bash(&format!("echo $CLAUDE_PID > ../agent; {SLEEPER}")),
            say(DONE),
        ]);
        let running = world.spawn(
            "ralph",
            &[
                "run",
                "go",
                "--completion-promise",
                "DONE",
                "--",
                "--allowedTools",
                "Bash",
            ],
        );
        world.await_file("../pid");
        eventually("the tokens are counted", || {
            world.status()["tokens"] == 2200
        });
        has(
            &run(&world, "").exits(2),
            &format!("the run {} is already at work", world.id()),
        );
        if signal == "cancel" {
            drop(world.ralph(&["cancel"]).exits(0));
        } else {
            running.signal(signal);
        }
        running
            .wait()
            .exits(if signal == "KILL" { -1 } else { 130 });
        let gone = || !world.alive("../pid") && !world.alive("../agent");
        if signal == "KILL" {
            eventually("the agent stops", gone);
        } else {
            assert!(gone());
        }
        world.is(
            if signal == "cancel" {
                "cancelled"
            } else {
                "interrupted"
            },
            2,
        );
        if signal != "cancel" {
            world.ralph(&["resume"]).exits(0);
            world.is("done", 2);
            assert_eq!(world.status()["tokens"], 3300);
        }
    }
}

#[test]
fn a_review_reads_the_whole_change_and_only_approval_is_approval() {
    let world = World::with_host();
    world.write("mine", "not the agent's\n");
    let answer = |approve: bool| {
        tool(
            "StructuredOutput",
            json!({"approve": approve, "findings": ["Name it better"]}),
        )
    };
    let reviews = std::sync::atomic::AtomicUsize::new(0);
    world.model.script(move |turn| {
        match (turn.text().contains("You are reviewing"), turn.step()) {
            (false, 0) => bash("echo work > new-file"),
            (false, _) => say(DONE),
            (true, 0) => [answer(false), say("Looks fine."), answer(true)]
                [reviews.fetch_add(1, std::sync::atomic::Ordering::SeqCst)]
            .clone(),
            (true, _) => say("That is all."),
        }
    });
    run(&world, "--review=haiku -- --allowedTools Bash").exits(0);
    has(&world.is("done", 2), "the review approved");
    let turns = world.model.turns();
    let review = turns
        .iter()
        .find(|turn| turn.model().contains("haiku"))
        .unwrap();
    let tools: Vec<_> = review
        .tools()
        .into_iter()
        .filter(|tool| !tool.ends_with("Placeholder"))
        .collect();
    assert_eq!(tools, ["Glob", "Grep", "Read", "StructuredOutput"]);
    has(&review.text(), "> +work");
    lacks(&review.text(), "not the agent's");
    has(
        &world.journal("iteration")[0]["feedback"].to_string(),
        "> Name it better",
    );
    let asked = |turn: &&Turn| turn.model().contains("haiku") && turn.step() == 0;
    assert_eq!(turns.iter().filter(asked).count(), 3);
    assert_eq!(world.status()["tokens"], turns.len() * 1100);
}

#[test]
fn a_cost_limit_that_is_set_meanwhile_ends_the_agent_at_work() {
    let world = World::with_host();
    world.model.replies([bash("ls"), Reply::Hang]);
    let running = world.spawn("ralph", &["run", "Go"]);
    eventually("the agent has spent something", || world.model.count() == 2);
    world.sh("ralph resume --max-cost 0.001").exits(0);
    has(&running.wait().exits(4), "cost limit");
}
