use proptest::prelude::*;

use crate::judge::goals::{Goals, Ids};
use crate::plan::{Format, Mark, Plan, Reading, Task};

const STEPS: &str = "# Fines\n\nUse cents.\n\n### Task 1: Count days\n\nIn days.rs.\n\n\
    - [ ] **Step 1: Test**\n\n```\ndays()\n```\n\n- [ ] **Step 2: Commit**\n\n\
    ### Task 2: Charge\n\n- [ ] **Step 1: Test**\n\n```\ncharge()\n```\n\n\
    - [ ] **Step 2: Commit**\n";
const ROADMAP: &str = "## Phases\n- [ ] **Phase 1: Loans** - lend\n- [ ] **Phase 2: Fines**\n\
    - [ ] **Phase 3: Mail**\n\n\
    ### Phase 1: Loans\n- [ ] 01-01: Table\n### Phase 2: Fines\n**Depends on**: Phase 1 (loans)\n";

fn read_as(path: &str, reading: Reading, text: &str) -> Plan {
    Plan::parse(text.into(), Format::of(path.as_ref(), reading)).unwrap()
}

fn read(text: &str) -> Plan {
    read_as("plan.md", Reading::Undecided, text)
}

fn again(plan: &Plan, text: String) -> Plan {
    Plan::parse(text, plan.format).unwrap()
}

/// The ids, with a dot before each sub-item.
fn shape(plan: &Plan) -> String {
    let id = |task: &Task| format!("{}{}", task.within.map_or("", |_| "."), task.id);
    plan.tasks.iter().map(id).collect::<Vec<_>>().join(" ")
}

fn ready(plan: &Plan) -> Vec<&str> {
    plan.ready().iter().map(|task| task.id.as_str()).collect()
}

fn damage(before: &Plan, text: String) -> Vec<String> {
    Goals::of(before).dropped(&again(before, text), &Ids::new(), &Ids::new())
}

#[test]
fn a_section_has_its_own_prose_and_code_and_no_other() {
    let plan = read(STEPS);
    assert_eq!(shape(&plan), "1 2");
    assert_eq!(plan.instructions.trim(), "# Fines\n\nUse cents.");
    let second = STEPS.find("### Task 2").unwrap();
    assert_eq!(plan.source(&plan.tasks[1]), STEPS[second..].trim_end());
}

#[test]
fn headings_are_the_tasks_where_they_are_written_so() {
    for (text, expected) in [
        (
            "## Step 1: a\nx\n## Step 2: b\n## Done when\n- [ ] c",
            "1 2",
        ),
        (
            "## US-01: a\nAcceptance criteria:\n- [ ] c\n## US-02: b\n- [ ] c",
            "US-01 US-02",
        ),
        (
            "## Phase 1\n### Task 1: a\n- [ ] c\n## Phase 2\n### Task 2: b",
            "1 2",
        ),
        (
            "## Phase 1\n### Step 1.1 a\n### Step 1.2 b\n## Phase 2: c",
            "1.1 1.2 2",
        ),
        (
            "## Phase A\n### Exit criteria\n- [ ] c\n## Phase B\n### Exit criteria\n- [ ] d",
            "A B",
        ),
        ("## 任务一：表\n- [ ] 写\n## 任务二：页\n- [ ] 写", "一 二"),
        (
            "## Feladat 1: a\n- [ ] Lépés 1: c\n## Feladat 2: b\n- [ ] Lépés 1: d",
            "1 2",
        ),
        (
            "## Görev 1: a\n- [ ] c\n- [ ] Kaydet\n## Görev 2: b\n- [ ] Kaydet",
            "1 2",
        ),
        (
            "## Notes\n## Loans\n- [ ] c\n- [ ] Commit\n## Fines\n- [ ] d\n- [ ] Commit",
            "loans fines",
        ),
        ("## Task 1: a\n- [ ] c\n## Afterwards\n- [ ] d", "1 d"),
        (
            "## Task 1: a\n- [ ] Step 1: c\n## Quoted\n- [ ] Step 2: d\n## Task 2: b",
            "1 2",
        ),
        (
            "# Export\nAs CSV.\n## Acceptance criteria\n- [ ] c\n- [ ] d",
            "export",
        ),
        ("Export it\n\nDone when:\n- [ ] c", "export-it"),
        (
            "## Steps\n### 1. a\n### 2. b\n## Acceptance criteria\n- [ ] c",
            "1 2",
        ),
        (
            "## Görev 1: a\nx\n\n**Kabul:**\n- [ ] c\n## Görev 2: b\ny\n\n**Kabul:**\n- [ ] d",
            "1 2",
        ),
        (
            "## US-1: a\n- [ ] c\n## 8. Open Questions\n- [ ] d?",
            "US-1",
        ),
        (
            "## Task 1: a\n- [ ] c\n## Final verification\n- [ ] d\n### By hand\n- [ ] e",
            "1 final-verification",
        ),
        (
            "## Checklist\n- [ ] Task 1: a\n- [ ] Task 2: b\n## Task 1: a\n## Task 2: b",
            "1 2",
        ),
    ] {
        assert_eq!(shape(&read(text)), expected, "{text}");
    }
}

