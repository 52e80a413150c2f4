//! The traps of the real Gemini CLI that the conformance scenarios do not reach.

use jiff::Timestamp;
use serde_json::json;

use crate::support::agents::{Gemini, Rig};
use crate::support::*;

fn run(world: &World, options: &str) -> Ran {
    world.sh(&format!("ralph run --with gemini {options}"))
}

#[test]
fn a_worker_runs_what_is_allowed_and_nothing_else() {
    let world = World::with_agents(&[&Gemini]);
    world.write(
        "../home/.gemini/policies/mine.toml",
        "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch mine'\n\
         decision = 'deny'\npriority = 50\n",
    );
    world.model.replies([
        tool("enter_plan_mode", json!({"reason": "To plan."})),
        tool("exit_plan_mode", json!({"plan_filename": "plan.md"})),
        bash("git status && touch prefix"),
        bash(r#"cp "README" exact 2>&1 | tail -1"#),
        bash(r#"cp "README" exact-not"#),
        bash("ln -s README wild"),
        bash("ln -s README wild-not"),
        bash("touch mine"),
        bash("ls; mkdir chained"),
        bash("touch $(mkdir inner)"),
        bash("echo x > redirected"),
        bash("git log --output=logged"),
        tool("write_file", json!({"file_path": "edited", "content": "x"})),
        say(DONE),
    ]);
    let options = r#"'See @README' --allow 'touch *' --allow 'ln * wild' --allow 'cp "README" exact' --completion-promise DONE"#;
    let shown = run(&world, options).exits(0);
    assert_eq!(
        world.sh("ls").exits(0),
        "README\nedited\nexact\nprefix\nwild\n"
    );
    lacks(&shown, "Policy file error");
    let report = world.ralph(&["report"]).exits(0);
    has(&report, r#"`--allow 'cp "README" exact-not'`"#);
    lacks(&world.model.turns()[0].text(), "A project.");
}

#[test]
fn a_detected_loop_is_told_to_the_next_iteration() {
    let world = World::with_agents(&[&Gemini]);
    world.model.replies([bash("ls")]);
    run(&world, "Go --permissions all --max-iterations 2").exits(4);
    has(
        &world.model.turns().pop().unwrap().text(),
        "repeating itself",
    );
}

#[test]
fn tokens_are_counted_while_it_works() {
    let world = World::with_agents(&[&Gemini]);
    world.model.replies([bash("ls"), bash("pwd"), Reply::Hang]);
    has(&run(&world, "Go --max-tokens 2000").exits(4), "token");
    assert_eq!(world.status()["tokens"], 2200);
}

#[test]
fn a_conversation_goes_on_after_a_usage_limit() {
    let mut world = World::with_agents(&[&Gemini]);
    let limit = Gemini.usage_limit(&mut world, Timestamp::now().as_second() + 1);
    world.model.replies([bash("echo before"), limit, say(DONE)]);
    run(&world, "Go --completion-promise DONE").exits(0);
    has(&world.model.turns()[2].text(), "Output: before");
    assert_eq!(world.status()["tokens"], 2200);
}

#[test]
fn a_mode_that_it_lacks_is_refused_with_the_alternative() {
    let world = World::new();
    world.script("../bin/gemini", "exit 1");
    let ran = run(&world, "Go --permissions sandbox");
    has(&ran.err, "hint: give --permissions edits");
}
