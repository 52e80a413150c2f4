//! A subscription's quota and usage limits, with the real Claude Code.

use std::fs;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::*;

const RESUMED: &str = "A usage limit interrupted you";
const HOUR: i64 = 3600;

fn subscriber() -> World {
    World::with_host().subscribed()
}

fn from_now(seconds: i64) -> i64 {
    Timestamp::now().as_second() + seconds
}

fn start(world: &World, options: &str) -> Running {
    let line = format!("run go --completion-promise DONE {options}");
    world.spawn("ralph", &line.split_whitespace().collect::<Vec<_>>())
}

fn await_wait(world: &World) {
    eventually("the run waits", || world.status()["state"] == "waiting");
}

/// Answers with these replies, and with a short usage limit in place of each None.
fn with_limits(world: &World, replies: Vec<Option<Reply>>) {
    world.model.script(move |turn| {
        let reply = replies[turn.index].clone();
        reply.unwrap_or_else(|| usage_limit(from_now(2)))
    });
}

fn look() -> Reply {
    tool("Glob", json!({"pattern": "READ*"}))
}

#[test]
fn a_run_rests_at_its_ceiling_until_a_person_raises_it() {
    let world = subscriber();
    let replies = [say("Half."), say(DONE)];
    world
        .model
        .replies(replies.map(|it| it.at_quota(83, from_now(HOUR))));
    let running = start(&world, "--max-quota 80");
    await_wait(&world);
    assert_eq!(world.status()["quota"]["windows"][0]["used_percent"], 83);
    has(
        &world.ralph(&["status"]).exits(0),
        "quota 83% of 5h, 10% of 7d",
    );
    assert_eq!(world.model.count(), 1);
    world.sh("ralph resume --max-quota 95").exits(0);
    lacks(&running.wait().exits(0), "does nothing");
    world.is("done", 2);
}

#[test]
fn extra_usage_lets_the_work_in_hand_finish_and_starts_no_more() {
    let world = subscriber();
    let replies = [look(), say("Half.")];
    world
        .model
        .replies(replies.map(|it| it.at_quota(100, from_now(HOUR))));
    let running = start(&world, "");
    await_wait(&world);
    assert_eq!(world.journal("iteration")[0]["message"], "Half.");
    world.ralph(&["pause"]).exits(0);
    has(&running.wait().out, "finishes on paid extra usage");
    world.is("paused", 1);
    assert_eq!(world.model.count(), 2);
}

#[test]
fn extra_usage_that_was_asked_for_goes_on_and_is_told() {
    let world = subscriber();
    let replies = [say("Half."), say(DONE)];
    world
        .model
        .replies(replies.map(|it| it.at_quota(100, from_now(HOUR))));
    let shown = start(&world, "--extra-usage").wait().exits(0);
    assert_eq!(shown.matches("goes on with paid extra usage").count(), 1);
}

#[test]
fn a_ceiling_with_no_quota_is_said_to_do_nothing_at_the_start() {
    let world = World::with_host();
    let dry_run = "ralph run go --max-quota 80 --dry-run";
    has(
        &world.sh(dry_run).exits(0),
        "does nothing, since an API key",
    );
    let shown = world.sh(&format!("{dry_run} --agent cat")).exits(0);
    has(&shown, "does nothing, since an --agent command");
}

#[test]
fn a_conversation_is_resumed_after_each_usage_limit_and_paid_for_once() {
    let world = subscriber();
    let replies = vec![
        Some(look()),
        None,
        None,
        Some(look()),
        None,
        Some(say(DONE)),
    ];
    with_limits(&world, replies);
    start(&world, "--max-iterations 1").wait().exits(0);
    let last = world.model.turns().pop().unwrap();
    has(&last.news(), RESUMED);
    assert_eq!(last.text().matches("nobody can answer").count(), 1);

    let stream = fs::read_to_string(world.loop_dir().join("output/1-stream.jsonl")).unwrap();
    let cost = |line: &str| line.parse::<Value>().ok()?["total_cost_usd"].as_f64();
    let one_reply = stream.lines().find_map(cost).unwrap();
    let status = world.status();
    assert_eq!(status["tokens"], 3300);
    assert!(one_reply > 0.0);
    assert!((status["cost_usd"].as_f64().unwrap() - 3.0 * one_reply).abs() < 1e-6);
}

