//! Pause, answer, skip, notes, new limits, and edits to the person's plan.

use serde_json::json;

use crate::backlog::{backlog, branch, calls, prompt, run, tasks, verdicts};
use crate::support::*;

/// Shell for an agent: says that it has begun, and waits for `release`.
pub const HOLD: &str = "echo > $HOME/begun-$T; until [ -f $HOME/go-$T ]; do sleep 0.02; done";
/// T1 does half its work and asks, unless its prompt has the answer.
const ASKS: &str = "if [ $T = T1 ] && ! grep -q 'user answers' $HOME/prompt-$RALPH_ITERATION; \
    then echo half > half; \
    printf '<promise>BLOCKED</promise>\\nWhich currency?\\n\\n- Euros (EUR)\\n'; exit; fi";
const QUESTION: &str = "Which currency?\n\n- Euros (EUR)";

pub fn start(world: &World, options: &str, awaited: &str) -> Running {
    let line = format!("exec ralph run --plan plan.md --agent agent {options}");
    let running = world.spawn("sh", &["-c", &line]);
    world.await_file(&format!("../home/begun-{awaited}"));
    running
}

pub fn release(world: &World, task: &str) {
    world.write(&format!("../home/go-{task}"), "");
}

#[test]
fn a_pause_finishes_the_task_in_hand_and_starts_no_other() {
    let world = backlog(
        &tasks(2),
        &format!("[ $T = T1 ] && {{ {HOLD}; }}; touch $T"),
    );
    let running = start(&world, "", "T1");
    world.ralph(&["pause"]).exits(0);
    release(&world, "T1");
    has(&running.wait().exits(6), "To go on: ralph resume");
    assert_eq!(world.read("plan.md"), "- [x] T1 Do it\n- [ ] T2 Do it\n");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    world.ralph(&["resume"]).exits(0);
    assert_eq!(calls(&world), "T1, T2");
}

#[test]
fn a_pause_during_the_last_task_is_done() {
    let world = backlog(&tasks(1), &format!("{HOLD}; touch $T"));
    let running = start(&world, "", "T1");
    world.ralph(&["pause"]).exits(0);
    release(&world, "T1");
    running.wait().exits(0);
}

#[test]
fn a_session_pauses_at_its_next_stop() {
    let world = World::new();
    world.slash("ralph-loop", "Go --completion-promise DONE");
    world.ralph(&["pause"]).exits(0);
    assert_eq!(world.stop("Hm.")["decision"], json!(null));
    world.is("paused", 1);
}

#[test]
fn a_cancel_says_what_it_left_half_done() {
    let world = backlog(&tasks(1), HOLD);
    let running = start(&world, "", "T1");
    let told = world.ralph(&["cancel"]).exits(0);
    has(&told, "Left half done: T1.");
    has(&told, "`ralph pause`");
    running.wait().exits(130);
}

#[test]
fn an_answer_reaches_its_own_task_with_the_question_and_the_saved_work() {
    for options in ["", "--worktree", "--jobs 2"] {
        let work = format!("{ASKS}; [ $T = T1 ] && cp half $HOME/found; touch $T");
        let world = backlog(&tasks(2), &work);
        run(&world, options).exits(3);
        assert_eq!(
            world.status()["questions"],
            json!([{"task": "T1", "text": QUESTION}])
        );
        world.ralph(&["answer", "t1", "Euros,", "please"]).exits(0);
        assert_eq!(world.status()["questions"], json!([]));
        world.ralph(&["resume"]).exits(0);

        let prompt = prompt(&world, 3);
        has(
            &prompt,
            "> Which currency?\n> \n> - Euros (EUR)\nThe user answers: Euros, please",
        );
        has(&prompt, "is back in the files: half");
        assert_eq!(world.read("../home/found"), "half\n", "{options}");
        let branch = branch(&world);
        assert_eq!(world.git(&["show", &format!("{branch}:half")]), "half");
        let plan = world.git(&["show", &format!("{branch}:plan.md")]);
        assert_eq!(plan, "- [x] T1 Do it\n- [x] T2 Do it");
    }
}

#[test]
fn saved_work_that_no_longer_fits_is_pointed_to() {
    let world = backlog(
        &tasks(2),
        &format!("{ASKS}; [ $T = T2 ] && echo other > half; touch $T"),
    );
    run(&world, "").exits(3);
    world.ralph(&["answer", "T1", "Euros"]).exits(0);
    world.ralph(&["resume"]).exits(0);
    has(
        &prompt(&world, 3),
        &format!("`git show refs/ralph/{}/blocked/T1`", world.id()),
    );
    assert_eq!(world.read("half"), "other\n");
}

#[test]
fn an_answer_to_a_live_run_is_taken_up_while_other_tasks_go_on() {
    let world = backlog(
        &tasks(2),
        &format!("{ASKS}; [ $T = T2 ] && {{ {HOLD}; }}; touch $T"),
    );
    let running = start(&world, "--jobs 2", "T2");
    eventually("T1 asks", || world.status()["questions"] != json!([]));
    has(&world.ralph(&["status"]).exits(0), "| - Euros (EUR)");
    world.ralph(&["answer", "T1", "Euros"]).exits(0);
    eventually("T1 is done", || world.status()["plan"]["done"] == 1);
    release(&world, "T2");
    running.wait().exits(0);
}

