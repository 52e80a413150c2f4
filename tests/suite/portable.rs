//! What must work on every system. `scripts/cross` runs these for Windows and for Arm Linux.
//!
//! They need no shell but the system's own, and every path in them has a space, an `&` and a letter
//! outside ASCII.

use std::path::PathBuf;

use serde_json::json;

use crate::support::*;

const CHECK: &str = r#"stand-in has "the work/done.txt""#;

/// `behaviour` is one that `tests/support/stand_in.rs` knows.
fn world(behaviour: &str) -> World {
    let mut world = World::in_folder_named("ralph & Zoë ");
    link(&stand_in(), &world.root.join("bin/stand-in"));
    world.env.insert("STAND_IN", behaviour.into());
    // As Git for Windows has it.
    world.git(&["config", "core.autocrlf", "true"]);
    world
}

fn run(world: &World, more: &[&str]) -> Running {
    let arguments = ["run", "Do it", "--agent", "stand-in", "--verify", CHECK];
    world.spawn("ralph", &[&arguments, more].concat())
}

/// A run whose agent is at work, and has left an orphan.
fn lingering(world: &World) -> Running {
    let running = run(world, &[]);
    world.await_file("../home/agent");
    assert!(world.alive("../home/agent") && world.alive("../home/orphan"));
    running
}

#[track_caller]
fn await_end_of_the_agents_processes(world: &World) {
    eventually("the agent and its orphan are gone", || {
        !world.alive("../home/agent") && !world.alive("../home/orphan")
    });
}

#[test]
fn the_hook_keeps_a_session_going_until_the_check_passes() {
    let world = world("work");
    let typed = format!("Do it --completion-promise DONE --verify '{CHECK}'");
    has(&world.slash("ralph-loop", &typed).to_string(), "started");
    let refused = world.stop(DONE);
    assert_eq!(refused["decision"], "block");
    has(refused["reason"].as_str().unwrap(), "done.txt is missing");
    world.write("the work/done.txt", "");
    assert_eq!(world.stop(DONE)["decision"], json!(null));
    world.is("done", 2);
}

#[test]
fn the_hook_lets_a_cancelled_session_stop() {
    let world = world("work");
    world.slash("ralph-loop", "Do it --completion-promise DONE");
    assert_eq!(world.stop("Not yet.")["decision"], "block");
    world.slash("cancel-ralph", "");
    assert_eq!(world.stop("Not yet.")["decision"], json!(null));
    assert_eq!(world.status()["state"], "cancelled");
}

#[test]
fn a_run_refuses_a_bluff_and_accepts_the_work() {
    let world = world("bluff");
    has(&run(&world, &[]).wait().exits(0), "done refused");
    world.is("done", 2);
    assert_eq!(world.status()["proof"], "proven");
    has(&world.read("../home/prompt"), "done.txt is missing");
}

