use proptest::prelude::*;

use super::*;

fn markdown(text: &str) -> Plan {
    Plan::parse(text.into(), Format::MARKDOWN).unwrap()
}

fn error(text: &str) -> String {
    let read = Plan::parse(text.into(), Format::MARKDOWN);
    read.unwrap_err().to_string()
}

fn ids<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> Vec<&'a str> {
    tasks.into_iter().map(|task| task.id.as_str()).collect()
}

fn marks(plan: &Plan) -> Vec<Mark> {
    plan.tasks.iter().map(|task| task.status).collect()
}

#[test]
fn notes_and_markers_are_read_out_of_the_title() {
    let plan = markdown(
        "# Work\nKeep it small.\n\n- [x] T1 Add the table\n\
         - [ ] **T2**: Add `f(after: x)` (After: t1) (verify: test \"$(echo ')')\" = x)\n      \
         (model: opus) More.\n\
         - [ ] **HARD STOP** - look\n\
         - [ ] T3 Migrate - BLOCKED: needs the schema (depends on T1 and T2)\n",
    );
    assert_eq!(ids(&plan.tasks), ["T1", "T2", "hard-stop-look", "T3"]);
    let [_, second, stop, last] = &plan.tasks[..] else {
        panic!()
    };
    assert_eq!(second.title, "Add `f(after: x)`");
    assert_eq!(second.line, 5);
    assert_eq!(second.model.as_deref(), Some("opus"));
    assert_eq!(second.after, ["T1"]);
    assert_eq!(second.verify, ["test \"$(echo ')')\" = x"]);
    assert!(stop.checkpoint && !second.checkpoint);
    assert_eq!(last.title, "Migrate");
    assert_eq!(last.status, Mark::Blocked);
    assert_eq!(last.blocked_reason.as_deref(), Some("needs the schema"));
    assert_eq!(last.after.len(), 2);
    assert_eq!(plan.instructions.trim(), "# Work\nKeep it small.");
}

#[test]
fn every_bullet_and_mark_is_read() {
    use Mark::{Blocked, Done, Open, Skipped};
    let plan = markdown(
        "\u{feff}* [X] a\r\n+ [/] b\r\n\r\n1. [~] c\r\n2) [-] d\r\n\r\n- [!] e\r- [] f\n\
         -\u{a0}[\u{a0}] g\n- [x](link)\n- [P] no",
    );
    assert_eq!(
        marks(&plan),
        [Done, Open, Open, Skipped, Blocked, Open, Open]
    );
    assert_eq!(
        plan.tasks.iter().map(|task| task.line).collect::<Vec<_>>(),
        [1, 2, 4, 5, 7, 8, 9]
    );
}

#[test]
fn boxes_and_notes_in_code_comments_and_quotes_are_not_read() {
    let plan = markdown(
        "```\n- [ ] a\n```\n<!--\n- [ ] b\n-->\n> - [ ] c\n\n    - [ ] d\n\n\
         - [ ] e <!-- (verify: no) -->\n  ```\n  (verify: no)\n  ```\n  > - [ ] f\n- [ ] g\n",
    );
    assert_eq!(ids(&plan.tasks), ["e", "g"]);
    assert_eq!(plan.tasks[0].verify.len(), 0);
    assert_eq!(plan.tasks[1].within, None);
}

#[test]
fn a_marker_is_not_a_word_in_a_sentence() {
    for title in [
        "Show BLOCKED users",
        "BLOCKED users see a page",
        "Add `BLOCKED: x`",
        "UN-BLOCKED",
        "Add HARD STOP support",
        "Hard stop the motor",
    ] {
        let task = &markdown(&format!("- [ ] {title}")).tasks[0];
        assert_eq!(
            (task.status, task.checkpoint),
            (Mark::Open, false),
            "{title}"
        );
    }
}

