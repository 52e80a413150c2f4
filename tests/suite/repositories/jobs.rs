//! What jobs share, and what each keeps for itself.

use super::*;

fn lines(world: &World, file: &str) -> usize {
    world.read(&format!("../home/{file}")).lines().count()
}

#[test]
fn a_check_that_fails_beside_another_is_run_again_alone() {
    let world = backlog(&tasks(2), &format!("{MEET}; touch $T"));
    // The first to take the port holds it until another has failed to.
    let check = "[ $RALPH_ITERATION != 0 ] || exit 0
        mkdir $HOME/port || { touch $HOME/clashed; exit 1; }
        until [ -f $HOME/clashed ]; do sleep 0.01; done; rmdir $HOME/port";
    world.script("../bin/check", check);
    run(&world, "--jobs 2 --attempts 1 --verify check").exits(0);
    assert_eq!(lines(&world, "calls"), 2);
    assert!(world.exists("../home/clashed"));
}

#[test]
fn the_agent_the_set_up_and_the_checks_know_their_job() {
    let work = format!("{MEET}; echo $RALPH_JOB | tee $T");
    let plan = "- [ ] T1 One (verify: tell)\n- [ ] T2 Two (verify: tell)\n";
    let world = backlog(plan, &work);
    world.script(
        "../bin/tell",
        "echo $RALPH_TASK_ID $RALPH_JOB >> $HOME/$1told",
    );
    run(&world, "--jobs 2 --setup 'tell set-up-'").exits(0);
    assert_ne!(landed(&world, "T1"), landed(&world, "T2"));
    for task in ["T1", "T2"] {
        let line = format!("{task} {}\n", landed(&world, task));
        has(&world.read("../home/told"), &line);
        has(&world.read("../home/set-up-told"), &line);
    }
}

#[test]
fn tasks_that_all_add_to_one_file_conflict_at_most_once_each() {
    let world = backlog(&tasks(8), &format!("{MEET}; echo $T >> README"));
    run(&world, "--jobs 4 --attempts 1").exits(0);
    assert_eq!(landed(&world, "README").lines().count(), 9);
    for number in 1..=8 {
        let calls = calls(&world);
        assert!(calls.matches(&format!("T{number}")).count() <= 2, "{calls}");
    }
}

#[test]
fn a_job_keeps_its_build_cache_and_is_set_up_before_each_task() {
    let world = backlog(&tasks(8), "test -f set-up || exit; rm set-up; touch $T");
    ignore(&world, "target/\nset-up\n");
    let build = "[ -d target ] || echo >> $HOME/cold; mkdir -p target; touch target/built";
    run(
        &world,
        &format!("--jobs 2 --setup 'touch set-up' --verify '{build}'"),
    )
    .exits(0);
    assert_eq!(lines(&world, "calls"), 8);
    let cold = lines(&world, "cold");
    assert!(cold <= 2 + 2, "{cold} cold builds");
}

#[test]
fn a_worktree_with_more_than_build_output_left_in_it_is_not_handed_on() {
    let work =
        "case $T in T1) mkdir -p lib; echo 'true helper' > lib/help.sh;; *) ls > $HOME/saw;; esac";
    let world = backlog("- [ ] T1 One\n- [ ] T2 Two (after: T1)\n", work);
    world.write("main.sh", "true\n");
    ignore(&world, "lib/\n");
    run(&world, "--jobs 2").exits(0);
    assert_eq!(world.read("../home/saw"), "README\nmain.sh\nplan.md\n");
    is_kept(&world, "true helper");
}

#[test]
fn a_set_up_that_fails_in_a_used_worktree_gets_a_new_one() {
    let world = backlog(&tasks(5), "touch $T");
    ignore(&world, "node_modules/\n");
    run(
        &world,
        "--jobs 2 --setup 'mkdir node_modules && touch node_modules/tool'",
    )
    .exits(0);
    assert_eq!(verdicts(&world).matches("claimed").count(), 5);
}
