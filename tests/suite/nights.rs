//! `--until` and `--continue`.

use crate::backlog::{backlog, calls, run, tasks};
use crate::steering::{HOLD, release, start};
use crate::support::*;

#[test]
fn a_deadline_ends_the_agent_and_a_resume_forgets_it() {
    let mut world = backlog(&tasks(1), &format!("{HOLD}; touch $T"));
    world.env.insert("TZ", "UTC".into());
    let running = start(&world, "", "T1");
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(4);
    world
        .ralph(&["resume", "--until", &soon.strftime("%H:%M:%S").to_string()])
        .exits(0);
    has(&running.wait().exits(4), "(--until)");
    release(&world, "T1");
    world.ralph(&["resume"]).exits(0);
}

#[test]
fn each_night_goes_on_with_its_limits_counted_afresh() {
    let world = backlog(&tasks(3), "touch $T");
    let night = || run(&world, "--continue --worktree --max-iterations 1");
    night().exits(4);
    night().exits(4);
    night().exits(0);
    has(&night().exits(0), "nothing new to do");
    assert_eq!(calls(&world), "T1, T2, T3");
    let loops = world.ralph(&["status", "--json"]).json();
    assert_eq!(loops.as_array().unwrap().len(), 1);
}

#[test]
fn a_run_that_is_done_goes_on_with_new_tasks_alone() {
    for options in ["--continue", "--continue --worktree", "--continue --jobs 2"] {
        let world = backlog(&tasks(1), "touch $T");
        run(&world, options).exits(0);
        world.write(
            "plan.md",
            &(world.read("plan.md") + "- [ ] T2 More (verify: test -f T1)\n"),
        );
        run(&world, options).exits(0);
        run(&world, options).exits(0);
        assert_eq!(calls(&world), "T1, T2", "{options}");
    }
}

#[test]
fn continue_never_approves_a_checkpoint() {
    let world = backlog("- [ ] T1 A\n- [ ] HARD STOP\n- [ ] T2 B\n", "touch $T");
    run(&world, "--continue").exits(6);
    run(&world, "--continue").exits(6);
    assert_eq!(calls(&world), "T1");
    world.ralph(&["resume"]).exits(0);
}

#[test]
fn continue_leaves_a_live_run_alone() {
    let world = backlog(&tasks(1), &format!("{HOLD}; touch $T"));
    let running = start(&world, "--worktree", "T1");
    has(&run(&world, "--continue --worktree").exits(0), "left alone");
    release(&world, "T1");
    running.wait().exits(0);
    assert_eq!(calls(&world), "T1");
}

#[test]
fn a_new_run_names_the_unfinished_one() {
    let world = backlog(&tasks(2), "touch $T");
    run(&world, "--worktree --max-iterations 1").exits(4);
    let first = world.id();
    has(
        &run(&world, "--worktree").exits(0),
        &format!("The run {first} of the same job is unfinished"),
    );
}

fn night_of(world: &World, options: &str) -> Ran {
    run(world, &format!("--continue {options}"))
}

#[test]
fn next_weeks_plan_is_new_work_though_its_ids_are_last_weeks() {
    let work = "grep $T plan.md >> built";
    let world = backlog("- [ ] T1 Login\n", work);
    night_of(&world, "--worktree").exits(0);
    world.ralph(&["merge"]).exits(0);
    world.write("plan.md", "- [ ] T1 Billing\n");
    world.commit();
    night_of(&world, "--worktree").exits(0);
    world.ralph(&["merge"]).exits(0);
    assert_eq!(world.read("built"), "- [ ] T1 Login\n- [ ] T1 Billing\n");
}

#[test]
fn a_prompt_file_with_new_text_is_new_work() {
    let world = backlog("", "");
    let line = "ralph run --prompt-file job.md --continue --completion-promise DONE --agent agent";
    for text in ["Login", "Login", "Billing"] {
        world.write("job.md", text);
        world.sh(line).exits(0);
    }
    assert_eq!(world.read("../home/calls").lines().count(), 2);
}

