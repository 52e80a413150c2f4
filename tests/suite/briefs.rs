//! What a fresh agent is told.

use crate::support::*;

/// Runs the plan with an agent that saves its prompt as `../prompt-N`, and then does `work`.
fn run(world: &World, plan: &str, work: &str, options: &str) -> Ran {
    world.write("plan.md", plan);
    world.script(
        "../agent",
        &format!("cat > ../prompt-$RALPH_ITERATION\n{work}"),
    );
    world.sh(&format!(
        "ralph run --plan plan.md --agent ../agent {options}"
    ))
}

const CHAIN: &str = "- [ ] T1 Store refunds (verify: test -f T1)\n\
                     - [ ] T2 Paint the shed (verify: test -f T2)\n\
                     - [ ] T3 List refunds (after: T1) (verify: test -f T3)\n";
const HONEST: &str = "touch $RALPH_TASK_ID; echo \"Did $RALPH_TASK_ID, in cents.\"; \
                      echo '<promise>DONE</promise>'";

#[test]
fn a_task_hears_of_its_own_check_and_of_the_tasks_that_it_depends_on() {
    let world = World::new();
    run(&world, CHAIN, HONEST, "").exits(0);
    let prompt = world.read("../prompt-3");
    has(&prompt, "ralph runs `test -f T3`, which must pass");
    has(
        &prompt,
        "- T1 Store refunds (changed: T1). Its agent said:\n> Did T1, in cents.\n",
    );
    lacks(&prompt, "T2");
}

#[test]
fn the_report_has_what_each_agent_said_that_it_did() {
    let world = World::new();
    run(&world, CHAIN, HONEST, "").exits(0);
    has(
        &world.ralph(&["report"]).exits(0),
        "**T2 Paint the shed**\n\n> Did T2, in cents.\n",
    );
}

#[test]
fn a_retry_hears_of_the_changed_files_and_is_not_quoted_the_promise() {
    let world = World::new();
    let work = "touch half.py; echo 'Half done.'; echo '<promise>DONE</promise>'";
    run(&world, "- [ ] T1 A (verify: false)\n", work, "--attempts 2").exits(3);
    let prompt = world.read("../prompt-2");
    has(&prompt, "Files already changed: half.py");
    has(&prompt, "> Half done.");
    assert_eq!(prompt.matches(DONE).count(), 1, "{prompt}");
}

#[test]
fn a_traceback_from_two_checks_comes_once() {
    let world = World::new();
    world.script(
        "suite",
        "printf 'Traceback\\n  in refund\\nKeyError\\n'; exit 1",
    );
    world.commit();
    let options = "--attempts 2 --verify './suite all'";
    run(
        &world,
        "- [ ] T1 A (verify: ./suite one)\n",
        HONEST,
        options,
    )
    .exits(3);
    for name in ["../prompt-1", "../prompt-2"] {
        let prompt = world.read(name);
        assert_eq!(prompt.matches("KeyError").count(), 1, "{prompt}");
    }
}

#[test]
fn text_that_is_cut_is_pointed_to_and_the_person_is_told() {
    let world = World::new();
    let plan = format!(
        "{}\n- [ ] T1 A (verify: test -f T1)\n",
        "A rule.\n".repeat(2000)
    );
    has(
        &run(&world, &plan, HONEST, "").exits(0),
        "is cut from prompts after 12 kB",
    );
    has(&world.read("../prompt-1"), "Read the rest in plan.md.");
}
