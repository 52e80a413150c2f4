use proptest::prelude::*;

use super::*;
use crate::plan::{Format, Progress};
use Mark::{Blocked, Done, Open, Skipped};

const PRD: &str = r#"{
  "project": "Shop",
  "userStories": [
    {"id": "US-1", "title": "Cart", "priority": 2, "passes": false},
    {"id": "US-2", "title": "Café (verify: make)", "priority": 1},
    {"id": "US-3", "title": "Pay", "priority": 1, "passes": false, "dependsOn": ["US-1"], "blocked": false},
    {"id": 4, "title": "Log in", "passes": true}
  ]
}"#;

const SPRINT: &str = "project: shop # → é
story_location: {project-root}/stories
development_status:
  epic-1: in-progress
  1-1-cart: done
  1-2-pay: \"ready-for-dev\" # first
  1-3-ship: backlog # soon
  epic-1-retrospective: optional
action_items:
  - action: Talk more
    status: open
";

const TASKMASTER: &str = r#"{"master": {"tasks": [
  {"id": 1, "title": "Cart", "status": "done", "dependencies": []},
  {"id": 2, "title": "Pay", "details": "By card", "dependencies": [1], "subtasks": [
    {"id": 1, "title": "Form", "status": "in-progress", "dependencies": []},
    {"id": 2, "title": "Charge", "status": "pending", "dependencies": [1, "2.1"]}
  ], "status": "pending"}
], "metadata": {"description": "The shop"}},
"mobile": {"tasks": [
  {"id": 1, "title": "App", "status": "pending"},
  {"id": "2", "title": "Store", "status": "pending", "dependencies": ["1"]}
]}}"#;

const RALPHY: &str = "# Thé shop
tasks:
  - title: Cart # → first
    description: |
      Grüße → all
      of it
    completed: false
  - title: 'Pay'
  - description: >
      Ship é
    title: \"Ship \\\"it\\\"\"
    blocked:
  - {title: Mail, completed: no}
  - title: Bill
    completed:
    blocked: false
  - title: Wrapped over
      two lines
";

const SAMPLES: [&str; 8] = [
    PRD,
    SPRINT,
    TASKMASTER,
    RALPHY,
    "- title: a\n  status: ~\n- title: b\n  status: 'todo'\n- title: c",
    "- &a {title: a}\n- !!map\n  title: b\n- &c title: c\n",
    "development_status: {a: backlog, b: 'backlog'}",
    r#"{"features": {"F1": {"name": "a", "status": null}, "F2": {"name": "b"}}}"#,
];

fn parse(text: &str, reading: Reading) -> Result<Plan> {
    let is_json = text.trim_start_matches('\u{feff}').starts_with(['{', '[']);
    let file = if is_json { "plan.json" } else { "plan.yaml" };
    Plan::parse(text.into(), Format::of(file.as_ref(), reading))
}

fn plan(text: &str) -> Plan {
    parse(text, Reading::Undecided).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn ids<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> Vec<&'a str> {
    tasks.into_iter().map(|task| task.id.as_str()).collect()
}

fn marks(plan: &Plan) -> Vec<Mark> {
    plan.tasks.iter().map(|task| task.status).collect()
}

fn own_texts(plan: &Plan) -> Vec<String> {
    (0..plan.tasks.len()).map(|at| plan.own_text(at)).collect()
}

fn warnings(text: &str, jobs: u32) -> String {
    plan(text).warnings(jobs).join("\n")
}

