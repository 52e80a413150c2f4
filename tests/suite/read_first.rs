//! The report of a night that passed, and is still wrong.

use crate::backlog::{backlog, run};
use crate::run::result;
use crate::support::*;

/// The shell puts it together, so that no scanner takes this file for a leak.
const KEY: &str = "AKIA''Q7X2M9K4B8N3V6C1";
const END_OF_KEY: &str = "M9K4B8N3V6C1";

fn night(options: &str) -> World {
    let plan = "# Shop\n## Open questions\n- Who pays the fee?\n## Tasks\n\
                - [ ] T1 One\n- [ ] T2 Two (verify: test -f second)\n- [ ] T3 Three\n";
    let work = format!(
        "case $T in
        T1) printf '%s\\n' '# TODO soon' 'raise NotImplementedError' > a.py
            echo '{{\"dependencies\": {{\"left-pad\": \"1\"}}}}' > package.json;;
        T2) if [ -f b.py ]; then touch second; echo 'It was already complete.'
            else echo 'key = \"{KEY}\"' > b.py; echo 'Beware: **I guessed** && hoped.'; fi;;
        T3) printf '%s\\n' 'import os  # noqa' '' 'raise NotImplementedError' > a.py;;
        *) rm -f b.py; touch $T;;
        esac"
    );
    let world = backlog(plan, &work);
    run(&world, options).exits(0);
    world
}

#[test]
fn the_report_opens_with_what_still_stands_in_order_each_with_its_place_and_task() {
    for options in ["--worktree", "--jobs 1", "--no-commit"] {
        let report = night(options).ralph(&["report"]).exits(0);
        let list = "## Read these first\n\n\
            - `b.py:1` (T2): shaped like a credential: `AKIA…`\n\
            - `a.py:3` (T1): left unfinished: `raise NotImplementedError`\n\
            - `a.py:1` (T3): silences a tool: `import os # noqa`\n\
            - `package.json:1` (T1): new dependencies: left-pad\n\
            - `plan.md:3`: an open question: Who pays the fee?\n\n";
        has(&report, list);
        lacks(&report, "Nothing.");
    }
}

#[test]
fn a_terminal_shows_the_words_of_every_attempt_as_they_were_written() {
    let world = night("");
    let terminal = Terminal::open(&world, "ralph", &["report"]);
    terminal.shows("## Totals");
    has(
        &terminal.raw(),
        "Iteration 2, refused:\r\n\r\n> Beware: **I guessed** && hoped.",
    );
    has(&terminal.raw(), "> It was already complete.");
}

#[test]
fn the_page_has_each_tasks_diff_and_no_credential() {
    let world = night("--worktree");
    world.ralph(&["report", "--html", "../page.html"]).exits(0);
    let page = world.read("../page.html");
    assert_eq!(page.matches("Its diff").count(), 3);
    has(&page, "<span class=\"bad\">-# TODO soon</span>");
    lacks(&page, END_OF_KEY);
}

#[test]
fn a_credential_is_merged_only_on_request() {
    let world = night("--worktree");
    let said = world.ralph(&["merge"]).exits(2);
    has(&said, "b.py:1: shaped like a credential");
    lacks(&said, END_OF_KEY);
    world.sh(said.rsplit_once("if not: ").unwrap().1).exits(0);
    has(&world.read("b.py"), END_OF_KEY);
}

#[test]
fn the_hints_keep_a_credential_out_of_the_persons_history() {
    let world = night("--worktree");
    for before in ["taken out: ", "commit out: "] {
        let said = world.ralph(&["merge"]).exits(2);
        let hint = said.split_once(before).expect(&said).1.lines().next();
        world.sh(hint.unwrap()).exits(0);
    }
    assert!(world.exists("a.py"));
    lacks(&world.git(&["log", "--patch", "main"]), END_OF_KEY);
    has(
        &world.ralph(&["report"]).exits(0),
        "(T2): shaped like a credential: `AKIA…`, gone from",
    );
    world.sh("ralph fix 'One more thing'").exits(0);
    has(&world.ralph(&["merge"]).exits(2), "leave that commit out");
}

#[test]
fn a_squash_that_conflicts_is_a_squash_by_hand_too() {
    let world = night("--worktree");
    world.sh("ralph fix 'Take out the key'").exits(0);
    world.write("a.py", "mine\n");
    world.commit();
    let said = world.ralph(&["merge", "--squash"]).exits(2);
    let hint = said.split_once("by hand: ").unwrap().1.lines().next();
    world.sh(hint.unwrap()).exits(1);
    world.commit();
    lacks(&world.git(&["log", "--patch", "main"]), END_OF_KEY);
}

#[test]
fn a_doubt_hides_no_credential_and_no_report_repeats_one() {
    let world = backlog("- [ ] T1 One\n", &format!("echo {KEY} > key"));
    let holdout = "--holdout 'cat key; false'";
    run(&world, &format!("--worktree {holdout}")).exits(3);
    let said = world.ralph(&["merge"]).exits(2);
    has(&said, "key:1: shaped like a credential");
    has(&said, "In doubt: the hidden check failed");
    world.ralph(&["report", "--html", "../page.html"]).exits(0);
    lacks(&world.read("../page.html"), END_OF_KEY);
    lacks(&world.ralph(&["report"]).exits(0), END_OF_KEY);
}

#[test]
fn costs_are_told_by_model_for_accepted_and_for_refused_work() {
    let world = backlog("- [ ] T1 One\n- [ ] T2 Two (verify: test -f big)\n", "");
    world.stand_in_for_claude(&format!(
        "touch $RALPH_TASK_ID; if [ $RALPH_MODEL = big ]; then touch big; {}; else {}; fi",
        result(DONE, 2.0),
        result(DONE, 0.25)
    ));
    let options = "--permissions edits --model small --escalate-model big";
    world
        .sh(&format!("ralph run --plan plan.md {options}"))
        .exits(0);
    let report = world.ralph(&["report"]).exits(0);
    for part in [
        "| $2.50 (big $2.00, small $0.50 refused) |",
        "| big | 1 task | $2.00 | 0 attempts |  | $2.00 |  |",
        "| small | 1 task | $0.25 | 2 attempts | $0.50 | $0.75 |  |",
    ] {
        has(&report, part);
    }
}

#[test]
fn a_sessions_report_has_what_the_loop_added_and_not_what_came_after() {
    let world = World::new();
    world.slash("ralph-loop", "go --verify 'test -f a.py'");
    world.write("a.py", "# TODO all of it\n");
    world.stop(DONE);
    world.write("b.py", "# TODO mine\n");
    let list = "first\n\n- `a.py:1`: left unfinished: `# TODO all of it`\n\n## Needs";
    has(&world.ralph(&["report"]).exits(0), list);
}
