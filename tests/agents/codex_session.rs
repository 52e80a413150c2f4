//! The in-session loop in the real Codex.

use std::fs;

use crate::codex::delegate_then_claim;
use crate::support::agents::Codex;
use crate::support::*;

fn installed() -> World {
    let world = World::with_agents(&[&Codex]);
    world.ralph(&["install", "--with", "codex"]).exits(0);
    world
}

fn exec(world: &World, typed: &str) -> Ran {
    let arguments = [
        "exec",
        "--dangerously-bypass-hook-trust",
        "-s",
        "workspace-write",
        typed,
    ];
    world.spawn("codex", &arguments).wait()
}

/// Codex on a terminal, once its user has trusted the hooks.
fn trusting(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world, "codex", &[]);
    terminal.shows("Hooks need review");
    eventually("the choice to trust", || {
        terminal.press("\x1b[B");
        within(std::time::Duration::from_secs(2), || {
            terminal.screen().contains("› 2. Trust all")
        })
    });
    terminal.press("\r");
    terminal.shows("Ask Codex");
    terminal
}

fn send(terminal: &mut Terminal, line: &str) {
    terminal.press(&format!("\x1b[200~{line} \x1b[201~"));
    terminal.shows(line);
    terminal.press("\r");
}

#[test]
fn a_false_claim_is_sent_back_and_a_true_one_ends_the_loop() {
    let world = installed();
    let copied = "&lt;promise&gt;DONE&lt;/promise&gt;";
    world
        .model
        .replies([say(DONE), bash("touch built"), say(copied)]);
    exec(
        &world,
        "$ralph-loop Build it --verify 'test -f built' --completion-promise DONE",
    )
    .exits(0);
    world.is("done", 2);
    let turns = world.model.turns();
    has(&turns[0].text(), DONE);
    has(&turns[1].news(), "test -f built");
    assert_eq!(world.status()["tokens"], 3300);
}

#[test]
fn past_a_limit_no_tool_runs() {
    let world = installed();
    world.model.replies([
        bash("touch a"),
        bash("touch b"),
        bash("touch c"),
        say("Fine."),
    ]);
    exec(&world, "$ralph-loop Work --max-tokens 2000").exits(0);
    assert_eq!(
        ["a", "b", "c"].map(|file| world.exists(file)),
        [true, false, false]
    );
    has(&world.model.turns()[2].news(), "end your turn now");
    has(world.status()["reason"].as_str().unwrap(), "token");
}

#[test]
fn a_codex_that_also_has_the_plugin_runs_one_loop() {
    let world = installed();
    copy_plugin(&world.plugin());
    world.write("../the plugin/plugin/keep", "");
    fs::copy(binary(), world.plugin().join("plugin/ralph")).unwrap();
    world
        .sh("codex plugin marketplace add '../the plugin' && codex plugin add ralph@ralph")
        .exits(0);
    world.model.replies([say("Not yet."), say(DONE)]);
    exec(&world, "$ralph-loop Work --completion-promise DONE").exits(0);
    world.is("done", 2);
    assert_eq!(world.model.count(), 2);
}

#[test]
fn trust_outlives_an_upgrade_and_an_api_error_ends_the_loop() {
    let world = installed();
    has(&world.ralph(&["doctor"]).exits(1), "not trusted");
    let mut terminal = trusting(&world);
    world
        .model
        .replies([Codex::error(400, "invalid_request_error", "No such model")]);
    send(&mut terminal, "$ralph-loop Work --completion-promise DONE");
    eventually("the failure", || world.status()["state"] == "failed");
    has(&world.is("failed", 1), "No such model");
    send(&mut terminal, "$ralph-status");
    terminal.shows("ralph status");
    drop(terminal);

    fs::remove_file(world.root.join("state/codex/ralph")).unwrap();
    has(
        &world.ralph(&["install", "--with", "codex"]).exits(0),
        "trusted them before",
    );
    lacks(&world.ralph(&["doctor"]).exits(0), "FIX");
    world.model.script(|_| say(DONE));
    world
        .spawn("codex", &["exec", "$ralph-resume"])
        .wait()
        .exits(0);
    world.is("done", 1);
}

#[test]
fn esc_ends_a_check_and_the_loop_can_be_resumed() {
    let world = installed();
    world.script(
        "check",
        "[ -f slow ] || exit 1\n[ -f pid ] && exit 0\necho $$ >pid\nexec sleep 600",
    );
    let mut terminal = trusting(&world);
    world
        .model
        .replies([bash("touch slow"), say(DONE), say(DONE)]);
    send(
        &mut terminal,
        "$ralph-loop Work --verify ./check --completion-promise DONE",
    );
    world.await_file("pid");
    terminal.press("\x1b");
    terminal.shows(&format!("$ralph-resume {}", world.id()));
    world.is("interrupted", 1);
    eventually("the end of the check", || !world.alive("pid"));
    send(&mut terminal, "$ralph-resume --max-iterations 9");
    eventually("the end of the loop", || world.status()["state"] == "done");
}

#[test]
fn a_subagent_costs_tokens_and_no_iteration() {
    let world = installed();
    delegate_then_claim(&world);
    exec(&world, "$ralph-loop Work --completion-promise DONE").exits(0);
    world.is("done", 1);
    assert_eq!(world.status()["tokens"], 4400);
}

#[test]
fn a_plan_is_drafted_run_and_reported_from_the_session() {
    let world = installed();
    let plan = "- [ ] T1 Add refunds (verify: test -f refunds)\n";
    world.model.replies([
        say("<plan>\n- [ ] T1 Add refunds\n</plan>"),
        say(&format!("&lt;plan&gt;\n{plan}&lt;/plan&gt;")),
        bash("touch refunds"),
        say(DONE),
    ]);
    let mut terminal = trusting(&world);
    send(&mut terminal, "$ralph-plan Add refunds");
    terminal.shows("$ralph-loop --plan TODO.md");
    has(&world.model.turns()[1].news(), "has no check");
    assert_eq!(world.drafted("TODO.md"), plan);

    send(&mut terminal, "$ralph-run --plan TODO.md");
    terminal.shows("claude is not on the PATH");
    send(&mut terminal, "$ralph-run --plan TODO.md --with codex");
    terminal.shows("It outlives this session");
    eventually("the end of the run", || world.status()["state"] == "done");

    send(&mut terminal, "$ralph-report");
    terminal.shows(&format!("ralph {}: done, proven", world.id()));
    assert_eq!(world.model.count(), 4);
}
