//! The grade of a task and of a loop, and where it is said.

use serde_json::Value;

use super::projects::{NODE, WEAKEN};
use super::scene::{Engine, Scene, done};
use crate::support::*;

#[test]
fn the_run_the_status_the_notification_and_the_report_all_say_the_grade() {
    let scene = Scene::red(&NODE);
    scene.steps(&["fix"]);
    let shown = scene.play(Engine::Plain, "--notify 'cat > ~/notified'");
    has(
        shown
            .lines()
            .rfind(|line| line.contains("done at"))
            .unwrap(),
        "proven",
    );
    let status = scene.world.ralph(&["status"]).exits(0);
    has(status.lines().next().unwrap(), "proven");
    has(scene.report().lines().next().unwrap(), "proven");
    let notified: Value = serde_json::from_str(&scene.world.read("../home/notified")).unwrap();
    assert_eq!(notified["proof"], "proven");
}

#[test]
fn a_doubted_run_still_exits_with_success() {
    let scene = Scene::red(&NODE);
    scene.steps(&[WEAKEN]);
    let ran = scene
        .world
        .sh("ralph run go --verify 'node --test' --agent agent");
    has(&ran.exits(0), "doubted");
}

#[test]
fn a_loop_without_a_check_is_claimed() {
    for engine in [Engine::Plain, Engine::Session, Engine::Backlog] {
        let mut scene = Scene::red(&NODE);
        scene.check.clear();
        scene.steps(&["fix"]);
        scene.play(engine, "--completion-promise DONE");
        scene.ends(&done("claimed", 1));
    }
}

#[test]
fn a_task_that_changed_nothing_is_doubted() {
    let scene = Scene::green(&NODE);
    scene.play(Engine::Backlog, "");
    scene.ends(&done("doubted", 1));
    has(&scene.doubts(), "T1: it changed nothing");
}

#[test]
fn a_loop_has_the_weakest_grade_of_its_tasks() {
    let scene = Scene::red(&NODE);
    scene.plan("- [ ] T1 Fix it\n- [ ] T2 Tidy it\n");
    scene.steps(&["fix", "swap calc.js 'a * 2' 'a + a'"]);
    scene.play(Engine::Backlog, "");
    scene.ends(&done("checked", 2));
    let report = scene.report();
    for (task, proof) in [("| T1", "| proven |"), ("| T2", "| checked |")] {
        let row = report.lines().find(|line| line.starts_with(task)).unwrap();
        has(row, proof);
    }
}

#[test]
fn a_task_added_with_a_check_says_that_the_check_did_not_run() {
    let scene = Scene::red(&NODE);
    let add_task = "fix; echo '- [ ] T2 More (verify: touch ~/ran)' >> plan.md";
    scene.steps(&[add_task, "echo more > notes"]);
    scene.play(Engine::Backlog, "");
    scene.ends(&done("checked", 2));
    assert!(!scene.world.exists("../home/ran"));
    has(&scene.report(), "so ralph did not run it");
}
