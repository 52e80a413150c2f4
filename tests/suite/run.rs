//! `ralph run` with other agents, and with faults that the real Claude Code cannot be made to show.

use std::process::Stdio;

use serde_json::json;

use crate::support::*;

pub fn result(text: &str, usd: f64) -> String {
    let usage = json!({"m": {"inputTokens": 100, "outputTokens": 10}});
    let result = json!({
        "type": "result", "subtype": "success", "result": text,
        "total_cost_usd": usd, "modelUsage": usage,
    });
    format!("echo '{result}'")
}

#[test]
fn the_prompt_comes_from_arguments_a_file_stdin_or_prompt_md() {
    let world = World::new();
    has(&world.ralph(&["run"]).exits(2), "there is no prompt");
    world.write("PROMPT.md", "by default");
    world.write("other.md", "from a file");
    for (line, prompt) in [
        ("echo no | ralph run from arguments", "from arguments"),
        ("ralph run --prompt-file other.md", "from a file"),
        ("printf piped | ralph run", "piped"),
        ("ralph run", "by default"),
    ] {
        world
            .sh(&format!(
                "{line} --max-iterations 1 --agent 'cat > ../prompt'"
            ))
            .exits(4);
        assert!(
            world
                .read("../prompt")
                .starts_with(&format!("{prompt}\n\n[ralph] You run unattended")),
            "{line}"
        );
    }
}

#[test]
fn the_hand_over_does_not_grow() {
    let world = World::new();
    let agent = "wc -c >> ../sizes; echo $RALPH_ITERATION > file; seq 3000";
    world
        .ralph(&[
            "run",
            "go",
            "--agent",
            agent,
            "--verify",
            "seq 3000; false",
            "--max-iterations",
            "20",
        ])
        .exits(4);
    let sizes: Vec<usize> = world
        .read("../sizes")
        .lines()
        .map(|size| size.trim().parse().unwrap())
        .collect();
    assert_eq!(sizes.len(), 20);
    assert_eq!(sizes[19], sizes[4]);
}

#[test]
fn an_agent_that_echoes_its_prompt_does_not_finish() {
    let world = World::new();
    let prompt = format!("Do it, then say:\n\n{DONE}\n");
    world
        .ralph(&[
            "run",
            &prompt,
            "--agent",
            "cat",
            "--completion-promise",
            "DONE",
        ])
        .exits(5);
    world
        .ralph(&[
            "run",
            &prompt,
            "--agent",
            &format!("cat; echo; echo '{DONE}'"),
            "--completion-promise",
            "DONE",
        ])
        .exits(0);
}

#[test]
fn every_line_of_an_agent_is_shown_and_only_a_long_one_is_cut() {
    let world = World::new();
    let numbers: Vec<_> = (1..=3000).map(|number| number.to_string()).collect();
    world.write(
        "said",
        &format!("{}\n{}\nlast", numbers.join("\n"), "x".repeat(200_000)),
    );
    let out = world
        .sh("ralph run go --max-iterations 1 --agent 'cat said'")
        .exits(4);
    let shown: Vec<_> = out
        .lines()
        .filter_map(|line| Some(line.split_once("  | ")?.1))
        .collect();
    assert_eq!(
        shown,
        [numbers, vec!["x".repeat(4000) + "…", "last".into()]].concat()
    );
}

#[test]
fn each_ending_has_its_exit_code() {
    let world = World::new();
    for (agent, code) in [
        ("echo '<promise>BLOCKED</promise>'", 3),
        ("no-such-agent", 7),
        (&format!("echo '{DONE}'; exit 1"), 7),
    ] {
        world
            .ralph(&[
                "run",
                "go",
                "--completion-promise",
                "DONE",
                "--agent",
                agent,
                "--notify",
                "cat > ../told",
            ])
            .exits(code);
        let told: serde_json::Value = world.read("../told").parse().unwrap();
        let mut expected = world.status();
        expected["event"] = "end".into();
        assert_eq!(told, expected);
    }
    assert_eq!(world.status()["cost_usd"], json!(null));
    assert_eq!(world.status()["tokens"], json!(null));
}

