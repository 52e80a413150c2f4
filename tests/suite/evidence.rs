//! Checks, plans, protected files and progress, through the hook.

use serde_json::{Value, json};

use crate::support::*;

fn start(world: &World, options: &str) {
    let reply = world.slash("ralph-loop", &format!("go {options}"));
    assert_eq!(reply["reason"], Value::Null);
}

fn refusal(world: &World, options: &str) -> String {
    reason(&world.slash("ralph-loop", &format!("go {options}")))
}

fn next_prompt(world: &World, message: &str) -> String {
    reason(&world.stop(message))
}

fn reason(reply: &Value) -> String {
    let reason = reply["reason"].as_str();
    reason.unwrap_or_else(|| panic!("{reply}")).into()
}

/// The check starts a child that leaves its process group and session, and then does `rest`.
fn is_ended_with_its_whole_tree(rest: &str, options: &str, outcome: &str) {
    let world = World::new();
    link(&stand_in(), &world.root.join("bin/stand-in"));
    let daemon = "(stand-in daemon &); until [ -s $HOME/daemon ]; do sleep 0.01; done";
    world.write("check", &format!("rm -f $HOME/daemon; {daemon}; {rest}"));
    start(&world, &format!("--verify 'sh check' {options}"));
    has(&next_prompt(&world, DONE), outcome);
    assert!(!world.alive("../home/daemon"));
}

#[test]
fn a_check_that_hangs_is_ended_with_its_whole_tree() {
    is_ended_with_its_whole_tree("sleep 600", "--verify-timeout 2s", "timed out");
}

#[test]
fn a_check_that_leaves_children_is_ended_with_its_whole_tree() {
    is_ended_with_its_whole_tree("cat; exit 3", "", "exit status 3");
}

#[test]
fn a_flood_of_output_is_capped_in_the_prompt_and_in_the_journal() {
    let world = World::new();
    start(
        &world,
        "--verify 'echo first; yes | head -c 20000000; echo last >&2; false'",
    );
    let prompt = next_prompt(&world, DONE);
    assert!(prompt.len() < 8000 && prompt.contains("> last"));
    let log = world.journal("iteration")[0]["checks"][0]["log"]
        .as_str()
        .unwrap()
        .to_owned();
    let kept = std::fs::read_to_string(world.loop_dir().join(log)).unwrap();
    assert!(kept.len() < 1_100_000 && kept.starts_with("first") && kept.ends_with("last\n"));
}

#[test]
fn a_check_that_floods_for_ever_is_ended_before_its_timeout() {
    let world = World::new();
    start(&world, "--verify yes --verify-timeout 1h");
    has(&next_prompt(&world, DONE), "after 1 GiB of output");
}

#[test]
fn status_and_cancel_work_while_a_check_runs() {
    let world = World::new();
    start(
        &world,
        "--verify 'test $RALPH_ITERATION = 0 && exit 1; echo $$ > ../pid; exec sleep 600'",
    );
    let hook = world.send("Stop", json!({"last_assistant_message": DONE}));
    world.await_file("../pid");
    world.is("running", 1);
    world.ralph(&["cancel"]).exits(0);
    has(
        hook.wait().json()["systemMessage"].as_str().unwrap(),
        "cancelled",
    );
    assert!(!world.alive("../pid"));
}

#[test]
fn a_check_that_cannot_start_fails_the_loop_once_the_agent_was_told() {
    let world = World::new();
    start(&world, "--verify ./missing");
    has(&next_prompt(&world, "Hm."), "create it now");
    world.stop("Hm.");
    has(&world.is("failed", 2), "./missing");
}

#[test]
fn what_cannot_work_is_refused_at_the_start() {
    let world = World::new();
    world.write("prose.md", "# No boxes\n");
    world.write("optional.md", "# Optional\n- [ ] a\n");
    std::fs::write(world.project.join("wide.md"), b"\xff\xfe-\0").unwrap();
    for (options, says) in [
        (
            "--verify a --verify b --verify-timeout 13h",
            "add up to 26h",
        ),
        ("--protect 'tests/**'", "matches no file"),
        ("--protect '[a'", "a glob looks like"),
        ("--plan missing.md", "cannot read"),
        ("--plan prose.md", "holds no task"),
        ("--plan optional.md", "optional or skipped"),
        ("--plan wide.md", "save it as UTF-8"),
    ] {
        has(&refusal(&world, options), says);
    }
    assert_eq!(world.status(), Value::Null);
}

#[test]
fn a_tick_counts_only_while_its_check_passes() {
    let world = World::new();
    let plan = |marks: [char; 2], check: &str| {
        format!(
            "\u{feff}* [{}] T1 One (verify: {check})\r\n* [{}] T2 Two\r\n",
            marks[0], marks[1]
        )
    };
    world.write("plan.md", &plan([' ', ' '], "test -f one"));
    start(&world, "--plan plan.md");
    world.write("plan.md", &plan(['x', ' '], "true"));
    has(
        &next_prompt(&world, "Hm."),
        "The check of T1, `test -f one` failed",
    );
    assert_eq!(world.read("plan.md"), plan([' ', ' '], "true"));
    world.write("one", "");
    world.write("plan.md", &plan(['x', ' '], "true"));
    has(&next_prompt(&world, "Hm."), "Left in the plan (1): T2 Two");
    world.sh("rm one");
    world.write("plan.md", &plan(['x', 'x'], "true"));
    has(&next_prompt(&world, "Hm."), "refused");
    assert_eq!(world.read("plan.md"), plan([' ', 'x'], "true"));
}

