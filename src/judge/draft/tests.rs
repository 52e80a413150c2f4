use super::*;

fn examine(proposal: &str) -> Draft {
    Draft::examine(proposal, Format::MARKDOWN, &["pytest".into()])
}

#[test]
fn a_plan_with_a_check_for_each_task_meets_no_objection() {
    let draft = examine(
        "- [ ] T1 Add it (verify: pytest a.py)\n- [ ] HARD STOP: look\n\
         - [ ] T2 Use it (after: T1)\n  - [ ] here (verify: pytest b.py)",
    );
    assert_eq!(draft.objections, [""; 0]);
    assert!(!draft.goes_back(1));
}

#[test]
fn a_task_whose_done_would_prove_nothing_goes_back_but_can_be_used() {
    let draft =
        examine("- [ ] T1 A\n- [ ] T2 B (verify: make || true)\n- [ ] T3 C (verify: pytest)");
    assert_eq!(
        draft.objections,
        [
            "line 1: \"T1 A\" has no check; give it a (verify: COMMAND)",
            "line 2: \"T2 B\" has a check that cannot fail",
            "line 3: \"T3 C\" has only a check that runs after every task; give it one of its own",
        ]
    );
    assert!(draft.plan.is_some());
    assert!(draft.goes_back(MOST_PROPOSALS - 1));
    assert!(!draft.goes_back(MOST_PROPOSALS));
}

#[test]
fn a_plan_that_no_run_could_use_is_not_kept() {
    for (proposal, objection) in [
        ("I could not.", "holds no task"),
        ("- [ ] T1 A (after: T9)", "T9"),
        ("- [x] T1 A (verify: a)", "is not open"),
        ("- [ ] T1 A\n  - [ ] HARD STOP", "inside a task"),
        ("- [ ] HARD STOP", "no required task"),
    ] {
        let draft = examine(proposal);
        assert!(draft.plan.is_none(), "{proposal}");
        assert!(
            draft.objections[0].contains(objection),
            "{:?}",
            draft.objections
        );
    }
}

#[test]
fn a_usable_plan_outlasts_a_worse_one() {
    let kept = examine("Sorry.").or(Some(examine("- [ ] T1 A")));
    assert_eq!(kept.plan.unwrap().text, "- [ ] T1 A\n");
}

#[test]
fn the_last_command_decides_whether_a_check_can_fail() {
    for check in [
        "true",
        "echo 'done'",
        "make; exit 0",
        "make || echo no",
        ":",
    ] {
        assert!(cannot_fail(check), "{check}");
    }
    for check in [
        "make && echo ok",
        "echo 1 | ./double | grep 2",
        "python -c 'a; true'",
        "make || exit 1",
        "truecolor-test",
    ] {
        assert!(!cannot_fail(check), "{check}");
    }
}

#[test]
fn the_plan_is_what_stands_between_the_tags() {
    let plan = "# Refunds\n\n- [ ] T1 Parse `</plan>`\n  ```md\n  an example\n  ```";
    let message = format!("I use <plan> tags.\n<plan>\n{plan}\n</plan>\nGood luck.");
    assert_eq!(tagged(&message), Some(plan));
    assert_eq!(tagged("Shall I put it in <plan></plan> tags?"), None);
}

#[test]
fn a_fence_around_the_plan_is_no_part_of_it() {
    for message in [
        "```\n- [ ] A\n```",
        "Here it is:\n\n```markdown\n- [ ] A\n```\nGood luck.",
        "- [ ] A\n",
    ] {
        assert_eq!(untagged(message), "- [ ] A", "{message}");
    }
}

#[test]
fn out_counts_only_at_an_edge_and_with_a_file() {
    assert_eq!(
        split_out("Add refunds --out a.md"),
        ("Add refunds", Some("a.md"))
    );
    assert_eq!(
        split_out("--out='a b.md' Add it"),
        ("Add it", Some("a b.md"))
    );
    for idea in [
        "Add an --out option",
        "Make --out a.txt work",
        "Add --output a.md",
    ] {
        assert_eq!(split_out(idea), (idea, None));
    }
}
