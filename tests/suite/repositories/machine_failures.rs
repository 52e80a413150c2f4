//! Failures that are the machine's stop the run once, and cost no attempt.

use super::*;

/// Resumes once the machine is mended, which must take no second agent for the first task.
#[track_caller]
fn goes_on_from_the_claim(world: &World) {
    world.ralph(&["resume"]).exits(0);
    assert_eq!(calls(world), "T1, T2");
    assert_eq!(landed(world, "T1"), "T1");
}

fn two_tasks(also: &str) -> World {
    let plan = "- [ ] T1 One\n- [ ] T2 Two (after: T1)\n";
    backlog(plan, &format!("echo $T > $T; {also}"))
}

#[test]
fn a_stale_lock_in_the_users_checkout_is_named_and_left_to_them() {
    for lock in [
        ".git/HEAD.lock",
        ".git/index.lock",
        ".git/refs/heads/main.lock",
    ] {
        let world = two_tasks(&format!("[ $T != T1 ] || touch {lock}"));
        has(&run(&world, "--attempts 1").exits(7), lock);
        world.sh(&format!("rm {lock}")).exits(0);
        goes_on_from_the_claim(&world);
    }
}

#[test]
fn a_signer_that_wants_a_terminal_fails_the_run_in_its_own_words() {
    for mode in MODES {
        let world = two_tasks("");
        let signer = "read -r phrase < /dev/tty || echo No terminal for the phrase. >&2; exit 1";
        world.script("../bin/signer", signer);
        world.git(&["config", "gpg.format", "ssh"]);
        world.git(&["config", "gpg.ssh.program", "signer"]);
        world.git(&["config", "user.signingKey", "key"]);
        world.git(&["config", "commit.gpgSign", "true"]);
        has(
            &run(&world, &format!("{mode} --attempts 1")).exits(7),
            "No terminal",
        );
        world.git(&["config", "commit.gpgSign", "false"]);
        goes_on_from_the_claim(&world);
    }
}

#[test]
fn a_hook_whose_program_is_missing_fails_the_run() {
    for mode in MODES {
        let world = two_tasks("");
        world.script(".git/hooks/pre-commit", "tidy-up");
        has(
            &run(&world, &format!("{mode} --attempts 1")).exits(7),
            "tidy-up",
        );
        world.script("../bin/tidy-up", "true");
        goes_on_from_the_claim(&world);
    }
}

#[test]
fn a_check_whose_program_is_missing_stops_after_the_first_task_and_can_be_corrected() {
    let world = backlog(&tasks(4), "touch $T");
    has(
        &run(&world, "--verify 'tezt -f README'").exits(7),
        "not found",
    );
    lacks(&calls(&world), "T2");
    world
        .sh("ralph resume --verify 'test -f README' --accept-changes")
        .exits(0);
    assert_eq!(calls(&world), "T1, T2, T3, T4");
}

#[test]
fn a_first_check_that_fails_shows_its_output() {
    let world = backlog(&tasks(1), "touch $T");
    world.script(
        "../bin/check",
        "test -f T1 || { echo Expected a T1.; exit 1; }",
    );
    has(&run(&world, "--verify check").exits(0), "Expected a T1.");
}

#[test]
fn a_reviewer_with_no_verdict_twice_fails_the_run() {
    let world = two_tasks("");
    let approval = serde_json::json!({
        "type": "result", "subtype": "success", "structured_output": {"approve": true},
    });
    let claude = format!(
        "case \"$*\" in *--json-schema*) ;; *) agent > /dev/null; {claim}; exit;; esac
        echo review >> $HOME/reviews
        if [ -f $HOME/mended ]; then echo '{approval}'; else {silence}; fi",
        claim = crate::run::result(DONE, 0.0),
        silence = crate::run::result("Hm.", 0.0),
    );
    world.stand_in_for_claude(&claude);
    world
        .sh("ralph run --plan plan.md --review --attempts 1")
        .exits(7);
    assert_eq!(world.read("../home/reviews"), "review\nreview\n");
    world.write("../home/mended", "");
    goes_on_from_the_claim(&world);
}
