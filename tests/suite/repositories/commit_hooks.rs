//! Commit hooks, and the words of a commit.

use super::*;

fn wanting_a_type(work: &str) -> World {
    let world = backlog(&tasks(1), work);
    let hook = "grep -q '^feat: ' $1 || { echo Name a type. >&2; exit 1; }";
    world.script(".git/hooks/commit-msg", hook);
    world
}

fn subject(world: &World) -> String {
    world.git(&["log", "-1", "--format=%s", &branch(world)])
}

#[test]
fn the_agent_may_word_its_commit() {
    for mode in MODES {
        let world = wanting_a_type("touch T1; echo '<commit>feat: add a file</commit>'");
        run(
            &world,
            &format!("{mode} --commit-message 'feat: {{title}}'"),
        )
        .exits(0);
        assert_eq!(subject(&world), "feat: add a file");
    }
}

#[test]
fn the_commit_message_option_is_the_fallback() {
    let world = wanting_a_type("touch T1");
    run(&world, "--commit-message 'feat: {title}'").exits(0);
    assert_eq!(subject(&world), "feat: Do it");
}

#[test]
fn the_words_of_a_hook_that_rejects_reach_the_person_and_the_agent() {
    let world = wanting_a_type(&first_then("touch T1", "echo '<commit>feat: add</commit>'"));
    has(&run(&world, "").exits(0), "Name a type.");
    has(&prompt(&world, 2), "Name a type.");
}

#[test]
fn the_checks_judge_what_a_formatting_hook_made_of_the_work() {
    let starts = [
        "--plan plan.md",
        "--plan plan.md --worktree",
        "--plan plan.md --jobs 2",
        "Write --worktree",
    ];
    for start in starts {
        let world = backlog(
            &tasks(1),
            &first_then("echo BAD > word", "echo GOOD > word"),
        );
        let lower = "lower=$(tr A-Z a-z < word); echo $lower > word; git add word";
        world.script(".git/hooks/pre-commit", lower);
        let line = format!("ralph run {start} --agent agent --verify '! grep -s bad word'");
        world.sh(&line).exits(0);
        assert_eq!(world.journal("iteration").len(), 2, "{start}");
        assert_eq!(landed(&world, "word"), "good");
        let log = [
            "log",
            "--patch",
            "--grep=^Ralph: .*verified",
            &branch(&world),
        ];
        lacks(&world.git(&log), "+bad");
    }
}

#[test]
fn hooks_in_an_ignored_folder_also_run_in_a_worktree() {
    for mode in OWN_BRANCH {
        let world = backlog(&tasks(1), "echo $RALPH_ITERATION > T1");
        world.write(
            ".husky/pre-commit",
            "grep -q 2 T1 || { echo Not yet.; exit 1; }",
        );
        world.write(".husky/_/.gitignore", "*\n");
        world.script(
            ".husky/_/pre-commit",
            "sh \"$(dirname \"$0\")/../pre-commit\"",
        );
        world.commit();
        world.git(&["config", "core.hooksPath", ".husky/_"]);
        run(&world, mode).exits(0);
        assert_eq!(verdicts(&world), "T1 refused, T1 claimed");
        has(&prompt(&world, 2), "Not yet.");
    }
}
