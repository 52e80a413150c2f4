//! A task is its whole text, and only a person moves the goalposts.

use crate::backlog::{backlog, run};
use crate::support::*;

const PLAN: &str = "- [ ] T1 Bill\n  in every currency\n- [ ] T2 Ship\n";

/// The command at the end of a refusal's hint.
fn hinted<'a>(refusal: &'a str, program: &str) -> &'a str {
    refusal[refusal.rfind(program).expect(refusal)..].trim_end()
}

fn reason(reply: &serde_json::Value) -> &str {
    reply["reason"]
        .as_str()
        .unwrap_or_else(|| panic!("{reply}"))
}

#[test]
fn a_backlog_puts_a_renumbered_plan_back() {
    let plan = "- [ ] 1. Schema\n- [ ] 2. Billing\n";
    let work =
        "[ $RALPH_ITERATION = 1 ] && printf -- '- [ ] 1. Schema\\n- [ ] 2. Migration\\n' > plan.md";
    let world = backlog(plan, work);
    run(&world, "").exits(0);
    assert_eq!(world.read("plan.md"), plan.replace("[ ]", "[x]"));
    has(&world.read("../home/prompt-2"), "2 Billing (reworded)");
}

#[test]
fn a_backlog_keeps_an_agents_progress_notes() {
    let world = backlog(PLAN, "echo \"  Did $T.\" >> plan.md");
    run(&world, "--attempts 1").exits(0);
    has(
        &world.read("plan.md"),
        "- [x] T2 Ship\n  Did T1.\n  Did T2.\n",
    );
}

#[test]
fn a_session_is_not_done_until_a_reworded_task_is_put_back() {
    let world = World::new();
    world.write("plan.md", PLAN);
    world.slash("ralph-loop", "--plan plan.md");
    let ticked = PLAN.replace("[ ]", "[x]");
    world.write("plan.md", &ticked.replace("every currency", "dollars"));
    has(reason(&world.stop("Hm.")), "T1 Bill");
    assert_eq!(world.status()["plan"]["done"], 1);
    world.write("plan.md", &ticked);
    world.stop("Hm.");
    world.is("done", 2);
}

#[test]
fn a_task_that_was_reworded_and_ticked_cannot_then_be_cleared_away() {
    let world = World::new();
    world.write("plan.md", PLAN);
    world.slash("ralph-loop", "--plan plan.md");
    world.write("plan.md", "- [x] T1 Bill\n- [x] T2 Ship\n");
    world.stop("Hm.");
    world.write("plan.md", "- [x] T2 Ship\n");
    world.stop("Hm.");
    has(&world.is("blocked", 2), "T1 Bill");
}

#[test]
fn a_persons_rewording_is_listed_and_then_adopted() {
    let world = backlog(PLAN, "true");
    run(&world, "--max-iterations 1").exits(4);
    world.write(
        "plan.md",
        &world.read("plan.md").replace("Ship", "Ship by air"),
    );
    let refusal = world.sh("ralph resume --max-iterations 5").exits(2);
    has(
        &refusal,
        "said \"T2 Ship\", and now says \"T2 Ship by air\"",
    );
    world.sh(hinted(&refusal, "ralph resume")).exits(0);
    has(&world.read("../home/prompt-2"), "Ship by air");
}

#[test]
fn a_resume_that_is_refused_adopts_nothing() {
    let world = backlog(PLAN, "true");
    run(&world, "--max-iterations 1").exits(4);
    let reworded = world.read("plan.md").replace("Ship", "Ship by air");
    world.write("plan.md", &reworded);
    let resume = "ralph resume --max-iterations 5";
    let without_codex = world.sh(&format!("{resume} --accept-changes --fallback codex"));
    has(&without_codex.exits(2), "npm install -g @openai/codex");
    has(&world.sh(resume).exits(2), "the goalposts have moved");
}

#[test]
fn following_the_hints_corrects_a_runs_check() {
    let world = backlog(PLAN, "true");
    world
        .sh("ralph run go --agent agent --verify false --max-iterations 1")
        .exits(4);
    let at_limit = world
        .sh("ralph resume --verify \"test 'a b'\" --verify true")
        .exits(2);
    let moved = world.sh(hinted(&at_limit, "ralph resume")).exits(2);
    has(
        &moved,
        "checks were `false`, and are now `test 'a b'`, `true`",
    );
    world.sh(hinted(&moved, "ralph resume")).exits(0);
    world.is("done", 2);
}

#[test]
fn following_the_hint_corrects_a_sessions_check() {
    let world = World::new();
    world.slash("ralph-loop", "go --verify false --max-iterations 1");
    world.stop(DONE);
    let refused = world.slash("ralph-resume", "--max-iterations 3 --verify \"test 'a b'\"");
    let hint = hinted(reason(&refused), "/ralph-resume");
    world.slash("ralph-resume", &hint["/ralph-resume".len()..]);
    world.stop(DONE);
    world.is("done", 2);
}

#[test]
fn a_failing_set_up_is_corrected_on_a_resume() {
    let world = backlog(PLAN, "true");
    run(&world, "--worktree --setup false").exits(2);
    world
        .sh("ralph resume --setup 'touch $HOME/ready'")
        .exits(0);
    assert!(world.exists("../home/ready"));
}

#[test]
fn a_run_without_worktrees_takes_no_set_up() {
    let world = backlog(PLAN, "true");
    run(&world, "--max-iterations 1").exits(4);
    has(
        &world.sh("ralph resume --setup true").exits(2),
        "resume without it",
    );
}
