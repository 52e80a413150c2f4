//! Repositories inside the repository, whose files a commit cannot hold.

use super::*;

/// Adds `lib` at its version 1. Its tag `v2` is newer.
fn add_submodule(world: &World) {
    let script = "set -e; git config --global protocol.file.allow always
        git init -q ../library; cd ../library
        for n in 1 2; do echo $n > version; git add .; git commit -qm $n; git tag v$n; done
        cd ../project; git submodule -q add $PWD/../library lib; git -C lib checkout -q v1";
    world.sh(script).exits(0);
    world.commit();
}

#[test]
fn a_worktree_gets_the_submodules_without_their_remote() {
    for mode in OWN_BRANCH {
        let world = backlog(&tasks(1), "cp lib/version T1");
        add_submodule(&world);
        world.sh("rm -rf ../library").exits(0);
        run(&world, &format!("{mode} --verify 'test -f lib/version'")).exits(0);
        assert_eq!(landed(&world, "T1"), "1");
    }
}

#[test]
fn an_edit_inside_a_submodule_is_refused_with_advice() {
    for mode in MODES {
        let work = first_then(
            "echo patched > lib/version",
            "git -C lib checkout -q .; touch T1",
        );
        let world = backlog(&tasks(1), &work);
        add_submodule(&world);
        run(&world, mode).exits(0);
        assert_eq!(verdicts(&world), "T1 refused, T1 claimed");
        has(&prompt(&world, 2), "submodule");
    }
}

#[test]
fn an_edit_inside_a_submodule_outlives_its_task_and_holds_up_no_other() {
    for mode in MODES {
        let world = backlog(
            &tasks(2),
            "touch $T; [ $T != T1 ] || echo patched > lib/version",
        );
        add_submodule(&world);
        run(&world, &format!("{mode} --attempts 1")).exits(3);
        is_kept(&world, "patched");
        has(&landed(&world, "plan.md"), "[x] T2");
    }
}

#[test]
fn a_submodule_may_be_bumped_also_where_git_recurses() {
    for mode in MODES {
        let work = "[ $T != T1 ] || git -C lib checkout -q v2; cp lib/version $T";
        let world = backlog("- [ ] T1 Bump\n- [ ] T2 Use (after: T1)\n", work);
        add_submodule(&world);
        world.git(&["config", "submodule.recurse", "true"]);
        run(&world, mode).exits(0);
        assert_eq!(
            world.git(&["rev-parse", &format!("{}:lib", branch(&world))]),
            world.git(&["-C", "lib", "rev-parse", "v2"])
        );
        assert_eq!(landed(&world, "T2"), "2");
    }
}

#[test]
fn a_bump_that_is_given_up_does_not_ride_with_the_next_task() {
    for mode in MODES {
        let work = format!("[ $T != T1 ] || {{ git -C lib checkout -q v2; {BLOCKED}; }}; touch $T");
        let world = backlog(&tasks(2), &work);
        add_submodule(&world);
        let before = world.git(&["rev-parse", "HEAD:lib"]);
        run(&world, mode).exits(3);
        assert_eq!(
            world.git(&["rev-parse", &format!("{}:lib", branch(&world))]),
            before
        );
        has(&landed(&world, "plan.md"), "[x] T2");
    }
}

#[test]
fn build_output_in_a_submodule_holds_up_nothing() {
    let world = backlog(&tasks(2), "touch $T");
    add_submodule(&world);
    run(
        &world,
        "--jobs 2 --setup 'touch lib/built.o' --verify 'touch lib/tested.o'",
    )
    .exits(0);
    assert_eq!(verdicts(&world).matches("verified").count(), 2);
    assert_eq!(world.journal("iteration").len(), 2);
}

const SCAFFOLD: &str =
    "git init -q app; echo scaffolded > app/main; git -C app add .; git -C app commit -qm New";

#[test]
fn a_nested_repository_is_refused_until_it_is_a_plain_folder() {
    for mode in MODES {
        let world = backlog(&tasks(1), &first_then(SCAFFOLD, "rm -rf app/.git"));
        run(&world, mode).exits(0);
        assert_eq!(verdicts(&world), "T1 refused, T1 claimed");
        has(&prompt(&world, 2), "app");
        assert_eq!(landed(&world, "app/main"), "scaffolded");
    }
}

#[test]
fn a_nested_repository_outlives_its_task() {
    for mode in MODES {
        let world = backlog(&tasks(1), SCAFFOLD);
        run(&world, &format!("{mode} --attempts 1")).exits(3);
        is_kept(&world, "scaffolded");
        lacks(&ever_committed(&world), "app");
    }
}

#[test]
fn a_new_file_in_a_vendored_submodule_is_work_and_not_a_dependency() {
    let work = "echo new > vendor/lib/new.c";
    let world = backlog(&tasks(1), work);
    add_submodule(&world);
    world.sh("mkdir vendor && git mv lib vendor/lib").exits(0);
    world.commit();
    run(&world, "--worktree --attempts 1").exits(3);
    is_kept(&world, "new");
}