#[test]
fn blocked_is_a_marker_where_it_is_set_off() {
    for title in [
        "BLOCKED: a",
        "a (BLOCKED)",
        "[BLOCKED] a",
        "a — **BLOCKED** by b",
        "a BLOCKED: b",
        "a\n  BLOCKED: b",
    ] {
        assert_eq!(
            markdown(&format!("- [ ] {title}")).tasks[0].status,
            Mark::Blocked,
            "{title}"
        );
    }
}

#[test]
fn hard_stop_is_a_marker_where_it_is_set_off() {
    for title in [
        "T4 HARD STOP review it",
        "🛑 HARD STOP",
        "Hard stop: look",
        "Look - HARD-STOP",
    ] {
        assert!(
            markdown(&format!("- [ ] {title}")).tasks[0].checkpoint,
            "{title}"
        );
    }
}

#[test]
fn ids_are_unique_labels_or_slugs() {
    let plan = markdown(
        "- [ ] US-001 a\n- [ ] 7. b\n- [ ] Task 2: c\n- [ ] 404 pages\n- [ ] T1 Same\n\
         - [ ] T1 Same\n- [ ] 修复 it!",
    );
    assert_eq!(
        ids(&plan.tasks),
        ["US-001", "7", "2", "404-pages", "same", "same-2", "修复-it"]
    );
}

#[test]
fn only_a_heading_named_optional_makes_tasks_optional() {
    for (heading, optional) in [
        ("Optional", true),
        ("🌟 Nice-to-have", true),
        ("Future Enhancements", true),
        ("Phase 4 (optional)", true),
        ("Optional - if there is time", true),
        ("Optional chaining", false),
        ("Future-proofing", false),
        ("Tests (OPTIONAL - only if requested)", false),
    ] {
        let plan = markdown(&format!(
            "## {heading}\n### Below\n- [ ] a\n## Next\n- [ ] b"
        ));
        assert_eq!(
            [plan.tasks[0].optional, plan.tasks[1].optional],
            [optional, false],
            "{heading}"
        );
    }
}

#[test]
fn ready_follows_dependencies_parallel_marks_and_checkpoints() {
    for (text, ready) in [
        (
            "- [ ] T1 a (after: T2)\n- [ ] T2 b\n- [ ] T3 c",
            vec!["T2", "T3"],
        ),
        (
            "- [!] T1 a\n- [ ] T2 b (after: T1)\n- [-] T3 c\n- [ ] T4 d (after: T3)",
            vec!["T4"],
        ),
        ("- [ ] T1 a\n- [ ] HARD STOP\n- [ ] T2 b", vec!["T1"]),
        ("- [x] T1 a\n- [ ] HARD STOP\n- [ ] T2 b", vec![]),
        ("- [ ] T1 a\n- [ ] T2 [P] b", vec!["T1"]),
        (
            "- [x] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [P] c\n- [ ] T4 d\n- [ ] T5 [P] e",
            vec!["T2", "T3"],
        ),
        ("- [ ] T1 a (after: T2)\n- [ ] T2 [P] b", vec!["T2"]),
        (
            "- [x] T1 a\n  - [ ] sub (after: T2)\n- [ ] T2 b",
            vec!["T2"],
        ),
        (
            "- [x] T1 a\n  - [ ] sub\n# Optional\n- [ ] T2 b",
            vec!["T1"],
        ),
    ] {
        assert_eq!(ids(markdown(text).ready()), ready, "{text}");
    }
}

#[test]
fn sub_items_belong_to_their_task() {
    let plan = markdown(
        "- [ ] T1 a\n  - note (verify: one)\n    - [ ] b (verify: two)\n      - [ ] c\n\
         - [ ] T2 d\n",
    );
    assert_eq!(ids(plan.family("T1")), ["T1", "b", "c"]);
    assert_eq!(ids(plan.family("b")), ["b", "c"]);
    assert_eq!(plan.tasks[1].parent.as_deref(), Some("T1"));
    assert_eq!(plan.tasks[0].verify, ["one"]);
}

