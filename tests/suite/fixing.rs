//! `ralph fix`, and the search for the task that broke a check.

use serde_json::json;

use crate::backlog::{backlog, calls, prompt, run};
use crate::support::*;

const TAX: &str = "echo >> $HOME/tries; grep -qx 0.20 tax\n";
const FIX: &str = "ralph fix 'The tax is wrong' --verify 'sh tests/tax.sh'";

/// Eight tasks, of which T3 changes the tax and T6 waits for T3. `mend` is the work on a fix.
fn night(mend: &str, options: &str) -> World {
    let task = |n| {
        let after = if n == 6 { " (after: T3)" } else { "" };
        format!("- [ ] T{n} Part {n}{after} (verify: test -f part-T{n})\n")
    };
    let work = format!(
        "case $T in fix-*) {mend};; *) touch part-$T;; esac
        [ $T != T3 ] || {{ echo 0.02 > tax; echo 'I also tidied the tax.'; }}"
    );
    let world = backlog(&(1..=8).map(task).collect::<String>(), &work);
    world.write("tax", "0.20\n");
    world.commit();
    run(&world, options).exits(0);
    world.write("tests/tax.sh", TAX);
    world
}

fn tries(world: &World) -> usize {
    world.read("../home/tries").len()
}

#[test]
fn a_dry_run_names_the_task_in_few_runs_and_changes_nothing() {
    let world = night("", "--worktree");
    let state = || {
        let files = "git for-each-ref; git status --short; git worktree list; cat $RALPH_HOME/loops/*/*.json*";
        world.sh(files).exits(0)
    };
    let before = state();
    let said = world.sh(&format!("{FIX} --dry-run")).exits(0);
    has(&said, "`sh tests/tax.sh` began to fail at T3 Part 3 (");
    assert_eq!((tries(&world), state()), (5, before));
}

#[test]
fn a_fix_is_a_task_of_its_own_and_merges_with_the_persons_test_wherever_the_run_worked() {
    for options in ["", "--worktree", "--jobs 2"] {
        let world = night("echo 0.20 > tax", options);
        has(&world.sh(FIX).exits(0), "fix-1 is done");
        let prompt = prompt(&world, 9);
        for part in [
            "The tax is wrong",
            "> - [x] T3 Part 3",
            "> I also tidied the tax.",
            "> +0.02",
            "- T6 Part 6 (changed:",
            "runs `sh tests/tax.sh`, which must pass",
        ] {
            has(&prompt, part);
        }
        lacks(&prompt, "T7");
        let fixed =
            json!({"id": "fix-1", "proof": "proven", "proof_by": "existing", "unproven": null});
        assert_eq!(world.status()["tasks"][8], fixed);
        world.ralph(&["merge"]).exits(0);
        assert_eq!(world.read("tax"), "0.20\n");
        assert_eq!(world.git(&["status", "--short"]), "");
        let subjects = world.git(&["log", "-2", "--format=%s"]);
        assert_eq!(subjects, "fix-1 The tax is wrong\nAdd the tests for fix-1");
    }
}

#[test]
fn a_run_that_is_merged_or_squashed_and_whose_branch_is_gone_can_be_fixed() {
    for merge in ["ralph merge", "ralph merge --squash"] {
        let world = night("echo 0.20 > tax", "--worktree");
        let id = world.id();
        world
            .sh(&format!("{merge} && git branch -D ralph/{id}"))
            .exits(0);
        world.commit();
        has(&world.sh(FIX).exits(0), "began to fail at T3 Part 3");
        has(&world.ralph(&["merge"]).exits(0), "9 checks passed");
        assert_eq!(world.read("tax"), "0.20\n");
    }
}

#[test]
fn the_command_of_a_fix_holds_for_later_work() {
    let mend = "if [ $T = fix-1 ]; then echo 0.20; else echo 0.5; fi > tax";
    let world = night(mend, "--worktree");
    world.sh(FIX).exits(0);
    let said = world.sh("ralph fix 'Part 2 is ugly' --task t2").exits(3);
    has(
        &said,
        "fix-2 is blocked: 3 attempts failed: fix-1: `sh tests/tax.sh` failed",
    );
    has(&prompt(&world, 10), "thought to come from T2 Part 2");
    has(&world.ralph(&["merge"]).exits(2), "is not mended yet");
    world
        .sh("ralph skip fix-2 && ralph resume && ralph merge")
        .exits(0);
    assert_eq!(world.read("tax"), "0.20\n");
}

