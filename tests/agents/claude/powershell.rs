//! The real Claude Code with PowerShell, which is its only shell on Windows without Git Bash.

use std::fs;

use serde_json::json;

use crate::support::*;

/// A name that either shell, or the host, might misread.
const AWKWARD: &str = "O'Brien & Zoë, $1";

fn installed() -> World {
    installed_in(AWKWARD)
}

fn installed_in(folder: &str) -> World {
    let mut world = World::with_host().with_powershell();
    let state = world.root.join(folder);
    world
        .env
        .insert("RALPH_HOME", state.to_str().unwrap().into());
    world.ralph(&["install"]).exits(0);
    world
}

/// On Linux the host takes PowerShell for a `!` line only if the file asks for it.
fn as_without_bash(world: &World) {
    let commands = world.root.join(AWKWARD).join("plugin/commands");
    for entry in fs::read_dir(commands).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, text.replacen("---\n", "---\nshell: powershell\n", 1)).unwrap();
    }
}

fn typed(world: &World, line: &str, options: &[&str]) -> String {
    shown(world.command("claude", options), line)
}

/// The agent tries these commands in turn. `npm` only notes how it was called.
fn trying(commands: &'static [&'static str]) -> World {
    let world = World::with_host().with_powershell();
    world.script("../bin/npm", r#"echo "npm $*" >> "$HOME/ran""#);
    world
        .model
        .script(move |turn| match commands.get(turn.step()) {
            Some(command) => tool("PowerShell", json!({"command": command})),
            None => say(DONE),
        });
    world
}

fn run(world: &World, options: &str) -> String {
    let line = format!("ralph run go --completion-promise DONE --permissions edits {options}");
    world.sh(&line).exits(0)
}

#[test]
fn a_loop_starts_and_resumes_where_the_shell_is_powershell() {
    let world = installed();
    as_without_bash(&world);
    // This would stop a `!` line that still went to Bash.
    let no_bash = ["--disallowedTools", "Bash"];
    world.model.replies([say("Hm.")]);
    let start = "/ralph-loop go --completion-promise DONE --max-iterations 1";
    typed(&world, start, &no_bash);
    has(&world.model.turns()[0].text(), "is running.");
    world.model.replies([say(DONE)]);
    let resume = format!("/ralph-resume {} --max-iterations 3", world.id());
    has(&typed(&world, &resume, &no_bash), "done at iteration 2");
}

#[test]
fn the_same_files_start_a_loop_where_there_is_a_bash_too() {
    let world = installed();
    world.model.replies([say(DONE)]);
    let shown = typed(&world, "/ralph-loop go --completion-promise DONE", &[]);
    has(&shown, "done at iteration 1");
    has(&world.model.turns()[0].text(), "is running.");
}

#[test]
fn a_loop_starts_from_a_folder_that_no_rule_can_name() {
    let world = installed_in("Zoë (at work)");
    world.model.replies([say(DONE)]);
    let shown = typed(&world, "/ralph-loop go --completion-promise DONE", &[]);
    has(&shown, "done at iteration 1");
}

#[test]
fn with_hooks_off_powershell_starts_no_work() {
    let world = installed();
    as_without_bash(&world);
    let off = ["--settings", r#"{"disableAllHooks": true}"#];
    has(&typed(&world, "/ralph-loop go", &off), "hook did not run");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn a_check_may_be_run_in_powershell_and_nothing_else_of_its_program() {
    let world = trying(&[
        "npm test -- --grep refund 2>&1 | Select-Object -Last 5",
        "npm publish",
    ]);
    run(&world, "--verify 'npm test'");
    let ran = world.read("../home/ran");
    has(&ran, "npm test -- --grep refund\n");
    lacks(&ran, "publish");
}

#[test]
fn the_hint_after_a_denial_in_powershell_lifts_it() {
    for (commands, expected) in [
        (
            &["npm run lint | Select-Object -Last 5"],
            "--allow 'npm run *'",
        ),
        (&["cd .; npm run lint"], "-- --allowedTools PowerShell"),
    ] {
        let world = trying(commands);
        let shown = run(&world, "");
        let hint = shown.lines().find_map(|line| line.split_once("add: "));
        assert_eq!(hint.unwrap().1, expected);
        assert_eq!(world.read("../home/ran"), "");
        run(&world, expected);
        assert_eq!(world.read("../home/ran"), "npm run lint\n");
    }
}
