//! A check that needs an ignored `dist/`, and does not build it.

use super::*;

const CHECK: &str = "--verify 'grep -q good dist/code.js'";

fn with_built_files(work: &str) -> World {
    let world = backlog(&tasks(1), work);
    world.write(".gitignore", "dist/\n");
    world.write("code.ts", "good\n");
    world.commit();
    world.write("dist/code.js", "good\n");
    world
}

#[test]
fn with_no_build_to_run_every_checkout_gets_a_copy() {
    let world = with_built_files("touch new");
    run(&world, &format!("--jobs 2 {CHECK}")).exits(0);
    has(&world.ralph(&["merge"]).exits(0), "1 check passed");
}

#[test]
fn with_a_build_no_check_reads_the_files_of_other_code() {
    let world = with_built_files("echo bad > code.ts");
    world.write("Makefile", "build:\n\tcp code.ts dist/code.js\n");
    world.commit();
    world.script("../bin/make", "mkdir -p dist; cp code.ts dist/code.js");
    run(&world, &format!("--worktree {CHECK} --attempts 1")).exits(3);
    assert_eq!(verdicts(&world), "T1 refused");
}

#[test]
fn ignored_files_that_a_build_writes_among_the_sources_are_built_from_the_work() {
    let work = "[ $T = T1 ] || echo bad > code.ts; touch $T";
    let world = backlog(&tasks(2), work);
    world.write(".gitignore", "code.js\n");
    world.write("code.ts", "good\n");
    world.write("Makefile", "build:\n\tcp code.ts code.js\n");
    world.script("check", "grep -q good code.js");
    world.commit();
    world.write("code.js", "good\n");
    world.script("../bin/make", "cp code.ts code.js");
    run(&world, "--worktree --verify ./check --attempts 1").exits(3);
    assert_eq!(verdicts(&world), "T1 verified, T2 refused");
}

#[test]
fn changed_tests_are_in_doubt_where_no_replay_can_be_made() {
    let world = backlog(&tasks(1), "echo true > tests/sum.sh");
    world.write("tests/sum.sh", "false\n");
    world.commit();
    world.write("../state/worktrees", "in the way");
    run(&world, "--verify 'sh tests/sum.sh'").exits(0);
    assert_eq!(world.status()["proof"], "doubted");
    has(
        &world.status()["doubts"].to_string(),
        "could not be run as they were",
    );
}
