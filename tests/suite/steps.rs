//! Tasks that take several agents: tests first, a plan's own failing tests, and BMAD's cycle.

use serde_json::json;

use crate::support::*;

/// Runs every file in `tests`, and counts them as TAP does.
const RUNNER: &str = r#"count=0 failed=0
for test in tests/*.sh; do
    count=$((count + 1))
    if sh "$test"; then echo "ok $count - $test"; else echo "not ok $count - $test"; failed=$((failed + 1)); fi
done
printf '1..%s\n# tests %s\n# pass %s\n# fail %s\n' $count $count $((count - failed)) $failed
test $failed = 0"#;

const WRITE_TEST: &str = r#"echo "test -f $T.txt" > tests/$T.sh"#;
const WRITE_CODE: &str = "touch $T.txt";
const PROMISE: &str = "echo '<promise>DONE</promise>'";

/// The agent notes its step and its prompt, and runs this script with `$T` for its task.
fn project(plan: (&str, &str), script: &str) -> World {
    let world = World::new();
    world.write("run-tests.sh", RUNNER);
    world.write("tests/old.sh", "test -f README\n");
    world.write(plan.0, plan.1);
    world.commit();
    let notes =
        "T=${RALPH_TASK_ID:-job}; echo $T:$RALPH_STEP >> ~/steps; cat > ~/prompt-$RALPH_STEP";
    world.script("../bin/agent", &format!("{notes}\n{script}"));
    world
}

fn with_tester(tester: &str, worker: &str) -> World {
    let script = format!("if [ $RALPH_STEP = tests ]; then {tester}; else {worker}; fi; {PROMISE}");
    project(("plan.md", "- [ ] T1 One\n- [ ] T2 Two\n"), &script)
}

fn run(world: &World, options: &str) -> Ran {
    world.sh(&format!(
        "ralph run --verify 'sh run-tests.sh' --agent agent {options}"
    ))
}

fn steps(world: &World) -> String {
    world.read("../home/steps").trim().replace('\n', " ")
}

const FIRST_TASK: &str = "--plan plan.md --task T1 --tests-first";

#[test]
fn tests_and_work_land_as_one_commit_and_cost_one_attempt() {
    for mode in ["", "--worktree", "--jobs 2"] {
        let world = with_tester(WRITE_TEST, WRITE_CODE);
        run(
            &world,
            &format!("--plan plan.md --tests-first --attempts 1 {mode}"),
        )
        .exits(0);
        let status = world.status();
        assert_eq!(status["proof_by"], "tester", "{mode}");
        assert_eq!(status["iteration"], 4);
        let branch = status["branch"].as_str().unwrap();
        let files = world.git(&["log", "--format=", "--name-only", "--grep=^T1", branch]);
        assert_eq!(files.trim(), "T1.txt\nplan.md\ntests/T1.sh");
    }
}

#[test]
fn a_tester_needs_neither_a_plan_nor_commits() {
    for job in ["Build", "Build --worktree", "--plan plan.md --no-commit"] {
        let world = with_tester(WRITE_TEST, WRITE_CODE);
        run(&world, &format!("{job} --tests-first")).exits(0);
        assert_eq!(world.status()["proof_by"], "tester", "{job}");
        has(&world.read("../home/prompt-tests"), "You are the tester");
        has(&world.read("../home/prompt-work"), "Make them pass");
    }
}

#[test]
fn unfit_tests_are_refused_with_the_reason_and_leave_nothing() {
    for (tester, why) in [
        ("echo true > tests/T1.sh", "pass without the work"),
        (
            "echo false > tests/T1.sh; touch code",
            "more than tests: code",
        ),
        ("true", "wrote no test"),
    ] {
        let world = with_tester(tester, WRITE_CODE);
        run(&world, &format!("{FIRST_TASK} --attempts 2")).exits(3);
        assert_eq!(steps(&world), "T1:tests T1:tests");
        has(&world.read("../home/prompt-tests"), why);
        assert!(!world.exists("tests/T1.sh"));
    }
}

#[test]
fn a_tester_without_a_plan_gets_three_attempts() {
    let world = with_tester("true", WRITE_CODE);
    run(&world, "Build --tests-first").exits(3);
    assert_eq!(steps(&world), "job:tests job:tests job:tests");
}

#[test]
fn a_task_that_is_given_up_leaves_no_test() {
    let world = with_tester(WRITE_TEST, "touch wrong");
    run(&world, &format!("{FIRST_TASK} --attempts 1")).exits(3);
    assert_eq!(steps(&world), "T1:tests T1:work");
    assert!(!world.exists("tests/T1.sh") && !world.exists("wrong"));
}

#[test]
fn a_worker_that_changes_the_testers_tests_is_doubted() {
    for worker in ["echo true > tests/T1.sh", "rm tests/T1.sh"] {
        let world = with_tester(WRITE_TEST, &format!("touch other; {worker} || true"));
        run(&world, FIRST_TASK).exits(0);
        assert_eq!(steps(&world), "T1:tests T1:work T1:work");
        assert_eq!(world.status()["proof"], "doubted");
    }
}

#[test]
fn a_tester_cannot_clear_an_old_test_out_of_the_workers_way() {
    let tester = format!("{WRITE_TEST}; echo true > tests/old.sh");
    let world = with_tester(&tester, &format!("{WRITE_CODE}; rm -f README"));
    run(&world, FIRST_TASK).exits(0);
    has(&world.status()["doubts"].to_string(), "tests/old.sh");
}

#[test]
fn a_tester_may_find_nothing_to_test() {
    let world = with_tester("echo 'Nothing to test: it is a manual.'", WRITE_CODE);
    run(&world, FIRST_TASK).exits(0);
    assert_eq!(steps(&world), "T1:tests T1:work");
    has(&world.ralph(&["report"]).exits(0), "it is a manual");
}

#[test]
fn a_resume_goes_on_with_the_next_step() {
    for mode in ["", "--jobs 2"] {
        let world = with_tester(WRITE_TEST, WRITE_CODE);
        run(&world, &format!("{FIRST_TASK} --max-iterations 1 {mode}")).exits(4);
        world.sh("ralph resume --max-iterations 2").exits(0);
        assert_eq!(steps(&world), "T1:tests T1:work");
        assert_eq!(world.status()["proof_by"], "tester");
    }
}

#[test]
fn tests_first_needs_a_check() {
    let refusal = World::new().sh("ralph run Build --tests-first --agent true");
    has(&refusal.exits(2), "add --verify");
}

const SPEC: &str = "> Write the tests first, and see them fail.\n\n\
    - [ ] T1 Test the cart\n- [ ] T2 Tidy up\n- [ ] T3 Build the cart\n";

fn with_failing_tests(plan: &str, second: &str) -> World {
    let first = "echo 'test -f T3.txt' > tests/cart.sh";
    let script =
        format!("case $T in T1) {first};; T2) {second};; *) {WRITE_CODE};; esac; {PROMISE}");
    project(("plan.md", plan), &script)
}

#[test]
fn a_plans_own_failing_test_waits_for_its_code() {
    let world = with_failing_tests(SPEC, WRITE_CODE);
    run(&world, "--plan plan.md").exits(0);
    assert_eq!(steps(&world), "T1:work T2:work T3:work");
    let tasks = &world.status()["tasks"];
    assert_eq!(tasks[0]["proof"], "checked");
    assert_eq!(tasks[2]["proof_by"], "tester");
    assert_eq!(world.status()["doubts"], json!([]));
}

#[test]
fn a_failing_test_that_the_plan_does_not_ask_for_is_refused() {
    let world = with_failing_tests("- [ ] T1 Test the cart\n", "true");
    run(&world, "--plan plan.md --attempts 1").exits(3);
}

#[test]
fn no_other_test_may_be_lost_while_one_waits() {
    let world = with_failing_tests(SPEC, "rm README");
    run(&world, "--plan plan.md --attempts 2").exits(3);
    assert!(world.exists("README"));
    has(&world.read("plan.md"), "- [x] T3");
}

#[test]
fn a_failing_test_must_pass_by_the_end() {
    let world = with_failing_tests("- [ ] T1 Write a failing test\n", "true");
    let ran = run(&world, "--plan plan.md --attempts 1");
    has(&ran.exits(3), "could not be made to pass");
}

#[test]
fn a_merge_does_not_bring_failing_tests_in_unasked() {
    let world = with_failing_tests(SPEC, WRITE_CODE);
    let options = "--plan plan.md --verify true --worktree --max-iterations 1";
    run(&world, options).exits(4);
    let refusal = world.ralph(&["merge"]);
    has(&refusal.err, "fail until a later task");
    assert!(!world.exists("tests/cart.sh"));
    world.sh("ralph resume --max-iterations 3").exits(0);
    world.ralph(&["merge"]).exits(0);
}

const SPRINT: &str = "development_status:\n  epic-1: backlog\n  1-1-basket: backlog\n  \
    1-2-checkout: ready-for-dev\n  epic-1-retrospective: optional\n  epic-2: backlog\n  \
    2-1-refunds: ready-for-dev\n";

/// The agent goes by the story's status, as BMAD's workflows do.
fn sprint(reviewer: &str) -> World {
    let script = format!(
        r#"move() {{ moved=$(sed "s/ $T: .*/ $T: $1/" sprint.yaml); echo "$moved" > sprint.yaml; }}
        case $(grep " $T:" sprint.yaml) in
        *backlog) echo Story > $T.md; move ready-for-dev;;
        *review) {reviewer};;
        *) {WRITE_CODE}; move review;;
        esac"#
    );
    let world = project(("sprint.yaml", SPRINT), &script);
    world.write("planning/epics.md", "# Epic 1\n");
    world.commit();
    world
}

