//! `--detach`, keeping the machine awake, and hints where ralph is not on the PATH.

use std::fs;

use clap::CommandFactory;

use crate::support::*;

/// Waits for the file `go`, or for the test's folder to be removed.
const AGENT: &str = "cat >../prompt; \
    while [ -d \"$HOME\" ] && [ ! -e ../go ]; do sleep 0.05; done; \
    echo '<promise>DONE</promise>'";
const RUN: &str = "ralph run --agent ../agent --completion-promise DONE";

fn world() -> World {
    let world = World::new();
    world.script("../agent", AGENT);
    world
}

fn finish(world: &World) {
    world.write("../go", "");
    eventually("the run is done", || world.status()["state"] == "done");
}

fn inhibitor(world: &World, body: &str) {
    for name in ["../bin/systemd-inhibit", "../bin/caffeinate"] {
        fs::remove_file(world.project.join(name)).unwrap();
        world.script(name, body);
    }
}

#[test]
fn a_detached_run_takes_a_piped_prompt_and_holds_no_pipe_of_its_caller() {
    let world = world();
    let ran = world.sh(&format!("echo Mend the roof | {RUN} --detach 7>&1 | cat"));
    let id = world.id();
    assert_eq!(ran.out, format!("{id}\n"));
    has(&ran.err, &format!("To watch it: ralph watch {id}"));
    lacks(&ran.err, "asleep");
    assert_eq!(world.status()["state"], "running");
    finish(&world);
    has(&world.read("../prompt"), "Mend the roof");
    let log = world.loop_dir().join("run.log");
    eventually("the ending is in the log", || {
        fs::read_to_string(&log)
            .unwrap()
            .contains("done at iteration 1")
    });
}

#[test]
fn a_detached_run_survives_a_hang_up() {
    let world = world();
    world.script(
        "../bin/shell",
        &format!("{RUN} go --detach; echo $$ >../shell; exec sleep 600"),
    );
    let mut terminal = Terminal::open(&world, "shell", &[]);
    world.await_file("../shell");
    // The end of a session's leader hangs up on all that is in the terminal's foreground.
    world.sh("kill -HUP $(cat ../shell)").exits(0);
    terminal.exit_code();
    drop(terminal);
    finish(&world);
}

#[test]
fn a_refusal_of_the_start_reaches_the_caller() {
    let world = world();
    has(
        &world.sh(&format!("{RUN} --detach")).exits(2),
        "there is no prompt",
    );
    has(
        &world
            .sh(&format!("RALPH_LOOP_ID=a {RUN} go --detach"))
            .exits(2),
        "an agent's shell",
    );
    world.sh(&format!("{RUN} go --detach")).exits(0);
    let second = world.sh(&format!("{RUN} again --detach"));
    assert_eq!(second.out, "");
    has(&second.exits(2), "is already at work");
    finish(&world);
}

#[test]
fn a_run_without_its_agent_is_not_said_to_have_started() {
    let world = World::new();
    let missing = "claude is not on the PATH";
    has(&world.sh("ralph run go --detach").exits(2), missing);
    assert!(world.status().is_null());

    world.sh("ralph run go").exits(7);
    for again in ["ralph resume --detach", "ralph run go --continue --detach"] {
        has(&world.sh(again).exits(2), missing);
    }
}

#[test]
fn resume_and_continue_detach_too() {
    for again in [
        "ralph resume --max-iterations 5".into(),
        format!("{RUN} --plan TODO.md --continue"),
    ] {
        let world = world();
        world.write("TODO.md", "- [ ] Mend the roof\n");
        world.commit();
        world.script("../agent", "echo Hm.");
        world
            .sh(&format!("{RUN} --plan TODO.md --max-iterations 1"))
            .exits(4);
        let id = world.id();
        world.script("../agent", &format!("touch roof; {AGENT}"));
        assert_eq!(
            world.sh(&format!("{again} --detach")).out,
            format!("{id}\n")
        );
        assert_eq!(world.status()["state"], "running");
        finish(&world);
    }
}

#[test]
fn the_machine_is_kept_awake_until_the_run_is_killed() {
    let world = world();
    inhibitor(&world, "echo $$ >../inhibitor; exec cat");
    let run = world.spawn("ralph", &["run", "go", "--agent", "../agent"]);
    eventually("the agent works", || world.exists("../prompt"));
    assert!(world.alive("../inhibitor"));
    run.signal("KILL");
    eventually("the machine may sleep", || !world.alive("../inhibitor"));
}

#[test]
fn a_run_says_so_if_the_machine_may_sleep() {
    let world = world();
    inhibitor(&world, "exit 1");
    world.write("../go", "");
    has(
        &world.sh(&format!("{RUN} go")).exits(0),
        "This machine may fall asleep during the run: ",
    );
}

#[test]
fn off_the_path_hints_can_be_pasted_and_the_agents_words_stay() {
    let world = world();
    world.script("../agent", "echo 'To go on: ralph resume'");
    fs::remove_file(world.root.join("bin/ralph")).unwrap();
    let ralph = |line: &str| world.sh(&format!("'{}' {line}", binary().display()));
    let said =
        ralph("run go --agent ../agent --completion-promise DONE --max-iterations 1").exits(4);
    has(&said, "| To go on: ralph resume\n");
    let hint = said
        .split("higher limit: ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap();
    has(&ralph("status").exits(0), hint);
    has(&ralph("report").exits(0), hint);
    assert_eq!(ralph("status --json").json()[0]["resume"], hint);
    has(&world.sh(hint).exits(4), "resumed");
}

#[test]
fn a_hint_can_name_any_subcommand() {
    let source = source("src/hint.rs");
    let list = source.split("SUBCOMMANDS").nth(1).unwrap();
    let words: Vec<_> = list.split(';').next().unwrap().split([' ', '"']).collect();
    for command in ralph::cli::RalphCommand::command().get_subcommands() {
        assert!(
            words.contains(&command.get_name()),
            "{}",
            command.get_name()
        );
    }
}
