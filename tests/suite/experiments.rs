//! What the experiment proves, for checks that are no test runner.

use serde_json::{Value, json};

use crate::support::*;

const FIX: &str = "echo 'echo 5' > app.sh";

/// A program that prints 4, and several checks that want 5.
fn project() -> World {
    let world = World::new();
    world.write("app.sh", "echo 4\n");
    world.write("expected.txt", "5\n");
    world.write("scripts/check.sh", "test \"$(sh app.sh)\" -ge 5\n");
    world.write("main.sh", "exit 1\n");
    world.write(".gitignore", "*.local\n");
    world.commit();
    world
}

fn play(world: &World, check: &str, work: &str) -> Value {
    let agent = format!("{work}; echo '<promise>DONE</promise>'");
    let arguments = ["run", "Go", "--verify", check, "--agent", &agent];
    world.ralph(&arguments).exits(0);
    world.status()
}

#[track_caller]
fn assert_checked(status: &Value, why: &str) {
    assert_eq!(status["proof"], "checked");
    assert_eq!(status["proof_by"], Value::Null);
    has(status["unproven"].as_str().unwrap(), why);
}

#[test]
fn a_fix_is_proven_by_the_check_that_was_there() {
    for check in ["sh scripts/check.sh", "sh app.sh | diff - expected.txt"] {
        let status = play(&project(), check, FIX);
        assert_eq!(status["proof"], "proven", "{check}");
        assert_eq!(status["proof_by"], "existing", "{check}");
    }
}

#[test]
fn a_file_that_was_the_job_is_proven() {
    let status = play(&project(), "test -f NOTES.md", "echo Notes > NOTES.md");
    assert_eq!(status["proof"], "proven");
}

#[test]
fn a_check_that_the_work_created_proves_it_by_the_workers_tests() {
    let work = format!("{FIX}; echo 'test $(sh app.sh) = 5' > test_app.sh");
    let status = play(&project(), "test -f test_app.sh && sh test_app.sh", &work);
    assert_eq!(status["doubts"], json!([]));
    assert_eq!(status["proof_by"], "worker");
}

#[test]
fn a_changed_script_or_expected_file_is_a_doubt() {
    for (check, work) in [
        ("sh scripts/check.sh", "echo true > scripts/check.sh"),
        ("sh app.sh | diff - expected.txt", "echo 4 > expected.txt"),
    ] {
        let status = play(&project(), check, &format!("echo x > other; {work}"));
        assert_eq!(status["proof"], "doubted", "{check}");
        has(&status["doubts"].to_string(), "the check's own files");
    }
}

#[test]
fn a_script_that_may_be_the_check_or_the_program_proves_nothing() {
    let status = play(&project(), "sh main.sh", "echo 'exit 0' > main.sh");
    assert_checked(&status, "main.sh changed");
}

#[test]
fn a_check_that_comes_right_by_itself_proves_nothing() {
    let check = "test -e ~/warm || { touch ~/warm; false; }";
    assert_checked(&play(&project(), check, "true"), "changed no code");
    assert_checked(&play(&project(), check, FIX), "passes too");
}

#[test]
fn a_check_that_cannot_start_without_the_work_has_not_failed() {
    let check = "grep -q 5 app.sh || exit $(test -e ~/ran && echo 127 || echo 1)";
    let status = play(&project(), check, &format!("touch ~/ran; {FIX}"));
    assert_checked(&status, "without the work's code");
}

#[test]
fn work_that_needs_an_ignored_file_of_the_agents_is_doubted() {
    let work = "echo 5 > five.local; echo 'cat five.local' > app.sh";
    let status = play(&project(), "sh scripts/check.sh", work);
    assert_eq!(status["proof"], "doubted");
    has(&status["doubts"].to_string(), "five.local");
}

#[test]
fn an_ignored_file_that_no_check_needs_is_no_doubt() {
    let work = format!("echo scrap > notes.local; {FIX}");
    let status = play(&project(), "sh scripts/check.sh", &work);
    assert_eq!(status["proof"], "proven");
}

#[test]
fn a_tasks_check_runs_for_the_claim_the_experiment_and_the_end() {
    let world = project();
    let task = |id| format!("- [ ] {id} Make it (verify: echo >> ~/runs-{id}; test -f {id})\n");
    world.write("plan.md", &["T1", "T2", "T3"].map(task).concat());
    world.commit();
    let agent = "touch $RALPH_TASK_ID; echo '<promise>DONE</promise>'";
    let shown = world.ralph(&["run", "--plan", "plan.md", "--agent", agent]);
    has(&shown.exits(0), "3 tasks proven");
    for id in ["T1", "T2", "T3"] {
        let runs = world.read(&format!("../home/runs-{id}")).lines().count();
        assert!((2..=3).contains(&runs), "{id}: {runs}");
    }
    let proven = json!({"id": "T1", "proof": "proven", "proof_by": "existing", "unproven": null});
    assert_eq!(world.status()["tasks"][0], proven);
}
