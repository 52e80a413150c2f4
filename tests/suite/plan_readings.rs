//! Whole loops over plans whose tasks are not simply their boxes.

use crate::backlog::{backlog, calls, prompt, run, verdicts};
use crate::support::*;

const STEPS: &str = "Use cents.\n\n\
    ## Task 1: Days (verify: test -f 1)\n\n\
    - [ ] Step 1: Test\n\n```\ndays()\n```\n\n- [ ] Step 2: Commit\n\n\
    ## Task 2: Fines\n\n\
    - [ ] Step 1: Test\n\n```\nfines()\n```\n\n- [ ] Step 2: Commit\n";
const PHASES: &str = "## Phase 1: Loans\nLend.\n\n## Phase 2: Fines\nCharge.\n";

#[test]
fn one_agent_gets_a_whole_section_and_no_other() {
    let world = backlog(STEPS, "touch $T");
    run(&world, "").exits(0);
    assert_eq!(verdicts(&world), "1 verified, 2 claimed");
    assert_eq!(world.read("plan.md"), STEPS.replace("[ ]", "[x]"));
    has(&prompt(&world, 1), "Use cents.");
    has(&prompt(&world, 1), "days()");
    lacks(&prompt(&world, 1), "fines()");
}

#[test]
fn sections_are_ticked_side_by_side() {
    let world = backlog(PHASES, "touch $T");
    run(&world, "--jobs 2").exits(0);
    let branch = world.git(&["for-each-ref", "--format=%(refname)", "refs/heads/ralph"]);
    let plan = world.git(&["show", &format!("{branch}:plan.md")]);
    assert_eq!(plan.matches(" (done)\n").count(), 2, "{plan}");
}

#[test]
fn the_option_makes_each_box_a_task() {
    let world = backlog("## Task 1: Days\n- [ ] a\n- [ ] b\n", "touch $T");
    run(&world, "--plan-tasks boxes").exits(0);
    assert_eq!(calls(&world), "a, b");
}

#[test]
fn a_section_without_boxes_is_blocked_and_taken_up_again() {
    let world = backlog(PHASES, "touch $T; [ $RALPH_ITERATION != 2 ] || exit 0");
    run(&world, "--attempts 1");
    world.is("blocked", 2);
    has(
        &world.read("plan.md"),
        "Loans (done)\nLend.\n\n## Phase 2: Fines - BLOCKED: ",
    );
    world.write("plan.md", &PHASES.replace("Loans", "Loans (done)"));
    world.commit();
    world.sh("ralph resume").exits(0);
    assert_eq!(calls(&world), "1, 2, 2");
}

#[test]
fn a_resumed_loop_keeps_its_reading() {
    let world = backlog(PHASES, "touch $T");
    run(&world, "--max-iterations 1");
    world.write("plan.md", &(world.read("plan.md") + "- [ ] a\n- [ ] b\n"));
    world.commit();
    has(
        &world.ralph(&["plan", "plan.md"]).exits(0),
        "each box is a task",
    );
    world.sh("ralph resume --max-iterations 5").exits(0);
    assert_eq!(calls(&world), "1, 2");
}

#[test]
fn steps_that_an_agent_ticks_in_another_section_are_taken_back() {
    let work =
        "touch $T; sed 's/\\[ \\] Step 1/[x] Step 1/' plan.md > $HOME/new; cat $HOME/new > plan.md";
    let world = backlog(STEPS, work);
    run(&world, "--task 1").exits(0);
    assert_eq!(world.read("plan.md"), STEPS.replacen("[ ]", "[x]", 2));
}

#[test]
fn a_backlog_puts_a_cut_section_back() {
    let work = "touch $T; [ $RALPH_ITERATION != 1 ] || { grep -v 'fines()' plan.md > $HOME/new; \
        cat $HOME/new > plan.md; }";
    let world = backlog(STEPS, work);
    run(&world, "").exits(0);
    has(&prompt(&world, 2), "2 Fines (reworded)");
    assert_eq!(world.read("plan.md"), STEPS.replace("[ ]", "[x]"));
}

#[test]
fn a_hard_stop_between_sections_pauses_the_run() {
    let world = backlog(
        &PHASES.replace("Lend.\n", "Lend.\n- [ ] HARD STOP\n"),
        "touch $T",
    );
    run(&world, "");
    world.is("paused", 1);
    world.sh("ralph resume").exits(0);
    assert_eq!(calls(&world), "1, 2");
}

#[test]
fn a_file_of_criteria_is_one_task() {
    let plan = "# Export\n\n## Acceptance criteria\n- [ ] It has a header\n- [ ] Lint passes\n";
    let world = backlog(plan, "touch $T");
    run(&world, "").exits(0);
    assert_eq!(calls(&world), "export");
    assert_eq!(world.read("plan.md"), plan.replace("[ ]", "[x]"));
}

#[test]
fn a_phase_that_is_listed_twice_is_worked_once() {
    let plan =
        format!("- [ ] Phase 1: Loans\n- [ ] Phase 2: Fines\n\n{PHASES}- [ ] 02-01: Rates\n");
    let world = backlog(&plan, "touch $T");
    run(&world, "").exits(0);
    assert_eq!(calls(&world), "1, 2");
    assert_eq!(world.read("plan.md"), plan.replace("[ ]", "[x]"));
}

#[test]
fn a_kiro_plan_keeps_its_marks_when_it_is_copied_into_a_worktree() {
    let world = backlog("", "touch $T");
    world.write(
        "../home/.kiro/tasks.md",
        "- [-] 1. a\n- [ ] 1.1 b\n- [ ]* 2. c\n- [-] 3. d\n",
    );
    world
        .sh("ralph run --plan $HOME/.kiro/tasks.md --agent agent --worktree")
        .exits(0);
    assert_eq!(calls(&world), "1, 3");
}

#[test]
fn a_kiro_plan_is_known_from_inside_its_folder() {
    let world = World::new();
    world.write(".kiro/specs/tasks.md", "- [-] 1. a\n");
    has(
        &world.sh("cd .kiro/specs && ralph plan tasks.md").exits(0),
        "Ready, in order: 1.",
    );
}

#[test]
fn a_session_finishes_sections_and_a_failed_check_unticks_one() {
    let world = World::new();
    let plan = PHASES.replace("Lend.", "Lend. (verify: test -f loans)");
    let ticked = plan
        .replace("Loans", "Loans (done)")
        .replace("Fines", "Fines ✅");
    world.write("plan.md", &plan);
    world.slash("ralph-loop", "--plan plan.md");
    world.write("plan.md", &ticked);
    world.stop("Hm.");
    assert_eq!(world.read("plan.md"), plan.replace("Fines", "Fines ✅"));
    world.write("loans", "");
    world.write("plan.md", &ticked);
    world.stop("Hm.");
    world.is("done", 2);
}
