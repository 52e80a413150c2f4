//! How often the checks run.

use super::projects::{NODE, WEAKEN};
use super::scene::{Engine, Scene, done};

const FIX_AND_RENAME: &str = "fix; swap test/add.test.js adds sums";

/// Plays a loop of one iteration that must end with this grade, and counts the runs of its check.
#[track_caller]
fn runs(mut scene: Scene, engine: Engine, options: &str, step: &str, proof: &str) -> usize {
    scene
        .world
        .script("../bin/counted", "echo >> \"$HOME/runs\"; exec \"$@\"");
    scene.check.insert_str(0, "counted ");
    scene.steps(&[step]);
    scene.play(engine, &format!("--max-iterations 1 {options}"));
    scene.ends(&done(proof, 1));
    scene.world.read("../home/runs").lines().count()
}

#[test]
fn a_claim_that_changed_no_test_costs_the_baseline_the_claim_and_the_experiment() {
    for engine in [Engine::Plain, Engine::Session] {
        assert_eq!(runs(Scene::red(&NODE), engine, "", "fix", "proven"), 3);
    }
}

#[test]
fn a_claim_that_changed_tests_costs_one_more() {
    let refactoring = "swap calc.js 'a * 2' 'a + a'; swap test/add.test.js adds sums";
    for (scene, step, proof, expected) in [
        (Scene::red(&NODE), FIX_AND_RENAME, "proven", 4),
        (Scene::red(&NODE), WEAKEN, "doubted", 4),
        (Scene::green(&NODE), refactoring, "checked", 4),
    ] {
        assert_eq!(
            runs(scene, Engine::Plain, "", step, proof),
            expected,
            "{step}"
        );
    }
}

#[test]
fn no_proof_leaves_only_the_run_after_the_iteration() {
    for engine in [Engine::Plain, Engine::Session] {
        let scene = Scene::red(&NODE);
        assert_eq!(
            runs(scene, engine, "--no-proof", FIX_AND_RENAME, "checked"),
            1
        );
    }
}
