//! `/ralph-loop` in the real Claude Code.

use serde_json::json;

use crate::support::*;

#[test]
fn a_loop_runs_until_the_promise_is_stated() {
    let world = World::with_host();
    let quoted_then_real = format!("You asked for `{DONE}`.\n\nAll pass now. {DONE}");
    world.model.replies([
        say(&format!("I will say {DONE} later.")),
        bash("echo work"),
        say("DONE"),
        say(&quoted_then_real),
    ]);
    let shown =
        world.typed("/ralph-loop Fix the tests --max-iterations 20 --completion-promise DONE");
    world.is("done", 3);
    for line in [
        "Limits: 20 iterations",
        "iteration 2/20",
        "done at iteration 3",
    ] {
        has(&shown, line);
    }
    let turns = world.model.turns();
    has(
        &turns[0].news(),
        &format!("end your final message with {DONE}"),
    );
    has(
        &turns[1].news(),
        "Fix the tests\n\n[ralph] Iteration 2 of 20.",
    );
    has(&turns[1].news(), "came close to the promise");
    assert_eq!(turns.len(), 4);
    assert_eq!(world.status()["tokens"], 4400);
    assert_eq!(world.journal("iteration")[1]["message"], "DONE");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    let bindings = std::fs::read_dir(world.root.join("state/sessions")).unwrap();
    assert_eq!(bindings.count(), 0);
}

#[test]
fn prompts_that_break_a_shell_arrive_unchanged() {
    let awkward = "Don't run $(touch pwned) or `touch pwned` on *.md [ ]\n---\n```sh\n\
        echo \"$HOME\" --max-time 1\n```\n修复 🎉 ${CLAUDE_SESSION_ID}";
    for (typed, prompt) in [
        (format!("{awkward} --max-iterations=2"), awkward),
        (
            "\"One\n  two\" \\\n  --max-iterations 02 \\\n  --completion-promise \"ALL DONE\""
                .into(),
            "One\n  two",
        ),
        ("“It’s broken” —max-iterations 2".into(), "It’s broken"),
    ] {
        let world = World::with_host();
        world.typed(&format!("/ralph-loop {typed}"));
        world.is("limit", 2);
        has(
            &world.model.turns()[1].news(),
            &format!("\n{prompt}\n\n[ralph]"),
        );
        assert!(!world.exists("pwned"));
    }
}

#[test]
fn a_limit_gives_exactly_that_many_iterations() {
    for (option, iterations) in [
        ("--max-iterations=3", 3),
        ("--max-iterations 09", 9),
        ("", 30),
    ] {
        let world = World::with_host();
        world.model.script(|turn| {
            if turn.index % 2 == 0 {
                bash(&format!("echo {}", turn.index))
            } else {
                say("More to do.")
            }
        });
        has(
            &world.typed(&format!("/ralph-loop go {option}")),
            &format!("used {iterations} iterations"),
        );
        world.is("limit", iterations);
        assert_eq!(world.model.count(), 2 * iterations as usize);
    }
}

#[test]
fn mistakes_usage_and_status_cost_no_tokens() {
    let world = World::with_host();
    has(
        &world.typed("/ralph-loop go --max-iteration 3"),
        "write --max-iterations",
    );
    has(&world.typed("/ralph-loop"), "Usage: /ralph-loop");
    has(&world.typed("/ralph-status"), "No loops here yet");
    has(&world.typed("/cancel-ralph"), "this session has no loop");
    assert_eq!(world.model.count(), 0);
    assert_eq!(world.status(), json!(null));
}

#[test]
fn a_phrase_is_no_pattern() {
    let world = World::with_host();
    world.model.replies([
        say("<promise>a xx b</promise>"),
        say("<promise>a .*[]   b</promise>"),
    ]);
    world.typed("/ralph-loop go --completion-promise 'a  .*[] b'");
    world.is("done", 2);
}

#[test]
fn blocked_is_an_ending() {
    let world = World::with_host();
    world
        .model
        .replies([say("<promise>BLOCKED</promise> I need the key.")]);
    has(&world.typed("/ralph-loop go"), "I need the key.");
    world.is("blocked", 1);
}

#[test]
fn the_hosts_cap_on_blocks_is_an_ending_not_a_silence() {
    let world = World::with_host();
    has(
        &world.typed("/ralph-loop go --max-stall 0"),
        "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP",
    );
    world.is("stalled", 9);
}

#[test]
fn two_loops_in_one_project_keep_apart() {
    let world = World::with_host();
    world.model.script(|turn| {
        if turn.text().contains("first job") && turn.step() == 0 {
            Reply::Hang
        } else {
            say("Hm.")
        }
    });
    std::thread::scope(|scope| {
        scope.spawn(|| world.typed("/ralph-loop first job --completion-promise DONE"));
        eventually("the first loop runs", || world.model.count() == 1);
        world.typed("/ralph-loop second job --max-iterations 2");
        world.typed("An ordinary question");
        world.model.release(say(DONE));
    });
    let loops = world.ralph(&["status", "--json"]).json();
    assert_eq!(loops[0]["state"], "limit");
    assert_eq!(loops[1]["state"], "done");
    assert_eq!(loops[1]["iteration"], 1);
    assert_eq!(world.model.count(), 4);
}