#[test]
fn what_cannot_work_is_a_usage_error() {
    let world = World::new();
    for (options, says) in [
        ("--agent cat --max-cost 1", "cannot be measured"),
        ("--agent cat --max-tokens 1k", "cannot be measured"),
        ("--max-cost nan", "US dollars"),
        ("--jobs 2", "--plan"),
        ("--setup make", "add --worktree"),
        ("-- --output-format text", "cannot be passed on"),
    ] {
        has(&world.sh(&format!("ralph run go {options}")).exits(2), says);
    }
}

#[test]
fn a_dry_run_shows_all_and_touches_nothing() {
    let world = World::new();
    let shown = world
        .sh("ralph run Fix it --verify 'make test' --max-cost 2.5 --permissions edits --dry-run -- --add-dir /x")
        .exits(0);
    has(
        &shown,
        " -p --output-format stream-json --verbose --max-budget-usd 2.5 \
         --disallowedTools EnterWorktree 'Agent(isolation:worktree)' \
         --allowedTools 'Bash(make test *)' 'PowerShell(make test *)' 'Bash(echo *)' \
         --permission-mode acceptEdits --add-dir /x\n",
    );
    has(&shown, "Fix it\n\n[ralph] You run unattended");
    assert!(!world.exists("../state"));
}

#[test]
fn each_iteration_gets_what_is_left_of_the_budget_also_after_a_resume() {
    let world = World::new();
    world.stand_in_for_claude(&format!(
        "echo $BUDGET >> ../budgets; echo $$ > file; {}",
        result("Hm.", 0.4)
    ));
    has(
        &world.sh("ralph run go --max-cost 1").exits(4),
        "--max-cost 2.40",
    );
    has(&world.ralph(&["resume"]).exits(2), "higher");
    world.sh("ralph resume --max-cost 1.5").exits(4);
    assert_eq!(world.read("../budgets"), "1\n0.6\n0.2\n0.3\n");
    assert_eq!(world.status()["cost_usd"], json!(1.6));
}

#[test]
fn an_iteration_that_dies_without_a_result_is_charged_an_estimate() {
    let world = World::new();
    let usage = json!({"input_tokens": 100_000, "output_tokens": 0});
    let said = json!({"type": "assistant", "message": {"id": "a", "usage": usage}});
    world.stand_in_for_claude(&format!("echo '{said}'; echo '{said}'; exit 1"));
    has(&world.sh("ralph run go --max-cost 1").exits(4), "≥$0.00");
    has(&world.is("limit", 1), "--max-cost");
    assert_eq!(world.status()["tokens"], json!(100_000));
}

#[test]
fn the_command_offered_at_a_limit_gets_past_it() {
    for limit in ["--max-cost 1", "--max-tokens 100", "--max-iterations 1"] {
        let world = World::new();
        world.stand_in_for_claude(&format!(
            "[ -f once ] && {} || {}; touch once",
            result(DONE, 0.1),
            result("", 1.0)
        ));
        let said = world
            .sh(&format!("ralph run go --completion-promise DONE {limit}"))
            .exits(4);
        world
            .sh(said.split_once("a higher limit: ").unwrap().1)
            .exits(0);
    }
}

#[test]
fn a_process_that_lingers_after_its_result_is_ended() {
    let world = World::new();
    world.stand_in_for_claude(&format!(
        "{}; echo $$ > ../pid; exec sleep 600",
        result(DONE, 0.1)
    ));
    world.sh("ralph run go --completion-promise DONE").exits(0);
    assert!(!world.alive("../pid"));
}

/// Writes down each signal that it can catch, and exits for none.
const STUBBORN: &str = "trap 'echo INT >> ../signals' INT; trap 'echo TERM >> ../signals' TERM
    echo $$ > ../pid; while :; do sleep 0.05; done";

/// Presses Ctrl-C at a run of a stubborn agent, and gives the signals that came before SIGKILL.
fn signals_after(presses: u32, world: &World, arguments: &[&str]) -> String {
    let running = world.spawn("ralph", arguments);
    world.await_file("../pid");
    for _ in 0..presses {
        running.signal("INT");
        world.await_file("../signals");
    }
    running.wait().exits(130);
    assert!(!world.alive("../pid"));
    world.read("../signals")
}

