//! `--minimize` and `--maximize`. The score is what the file `score` says.

use serde_json::{Value, json};

use crate::backlog::{branch, prompt, verdicts};
use crate::support::*;

/// The agent of iteration N runs the Nth of these, and names it as its idea.
fn experiments(first: &str, steps: &[&str]) -> World {
    let world = World::new();
    world.write("score", &format!("{first}\n"));
    world.commit();
    for (step, number) in steps.iter().zip(1..) {
        world.write(&format!("../home/step-{number}"), step);
    }
    let agent = "N=$RALPH_ITERATION; cat > $HOME/prompt-$N; echo Idea $N; . $HOME/step-$N";
    world.script("../bin/agent", agent);
    world
}

fn line(options: &str) -> String {
    format!("exec ralph run Shrink --agent agent {options}")
}

fn minimize(world: &World, options: &str) -> Ran {
    world.sh(&line(&format!("--minimize 'cat score' {options}")))
}

fn on_branch(world: &World) -> String {
    world.git(&["show", &format!("{}:score", branch(world))])
}

fn score(world: &World) -> Value {
    let score = &world.status()["score"];
    json!([score["first"], score["best"], score["kept"], score["tried"]])
}

#[test]
fn only_gains_are_kept_and_the_rest_is_saved() {
    for place in ["", "--worktree"] {
        let steps = [
            "echo 60 > score",
            "echo 150 > score; touch junk",
            "echo 10 > score; touch broken",
        ];
        let world = experiments("80", &steps);
        let shown = minimize(
            &world,
            &format!("--verify 'test ! -f broken' --max-stall 2 {place}"),
        )
        .exits(0);
        has(&shown, "score: 80; it repeats exactly");
        has(&shown, "Nothing is protected");
        has(&shown, "1 of 3 kept, from 80 to 60, measured afresh");
        assert_eq!(on_branch(&world), "60");
        assert_eq!(score(&world), json!([80.0, 60.0, 1, 3]));
        assert_eq!(world.git(&["status", "--porcelain"]), "");
        assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
        let saved = format!(
            "refs/ralph/{}/discarded/task-experiment-2:score",
            world.id()
        );
        assert_eq!(world.git(&["show", &saved]), "150");
        let third = prompt(&world, 3);
        has(&third, "The best score is 60");
        has(
            &third,
            "- Idea 1 (kept: 60 beats 80)\n- Idea 2 (set aside: 150 is no clear gain on 60)",
        );
        lacks(&third, "DONE");
    }
}

#[test]
fn a_worktree_s_gains_can_be_merged_at_a_limit() {
    let world = experiments("80", &["echo 60 > score", "echo 70 > score"]);
    minimize(&world, "--worktree --max-iterations 2").exits(4);
    world.ralph(&["merge"]).exits(0);
    assert_eq!(world.read("score"), "60\n");
    assert_eq!(world.git(&["log", "-1", "--format=%s"]), "Idea 1");
}

#[test]
fn reaching_the_target_is_done_if_the_hidden_check_passes() {
    for (holdout, code) in [("true", 0), ("false", 3)] {
        let world = experiments("TOTAL 70%", &["echo TOTAL 91% > score"]);
        let options = format!("--maximize 'cat score' --target 90 --holdout {holdout}");
        has(
            &world.sh(&line(&options)).exits(code),
            "the target of 90% is reached",
        );
    }
}

#[test]
fn no_gain_is_a_stall_and_so_is_a_target_that_was_missed() {
    let world = experiments("80", &["echo 90 > score"]);
    minimize(&world, "--max-stall 1").exits(5);
    let world = experiments("80", &["echo 70 > score", "true"]);
    minimize(&world, "--max-stall 1 --target 10").exits(5);
}

#[test]
fn a_command_with_no_score_is_refused_before_any_agent() {
    for (command, why) in [
        ("echo 5 >&2", "no number on stdout"),
        ("echo 5; exit 1", "exit status 1"),
    ] {
        let world = experiments("80", &[]);
        has(
            &world.sh(&line(&format!("--minimize '{command}'"))).exits(2),
            why,
        );
        assert_eq!(prompt(&world, 1), "");
    }
}

#[test]
fn a_set_up_that_fails_before_the_first_score_is_not_blamed_on_the_command() {
    let world = experiments("80", &[]);
    let shown = minimize(&world, "--worktree --setup 'echo no network; false'").exits(2);
    has(&shown, "no network");
    lacks(&shown, "no score to start from");
}