#[test]
fn a_loop_survives_cd_git_clean_and_a_worktree() {
    let world = World::with_host();
    world.model.replies([
        bash("git clean -fdx && mkdir sub && cd sub"),
        say("Moved."),
        tool("EnterWorktree", json!({"name": "side"})),
        bash("touch here"),
        say(DONE),
    ]);
    world.session(
        "/ralph-loop go --verify 'pwd >> $HOME/where; test -f here'",
        &["--allowedTools", "Bash", "EnterWorktree"],
    );
    world.is("done", 2);
    let places = world.read("../home/where");
    let (of_turns, of_experiment) = places.trim_end().rsplit_once('\n').unwrap();
    has(of_experiment, "/replay-0/");
    assert_eq!(
        of_turns,
        format!(
            "{0}\n{0}\n{0}/.claude/worktrees/side",
            world.project.display()
        )
    );
    assert_eq!(world.status()["tokens"], 5500);
}

#[test]
fn a_loop_survives_compaction() {
    let mut world = World::with_host();
    world.env.extend([
        ("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "1".into()),
        ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "100000".into()),
    ]);
    world.model.script(|turn| {
        if turn.news().contains("create a detailed summary") {
            say("<summary>So far so good.</summary>")
        } else if turn.text().contains("Iteration 3 of") {
            say(DONE)
        } else {
            say("More to do.")
        }
    });
    world.typed("/ralph-loop go --completion-promise DONE");
    world.is("done", 3);
    has(
        &world.sh("cat ../home/.claude/projects/*/*.jsonl").out,
        "compact_boundary",
    );
}

#[test]
fn it_works_in_the_sandbox_and_without_skill_shell_execution() {
    let sandbox =
        json!({"enabled": true, "failIfUnavailable": true, "enableWeakerNestedSandbox": true});
    for (settings, writable) in [
        (json!({"sandbox": sandbox}), false),
        (json!({"disableSkillShellExecution": true}), true),
    ] {
        let world = World::with_host();
        world.write("../home/.claude/settings.json", &settings.to_string());
        world.model.replies([
            say("Hm."),
            bash("touch inside $RALPH_HOME/outside"),
            say(DONE),
        ]);
        world.typed("/ralph-loop go --completion-promise DONE");
        world.is("done", 2);
        assert!(world.exists("inside"));
        assert_eq!(world.exists("../state/outside"), writable);
    }
}

#[test]
fn with_hooks_off_it_fails_loudly() {
    let world = World::with_host();
    world.write(
        "../home/.claude/settings.json",
        r#"{"disableAllHooks": true}"#,
    );
    for typed in ["/ralph-loop go", "/cancel-ralph"] {
        has(&world.session(typed, &[]), "hook did not run");
    }
    assert_eq!(world.model.count(), 0);
}

#[test]
fn no_permission_rule_is_needed_and_the_model_gets_none() {
    let world = World::with_host();
    let cancel = format!("\"{}/plugin/ralph\" cancel", world.plugin().display());
    world.model.replies([
        tool(
            "Skill",
            json!({"skill": "ralph:ralph-loop", "args": "mine"}),
        ),
        bash(&cancel),
        say(DONE),
    ]);
    world.session("/ralph-loop go --completion-promise DONE", &[]);
    world.is("done", 1);
    has(&world.model.turns()[1].news(), "disable-model-invocation");
    let loops = world.ralph(&["status", "--json"]).json();
    assert_eq!(loops.as_array().unwrap().len(), 1);
}

#[test]
fn cancel_from_another_terminal_stops_a_turn_that_never_ends() {
    let world = World::with_host();
    world.model.replies([Reply::Hang, bash("echo more")]);
    std::thread::scope(|scope| {
        let session = scope.spawn(|| world.typed("/ralph-loop go"));
        eventually("the loop runs", || world.model.count() == 1);
        has(
            &world.ralph(&["cancel"]).exits(0),
            "cancelled at iteration 1",
        );
        world.model.release(bash("echo one"));
        session.join().unwrap();
    });
    has(&world.ralph(&["cancel"]).exits(0), "nothing left to cancel");
    assert_eq!(world.model.count(), 1);
    assert_eq!(world.journal("ended").len(), 1);
    assert!(!world.sh("ls ../state/sessions").out.contains("json"));
}

#[test]
fn a_prompt_file_reaches_the_first_iteration_and_is_read_again() {
    let world = World::with_host();
    world.write("my prompt.md", "\u{feff}First wording");
    world
        .model
        .replies([bash("echo Second wording > 'my prompt.md'"), say("Hm.")]);
    world.typed("/ralph-loop --prompt-file 'my prompt.md' --max-iterations 2");
    has(&world.model.turns()[0].news(), "First wording");
    has(&world.model.turns()[2].news(), "Second wording");
}
