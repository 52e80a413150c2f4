//! New source files that `.gitignore` happens to match.

use super::*;

const HELPER: &str = "mkdir -p src/lib; echo 'true helper' > src/lib/help.sh";

fn project(plan: &str, work: &str) -> World {
    let world = backlog(plan, work);
    world.write("src/main.sh", "true\n");
    ignore(&world, "lib/\nnode_modules/\n*.log\n");
    world
}

#[test]
fn the_agent_is_told_once_at_no_attempts_cost_and_then_the_report_says_it() {
    for mode in MODES {
        let world = project(&tasks(1), HELPER);
        run(&world, &format!("{mode} --attempts 1")).exits(0);
        assert_eq!(calls(&world), "T1, T1");
        has(&prompt(&world, 2), "src/lib/help.sh");
        has(&world.ralph(&["report"]).exits(0), "src/lib/help.sh");
        world.sh("grep -rx 'true helper' . ../state").exits(0);
    }
}

#[test]
fn dependencies_and_logs_are_not_taken_for_source() {
    let work = "mkdir node_modules; touch node_modules/tool.sh build.log T1";
    let world = project(&tasks(1), work);
    run(&world, "--worktree").exits(0);
    assert_eq!(calls(&world), "T1");
    lacks(&world.ralph(&["report"]).exits(0), "tool.sh");
}

#[test]
fn a_branch_whose_check_needs_an_ignored_file_is_not_done() {
    let work = format!("{HELPER}; echo '. src/lib/help.sh' > src/main.sh");
    for start in [
        "--plan plan.md --worktree",
        "--plan plan.md --jobs 2",
        "Help --worktree",
    ] {
        let world = project(&tasks(1), &work);
        let options = "--agent agent --verify 'sh src/main.sh' --max-iterations 30";
        let ran = world.sh(&format!("ralph run {start} {options}"));
        assert!([3, 5].contains(&ran.code), "{start}: {ran:?}");
        assert!(world.journal("iteration").len() < 10, "{ran:?}");
        world.sh("grep -rx 'true helper' ../state").exits(0);
    }
}

#[test]
fn repairs_that_never_reach_the_branch_come_to_an_end() {
    let world = project("- [ ] T1 Help (verify: test -f src/lib/help.sh)\n", HELPER);
    let ran = run(&world, "--jobs 2 --max-iterations 30");
    assert!([3, 5].contains(&ran.code), "{ran:?}");
    assert!(world.journal("iteration").len() < 10, "{ran:?}");
}

#[test]
fn the_clean_checkout_for_the_last_check_is_given_its_set_up() {
    let world = project(&tasks(1), &format!("{HELPER}; touch T1"));
    let setup = "mkdir -p node_modules; touch node_modules/tool";
    let options = format!("--worktree --setup '{setup}' --verify 'test -f node_modules/tool'");
    run(&world, &options).exits(0);
    lacks(&calls(&world), "checks");
}

#[test]
fn the_clean_checkout_for_the_last_check_is_given_the_dependency_folders() {
    let install = "mkdir -p node_modules; touch node_modules/tool";
    let world = project(&tasks(1), &format!("{HELPER}; {install}; touch T1"));
    run(&world, "--worktree --verify 'test -f node_modules/tool'").exits(0);
    lacks(&calls(&world), "checks");
}
