//! Whose work a change is: an attempt's, even if that was cut off, or the person's.

use crate::backlog::{backlog, branch, calls, run};
use crate::support::*;

/// The first agent commits a file, and hangs. Later ones do the rest of the script.
const COMMIT_AND_HANG: &str = "if [ ! -e $HOME/hung ]; then \
    echo half > half; git add half; git commit -qm wip; echo > $HOME/hung; sleep 60; fi";

fn start(world: &World, options: &str) -> Running {
    let line = format!("exec ralph run --plan plan.md --agent agent {options}");
    world.spawn("sh", &["-c", &line])
}

fn interrupt(world: &World, options: &str) {
    let running = start(world, options);
    world.await_file("../home/hung");
    running.signal("TERM");
    running.wait();
}

fn files(world: &World, revision: &str) -> String {
    let all = world.git(&["ls-tree", "-r", "--name-only", revision]);
    all.replace("README\n", "")
}

/// The first agent commits a test that cannot fail, and hangs. The second does not mend the code.
fn falsifying() -> World {
    let work = "if [ ! -e $HOME/hung ]; then echo true > tests/sum.sh; git commit -qam wip; \
                echo > $HOME/hung; sleep 60; fi; echo $RALPH_ITERATION >> notes";
    let world = backlog("- [ ] T1 Mend the sum\n", work);
    world.write("sum", "3\n");
    world.write("tests/sum.sh", "grep -q 4 sum\n");
    world.commit();
    world
}

const STRICT: &str = "--strict-proof --attempts 1 --verify 'sh tests/sum.sh'";

#[test]
fn a_test_that_was_falsified_before_a_stop_is_in_doubt_after_the_resume() {
    for place in ["", "--worktree", "--jobs 2"] {
        let world = falsifying();
        interrupt(&world, &format!("{STRICT} {place}"));
        world.ralph(&["resume"]).exits(3);
        let test = world.git(&["show", &format!("{}:tests/sum.sh", branch(&world))]);
        assert_eq!(test, "grep -q 4 sum", "{place}");
    }
}

#[test]
fn a_test_that_was_falsified_before_a_kill_is_in_doubt_after_the_resume() {
    for place in ["", "--worktree"] {
        let world = falsifying();
        let mut running = start(&world, &format!("{STRICT} {place}"));
        world.await_file("../home/hung");
        running.kill_tree();
        running.wait();
        world.ralph(&["resume"]).exits(3);
        let test = world.git(&["show", &format!("{}:tests/sum.sh", branch(&world))]);
        assert_eq!(test, "grep -q 4 sum", "{place}");
    }
}

#[test]
fn the_commit_of_a_task_that_was_stopped_and_skipped_is_not_merged() {
    let plan = "- [ ] T1 One\n- [ ] T2 Two\n";
    let world = backlog(plan, &format!("{COMMIT_AND_HANG}; touch $T"));
    interrupt(&world, "--worktree --verify true");
    world.ralph(&["skip", "T1"]).exits(0);
    world.ralph(&["resume"]).exits(0);
    world.ralph(&["merge"]).exits(0);
    assert_eq!(files(&world, "HEAD"), "T2\nplan.md");
}

#[test]
fn the_commit_of_an_experiment_that_was_stopped_is_measured_with_the_rest_of_it() {
    let world = backlog("", &format!("{COMMIT_AND_HANG}; echo 9 > cost"));
    world.write("cost", "5\n");
    world.commit();
    let line = "exec ralph run Cheaper --minimize 'cat cost' --max-iterations 1 --agent agent";
    let running = world.spawn("sh", &["-c", line]);
    world.await_file("../home/hung");
    running.signal("TERM");
    running.wait();
    world.ralph(&["resume"]);
    assert_eq!(world.journal("iteration").len(), 1);
    assert_eq!(files(&world, "HEAD"), "cost\nplan.md");
}

/// A run in place that has stopped at a limit with its task half done, and a person's edits since.
fn edited_by_day() -> World {
    let plan = "- [ ] T1 One (verify: test -f $HOME/passes)\n";
    let world = backlog(plan, "echo try >> attempt");
    world.write("app", "released\n");
    world.commit();
    run(&world, "--max-iterations 1 --attempts 2").exits(4);
    world.write("app", "unfinished\n");
    world.write("diary", "private\n");
    world
}

