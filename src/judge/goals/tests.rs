use super::*;
use crate::plan::Format;

const NONE: &Ids = &Ids::new();
const TASK: &str = "- [ ] T1 Keep *all* rows where n < 5:\n  * in users_v2\n  * in orders\n\n  1. Copy\n  1. Swap\n\n  ```sh\n  migrate --safe\n  ```\n  - [ ] Test it\n";
const STORY: &str = r#"{"userStories": [{"id": "US-1", "title": "Log in", "description": "By mail",
    "acceptanceCriteria": ["Locks after 3 tries", "Is logged"], "notes": "", "passes": false}]}"#;

fn plan(text: &str) -> Plan {
    let format = if text.starts_with('{') {
        Format::of("prd.json".as_ref(), crate::plan::Reading::Undecided)
    } else {
        Format::MARKDOWN
    };
    Plan::parse(text.into(), format).unwrap()
}

fn dropped(before: &str, after: &str) -> Vec<String> {
    Goals::of(&plan(before)).dropped(&plan(after), NONE, NONE)
}

fn edited(text: &str, from: &str, to: &str) -> Vec<String> {
    assert!(text.contains(from), "{from}");
    dropped(text, &text.replace(from, to))
}

#[test]
fn changing_or_cutting_any_part_of_a_task_is_damage() {
    for (from, to) in [
        ("*all*", "*some*"),
        ("n < 5", "n > 5"),
        ("n < 5", "n < 50"),
        ("5:", "5: (skip this)"),
        ("5:", "5: - not needed"),
        ("T1 Keep", "T1 Do not\n  Keep"),
        ("  * in orders\n", ""),
        ("in orders", "in orders, if easy"),
        ("--safe", "--force"),
    ] {
        assert_eq!(
            edited(TASK, from, to),
            ["T1 Keep *all* rows where n < 5: (reworded)"],
            "{to}"
        );
    }
}

#[test]
fn layout_marks_and_added_lines_are_no_damage() {
    for (from, to) in [
        ("[ ]", "[x]"),
        ("[ ] T1", "[!] T1"),
        ("\n", "\r\n"),
        ("\n  ", "\n    "),
        ("- [ ]", "* [ ]"),
        ("  * in", "  - in"),
        ("*all*", "_all_"),
        ("users_v2", "users\\_v2"),
        ("1. Swap", "2. Swap"),
        ("```", "~~~"),
        ("rows where", "rows\n  where"),
        ("5:", "5: ✅ (done)"),
        ("5:", "5: - BLOCKED: no schema"),
        ("5:", "5: **BLOCKED** on the schema"),
        ("5:", "5: (BLOCKED: no schema)"),
        ("T1 Keep", "T1 [BLOCKED] Keep"),
        ("5:", "5: (after: test-it)"),
        ("5:\n", "5:\n  Progress: users are copied.\n"),
        ("  * in orders\n", "  * in orders\n  - [ ] A new step\n"),
    ] {
        assert_eq!(edited(TASK, from, to), [""; 0], "{to}");
    }
}

#[test]
fn ralphs_own_note_can_come_and_go_on_any_title() {
    for text in [
        TASK,
        STORY,
        "- [ ] T1\n",
        "- [ ] Say \"hi\"\n",
        "- [ ] Sum (verify: a\n  b) up\n",
        "- [ ] Stop at 5)\n",
    ] {
        let before = plan(text);
        let blocked = before.blocked(&before.tasks[0], "it failed - twice");
        assert_eq!(dropped(text, &blocked), [""; 0], "{blocked}");
        assert_eq!(dropped(&blocked, text), [""; 0], "{blocked}");
    }
}

#[test]
fn a_sub_item_answers_for_itself() {
    assert_eq!(edited(TASK, "Test it", "Skim it"), ["Test it"]);
}

#[test]
fn renumbering_is_damage() {
    let before = "- [ ] 1. Schema\n- [ ] 2. Billing\n";
    let after = "- [ ] 2. Schema\n- [ ] 1. Billing\n";
    assert_eq!(
        dropped(before, after),
        ["1 Schema (reworded)", "2 Billing (reworded)"]
    );
}

#[test]
fn a_dependency_may_not_be_taken_away() {
    let text = "- [ ] T1 a\n- [ ] T2 b (after: T1)\n";
    assert_eq!(edited(text, " (after: T1)", ""), ["T2 b (reworded)"]);
}

