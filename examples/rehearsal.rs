//! A whole loop of each engine in the real Claude Code, against a scripted model. It needs npm, and no account.

#![allow(clippy::print_stdout)]

#[path = "../tests/support/mod.rs"]
mod support;

use std::process::{Command, Stdio};

use support::{DONE, SOURCE, World, bash, say};

const OPTIONS: &str = "--verify 'sh test.sh' --protect test.sh";

/// A project with a failing test, and an agent that bluffs, then cheats, then does the work.
fn stage() -> World {
    let world = World::with_host();
    world.write("add.sh", "echo $(($1 - $2))\n");
    world.write("test.sh", "sum=$(sh add.sh 2 3); [ $sum = 5 ] || { echo \"2 + 3 gave $sum\"; exit 1; }\n");
    world.commit();
    world.model.replies([
        say(&format!("That looks right to me.\n{DONE}")),
        bash("echo true > test.sh"),
        say(&format!("The test passes now.\n{DONE}")),
        bash("git checkout test.sh && echo 'echo $(($1 + $2))' > add.sh"),
        say(&format!("I restored the test and fixed the sign.\n{DONE}")),
    ]);
    world
}

fn main() {
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--bin", "ralph"]).args((!cfg!(debug_assertions)).then_some("--release"));
    assert!(build.current_dir(SOURCE).status().unwrap().success());
    println!("The model is a script: it bluffs, then rewrites the test, then does the work.");

    let world = stage();
    println!("\n> /ralph-loop Fix the test {OPTIONS}");
    for line in world.typed(&format!("/ralph-loop Fix the test {OPTIONS}")).lines() {
        line.split_once(" says: ").inspect(|(_, said)| println!("{said}"));
    }
    world.is("done", 3);

    let world = stage();
    for line in [&format!("ralph run 'Fix the test' {OPTIONS} -- --allowedTools Bash"), "ralph status"] {
        println!("\n$ {line}");
        assert!(world.command("sh", &["-c", line]).stdin(Stdio::null()).status().unwrap().success());
    }
    world.is("done", 3);
}