#[test]
fn headings_that_group_tasks_stay_groups() {
    for text in [
        "## Phase 1\n- [ ] a\n- [ ] Test it\n## Phase 2\n- [ ] b\n- [ ] Test it",
        "## P0\n- [ ] a\n## P1\n- [ ] b",
        "## 1. Back\n- [ ] 1.1 a\n## 2. Front\n- [ ] 2.1 b",
        "## Story 1: Loans\n- [ ] T1 a\n## Story 2: Fines\n- [ ] T2 b",
        "## Task 1: Loans\n- [ ] a (verify: true)\n- [ ] b (model: opus)",
        "# Story 1.2: Loans\n## Acceptance criteria\n- [ ] a\n## Tasks\n- [ ] b",
        "## Tasks\n- [ ] a\n## Install\n### Step 1: Fetch\n### Step 2: Build",
        "## Acceptance criteria\n- [ ] a (verify: true)\n- [ ] b",
    ] {
        assert_eq!(
            read(text).tasks,
            read_as("plan.md", Reading::Original, text).tasks,
            "{text}"
        );
    }
}

#[test]
fn a_box_with_notes_or_a_hard_stop_stays_a_task() {
    let with = |boxes: &str| {
        read(&format!(
            "## Task 1: a\n- [ ] c\n- [ ] d\n{boxes}\n## Task 2: b\n- [ ] e"
        ))
    };
    let stop = with("- [ ] HARD STOP");
    assert_eq!(
        (shape(&stop).as_str(), ready(&stop)),
        ("1 hard-stop 2", vec!["1"])
    );
    assert!(!stop.source(&stop.tasks[0]).contains("HARD"));
    assert_eq!(shape(&with("## HARD STOP")), "1 hard-stop 2");
    assert_eq!(
        shape(&with("- [ ] HARD STOP\n- [ ] f")),
        "c d hard-stop f 2"
    );
    assert_eq!(shape(&with("- [ ] f (verify: true)")), "1 f 2");
    assert_eq!(shape(&with("- [ ] f (verify: true)\n- [ ] g")), "1 .f 2");
    assert_eq!(
        shape(&read("## Task 1\n# HARD STOP\n## Task 2\n# End")),
        "1 hard-stop 2"
    );
}

#[test]
fn an_ambiguous_plan_is_refused_and_either_reading_can_be_asked_for() {
    let text = "## Phase 1: a\n## Phase 2: b\n## Files\n- [ ] c";
    let error = Plan::parse(text.into(), Format::MARKDOWN).unwrap_err();
    assert!(
        error.to_string().contains("--plan-tasks headings"),
        "{error}"
    );
    assert_eq!(shape(&read_as("plan.md", Reading::Boxes, text)), "c");
    assert_eq!(shape(&read_as("plan.md", Reading::Headings, text)), "1 2 c");
}

#[test]
fn plain_headings_are_tasks_only_on_request() {
    let text = "# Work\n## Overview\n## Loans\n### Files\n## Fines\n### Files";
    assert!(Plan::parse(text.into(), Format::MARKDOWN).is_err());
    assert_eq!(
        shape(&read_as("plan.md", Reading::Headings, text)),
        "loans fines"
    );
}

#[test]
fn a_reading_that_would_lose_or_invent_work_is_refused() {
    for (text, why) in [
        (
            "## Phase 1\na\n## Wave 1: b\nb\n## Phase 2\nc\n",
            "line 3: \"Wave 1: b\" stands among the tasks",
        ),
        (
            "## Phase 1: a\na\n## Success Criteria by Phase\n### Phase 1 Success\n- [ ] Fast\n",
            "the only boxes are criteria",
        ),
        (
            "## Next\n### Phase 2: b\nb\n## Completed Work\n### Phase 1: a\na\n",
            "is not marked as done",
        ),
        (
            "## Task 1: a\n```md\n```sh\nx\n```\n\n```\n## Task 2: b\n```sh\ny\n```\n## Task 3: c\n",
            "puts the heading \"Task 2: b\" inside code",
        ),
    ] {
        let format = Format::of("plan.md".as_ref(), Reading::Undecided);
        let refusal = Plan::parse(text.into(), format).unwrap_err().to_string();
        assert!(refusal.contains(why), "{refusal}");
    }
}

