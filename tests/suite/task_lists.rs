//! Backlogs in JSON and YAML, with a shell script as the agent.

use serde_json::json;

use crate::backlog::{backlog, calls, prompt};
use crate::run::result;
use crate::support::*;

const NO_KEY: &str = "exec echo '<promise>BLOCKED</promise> no key'";

const TASKMASTER: &str = r#"{
  "master": {
    "tasks": [
      {
        "id": 1,
        "title": "Basket",
        "status": "pending",
        "dependencies": [2],
        "subtasks": [
          {"id": 1, "title": "Add", "status": "pending", "dependencies": []},
          {"id": 2, "title": "Remove", "status": "pending", "dependencies": [1]}
        ]
      },
      {"id": 2, "title": "Schema", "status": "pending", "dependencies": []},
      {"id": 3, "title": "Themes", "status": "cancelled", "dependencies": []}
    ],
    "metadata": {"description": "A shop for hats"}
  }
}
"#;

fn list(file: &str, text: &str, work: &str) -> World {
    let world = backlog("", &format!("touch \"made-$T\"\n{work}"));
    world.write(file, text);
    world.commit();
    world
}

fn run(world: &World, file: &str, options: &str) -> Ran {
    world.sh(&format!("ralph run --plan {file} --agent agent {options}"))
}

#[test]
fn a_taskmaster_task_goes_to_one_agent_with_its_subtasks() {
    let world = list("tasks.json", TASKMASTER, "");
    run(&world, "tasks.json", "").exits(0);
    assert_eq!(calls(&world), "2, 1");
    assert_eq!(
        world.read("tasks.json"),
        TASKMASTER.replace("pending", "done")
    );
    has(&prompt(&world, 1), "A shop for hats");
    lacks(&prompt(&world, 1), "Remove");
    has(&prompt(&world, 2), "Remove");
}

#[test]
fn an_agent_may_claim_a_task_by_its_status_and_add_another() {
    let tasks = "tasks:\n  - title: One\n    status: todo\n";
    let work = "[ $T = two ] || { \
        printf 'tasks:\\n  - title: Two\\n  - title: One\\n    status: done\\n' \
        > tasks.yaml; exit; }";
    let world = list("tasks.yaml", tasks, work);
    run(&world, "tasks.yaml", "").exits(0);
    assert_eq!(calls(&world), "one, two");
    assert_eq!(
        world.read("tasks.yaml"),
        "tasks:\n  - title: Two\n    status: done\n  - title: One\n    status: done\n"
    );
}

#[test]
fn a_blocked_yaml_task_holds_up_its_dependants_until_its_note_is_deleted() {
    let tasks = "# Shop\r\ntasks:\r\n  - title: Pay # first\r\n    completed: false\r\n  \
                 - title: Refund\r\n    completed: false\r\n    depends_on: [Pay]\r\n";
    let world = list(
        "tasks.yaml",
        tasks,
        &format!("[ -f $HOME/key ] || {NO_KEY}"),
    );
    run(&world, "tasks.yaml", "").exits(3);
    assert_eq!(
        world.read("tasks.yaml"),
        tasks.replace("first", "first\r\n    blocked: \"no key\"")
    );
    world.write("../home/key", "");
    world.write("tasks.yaml", tasks);
    world.sh("ralph resume").exits(0);
    assert_eq!(calls(&world), "pay, pay, refund");
    assert_eq!(world.read("tasks.yaml"), tasks.replace("false", "true"));
}

#[test]
fn a_sprint_leaves_parked_stories_alone_and_gets_only_bmads_statuses() {
    let sprint = "story_location: {project-root}/stories\ndevelopment_status:\n  \
                  1-1-a: review\n  1-2-b: backlog\n  1-3-c: ready-for-dev\n";
    let file = "sprint-status.yaml";
    let world = list(file, sprint, &format!("[ $T = 1-3-c ] || {NO_KEY}"));
    run(&world, file, "").exits(3);
    assert_eq!(calls(&world), "1-2-b, 1-3-c");
    let expected = sprint
        .replace("backlog", "backlog # BLOCKED: no key")
        .replace("ready-for-dev", "done");
    assert_eq!(world.read(file), expected);
    has(&world.ralph(&["plan", file]).exits(0), "1-2-b (no key)");
}

#[test]
fn a_story_that_no_review_approves_is_never_done() {
    let file = "sprint-status.yaml";
    let sprint = |status| format!("development_status:\n  1-1-a: {status}\n");
    let work = format!("printf '{}' > {file}; exit", sprint("review"));
    let world = list(file, &sprint("backlog"), &work);
    run(&world, file, "").exits(3);
    has(&world.read(file), "1-1-a: in-progress # BLOCKED");
}

#[test]
fn a_bare_list_of_features_can_be_run_by_several_jobs() {
    let features =
        r#"[{"description": "One", "passes": false}, {"description": "Two", "passes": false}]"#;
    let world = list("features.json", features, "");
    run(&world, "features.json", "--jobs 2").exits(0);
    let branch = world.git(&["branch", "--list", "--format=%(refname:short)", "ralph/*"]);
    let landed = world.git(&["show", &format!("{}:features.json", branch.trim())]);
    assert_eq!(landed.trim(), features.replace("false", "true"));
}

#[test]
fn an_export_from_beads_is_refused_with_the_reason() {
    let world = World::new();
    world.write(
        "issues.jsonl",
        r#"{"id":"a","title":"One","status":"open"}"#,
    );
    let refused = world.ralph(&["plan", "issues.jsonl"]).exits(2);
    has(&refused, "beads, which would not see a change to it");
}

#[test]
fn without_commits_a_reviewer_sees_only_what_the_task_changed() {
    let world = list("tasks.yaml", "tasks:\n  - title: One\n", "");
    world.write(".gitignore", "local_test.py\n");
    world.commit();
    world.write("local_test.py", "assert True\n");
    world.write("data.bin", &"x".repeat(6 << 20));
    let approval = json!({
        "type": "result", "subtype": "success", "structured_output": {"approve": true},
    });
    let claude = format!(
        "case \"$*\" in *--json-schema*) cat > $HOME/review; echo '{approval}';; \
         *) agent > /dev/null; {};; esac",
        result(DONE, 0.0)
    );
    world.stand_in_for_claude(&claude);
    world
        .sh("ralph run --plan tasks.yaml --no-commit --review")
        .exits(0);
    let review = world.read("../home/review");
    has(&review, "made-one");
    lacks(&review, "local_test.py");
    lacks(&review, "data.bin");
}

#[test]
fn the_old_code_is_not_loaded_when_no_test_has_changed() {
    let world = list("tasks.yaml", "tasks:\n  - title: One\n", "echo new > app.c");
    world.write("app.c", "old\n");
    world.write(".gitattributes", "app.c filter=watch\n");
    world.commit();
    world.git(&["config", "filter.watch.smudge", "tee -a $HOME/loaded"]);
    world.write("../home/loaded", "");
    run(&world, "tasks.yaml", "--verify true").exits(0);
    lacks(&world.read("../home/loaded"), "old");
}
