//! Who works, who reviews and who stands in: `--with`, `--review-with` and `--fallback`.

use serde_json::json;

use crate::backlog::{backlog, prompt, run};
use crate::support::*;

/// The command of the first agent.
fn command(world: &World, options: &str) -> String {
    let shown = world.sh(&format!("ralph run --dry-run {options}")).exits(0);
    let (_, rest) = shown.split_once("Command:\n").unwrap();
    rest.lines().next().unwrap().into()
}

#[test]
fn a_model_goes_only_to_the_agent_that_it_was_given_for() {
    let world = World::new();
    world.write("plan.md", "- [ ] T1 A (with: codex)\n");
    let of_task = command(
        &world,
        "--plan plan.md --model sonnet --escalate-model opus --attempts 1",
    );
    assert!(of_task.starts_with("codex "), "{of_task}");
    lacks(&of_task, "sonnet");
    lacks(&of_task, "opus");
    has(&command(&world, "Go --with codex:gpt-9"), "gpt-9");
    has(&command(&world, "Go --with codex --model gpt-8"), "gpt-8");
}

#[test]
fn a_project_s_model_is_not_handed_to_another_agent() {
    let world = World::new();
    world.write("ralph.toml", "model = 'sonnet'\nreview = 'opus'\n");
    has(&command(&world, "Go"), "sonnet");
    lacks(&command(&world, "Go --with codex"), "sonnet");
    has(
        &world.sh("ralph run Go --with codex --dry-run").exits(0),
        "reviewed by codex\n",
    );
}

#[test]
fn only_the_user_s_own_file_chooses_agents() {
    let world = World::new();
    world.write("../home/.config/ralph/ralph.toml", "with = 'gemini'\n");
    assert!(command(&world, "Go").starts_with("gemini "));
    for key in ["with", "review-with", "fallback"] {
        world.write("ralph.toml", &format!("{key} = 'codex'\n"));
        has(
            &world.sh("ralph run Go --dry-run").exits(2),
            "who is sent your code",
        );
    }
}

#[test]
fn what_an_agent_cannot_honour_is_refused_at_the_start() {
    let world = World::new();
    for (options, told) in [
        ("--with codex --max-cost 5", "--max-tokens"),
        ("--fallback gemini --max-cost 5", "--max-tokens"),
        ("--review-with copilot --max-cost 5", "--max-tokens"),
        ("--with opencode --permissions sandbox", "hint: "),
        ("--with codex -- --verbose", "are for claude"),
        ("--with codx", "give one of claude, "),
        ("--with codex", "npm install -g @openai/codex"),
    ] {
        has(&world.sh(&format!("ralph run Go {options}")).exits(2), told);
    }
    assert_eq!(world.status(), json!(null));
}

#[test]
fn a_parenthesis_that_names_no_agent_is_part_of_the_title() {
    let world = World::new();
    world.write(
        "plan.md",
        "- [ ] T1 Soup (with: bread)\n- [ ] T2 B (with: gemini:pro)\n",
    );
    let tasks = &world.sh("ralph plan plan.md --json").json()["tasks"];
    assert_eq!(tasks[0]["title"], json!("Soup (with: bread)"));
    assert_eq!(tasks[0]["with"], json!(null));
    assert_eq!(tasks[1]["title"], json!("B"));
    assert_eq!(tasks[1]["with"], json!("gemini:pro"));
}

#[test]
fn an_agent_cannot_choose_an_agent() {
    let edits = [
        "echo '- [ ] T9 C (with: codex)' >> plan.md",
        &sed_in_place("s/T2 B/T2 B (with: codex)/", "plan.md"),
    ];
    for edit in edits {
        let work = format!("[ $RALPH_ITERATION = 1 ] && {edit}; touch $T");
        let world = backlog("- [ ] T1 A\n- [ ] T2 B\n", &work);
        run(&world, "").exits(0);
        has(&prompt(&world, 2), "only the user chooses agents");
        lacks(&world.git(&["log", "--patch"]), "codex");
    }
}