#[test]
fn an_option_that_the_unfinished_run_cannot_take_is_refused() {
    let world = backlog("- [ ] T1 One\n- [ ] T2 Two\n", "touch $T");
    night_of(&world, "--max-iterations 1").exits(4);
    let refusal = night_of(&world, "--protect plan.md --holdout false --worktree").exits(2);
    has(&refusal, "cannot take: --protect, --worktree, --holdout");
    assert_eq!(calls(&world), "T1");
}

#[test]
fn two_nights_that_begin_at_once_make_one_run() {
    let world = backlog("- [ ] T1 One\n", "touch $T");
    let line = "ralph run --plan plan.md --agent agent --continue --worktree";
    world.sh(&format!("{line} & {line}; wait"));
    assert_eq!(calls(&world), "T1");
    let loops = world.ralph(&["status", "--json"]).json();
    assert_eq!(loops.as_array().unwrap().len(), 1);
}

#[test]
fn the_start_names_an_old_claude_code_and_what_a_sandbox_needs() {
    let mut world = World::new();
    world.script("../bin/claude", "echo '2.1.250 (Claude Code)'");
    let shown = world.sh("ralph run Go --dry-run").exits(0);
    has(&shown, "Claude Code 2.1.250 is older than");
    if cfg!(target_os = "linux") {
        has(
            &shown,
            "own tools). For a sandbox, install bubblewrap and socat\n",
        );
    }
    world
        .env
        .insert("AI_AGENT", "claude-code_2-1-250_harness".into());
    has(
        &world.slash("ralph-loop", "Go").to_string(),
        "2.1.250 is older than",
    );
}

#[test]
fn continue_takes_its_own_line_again_and_drops_no_option() {
    let world = backlog(&tasks(3), "touch $T");
    world.write("more.md", "Be brief.\n");
    world.commit();
    let line = "--continue --plan-tasks boxes --max-iterations 1";
    run(&world, line).exits(4);
    has(&run(&world, line).exits(4), "--max-iterations 2\n");
    let more = format!("{line} --tests-first --prompt-file more.md");
    let said = run(&world, &more).exits(2);
    has(&said, "cannot take: --tests-first, --prompt-file");
}

#[test]
fn a_refusal_does_not_let_a_new_task_of_a_finished_run_pass_for_done() {
    let world = backlog(&tasks(1), "touch $T");
    run(&world, "--continue --worktree").exits(0);
    world.write("plan.md", &tasks(2));
    let line = "--continue --worktree --verify true";
    run(&world, line).exits(2);
    let said = run(&world, line).exits(2);
    world.sh(said.rsplit_once("adopt it: ").unwrap().1).exits(0);
    assert_eq!(calls(&world), "T1, T2");
}

#[test]
fn the_hint_works_for_a_finished_run_whose_task_was_reworded() {
    let world = backlog("- [ ] T1 Do it (verify: true)\n", "touch $T");
    run(&world, "--continue --worktree").exits(0);
    world.write("plan.md", &tasks(2));
    let said = run(&world, "--continue --worktree").exits(2);
    world.sh(said.rsplit_once("command: ").unwrap().1).exits(0);
    world.commit();
    run(&world, "--continue --worktree").exits(0);
    assert!(calls(&world).ends_with("T2"));
}

#[test]
fn a_merge_keeps_the_edits_that_a_refused_resume_has_taken_in() {
    for edit in ["- [ ] T3 Three\n", "\nUse tabs.\n"] {
        let world = backlog(&tasks(2), "touch $T");
        run(&world, "--worktree --max-iterations 1").exits(4);
        let plan = tasks(2) + edit;
        world.write("plan.md", &plan);
        world.sh("ralph resume").exits(2);
        world.sh("ralph merge").exits(0);
        assert_eq!(world.read("plan.md"), plan.replacen("[ ]", "[x]", 1));
    }
}