#[test]
fn a_sign_of_skipping_skips_a_section_unless_it_is_the_subject() {
    let plan =
        read("## Task 1: a ⏭️ SKIPPED\n## Task 2: b ⏭️ BY HAND\n## Task 3: Add a ⏭ button\n");
    let marks: Vec<_> = plan.tasks.iter().map(|task| task.status).collect();
    assert_eq!(marks, [Mark::Skipped, Mark::Skipped, Mark::Open]);
}

#[test]
fn any_section_without_a_task_is_named_unless_it_is_background() {
    let plan = read("## Overview\nx\n## Server\n- [ ] a\n## Client\nBuild it.\n");
    assert!(plan.warnings(1)[0].contains("given \"Client\" as a task"));
}

#[test]
fn a_unique_start_of_a_long_id_names_its_task() {
    let plan = read("- [ ] Charge for shipping\n- [ ] Charge for wrapping\n- [ ] T10 Pay\n");
    let named = |typed| plan.named(typed).map(|task| task.line);
    let lines = ["charge-for-w", "charge", "T1", "t10"].map(named);
    assert_eq!(lines, [Some(2), None, None, Some(3)]);
}

#[test]
fn a_phase_that_gets_no_agent_is_pointed_out() {
    let plan = read("## Phase 1\n- [ ] a\n## Phase 2: Mail\nSend it.\n## Phase 3 ✅");
    let [warning] = &plan.warnings(1)[..] else {
        panic!()
    };
    assert!(
        warning.contains("given \"Phase 2: Mail\" as a task"),
        "{warning}"
    );
}