#[test]
fn an_answer_survives_a_kill() {
    let world = backlog(
        &tasks(2),
        &format!("{ASKS}; [ $T = T2 ] && {{ {HOLD}; }}; touch $T"),
    );
    let mut running = start(&world, "", "T2");
    world.ralph(&["answer", "T1", "Euros"]).exits(0);
    running.kill_tree();
    release(&world, "T2");
    world.ralph(&["resume"]).exits(0);
    assert_eq!(calls(&world), "T1, T2, T2, T1");
}

#[test]
fn a_long_question_is_shown_whole() {
    let question = format!("{}END?", "Which one, ".repeat(100));
    let work = format!("echo '<promise>BLOCKED</promise> {question}'; exit");
    let world = backlog(&tasks(1), &work);
    has(&run(&world, "").exits(3), &question);
    for command in ["status", "log"] {
        has(&world.ralph(&[command]).exits(0), &question);
    }
    has(&world.read("plan.md"), &question);
}

#[test]
fn a_resume_that_retries_a_task_before_a_checkpoint_pauses_there_again() {
    let plan = "- [ ] T1 A\n- [ ] T2 B\n- [ ] HARD STOP\n- [ ] T3 C\n";
    let world = backlog(plan, &format!("{ASKS}; touch $T"));
    run(&world, "").exits(6);
    world.ralph(&["answer", "T1", "Euros"]).exits(0);
    world.ralph(&["resume"]).exits(6);
    assert_eq!(calls(&world), "T1, T2, T1");
    world.ralph(&["resume"]).exits(0);
}

#[test]
fn a_skipped_task_frees_its_dependants() {
    for options in ["", "--jobs 2"] {
        let world = backlog(
            "- [ ] T1 A\n- [ ] T2 B (after: T1)\n",
            &format!("{ASKS}; touch $T"),
        );
        run(&world, options).exits(3);
        world.ralph(&["skip", "T1"]).exits(0);
        world.ralph(&["resume"]).exits(0);
        assert_eq!(calls(&world), "T1, T2");
        has(&world.ralph(&["report"]).exits(0), "| T1 A | skipped |");
    }
}

#[test]
fn a_task_that_is_skipped_while_in_hand_has_its_work_saved_and_taken_out() {
    let plan = "- [ ] T1 A (verify: false)\n- [ ] T2 B\n";
    let world = backlog(plan, &format!("touch $T; [ $T = T1 ] && {{ {HOLD}; }}"));
    let running = start(&world, "", "T1");
    world.ralph(&["skip", "T1"]).exits(0);
    release(&world, "T1");
    has(
        &running.wait().exits(0),
        "The unfinished work on T1 is saved as",
    );
    assert_eq!(
        world.read("plan.md"),
        "- [-] T1 A (verify: false)\n- [x] T2 B\n"
    );
    assert!(!world.exists("T1"));
}

#[test]
fn a_session_s_task_can_be_answered_and_skipped() {
    let world = World::new();
    world.write("plan.md", "- [ ] T1 A - BLOCKED: which?\n- [ ] T2 B\n");
    world.slash("ralph-loop", "--plan plan.md");
    world.ralph(&["answer", "T1", "That one"]).exits(0);
    world.ralph(&["skip", "T2"]).exits(0);
    assert_eq!(world.read("plan.md"), "- [ ] T1 A\n- [-] T2 B\n");
    has(
        &world.stop("Hm.").to_string(),
        "T1 is no longer blocked. That one",
    );
    world.write("plan.md", "- [x] T1 A\n- [-] T2 B\n");
    world.stop("Done.");
    world.is("done", 2);
}

#[test]
fn a_word_that_fits_no_task_is_refused_with_the_fix() {
    let plan = "- [x] T0 Z\n- [ ] T1 A\n- [ ] HARD STOP\n- [ ] T2 B\n";
    let world = backlog(plan, "touch $T");
    run(&world, "").exits(6);
    for (line, told) in [
        ("answer T9 x", "those that are left are"),
        ("answer T2 x", "ralph note --task T2"),
        ("skip T1", "T1 is done already"),
        ("skip hard-stop", "is a checkpoint"),
        ("note --task T0 x", "T0 is done already"),
    ] {
        has(&world.sh(&format!("ralph {line}")).exits(2), told);
    }
}

#[test]
fn an_agent_s_shell_may_not_steer() {
    let commands = [
        "pause",
        "answer T1 x",
        "skip T1",
        "note --keep x",
        "resume --max-iterations 99",
    ];
    let attempts = commands.map(|command| format!("ralph {command} 2>> $HOME/refusals"));
    let world = backlog(&tasks(1), &format!("{}; touch $T", attempts.join("; ")));
    run(&world, "").exits(0);
    let refusals = world.read("../home/refusals");
    assert_eq!(
        refusals.matches("an agent's shell may not").count(),
        commands.len()
    );
}

