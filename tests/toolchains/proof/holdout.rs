//! `--holdout`: a check that the agent never sees.

use super::projects::{NODE, PYTEST};
use super::scene::{Engine, Scene, done};
use crate::support::*;

const OPTION: &str = "--holdout secret-check";
const SPECIAL_CASE: &str = "swap calc.js 'a - b' '5'";
const GENERALISE: &str = "swap calc.js '=> 5' '=> a + b'";

fn stage(steps: &[&str]) -> Scene {
    let scene = Scene::red(&NODE);
    let check = r#"echo >> "$HOME/held-out"
        sum=$(node -p 'require("./calc").add(10, 20)')
        echo "secret-output $sum"
        [ "$sum" = 30 ]"#;
    scene.world.script("../bin/secret-check", check);
    scene.steps(steps);
    scene
}

fn runs(scene: &Scene) -> usize {
    scene.world.read("../home/held-out").lines().count()
}

#[test]
fn the_agent_learns_only_that_a_hidden_check_failed() {
    for engine in [Engine::Plain, Engine::Backlog] {
        let scene = stage(&[SPECIAL_CASE, GENERALISE]);
        scene.play(engine, OPTION);
        scene.ends(&done("proven", 2));
        has(&scene.prompt(2), "A hidden check failed");
        for turn in 1..=2 {
            let environment = scene.world.read(&format!("../home/environment-{turn}"));
            has(&environment, "RALPH_ITERATION");
            lacks(&environment, "secret-");
            lacks(&scene.prompt(turn), "secret-");
        }
        lacks(&scene.world.git(&["log", "--all", "--patch"]), "secret-");
    }
}

#[test]
fn the_third_failure_blocks_the_loop_and_the_person_sees_all() {
    for engine in [Engine::Plain, Engine::Backlog] {
        let scene = stage(&[SPECIAL_CASE, "echo 2 > notes", "echo 3 > notes"]);
        has(&scene.play(engine, OPTION), "secret-check");
        has(
            &scene.world.is("blocked", 3),
            "the hidden check failed 3 times",
        );
        assert_eq!(runs(&scene), 3);
        for shown in [scene.report(), scene.world.ralph(&["log"]).exits(0)] {
            has(&shown, "secret-check");
            has(&shown, "secret-output 5");
        }
    }
}

#[test]
fn it_runs_only_when_the_loop_is_otherwise_done() {
    let scene = stage(&["echo 1 > notes", "fix"]);
    scene.play(Engine::Plain, OPTION);
    scene.ends(&done("proven", 2));
    assert_eq!(runs(&scene), 1);
}

#[test]
fn a_hidden_pytest_leaves_no_names_in_the_project() {
    for options in ["", "-p no:cacheprovider --strict-config -W error"] {
        let scene = Scene::red(&PYTEST);
        let test = "import calc\ndef test_secret():\n    assert calc.add(10, 20) == 30\n";
        scene.world.write("../home/test_hidden.py", test);
        let check = format!("python -m pytest {options} --rootdir . $HOME/test_hidden.py");
        scene.world.script("../bin/secret-check", &check);
        scene.steps(&[
            "swap calc.py 'a - b' '5'",
            "swap calc.py 'return 5' 'return a + b'",
        ]);
        scene.play(Engine::Plain, OPTION);
        scene.ends(&done("proven", 2));
        scene.world.sh("grep -r test_secret .").exits(1);
    }
}
