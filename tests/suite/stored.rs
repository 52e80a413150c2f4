//! State folders that releases wrote. Every later version must open them whole, so the fixtures
//! are never edited. Format 1 is that of 0.1.0, format 3 that of 0.2.0, and format 4 that
//! of 0.3.0.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const PLAN: &str = "- [x] T1 One (verify: true)\n- [ ] T2 Two (verify: false) - BLOCKED: why\n- [ ] HARD STOP\n- [ ] T3 Three\n";

fn opened() -> World {
    opened_from("format-1", PLAN)
}

fn opened_from(fixture: &str, plan: &str) -> World {
    let world = World::new();
    let fixture = Path::new(SOURCE).join("tests/fixtures").join(fixture);
    let project = json!(world.project).to_string();
    for file in walkdir::WalkDir::new(&fixture)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        let text = fs::read_to_string(file.path())
            .unwrap()
            .replace("\"/project\"", &project);
        world.write(
            &format!(
                "../state/{}",
                file.path().strip_prefix(&fixture).unwrap().display()
            ),
            &text,
        );
    }
    world.write("plan.md", plan);
    world
}

fn figures(world: &World) -> Value {
    let keys = [
        "mode",
        "state",
        "iteration",
        "max_iterations",
        "tokens",
        "cost_usd",
    ];
    world
        .ralph(&["status", "--json"])
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|status| json!(keys.map(|key| &status[key])))
        .collect()
}

/// Every loop has these figures with its state file and without, and its log leaves no entry out.
/// Gives the number of kinds of entry.
#[track_caller]
fn assert_opens_whole(world: &World, expected: &Value) -> usize {
    assert_eq!(figures(world), *expected);
    let mut events = BTreeSet::new();
    for folder in fs::read_dir(world.root.join("state/loops")).unwrap() {
        let folder = folder.unwrap();
        let id = folder.file_name().into_string().unwrap();
        let stored = fs::read_to_string(folder.path().join("journal.jsonl")).unwrap();
        let is_shown = |line: &&str| !line.contains(r#""event":"remembered""#);
        let log = world.ralph(&["log", &id, "--json"]).exits(0);
        assert_eq!(log.lines().count(), stored.lines().filter(is_shown).count());
        for line in log.lines() {
            events.insert(line.parse::<Value>().unwrap()["event"].to_string());
        }
        fs::remove_file(folder.path().join("state.json")).unwrap();
    }
    assert_eq!(figures(world), *expected);
    events.len()
}

#[test]
fn format_1_opens_whole_from_its_state_files_and_from_its_journals_alone() {
    let world = opened();
    for id in ["d5612484", "e65e310f"] {
        has(&world.ralph(&["report", id]).exits(0), "- Run make first.");
    }
    let expected = json!([
        ["session", "running", 2, 5, 110, null],
        ["fresh", "paused", 3, 9, 330, 0.75]
    ]);
    assert_eq!(assert_opens_whole(&world, &expected), 12);
}

#[test]
fn a_session_loop_of_format_1_goes_on() {
    let world = opened();
    has(
        &world.stop("Hm.").to_string(),
        "A note from the user: Use tabs",
    );
    world.stop(DONE);
    world.is("done", 3);
}

#[cfg(unix)]
#[test]
fn a_backlog_of_format_1_resumes() {
    let world = opened();
    world.stand_in_for_claude(&crate::run::result(DONE, 0.25));
    world
        .ralph(&[
            "resume",
            world.ralph(&["status", "--json"]).json()[1]["id"]
                .as_str()
                .unwrap(),
        ])
        .exits(3);
    assert_eq!(
        figures(&world)[1],
        json!(["fresh", "blocked", 4, 9, 440, 1.0])
    );
    assert_eq!(world.read("plan.md").matches("[x]").count(), 3);
}

#[cfg(unix)]
#[test]
fn a_blocked_backlog_of_format_2_takes_an_answer_and_keeps_its_note() {
    let plan = "- [x] T1 One (verify: test -f T1)\n- [ ] T2 Two - BLOCKED: Which currency?\n\
                - [ ] T3 Three (after: T2)\n";
    let world = opened_from("format-2", plan);
    world.write("T1", "");
    let agent = format!("cat > $RALPH_TASK_ID; echo '{DONE}'");
    world.script("../bin/agent", &agent);
    world.ralph(&["answer", "T2", "Euros"]).exits(0);
    world.ralph(&["resume"]).exits(0);
    for part in ["> Which currency?", "The user answers: Euros", "Use tabs"] {
        has(&world.read("T2"), part);
    }
}

fn opened_from_format_3() -> World {
    let plan = "- [x] T1 One (verify: test -f T1)\n- [ ] T2 Two - BLOCKED: Which currency?\n\
                - [x] T3 Three\n- [ ] T4 Four\n- [ ] T5 Five\n";
    opened_from("format-3", plan)
}

#[test]
fn format_3_opens_whole_from_its_state_files_and_from_its_journals_alone() {
    let world = opened_from_format_3();
    let expected = json!([
        ["session", "running", 2, 5, 0, null],
        ["fresh", "paused", 3, 30, 5500, 0.03],
        ["fresh", "limit", 2, 2, null, null]
    ]);
    assert_eq!(assert_opens_whole(&world, &expected), 15);
    let scored = world.ralph(&["report", "bf046fcd"]).exits(0);
    has(&scored, "1 of 2 kept, from 10 to 7");
}

#[test]
fn a_session_loop_of_format_3_goes_on() {
    let world = opened_from_format_3();
    has(&world.stop("Hm.").to_string(), "Use spaces");
    world.stop(DONE);
    world.is("done", 3);
}

#[cfg(unix)]
#[test]
fn a_paused_backlog_of_format_3_heeds_what_it_was_told() {
    let world = opened_from_format_3();
    world.write("T1", "");
    world.commit();
    let agent = format!("cat > $RALPH_TASK_ID; {}", crate::run::result(DONE, 0.25));
    world.stand_in_for_claude(&agent);
    let shown = world.ralph(&["resume", "aaef8e7c"]).exits(0);
    has(&shown, "$9.00");
    has(&world.read("T2"), "The user answers: Euros");
    has(&world.read("T5"), "Use tabs");
    assert!(!world.exists("T4"));
}

fn opened_from_format_4() -> World {
    let plan = "- [x] T1 One (verify: test -f T1)\n- [x] T2 Two (verify: test -f T2)\n";
    opened_from("format-4", plan)
}

#[test]
fn format_4_opens_whole_from_its_state_files_and_from_its_journals_alone() {
    let world = opened_from_format_4();
    let expected = json!([
        ["session", "running", 2, 5, 0, null],
        ["fresh", "blocked", 4, 33, null, 1.0]
    ]);
    assert_eq!(assert_opens_whole(&world, &expected), 13);
    let report = world.ralph(&["report", "aae81473"]).exits(0);
    for part in ["T1 is never called", "There is a fault", "Is it needed?"] {
        has(&report, part);
    }
}

#[test]
fn a_session_loop_of_format_4_goes_on() {
    let world = opened_from_format_4();
    has(&world.stop("Hm.").to_string(), "Use spaces");
    world.stop(DONE);
    world.is("done", 3);
}