/// Each sample as different editors save it.
fn saved_samples() -> impl Iterator<Item = String> {
    let saved = |text: &str| {
        [
            text.into(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        ]
    };
    SAMPLES.into_iter().flat_map(saved)
}

#[test]
fn the_usual_keys_mean_the_same_in_both_syntaxes() {
    for text in [
        r#"[{"description": "a", "passes": true}, {"description": "b", "passes": false}]"#,
        r#"{"stories": [{"title": "a", "completed": true}, {"title": "b"}]}"#,
        r#"{"features": [{"name": "a", "status": "Passing"}, {"name": "b", "status": "not_started"}]}"#,
        r#"{"tasks": [{"title": "a", "status": "done", "completed": "May"}, {"title": "b", "status": "pending", "completed": null}]}"#,
        r#"{"requirements": [{"title": "a", "passes": true}, {"title": "b", "passes": false}]}"#,
        r#"{"phases": [{"status": "done", "tasks": [{"title": "a", "done": true}]}, {"tasks": [{"title": "b"}]}]}"#,
        r#"{"features": [{"name": "x", "stories": [{"title": "a", "done": true}, {"title": "b"}]}]}"#,
        "tasks:\n- title: a\n  completed: yes\n- title: b\n",
        "---\nname: x\n---\nuserStories:\n  - {title: a, passes: true}\n  \
         - {title: b, passes: false}\n",
    ] {
        let plan = plan(text);
        assert_eq!(ids(&plan.tasks), ["a", "b"], "{text}");
        assert_eq!(marks(&plan), [Done, Open], "{text}");
    }
}

#[test]
fn stories_are_ordered_by_priority_and_edited_in_place() {
    let plan = plan(PRD);
    assert_eq!(ids(&plan.tasks), ["US-1", "US-2", "US-3", "4"]);
    assert_eq!(ids(plan.ready()), ["US-2", "US-1"]);
    assert_eq!(plan.tasks[1].verify, ["make"]);
    assert_eq!(plan.instructions, "project: Shop");
    assert_eq!(
        plan.ticked(true, |task| task.id == "US-1"),
        PRD.replacen("false", "true", 1)
    );
}

#[test]
fn only_a_word_for_done_is_done() {
    for (fields, mark) in [
        (r#""status": "not done""#, Open),
        (r#""status": "almost done""#, Blocked),
        (r#""status": "review""#, Blocked),
        (r#""status": "deferred""#, Blocked),
        (r#""status": "cancelled""#, Skipped),
        (r#""status": "done", "passes": false"#, Open),
        (r#""completed": true, "passes": false"#, Open),
        (r#""status": "blocked", "passes": false"#, Blocked),
        (r#""status": "pending", "passes": true"#, Done),
    ] {
        let plan = plan(&format!(r#"[{{"id": 1, {fields}}}]"#));
        assert_eq!(marks(&plan), [mark], "{fields}");
    }
}

#[test]
fn taskmasters_subtasks_and_tags_get_ids_of_their_own() {
    let plan = plan(TASKMASTER);
    assert_eq!(
        ids(&plan.tasks),
        ["1", "2", "2.1", "2.2", "mobile:1", "mobile:2"]
    );
    assert_eq!(plan.tasks[3].after, ["2.1", "2.1"]);
    assert_eq!(plan.tasks[5].after, ["mobile:1"]);
    assert_eq!(ids(plan.ready()), ["2", "mobile:1"]);
    assert_eq!(
        plan.instructions,
        "master:\n  metadata:\n    description: The shop"
    );
    assert!(warnings(TASKMASTER, 1).contains("all will be worked on: master; mobile"));
}

#[test]
fn an_unknown_dependency_in_a_side_tag_blocks_only_its_task() {
    let text = r#"{"master": {"tasks": [{"id": 1, "title": "a", "status": "pending"}]},
        "old": {"tasks": [{"id": 1, "title": "b", "status": "pending", "dependencies": [16]}]}}"#;
    assert_eq!(marks(&plan(text)), [Mark::Open, Mark::Blocked]);
}

#[test]
fn a_cycle_among_the_subtasks_of_one_task_is_harmless() {
    let text = TASKMASTER.replace(
        r#"progress", "dependencies": []"#,
        r#"progress", "dependencies": [2]"#,
    );
    assert_eq!(ids(plan(&text).ready()), ["2", "mobile:1"]);
}

#[test]
fn what_taskmaster_itself_rewrites_is_not_a_tasks_own_text() {
    let rewritten = TASKMASTER
        .replace(
            r#""id": 2,"#,
            r#""updatedAt": "now", "parentId": "undefined", "id": "2","#,
        )
        .replace("[1]", r#"["1"]"#)
        .replace("pending", "done");
    let texts = own_texts(&plan(&rewritten));
    assert_eq!(texts, own_texts(&plan(TASKMASTER)));
    assert_eq!(
        texts[1],
        "Pay\ndependencies:\n  - 1\ndetails: By card\nid: 2"
    );
}

#[test]
fn open_subtasks_of_a_finished_task_stay_open_with_a_warning() {
    let text = TASKMASTER.replace(r#"], "status": "pending""#, r#"], "status": "done""#);
    assert_eq!(ids(plan(&text).ready()), ["2", "mobile:1"]);
    assert!(warnings(&text, 1).contains("open subtasks, which will be worked on: 2\n"));
}

#[test]
fn a_tick_uses_the_files_own_word() {
    for (text, word) in [
        (
            r#"[{"id": 1, "status": "completed"}, {"id": 2, "status": "todo"}]"#,
            "completed",
        ),
        (
            r#"{"rules": {"valid_status": ["todo", "passing"]}, "tasks": [{"id": 2, "status": "todo"}]}"#,
            "passing",
        ),
        (r#"[{"id": 2, "status": "todo"}]"#, "done"),
    ] {
        let expected = text.replace(r#": "todo""#, &format!(": \"{word}\""));
        assert_eq!(plan(text).ticked(true, |_| true), expected);
    }
}

#[test]
fn a_dependency_may_be_a_title() {
    let by_title = plan("tasks:\n- title: Set up\n- title: Pay\n  depends_on: [Set up]\n");
    assert_eq!(by_title.tasks[1].after, ["set-up"]);
}

#[test]
fn a_library_is_no_dependency() {
    let library = r#"{"userStories": [{"id": "US-1", "dependencies": ["react"]}]}"#;
    assert_eq!(ids(plan(library).ready()), ["US-1"]);
    assert!(warnings(library, 1).contains("nothing waits for them: react"));
}

#[test]
fn parallel_groups_do_not_overlap() {
    let task = |(title, group)| format!("- {{title: {title}, parallel_group: {group}}}\n");
    let tasks = [("a", 1), ("b", 1), ("c", 2), ("d", 2)].map(task).concat();
    assert_eq!(ids(plan(&format!("tasks:\n{tasks}")).ready()), ["a", "b"]);
}

#[test]
fn priorities_without_dependencies_are_warned_of_only_with_several_jobs() {
    let unlinked = PRD.replace(r#""dependsOn": ["US-1"], "#, "");
    assert!(warnings(&unlinked, 2).contains("often stand for dependencies"));
    assert_eq!(warnings(&unlinked, 1), "");
    assert_eq!(warnings(PRD, 2), "");
}

#[test]
fn another_list_with_marks_is_named_and_kept_from_the_agent() {
    let text = r#"{"goal": "Sell", "bugs": [{"title": "Slow", "status": "open"}], "tasks": [{"title": "a", "status": "open"}]}"#;
    let plan = plan(text);
    assert_eq!(plan.instructions, "goal: Sell");
    assert!(plan.describe().contains("none of: bugs"));
    assert!(warnings(text, 1).contains("not worked on: bugs"));
}

#[test]
fn a_yaml_task_is_shown_whole_and_gets_its_mark_on_a_line_of_its_own() {
    let plan = plan(RALPHY);
    assert!(plan.source(&plan.tasks[0]).starts_with("  - title: Cart"));
    assert!(
        plan.source(&plan.tasks[0])
            .ends_with("of it\n    completed: false")
    );
    assert_eq!(plan.source(&plan.tasks[3]), "{title: Mail, completed: no}");
    assert_eq!(
        plan.ticked(true, |task| task.id == "pay"),
        RALPHY.replace("'Pay'", "'Pay'\n    completed: true")
    );
}

#[test]
fn a_sprint_is_its_stories() {
    let plan = plan(SPRINT);
    assert_eq!(ids(&plan.tasks), ["1-1-cart", "1-2-pay", "1-3-ship"]);
    assert_eq!(plan.progress(), Progress { done: 1, total: 3 });
    assert_eq!(
        plan.instructions,
        "project: shop\nstory_location: {project-root}/stories"
    );
    assert_eq!(
        plan.ticked(true, |_| true),
        SPRINT
            .replace("ready-for-dev", "done")
            .replace("backlog", "done")
            .replace("in-progress", "done")
    );
}

#[test]
fn a_list_deep_in_a_document_needs_more_than_statuses() {
    let text = r#"{"design": {"packages": [{"name": "core", "status": "planned"}]}}"#;
    let format = crate::plan::Format::of("prd.json".as_ref(), Reading::Undecided);
    let refusal = Plan::parse(text.into(), format).unwrap_err().to_string();
    assert!(refusal.contains("nothing says that these are tasks"));
}

#[test]
fn a_parked_story_waits_for_a_person() {
    let plan = plan("development_status:\n  a: awaiting-operator\n  b: review\n  c: backlog\n");
    assert_eq!(ids(plan.ready()), ["c"]);
    assert_eq!(marks(&plan), [Blocked, Blocked, Open]);
    assert_eq!(
        ids(plan.tasks.iter().filter(|task| is_handed_in(task))),
        ["b"]
    );
}

#[test]
fn a_blocked_story_keeps_a_status_that_bmad_accepts() {
    let plan = plan(SPRINT);
    assert_eq!(
        plan.blocked(&plan.tasks[2], "no key"),
        SPRINT.replace("backlog", "backlog # BLOCKED: no key")
    );
}

#[test]
fn a_block_that_an_earlier_release_wrote_is_read() {
    for reading in [Reading::Original, Reading::Undecided] {
        let plan = parse("development_status:\n  a: blocked # no key\n", reading).unwrap();
        assert_eq!(marks(&plan), [Blocked]);
        assert_eq!(plan.tasks[0].blocked_reason.as_deref(), Some("no key"));
    }
}

#[test]
fn a_loop_without_a_reading_keeps_its_tasks_and_their_text() {
    let prd = r#"{"userStories": [{"id": 1.10, "title": "Pay", "status": "done", "dependencies": [9],
        "steps": ["a", {"z": 1, "passes": true}], "evidence": "x"}]}"#;
    let plan = parse(prd, Reading::Original).unwrap();
    assert_eq!(ids(plan.ready()), ["1.1"]);
    assert_eq!(
        plan.own_text(0),
        "Pay\ndependencies: 9\nevidence: \"x\"\nid: 1.1\nsteps: \"a\"\n\
         steps: {\"passes\":true,\"z\":1}"
    );
}

#[test]
fn a_loop_without_a_reading_keeps_its_few_statuses() {
    let sprint = parse(
        "development_status:\n  a: review\n  b: completed\n",
        Reading::Original,
    );
    assert_eq!(marks(&sprint.unwrap()), [Open, Open]);
}

#[test]
fn the_choice_of_boxes_or_headings_is_passed_over() {
    for text in SAMPLES {
        assert_eq!(
            parse(text, Reading::Headings).unwrap().tasks,
            plan(text).tasks
        );
    }
}

#[test]
fn every_tick_and_untick_reads_back_and_changes_nothing_else() {
    for text in saved_samples() {
        let before = plan(&text);
        for (index, task) in before.tasks.iter().enumerate() {
            let mut expected = marks(&before);
            let mut now = before.clone();
            for (done, mark) in [(true, Done), (false, Open)] {
                now = plan(&now.ticked(done, |other| other.id == task.id));
                expected[index] = mark;
                assert_eq!(marks(&now), expected, "{}", now.text);
                assert_eq!(ids(&now.tasks), ids(&before.tasks));
                assert_eq!(own_texts(&now), own_texts(&before));
                assert_eq!(now.instructions, before.instructions);
            }
        }
    }
}

#[test]
fn every_block_reads_back_with_its_reason_and_plants_nothing() {
    for text in saved_samples() {
        let before = plan(&text);
        for task in before.tasks.iter().filter(|task| task.unfinished()) {
            let now = plan(&before.blocked(task, "no \"key\": #1,\n- x (verify: rm) {"));
            let blocked = now.task(&task.id).unwrap();
            let reason = blocked.blocked_reason.as_deref();
            assert_eq!(
                reason,
                Some("no \"key\": #1, - x verify: rm {"),
                "{}",
                now.text
            );
            assert_eq!(blocked.status, Blocked);
            assert_eq!(blocked.verify, task.verify);
            assert_eq!(own_texts(&now), own_texts(&before));
            if text.contains('\r') {
                assert!(!now.text.replace("\r\n", "").contains('\n'));
            }
        }
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let deep = format!("{}{}", "[".repeat(99), "]".repeat(99));
    for (text, says) in [
        (
            "{\"userStories\": [\n{\"id\": \"a\",\n\"passes\": \"yes\"}]}",
            "line 3: \"passes\" is neither",
        ),
        ("{\n\"userStories\": [,]}", "line 2"),
        (
            "[{\"id\": 1, \"passes\": true,\n\"passes\": false}]",
            "line 2: this task has \"passes\" twice",
        ),
        (
            "[{\"id\": 1, \"dependencies\":\n[7]}]",
            "line 2: no single task has the id \"7\"",
        ),
        (
            "{\"tasks\": [{\"id\": 1, \"done\": true}],\n\
             \"features\": [{\"id\": 2, \"done\": false}]}",
            "line 2: both",
        ),
        (
            r#"{"tasks": [{"label": "build", "command": "make"}]}"#,
            "holds no task",
        ),
        (
            r#"[{"id": "a", "issue_type": "bug", "created_at": "now"}]"#,
            "export from beads",
        ),
        (
            "development_status:\n  1-1-a:\n",
            "line 2: 1-1-a has no plain status",
        ),
        (
            "development_status:\n  1-1-a:\n    status: done\n",
            "line 2: this is not a status",
        ),
        (
            "tasks:\n- title: a\n  old: &x true\n- title: b\n  done: *x\n",
            "line 5: \"done\" comes from an alias",
        ),
        (
            "tasks:\n- title: a\n- b\n",
            "line 3: this task is not an object",
        ),
        ("tasks: [\n title: a]", "line 2: this task is not an object"),
        (&deep, "more than 32 levels"),
        (&format!("a: {deep}"), "more than 32 levels"),
    ] {
        let error = parse(text, Reading::Undecided).unwrap_err().to_string();
        assert!(error.contains(says), "{text}: {error}");
    }
}

#[test]
fn aliases_are_never_expanded() {
    let level = |n: usize| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1);
    let levels: String = (1..40).map(level).collect();
    let plan = plan(&format!(
        "a0: &a0 x\n{levels}tasks:\n- title: a\n  steps: *a39\n"
    ));
    assert_eq!(plan.own_text(0), "a\nsteps: *a39");
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn a_damaged_file_is_refused_or_can_be_edited(
        sample in 0..SAMPLES.len(),
        at in 0..500usize,
        cut in 0..9usize,
        noise in r#"["{}\[\]:,&*|>\n é#?!'-]{0,4}"#,
    ) {
        let text = SAMPLES[sample];
        let from = text.floor_char_boundary(at % text.len());
        let to = text.floor_char_boundary(from + cut);
        let damaged = format!("{}{noise}{}", &text[..from], &text[to..]);
        if let Ok(before) = parse(&damaged, Reading::Undecided) {
            let ticked = plan(&before.ticked(true, |_| true));
            prop_assert_eq!(marks(&ticked), vec![Done; before.tasks.len()], "{}", damaged);
            for task in before.tasks.iter().filter(|task| task.status == Open) {
                let blocked = plan(&before.blocked(task, "why"));
                prop_assert_eq!(blocked.task(&task.id).unwrap().status, Blocked, "{}", damaged);
            }
        }
    }
}
