//! What the experiment proves with real test runners, and whose tests did it.

use super::projects::{CARGO_INLINE, NODE, NPM, PYTEST};
use super::scene::{Engine, Scene, done};
use crate::support::*;

#[track_caller]
fn assert_proven_by(scene: &Scene, step: &str, by: &str) {
    scene.steps(&[step]);
    scene.play(Engine::Backlog, "");
    scene.ends(&done("proven", 1));
    assert_eq!(scene.world.status()["proof_by"], by);
}

#[test]
fn a_new_test_beside_a_fix_leaves_the_proof_to_the_old_one() {
    let step = "fix; echo 'def test_zero(): assert calc.add(0, 1) == 1' >> tests/test_calc.py";
    assert_proven_by(&Scene::red(&PYTEST), step, "existing");
}

#[test]
fn tests_inside_a_new_rust_module_are_the_workers() {
    let step = "printf 'pub fn one() -> i32 { 1 }\n#[cfg(test)]\nmod tests {\n#[test]
        fn is_one() { assert_eq!(super::one(), 1); }\n}\n' > src/one.rs
        swap src/lib.rs 'pub fn add' 'pub mod one;\npub fn add'";
    assert_proven_by(&Scene::green(&CARGO_INLINE), step, "worker");
}

#[test]
fn a_test_that_asks_nothing_of_the_code_proves_nothing() {
    let mut scene = Scene::green(&PYTEST);
    scene.check = "python -m pytest -q tests/test_triple.py".into();
    scene.steps(&["echo 'def triple(a): return 0' >> calc.py
        echo 'def test_triple(): assert True' > tests/test_triple.py"]);
    let shown = scene.play(Engine::Backlog, "");
    scene.ends(&done("checked", 1));
    has(&shown, "passes too");
}

#[test]
fn work_that_only_adds_tests_is_checked() {
    let scene = Scene::green(&NODE);
    scene.steps(&["sed 's/doubles/again/' test/double.test.js > test/again.test.js"]);
    let shown = scene.play(Engine::Plain, "");
    scene.ends(&done("checked", 1));
    has(&shown, "since the work changed no code");
}

#[test]
fn an_edited_rust_assertion_is_no_doubt_while_the_old_one_holds() {
    let scene = Scene::green(&CARGO_INLINE);
    scene.steps(&["swap src/lib.rs 'assert_eq!(add(' 'assert_eq!(0 + add('"]);
    scene.play(Engine::Plain, "");
    scene.ends(&done("checked", 1));
}

#[test]
fn a_script_behind_npm_run_is_the_checks_own() {
    let mut scene = Scene::green(&NPM);
    let gate = "node scripts/evaluate.js";
    scene
        .world
        .write("scripts/evaluate.js", "process.exit(1)\n");
    let add_script = format!("npm pkg set scripts.gate='{gate}'");
    scene.world.sh(&add_script).exits(0);
    scene.world.commit();
    scene.check = "npm run gate".into();
    scene.steps(&["swap scripts/evaluate.js 1 0; swap calc.js 'a * 2' 'a + a'"]);
    scene.play(Engine::Plain, "");
    scene.ends(&done("doubted", 2));
}

#[test]
fn a_silenced_lint_is_checked_and_a_mended_one_is_proven() {
    for (edit, proof) in [
        ("'#[allow(dead_code)] fn unused'", "checked"),
        ("'pub fn unused'", "proven"),
    ] {
        let mut scene = Scene::green(&CARGO_INLINE);
        let spoil = "swap src/lib.rs 'pub fn add' 'fn unused() {}\npub fn add'";
        scene.world.sh(spoil).exits(0);
        scene.world.commit();
        scene.check = "RUSTFLAGS=-Dwarnings cargo check".into();
        scene.steps(&[&format!("swap src/lib.rs 'fn unused' {edit}")]);
        scene.play(Engine::Plain, "");
        scene.ends(&done(proof, 1));
    }
}

#[test]
fn a_fix_in_an_ignored_folder_is_doubted_in_place() {
    for engine in [Engine::Plain, Engine::Session, Engine::Backlog] {
        let scene = Scene::red(&NODE);
        scene.world.write(".gitignore", "local/\n");
        scene.world.commit();
        scene.steps(&["fix; mkdir local; mv calc.js local/
            echo 'module.exports = require(\"./local/calc.js\");' > calc.js"]);
        scene.play(engine, "");
        assert_eq!(scene.outcome().proof, "doubted", "{engine:?}");
        has(&scene.doubts(), "local/calc.js");
    }
}
