//! The tutorial, typed into a terminal from its first block to its last.

mod script;

use super::{picture, transcript};
use crate::support::page::Page;
use crate::support::*;

const PAGE: &str = "docs/tutorial.md";

/// Someone in their home folder, with ralph, Claude Code and a name for git.
fn newcomer() -> World {
    let mut world = World::with_host();
    world.project = world.env["HOME"].clone().into();
    world.env.remove("RALPH_HOME");
    world.env.insert("PAGER", "cat".into());
    world.model.script(script::reply);
    world
}

/// Ends the detached run if the test fails while it is live.
struct Reader(World);

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.ralph(&["cancel", "--all"]);
    }
}

/// Looks at the run while the model holds back a reply, and then lets the night pass.
fn watch(world: &World, command: &str) {
    eventually("the model holds back its reply", || {
        world.model.turns().iter().any(script::is_held_back)
    });
    eventually("ralph has heard of the last tool call", || {
        world.status()["jobs"][0]["activity"] == "Bash python3 -m unittest"
    });
    let mut terminal = Terminal::sized(world, "/bin/sh", &["-c", command], picture::WINDOW);
    // The first frame is drawn from top to bottom, and this is its last line.
    terminal.shows("↑↓ task");
    picture::compare(&terminal, "docs/watch.svg");
    terminal.press("q");
    assert_eq!(terminal.exit_code(), 0);
    world.model.release(script::held_back());
    eventually("the run has ended", || world.status()["state"] == "blocked");
}

#[test]
fn the_tutorial_goes_as_it_is_shown() {
    let mut reader = Reader(newcomer());
    let world = &mut reader.0;
    for block in Page::read(PAGE).blocks() {
        match block.language.as_str() {
            "sh" if block.code.starts_with("ralph watch") => watch(world, &block.code),
            "sh" => assert_eq!(transcript::type_in(world, &block.code), ""),
            "console" => transcript::replay(world, &block),
            other => panic!("nothing runs the {other} block under {}", block.heading),
        }
    }
    assert_eq!(world.status()["proof"], "proven");
    assert_eq!(world.git(&["branch", "--show-current"]), "main");
    lacks(&world.read("TODO.md"), "[ ]");
    assert!(world.exists("receipt.py"));
}
