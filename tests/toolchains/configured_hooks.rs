//! Hooks that git's settings name in place of a file, with a git that is new enough for them.

use std::path::Path;

use crate::support::*;

fn with_hook(event: &str, command: &str) -> World {
    let git = Path::new(SOURCE).join("target/new-git/bin/git");
    assert!(git.exists(), "a new git is needed; .ci/run installs it");
    let world = World::new();
    world.script("../bin/git", &format!("exec '{}' \"$@\"", git.display()));
    world.git(&["config", "hook.mine.event", event]);
    world.git(&["config", "hook.mine.command", command]);
    world
}

#[test]
fn unfinished_work_is_saved_past_such_a_hook() {
    let world = with_hook("pre-commit", "false");
    world
        .sh("ralph run Go --worktree --max-iterations 1 --agent 'touch half'")
        .exits(4);
    world.git(&["cat-file", "-e", &format!("ralph/{}:half", world.id())]);
}

#[test]
fn such_a_hook_runs_in_a_worktree_and_is_not_pointed_at_the_persons_repository() {
    let world = with_hook("pre-commit", "echo \"ran$GIT_DIR\" > ~/hook");
    let agent = format!("touch made; echo '{DONE}'");
    world
        .ralph(&[
            "run",
            "Go",
            "--worktree",
            "--verify",
            "true",
            "--agent",
            &agent,
        ])
        .exits(0);
    assert_eq!(world.read("../home/hook"), "ran\n");
}
