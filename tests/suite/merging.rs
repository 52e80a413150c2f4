//! `ralph merge`, and the commits that a resume brings in.

use crate::backlog::{backlog, run, tasks};
use crate::support::*;

const WORK: &str = "echo $T > $T";
const ONE_ITERATION: &str = "--worktree --max-iterations 1";

fn done(options: &str) -> World {
    let world = backlog(&tasks(2), WORK);
    run(&world, &format!("--worktree {options}")).exits(0);
    world
}

fn commit(world: &World, file: &str, text: &str) {
    world.write(file, text);
    world.commit();
}

/// The command in the first hint.
fn hint(said: &str) -> &str {
    let line = said.lines().find(|line| line.starts_with("hint: "));
    line.unwrap().rsplit_once(": ").unwrap().1
}

fn state(world: &World) -> String {
    world
        .sh("git rev-parse HEAD; git status --porcelain; cat plan.md")
        .exits(0)
}

#[test]
fn an_untracked_plan_is_merged_with_its_edits_and_other_files_stay() {
    let world = backlog(&tasks(2), WORK);
    world
        .sh("git rm -q --cached plan.md; git commit -qm Untrack")
        .exits(0);
    let shown = run(&world, "--jobs 2 --verify true").exits(0);
    lacks(&shown, "worktrees");
    world.write("plan.md", &tasks(3));
    world.write("README", "edited");
    world.write("notes", "mine");
    let command = shown.trim_end().rsplit_once(": ").unwrap().1;
    has(&world.sh(command).exits(0), "Merged");
    assert_eq!(world.read("plan.md"), tasks(3).replacen("[ ]", "[x]", 2));
    assert_eq!(
        world.sh("git status --porcelain; cat T1 T2").exits(0),
        " M README\n M plan.md\n?? notes\nT1\nT2\n"
    );
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    has(&world.ralph(&["merge"]).exits(0), "already has");
    assert_eq!(world.journal("merged").len(), 1);
    lacks(&world.ralph(&["report"]).exits(0), "ralph merge");
}

#[test]
fn a_plan_that_is_ignored_or_outside_is_ticked_and_stays_out_of_git() {
    for plan in ["private.md", "../outside.md"] {
        let world = backlog("", WORK);
        commit(&world, ".gitignore", "private.md\n");
        world.write(plan, &tasks(1));
        world
            .sh(&format!("ralph run --plan {plan} --worktree --agent agent"))
            .exits(0);
        world.ralph(&["merge"]).exits(0);
        has(&world.read(plan), "[x] T1");
        assert_eq!(world.git(&["ls-files"]), ".gitignore\nREADME\nT1\nplan.md");
        lacks(&world.git(&["log", "--patch"]), "] T1");
    }
}

#[test]
fn a_private_plan_stays_out_of_a_merge_by_hand() {
    let world = backlog("", WORK);
    commit(&world, ".gitignore", "private.md\n");
    world.write("private.md", &tasks(1));
    let run = "ralph run --plan private.md --worktree --agent agent";
    world.sh(run).exits(0);
    commit(&world, "T1", "mine\n");
    let refusal = world.ralph(&["merge"]).exits(2);
    let (_, hint) = refusal.split_once("merge by hand: ").unwrap();
    world.sh(hint.lines().next().unwrap()).exits(1);
    commit(&world, "T1", "both\n");
    has(&world.ralph(&["merge"]).exits(0), "has the work of");
    has(&world.read("private.md"), "[x] T1");
    lacks(&world.git(&["log", "--patch"]), "] T1");
}

#[test]
fn a_task_that_was_reworded_meanwhile_gets_no_tick() {
    let world = done("");
    world.write("plan.md", "- [ ] T1 Do it\n- [ ] T2 Do another thing\n");
    world.ralph(&["merge"]).exits(0);
    assert_eq!(
        world.read("plan.md"),
        "- [x] T1 Do it\n- [ ] T2 Do another thing\n"
    );
}

#[test]
fn a_conflict_changes_nothing_and_its_hint_works() {
    let world = done("");
    commit(&world, "T1", "mine\n");
    world.write("plan.md", &tasks(3));
    let before = state(&world);
    let said = world.ralph(&["merge"]).exits(2);
    has(&said, "conflicts with yours in T1");
    assert_eq!(state(&world), before);
    world.sh(hint(&said)).exits(1);
    world
        .sh("echo both > T1; git add T1; git commit -qm Merge; ralph merge")
        .exits(0);
    assert_eq!(world.read("plan.md"), tasks(3).replacen("[ ]", "[x]", 2));
}

#[test]
fn a_check_that_fails_only_on_the_result_changes_nothing() {
    let world = done("--setup 'touch ready' --verify 'test -f ready && ! ls T1 mine'");
    commit(&world, "mine", "");
    let before = state(&world);
    has(
        &world.ralph(&["merge"]).exits(2),
        "failed (exit status 1) on the merged result",
    );
    assert_eq!(state(&world), before);
    world
        .sh("git rm -q mine; git commit -qm Fix; ralph merge")
        .exits(0);
}