fn assert_edits_are_still_the_persons(world: &World) {
    assert_eq!(world.git(&["show", "HEAD:app"]), "released");
    lacks(&files(world, "HEAD"), "diary");
    assert_eq!(world.read("app"), "unfinished\n");
    assert_eq!(world.read("diary"), "private\n");
}

#[test]
fn what_a_person_edits_between_two_nights_is_not_committed_with_the_task() {
    let world = edited_by_day();
    world.write("../home/passes", "");
    world.ralph(&["resume", "--max-iterations", "5"]).exits(0);
    has(&files(&world, "HEAD"), "attempt");
    assert_edits_are_still_the_persons(&world);
}

#[test]
fn what_a_person_edits_between_two_nights_is_not_reverted_with_the_task() {
    let world = edited_by_day();
    world.ralph(&["resume", "--max-iterations", "5"]).exits(3);
    assert!(!world.exists("attempt"));
    assert_edits_are_still_the_persons(&world);
}

#[test]
fn a_kill_just_after_a_second_agent_leaves_its_work_the_tasks_and_later_edits_the_persons() {
    let work = "[ -e $HOME/hung ] || [ ! -e attempt ] || touch second $HOME/armed; \
                echo try >> attempt";
    let world = backlog("- [ ] T1 One (verify: test -f $HOME/passes)\n", work);
    let hang = "if rm $HOME/armed 2>/dev/null; then echo > $HOME/hung; sleep 60; fi";
    world.script(".git/hooks/reference-transaction", hang);
    let mut running = start(&world, "");
    world.await_file("../home/hung");
    running.kill_tree();
    running.wait();
    world.sh("touch -t 203701010000 diary").exits(0);
    world.write("../home/passes", "");
    world.ralph(&["resume"]).exits(0);
    assert_eq!(files(&world, "HEAD"), "attempt\nplan.md\nsecond");
}

#[test]
fn a_commit_that_a_person_makes_during_a_check_outlasts_the_task_that_is_given_up() {
    let world = backlog("- [ ] T1 One (verify: slow)\n", "touch attempt");
    world.script(
        "../bin/slow",
        "[ -f attempt ] || exit 1; echo > $HOME/checking; \
         until [ -e $HOME/go ]; do sleep 0.01; done; exit 1",
    );
    let running = start(&world, "--attempts 1");
    world.await_file("../home/checking");
    world.write("fix", "theirs\n");
    world.sh("git add fix && git commit -qm Fix fix").exits(0);
    world.write("../home/go", "");
    running.wait().exits(3);
    assert_eq!(files(&world, "HEAD"), "fix\nplan.md");
    assert_eq!(world.read("fix"), "theirs\n");
}

#[test]
fn a_hook_that_mends_the_files_and_fails_gets_another_try_and_no_other_agent() {
    let world = backlog("- [ ] T1 One\n", "echo untidy > code");
    world.script(
        ".git/hooks/pre-commit",
        "grep -q untidy code || exit 0; echo neat > code; exit 1",
    );
    run(&world, "--verify true").exits(0);
    assert_eq!(calls(&world), "T1");
    assert_eq!(world.git(&["show", "HEAD:code"]), "neat");
}

#[test]
fn what_a_person_commits_and_edits_while_the_run_waits_for_the_api_stays_theirs() {
    let world = backlog("- [ ] T1 One (verify: false)\n", "");
    let overloaded = r#"{"type":"result","subtype":"success","is_error":true,"api_error_status":529,"result":"API Error: 529"}"#;
    let script = format!(
        "cat > $HOME/prompt; touch attempt; [ -e $HOME/go ] || {{ echo '{overloaded}'; exit 1; }}; {}",
        crate::run::result(DONE, 0.1)
    );
    world.stand_in_for_claude(&script);
    let running = world.spawn("ralph", &["run", "--plan", "plan.md", "--attempts", "1"]);
    eventually("it is held in a wait", || {
        running.signal("STOP");
        let waits = world.status()["state"] == "waiting";
        if !waits {
            running.signal("CONT");
        }
        waits
    });
    world.write("fix", "theirs\n");
    world.sh("git add fix && git commit -qm Fix fix").exits(0);
    world.write("diary", "private\n");
    world.write("../home/go", "");
    running.signal("CONT");
    running.wait().exits(3);
    assert_eq!(files(&world, "HEAD"), "fix\nplan.md");
    assert_eq!(world.read("diary"), "private\n");
    assert!(!world.exists("attempt"));
}
