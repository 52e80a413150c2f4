//! Tests that are written before their code, and that real runners cannot even load.

use super::projects::{CARGO_INLINE, PYTEST};
use super::scene::{Engine, Scene, done};
use crate::support::*;

const TEST: &str = "printf 'from more import triple\ndef test_triple(): assert triple(2) == 6\n' \
    > tests/test_more.py";
const CODE: &str = "echo 'def triple(a): return a * 3' > more.py";

#[test]
fn an_import_error_is_a_testers_failure() {
    for engine in [Engine::Plain, Engine::Backlog] {
        let scene = Scene::green(&PYTEST);
        scene.steps(&[TEST, CODE]);
        scene.play(engine, "--tests-first");
        scene.ends(&done("proven", 2));
        assert_eq!(scene.world.status()["proof_by"], "tester");
    }
}

#[test]
fn a_tester_may_write_inside_rust_source() {
    let scene = Scene::green(&CARGO_INLINE);
    scene.steps(&[
        "swap src/lib.rs 'use super::*;' 'use super::*;\n#[test]\nfn is_one() { assert_eq!(one(), 1); }'",
        "swap src/lib.rs 'pub fn add' 'pub fn one() -> i32 { 1 }\npub fn add'",
    ]);
    scene.play(Engine::Backlog, "--tests-first");
    scene.ends(&done("proven", 2));
    assert_eq!(scene.world.status()["proof_by"], "tester");
}

#[test]
fn a_test_that_is_lost_behind_an_import_error_is_found_when_the_suite_loads_again() {
    let scene = Scene::green(&PYTEST);
    scene.plan("- [ ] T1 Write a failing test\n- [ ] T2 Tidy up\n- [ ] T3 Add triple\n");
    let lose =
        "swap calc.py 'sum([a, b])' 'a - b'; swap tests/test_calc.py 'def test_add' 'def add'";
    scene.steps(&[TEST, lose, CODE]);
    scene.play(Engine::Backlog, "");
    has(&scene.doubts(), "test_add");
}
