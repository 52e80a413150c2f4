//! ralph says only what ran, and what happened.

use crate::backlog::{backlog, calls, run, tasks};
use crate::support::*;

#[test]
fn a_checkpoint_runs_the_checks_of_finished_tasks_and_leads_with_one_that_fails() {
    let plan = "- [ ] T1 One (verify: grep -q good one)\n- [ ] T2 Two (verify: test -f two)\n\
                - [ ] HARD STOP\n- [ ] T3 Three\n";
    let work = "case $T in T1) echo good > one;; T2) echo bad > one; touch two;; esac";
    let world = backlog(plan, work);
    run(&world, "").exits(6);
    let reason = world.is("paused", 2);
    assert!(
        reason.starts_with("T1: `grep -q good one` failed"),
        "{reason}"
    );
    let tip = world.git(&["rev-parse", "--short=10", "HEAD"]);
    let report = world.ralph(&["report"]).exits(0);
    lacks(&report, &format!("All checks passed at {tip}"));
    assert_eq!(calls(&world), "T1, T2");
}

#[test]
fn work_on_which_none_of_the_checks_has_passed_is_merged_only_with_accept_doubts() {
    let world = backlog(&tasks(2), "touch $T");
    run(&world, "--worktree --max-iterations 1 --verify false").exits(4);
    has(
        &world.ralph(&["merge"]).exits(2),
        "none of the run's checks",
    );
    world.ralph(&["merge", "--accept-doubts"]).exits(0);
    assert!(world.exists("T1"));
}

#[test]
fn a_run_is_refused_if_its_check_misses_an_ignored_file_that_only_the_person_has() {
    let world = backlog(&tasks(1), "touch $T");
    world.write(".gitignore", ".env\n");
    world.script("check", "cat .env");
    world.commit();
    world.write(".env", "PORT=1\n");
    let refusal = run(&world, "--worktree --verify ./check").exits(2);
    assert_eq!(calls(&world), "");
    let hint = refusal.lines().find_map(|line| line.split_once("hint: "));
    let (_, command) = hint.unwrap().1.split_once(": ").unwrap();
    world.sh(command).exits(0);
    world.ralph(&["resume"]).exits(0);
}

#[test]
fn a_merge_names_the_packages_that_the_run_installed_and_did_not_declare() {
    let world = backlog(
        &tasks(1),
        "mkdir node_modules/left-pad; touch node_modules/left-pad/a $T",
    );
    world.write(".gitignore", "node_modules\n");
    world.write("package.json", "{}");
    world.commit();
    world.write("node_modules/ms/a", "");
    run(&world, "--worktree --verify true").exits(0);
    has(
        &world.ralph(&["merge"]).exits(0),
        "have not installed: left-pad.",
    );
}

#[test]
fn a_pause_at_a_checkpoint_leads_with_the_blocked_tasks_before_it() {
    let plan = "- [ ] T1 One (verify: false)\n- [ ] HARD STOP\n- [ ] T2 Two\n";
    let world = backlog(plan, "touch $T");
    lacks(&run(&world, "--attempts 1").exits(6), "then approve it");
    let reason = world.is("paused", 1);
    let place = |words| reason.find(words).unwrap_or_else(|| panic!("{reason}"));
    assert!(place("T1") < place("checkpoint"), "{reason}");
}

#[test]
fn work_whose_hidden_check_failed_is_merged_only_with_accept_doubts() {
    let world = backlog(&tasks(1), "touch $T");
    run(&world, "--worktree --attempts 1 --holdout false").exits(3);
    has(&world.ralph(&["merge"]).exits(2), "hidden check");
    assert!(!world.exists("T1"));
    world.ralph(&["merge", "--accept-doubts"]).exits(0);
    assert!(world.exists("T1"));
}

#[test]
fn a_merge_says_when_the_hidden_check_has_not_run() {
    let world = backlog(&tasks(2), "touch $T");
    run(&world, "--worktree --max-iterations 1 --holdout true").exits(4);
    has(&world.ralph(&["merge"]).exits(0), "has not run");
}

#[test]
fn a_merge_moves_the_branch_whatever_options_the_person_gives_their_own_merges() {
    let world = backlog(&tasks(1), "touch $T");
    let setting = format!(
        "branch.{}.mergeOptions",
        world.git(&["branch", "--show-current"])
    );
    world.git(&["config", &setting, "--squash"]);
    run(&world, "--worktree").exits(0);
    has(&world.ralph(&["merge"]).exits(0), "Merged");
    has(&world.git(&["ls-tree", "HEAD"]), "T1");
}

#[test]
fn the_hint_for_a_staged_rename_in_the_way_of_a_merge_works() {
    let world = backlog(&tasks(1), "echo new > name");
    world.write("name", "old\n");
    world.commit();
    run(&world, "--worktree").exits(0);
    world.git(&["mv", "name", "other"]);
    let refusal = world.ralph(&["merge"]).exits(2);
    let mut lines = refusal.lines();
    let hint = lines.find_map(|line| line.strip_prefix("hint: set them aside: "));
    world.sh(hint.unwrap()).exits(0);
    world.ralph(&["merge"]).exits(0);
    assert_eq!(world.git(&["show", "HEAD:name"]), "new");
}

#[test]
fn prune_keeps_an_unmerged_run_whose_folder_is_gone() {
    let world = backlog(&tasks(1), "touch $T");
    world.git(&["worktree", "add", "-q", "../feature"]);
    let line = "cd ../feature && ralph run --plan plan.md --agent agent --worktree";
    world.sh(line).exits(0);
    world.git(&["worktree", "remove", "../feature"]);
    world.ralph(&["prune", "--older-than", "0s"]).exits(0);
    world.is("done", 1);
}

#[test]
fn the_log_of_a_detached_run_has_a_cap() {
    let world = backlog("", "yes $(printf %04000d 0) | head -n 5000");
    let line = "ralph run go --completion-promise DONE --agent agent --detach";
    world.sh(line).exits(0);
    world.ralph(&["log", "--follow"]).exits(0);
    for name in ["run.log", "run.log.1"] {
        let bytes = world.loop_dir().join(name).metadata().unwrap().len();
        assert!(bytes <= 16 << 20, "{name} has {bytes} bytes");
    }
}