#[test]
fn notes_work_on_a_heading_and_in_its_prose_but_not_in_its_code() {
    let plan = read(
        "## Task 1: a (verify: one)\nFast (depends on the disk).\n## Task 2: b (after: Task 1)\n\
         Do it. (verify: two) (model: opus)\n```\n(verify: no)\n```\n## Task 3: c\n\
         **Dependencies:** Tasks 1-2, and luck",
    );
    let notes = |task: &Task| format!("{:?} {:?}", task.verify, task.after);
    assert_eq!(
        plan.tasks.iter().map(notes).collect::<Vec<_>>(),
        [r#"["one"] []"#, r#"["two"] ["1"]"#, r#"[] ["1", "2"]"#]
    );
    assert_eq!(plan.tasks[1].model.as_deref(), Some("opus"));
}

#[test]
fn a_section_says_how_far_it_is_in_many_ways() {
    for (section, status) in [
        ("Task 1: a ✅", Mark::Done),
        ("✅ Task 1: a", Mark::Done),
        ("[x] Task 1: a", Mark::Done),
        ("Task 1: a — DONE (in May)", Mark::Done),
        ("Task 1: a\n**Status**: Complete", Mark::Done),
        ("Task 1: a\n- [x] b\n- [-] c", Mark::Done),
        ("~~Task 1: a~~", Mark::Skipped),
        ("Task 1: a (deferred)", Mark::Skipped),
        ("Task 1: a\n- [!] b", Mark::Blocked),
        ("Task 1: a\nBLOCKED: no key", Mark::Blocked),
        ("Task 1: a\n- [x] b\n- [ ] c", Mark::Open),
        ("Task 1: Show ✅ on success", Mark::Open),
        ("Task 1: Render [x] as a tick", Mark::Open),
        ("Task 1: Mark an order COMPLETE", Mark::Open),
        ("Task 1: Add a [Complete] button", Mark::Open),
        ("Task 1: List (skipped) orders", Mark::Open),
        ("Task 1: [DONE] a", Mark::Done),
        ("Task 1: a (complete rewrite)", Mark::Open),
        ("Task 1: a ✅ (in progress)", Mark::Open),
        ("Task 1: a\n- status: done | open", Mark::Open),
        ("Task 1: a\nStatus: done except for b", Mark::Open),
    ] {
        let task = &read(&format!("## {section}")).tasks[0];
        assert_eq!((task.id.as_str(), task.status), ("1", status), "{section}");
    }
}

#[test]
fn a_tick_uses_the_marks_that_a_section_has_and_can_be_taken_back() {
    for (open, done) in [
        ("## Step 1: Use C#\r\nx", "## Step 1: Use C# (done)\r\nx"),
        ("## Step 1: Parse :(", "## Step 1: Parse :( (done)"),
        (
            "## Step\u{a0}1: a (verify: b) ##",
            "## Step\u{a0}1: a (verify: b) (done) ##",
        ),
        ("## [ ] Step 1: a", "## [x] Step 1: a"),
        (
            "## Stage 1: a\n**Status**: Not started",
            "## Stage 1: a\n**Status**: Complete",
        ),
        (
            "## Task 1: a\n- [ ] b\n  - [ ] c\n- [-] d",
            "## Task 1: a\n- [x] b\n  - [x] c\n- [-] d",
        ),
    ] {
        assert_eq!(read(open).ticked(true, |_| true), done);
        assert_eq!(read(done).ticked(false, |_| true), open);
    }
}

#[test]
fn a_roadmap_that_lists_its_phases_twice_has_each_once() {
    let plan = read(ROADMAP);
    assert_eq!(shape(&plan), "1 2 phase-3-mail");
    assert_eq!(plan.tasks[1].after, ["1"]);
    let expected = ROADMAP
        .replace("[ ] **Phase 1", "[x] **Phase 1")
        .replace("[ ] 01", "[x] 01");
    assert_eq!(plan.ticked(true, |task| task.id == "1"), expected);
}

#[test]
fn additions_do_not_change_a_chosen_reading() {
    let plan = read("## Phase 1: a\n## Phase 2: b\n");
    for (added, expected) in [
        ("- [ ] c", "1 2"),
        ("### Step 1: c", "1 2"),
        ("- [ ] T9 c (verify: true)", "1 2 T9"),
        ("# Added\n- [ ] c", "1 2 c"),
        ("## Phase 3: c", "1 2 3"),
    ] {
        let text = plan.text.clone() + added;
        assert_eq!(shape(&again(&plan, text.clone())), expected);
        assert_eq!(damage(&plan, text), [""; 0]);
    }
}

#[test]
fn to_cut_reword_or_waive_part_of_a_section_is_damage() {
    let plan = read(STEPS);
    for (from, to) in [
        ("In days.rs.\n", ""),
        ("days()", "weeks()"),
        ("- [ ] **Step 2: Commit**\n", ""),
        ("- [ ]", "- [-]"),
        ("- [ ]", "- [ ]*"),
        ("In days.rs.\n", "In days.rs.\n#### Optional\n"),
        ("Count days", "Count days (skipped)"),
    ] {
        assert_eq!(damage(&plan, STEPS.replacen(from, to, 1)).len(), 1, "{to}");
    }
}

#[test]
fn kiro_has_optional_tasks_and_its_own_meaning_for_a_dash() {
    let text = "- [-] 1. a\n  - [ ]* 1.1 b\n- [ ]\\* 2. c\n  - [ ] 2.1 d\n- [ ]**3. e**";
    let plan = read_as(".kiro/specs/x/tasks.md", Reading::Undecided, text);
    assert_eq!(
        (shape(&plan).as_str(), ready(&plan)),
        ("1 .1.1 2 .2.1 3", vec!["1", "3"])
    );
    assert_eq!(plan.progress().total, 2);
    assert_eq!(
        read_as("moved.md", plan.format.reading, text).tasks,
        plan.tasks
    );
    assert_eq!(
        ready(&read_as(".kiro/../tasks.md", Reading::Undecided, text)),
        ["3"]
    );
}

#[test]
fn a_number_makes_a_sub_item_without_indentation() {
    let plan =
        read("- [ ] 1. a\n- [ ] 1.1 b\n- [ ] 1.1.1 c\n\n- [ ] 1.2 d\n- [ ] 11 e\n- [ ] 2.1 f");
    assert_eq!(shape(&plan), "1 .1.1 .1.1.1 .1.2 11-e 2.1");
    assert!(plan.source(&plan.tasks[0]).ends_with("1.2 d"));
    assert_eq!(plan.own_text(0), "1. a");
}

#[test]
fn spec_kit_keeps_its_phases_and_its_tests_in_order() {
    let text = "## Phase 1: Setup\n- [ ] T001 [P] a\n## Phase 2: User Story 1\n### Tests\n\
                - [ ] T002 [P] b\n- [ ] T003 [P] c\n### Implementation\n- [ ] T004 [P] d";
    assert_eq!(ready(&read(text)), ["T001"]);
    assert_eq!(
        ready(&read(&text.replacen("[ ]", "[x]", 1))),
        ["T002", "T003"]
    );
    assert_eq!(ready(&read(&text.replacen("[ ]", "[!]", 1))), [""; 0]);
}

#[test]
fn a_spec_kit_dependency_may_come_with_a_remark() {
    let with = |note: &str| {
        let text = format!(
            "## Phase 1\n- [ ] T001 a\n- [ ] T002 b\n- [ ] T003 c (depends on {note})\n- [ ] T004 d"
        );
        Plan::parse(text, Format::MARKDOWN).map(|plan| plan.tasks[2].after.join(" "))
    };
    assert_eq!(with("T001-T002 - the mixer").unwrap(), "T001 T002");
    assert_eq!(with("T001 schema, T002; blocks T004").unwrap(), "T001 T002");
    assert_eq!(with("the user's model").unwrap(), "");
    assert!(with("T009").unwrap_err().to_string().contains("T009"));
}

#[test]
fn spec_kits_check_of_its_own_list_is_no_work() {
    let plan = read("## Phase 1\n- [x] T001 a\n## Validation Checklist\n- [ ] b\n- [ ] c");
    assert!(!plan.tasks.iter().any(Task::unfinished));
}

#[test]
fn a_document_that_was_saved_inside_a_fence_is_read_and_ticked() {
    let text = "````markdown\r\n# Shop\r\n- [ ] a\r\n\r\n```\r\n- [ ] b\r\n```\r\n````\r\n";
    let plan = read(text);
    assert_eq!(shape(&plan), "a");
    assert_eq!(plan.ticked(true, |_| true), text.replacen("[ ]", "[x]", 1));
}

#[test]
fn a_heading_behind_colour_codes_is_not_lost_in_silence() {
    let text = "\u{1b}[31m## Task 1: a\u{1b}[0m\n## Task 2: b";
    let error = Plan::parse(text.into(), Format::MARKDOWN).unwrap_err();
    assert!(error.to_string().contains("colour codes"), "{error}");
}

#[test]
fn a_dash_in_a_kiro_plan_outside_its_folder_is_pointed_out() {
    let text = "- [-] 1. a\n  - _Requirements: 1.1_";
    assert!(read(text).warnings(1)[0].contains("[-] skips"));
    let at_home = read_as(".kiro/tasks.md", Reading::Undecided, text);
    assert_eq!(at_home.warnings(1), [""; 0]);
}

#[test]
fn open_steps_whose_criteria_are_all_ticked_are_pointed_out() {
    let plan = read("## Step 1: a\n## Step 2: b\n## Acceptance criteria\n- [x] c");
    assert_eq!(ready(&plan), ["1", "2"]);
    assert!(plan.warnings(1)[0].contains("no section is"));
}

#[test]
fn a_translated_spec_kit_list_keeps_its_order() {
    let plan = read("## 1단계\n- [ ] T001 [P] a\n## 2단계\n- [ ] T002 [P] [US1] b");
    assert_eq!(ready(&plan), ["T001"]);
}

#[test]
fn a_range_names_every_task_from_one_id_to_the_other() {
    for range in [
        "T01-T03",
        "T01–T03",
        "t01..t03",
        "T01-03",
        "T01 - T03",
        "T01 through T03",
    ] {
        let plan = read(&format!(
            "- [ ] T01 a\n- [ ] T02 b\n- [ ] x\n- [ ] T03 c\n- [ ] T04 d (depends on {range})"
        ));
        assert_eq!(plan.tasks[4].after, ["T01", "T02", "T03"], "{range}");
    }
}

#[test]
fn a_line_through_a_task_skips_it_unless_it_is_a_correction() {
    for (title, status) in [
        ("~~T1 a~~", Mark::Skipped),
        ("T1 ~~a~~ - later", Mark::Skipped),
        ("T1 ~~a~~ not needed", Mark::Skipped),
        ("~~T1 a~~ Replaced by T4", Mark::Skipped),
        ("<del>T1 a</del>", Mark::Skipped),
        ("T1 ~~Use a~~ Use b", Mark::Open),
        ("T1 Use ~~a~~", Mark::Open),
    ] {
        let task = &read(&format!("- [ ] {title}")).tasks[0];
        assert_eq!((task.id.as_str(), task.status), ("T1", status), "{title}");
    }
}

#[test]
fn prose_after_a_lone_item_is_its_own() {
    let plan = read(
        "All.\n\n- [ ] a\n\nOf a.\n\n- [ ] b\n\n```\nof b\n```\n\n## More\n- [ ] c\n\
         - [ ] d\n\nAll too.",
    );
    let sources: Vec<_> = plan.tasks.iter().map(|task| plan.source(task)).collect();
    assert_eq!(
        sources,
        [
            "- [ ] a\n\nOf a.",
            "- [ ] b\n\n```\nof b\n```",
            "- [ ] c",
            "- [ ] d"
        ]
    );
    assert_eq!(
        crate::text::squeeze(&plan.instructions),
        "All. ## More All too."
    );
}

#[test]
fn the_original_reading_knows_only_boxes_and_indentation() {
    let text = "## Task 1: a\n- [-] 1. b\n- [ ] 1.1 ~~c~~\n- [ ]* 2. d\n\nProse.\n\n- [ ] e";
    let plan = read_as(".kiro/tasks.md", Reading::Original, text);
    assert_eq!(ready(&plan), ["1.1", "2-d", "e"]);
    assert_eq!(plan.format.reading, Reading::Original);
    assert!(plan.instructions.contains("Prose."));
}

const LINES: &str = r"((## Task [1-3]: |### Step [12] |## Phase 1: |# |## Done when|- \[[ x!-]\] |  - \[ \] |- \[ \] Phase 1: |Status: |```|)(a|é| ✅| \(done\)| - DONE|\[x\]|~~|`| #|\u{a0}|HARD STOP|done| \(verify: a\)| - BLOCKED: a){0,3}(\n|\r\n|\n\n)){1,9}";

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn marks_read_back_and_are_never_damage(text in LINES, pick in 0..9usize) {
        let Ok(plan) = Plan::parse(text, Format::MARKDOWN) else { return Ok(()) };
        let task = &plan.tasks[pick % plan.tasks.len()];
        plan.source(task);
        if task.unfinished() {
            let status = |plan: &Plan| plan.task(&task.id).map(|task| task.status);
            let ticked = again(&plan, plan.ticked(true, |other| other.id == task.id));
            prop_assert_eq!((shape(&ticked), status(&ticked)), (shape(&plan), Some(Mark::Done)));
            let unticked = again(&plan, ticked.ticked(false, |other| other.id == task.id));
            prop_assert_ne!(status(&unticked), Some(Mark::Done));
            prop_assert_eq!(damage(&plan, ticked.text), [""; 0]);
            let blocked = again(&plan, plan.blocked(task, "why"));
            prop_assert_eq!(status(&blocked), Some(Mark::Blocked));
        }
    }
}

