//! `ralph draft`, `/ralph-plan` and `ralph plan --check`.

use serde_json::json;

use crate::support::*;

const PLAN: &str = "# Refunds\n\n## Assumptions\n\n- Cents.\n\n## Tasks\n\n\
    - [ ] T1 Add refunds (verify: touch ran; test -f refunds)\n\
    - [ ] T2 List them (after: T1) (verify: test -f list)\n";

#[test]
fn a_draft_replaces_no_file_and_says_so_before_it_spends() {
    let world = World::new();
    world.write("TODO.md", "Mine.");
    has(
        &world.ralph(&["draft", "Refunds"]).exits(2),
        "hint: add --out TODO-2.md",
    );
    assert_eq!(world.read("TODO.md"), "Mine.");
}

#[test]
fn a_session_may_ask_a_question_before_it_proposes() {
    let world = World::new();
    world.slash("ralph-plan", "Add refunds");
    assert_eq!(world.stop("In cents?")["decision"], json!(null));
    world.stop(&format!("<plan>\n{PLAN}</plan>"));
    let with_idea = format!("{PLAN}\n## The idea\n\n> Add refunds\n");
    assert_eq!(world.read("TODO.md"), with_idea);
    assert_eq!(world.stop("Anything else?"), json!(null));
}

#[test]
fn a_cancelled_draft_writes_nothing() {
    let world = World::new();
    world.slash("ralph-plan", "Add refunds");
    has(
        &world.slash("cancel-ralph", "").to_string(),
        "draft was dropped",
    );
    world.stop(&format!("<plan>\n{PLAN}</plan>"));
    assert!(!world.exists("TODO.md"));
}

#[test]
fn checks_that_already_pass_or_cannot_start_are_flagged() {
    let world = World::new();
    world.write(
        "plan.md",
        "- [ ] T1 A (verify: false)\n- [ ] T2 B (verify: true)\n\
         - [ ] T3 C (verify: no-such-runner)\n- [x] T4 D (verify: touch ran)\n",
    );
    has(
        &world.sh("ralph plan plan.md --check").exits(1),
        "Look at those of: T2; T3",
    );
    let ran = world.sh("ralph plan plan.md --check --json");
    let listing: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(
        listing["checks"],
        json!([
            {"task": "T1", "command": "false", "exit": 1, "result": "fails"},
            {"task": "T2", "command": "true", "exit": 0, "result": "already_passes"},
            {"task": "T3", "command": "no-such-runner", "exit": 127, "result": "cannot_start"},
        ])
    );
    assert!(!world.exists("ran"));
}

#[test]
fn the_checks_that_a_draft_names_join_the_settings_and_not_the_plan() {
    let checks = "<checks>\nnpm test\n- `npm run lint -- --quiet \"src\"`\ntrue\n</checks>\n";
    for before in [
        None,
        Some("# Mine.\r\nmax-cost = 3\r\n"),
        Some("verify = [\n    # \"make test\",\n]\n"),
    ] {
        let world = World::new();
        if let Some(text) = before {
            world.write("ralph.toml", text);
        }
        world.slash("ralph-plan", "Add refunds");
        has(
            &world
                .stop(&format!("<plan>\n{PLAN}\n{checks}</plan>"))
                .to_string(),
            "Put into ralph.toml",
        );
        assert_eq!(world.drafted("TODO.md"), PLAN);
        let shown = world.sh("ralph run --plan TODO.md --dry-run").exits(0);
        has(
            &shown,
            "ticked, and `npm test` passes, and `npm run lint -- --quiet \"src\"` passes\n",
        );
        let comment = before.and_then(|text| text.lines().find(|line| line.contains('#')));
        has(&world.read("ralph.toml"), comment.unwrap_or("verify"));
    }
}
