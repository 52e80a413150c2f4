//! `ralph init` in a project that has no toolchain to try.

use crate::support::*;

fn init(world: &World) -> String {
    world.ralph(&["init"]).exits(0)
}

#[test]
fn an_empty_folder_is_ready_for_a_run_afterwards() {
    let world = World::new();
    let shown = world.sh("mkdir ../new && cd ../new && ralph init").exits(0);
    lacks(&shown, "hint:");
    let run = format!("ralph run Go --worktree --verify true --agent \"echo '{DONE}'\"");
    world.sh(&format!("cd ../new && {run}")).exits(0);
}

#[test]
fn a_folder_with_files_is_told_what_it_lacks() {
    let world = World::new();
    world.write("../new/notes.txt", "");
    let shown = world.sh("cd ../new && ralph init").exits(0);
    has(&shown, "hint: add your test command");
    has(&shown, "hint: run `git init`");
    has(&shown, "claude is not on the PATH");
}

#[test]
fn a_repository_of_another_user_gets_gits_own_way_out() {
    let mut world = World::new();
    world
        .env
        .insert("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1".into());
    world.ralph(&["init"]).exits(2);
    world.write("TODO.md", "- [ ] Work\n");
    let run = format!("ralph run --plan TODO.md --verify true --agent \"touch a; echo '{DONE}'\"");
    let shown = world.sh(&run).exits(2);
    let (_, way_out) = shown.split_once("if you do: ").expect(&shown);
    world.sh(way_out).exits(0);
    world.sh(&run).exits(0);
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
