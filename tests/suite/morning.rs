//! `ralph report`, `status`, `log` and `prune`.

use serde_json::json;

use crate::backlog::{backlog, run};
use crate::support::*;

fn bad_night() -> World {
    let plan = "- [ ] T1 One (verify: true)\n- [ ] T2 Two | <b>\n- [ ] T3 Three\n- [ ] T4 Four (after: T3)\n";
    let work = "case $T in
        T1) echo '<lesson>Use <img src=x> make</lesson>'; touch one;;
        T2) if [ $RALPH_ITERATION = 2 ]; then echo > README; else git checkout -q README; fi;;
        T3) touch three; printf '<promise>BLOCKED</promise> <script>x</script> \\033[2J[a](b)\\n'; exit;;
        esac";
    let world = backlog(plan, work);
    run(&world, "--protect README").exits(3);
    world
}

#[test]
fn the_report_answers_in_order_and_keeps_agent_text_as_text() {
    let world = bad_night();
    let report = world.ralph(&["report"]).exits(0);
    let id = world.id();
    let commit = |back: &str| world.git(&["rev-parse", back])[..10].to_owned();
    let mut rest = report.as_str();
    for part in [
        &format!("# ralph {id}: blocked"),
        &format!("`git show refs/ralph/{id}/blocked/T3`"),
        &format!("`ralph resume {id}`"),
        &format!("| T1 One | checked | 1 |  |  | {} |", commit("HEAD~2")),
        "| T2 Two \\| &lt;b&gt; | doubted | 2 |",
        "| T3 Three | blocked | 1 |  |  |  | &lt;script&gt;x&lt;/script&gt; \\[a\\](b) |",
        "| T4 Four | not started |",
        &format!("All checks passed at {}.", commit("HEAD~2")),
        "iteration 2: protected files changed: README",
        "- Use &lt;img src=x&gt; make",
        "4 iterations",
    ] {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("{part:?} is missing or out of order:\n{report}");
        };
        rest = after;
    }
}

#[test]
fn the_page_keeps_agent_text_as_text_and_needs_no_network() {
    let world = bad_night();
    world.ralph(&["report", "--html", "../page.html"]).exits(0);
    let page = world.read("../page.html");
    has(&page, "&#60;script&#62;x");
    for live in ["<script", "<img", "http:", "https:", "url(", "\x1b"] {
        lacks(&page, live);
    }
}

#[test]
fn status_and_log_pass_on_no_escape_sequence_of_an_agents() {
    let world = bad_night();
    for command in ["status", "log"] {
        let ran = world.sh(&format!("CLICOLOR_FORCE=1 ralph {command}"));
        lacks(&ran.exits(0), "\x1b[2J");
    }
}

#[test]
fn a_sessions_report_tells_checked_ticks_from_claimed_ones() {
    let world = World::new();
    let plan = "- [ ] T1 One (verify: true)\n- [ ] T2 Two\n- [ ] T3 Three\n- [!] T4 Four\n";
    world.write("plan.md", plan);
    world.slash("ralph-loop", "--plan plan.md");
    world.write("plan.md", &plan.replacen("[ ]", "[x]", 2));
    world.stop("Hm.");
    let report = world.ralph(&["report"]).exits(0);
    for part in [
        ": running",
        "One | checked",
        "Two | claimed",
        "Three | not started",
        "Four | blocked",
    ] {
        has(&report, part);
    }
}

#[test]
fn status_opens_with_how_the_latest_loop_stands_and_shows_only_this_project() {
    let world = bad_night();
    world
        .sh("mkdir ../elsewhere && cd ../elsewhere && ralph start --session s other")
        .exits(0);
    let table = world.sh("mkdir below && cd below && ralph status").exits(0);
    let id = world.id();
    let opening = format!("ralph {id}: blocked at iteration 4: only blocked tasks remain");
    assert!(table.starts_with(&opening), "{table}");
    lacks(&table, "other");
    has(
        &world.ralph(&["status", "--all"]).exits(0),
        "elsewhere: other",
    );
}

