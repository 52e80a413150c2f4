//! A worktree is tried before anything is spent.

use super::*;

fn with_private_program() -> World {
    let world = backlog(&tasks(1), "touch a");
    world.write(".gitignore", "lint.sh\n");
    world.commit();
    world.script("lint.sh", "true");
    world
}

#[test]
fn a_check_whose_program_only_the_person_has_is_refused_and_the_hint_works() {
    for check in ["./lint.sh", "sh lint.sh"] {
        let world = with_private_program();
        let said = run(&world, &format!("--worktree --verify '{check}'")).exits(2);
        has(
            &said,
            " hint: commit lint.sh; or, if git ignores it, name it in .worktreeinclude",
        );
        assert_eq!(calls(&world), "");
        world.write(".worktreeinclude", "lint.sh\n");
        world.ralph(&["resume"]).exits(0);
    }
}

#[test]
fn a_check_that_nobody_has_yet_is_left_for_a_task_to_write() {
    let world = backlog(&tasks(1), "echo true > lint.sh; chmod +x lint.sh");
    run(&world, "--worktree --verify ./lint.sh").exits(0);
}

#[test]
fn a_detached_start_waits_to_say_that_the_set_up_failed() {
    let world = backlog(&tasks(1), "touch a");
    let ran = run(
        &world,
        "--worktree --detach --setup 'echo No registry.; false'",
    );
    assert_eq!((ran.code, ran.out.as_str()), (2, ""));
    has(&ran.err, "No registry.\nhint: mend the set-up");
    assert_eq!(calls(&world), "");
}

/// With a check that finds the code in a way that no table knows.
fn with_blind_check(work: &str) -> World {
    let world = with_environment(&tasks(1), work);
    let code = world.project.join("code.py");
    world.script(
        "../bin/blind",
        &format!("set -- {}\n{TESTS}", code.display()),
    );
    world
}

#[test]
fn a_check_that_passes_with_all_source_broken_is_a_doubt_from_the_start_to_the_merge() {
    let world = with_blind_check("echo bad > code.py");
    let said = run(&world, "--worktree --verify blind").exits(0);
    let (before_work, _) = said.split_once("iteration 1").unwrap();
    has(before_work, "`blind` counts the same passing tests");
    assert_eq!(world.status()["proof"], "doubted");
    has(
        &world.ralph(&["report"]).exits(0),
        "may be testing other files",
    );
    has(
        &world.ralph(&["merge"]).exits(2),
        "may be testing other files",
    );
}

#[test]
fn strict_proof_is_not_done_with_such_a_check() {
    let world = with_blind_check("echo bad > code.py");
    run(&world, "--worktree --verify blind --strict-proof").exits(3);
}

#[test]
fn the_doubt_ends_once_the_check_has_proven_something() {
    let world = with_blind_check("touch mended");
    run(&world, "--worktree --verify 'blind && test -f mended'").exits(0);
    has(&notices(&world), "may be testing other files");
    assert_eq!(world.status()["proof"], "proven");
    world.ralph(&["merge"]).exits(0);
}

#[test]
fn a_check_that_sees_the_code_is_probed_once_and_leaves_no_trace() {
    let world = with_environment(&tasks(2), "cat code.py >> $HOME/seen; touch $T");
    run(
        &world,
        "--worktree --verify .venv/bin/check --max-iterations 1",
    )
    .exits(4);
    world.ralph(&["resume", "--max-iterations", "2"]).exits(0);
    assert_eq!(world.journal("probed").len(), 1);
    assert_eq!(world.read("../home/seen"), "good\ngood\n");
    assert_eq!(notices(&world), "[]");
}

#[test]
fn a_set_up_that_still_fails_at_a_resume_costs_no_agent() {
    let world = backlog(&tasks(1), "touch a");
    world
        .sh("ralph run Tidy --agent agent --worktree --setup false")
        .exits(2);
    world.ralph(&["resume"]).exits(2);
    assert!(!world.exists("../home/calls"));
}