#[test]
fn a_conversation_that_is_gone_is_begun_anew() {
    let world = subscriber();
    with_limits(&world, vec![Some(look()), None, Some(say(DONE))]);
    // ralph cannot tell that transcripts are off when a settings file says so.
    let settings = json!({"env": {"CLAUDE_CODE_SKIP_PROMPT_HISTORY": "1"}});
    world.write("../home/.claude/settings.json", &settings.to_string());
    let shown = start(&world, "--max-iterations 1").wait().exits(0);
    has(&shown, "started afresh");
    let last = world.model.turns().pop().unwrap();
    has(&last.news(), "nobody can answer");
    lacks(&last.text(), RESUMED);
    assert_eq!(world.status()["tokens"], 2200);
}

#[test]
fn a_reviewer_is_resumed() {
    let world = subscriber();
    let approval = tool("StructuredOutput", json!({"approve": true, "findings": []}));
    let mut replies = vec![Some(say(DONE)), Some(look()), None, Some(approval)];
    replies.push(Some(say("That is all.")));
    with_limits(&world, replies);
    start(&world, "--review").wait().exits(0);
    has(&world.is("done", 1), "the review approved");
    has(&world.model.turns()[3].news(), RESUMED);
    assert_eq!(world.status()["tokens"], (world.model.count() - 1) * 1100);
}

#[test]
fn a_planner_is_resumed() {
    let world = subscriber();
    world.model.script(|turn| match turn.index {
        0 => look(),
        1 => usage_limit(from_now(2)),
        _ => say("<plan>\n- [ ] Add a greeting (verify: `test -f greeting`)\n</plan>"),
    });
    world.ralph(&["draft", "a greeting"]).exits(0);
    has(&world.model.turns()[2].news(), RESUMED);
}

#[test]
fn a_usage_limit_that_outlasts_the_deadline_ends_the_run_at_once() {
    let mut world = subscriber();
    world.env.insert("TZ", "UTC0".into());
    world.model.replies([usage_limit(from_now(2 * HOUR))]);
    let deadline = Timestamp::now() + SignedDuration::from_secs(HOUR);
    let deadline = deadline.to_zoned_datetime(TimeZone::UTC);
    let until = format!("--until {}", deadline.strftime("%H:%M"));
    has(
        &start(&world, &until).wait().exits(4),
        "its wait would last beyond",
    );
}

#[test]
fn a_pause_ends_the_wait_for_a_usage_limit() {
    let world = subscriber();
    world.model.replies([usage_limit(from_now(HOUR))]);
    let running = start(&world, "");
    await_wait(&world);
    world.ralph(&["pause"]).exits(0);
    running.wait();
    world.is("paused", 1);
}

#[test]
fn an_iteration_names_a_command_that_opens_its_conversation_once_its_worktree_is_gone() {
    let world = subscriber();
    world
        .model
        .replies([say(&format!("The word is quince.\n{DONE}"))]);
    start(&world, "--worktree").wait().exits(0);
    let worktree = world.status()["worktree"].clone();
    if let Some(worktree) = worktree.as_str().filter(|it| fs::exists(it).unwrap()) {
        world.git(&["worktree", "remove", "--force", "--force", worktree]);
    }
    let open = world.journal("iteration")[0]["conversation"]["open"].clone();
    world
        .sh(&format!("{} -p Which", open.as_str().unwrap()))
        .exits(0);
    has(&world.model.turns()[1].text(), "The word is quince.");
}

#[test]
fn a_long_wait_for_a_usage_limit_is_told() {
    let world = World::with_host().subscribed();
    let resets = Timestamp::now().as_second() + 3600;
    world.model.script(move |_| usage_limit(resets));
    let notify = "cat >> $HOME/told";
    let arguments = ["run", "go", "--notify", notify, "--notify-on", "wait"];
    let running = world.spawn("ralph", &arguments);
    world.await_file("../home/told");
    let told: serde_json::Value = world.read("../home/told").parse().unwrap();
    assert_eq!(told["event"], "wait");
    assert_eq!(told["state"], "waiting");
    world.ralph(&["cancel"]).exits(0);
    running.wait();
}