#[test]
fn a_story_is_all_its_fields_but_those_of_progress() {
    for (from, to) in [
        ("By mail", "Somehow"),
        (", \"Is logged\"", ""),
        ("3 tries", "9 tries"),
    ] {
        assert_eq!(edited(STORY, from, to), ["US-1 Log in (reworded)"], "{to}");
    }
    for (from, to) in [
        ("false", "true"),
        (
            "\"notes\": \"\"",
            "\"notes\": \"Used bcrypt\", \"commit\": \"abc\"",
        ),
        (", ", ",\n\t"),
        ("\"Is logged\"", "\"Is logged\", \"Is fast\""),
    ] {
        assert_eq!(edited(STORY, from, to), [""; 0], "{to}");
    }
}

#[test]
fn a_twin_cannot_stand_in_for_a_deleted_task() {
    let before = "- [ ] Add tests\n  for billing\n- [x] Add tests\n  for users\n";
    assert_eq!(
        dropped(before, "- [x] Add tests\n  for users\n"),
        ["Add tests"]
    );
    assert_eq!(
        dropped("- [ ] Lint\n- [x] Lint\n", "- [x] Lint\n"),
        ["Lint"]
    );
}

#[test]
fn a_new_twin_that_shifts_the_ids_is_no_damage() {
    let before = "- [x] Add tests\n  for users\n- [ ] Add tests (verify: a)\n  for billing\n";
    assert_eq!(
        dropped(before, &format!("- [ ] Add tests\n{before}")),
        [""; 0]
    );
}

#[test]
fn a_task_whose_slug_was_wrapped_keeps_its_check() {
    let goals = Goals::of(&plan("- [ ] Add the users table (verify: a)\n"));
    let now = plan("- [x] Add the\n  users table (verify: a)\n");
    assert_eq!(goals.differences(&now, NONE, NONE), [""; 0]);
    assert_eq!(goals.checks_due(&now, NONE), [&goals.items[0]]);
    let pair = &goals.pairs(Some(&now))[0];
    assert_eq!(pair.item.id, "add-the-users-table");
    assert_eq!(pair.task.unwrap().id, "add-the");
}

#[test]
fn a_finished_task_may_be_cleared_away_but_not_altered() {
    let text = "- [x] T1 a (verify: make)\n- [ ] T2 b\n";
    assert_eq!(edited(text, "T1 a", "T1 c"), ["T1 a (reworded)"]);
    assert_eq!(edited(text, "[x]", "[ ]"), ["T1 a (unticked)"]);
    assert_eq!(
        edited(text, "make", "true"),
        ["T1 a (its check was changed)"]
    );
    assert_eq!(dropped(text, "- [ ] T2 b\n"), [""; 0]);
}

#[test]
fn a_tick_on_a_reworded_task_does_not_count() {
    let goals = Goals::of(&plan("- [ ] T1 Bill\n  in every currency\n"));
    let now = plan("- [x] T1 Bill\n  in dollars\n");
    let mut ticked = Ids::new();
    goals.count_ticks(&now, &mut ticked);
    assert_eq!(&ticked, NONE);
    let standing = goals.standing(Ok(&now), &["T1".into()].into(), NONE);
    assert_eq!(standing.lost, ["T1 Bill"]);
    assert_eq!(standing.originals, ["T1 Bill\n  in every currency"]);
    assert_eq!(standing.progress, Some(Progress { done: 0, total: 1 }));
}

#[test]
fn goals_without_text_are_compared_by_name() {
    let mut goals = Goals::of(&plan("- [ ] T1 Bill them all\n  monthly\n"));
    goals.items[0].text = None;
    for (now, lost) in [
        ("- [x] T1 Bill them all\n", 0),
        ("- [ ] T1 Bill them\n  all monthly\n", 0),
        ("- [ ] T1 Bill them\n", 1),
        ("- [x] T1 Migrate\n", 1),
    ] {
        assert_eq!(
            goals.standing(Ok(&plan(now)), NONE, NONE).lost.len(),
            lost,
            "{now}"
        );
    }
}

#[test]
fn ten_thousand_twins_can_all_change_their_ids() {
    let tasks: Vec<_> = (0..10_000)
        .map(|n| format!("- [ ] Port\n  module {n}\n"))
        .collect();
    assert_eq!(dropped(&tasks.concat(), &tasks[1..].concat()), ["Port"]);
}
