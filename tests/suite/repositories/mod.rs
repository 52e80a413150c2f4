//! `ralph run` in repositories as people really have them, with agents that do as they please.

mod branches;
mod carried_files;
mod commit_hooks;
mod crashes;
mod ignored_source;
mod jobs;
mod machine_failures;
mod private_files;
mod submodules;

use crate::backlog::{MEET, backlog, branch, calls, prompt, run, tasks, verdicts};
use crate::support::*;

/// The options for a backlog in place, on its own branch, and with jobs.
const MODES: [&str; 3] = ["", "--worktree", "--jobs 2"];
const OWN_BRANCH: [&str; 2] = ["--worktree", "--jobs 2"];

const BLOCKED: &str = "exec echo '<promise>BLOCKED</promise> There is no key.'";

/// An agent's script that does one thing in the first iteration and another in the later ones.
fn first_then(first: &str, later: &str) -> String {
    format!("if [ $RALPH_ITERATION = 1 ]; then\n{first}\nelse\n{later}\nfi")
}

/// A file at the tip of the run's branch.
#[track_caller]
fn landed(world: &World, file: &str) -> String {
    world.git(&["show", &format!("{}:{file}", branch(world))])
}

/// Every path that any commit of the run's branch holds.
fn ever_committed(world: &World) -> String {
    world.git(&["log", "--name-only", "--format=", &branch(world)])
}

/// The changes in all that ralph has saved under its refs.
fn saved(world: &World) -> String {
    world.git(&["log", "--patch", "-m", "--glob=refs/ralph/*"])
}

/// Checks that a file with this line is still on disk, in a folder that the journal names.
#[track_caller]
fn is_kept(world: &World, line: &str) {
    let root = world.root.display().to_string();
    let found = world.sh(&format!("grep -rlx '{line}' {root}")).exits(0);
    let notices = serde_json::json!(world.journal("notice")).to_string();
    let mut words = notices.split([' ', '"', ',']);
    let named = words.any(|word| word.starts_with(&root) && found.contains(word));
    assert!(named, "no notice leads to {found}: {notices}");
}

fn ignore(world: &World, patterns: &str) {
    world.write(".gitignore", patterns);
    world.commit();
}