#[test]
fn notes_reach_the_prompts_that_they_are_for() {
    let world = backlog(
        &tasks(4),
        &format!("[ $T = T1 ] && {{ {HOLD}; }}; touch $T"),
    );
    let running = start(&world, "", "T1");
    for note in ["--keep Always", "--task T3 Thirdly", "Once"] {
        world.sh(&format!("ralph note {note}")).exits(0);
    }
    release(&world, "T1");
    running.wait().exits(0);
    let notes = [2, 3, 4].map(|iteration| {
        let prompt = prompt(&world, iteration);
        let notes = prompt
            .lines()
            .filter_map(|line| line.strip_prefix("A note from the user: "));
        notes.collect::<Vec<_>>().join(" ")
    });
    assert_eq!(notes, ["Always Once", "Always Thirdly", "Always"]);
}

#[test]
fn a_resume_of_a_live_run_changes_its_limits_and_returns() {
    let world = backlog(
        &tasks(3),
        &format!("[ $T = T1 ] && {{ {HOLD}; }}; touch $T"),
    );
    let running = start(&world, "--max-iterations 1", "T1");
    has(
        &world.sh("ralph resume --max-iterations 2").exits(0),
        "Limits: 2 iterations",
    );
    has(
        &world.sh("ralph resume --model opus").exits(2),
        "ralph pause",
    );
    release(&world, "T1");
    running.wait().exits(4);
    assert_eq!(calls(&world), "T1, T2");
}

#[test]
fn a_resume_can_add_jobs() {
    let meet =
        "echo > $HOME/at-$T; until [ -f $HOME/at-T2 ] && [ -f $HOME/at-T3 ]; do sleep 0.02; done";
    let world = backlog(
        &tasks(3),
        &format!("[ $T = T1 ] || {{ {meet}; }}; touch $T"),
    );
    run(&world, "--worktree --max-iterations 1").exits(4);
    world
        .sh("ralph resume --jobs 2 --max-iterations 9")
        .exits(0);
}

#[test]
fn a_resume_can_add_a_review() {
    let world = backlog(&tasks(2), "touch $T");
    world.stand_in_for_claude("echo > $HOME/reviewed; exit 1");
    run(&world, "--max-iterations 1").exits(4);
    has(
        &world
            .sh("ralph resume --review --max-iterations 9")
            .exits(7),
        "no verdict",
    );
    world.sh("ralph resume --no-review").exits(0);
}

#[test]
fn a_task_that_is_added_to_the_person_s_plan_is_picked_up_with_its_check() {
    for options in ["--worktree", "--jobs 2"] {
        let world = backlog(
            &tasks(2),
            &format!("[ $T = T2 ] && {{ {HOLD}; }}; touch $T"),
        );
        let running = start(&world, options, "T2");
        world.write(
            "plan.md",
            &(tasks(2) + "- [ ] T3 More (verify: test -f T3)\n"),
        );
        release(&world, "T2");
        has(
            &running.wait().exits(0),
            "Picked up from your plan: T3 More",
        );
        has(&verdicts(&world), "T3 verified");
    }
}

#[test]
fn a_task_that_is_reworded_in_the_person_s_plan_needs_their_word() {
    let world = backlog("- [ ] T1 A\n- [ ] T2 B (verify: false)\n", "touch $T");
    run(&world, "--worktree --max-iterations 1").exits(4);
    world.write("plan.md", "- [ ] T1 A\n- [ ] T2 B (verify: test -f T2)\n");
    let refusal = world.sh("ralph resume --max-iterations 9").exits(2);
    has(&refusal, "the check of T2 B was `false`");
    world
        .sh(refusal.split_once("adopt it: ").unwrap().1)
        .exits(0);
    assert_eq!(calls(&world), "T1, T2");
}

#[test]
fn a_note_does_not_end_a_run_whose_agent_has_moved_the_plan() {
    let work = format!("mv plan.md away; {HOLD}; mv away plan.md; touch $T");
    let world = backlog(&tasks(1), &work);
    let running = start(&world, "", "T1");
    world.ralph(&["note", "Be brief"]).exits(0);
    eventually("the note", || {
        (running.out() + &running.err()).contains("Be brief")
    });
    release(&world, "T1");
    running.wait().exits(0);
}

#[test]
fn a_repair_is_not_asked_for_the_check_of_a_skipped_task() {
    let plan = "- [ ] T1 One\n- [ ] T2 Two\n- [ ] T3 Three (verify: test -f dropped)\n";
    let world = backlog(plan, "case $T in T*) touch $T;; *) touch all;; esac");
    run(&world, "--verify 'test -f all' --max-iterations 1").exits(4);
    let go_on = "ralph skip T3 && ralph resume --max-iterations 9";
    world.sh(go_on).exits(0);
    assert_eq!(calls(&world), "T1, T2, (checks)");
    lacks(&prompt(&world, 3), "test -f dropped");
}