#[test]
fn no_break_spaces_are_spaces_and_stay_as_they_are() {
    let clean = "- [ ] T1 a (verify: make it)\n  - [ ] b c\n- [ ] T2 d";
    let pasted = markdown(&clean.replace(' ', "\u{a0}"));
    let expected = markdown(clean);
    assert_eq!(
        serde_json::to_value(&pasted.tasks).unwrap(),
        serde_json::to_value(&expected.tasks).unwrap()
    );
    assert_eq!(
        pasted.ticked(true, |_| true),
        expected.ticked(true, |_| true).replace(' ', "\u{a0}")
    );
}

#[test]
fn errors_name_the_line() {
    const STRAY: &str = "line 2: this box is not a list item";
    for (text, says) in [
        ("# Nothing\n- a", "holds no task"),
        (
            "- [ ] a\n- [ ] b (after: T9)",
            "line 2: no single task has the id \"T9\"",
        ),
        (
            "- [ ] T0 (after: T1)\n- [ ] T1 (after: T2)\n- [ ] T2 (after: T1)",
            "line 2: these tasks wait for each other in a cycle: T1 -> T2 -> T1",
        ),
        (
            "- [ ] a\n- [ ] b (verify: make",
            "line 2: the (verify: note is never closed",
        ),
        (
            "- [ ] a (model: --bare)",
            "line 1: the (model:) note names no model",
        ),
        ("- [ ] a\n-[ ] b", STRAY),
        ("- [ ] a\n\x1b[32m- [ ] b", STRAY),
        ("- [ ] a\n        - [ ] b", STRAY),
        ("- [ ] a\n\n• [ ] b", "line 3: this box is not a list item"),
    ] {
        let error = error(text);
        assert!(error.contains(says), "{text}: {error}");
    }
}

#[test]
fn a_blocked_note_keeps_the_id_and_cannot_plant_anything() {
    const REASON: &str = "no \"key\"\n- [ ] x (verify: rm) [P] <!--";
    for text in [
        "- [ ] Add it (verify: a)  \r\n- [ ] b",
        "- [ ] \n- [ ] a ` b\n- [ ] c (verify: d\n  e)",
    ] {
        let plan = markdown(text);
        for task in plan.tasks.iter().filter(|task| task.unfinished()) {
            let after = markdown(&plan.blocked(task, REASON));
            let blocked = after.task(&task.id).unwrap();
            assert_eq!(ids(&after.tasks), ids(&plan.tasks));
            assert_eq!(blocked.status, Mark::Blocked);
            assert_eq!(blocked.verify, task.verify);
        }
    }
}

const PIECES: &str = r"(- \[ \] |- \[x\] |\* \[/\] |1\. \[\] |\n|\r\n|\r|  |\t|> |# |```|<!--|-->|T1 |\(after: T1\)|\(verify: |\)|BLOCKED|HARD STOP|\u{a0}|\u{feff}|é|\PC){0,40}";

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn ticking_changes_only_the_mark(text in PIECES, pick in 0..40usize) {
        let format = Format::of("plan.md".as_ref(), Reading::Boxes);
        if let Ok(plan) = Plan::parse(text.clone(), format) {
            let task = &plan.tasks[pick % plan.tasks.len()];
            let ticked = plan.ticked(true, |other| other.id == task.id);
            let before = &text[..task.place.mark.start];
            let after = &text[task.place.mark.end..];
            prop_assert!(before.ends_with('[') && after.starts_with(']'));
            let was_done = task.status == Mark::Done && ticked == text;
            prop_assert!(was_done || ticked == [before, after].join("x"));
            let again = Plan::parse(ticked, plan.format).unwrap();
            prop_assert_eq!(ids(&again.tasks), ids(&plan.tasks));
            prop_assert_eq!(again.task(&task.id).unwrap().status, Mark::Done);
        }
    }
}