#[test]
fn status_finds_a_loop_by_the_start_of_its_id() {
    let world = bad_night();
    assert_eq!(
        world.ralph(&["status", &world.id()[..5], "--json"]).json()[0]["branch"],
        "main"
    );
    has(
        &world.ralph(&["status", "zz"]).exits(2),
        "no loop's id starts with",
    );
}

#[test]
fn log_follows_a_loop_to_its_end_and_says_why() {
    let world = World::new();
    world.slash("ralph-loop", "go --completion-promise DONE");
    let follower = world.spawn("ralph", &["log", "--follow"]);
    world.stop("DONE");
    eventually("the iteration shows", || {
        follower
            .out()
            .contains("iteration 1: continue: the promise was mentioned, not stated")
    });
    world.stop(DONE);
    has(
        &follower.wait().exits(0),
        "iteration 2: done: the agent stated the promise",
    );
}

#[test]
fn a_journal_cut_in_mid_line_opens_and_can_be_appended_to() {
    let world = World::new();
    world.slash("ralph-loop", "go --completion-promise DONE");
    world.sh(&format!(
        "printf '{{\"format\":1,\"at' >> {}/journal.jsonl",
        world.loop_dir().display()
    ));
    world.is("running", 1);
    world.stop(DONE);
    std::fs::remove_file(world.loop_dir().join("state.json")).unwrap();
    world.is("done", 1);
    assert_eq!(world.journal("iteration")[0]["verdict"], "done");
}

#[test]
fn prune_spares_live_loops_and_unmerged_work() {
    let world = backlog("- [ ] T1 One\n", "touch one");
    world
        .ralph(&["run", "go", "--agent", "true", "--max-iterations", "1"])
        .exits(4);
    run(&world, "--worktree").exits(0);
    let branch = format!("ralph/{}", world.id());
    world
        .sh("ralph run --plan plan.md --worktree --max-iterations 1 --agent 'touch half'")
        .exits(4);
    world.slash("ralph-loop", "go");
    has(
        &world.ralph(&["prune", "--older-than", "30d"]).exits(0),
        "Removed 0 loops",
    );
    let said = world.ralph(&["prune", "--older-than", "0s"]).exits(0);
    for part in [
        "is not merged",
        "has work that is on no branch",
        "Removed 1 loop.",
    ] {
        has(&said, part);
    }
    world.git(&["merge", "--quiet", &branch]);
    has(
        &world.ralph(&["prune", "--older-than", "0s"]).exits(0),
        "Removed 1 loop.",
    );
    let left = world.ralph(&["status", "--json"]).json();
    assert_eq!(
        [&left[0]["state"], &left[1]["state"], &left[2]],
        [&json!("running"), &json!("limit"), &json!(null)]
    );
}

#[test]
fn completions_cover_the_options() {
    let world = World::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        has(
            &world.ralph(&["completions", shell]).exits(0),
            "max-iterations",
        );
    }
}

#[test]
fn the_help_has_examples() {
    let world = World::new();
    has(&world.ralph(&["run", "--help"]).exits(0), "Examples:");
}

#[test]
fn the_report_has_a_question_whole_and_the_page_shows_code_as_code() {
    let question = format!("Is it `a<b`? {}Or not?", "Think. ".repeat(160));
    let work = format!("echo '<promise>BLOCKED</promise> {question}'; exit");
    let world = backlog("- [ ] T1 One\n", &work);
    run(&world, "").exits(3);
    let report = world.ralph(&["report"]).exits(0);
    has(
        &report,
        "\n\nThe work is blocked until a person helps, with 0 of 1 task finished.\n\n",
    );
    has(&report, &question);
    has(&report, &format!("`ralph answer --loop {} T1 ", world.id()));
    world.ralph(&["report", "--html", "../page.html"]).exits(0);
    let page = world.read("../page.html");
    has(&page, "Is it <code>a&#60;b</code>?");
    has(&page, "<span>1 T1 ");
}