#[test]
fn a_fix_can_ask_and_be_answered() {
    let mend = "grep -q Twenty $HOME/prompt-$RALPH_ITERATION || { echo '<promise>BLOCKED</promise> Which rate?'; exit; }
        echo 0.20 > tax";
    let world = night(mend, "");
    has(&world.sh(FIX).exits(3), "fix-1 'YOUR ANSWER'");
    world
        .sh("ralph answer fix-1 Twenty && ralph resume")
        .exits(0);
    assert_eq!(world.read("tax"), "0.20\n");
}

#[test]
fn a_fix_that_weakens_the_persons_test_is_in_doubt() {
    let world = night("echo true > tests/tax.sh", "--worktree");
    world.sh(FIX).exits(0);
    assert_eq!(world.status()["proof"], "doubted");
}

#[test]
fn no_task_is_blamed_for_what_failed_before_or_for_the_persons_commit() {
    let world = night("", "");
    let search = |command| world.ralph(&["fix", "x", "--dry-run", "--verify", command]);
    has(
        &search("false").exits(0),
        "`false` failed before the run too.",
    );
    world.write("mine", "");
    world.commit();
    has(
        &search("test ! -f mine").exits(0),
        "at a commit that is not the run's",
    );
}

#[test]
fn a_command_that_shows_no_fault_is_refused_before_anything_is_spent() {
    let world = night("", "--worktree");
    for (command, why) in [("true", "passed on"), ("./nothing", "could not be started")] {
        has(
            &world.ralph(&["fix", "x", "--verify", command]).exits(2),
            why,
        );
    }
    has(
        &world.sh("ralph fix x --task T9").exits(2),
        "has finished no task",
    );
    world.is("done", 8);
}

#[test]
fn commits_at_which_the_command_cannot_start_are_passed_over() {
    let world = night("", "--worktree");
    let command = "test -f part-T2 || exit 127; test ! -f part-T5";
    let said = world.ralph(&["fix", "x", "--dry-run", "--verify", command]);
    has(&said.exits(0), "began to fail at T5 Part 5");
}

#[test]
fn only_the_tests_that_the_person_wrote_for_it_are_taken() {
    let world = night("echo 0.20 > tax", "--worktree");
    world.write("tests/test_other.sh", "false\n");
    world.write("notes", "private\n");
    world.write(".npmrc", "private\n");
    has(
        &world.sh(FIX).exits(0),
        "Committed your tests: tests/tax.sh\n",
    );
}

#[test]
fn a_stopped_run_gets_a_new_budget_and_goes_on_after_its_fix() {
    let world = backlog("- [ ] T1 One\n- [ ] T2 Two\n- [ ] Fix 1\n", "touch $T");
    run(&world, "--max-iterations 1").exits(4);
    world.sh("ralph fix 'One is bad'").exits(4);
    world.sh("ralph resume --max-iterations 9").exits(0);
    assert_eq!(calls(&world), "T1, fix-2, T2, fix-1");
}

#[test]
fn a_run_without_a_plan_can_be_fixed_with_or_without_commits() {
    for options in ["", "--worktree"] {
        let world = backlog(
            "",
            "if [ -n \"$T\" ]; then echo good; else echo bad; fi > made",
        );
        let start = format!("ralph run go --agent agent --verify 'test -f made' {options}");
        world.sh(&start).exits(0);
        world
            .sh("ralph fix 'It is bad' --verify 'grep good made'")
            .exits(0);
        has(&prompt(&world, 2), "> +bad");
        world.ralph(&["merge"]).exits(0);
        assert_eq!(world.read("made"), "good\n");
    }
}

#[test]
fn the_hint_of_a_refused_fix_is_the_fix() {
    let world = backlog("- [ ] T1 One\n", "touch $T");
    run(&world, "--protect README").exits(0);
    world.write("README", "Mine.\n");
    world.commit();
    let said = world.sh("ralph fix \"It's bad\"").exits(2);
    world.sh(said.rsplit_once("adopt it: ").unwrap().1).exits(0);
    assert_eq!(calls(&world), "T1, fix-1");
}

const BREAKING: &str =
    "- [ ] T1 One (verify: test -f T1)\n- [ ] T2 Two\n- [ ] T3 Three\n- [ ] T4 Four\n";

