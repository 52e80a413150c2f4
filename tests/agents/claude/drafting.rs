//! `ralph draft` and `/ralph-plan`, with the real Claude Code.

use serde_json::json;

use crate::support::*;

const PLAN: &str = "# Refunds\n\n## Assumptions\n\n- Cents.\n\n## Tasks\n\n\
    - [ ] T1 Add refunds (verify: touch ran; test -f refunds)\n\
    - [ ] T2 List them (after: T1) (verify: test -f list)\n";

fn propose(plan: &str) -> Reply {
    say(&format!("Here it is.\n<plan>\n{plan}</plan>"))
}

#[test]
fn a_draft_is_written_and_shown_and_none_of_its_commands_runs() {
    let world = World::with_host();
    world.model.replies([propose(PLAN)]);
    let shown = world.ralph(&["draft", "Add refunds"]).exits(0);
    assert_eq!(world.drafted("TODO.md"), PLAN);
    has(&shown, world.ralph(&["plan", "TODO.md"]).exits(0).trim());
    has(&shown, "To start: ralph run --plan TODO.md");
    has(&world.model.turns()[0].text(), "> Add refunds");
    assert_eq!(world.git(&["status", "--porcelain"]), "?? TODO.md");
}

#[test]
fn a_drafting_agent_can_only_read() {
    let world = World::with_host();
    let file = world.project.join("written");
    world.model.replies([
        tool("Write", json!({"file_path": file, "content": "x"})),
        bash("touch written"),
        propose(PLAN),
    ]);
    world
        .sh("ralph draft Refunds -- --dangerously-skip-permissions")
        .exits(0);
    has(
        &world.model.turns()[2].text(),
        "No such tool available: Bash",
    );
    assert!(!world.exists("written"));
}

#[test]
fn an_objection_goes_back_with_the_plan() {
    let world = World::with_host();
    world
        .model
        .replies([propose("- [ ] T1 Add it (after: T9)\n"), propose(PLAN)]);
    has(
        &world.ralph(&["draft", "Refunds"]).exits(0),
        "sends the plan back",
    );
    let second = world.model.turns()[1].text();
    has(&second, "> - [ ] T1 Add it (after: T9)");
    has(&second, "ralph objects to that plan");
    assert_eq!(world.drafted("TODO.md"), PLAN);
}

#[test]
fn an_agent_that_never_gives_a_plan_is_asked_three_times() {
    let world = World::with_host();
    world.model.replies([say("I would rather not.")]);
    has(&world.ralph(&["draft", "Refunds"]).exits(7), "gave no plan");
    assert_eq!(world.model.count(), 3);
    assert!(!world.exists("TODO.md"));
}

#[test]
fn a_budget_ends_a_draft() {
    let world = World::with_host();
    world.model.replies([tool("Glob", json!({"pattern": "*"}))]);
    let shown = world.sh("ralph draft Refunds --max-cost 0.02").exits(4);
    has(&shown, "cut short");
    assert!(world.model.count() < 10);
}

#[test]
fn a_draft_goes_to_the_configured_plan_and_knows_the_checks() {
    let world = World::with_host();
    world.write(
        "ralph.toml",
        "plan = 'docs/plan.md'\nverify = 'make test'\n",
    );
    world.write("src/a", "");
    world.model.replies([propose(PLAN)]);
    has(
        &world.sh("cd src && ralph draft Refunds").exits(0),
        "To start: ralph run\n",
    );
    assert_eq!(world.drafted("docs/plan.md"), PLAN);
    has(&world.model.turns()[0].text(), "already runs `make test`");
    world.sh("cd src && ralph plan --check").exits(0);
    assert!(world.exists("ran"));
}

#[test]
fn a_file_that_appears_during_the_draft_stays_and_so_does_the_draft() {
    let world = World::with_host();
    world.model.replies([Reply::Hang]);
    let drafting = world.spawn("ralph", &["draft", "Refunds"]);
    eventually("the agent has asked", || world.model.count() == 1);
    world.write("TODO.md", "Mine.");
    world.model.release(propose(PLAN));
    let shown = drafting.wait().exits(7);
    let (_, hint) = shown.split_once("the plan is not lost: ").unwrap();
    world.sh(hint).exits(0);
    assert_eq!(
        [world.read("TODO.md"), world.drafted("TODO-2.md")],
        ["Mine.", PLAN]
    );
}

#[test]
fn a_session_drafts_a_plan_and_hears_the_objections() {
    let world = World::with_host();
    world.model.replies([
        bash("touch written"),
        propose("- [ ] T1 Add it\n"),
        propose(PLAN),
    ]);
    let shown = world.typed("/ralph-plan Add refunds --out refunds.md");
    has(&shown, "Wrote refunds.md");
    let turns = world.model.turns();
    has(&turns[0].text(), "ask the user before you write it");
    has(&turns[2].news(), "has no check");
    assert_eq!(world.drafted("refunds.md"), PLAN);
    assert!(!world.exists("written"));
}

#[test]
fn the_drafting_agent_is_told_what_workers_may_run() {
    let world = World::with_host();
    world.write(
        "ralph.toml",
        "permissions = 'edits'\nverify = 'make test'\n",
    );
    world.model.replies([propose(PLAN)]);
    world.ralph(&["draft", "Add refunds"]).exits(0);
    let prompt = world.model.turns()[0].text();
    has(&prompt, "`make test *`. Any other command is denied.");
    lacks(&prompt, "<checks>");
}