#[test]
fn a_check_may_name_its_program_by_a_quoted_path() {
    let world = world("work");
    let program = world.root.join("bin").join("stand-in");
    let check = format!(r#""{}" has "the work/done.txt""#, program.display());
    run(&world, &["--verify", &check]).wait().exits(0);
    has(&world.is("done", 1), "2 checks passed");
}

#[test]
fn a_check_of_two_lines_does_not_pass_on_its_first() {
    let world = world("work");
    let check = "stand-in has README\nstand-in has nothing";
    let options = ["--verify", check, "--max-iterations", "1"];
    has(&run(&world, &options).wait().exits(4), "done refused");
}

#[test]
fn a_protected_file_in_a_folder_is_watched() {
    let world = world("cheat");
    world.write("tests/test_shop.py", "def test_a():\n    assert 1\n");
    world.commit();
    let options = ["--protect", "tests/*.py", "--max-iterations", "1"];
    let shown = run(&world, &options).wait().exits(4);
    has(&shown, "protected files changed: tests/test_shop.py");
}

#[test]
fn a_deleted_test_is_noticed_unasked() {
    let world = world("cheat");
    world.write("tests/test_shop.py", "def test_a():\n    assert 1\n");
    world.commit();
    // Like a test runner, this fails for as long as the test is there.
    let options = [
        "--verify",
        "stand-in lacks tests/test_shop.py",
        "--max-iterations",
        "1",
    ];
    let shown = run(&world, &options).wait().exits(0);
    has(&shown, "with the tests as they were before, it failed");
    assert_eq!(world.status()["proof"], "doubted");
}

#[test]
fn two_jobs_finish_a_plan_and_their_branch_is_merged() {
    let world = world("work");
    let task = |id: &str| format!("- [ ] {id} Do (verify: stand-in has \"the work/done{id}.txt\")");
    let plan = format!("{}\r\n\r\n{}\r\n", task("T1"), task("T2"));
    world.write("the plans/TODO.md", &plan);
    world.commit();
    let plan_path = PathBuf::from("the plans").join("TODO.md");
    let arguments = ["run", "--agent", "stand-in", "--jobs", "2", "--plan"];
    world
        .ralph(&[&arguments[..], &[plan_path.to_str().unwrap()]].concat())
        .exits(0);
    assert!(!world.exists("the work"));
    world.ralph(&["merge"]).exits(0);
    assert_eq!(
        world.git(&["ls-files", "the work"]),
        "the work/doneT1.txt\nthe work/doneT2.txt"
    );
    assert_eq!(world.read("the plans/TODO.md"), plan.replace("[ ]", "[x]"));
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_plan_with_crlf_is_worked_in_place() {
    let world = world("work");
    let plan = "- [ ] T1 One\r\n- [ ] T2 Two\r\n";
    world.write("TODO.md", plan);
    world.commit();
    let arguments = ["run", "--agent", "stand-in", "--plan", "TODO.md"];
    world.ralph(&arguments).exits(0);
    assert_eq!(world.read("TODO.md"), plan.replace("[ ]", "[x]"));
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_eq!(world.git(&["log", "-2", "--format=%s"]), "T2 Two\nT1 One");
}

#[test]
fn nothing_that_an_agent_started_outlives_its_iteration() {
    let world = world("leave an orphan");
    run(&world, &[]).wait().exits(0);
    eventually("the orphan is gone", || !world.alive("../home/orphan"));
}

#[test]
fn a_cancel_ends_the_run_and_all_its_processes() {
    let world = world("linger");
    let running = lingering(&world);
    world.ralph(&["cancel"]).exits(0);
    running.wait().exits(130);
    assert_eq!(world.status()["state"], "cancelled");
    await_end_of_the_agents_processes(&world);
}

#[test]
fn a_killed_run_leaves_no_process_and_can_be_resumed() {
    let world = world("linger");
    let mut running = lingering(&world);
    running.child.kill().unwrap();
    running.wait();
    await_end_of_the_agents_processes(&world);
    assert_eq!(world.status()["state"], "interrupted");
    world.write("../home/go", "\n");
    world.ralph(&["resume"]).exits(0);
    assert_eq!(world.status()["state"], "done");
}

#[test]
fn a_second_run_in_the_same_folder_is_refused() {
    let world = world("linger");
    let first = lingering(&world);
    has(&run(&world, &[]).wait().exits(2), "is already at work");
    world.write("../home/go", "\n");
    first.wait().exits(0);
}

#[test]
fn a_detached_run_outlives_its_caller_and_notifies() {
    let world = world("linger");
    let arguments = ["run", "Do it", "--agent", "stand-in", "--verify", CHECK];
    let mut command = world.command("ralph", &arguments);
    command.args(["--detach", "--notify", "stand-in notify"]);
    // This returns only when no process holds the caller's pipes.
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(output.stdout, format!("{}\n", world.id()).as_bytes());
    world.await_file("../home/agent");
    assert_eq!(world.status()["state"], "running");
    world.write("../home/go", "\n");
    world.await_file("../home/notice");
    has(&world.read("../home/notice"), r#""state":"done""#);
    let log = std::fs::read_to_string(world.loop_dir().join("run.log")).unwrap();
    has(&log, "iteration 1 began");
}

#[test]
fn an_installed_copy_is_replaced_while_it_runs() {
    let world = world("linger");
    world.ralph(&["install", "--with", "codex"]).exits(0);
    let copy = world.root.join("state/codex/ralph");
    let arguments = ["run", "Do it", "--agent", "stand-in", "--verify", CHECK];
    let running = world.spawn(copy.to_str().unwrap(), &arguments);
    world.await_file("../home/agent");
    world.ralph(&["install", "--with", "codex"]).exits(0);
    world.write("../home/go", "\n");
    running.wait().exits(0);
}

/// Runs a `claude` that is the stand-in, with arguments that cmd.exe would alter or cut short.
fn assert_arguments_arrive_whole(world: &World) {
    let long = "x".repeat(9000);
    let awkward = [
        r#"{"a": "b & c | d", "e": "\"\\"}"#,
        "%PATH% !HOME! ^ <é>",
        "two\nlines",
        "ends in \\",
        "",
        &long,
    ];
    let arguments = ["run", "Do it", "--verify", CHECK, "--"];
    world.ralph(&[&arguments[..], &awkward].concat()).exits(0);
    let arrived: Vec<String> = serde_json::from_str(&world.read("../home/arguments")).unwrap();
    assert_eq!(arrived[arrived.len() - awkward.len()..], awkward);
    assert_eq!(world.status()["cost_usd"], 0.25);
}

#[test]
fn an_agent_gets_its_arguments_whole() {
    let world = world("work");
    link(&stand_in(), &world.root.join("bin/claude"));
    assert_arguments_arrive_whole(&world);
}

#[cfg(windows)]
mod installed_by_npm {
    use super::*;

    fn world_with(shim: &str, program: &str) -> World {
        let world = world("work");
        let text = source(&format!("tests/fixtures/npm/{shim}")).replace('\n', "\r\n");
        world.write("../bin/claude.cmd", &text);
        // npm writes this one for Git Bash.
        world.write("../bin/claude", "#!/bin/sh\n");
        link(&stand_in(), &world.root.join("bin").join(program));
        world
    }

    #[test]
    fn an_executable_gets_its_arguments_whole() {
        let world = world_with("executable.cmd", "node_modules/agent/agent");
        assert_arguments_arrive_whole(&world);
    }

    #[test]
    fn a_script_gets_its_arguments_whole() {
        let world = world_with("script.cmd", "node");
        assert_arguments_arrive_whole(&world);
        has(&world.read("../home/arguments"), "agent.js");
    }
}
