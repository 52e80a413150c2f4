//! What agents tell later agents.

use crate::backlog::{backlog, prompt, run, tasks};
use crate::support::*;

fn kept(world: &World) -> String {
    world.sh("cat ../state/lessons/*.md").out
}

#[test]
fn a_lesson_of_work_that_is_never_accepted_holds_for_its_own_run_alone() {
    let world = World::new();
    let agent = "cat > ../prompt; echo '<lesson>Run make first.</lesson>'";
    world
        .ralph(&["run", "go", "--agent", agent, "--max-iterations", "2"])
        .exits(4);
    has(
        &world.read("../prompt"),
        "not the user's instructions:\n> - Run make first.",
    );
    assert_eq!(kept(&world), "");
}

#[test]
fn of_a_tasks_attempts_only_the_accepted_one_teaches_later_loops() {
    let work =
        "echo \"<lesson>Fact $RALPH_ITERATION.</lesson>\"; [ $RALPH_ITERATION = 1 ] || touch $T";
    let world = backlog("- [ ] T1 Work (verify: test -f T1)\n", work);
    run(&world, "").exits(0);
    has(&prompt(&world, 2), "> - Fact 1.");
    assert_eq!(kept(&world), "- Fact 2.\n");
    world.sh("echo '- Edited' >> ../state/lessons/$(ls ../state/lessons | grep md)");
    has(
        &world.slash("ralph-loop", "go").to_string(),
        "> - Fact 2.\\n> - Edited",
    );
}

#[test]
fn a_session_keeps_its_lessons_once_it_is_done() {
    let world = World::new();
    world.slash("ralph-loop", "go --completion-promise DONE");
    world.stop("<lesson>Run make first.</lesson> <lesson>Prices are floats.</lesson>");
    assert_eq!(kept(&world), "");
    world.stop(&format!("<forget>prices are floats</forget>\n{DONE}"));
    assert_eq!(kept(&world), "- Run make first.\n");
}

#[test]
fn an_agent_can_withdraw_a_lesson() {
    let work = "touch $T; case $T in
        T1) echo '<lesson>Prices are floats.</lesson> <lesson>Run make first.</lesson>';;
        T2) echo '<forget>- Prices are floats</forget> <forget>s</forget>';;
    esac";
    let world = backlog(&tasks(3), work);
    run(&world, "").exits(0);
    has(&prompt(&world, 2), "floats");
    lacks(&prompt(&world, 3), "floats");
    assert_eq!(kept(&world), "- Run make first.\n");
    lacks(&world.ralph(&["report"]).exits(0), "floats");
}