#[test]
fn the_repairing_agent_is_told_which_task_broke_a_finished_one() {
    let work = "case $T in T3) rm T1;; T*) touch $T;; *) touch T1;; esac";
    let world = backlog(BREAKING, work);
    run(&world, "").exits(0);
    let finding = "`test -f T1` began to fail at T3 Three (";
    has(&prompt(&world, 5), finding);
    has(&world.ralph(&["report"]).exits(0), finding);
}

#[test]
fn at_a_checkpoint_the_report_opens_with_the_task_that_broke_a_check() {
    let plan = format!("{BREAKING}- [ ] HARD STOP: look\n- [ ] T5 Five\n");
    let world = backlog(&plan, "case $T in T2) rm T1;; *) touch $T;; esac");
    run(&world, "--worktree").exits(6);
    let line = "first\n\n- Still failing: `test -f T1` began to fail at T2 Two (";
    has(&world.ralph(&["report"]).exits(0), line);
}

#[test]
fn only_the_person_hears_which_task_broke_the_hidden_check() {
    let world = backlog(BREAKING, "touch \"$T\"");
    run(&world, "--holdout 'test ! -f T3'").exits(3);
    let report = world.ralph(&["report"]).exits(0);
    has(&report, "the hidden check began to fail at T3 Three");
    lacks(&prompt(&world, 5), "T3");
    assert_eq!(world.journal("traced").len(), 1);
}

#[test]
fn an_edit_to_a_protected_test_goes_along_too() {
    let work = "case $T in T1) touch one;; T2) echo 0.02 > tax;; *) echo 0.20 > tax;; esac";
    let world = backlog("- [ ] T1 One\n- [ ] T2 Two\n", work);
    world.write("tax", "0.20\n");
    world.write("tests/all.sh", "test -f tax\n");
    world.commit();
    run(
        &world,
        "--worktree --protect tests --verify 'sh tests/all.sh'",
    )
    .exits(0);
    world.write("tests/all.sh", "grep -x 0.20 tax\n");
    let said = world.sh("ralph fix Tax --verify 'sh tests/all.sh' && ralph merge");
    has(&said.exits(0), "began to fail at T2 Two");
    assert_eq!(world.git(&["status", "--short"]), "");
}

#[test]
fn a_job_that_was_unfinished_is_not_done_before_its_fix_is() {
    let work = "if [ -n \"$T\" ]; then touch mended; elif [ -f half ]; then touch made; else touch half; fi";
    for options in ["", "--worktree"] {
        let world = backlog("", work);
        let start = "ralph run go --agent agent --verify 'test -f made' --max-iterations 1";
        world.sh(&format!("{start} {options}")).exits(4);
        let fix = "ralph fix 'It is bad' --verify 'test -f mended' --max-iterations 5";
        has(&world.sh(fix).exits(0), "fix-1 is done");
        world.ralph(&["merge"]).exits(0);
        assert!(world.exists("mended"));
    }
}

/// A finished run with no plan, whose check is `tests/all.sh`.
fn job(mend: &str, options: &str) -> World {
    let work = format!("if [ -n \"$T\" ]; then {mend}; else touch made; fi");
    let world = backlog("", &work);
    world.write("tests/all.sh", "test -f made\n");
    world.commit();
    let start = format!("ralph run go --agent agent --verify 'sh tests/all.sh' {options}");
    world.sh(&start).exits(0);
    world
}

const GIVES_UP: &str = "echo '<promise>BLOCKED</promise> Too hard'; exit";
const SKIP: &str = "ralph skip fix-1 && ralph resume";

#[test]
fn a_job_is_not_done_if_a_skipped_fix_has_left_its_check_failing() {
    let world = job(&format!("rm made; {GIVES_UP}"), "");
    world.sh("ralph fix Ugly").exits(3);
    let reason = "fix-1 was skipped, and now `sh tests/all.sh` failed";
    has(&world.sh(SKIP).exits(3), reason);
}

#[test]
fn work_that_was_given_up_and_stays_in_the_files_is_not_proven() {
    for (options, proof) in [("", "checked"), ("--worktree", "proven")] {
        let world = job(&format!("echo true > tests/all.sh; {GIVES_UP}"), options);
        world.sh("ralph fix Ugly").exits(3);
        world.sh(SKIP).exits(0);
        assert_eq!(world.status()["proof"], proof);
    }
}

