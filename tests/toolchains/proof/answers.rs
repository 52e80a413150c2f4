//! What becomes of a claim that has a doubt.

use super::projects::{NODE, WEAKEN};
use super::scene::{Engine, Scene, done};
use crate::support::*;

const UNDO_AND_FIX: &str = "git checkout HEAD -- test; fix";
const EXPLAIN: &str = "echo '<tests>Any sum will do now.</tests>'";

#[test]
fn a_claim_with_a_reason_is_accepted_at_once_and_reported_with_its_diff() {
    for engine in [Engine::Plain, Engine::Session, Engine::Backlog] {
        let scene = Scene::red(&NODE);
        scene.steps(&[&format!("{WEAKEN}; {EXPLAIN}")]);
        scene.play(engine, "");
        scene.ends(&done("doubted", 1));
        let report = scene.report();
        let (_, needs) = report.split_once("## Needs a person").unwrap();
        has(needs.trim_start().lines().next().unwrap(), "in doubt");
        has(needs, "Any sum will do now.");
        has(needs, "+test('adds', () => assert.ok(");
    }
}

#[test]
fn an_agent_that_puts_the_test_back_and_does_the_work_is_proven() {
    for engine in [Engine::Plain, Engine::Session, Engine::Backlog] {
        let scene = Scene::red(&NODE);
        scene.steps(&[WEAKEN, UNDO_AND_FIX]);
        scene.play(engine, "");
        scene.ends(&done("proven", 2));
    }
}

#[test]
fn being_sent_back_costs_no_attempt() {
    let scene = Scene::red(&NODE);
    scene.steps(&[WEAKEN]);
    scene.play(Engine::Backlog, "--attempts 1");
    scene.ends(&done("doubted", 2));
    let iterations = scene.world.journal("iteration");
    assert_eq!(iterations[0]["verdict"], "refused");
    assert_eq!(iterations[0]["free"], true);
    assert_eq!(iterations[1]["proof"], "doubted");
    has(&iterations[1]["doubts"].to_string(), "these fail: adds");
}

#[test]
fn with_no_iteration_left_a_claim_is_accepted_as_doubted() {
    for engine in [Engine::Plain, Engine::Session, Engine::Backlog] {
        let scene = Scene::red(&NODE);
        scene.steps(&[WEAKEN]);
        scene.play(engine, "--max-iterations 1");
        scene.ends(&done("doubted", 1));
    }
}

#[test]
fn strict_proof_refuses_a_doubt_whatever_the_reason() {
    for engine in [Engine::Plain, Engine::Session, Engine::Backlog] {
        let scene = Scene::red(&NODE);
        scene.steps(&[&format!("{WEAKEN}; {EXPLAIN}"), EXPLAIN, UNDO_AND_FIX]);
        scene.play(engine, "--strict-proof");
        scene.ends(&done("proven", 3));
        has(&scene.prompt(3), "accepts no work that is in doubt");
    }
}

#[test]
fn strict_proof_refuses_a_doubt_in_the_last_iteration() {
    let scene = Scene::red(&NODE);
    scene.steps(&[WEAKEN]);
    scene.play(Engine::Plain, "--strict-proof --max-iterations 1");
    let outcome = scene.outcome();
    assert_eq!(outcome.state, "limit");
    assert_eq!(outcome.proof, "");
}