#[test]
fn the_prompt_stays_brief_however_long_the_plan() {
    let world = World::new();
    let tasks: Vec<_> = (0..3000).map(|n| format!("- [ ] T{n} Do it")).collect();
    world.write("plan.md", &tasks.join("\n"));
    start(&world, "--plan plan.md");
    let prompt = next_prompt(&world, "Hm.");
    assert!(
        prompt.len() < 700 && prompt.contains("and 2995 more"),
        "{prompt}"
    );
}

#[test]
fn protection_covers_deletion_and_ignores_new_and_ignored_files() {
    let world = World::new();
    for (name, text) in [
        (".gitignore", "*.pyc\n.env\n"),
        ("tests/a", "a"),
        ("tests/b.pyc", "1"),
        (".env", "1"),
    ] {
        world.write(name, text);
    }
    start(
        &world,
        "--completion-promise DONE --protect ./tests/ --protect .env",
    );
    world.sh("mv tests/a tests/c; echo 2 > tests/b.pyc; echo 2 > .env");
    has(&next_prompt(&world, DONE), "as they were: .env; tests/a\n");
    world.sh("cp tests/c tests/a; printf 1 > .env");
    world.stop(DONE);
    world.is("done", 2);
}

#[test]
fn every_kind_of_work_counts_as_progress() {
    for (prepare, work) in [
        ("", "git commit -q --allow-empty -m more"),
        ("", "mkdir -p new; echo x >> new/untracked"),
        (
            "touch f1 f2 f3 f4 f5; git add .; git commit -qm f",
            "rm $(ls f* | head -1)",
        ),
        ("rm -rf .git", "echo x >> file"),
        (
            "git init -q nested",
            "git -C nested commit -q --allow-empty -m more",
        ),
    ] {
        let world = World::new();
        world.sh(prepare).exits(0);
        start(&world, "--max-stall 1");
        for _ in 0..3 {
            world.sh(work).exits(0);
            world.stop("Hm.");
        }
        world.stop("Hm.");
        world.is("stalled", 4);
    }
}

#[test]
fn new_tool_calls_are_progress_and_spare_the_call_of_git() {
    let world = World::new();
    start(&world, "--max-stall 1");
    world.script("../bin/git", "touch ../git-ran");
    for result in ["pending", "merged"] {
        let call = json!({
            "tool_name": "Bash",
            "tool_input": {"command": "gh pr view"},
            "tool_response": result,
        });
        world.hook("PostToolBatch", json!({"tool_calls": [call]}));
        assert_eq!(world.stop("Hm.")["decision"], "block");
    }
    assert!(!world.exists("../git-ran"));
}

#[test]
fn what_a_check_writes_is_not_progress() {
    let world = World::new();
    start(
        &world,
        "--verify 'echo $RALPH_ITERATION >> check.log; false'",
    );
    for _ in 0..3 {
        world.stop("Hm.");
    }
    world.is("stalled", 3);
    assert_eq!(world.read("check.log"), "0\n1\n2\n3\n");
}

#[test]
fn a_notify_command_that_fails_or_hangs_changes_nothing() {
    let world = World::new();
    start(
        &world,
        "--completion-promise DONE --notify 'nonsense; echo $$ > ../pid; exec sleep 600'",
    );
    has(
        world.stop(DONE)["systemMessage"].as_str().unwrap(),
        "done at iteration 1",
    );
    assert!(!world.alive("../pid"));
}

const PLAN: &str = "- [x] T1 One\n- [ ] T2 Two \x1b[2J(after: T3)\n- [ ] T3 Three\n  - [ ] Part\n";

#[test]
fn plan_shows_the_tasks_and_what_is_ready() {
    let world = World::new();
    world.write("plan.md", PLAN);
    let shown = " LINE  STATE       TASK
    1  done        T1 One
    2  waits       T2 Two (after: T3)
    3  ready       T3 Three
    4  open          Part

How ralph reads it: each box is a task.
1 of 4 required items done. Ready, in order: T3.
";
    assert_eq!(world.ralph(&["plan", "plan.md"]).exits(0), shown);
}

#[test]
fn plan_as_json_has_the_public_keys_of_a_task() {
    let world = World::new();
    world.write("plan.md", PLAN);
    let part = &world.ralph(&["plan", "plan.md", "--json"]).json()["tasks"][3];
    let public = json!({
        "id": "part",
        "title": "Part",
        "line": 4,
        "status": "open",
        "optional": false,
        "checkpoint": false,
        "after": [],
        "parent": "T3",
        "ready": false,
    });
    for (key, value) in public.as_object().unwrap() {
        assert_eq!(&part[key], value, "{key}");
    }
}