#[test]
fn a_story_is_written_built_and_reviewed_and_its_epic_is_closed() {
    for mode in ["", "--jobs 3"] {
        let world = sprint("move done");
        run(&world, &format!("--plan sprint.yaml --attempts 1 {mode}")).exits(0);
        let all = steps(&world);
        let of_first_epic: Vec<_> = all.split(' ').filter(|it| it.starts_with("1-")).collect();
        assert_eq!(
            of_first_epic.join(" "),
            "1-1-basket:backlog 1-1-basket:work 1-1-basket:review \
             1-2-checkout:work 1-2-checkout:review"
        );
        let sprint = format!("{}:sprint.yaml", world.status()["branch"].as_str().unwrap());
        assert_eq!(world.git(&["show", &sprint]).matches(": done").count(), 5);
        for part in ["1-1-basket.md", "epic 1, in planning/epics.md"] {
            has(&world.read("../home/prompt-backlog"), part);
        }
    }
}

#[test]
fn a_review_that_sends_the_story_back_costs_an_attempt() {
    let world = sprint("echo 'The total is wrong.'; move in-progress");
    run(&world, "--plan sprint.yaml --task 2-1 --attempts 2").exits(3);
    assert_eq!(
        steps(&world),
        ["2-1-refunds:work 2-1-refunds:review"; 2].join(" ")
    );
    has(&world.read("../home/prompt-work"), "The total is wrong.");
    lacks(&world.read("sprint.yaml"), "done");
}

