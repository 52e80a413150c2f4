//! What the real Claude Code lets a worker do.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

/// The agent tries these commands in turn. `python` and `npm` only note how they were called.
fn trying(commands: &[&'static str]) -> World {
    let world = World::with_host();
    let log = world.root.join("ran");
    for program in ["python", "python3", "pytest", "npm", "uv"] {
        let body = format!("echo \"{program} $*\" >> '{}'", log.display());
        world.script(&format!("../bin/{program}"), &body);
    }
    world.write("web/README", "");
    world.commit();
    let commands = commands.to_vec();
    world
        .model
        .script(move |turn| match commands.get(turn.step()) {
            Some(command) => bash(command),
            None => say(DONE),
        });
    world
}

/// In the mode `edits`, unless the options name one.
fn run(world: &World, options: &str) -> Ran {
    let mode = if options.contains("--permissions") {
        ""
    } else {
        "--permissions edits"
    };
    world.sh(&format!(
        "ralph run go --completion-promise DONE {mode} {options}"
    ))
}

/// The commands that the host denied in the latest iteration.
fn denied(world: &World) -> Vec<String> {
    let name = format!("output/{}-stream.jsonl", world.status()["iteration"]);
    let stream = fs::read_to_string(world.loop_dir().join(name)).unwrap();
    let mut lines = stream
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let result = lines.rfind(|line| line["type"] == "result").unwrap();
    let denials = result["permission_denials"].as_array().unwrap().iter();
    denials
        .map(|denial| denial["tool_input"]["command"].as_str().unwrap().into())
        .collect()
}

fn hints(shown: &str) -> Vec<&str> {
    let hints = shown.lines().filter_map(|line| line.split_once("add: "));
    hints.map(|(_, hint)| hint).collect()
}

#[track_caller]
fn stops_unspent(world: &World, options: &str) -> String {
    let shown = run(world, options).exits(7);
    assert_eq!(world.model.turns().len(), 0);
    assert_eq!(world.journal("iteration").len(), 0);
    shown
}

#[test]
fn a_check_may_be_run_in_the_ways_that_agents_try() {
    let world = trying(&[
        "python -m pytest tests/test_shop.py::test_refund -x",
        "python -m pytest -k 'refund or (tax)' 2>&1 | tail -20",
        "timeout 60 python3 -m pytest -v; echo \"exit: $?\"",
        "pytest tests/*.py",
        "SHOP=test uv run mypy shop/refund.py",
        "uv run mypy --strict .",
        "cd web && npm run test -- --grep refund",
    ]);
    let checks =
        "--verify 'python -m pytest -q && SHOP=test uv run mypy .' --verify 'cd web && npm test'";
    run(&world, checks).exits(0);
    assert_eq!(denied(&world), [""; 0]);
    has(&world.read("../ran"), "npm run test -- --grep refund\n");
}

#[test]
fn a_check_allows_nothing_else_of_its_program() {
    let others = [
        "python other.py",
        "python -c 'print(1)'",
        "python -m pip install x",
        "npm install x",
        "npm test && npm publish",
        "uv run other.py",
    ];
    let world = trying(&others);
    run(
        &world,
        "--verify 'python -m pytest; npm test; uv run pytest'",
    )
    .exits(0);
    assert_eq!(denied(&world), others);
}

#[test]
fn inline_code_is_allowed_exactly() {
    let check = "python -c 'f(1), g(2)'";
    let other = "python -c 'f(1); h(3), g(2)'";
    let world = trying(&[check, other]);
    world
        .ralph(&["run", "go", "--permissions=edits", "--verify", check])
        .exits(0);
    assert_eq!(denied(&world), [other]);
}

#[test]
fn a_check_with_a_loop_a_substitution_or_a_here_document_may_be_run_whole() {
    let checks = [
        "for part in a b; do npm test; done",
        "test -z \"$(npm run unformatted)\"",
        ". ./web/README && export A=1 && pytest",
        "python - <<END\nprint(1)\nEND",
    ];
    let world = trying(&checks);
    let mut arguments = vec!["run", "go", "--permissions=edits"];
    arguments.extend(checks.iter().flat_map(|check| ["--verify", check]));
    world.ralph(&arguments).exits(0);
    assert_eq!(denied(&world), [""; 0]);
}

#[test]
fn the_host_allows_no_subshell_so_its_commands_are_allowed_without_it() {
    let check = "(cd web && python -c pass && npm test)";
    let world = trying(&[check, "cd web && python -c pass && npm test"]);
    world
        .ralph(&["run", "go", "--permissions=edits", "--verify", check])
        .exits(0);
    assert_eq!(denied(&world), [check]);
}

#[test]
fn git_may_read_and_not_write() {
    let reading = [
        "git status",
        "git diff HEAD~1 --stat",
        "git log -3",
        "git branch -a",
    ];
    let writing = [
        "git diff --output=../out",
        "git branch -D other",
        "git stash",
    ];
    let world = trying(&[&reading[..], &writing].concat());
    world.git(&["branch", "other"]);
    run(&world, "--verify 'git diff --exit-code'").exits(0);
    assert_eq!(denied(&world), writing);
}

#[test]
fn the_one_hint_can_be_pasted_into_a_resume_and_is_then_no_longer_given() {
    let world = trying(&[]);
    world.model.script(move |turn| match turn.step() {
        0 | 1 => bash(&format!("npm run build{} 2>&1 | tail -3", turn.index)),
        _ => say("Not yet."),
    });
    let shown = run(&world, "--max-iterations 1").exits(4);
    assert_eq!(hints(&shown), ["--allow 'npm run *'"]);
    has(
        &world.ralph(&["report"]).exits(0),
        ": `--allow 'npm run *'`",
    );
    let resume = "ralph resume --max-iterations 2 --allow 'npm run *'";
    lacks(&world.sh(resume).exits(4), "denied");
    assert_eq!(world.read("../ran"), "npm run build3\nnpm run build4\n");
    lacks(&world.ralph(&["report"]).exits(0), "Denied");
}

#[test]
fn denials_of_many_kinds_have_the_sandbox_as_their_one_hint() {
    let world = trying(&["npm run build", "python tool.py", "uv sync & pid=$!"]);
    assert_eq!(hints(&run(&world, "").exits(0)), ["--permissions sandbox"]);
}

#[test]
fn nothing_is_hinted_that_no_rule_could_allow() {
    let world = trying(&["npm run deploy", "ls && npm run wipe", "echo x > .npmrc"]);
    let rules = json!({"permissions": {"ask": ["Bash(npm run deploy *)"], "deny": ["Bash(npm run wipe *)"]}});
    world.write("../home/.claude/settings.json", &rules.to_string());
    assert_eq!(hints(&run(&world, "").exits(0)), [""; 0]);
    assert_eq!(denied(&world).len(), 3);
}

#[test]
fn without_a_sandbox_the_default_allows_the_projects_own_tools() {
    let others = ["npm publish", "git push", "npx cowsay", "uv sync"];
    let own = ["npm install left-pad", "npm run format", "npx tsc --noEmit"];
    let world = trying(&[&own[..], &others].concat());
    world.script("../bin/bwrap", "echo 'bwrap: No permissions' >&2; exit 1");
    world.write("package.json", "{}");
    let shown = world.sh("ralph run go --completion-promise DONE").exits(0);
    if cfg!(target_os = "linux") {
        has(
            &shown,
            "own tools). Claude Code's sandbox cannot run commands here (bwrap",
        );
        assert_eq!(denied(&world), others);
    } else {
        has(&shown, "Permissions: sandbox");
    }
}

#[test]
fn what_no_pattern_allows_is_hinted_to_the_sandbox() {
    let world = trying(&["for name in a b; do touch $name; done"]);
    let shown = run(&world, "--verify 'test -f b' --max-iterations 1").exits(4);
    assert_eq!(hints(&shown), ["--permissions sandbox"]);
    let resume = "ralph resume --max-iterations 2 --permissions sandbox";
    world.sh(resume).exits(0);
}

#[test]
fn the_sandbox_frees_the_shell_and_confines_it() {
    let world = trying(&[]);
    let escape = json!({"command": "touch ~/escaped", "dangerouslyDisableSandbox": true});
    world.model.replies([
        bash("NAME=inside sh -c 'touch $NAME'"),
        bash("touch ~/outside"),
        tool("Bash", escape),
        say(DONE),
    ]);
    world.write("TODO.md", "- [ ] Work (verify: test -f inside)\n");
    let line = "ralph run --plan TODO.md --permissions sandbox --jobs 2";
    lacks(&world.sh(line).exits(0), "add: ");
    assert!(!world.exists("../home/outside") && !world.exists("../home/escaped"));
    let range = format!("main..ralph/{}", world.id());
    assert_eq!(
        world.git(&["diff", "--name-only", &range]),
        "TODO.md\ninside"
    );
}

#[test]
fn the_sandbox_keeps_a_users_own_settings() {
    let world = trying(&["echo $GREETING > inside; touch ~/outside ~/cache/kept"]);
    world.write("../home/cache/README", "");
    let settings = json!({
        "env": {"GREETING": "hello"},
        "sandbox": {"enabled": false, "filesystem": {"allowWrite": ["~/cache"]}},
    });
    world.write("../mine.json", &settings.to_string());
    run(&world, "--permissions sandbox -- --settings ../mine.json").exits(0);
    assert_eq!(world.read("inside"), "hello\n");
    assert!(world.exists("../home/cache/kept") && !world.exists("../home/outside"));
}

#[test]
fn a_mode_after_the_dashes_wins() {
    let world = trying(&["touch made"]);
    run(&world, "--permissions all -- --permission-mode dontAsk").exits(0);
    assert_eq!(denied(&world), ["touch made"]);
}

#[test]
fn a_model_without_auto_mode_stops_the_run_and_costs_no_attempt() {
    let world = trying(&[]);
    world.write("TODO.md", "- [ ] Work\n");
    let options = "--plan TODO.md --attempts 1 --permissions auto --model claude-haiku-4-5";
    let shown = stops_unspent(&world, options);
    has(&shown, "runs in default mode, not auto, because the model");
    has(&shown, "`--permissions edits`");
    world.model.replies([bash("touch made"), say(DONE)]);
    world.sh("ralph resume --permissions edits").exits(0);
}

#[test]
fn a_model_with_auto_mode_runs_in_it() {
    let world = trying(&[]);
    run(&world, "--permissions auto").exits(0);
    let stream = fs::read_to_string(world.loop_dir().join("output/1-stream.jsonl"));
    has(&stream.unwrap(), r#""permissionMode":"auto""#);
}

#[test]
fn a_resume_with_a_mode_replaces_one_that_came_after_the_dashes() {
    let world = trying(&[]);
    let settings = json!({"permissions": {"disableBypassPermissionsMode": "disable"}});
    world.write("../home/.claude/settings.json", &settings.to_string());
    let shown = stops_unspent(&world, "-- --dangerously-skip-permissions");
    has(&shown, "its settings have disableBypassPermissionsMode");
    world.sh("ralph resume --permissions edits").exits(0);
}

#[test]
fn all_frees_the_shell_for_everyone_but_root() {
    let world = trying(&["python other.py"]);
    if world.sh("id -u").exits(0).trim() == "0" {
        has(
            &stops_unspent(&world, "--permissions all"),
            "run as another user",
        );
    } else {
        run(&world, "--permissions all").exits(0);
        assert_eq!(world.read("../ran"), "python other.py\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandbox_without_bubblewrap_stops_the_run() {
    let mut world = trying(&[]);
    let bin = world.root.join("bin");
    for program in ["sh", "git", "socat"] {
        link(&which::which(program).unwrap(), &bin.join(program));
    }
    world.env.insert("PATH", bin.to_str().unwrap().into());
    has(
        &stops_unspent(&world, "--permissions sandbox"),
        "install bubblewrap,",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_bubblewrap_that_may_not_make_namespaces_stops_the_run() {
    let world = trying(&[]);
    world.script("../bin/bwrap", "echo 'bwrap: No permissions' >&2; exit 1");
    has(
        &stops_unspent(&world, "--permissions sandbox"),
        "bwrap: No permissions",
    );
}

#[test]
fn a_variable_that_overrides_the_mode_stops_the_run() {
    let mut world = trying(&[]);
    world
        .env
        .insert("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "1".into());
    let shown = stops_unspent(&world, "");
    has(&shown, "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB is set");
    let way_out = "-- --permission-mode default --allowedTools Edit";
    has(&shown, &format!("go on with `{way_out}`"));
    world.sh(&format!("ralph resume {way_out}")).exits(0);
}

#[test]
fn an_agent_that_starts_in_a_wrong_mode_is_ended_at_once() {
    let world = World::new();
    let init = json!({"type": "system", "subtype": "init", "permissionMode": "default"});
    world.stand_in_for_claude(&format!("echo '{init}'; exec sleep 600"));
    has(
        &stops_unspent(&world, ""),
        "runs in default mode, not acceptEdits",
    );
}

#[test]
fn a_rule_in_claudes_syntax_is_refused_with_the_form_to_use() {
    let ran = run(&World::new(), "--allow 'Bash(npm run *)'");
    assert_eq!(ran.code, 2);
    has(&ran.err, "without Bash( )");
}

#[test]
fn a_dry_run_says_the_mode_and_what_else_is_allowed() {
    let world = World::new();
    has(&run(&world, "--dry-run").exits(0), "Permissions: edits (");
    let shown = run(&world, "--dry-run --permissions auto --allow 'npm run *'").exits(0);
    has(&shown, "Permissions: auto (");
    has(&shown, "\nAlso allowed: `npm run *`\n");
}
