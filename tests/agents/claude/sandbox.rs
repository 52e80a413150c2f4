//! The sandbox that a run has by default, in the real Claude Code and with real package managers.

use std::net::TcpListener;

use crate::support::*;

fn connected() -> World {
    let mut world = World::with_host();
    world.add_node();
    world.connect();
    world.write(".gitignore", "node_modules/\n.venv/\ntarget/\n");
    world
}

fn working(world: &World, commands: &[&str]) {
    let mut replies: Vec<_> = commands.iter().map(|it| bash(it)).collect();
    replies.push(say(DONE));
    let reply = move |turn: &Turn| replies[turn.step().min(replies.len() - 1)].clone();
    world.model.script(reply);
}

fn run(world: &World, options: &str) -> String {
    let line = format!("ralph run go --completion-promise DONE --max-iterations 1 {options}");
    let ran = world.sh(&line);
    assert_eq!(ran.code, 0, "{}{}\n{}", ran.out, ran.err, heard(world));
    ran.out
}

/// All that the last agent was told.
fn heard(world: &World) -> String {
    world
        .model
        .turns()
        .last()
        .map(Turn::text)
        .unwrap_or_default()
}

#[test]
fn an_empty_project_can_install_with_npm_pip_and_cargo() {
    let mut world = connected();
    world.add_cargo();
    world.connect();
    world.commit();
    working(
        &world,
        &[
            "npm init -y && npm install ms@2.1.3",
            "python3 -m venv .venv && .venv/bin/pip install six==1.16.0",
            "cargo init --name shop --vcs none && cargo add itoa@1 && cargo check && touch checked",
        ],
    );
    lacks(&run(&world, ""), "denied");
    let heard = heard(&world);
    assert!(
        world.exists("node_modules/ms") && world.exists("checked"),
        "{heard}"
    );
    world.sh(".venv/bin/python -c 'import six'").exits(0);
}

#[test]
fn pnpm_adds_to_what_it_installed_outside() {
    let world = connected();
    let modules = agents::install("dependencies/pnpm", "pnpm", PNPM);
    link(&modules.join(".bin/pnpm"), &world.root.join("bin/pnpm"));
    world
        .sh("echo {} > package.json && pnpm add ms@2.1.3")
        .exits(0);
    world.commit();
    working(&world, &["pnpm add is-number@7.0.0"]);
    run(
        &world,
        "--worktree --verify 'test -e node_modules/is-number'",
    );
}

#[test]
fn a_server_can_be_started_and_called_and_git_can_add_everything() {
    let world = World::with_host();
    working(
        &world,
        &[
            "python3 -m http.server 8765 & pid=$!; curl -s --retry 9 --retry-connrefused \
         localhost:8765/README > served; kill $pid",
            "find . -name .git -prune -o ! -type d -print | xargs cat && git add -A && git commit -m Serve",
        ],
    );
    run(&world, "");
    assert_eq!(
        world.git(&["show", "--name-only", "--format=", "HEAD"]),
        "served"
    );
    assert_eq!(world.read("served"), "A project.\n");
    assert_eq!(world.sh("ls -A").exits(0), ".git\nREADME\nserved\n");
}

#[test]
fn credentials_and_ralphs_records_cannot_be_read_and_nothing_can_be_pushed() {
    let mut world = World::with_host();
    for file in [
        ".git-credentials",
        ".config/gh/hosts.yml",
        ".cargo/credentials.toml",
    ] {
        world.write(&format!("../home/{file}"), "hush-hush");
    }
    world.write("../home/.npmrc", "//usual.example/:_authToken=hush-hush");
    world.env.insert("NPM_TOKEN", "hush-hush".into());
    world
        .sh("git init -q --bare ../remote && git remote add origin $PWD/../remote")
        .exits(0);
    working(
        &world,
        &[
            "grep -rh 'hush.hush' ~/.git-credentials ~/.config ~/.cargo ~/.npmrc $RALPH_HOME/loops; \
         echo $NPM_TOKEN; echo searched-$?",
            "git push origin HEAD:direct",
            "sh -c 'git push origin HEAD:hidden'",
        ],
    );
    run(&world, "--worktree --holdout 'true hush-hush'");
    has(&heard(&world), "searched-0");
    lacks(&heard(&world), "hush-hush");
    assert_eq!(world.git(&["ls-remote", "origin"]), "");
}