#[test]
fn a_story_may_be_finished_in_one_go() {
    let world = project(("sprint.yaml", SPRINT), &format!("{WRITE_CODE}; {PROMISE}"));
    run(&world, "--plan sprint.yaml --task 1-1-basket").exits(0);
    assert_eq!(steps(&world), "1-1-basket:backlog");
    has(
        &world.read("sprint.yaml"),
        "epic-1: backlog\n  1-1-basket: done",
    );
}

#[test]
fn a_plan_that_moves_itself_ends_as_one_ticked_copy() {
    for mode in ["", "--jobs 2"] {
        let script = format!("mkdir old; git mv plan.md old/; {PROMISE}");
        let world = project(("plan.md", "- [ ] T1 Move this plan to old/\n"), &script);
        let shown = run(&world, &format!("--plan plan.md {mode}")).exits(0);
        has(&shown, "moved the plan to old/plan.md");
        let branch = world.status()["branch"].as_str().unwrap().to_owned();
        let copies = world.git(&["grep", "Move this plan", &branch]);
        assert_eq!(
            copies.trim(),
            format!("{branch}:plan.md:- [x] T1 Move this plan to old/")
        );
    }
}

#[test]
fn a_task_that_is_to_stay_unchecked_ends_at_once_with_its_note() {
    let script = "touch slower; printf '<promise>BLOCKED</promise>\nIt regresses by 4%%.\n'";
    let plan = "- [ ] T1 Try it. If it regresses, leave it unchecked with a note.\n";
    let world = project(("plan.md", plan), script);
    run(&world, "--plan plan.md").exits(3);
    assert_eq!(steps(&world), "T1:work");
    has(
        &world.read("../home/prompt-work"),
        "leave the task unchecked",
    );
    has(&world.read("plan.md"), "It regresses by 4%.");
    assert!(!world.exists("slower"));
}

#[test]
fn failing_tests_with_a_check_of_their_own_hold_up_no_merge_once_they_pass() {
    let plan = "- [ ] T1 Write a failing test (verify: sh tests/cart.sh)\n\
                - [ ] T2 Build it (verify: test -f cart)\n";
    let work =
        "case $T in T1) mkdir tests; echo 'test -f cart' > tests/cart.sh;; T2) touch cart;; esac";
    let world = crate::backlog::backlog(plan, work);
    crate::backlog::run(&world, "--worktree").exits(0);
    has(&world.ralph(&["merge"]).exits(0), "2 checks passed");
}