#[test]
fn another_agent_is_asked_to_stop_with_sigterm() {
    let signals = signals_after(1, &World::new(), &["run", "go", "--agent", STUBBORN]);
    assert_eq!(signals, "TERM\n");
}

#[test]
fn claude_is_asked_to_stop_with_sigint_and_then_sigterm() {
    let world = World::new();
    world.stand_in_for_claude(STUBBORN);
    assert_eq!(signals_after(1, &world, &["run", "go"]), "INT\nTERM\n");
}

#[test]
fn a_second_ctrl_c_kills_without_asking_again() {
    let world = World::new();
    world.stand_in_for_claude(STUBBORN);
    assert_eq!(signals_after(2, &world, &["run", "go"]), "INT\n");
}

#[test]
fn saved_output_keeps_its_start_and_its_end() {
    let world = World::new();
    let flood = "yes $(printf %01000d 0) | head -n 20000";
    world.stand_in_for_claude(&format!("echo first; {flood}; {}", result(DONE, 0.1)));
    world.sh("ralph run go --completion-promise DONE").exits(0);
    let saved = std::fs::read_to_string(world.loop_dir().join("output/1-stream.jsonl")).unwrap();
    assert!(saved.len() < 17 << 20);
    let others: Vec<_> = saved.lines().filter(|line| line.len() != 1000).collect();
    assert_eq!(others.len(), 3);
    assert_eq!(others[0], "first");
    has(others[1], "bytes left out");
    has(others[2], DONE);
}

#[test]
fn under_nohup_a_hang_up_changes_nothing() {
    let world = World::new();
    let agent =
        format!("echo > ../started; until [ -f ../hung-up ]; do sleep 0.01; done; echo '{DONE}'");
    let running = world.spawn(
        "nohup",
        &[
            "ralph",
            "run",
            "go",
            "--completion-promise",
            "DONE",
            "--agent",
            &agent,
        ],
    );
    world.await_file("../started");
    running.signal("HUP");
    world.write("../hung-up", "");
    running.wait().exits(0);
}

#[test]
fn a_closed_pipe_does_not_end_the_run() {
    let world = World::new();
    world
        .sh("ralph run go --agent 'seq 9999; echo $$ > file' --max-iterations 3 | true")
        .exits(0);
    world.is("limit", 3);
}

#[test]
fn a_worktree_run_leaves_the_checkout_alone_and_is_cleaned_up_when_done() {
    let world = World::new();
    world.write("README", "Mine, uncommitted.\n");
    let agent = format!(
        "echo $RALPH_ITERATION >> work; test ! -f ../allowed || echo '{DONE}'; touch ../allowed"
    );
    world
        .ralph(&[
            "run",
            "go",
            "--worktree",
            "--setup",
            "echo set up >> $HOME/log",
            "--verify",
            "true",
            "--agent",
            &agent,
            "--max-iterations",
            "1",
        ])
        .exits(4);
    let branch = format!("ralph/{}", world.id());
    assert_eq!(world.git(&["show", &format!("{branch}:work")]), "1");
    let shown = world.ralph(&["resume", "--max-iterations", "2"]).exits(0);
    assert!(
        shown
            .trim_end()
            .ends_with(&format!("ralph merge {}", world.id()))
    );
    assert_eq!(world.git(&["show", &format!("{branch}:work")]), "1\n2");
    assert_eq!(world.read("../home/log"), "set up\n");
    assert_eq!(world.git(&["status", "--porcelain"]), " M README");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
}

/// Between fork and exec, each child of a run has all of the run's files open.
#[test]
fn a_child_that_has_a_dead_runs_files_open_does_not_keep_it_running() {
    let world = World::new();
    let running = world.spawn(
        "ralph",
        &["run", "go", "--agent", "echo > ../up; sleep 600"],
    );
    world.await_file("../up");
    drop(running);
    let stand_in = ralph::sys::file::occupy(&world.loop_dir().join("run.lock")).unwrap();
    world.is("running", 1);
    let mut child = world
        .command("cat", &["-"])
        .stdin(Stdio::piped())
        .stdout(stand_in)
        .spawn()
        .unwrap();
    world.is("interrupted", 1);
    assert!(child.wait().unwrap().success());
}