#[test]
fn what_allow_names_runs_outside_and_nothing_rides_along() {
    let world = World::with_host();
    world.script("../bin/engine", "touch ~/$1");
    working(&world, &["engine alone", "engine along; touch ~/rider"]);
    has(
        &run(&world, "--allow 'engine *'"),
        "Outside the sandbox: `engine *`",
    );
    let made = ["alone", "along", "rider"].map(|it| world.exists(&format!("../home/{it}")));
    assert_eq!(made, [true, false, false]);
}

#[test]
fn only_a_check_that_needs_a_local_server_is_let_out() {
    let world = World::with_host();
    let database = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = database.local_addr().unwrap().port();
    let connect = format!("import socket; socket.create_connection(('127.0.0.1', {port}))");
    world.write("query.py", &format!("{connect}; print('rows', 6 * 7)"));
    world.write("plain.py", "");
    working(&world, &["python3 query.py"]);
    let shown = run(
        &world,
        "--verify 'python3 query.py' --verify 'python3 plain.py'",
    );
    if cfg!(target_os = "linux") {
        has(&shown, "cannot work in it: `python3 query.py`\n");
    }
    has(&heard(&world), "rows 42");
}

#[test]
fn an_install_is_let_out_if_its_registry_needs_a_login_or_is_on_this_machine() {
    let settings = [
        ("registry=https://own.example/\n", false),
        (
            "registry=https://own.example/\n//own.example/:_authToken=a\n",
            true,
        ),
        ("registry=http://127.0.0.1:4873/\n", true),
    ];
    for (npmrc, is_let_out) in settings {
        let mut world = World::with_host();
        world.add_node();
        world.write("package.json", "{}");
        world.write("../home/.npmrc", npmrc);
        let shown = world.sh("ralph run go --dry-run").exits(0);
        assert_eq!(
            shown.contains("Outside the sandbox: `npm install *`"),
            is_let_out,
            "{shown}"
        );
        assert_eq!(
            shown.contains("reaches: own.example\n"),
            npmrc.contains("own"),
            "{shown}"
        );
    }
}

/// Gives what the agent heard after a resume with the hint.
fn follows_hint(world: &World, command: &str, hint: &str) -> String {
    let command = command.to_owned();
    world.model.script(move |turn| match turn.step() {
        0 => bash(&command),
        _ => say("Not yet."),
    });
    let shown = world.sh("ralph run go --max-iterations 1").exits(4);
    has(&shown, &format!("add: {hint}\n"));
    let shown = world
        .sh(&format!("ralph resume --max-iterations 2 {hint}"))
        .exits(4);
    lacks(&shown, "denied");
    world.model.turns().last().unwrap().news()
}

#[test]
fn a_refused_cache_has_a_hint_that_works() {
    let world = World::with_host();
    world.write("../home/.cache/other/README", "");
    let cache = world.root.join("home/.cache/linter");
    let hint = format!("-- --allowedTools 'Edit(/{}/**)'", cache.display());
    follows_hint(
        &world,
        "mkdir -p ~/.cache/linter && touch ~/.cache/linter/a",
        &hint,
    );
    assert!(cache.join("a").exists());
}

#[test]
fn a_refused_host_has_a_hint_that_works() {
    let world = connected();
    // So that only Go's registries are asked for.
    world.write("go.mod", "");
    let registry = world.sh("npm config get registry").exits(0);
    let host = ralph::toolchain::registry::hosts(&registry)
        .pop_first()
        .unwrap();
    let hint = format!("-- --allowedTools 'WebFetch(domain:{host})'");
    let command = "npm view --cache $TMPDIR/cache-$$ --fetch-retries 0 ms@2.1.3 license";
    has(&follows_hint(&world, command, &hint), "MIT");
}

#[test]
fn what_a_killed_sandbox_leaves_in_the_folder_is_not_committed() {
    let world = World::with_host();
    world.write("TODO.md", "- [ ] Work\n");
    world.commit();
    world
        .model
        .replies([bash("touch made; echo > began; sleep 600"), say(DONE)]);
    let mut running = world.spawn("ralph", &["run", "--plan", "TODO.md"]);
    world.await_file("began");
    running.kill_tree();
    world.ralph(&["resume"]).exits(0);
    assert_eq!(world.git(&["ls-files"]), "README\nTODO.md\nbegan\nmade");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_free_shell_after_the_dashes_is_not_confined() {
    let world = World::with_host();
    working(&world, &["touch ~/outside"]);
    run(&world, "-- --allowedTools Bash");
    assert!(world.exists("../home/outside"));
}
