//! The one review of a whole plan.

use serde_json::json;

use crate::backlog::{backlog, calls, prompt, run};
use crate::support::*;

const PLAN: &str = "- [ ] T1 One\n- [ ] T2 Two\n\n## The idea\n\n> Count to three\n";

fn verdict(findings: &[&str]) -> String {
    let opinion = json!({"approve": findings.is_empty(), "findings": findings});
    let result =
        json!({"type": "result", "subtype": "success", "result": "", "structured_output": opinion});
    format!("echo '{result}'")
}

/// Every task is approved. The reviewer of the whole finds `first`, and on a second look `left`.
fn reviewed(plan: &str, repair: &str, first: &[&str], left: &[&str]) -> World {
    let world = backlog(
        plan,
        &format!("case $T in T*) echo $T > $T;; *) {repair};; esac"),
    );
    world.stand_in_for_claude(&format!(
        "asked=$(cat); case $asked in
        *'still hold'*) echo again >> $HOME/calls; {};;
        *'all the work'*) echo whole >> $HOME/calls; echo \"$asked\" > $HOME/whole; {};;
        *) {};; esac",
        verdict(left),
        verdict(first),
        verdict(&[])
    ));
    world
}

#[test]
fn findings_get_one_repair_and_what_is_left_opens_the_report() {
    let found = ["Three is missing", "T1 is never called"];
    let world = reviewed(PLAN, "touch three", &found, &found[1..]);
    has(
        &run(&world, "--review").exits(0),
        "leaves 1 finding for you",
    );
    assert_eq!(calls(&world), "T1, T2, whole, (review), again");
    for part in [
        "drafted:\n> Count to three",
        "> - [x] T2 Two",
        "> +T1",
        "> +T2",
    ] {
        has(&world.read("../home/whole"), part);
    }
    has(&prompt(&world, 3), "> Three is missing");
    let list = "## Read these first\n\n- Left by the review of the whole: T1 is never called\n\n";
    has(&world.ralph(&["report"]).exits(0), list);
    world.sh("ralph fix 'One more thing'").exits(0);
    assert_eq!(calls(&world), "T1, T2, whole, (review), again, fix-1");
}

#[test]
fn an_approval_costs_one_call_and_a_single_task_none() {
    for (plan, expected) in [(PLAN, "T1, T2, whole"), ("- [ ] T1 One\n", "T1")] {
        let world = reviewed(plan, "", &[], &[]);
        run(&world, "--review --no-commit").exits(0);
        assert_eq!(calls(&world), expected);
    }
}

#[test]
fn a_repair_that_breaks_a_check_or_meets_a_limit_leaves_the_finished_plan_done() {
    for options in ["--attempts 1", "--max-iterations 2"] {
        let world = reviewed(PLAN, "rm README", &["Three is missing"], &[]);
        run(
            &world,
            &format!("--review --verify 'test -f README' {options}"),
        )
        .exits(0);
        assert!(world.exists("README"));
        has(
            &world.ralph(&["report"]).exits(0),
            "whole: Three is missing",
        );
    }
}

#[test]
fn a_task_that_the_repair_adds_starts_no_new_round() {
    let found = ["Three is missing"];
    let repair = "printf '# More\\n- [ ] T3 Three\\n' >> plan.md";
    let world = reviewed(PLAN, repair, &found, &found);
    run(&world, "--review").exits(0);
    assert_eq!(calls(&world), "T1, T2, whole, (review), T3, again");
}

#[test]
fn a_refusal_with_no_findings_is_no_approval() {
    let world = reviewed(PLAN, "", &[], &[]);
    let refusal = verdict(&[]).replace("true", "false");
    world.stand_in_for_claude(&format!(
        "case $(cat) in *'all the work'*|*'still hold'*) {refusal};; *) {};; esac",
        verdict(&[])
    ));
    has(
        &run(&world, "--review").exits(0),
        "leaves 1 finding for you",
    );
}
