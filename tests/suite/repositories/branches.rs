//! Agents that leave the run's branch or rewrite it.

use super::*;

/// Gives the user a branch `feature`, whose README conflicts with main's.
fn add_feature(world: &World) -> String {
    world.git(&["checkout", "-qb", "feature"]);
    world.write("README", "The feature's.\n");
    world.commit();
    world.git(&["checkout", "-q", "main"]);
    world.write("README", "Main's.\n");
    world.commit();
    world.git(&["rev-parse", "feature"])
}

#[track_caller]
fn paste_hint(world: &World, refusal: &str) {
    let (_, hint) = refusal.split_once("hint: ").expect(refusal);
    world.sh(hint).exits(0);
}

#[test]
fn giving_up_on_another_branch_leaves_that_branch_alone_and_saves_the_work() {
    for mode in MODES {
        let work = format!("git checkout -q feature; echo draft > T1; {BLOCKED}");
        let world = backlog(&tasks(1), &work);
        let feature = add_feature(&world);
        run(&world, mode).exits(3);
        assert_eq!(world.git(&["rev-parse", "feature"]), feature);
        assert_eq!(world.git(&["branch", "--show-current"]), "main");
        assert_eq!(landed(&world, "README"), "Main's.");
        has(&saved(&world), "+draft");
    }
}

#[test]
fn work_on_a_new_branch_from_the_tip_lands_on_the_runs_branch() {
    for mode in MODES {
        let work = "git checkout -qb mine; echo done > T1; git add T1; git commit -qm Mine";
        let world = backlog(&tasks(1), work);
        run(&world, mode).exits(0);
        assert_eq!(calls(&world), "T1");
        assert_eq!(landed(&world, "T1"), "done");
        assert_eq!(world.git(&["branch", "--show-current"]), "main");
    }
}

#[test]
fn rewriting_what_was_accepted_is_undone_and_refused() {
    let rewrites = [
        "git reset -q --hard HEAD~1",
        "git commit -q --amend -m Reworded",
        "git rebase -q -X theirs feature",
    ];
    for (rewrite, mode) in rewrites.into_iter().zip(MODES) {
        let work =
            format!("[ $RALPH_ITERATION != 2 ] || {rewrite}; echo try $RALPH_ITERATION > $T");
        let world = backlog("- [ ] T1 One\n- [ ] T2 Two (after: T1)\n", &work);
        add_feature(&world);
        run(&world, mode).exits(0);
        let expected = "T1 claimed, T2 refused, T2 claimed";
        assert_eq!(verdicts(&world), expected, "{rewrite} {mode}");
        let first = &world.journal("iteration")[0]["commit"];
        has(
            &world.git(&["rev-list", &branch(&world)]),
            first.as_str().unwrap(),
        );
        has(&saved(&world), "+try 2");
    }
}

#[test]
fn a_half_done_merge_or_rebase_is_refused() {
    for operation in ["merge", "rebase"] {
        for mode in MODES {
            let work = first_then(
                &format!("git {operation} feature"),
                &format!("git {operation} --abort; touch T1"),
            );
            let world = backlog(&tasks(1), &work);
            add_feature(&world);
            run(&world, mode).exits(0);
            assert_eq!(verdicts(&world), "T1 refused, T1 claimed");
            has(&prompt(&world, 2), operation);
            assert_eq!(landed(&world, "README"), "Main's.");
        }
    }
}

#[test]
fn an_agents_own_commits_stay() {
    let world = backlog(
        &tasks(1),
        "touch T1; git add T1; git commit -qm 'In my words'",
    );
    run(&world, "").exits(0);
    has(&world.git(&["log", "--format=%s"]), "In my words");
}

#[test]
fn giving_up_spares_a_commit_that_a_person_made_between_attempts() {
    let world = backlog(&tasks(1), &first_then("touch draft; exit", BLOCKED));
    run(&world, "--max-iterations 1").exits(4);
    world
        .sh("touch mine; git add mine; git commit -qm Mine")
        .exits(0);
    world.ralph(&["resume", "--max-iterations", "9"]).exits(3);
    assert_eq!(world.git(&["ls-files"]), "README\nmine\nplan.md");
    assert!(!world.exists("draft"));
}

#[test]
fn a_resume_on_another_branch_is_refused_with_a_hint_that_works() {
    let world = backlog("- [ ] T1 One\n- [ ] HARD STOP\n- [ ] T2 Two\n", "touch $T");
    run(&world, "").exits(6);
    world.git(&["checkout", "-qb", "elsewhere"]);
    paste_hint(&world, &world.ralph(&["resume"]).exits(2));
    world.ralph(&["resume"]).exits(0);
    assert_eq!(
        world.git(&["diff", "--name-only", "elsewhere", "main"]),
        "T2\nplan.md"
    );
}

#[test]
fn the_hint_to_switch_back_also_works_with_a_conflict_open() {
    let world = backlog("- [ ] T1 One\n- [ ] HARD STOP\n- [ ] T2 Two\n", "touch $T");
    add_feature(&world);
    run(&world, "").exits(6);
    world
        .sh("git checkout -q --detach; git merge feature; git merge --quit")
        .exits(0);
    paste_hint(&world, &world.ralph(&["resume"]).exits(2));
    world.ralph(&["resume"]).exits(0);
    assert_eq!(landed(&world, "README"), "Main's.");
}

#[test]
fn a_claim_whose_files_vanished_before_the_resume_does_not_land_empty() {
    let world = backlog(&tasks(1), "echo done > T1");
    let check =
        "[ $RALPH_ITERATION != 1 ] || ! mkdir $HOME/once || { echo > $HOME/checking; sleep 600; }";
    let start = [
        "run", "--plan", "plan.md", "--agent", "agent", "--verify", check,
    ];
    let mut running = world.spawn("ralph", &start);
    world.await_file("../home/checking");
    running.kill_tree();
    world.sh("git reset -q --hard && git clean -fdq").exits(0);
    world.ralph(&["resume"]).exits(0);
    assert_eq!(landed(&world, "T1"), "done");
}

#[test]
fn notes_in_the_plan_take_at_most_one_commit_of_their_own() {
    for mode in MODES {
        let world = backlog(&tasks(4), &format!("[ $T = T2 ] || {BLOCKED}; touch $T"));
        let start = world.git(&["rev-parse", "HEAD"]);
        run(&world, mode).exits(3);
        let log = world.git(&["log", "--oneline", &format!("{start}..{}", branch(&world))]);
        assert!(log.lines().count() <= 2, "{log}");
        assert_eq!(landed(&world, "plan.md").matches("BLOCKED").count(), 3);
    }
}

#[test]
fn an_agent_that_cleans_the_tree_is_not_blamed_for_the_plans_uncommitted_marks() {
    for mode in MODES {
        let work =
            format!("[ $T != T1 ] || {BLOCKED}; git checkout -q .; git clean -qfd; touch $T");
        let world = backlog(&tasks(2), &work);
        run(&world, &format!("{} --attempts 1", mode.replace('2', "1"))).exits(3);
        assert_eq!(verdicts(&world), "T1 declined, T2 claimed");
        has(&landed(&world, "plan.md"), "BLOCKED");
    }
}
