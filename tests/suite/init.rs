//! `ralph init` in a project that has no toolchain to try.

use crate::support::*;

fn init(world: &World) -> String {
    world.ralph(&["init"]).exits(0)
}

#[test]
fn an_empty_folder_is_told_what_it_lacks() {
    let world = World::new();
    let shown = world.sh("mkdir ../new && cd ../new && ralph init").exits(0);
    has(&shown, "hint: add your test command");
    has(&shown, "hint: run `git init`");
    has(&shown, "claude is not on the PATH");
}

#[test]
fn with_a_plan_the_next_step_is_the_run() {
    let world = World::new();
    world.write("TODO.md", "- [ ] Work\n");
    assert!(init(&world).ends_with("\nNext: ralph run\n"));
}

#[test]
fn notes_under_the_plans_name_send_the_draft_elsewhere() {
    let world = World::new();
    world.write("TODO.md", "Some day, refunds.\n");
    has(&init(&world), "ralph draft 'YOUR IDEA' --out PLAN.md");
}