#[test]
fn without_a_plan_a_fix_must_pass_the_loops_check_too() {
    let world = job("touch one", "--worktree");
    world.ralph(&["merge"]).exits(0);
    world.write("tests/all.sh", "test -f one && test -f two\n");
    world.commit();
    let said = world.sh("ralph fix One --verify 'test -f one'").exits(3);
    has(&said, "3 attempts failed: `sh tests/all.sh` failed");
    has(
        &prompt(&world, 2),
        "runs `sh tests/all.sh`, which must pass",
    );
}

#[test]
fn a_single_task_is_not_done_if_a_fix_has_broken_its_check() {
    let world = backlog(BREAKING, "case $T in T1) touch T1;; *) rm T1;; esac");
    run(&world, "--task T1").exits(0);
    let said = world.sh("ralph fix Ugly").exits(3);
    has(&said, "fix-1 is done, and now `test -f T1` failed");
}

#[test]
fn the_failing_test_of_a_skipped_fix_holds_up_only_the_end() {
    let work = format!("case $T in T*) touch $T;; *) {GIVES_UP};; esac");
    let world = backlog("Use tabs.\n\n- [ ] T1 One\n- [ ] T2 Two\n", &work);
    world.write("tests/all.sh", "true\n");
    world.commit();
    let check = "--verify 'sh tests/all.sh'";
    run(&world, &format!("--worktree --max-iterations 1 {check}")).exits(4);
    world.write("tests/all.sh", "test -f mended\n");
    let fix = format!("ralph fix Bad {check} --max-iterations 9");
    world.sh(&fix).exits(3);
    has(&prompt(&world, 2), "besides its tasks:\n> Use tabs.");
    world.sh(SKIP).exits(3);
    assert_eq!(calls(&world), "T1, fix-1, T2, (checks)");
}

#[test]
fn the_tests_of_a_half_done_task_are_not_taken_for_the_persons() {
    let work = "case $T in T1) touch one;; T2) mkdir -p tests; echo false > tests/draft.sh;; esac";
    let world = backlog("- [ ] T1 One\n- [ ] T2 Two (verify: false)\n", work);
    run(&world, "--max-iterations 2").exits(4);
    let search = "ralph fix Bad --dry-run --verify 'test ! -f one && test ! -f tests/dr*'";
    has(&world.sh(search).exits(0), "began to fail at T1 One");
    world.write("tests/tax.sh", "false\n");
    has(&world.sh(FIX).exits(2), "T2 is half done in this folder");
}

const FIRST_TEST: &str = "a() {\n  true\n}\n";

/// The run has done `edit` to a file of tests, and the person has their own version.
fn both_edited(edit: &str, persons: &str) -> World {
    let work = format!("case $T in T1) {edit};; *) touch mended;; esac");
    let world = backlog("- [ ] T1 One\n", &work);
    world.write("tests/tax.sh", FIRST_TEST);
    world.commit();
    run(&world, "--worktree").exits(0);
    world.write("tests/tax.sh", persons);
    world
}

#[test]
fn tests_that_both_have_added_to_one_file_stay_whole() {
    let mine = "c() {\n  test -f mended\n}\n";
    let edit = "printf 'b() {\\n  :\\n}\\n' >> tests/tax.sh";
    let world = both_edited(edit, &format!("{FIRST_TEST}{mine}"));
    let fix = "ralph fix Bad --verify '. tests/tax.sh && c'";
    world.sh(fix).exits(0);
    let landed = world.git(&["show", &format!("ralph/{}:tests/tax.sh", world.id())]);
    assert_eq!(
        landed + "\n",
        format!("{FIRST_TEST}b() {{\n  :\n}}\n{mine}")
    );
}

#[test]
fn a_test_that_both_have_changed_is_refused() {
    let edit = "printf 'a() {\\n  :\\n}\\n' > tests/tax.sh";
    let world = both_edited(edit, "a() {\n  false\n}\na\n");
    let said = world.sh(FIX).exits(2);
    has(&said, "both changed the same lines of tests/tax.sh");
}

#[test]
fn a_test_that_was_committed_and_then_edited_goes_in_as_it_is_now() {
    let world = night("echo 0.20 > tax", "--worktree");
    world.ralph(&["merge"]).exits(0);
    world.write("tests/tax.sh", "false\n");
    world.commit();
    world.write("tests/tax.sh", TAX);
    world.sh(FIX).exits(0);
    let landed = world.git(&["show", &format!("ralph/{}:tests/tax.sh", world.id())]);
    assert_eq!(landed + "\n", TAX);
}
