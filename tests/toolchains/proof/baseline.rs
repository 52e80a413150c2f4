//! The run of the checks before any work, and the counts of tests that are held against it.

use serde_json::json;

use super::projects::NODE;
use super::scene::{ENGINES, Engine, Scene, done};
use crate::support::*;

#[test]
fn the_first_prompt_has_what_fails() {
    for engine in ENGINES {
        let scene = Scene::red(&NODE);
        scene.steps(&["fix"]);
        scene.play(engine, "");
        let prompt = scene.prompt(1);
        has(&prompt, "Before any work");
        has(&prompt, "-1 == 5");
        has(&prompt, "<tests>");
    }
}

#[test]
fn the_first_prompt_says_nothing_of_checks_that_pass() {
    let scene = Scene::green(&NODE);
    scene.play(Engine::Plain, "");
    lacks(&scene.prompt(1), "Before any work");
}

#[test]
fn a_tasks_own_check_proves_it_without_a_baseline() {
    let mut scene = Scene::red(&NODE);
    scene.check.clear();
    scene.plan("- [ ] T1 Fix it (verify: node --test)\n");
    scene.steps(&["fix"]);
    scene.play(Engine::Backlog, "");
    lacks(&scene.prompt(1), "Before any work");
    scene.ends(&done("proven", 1));
}

#[test]
fn the_counts_of_tests_are_shown() {
    let scene = Scene::red(&NODE);
    scene.steps(&["true", "fix"]);
    has(&scene.play(Engine::Plain, ""), "1 of 2 pass");
    assert_eq!(
        scene.world.status()["tests"],
        json!({"done": 2, "total": 2})
    );
}

#[test]
fn a_check_that_is_still_red_and_loses_a_test_is_doubted() {
    let scene = Scene::red(&NODE);
    scene.steps(&["swap calc.js 'a * 2' 'a * 3'"]);
    scene.play(Engine::Backlog, "--task T1");
    scene.ends(&done("doubted", 2));
    has(&scene.doubts(), "passed before, and fail now: doubles");
}

#[test]
fn a_test_that_is_lost_only_once_is_no_doubt() {
    let scene = Scene::red(&NODE);
    let flaky = "const flake = process.env.HOME + '/flake';
        const fs = require('node:fs');
        require('node:test')('is flaky', () => {
            if (!fs.existsSync(flake)) return;
            fs.unlinkSync(flake);
            throw new Error('just this once');
        });";
    scene.world.write("test/flaky.test.js", flaky);
    scene.world.commit();
    scene.steps(&["echo work > notes; touch ~/flake"]);
    scene.play(Engine::Backlog, "--task T1");
    assert!(!scene.world.exists("../home/flake"));
    assert_eq!(scene.doubts(), "");
    scene.world.is("done", 1);
}
