//! A checkout's dependencies follow its lock files.

use super::*;

/// Passes if what is installed is what the lock file says.
const CHECK: &str = "--verify 'cmp package-lock.json node_modules/installed'";

/// With an `npm` that installs the lock file's text, unless that is "unknown".
fn with_lock_file(plan: &str, work: &str) -> World {
    let world = backlog(plan, work);
    world.write(".gitignore", "node_modules/\n");
    world.write("package.json", "{}");
    world.write("package-lock.json", "first\n");
    world.commit();
    world.write("node_modules/installed", "first\n");
    let npm = "echo >> $HOME/installs; ! grep unknown package-lock.json || exit
        mkdir -p node_modules; cp package-lock.json node_modules/installed";
    world.script("../bin/npm", npm);
    world
}

#[test]
fn nothing_is_installed_while_the_lock_file_stays_and_the_copy_serves_every_task() {
    let world = with_lock_file(
        &tasks(2),
        "ls node_modules > $HOME/$T; touch $T node_modules/$T",
    );
    run(&world, &format!("--jobs 1 {CHECK}")).exits(0);
    assert!(!world.exists("../home/installs"));
    has(&world.read("../home/T2"), "T1");
}

#[test]
fn a_job_installs_what_another_jobs_task_has_brought_before_it_is_checked() {
    let work = format!(
        "{MEET}; if [ $T = T1 ]; then echo second > package-lock.json; npm install
        else until git log --branches --format=%s | grep -q T1; do sleep 0.02; done; touch two; fi"
    );
    for setup in ["", "--setup 'npm ci'"] {
        let world = with_lock_file(&tasks(2), &work);
        run(&world, &format!("--jobs 2 {setup} {CHECK}")).exits(0);
        assert_eq!(verdicts(&world), "T1 verified, T2 verified");
        assert_eq!(world.read("node_modules/installed"), "first\n");
    }
}

#[test]
fn an_install_that_fails_for_the_works_own_lock_file_is_the_tasks_fault() {
    let work = "if [ $RALPH_ITERATION = 1 ]; then echo unknown; else echo second; fi \
        > package-lock.json";
    let world = with_lock_file(&tasks(1), work);
    run(&world, &format!("--worktree {CHECK}")).exits(0);
    assert_eq!(verdicts(&world), "T1 refused, T1 verified");
    has(&prompt(&world, 2), "ralph installed again");
}

#[test]
fn a_new_set_up_means_a_new_baseline_even_with_work_in_hand() {
    let world = backlog(&tasks(1), "touch $RALPH_ITERATION");
    world.write(".gitignore", "tool\n");
    world.commit();
    let plan_free = "ralph run Tidy --agent agent --worktree --verify ./tool --max-iterations 1";
    world.sh(plan_free).exits(4);
    let setup = "--setup 'echo true > tool; chmod +x tool'";
    world
        .sh(&format!("ralph resume {setup} --max-iterations 3"))
        .exits(0);
    assert_eq!(world.status()["proof"], "checked");
}

#[test]
fn dependencies_that_the_person_installs_meanwhile_come_in_with_a_new_baseline() {
    let blocked = "[ -d .venv ] || exec echo '<promise>BLOCKED</promise> Install it.'";
    let world = with_environment(&tasks(1), &format!("{blocked}; echo bad > code.py"));
    world.sh("mv .venv ../venv").exits(0);
    run(&world, "--worktree --verify .venv/bin/check --attempts 1").exits(3);
    world.sh("mv ../venv .venv; ralph answer T1 Done").exits(0);
    world.ralph(&["resume"]).exits(3);
    assert_eq!(verdicts(&world), "T1 declined, T1 refused");
}
