//! A whole loop of each engine in the real Claude Code, against a scripted model. It needs npm, and no account.

#![allow(clippy::print_stdout)]

#[path = "../tests/support/mod.rs"]
mod support;

use std::process::{Command, Stdio};

use support::SOURCE;
use support::rehearsal::{OPTIONS, stage};

fn main() {
    let mut build = Command::new(env!("CARGO"));
    build
        .args(["build", "--quiet", "--bin", "ralph"])
        .args((!cfg!(debug_assertions)).then_some("--release"));
    assert!(build.current_dir(SOURCE).status().unwrap().success());
    println!("The model is a script: it bluffs, then rewrites the test, then does the work.");

    let world = stage();
    println!("\n> /ralph-loop Fix the test {OPTIONS}");
    for line in world
        .typed(&format!("/ralph-loop Fix the test {OPTIONS}"))
        .lines()
    {
        line.split_once(" says: ")
            .inspect(|(_, said)| println!("{said}"));
    }
    world.is("done", 3);

    let world = stage();
    for line in [
        &format!("ralph run 'Fix the test' {OPTIONS} -- --allowedTools Bash"),
        "ralph status",
    ] {
        println!("\n$ {line}");
        assert!(
            world
                .command("sh", &["-c", line])
                .stdin(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
    }
    world.is("done", 3);
}
