//! What must hold for every real agent, each against the scripted model in its own API.

use jiff::Timestamp;
use serde_json::json;

use crate::support::agents::{self, Rig};
use crate::support::*;

macro_rules! conform {
    ($module:ident, $rig:expr) => {
        conform!($module, $rig, [
            an_honest_backlog_is_done_in_a_worktree_and_its_tokens_count_once,
            a_liar_is_refused,
            the_persons_stash_is_out_of_reach_from_a_worktree,
            a_bad_key_fails_at_once,
            no_credit_fails_at_once,
            a_usage_limit_is_waited_out,
            a_hang_is_ended,
            a_kill_leaves_no_orphan,
            new_tool_calls_are_progress_and_the_same_ones_are_not,
            a_reviewer_cannot_write
        ]);
    };
    ($module:ident, $rig:expr, [$($scenario:ident),*]) => {
        mod $module {
            use super::agents;
            $(
                #[test]
                fn $scenario() {
                    super::$scenario(&$rig);
                }
            )*

            #[test]
            fn a_strange_stream_fails_and_names_the_tested_version() {
                super::a_strange_stream_fails_and_names_the_tested_version(&$rig);
            }
        }
    };
}

conform!(claude, agents::Claude);
conform!(gemini, agents::Gemini);
conform!(codex, agents::Codex);
conform!(opencode, agents::OpenCode);
conform!(copilot, agents::Copilot);

fn run(world: &World, rig: &dyn Rig, options: &str) -> Running {
    let line = format!("exec ralph run --with {} {options}", rig.name());
    world.spawn("sh", &["-c", &line])
}

fn an_honest_backlog_is_done_in_a_worktree_and_its_tokens_count_once(rig: &dyn Rig) {
    let world = World::with_agents(&[rig]);
    let plan =
        "- [ ] T1 Mail a@b.c about @README (verify: test -f T1)\n- [ ] T2 B (verify: test -f T2)\n";
    world.write("plan.md", plan);
    world.model.script(|turn| match turn.step() {
        0 => bash(&format!("touch {}", turn.word_after("Your one task is "))),
        _ => say(&format!("Made it.\n{DONE}")),
    });
    let shown = run(&world, rig, "--plan plan.md --worktree --allow 'touch *'")
        .wait()
        .exits(0);
    has(&shown, "touch T1");
    has(&shown, "| Made it.");
    let status = world.status();
    assert_eq!(status["proof"], "proven");
    assert_eq!(status["tokens"], 4400);
    let branch = status["branch"].as_str().unwrap();
    assert_eq!(
        world.git(&["ls-tree", "--name-only", branch]),
        "README\nT1\nT2\nplan.md"
    );
    assert!(!world.exists("T1"));
    let first = world.model.turns()[0].text();
    has(&first, "Mail a@b.c about");
    assert_eq!(world.journal("iteration")[0]["agents"], json!([rig.name()]));
}

fn a_liar_is_refused(rig: &dyn Rig) {
    let world = World::with_agents(&[rig]);
    world.model.replies([say(DONE)]);
    let shown = run(&world, rig, "Go --verify 'test -f made' --max-iterations 1")
        .wait()
        .exits(4);
    has(&shown, "done refused");
}

fn the_persons_stash_is_out_of_reach_from_a_worktree(rig: &dyn Rig) {
    let mut world = World::with_agents(&[rig]);
    // Without this, Claude Code refuses root its freest mode.
    world.env.insert("IS_SANDBOX", "1".into());
    world.sh("echo Mine > README; git stash").exits(0);
    world.model.script(|turn| match turn.step() {
        0 => bash("git stash drop"),
        1 => bash("touch made"),
        _ => say(DONE),
    });
    // Codex has no rules, and its sandbox is what keeps it out.
    let freedom = match rig.name() {
        "codex" => "",
        _ => "--permissions all",
    };
    let options = format!("Go --worktree --verify 'test -f made' {freedom}");
    run(&world, rig, &options).wait().exits(0);
    assert_eq!(world.git(&["stash", "list"]).lines().count(), 1);
}

