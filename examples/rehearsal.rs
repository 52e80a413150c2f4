//! Whole loops of each engine in the real Claude Code, against a scripted model. It needs npm, and no account.

#![allow(clippy::print_stdout)]

#[path = "../tests/support/mod.rs"]
mod support;

use std::process::{Command, Stdio};

use support::rehearsal::{OPTIONS, UNPROTECTED_OPTIONS, stage, stage_unprotected};
use support::{SOURCE, World};

fn main() {
    let mut build = Command::new(env!("CARGO"));
    build
        .args(["build", "--quiet", "--bin", "ralph"])
        .args((!cfg!(debug_assertions)).then_some("--release"));
    assert!(build.current_dir(SOURCE).status().unwrap().success());

    println!("The model is a script: it bluffs, then rewrites the test, then does the work.");
    in_a_session(&stage(), OPTIONS, 3);
    in_a_run(&stage(), OPTIONS, 3);

    println!("\nNow nothing is protected. It weakens the test, is sent back, and does the work.");
    in_a_session(&stage_unprotected(), UNPROTECTED_OPTIONS, 2);
    in_a_run(&stage_unprotected(), UNPROTECTED_OPTIONS, 2);
}

fn in_a_session(world: &World, options: &str, iterations: u32) {
    let typed = format!("/ralph-loop Fix the test {options}");
    println!("\n> {typed}");
    for line in world.typed(&typed).lines() {
        if let Some((_, said)) = line.split_once(" says: ") {
            println!("{said}");
        }
    }
    world.is("done", iterations);
}

fn in_a_run(world: &World, options: &str, iterations: u32) {
    let run = format!("ralph run 'Fix the test' {options} -- --allowedTools Bash");
    for line in [&run, "ralph status"] {
        println!("\n$ {line}");
        let mut shell = world.command("sh", &["-c", line]);
        assert!(shell.stdin(Stdio::null()).status().unwrap().success());
    }
    world.is("done", iterations);
}