#[test]
fn an_uncommitted_file_in_the_way_is_kept() {
    let world = done("");
    world.write("T1", "mine");
    let said = world.ralph(&["merge"]).exits(2);
    assert_eq!(world.read("T1"), "mine");
    has(&world.sh(hint(&said)).exits(0), "Merged");
}

#[test]
fn a_hook_can_refuse_the_merge() {
    let world = done("");
    commit(&world, "mine", "");
    world.script(".git/hooks/pre-merge-commit", "echo No merges; exit 1");
    let before = state(&world);
    has(&world.ralph(&["merge"]).exits(1), "nothing was changed");
    assert_eq!(state(&world), before);
}

#[test]
fn a_run_can_be_squashed_twice_and_is_then_pruned() {
    let world = backlog(&tasks(2), "echo $T >> log");
    run(&world, ONE_ITERATION).exits(4);
    has(&world.ralph(&["merge", "--squash"]).exits(0), "not done");
    world.ralph(&["resume", "--max-iterations", "5"]).exits(0);
    world.ralph(&["merge", "--squash"]).exits(0);
    assert_eq!(world.read("log"), "T1\nT2\n");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_eq!(world.git(&["rev-list", "--count", "HEAD"]), "4");
    has(
        &run(&world, "--worktree --continue").exits(0),
        "nothing new",
    );
    has(
        &world.ralph(&["prune", "--older-than", "0s"]).exits(0),
        "Removed 1 loop",
    );
}

#[test]
fn a_live_run_gives_what_has_landed_and_not_an_agents_own_commit() {
    let wait = "git add T2; git commit -qm Mine; echo > $HOME/waits; \
                until [ -f $HOME/go ]; do sleep 0.05; done";
    let world = backlog(
        &tasks(2),
        &format!("{WORK}; if [ $T = T2 ]; then {wait}; fi"),
    );
    let live = world.spawn(
        "ralph",
        &["run", "--plan", "plan.md", "--worktree", "--agent", "agent"],
    );
    world.await_file("../home/waits");
    world.ralph(&["merge"]).exits(0);
    assert_eq!(world.git(&["ls-files", "T*"]), "T1");
    world.write("../home/go", "");
    live.wait().exits(0);
    world.ralph(&["merge"]).exits(0);
    assert_eq!(world.read("plan.md"), tasks(2).replace("[ ]", "[x]"));
}

#[test]
fn unfinished_work_is_not_merged() {
    let world = World::new();
    world
        .sh(&format!(
            "ralph run go {ONE_ITERATION} --verify false --agent 'touch half'"
        ))
        .exits(4);
    has(&world.ralph(&["merge"]).exits(2), "none to merge");
}

#[test]
fn a_merge_that_is_killed_is_finished_by_the_next() {
    let world = done(
        "--verify 'if [ -f $HOME/hang ]; then rm $HOME/hang; echo > $HOME/hangs; sleep 60; fi'",
    );
    world.write("../home/hang", "");
    let before = state(&world);
    let mut merge = world.spawn("ralph", &["merge"]);
    world.await_file("../home/hangs");
    merge.kill_tree();
    assert_eq!(state(&world), before);
    has(&world.ralph(&["merge"]).exits(0), "Merged");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn doubted_work_is_merged_only_by_a_persons_word() {
    let world = backlog(&tasks(1), "");
    has(&run(&world, "--worktree --verify true").exits(0), "doubted");
    let said = world.ralph(&["merge"]).exits(2);
    has(&said, "in doubt");
    has(&world.sh(hint(&said)).exits(0), "Merged");
}

#[test]
fn a_run_that_changed_nothing_leaves_no_branch() {
    let world = backlog("", "");
    has(
        &world
            .sh("ralph run go --worktree --verify true --agent agent")
            .exits(0),
        "leaves no branch",
    );
    assert_eq!(world.git(&["branch", "--list", "ralph/*"]), "");
}

#[test]
fn a_resume_brings_in_new_commits_under_unfinished_work() {
    for mode in ["--worktree", "--jobs 2"] {
        let world = backlog(
            "- [ ] T1 One (verify: test -f mine)\n",
            "echo $RALPH_ITERATION >> log",
        );
        run(&world, &format!("{mode} --max-iterations 1")).exits(4);
        commit(&world, "mine", "");
        has(
            &world.ralph(&["resume", "--max-iterations", "5"]).exits(0),
            "Brought in your new commits on main",
        );
        let report = world.ralph(&["report"]).exits(0);
        has(&report, "The work is done");
        has(&report, " log ");
        lacks(&report, " mine  ");
        world.ralph(&["merge"]).exits(0);
        assert_eq!(world.read("log"), "1\n2\n");
    }
}

#[test]
fn a_resume_says_why_it_leaves_commits_out_and_goes_on() {
    for (change, why) in [
        ("echo mine > T1", "conflict with the run's in T1"),
        ("echo mine > README", "protected (README)"),
        ("git switch -qc other; touch mine", "the run follows main"),
    ] {
        let world = backlog(&tasks(2), WORK);
        run(&world, &format!("{ONE_ITERATION} --protect README")).exits(4);
        world.sh(change).exits(0);
        world.commit();
        has(
            &world.ralph(&["resume", "--max-iterations", "5"]).exits(0),
            why,
        );
    }
}
