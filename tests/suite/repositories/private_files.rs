//! Files that are no part of the work: they stay on disk, and out of every commit.

use super::*;

fn with_env(work: &str) -> World {
    let world = backlog(&tasks(2), work);
    ignore(&world, ".env\n");
    world.write(".env", "KEY=made-up\n");
    world
}

#[test]
fn a_file_ignored_at_the_start_is_not_committed_once_gitignore_is_overwritten() {
    let world = with_env("echo dist > .gitignore; touch $T");
    run(&world, "").exits(0);
    assert_eq!(landed(&world, ".gitignore"), "dist");
    lacks(&ever_committed(&world), ".env");
    assert_eq!(world.read(".env"), "KEY=made-up\n");
}

#[test]
fn a_file_ignored_at_the_start_is_taken_out_of_the_agents_own_commit() {
    let world = with_env("touch $T; git add -f $T .env; git commit -qm Everything");
    run(&world, "").exits(0);
    has(&ever_committed(&world), "T1");
    lacks(&ever_committed(&world), ".env");
    assert_eq!(world.read(".env"), "KEY=made-up\n");
}

fn with_hidden_edit(work: &str) -> World {
    let world = backlog(&tasks(1), work);
    world.write("README", "For my eyes.\n");
    world.git(&["update-index", "--assume-unchanged", "README"]);
    world
}

#[test]
fn giving_up_spares_an_edit_that_git_was_told_to_overlook() {
    let world = with_hidden_edit(&format!("touch T1; {BLOCKED}"));
    run(&world, "").exits(3);
    assert_eq!(world.read("README"), "For my eyes.\n");
    assert!(!world.exists("T1"));
}

#[test]
fn a_change_to_a_file_that_git_overlooks_is_refused() {
    let work = first_then(
        "echo More. >> README",
        "echo 'For my eyes.' > README; touch T1",
    );
    let world = with_hidden_edit(&work);
    run(&world, "").exits(0);
    assert_eq!(verdicts(&world), "T1 refused, T1 claimed");
    has(&prompt(&world, 2), "README");
    assert_eq!(landed(&world, "README"), "A project.");
}

#[test]
fn what_a_check_writes_is_not_committed() {
    for mode in MODES {
        let world = backlog(&tasks(2), "touch $T");
        let check = "echo $$ > coverage.out; echo $$ >> README";
        run(&world, &format!("{mode} --verify '{check}'")).exits(0);
        lacks(&ever_committed(&world), "coverage.out");
        assert_eq!(landed(&world, "README"), "A project.");
        assert_eq!(world.read("README"), "A project.\n");
    }
}

#[test]
fn what_the_set_up_writes_is_not_committed() {
    for mode in OWN_BRANCH {
        let world = backlog(&tasks(2), "cp installed $T");
        run(&world, &format!("{mode} --setup 'echo yes > installed'")).exits(0);
        assert_eq!(landed(&world, "T2"), "yes");
        lacks(&ever_committed(&world), "installed");
    }
}

#[test]
fn a_new_file_over_50_mb_is_refused() {
    for mode in MODES {
        let big = "dd if=/dev/null of=dump.bin bs=1000000 seek=53";
        let world = backlog(&tasks(1), &first_then(big, "rm dump.bin; touch T1"));
        run(&world, mode).exits(0);
        assert_eq!(verdicts(&world), "T1 refused, T1 claimed");
        has(&prompt(&world, 2), "dump.bin");
        lacks(&ever_committed(&world), "dump.bin");
    }
}

#[test]
fn a_sparse_checkout_loses_nothing_outside_it_and_lands_a_new_file_there() {
    for mode in MODES {
        let world = backlog(
            &tasks(2),
            "mkdir -p src new; touch src/$T; echo $T > new/$T",
        );
        world.write("src/main", "");
        world.write("docs/guide", "Read me.\n");
        world.commit();
        world.git(&["sparse-checkout", "set", "src"]);
        run(&world, mode).exits(0);
        assert_eq!(landed(&world, "docs/guide"), "Read me.");
        assert_eq!(landed(&world, "new/T1"), "T1");
        assert!(!world.exists("docs"));
    }
}

#[test]
fn giving_up_spares_an_ignored_file_outside_a_sparse_checkout() {
    let work =
        format!("echo More. >> README; mkdir docs; echo 'true draft' > docs/draft.sh; {BLOCKED}");
    let world = backlog(&tasks(1), &work);
    world.write("src/main.sh", "");
    world.write("docs/guide", "Read me.\n");
    ignore(&world, "draft.sh\n");
    world.git(&["sparse-checkout", "set", "src"]);
    run(&world, "").exits(3);
    world.sh("grep -rx 'true draft' .").exits(0);
}

#[test]
fn a_plan_ignored_at_the_start_is_not_committed_once_gitignore_is_overwritten() {
    for also in ["", "git add --all; git commit -qm Everything"] {
        let world = backlog("", &format!("echo dist > .gitignore; touch $T; {also}"));
        ignore(&world, "notes.md\n");
        world.write("notes.md", "- [ ] T1 One\n- [ ] HARD STOP\n- [ ] T2 Two\n");
        world.sh("ralph run --plan notes.md --agent agent").exits(6);
        world.ralph(&["resume"]).exits(0);
        has(&ever_committed(&world), "T2");
        lacks(&ever_committed(&world), "notes.md");
        lacks(&world.read("notes.md"), "[ ]");
    }
}

#[test]
fn what_the_checks_of_one_run_leave_holds_up_no_later_run() {
    let world = backlog(&tasks(2), "touch $T");
    let options = "--verify 'date +%N > coverage.xml' --task";
    has(
        &run(&world, &format!("{options} T1")).exits(0),
        "not committed",
    );
    run(&world, &format!("{options} T2")).exits(0);
    lacks(&ever_committed(&world), "coverage.xml");
}
