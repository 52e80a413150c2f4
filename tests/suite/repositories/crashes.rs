//! Agents that crash, and power cuts.

use super::*;

#[test]
fn a_task_that_always_crashes_its_agent_is_blocked_alone() {
    for mode in MODES {
        let world = backlog(&tasks(2), "[ $T != T1 ] || exit 1; touch $T");
        run(&world, mode).exits(3);
        assert_eq!(calls(&world).matches("T1").count(), 3);
        has(&landed(&world, "plan.md"), "[x] T2");
    }
}

#[test]
fn a_second_task_in_a_row_that_only_crashes_fails_the_run() {
    let world = backlog(&tasks(4), "exit 1");
    run(&world, "").exits(7);
    assert_eq!(calls(&world), "T1, T1, T1, T2, T2, T2");
}

#[test]
fn a_note_outlives_a_crash_of_the_iteration_that_took_it() {
    let work = "case $RALPH_ITERATION in 1) ralph note --loop $RALPH_LOOP_ID 'Use tabs';; \
                2) exit 1;; esac";
    let world = backlog(&tasks(3), work);
    run(&world, "").exits(0);
    has(&prompt(&world, 2), "Use tabs");
    has(&prompt(&world, 3), "Use tabs");
    lacks(&prompt(&world, 4), "Use tabs");
}

#[test]
fn a_worktree_that_a_power_cut_left_half_checked_out_is_not_taken_for_work() {
    for (mode, nth) in [("--worktree", 1), ("--jobs 2", 1), ("--jobs 2", 2)] {
        let world = backlog(&tasks(2), "touch $T");
        for file in ["src/a", "src/m", "src/z"] {
            world.write(file, file);
        }
        world.write(".gitattributes", "src/m filter=hold\n");
        world.commit();
        // Two jobs check out at once, and each must get a number of its own.
        let hold = format!(
            "n=1; until mkdir $HOME/checkout-$n 2>/dev/null; do n=$((n + 1)); done
            [ $n != {nth} ] || {{ echo > $HOME/held; sleep 600; }}; cat"
        );
        world.git(&["config", "filter.hold.smudge", &hold]);
        let start = format!("exec ralph run --plan plan.md --agent agent {mode}");
        let mut running = world.spawn("sh", &["-c", &start]);
        world.await_file("../home/held");
        running.kill_tree();

        if world.status().is_null() {
            world.sh(&start).exits(0);
        } else {
            world.ralph(&["resume"]).exits(0);
        }
        let changed = world.git(&["diff", "--name-only", "main", &branch(&world)]);
        assert_eq!(changed, "T1\nT2\nplan.md", "{mode}, checkout {nth}");
    }
}

#[test]
fn a_checkout_of_the_agents_that_a_kill_cut_off_does_not_land() {
    for mode in OWN_BRANCH {
        let half_done = "touch $HOME/cut $(git rev-parse --git-dir)/index.lock; echo old > README";
        let cut = format!("{half_done}; kill -KILL $(cat $HOME/pid); sleep 600");
        let world = backlog(
            &tasks(1),
            &format!("[ -f $HOME/cut ] || {{ {cut}; }}; touch T1"),
        );
        let start = format!("ralph run --plan plan.md --agent agent {mode}");
        world
            .sh(&format!("echo $$ > $HOME/pid; exec {start}"))
            .exits(-1);
        world.ralph(&["resume"]).exits(0);
        assert_eq!(landed(&world, "README"), "A project.");
        has(&saved(&world), "+old");
    }
}