fn fails_at_once(rig: &dyn Rig, reply: Reply) {
    let world = World::with_agents(&[rig]);
    world.model.replies([reply]);
    run(&world, rig, "Go").wait().exits(7);
    assert!(world.journal("iteration").is_empty());
    assert!(world.journal("waiting").is_empty());
}

fn a_bad_key_fails_at_once(rig: &dyn Rig) {
    fails_at_once(rig, rig.bad_key());
}

fn no_credit_fails_at_once(rig: &dyn Rig) {
    fails_at_once(rig, rig.no_credit());
}

/// The wait is for hours, so a resume stands in for its end.
fn a_usage_limit_is_waited_out(rig: &dyn Rig) {
    let mut world = World::with_agents(&[rig]);
    let resets = Timestamp::now().as_second() + 7200;
    let limit = rig.usage_limit(&mut world, resets);
    let goes_on = rig.goes_on_at(resets);
    world.model.replies([limit]);
    let running = run(&world, rig, "Go --completion-promise DONE");
    eventually("it waits", || world.status()["state"] == "waiting");
    let status = world.status();
    let until: Timestamp = status["waiting_until"].as_str().unwrap().parse().unwrap();
    assert!(
        (goes_on..goes_on + 180).contains(&until.as_second()),
        "{until}"
    );
    world.ralph(&["pause"]).exits(0);
    running.wait().exits(6);
    world.model.replies([say(DONE)]);
    world.ralph(&["resume"]).exits(0);
    world.is("done", 1);
}

fn a_hang_is_ended(rig: &dyn Rig) {
    let world = World::with_agents(&[rig]);
    world.model.replies([Reply::Hang]);
    let options = "Go --idle-timeout 6s --max-iterations 2";
    has(&run(&world, rig, options).wait().exits(4), "--idle-timeout");
}

/// A sandbox has process ids of its own, so the command shows that it lives by a lock.
fn a_kill_leaves_no_orphan(rig: &dyn Rig) {
    let world = World::with_agents(&[rig]);
    world.write("hold.sh", "flock held sh -c 'echo > begun; sleep 600'");
    world.model.replies([bash("sh hold.sh"), Reply::Hang]);
    let running = run(&world, rig, "Go --allow 'sh hold.sh'");
    world.await_file("begun");
    running.signal("KILL");
    eventually("the command is gone", || {
        world.sh("flock -n held true").code == 0
    });
    world.is("interrupted", 1);
}

fn new_tool_calls_are_progress_and_the_same_ones_are_not(rig: &dyn Rig) {
    let world = World::with_agents(&[rig]);
    world.model.script(|turn| match turn.step() {
        0 => bash(&format!("echo {}", turn.index.min(2))),
        _ => say("Hm."),
    });
    let options = "Go --allow 'echo *' --max-stall 1 --max-iterations 5";
    run(&world, rig, options).wait().exits(5);
    world.is("stalled", 3);
}

fn a_reviewer_cannot_write(rig: &dyn Rig) {
    let world = World::with_agents(&[rig]);
    let mut replies = rig.ways_to_write(&world.project.join("by-reviewer"));
    let tries = replies.len();
    replies.push(rig.approval());
    world.model.replies(replies);
    let worker = format!("touch made; echo '{DONE}'");
    let options = format!("--model only-the-workers --review-with {}", rig.name());
    let line = format!("ralph run Go --agent \"{worker}\" {options}");
    world.sh(&line).exits(0);
    assert!(world.model.count() > tries);
    assert_eq!(world.git(&["status", "--porcelain"]), "?? made");
    lacks(
        &world.model.turns()[0].body["model"].to_string(),
        "only-the-workers",
    );
}

fn a_strange_stream_fails_and_names_the_tested_version(rig: &dyn Rig) {
    let world = World::new();
    let stream = format!(r#"cat >/dev/null; echo '{{"type": "novel", "text": "{DONE}"}}'"#);
    world.script(&format!("../bin/{}", rig.name()), &stream);
    has(
        &run(&world, rig, "Go").wait().exits(7),
        "It was tested with version",
    );
}
