//! Failures that are the machine's, which no task pays for.

use crate::backlog::{MEET, backlog, calls, run, tasks};
use crate::support::*;

/// A short time limit for checks shortens the waits too.
const CHECK: &str = "--verify database --verify-timeout 2s";

fn with_a_database(check: &str) -> World {
    let world = backlog(&tasks(3), "touch $T; [ $T != T2 ] || touch $HOME/down");
    world.script("../bin/database", check);
    world
}

#[test]
fn a_check_that_fails_without_the_work_too_stops_the_run_once_and_blocks_nothing() {
    let world = with_a_database("[ ! -e $HOME/down ] || { echo connection refused; exit 1; }");
    has(&run(&world, CHECK).exits(7), "connection refused");
    lacks(&world.read("plan.md"), "BLOCKED");
    world.sh("rm $HOME/down").exits(0);
    world.ralph(&["resume"]).exits(0);
    assert_eq!(calls(&world), "T1, T2, T3");
}

#[test]
fn an_outage_that_passes_during_the_wait_costs_nothing() {
    let world = with_a_database(
        "[ -e $HOME/down ] || exit 0; echo . >> $HOME/down; \
         [ $(wc -l < $HOME/down) -gt 2 ] || { echo connection refused; exit 1; }",
    );
    run(&world, CHECK).exits(0);
    assert_eq!(calls(&world), "T1, T2, T3");
}

#[test]
fn a_check_that_only_the_work_breaks_is_the_tasks_fault() {
    let world = with_a_database("[ ! -e T2 ]");
    run(&world, &format!("{CHECK} --attempts 1")).exits(3);
    has(&world.read("plan.md"), "T2 Do it - BLOCKED");
}

/// Puts a git before the real one that fails for one command while `$HOME/broken` is there.
fn break_git(world: &World, command: &str) {
    let real = world.sh("command -v git").exits(0);
    let script = format!(
        "case \" $* \" in *' {command} '*) \
         [ ! -e $HOME/broken ] || {{ echo 'fatal: out of memory' >&2; exit 128; }};; esac\n\
         exec {} \"$@\"",
        real.trim()
    );
    world.script("../bin/git", &script);
    world.write("../home/broken", "");
}

#[test]
fn a_merge_that_git_fails_to_make_is_no_conflict_and_pays_no_further_agent() {
    let edit = sed_in_place("s/$T/done/", "list");
    let world = backlog(&tasks(2), &format!("{MEET}; {edit}").replace('\'', "\""));
    world.write("list", "T1\n.\n.\n.\nT2\n");
    world.commit();
    break_git(&world, "merge-tree");
    has(&run(&world, "--jobs 2").exits(7), "out of memory");
    world.sh("rm $HOME/broken").exits(0);
    world.ralph(&["resume"]).exits(0);
    assert_eq!(world.read("../home/calls").lines().count(), 2);
}

#[test]
fn a_question_that_git_fails_to_answer_does_not_read_as_no() {
    let world = backlog(&tasks(1), "touch $T");
    run(&world, "--worktree").exits(0);
    let before = world.git(&["rev-parse", "HEAD"]);
    break_git(&world, "--is-ancestor");
    has(&world.ralph(&["merge"]).exits(1), "out of memory");
    assert_eq!(world.git(&["rev-parse", "HEAD"]), before);
}
