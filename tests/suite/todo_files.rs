//! A prompt that names a file with boxes, in a loop without a plan.

use crate::support::*;

const DONE: &str = "<promise>DONE</promise>";

fn started(list: &str) -> World {
    let world = World::new();
    world.write("TODO.md", list);
    let typed = "\"Go through TODO.md, and check off every step.\" --completion-promise DONE";
    let opening = world.slash("ralph-loop", typed)["systemMessage"].to_string();
    has(&opening, "--plan TODO.md");
    world
}

#[test]
fn a_claim_with_open_boxes_is_sent_back_once_and_they_are_counted() {
    let world = started("- [ ] Cart\n- [ ] Till\n- [ ] Receipt\n");
    world.write("TODO.md", "- [x] Cart\n- [ ] Till\n- [ ] Receipt\n");
    has(&world.stop(DONE)["reason"].to_string(), "Till; Receipt");
    world.stop(DONE);
    has(&world.is("done", 2), "2 boxes of TODO.md are open");
    assert_eq!(world.status()["proof"], "claimed");
}

#[test]
fn it_is_a_doubt_if_no_box_was_ticked() {
    let world = started("- [ ] Cart\n");
    world.stop(DONE);
    world.stop(DONE);
    assert_eq!(world.status()["proof"], "doubted");
    has(&world.status()["doubts"].to_string(), "no box of TODO.md");
}

#[test]
fn the_loop_pauses_at_a_hard_stop_until_it_is_resumed() {
    let world = started("- [ ] Cart\n- [ ] HARD STOP: look\n- [ ] Till\n");
    world.write("TODO.md", "- [x] Cart\n- [ ] HARD STOP: look\n- [ ] Till\n");
    world.stop("The cart is there.");
    world.is("paused", 1);
    world.slash("ralph-resume", "");
    world.write("TODO.md", "- [x] Cart\n- [ ] HARD STOP: look\n- [x] Till\n");
    world.stop(DONE);
    world.is("done", 2);
}

#[test]
fn a_run_treats_the_file_in_the_same_way() {
    let world = World::new();
    world.write("TODO.md", "- [ ] Cart\n");
    let agent = format!("echo '{DONE}'");
    let run = ["run", "Do `TODO.md`", "--completion-promise", "DONE"];
    world
        .ralph(&[&run[..], &["--agent", &agent]].concat())
        .exits(0);
    has(&world.is("done", 2), "1 box of TODO.md is open");
    assert_eq!(world.status()["proof"], "doubted");
}

#[test]
fn two_such_files_are_left_alone() {
    let world = World::new();
    world.write("a.md", "- [ ] Cart\n");
    world.write("b.md", "- [ ] Till\n");
    world.slash(
        "ralph-loop",
        "Compare a.md with b.md --completion-promise DONE",
    );
    world.stop(DONE);
    world.is("done", 1);
}
