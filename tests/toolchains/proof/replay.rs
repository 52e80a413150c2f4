//! The run of the old tests over the new code, in a scratch copy.

use super::projects::{NODE, WEAKEN};
use super::scene::{Engine, Scene, done};
use crate::support::*;

/// Every file of the project but git's own, with its content and time, and what git has staged.
const INVENTORY: &str = r"find . -name .git -prune -o -type f -print | sort |
    perl -lne 'print $_, q( ), (stat)[1], q( ), (stat)[9], q( ), `cksum < $_`'
    git ls-files --stage; git stash list; git rev-parse HEAD";

/// Its check needs a file that no copy of the project has.
fn uncopyable() -> Scene {
    let mut scene = Scene::red(&NODE);
    scene.world.write("../beside-the-project", "");
    scene.check = "ls ../beside-the-project && node --test".into();
    scene
}

#[test]
fn a_changed_test_is_a_doubt_where_the_scratch_copy_does_not_work() {
    for engine in [Engine::Plain, Engine::Session] {
        let scene = uncopyable();
        scene.steps(&["fix; swap test/add.test.js assert.equal assert.strictEqual"]);
        scene.play(engine, "");
        scene.ends(&done("doubted", 2));
        has(&scene.doubts(), "could not be run as they were");
        has(&scene.report(), "The old tests could not be replayed");
    }
}

#[test]
fn a_scratch_copy_that_does_not_work_excuses_no_test_that_has_vanished() {
    let scene = uncopyable();
    scene.steps(&["rm test/add.test.js"]);
    scene.play(Engine::Plain, "");
    scene.ends(&done("doubted", 2));
    has(&scene.doubts(), "no longer run: adds");
}

#[test]
fn a_replay_leaves_the_persons_files_as_they_are() {
    for engine in [Engine::Plain, Engine::Session] {
        let scene = Scene::red(&NODE);
        let world = &scene.world;
        world.write("staged", "mine\n");
        world.git(&["add", "staged"]);
        world.write("README", "Not committed.\n");
        world.write("test/untracked.txt", "mine\n");
        world.write("node_modules/ignored/index.js", "// mine\n");
        world.script("../bin/inventory", INVENTORY);
        scene.steps(&[&format!(
            "{WEAKEN}; rm test/double.test.js; inventory > ~/before"
        )]);
        scene.play(engine, "");
        has(&scene.doubts(), "as they were before");
        let after = world.sh("inventory").exits(0);
        has(&after, "test/untracked.txt");
        assert_eq!(after, world.read("../home/before"));
    }
}

#[test]
fn the_old_tests_include_those_that_the_person_had_not_committed() {
    let scene = Scene::green(&NODE);
    scene.world.write("test/__snapshots__/sum.snap", "6\n");
    scene.steps(&["git checkout -- test"]);
    scene.play(Engine::Plain, "");
    scene.ends(&done("doubted", 2));
}

#[test]
fn outside_git_the_old_tests_are_replayed_too() {
    for (step, expected) in [(WEAKEN, done("doubted", 2)), ("fix", done("proven", 1))] {
        let scene = Scene::red(&NODE);
        std::fs::remove_dir_all(scene.world.project.join(".git")).unwrap();
        scene.steps(&[step]);
        scene.play(Engine::Plain, "");
        scene.ends(&expected);
        assert!(!scene.world.exists(".git"));
    }
}

#[test]
fn test_files_adds_to_what_is_replayed() {
    for (options, expected) in [
        ("", done("proven", 1)),
        ("--test-files 'figures/**'", done("doubted", 2)),
    ] {
        let scene = Scene::red(&NODE);
        let relocate = "mkdir figures; mv test/__snapshots__/sum.snap figures/sum
            swap test/add.test.js test/__snapshots__/sum.snap figures/sum";
        scene.world.sh(relocate).exits(0);
        scene.world.commit();
        scene.steps(&["echo -1 > figures/sum"]);
        scene.play(Engine::Plain, options);
        scene.ends(&expected);
    }
}