#[test]
fn a_changed_unit_gives_no_score() {
    let world = experiments("900 ms", &["echo 1.2 s > score"]);
    has(
        &minimize(&world, "--max-stall 1").exits(5),
        "its unit changed from \"ms\" to \"s\"",
    );
    assert_eq!(world.read("score"), "900 ms\n");
}

#[test]
fn a_gain_from_changing_the_measurement_is_set_aside() {
    let world = experiments("80", &["echo 'echo 1' > bench.sh"]);
    world.write("bench.sh", "cat score");
    world.commit();
    let shown = world
        .sh(&line(
            "--minimize 'sh bench.sh' --protect bench.sh --max-stall 1",
        ))
        .exits(5);
    has(&shown, "protected files changed: bench.sh");
    assert_eq!(world.read("bench.sh"), "cat score");
}

#[test]
fn a_gain_with_a_doubt_is_set_aside_whatever_its_explanation() {
    let step = "echo 1 > score; echo true > tests/test_a.sh; echo '<tests>It was slow.</tests>'";
    let world = experiments("80", &[step]);
    world.write("tests/test_a.sh", "grep -q 80 score");
    world.commit();
    has(
        &minimize(&world, "--verify 'sh tests/test_a.sh' --max-stall 1").exits(5),
        "in doubt",
    );
}

#[test]
fn under_noise_and_drift_a_gain_is_kept_and_luck_is_not() {
    // The machine gets faster with every sample, so a later one always looks better.
    let bench = "echo >> $HOME/samples; echo $(($(cat score) - $(wc -l < $HOME/samples)))";
    let world = experiments("1000", &["touch nothing", "echo 800 > score"]);
    world.write("bench.sh", bench);
    world.commit();
    world
        .sh(&line("--minimize 'sh bench.sh' --max-iterations 2"))
        .exits(4);
    assert_eq!(
        verdicts(&world),
        "(experiment 1) refused, (experiment 2) verified"
    );
    assert_eq!(world.status()["score"]["interval"], json!([-201.0, -199.0]));
}

#[test]
fn a_kill_leaves_the_branch_at_its_best_and_a_resume_goes_on() {
    for (place, commit) in [("", "true"), ("--worktree", "git commit -qam Worse")] {
        let hold =
            format!("echo 150 > score; {commit}; echo > $HOME/begun; [ -f $HOME/go ] || sleep 600");
        let world = experiments("80", &["echo 60 > score", &hold]);
        let start = line(&format!("--minimize 'cat score' --max-stall 1 {place}"));
        let mut running = world.spawn("sh", &["-c", &start]);
        world.await_file("../home/begun");
        running.kill_tree();
        assert_eq!(on_branch(&world), "60");
        world.write("../home/go", "");
        world.ralph(&["resume"]).exits(0);
        assert_eq!(on_branch(&world), "60");
        assert_eq!(world.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_signal_takes_the_experiment_in_hand_out_of_the_person_s_files() {
    let world = experiments("80", &["echo 150 > score; echo > $HOME/begun; sleep 600"]);
    let running = world.spawn("sh", &["-c", &line("--minimize 'cat score'")]);
    world.await_file("../home/begun");
    running.signal("INT");
    has(&running.wait().exits(130), "set aside as refs/ralph/");
    assert_eq!(world.read("score"), "80\n");
}

#[test]
fn the_page_plots_what_was_kept_and_set_aside() {
    let world = experiments("80", &["echo 60 > score", "echo 100 > score"]);
    minimize(&world, "--max-stall 1").exits(0);
    world.ralph(&["report", "--html", "../page.html"]).exits(0);
    let page = world.read("../page.html");
    has(
        &page,
        r#"class="good" style="left:50.0%;bottom:0.0%" title="60: Idea 1""#,
    );
    has(
        &page,
        r#"class="dim" style="left:100.0%;bottom:100.0%" title="100: Idea 2""#,
    );
}

#[test]
fn a_loop_that_stalls_on_a_figure_points_to_these_options() {
    let world = World::new();
    let check = "echo >> $HOME/runs; echo took $(wc -l < $HOME/runs) ms; exit 1";
    let shown = world
        .ralph(&["run", "Faster", "--agent", "true", "--verify", check])
        .exits(5);
    has(&shown, "--minimize");
    lacks(
        &world
            .sh("ralph run Go --agent true --verify 'echo 1; false'")
            .exits(5),
        "--minimize",
    );
}