#[test]
fn a_tick_leaves_an_odd_heading_the_task_that_it_was() {
    for text in [
        "## Step 1: Accept --\n",
        "## Step 1: Pre-\n",
        "## Feature 1\n\n## Feature 2\n",
        "## Feature 1#\n\n## Feature 2#\n",
        "## **[ ] Task 1: Export**\n",
        "## [] - [ ] 4.1 Export\n",
        "## - [ ] - - [ ] Export\n",
        "## [ ] [ ] Task 1: Export\n",
        "## Export - BLOCKED:\n",
        "##\r\n## Export\r\n",
    ] {
        let plan = read_as("plan.md", Reading::Headings, text);
        let ticked = again(&plan, plan.ticked(true, |_| true));
        assert_eq!(shape(&ticked), shape(&plan), "{text}");
        assert!(ticked.tasks.iter().all(|task| task.status == Mark::Done));
        assert_eq!(damage(&plan, ticked.text), [""; 0]);
    }
}

#[test]
fn a_heading_that_is_only_a_number_stays_a_task_when_a_box_must_block_it() {
    // After an open backtick, a note would be read as code.
    let text = "## Feature 1`\n\n## Feature 2\n";
    let plan = read_as("plan.md", Reading::Headings, text);
    let blocked = again(&plan, plan.blocked(&plan.tasks[0], "why"));
    assert_eq!(blocked.text, "## Feature 1` [!]\n\n## Feature 2\n");
    assert_eq!(blocked.tasks[0].status, Mark::Blocked);
    let reopened = blocked.unblocked(&blocked.tasks[0].id).unwrap();
    assert_eq!(reopened.tasks[0].status, Mark::Open);
    let ticked = again(&plan, reopened.ticked(true, |_| true));
    assert_eq!(shape(&ticked), shape(&plan));
    assert_eq!(damage(&plan, ticked.text), [""; 0]);
}
