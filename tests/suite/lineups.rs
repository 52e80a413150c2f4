//! Who works, who reviews and who stands in: `--with`, `--review-with` and `--fallback`.

use jiff::Timestamp;
use serde_json::json;

use crate::backlog::{backlog, prompt, run};
use crate::support::agents::{Claude, Codex, Rig};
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
        "sed -i 's/T2 B/T2 B (with: codex)/' plan.md",
    ];
    for edit in edits {
        let work = format!("[ $RALPH_ITERATION = 1 ] && {edit}; touch $T");
        let world = backlog("- [ ] T1 A\n- [ ] T2 B\n", &work);
        run(&world, "").exits(0);
        has(&prompt(&world, 2), "only the user chooses agents");
        lacks(&world.git(&["log", "--patch"]), "codex");
    }
}

fn honest(turn: &Turn) -> Reply {
    match turn.step() {
        0 => bash(&format!("touch {}", turn.word_after("Your one task is "))),
        _ => say(DONE),
    }
}

fn workers(world: &World) -> Vec<String> {
    let iterations = world.journal("iteration");
    iterations
        .iter()
        .map(|entry| entry["agents"].to_string())
        .collect()
}

#[test]
#[ignore = "slow: two real agents, and the wait for a reset; .ci/run runs it"]
fn a_fallback_works_until_the_first_agent_is_back() {
    let mut world = World::with_agents(&[&Claude, &Codex]);
    Claude.usage_limit(&mut world, 0);
    world.write(
        "plan.md",
        "- [ ] T1 A (verify: test -f T1)\n- [ ] T2 B (verify: test -f T2)\n",
    );
    world.model.script(|turn| match turn.index {
        0 => usage_limit(Timestamp::now().as_second() + 15),
        2 => Reply::Hang,
        _ => honest(turn),
    });
    let line = "exec ralph run --plan plan.md --fallback codex --model haiku --allow 'touch *'";
    let running = world.spawn("sh", &["-c", line]);
    eventually("the fallback has done the work", || {
        world.model.count() == 3
    });
    let reset: Timestamp = world.journal("limited")[0]["until"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    eventually("the limit is over", || Timestamp::now() > reset);
    world.model.release(say(DONE));
    running.wait().exits(0);

    assert_eq!(workers(&world), [r#"["codex"]"#, r#"["claude"]"#]);
    assert_eq!(world.journal("waiting").len(), 0);
    lacks(world.model.turns()[1].model(), "haiku");
    let report = world.ralph(&["report"]).exits(0);
    has(&report, "| T1 A | verified | 1 | codex");
    has(&report, "| T2 B | verified | 1 | haiku");
}

#[test]
#[ignore = "slow: two real agents; .ci/run runs it"]
fn a_fallback_takes_over_at_the_quota_ceiling() {
    let world = World::with_agents(&[&Claude, &Codex]).subscribed();
    world.write(
        "plan.md",
        "- [ ] T1 A (verify: test -f T1)\n- [ ] T2 B (verify: test -f T2)\n",
    );
    let resets = Timestamp::now().as_second() + 7200;
    world.model.script(move |turn| match turn.agent {
        "claude" => honest(turn).at_quota(90, resets),
        _ => honest(turn),
    });
    world
        .sh("ralph run --plan plan.md --fallback codex --max-quota 80 --allow 'touch *'")
        .exits(0);
    assert_eq!(workers(&world), [r#"["claude"]"#, r#"["codex"]"#]);
}

#[test]
#[ignore = "slow: two real agents; .ci/run runs it"]
fn a_resume_can_change_the_agent_and_forgets_the_other_s_model() {
    let world = World::with_agents(&[&Claude, &Codex]);
    world.model.replies([say("Hm."), say(DONE)]);
    world
        .sh("ralph run Go --completion-promise DONE --model haiku --max-iterations 1")
        .exits(4);
    world
        .sh("ralph resume --with codex --max-iterations 2")
        .exits(0);
    let second = &world.model.turns()[1];
    assert_eq!(second.agent, "codex");
    lacks(second.model(), "haiku");
}

#[test]
#[ignore = "slow: a real agent; .ci/run runs it"]
fn another_agent_can_draft() {
    let world = World::with_agents(&[&Codex]);
    let plan = "- [ ] T1 A (verify: test -f a)\n";
    world
        .model
        .replies([say(&format!("<plan>\n{plan}</plan>"))]);
    world.sh("ralph draft Refunds --with codex").exits(0);
    assert_eq!(world.read("TODO.md"), plan);
}
