//! The ways in: `ralph install`, a git marketplace, and a checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use tiny_http::{Header, Response, Server};

use crate::support::*;

pub fn claude(world: &World, arguments: &[&str]) -> String {
    world.spawn("claude", arguments).wait().exits(0)
}

/// Runs a loop with whatever plugins are installed.
pub fn loops(world: &World, more: &[&str]) {
    world.model.replies([say("Hm."), say(DONE)]);
    has(
        &shown_within(
            world.command("claude", more),
            "/ralph-loop go --completion-promise DONE",
            // The first loop may build ralph from scratch.
            std::time::Duration::from_mins(30),
        ),
        "done at iteration 2",
    );
}

/// The plugin as the repository has it, with the launcher.
pub fn checkout(world: &World) -> std::path::PathBuf {
    let folder = world.root.join("served/a checkout");
    copy_plugin(&folder);
    world
        .sh(&format!("cp -R '{SOURCE}/plugin' '{}'", folder.display()))
        .exits(0);
    folder
}

/// Stands in for a build of minutes. The test of the real build is below.
pub fn quick_cargo(world: &World) {
    world.script(
        "../bin/cargo",
        &format!(
            "echo built >> $HOME/builds; mkdir -p \"$6/bin\"; ln -s '{}' \"$6/bin/ralph\"",
            binary().display()
        ),
    );
}

/// Serves a repository through git's own HTTP backend, for as long as the tests run.
pub fn serve(world: &World, repository: &Path) -> String {
    world
        .sh(&format!(
            "cd '{}' && git init -q && git add . && git commit -qm Plugin && git clone -q --bare . ../../ralph.git",
            repository.display()
        ))
        .exits(0);
    let (server, env, root) = (
        Server::http("127.0.0.1:0").unwrap(),
        world.env.clone(),
        world.root.clone(),
    );
    let url = format!("http://{}/ralph.git", server.server_addr());
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let (mut body, url) = (Vec::new(), request.url().to_owned());
            request.as_reader().read_to_end(&mut body).unwrap();
            let (path, query) = url.split_once('?').unwrap_or((&url, ""));
            let (input, mut git) = (root.join("request"), Command::new("git"));
            fs::write(&input, body).unwrap();
            git.arg("http-backend")
                .env_clear()
                .envs(&env)
                .env("GIT_PROJECT_ROOT", &root)
                .stdin(fs::File::open(input).unwrap());
            git.envs([
                ("GIT_HTTP_EXPORT_ALL", "1"),
                ("PATH_INFO", path),
                ("QUERY_STRING", query),
                ("REQUEST_METHOD", request.method().as_str()),
            ]);
            let output = git
                .env("CONTENT_TYPE", "application/x-git-upload-pack-request")
                .output()
                .unwrap()
                .stdout;
            let end = output
                .windows(4)
                .position(|four| four == b"\r\n\r\n")
                .unwrap();
            let mut response = Response::from_data(&output[end + 4..]);
            for header in String::from_utf8_lossy(&output[..end]).lines() {
                response.add_header(header.parse::<Header>().unwrap());
            }
            request.respond(response).unwrap();
        }
    });
    url
}

#[test]
fn the_plugin_and_its_marketplace_validate() {
    let world = World::with_host();
    for manifest in ["plugin.json", "marketplace.json"] {
        let said = claude(
            &world,
            &[
                "plugin",
                "validate",
                &format!("{SOURCE}/.claude-plugin/{manifest}"),
            ],
        );
        assert!(said.trim_end().ends_with("Validation passed"), "{said}");
    }
}

#[test]
fn install_can_be_repeated_and_undone() {
    let world = World::with_host();
    has(&world.ralph(&["doctor"]).exits(1), "hint: ralph install");
    world.ralph(&["install"]).exits(0);
    loops(&world, &[]);

    // As an older release would have left it, and switched off.
    let manifest = "../state/plugin/.claude-plugin/plugin.json";
    world.write(
        manifest,
        &world
            .read(manifest)
            .replace(env!("CARGO_PKG_VERSION"), "0.0.1"),
    );
    claude(&world, &["plugin", "update", "ralph@ralph"]);
    has(&world.ralph(&["doctor"]).exits(1), "it is version 0.0.1");
    claude(&world, &["plugin", "disable", "ralph@ralph"]);
    world.ralph(&["install"]).exits(0);
    world.sh("../state/plugin/plugin/ralph install").exits(0);
    lacks(&world.ralph(&["doctor"]).exits(0), "FIX");
    loops(&world, &[]);

    world.ralph(&["uninstall"]).exits(0);
    world.ralph(&["uninstall"]).exits(0);
    lacks(
        &(claude(&world, &["plugin", "list"])
            + &claude(&world, &["plugin", "marketplace", "list"])),
        "ralph",
    );
    assert!(!world.exists("../state/plugin"));
    world.is("done", 2);
}

#[test]
fn after_install_the_hooks_need_no_other_program() {
    let mut world = World::with_host();
    world.ralph(&["install"]).exits(0);
    world.write(
        "../home/.claude/settings.json",
        &world.read("../home/.claude/settings.json").replacen(
            '{',
            r#"{"disableSkillShellExecution":true,"#,
            1,
        ),
    );
    world
        .env
        .insert("PATH", world.root.join("bin").to_str().unwrap().into());
    loops(&world, &[]);
}

#[test]
fn install_and_doctor_point_out_a_rival_and_disabled_hooks() {
    let world = World::with_host();
    let plugins = json!({"name": "other", "owner": {"name": "Test"}, "plugins": [{"name": "ralph-loop", "source": "./"}]});
    world.write(
        "../other/.claude-plugin/marketplace.json",
        &plugins.to_string(),
    );
    world.write(
        "../other/.claude-plugin/plugin.json",
        r#"{"name": "ralph-loop"}"#,
    );
    claude(&world, &["plugin", "marketplace", "add", "../other"]);
    claude(&world, &["plugin", "install", "ralph-loop@other"]);
    has(
        &world.ralph(&["install"]).exits(0),
        "claude plugin disable ralph-loop@other",
    );
    world.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": true}"#,
    );
    let findings = world.ralph(&["doctor"]).exits(1);
    has(&findings, "FIX  other plugins: ralph-loop@other");
    has(&findings, "FIX  hooks: disableAllHooks is set in");
}

#[test]
fn in_a_subfolder_doctor_reads_the_settings_that_the_host_reads() {
    for (file, is_read) in [
        (".claude/settings.json", false),
        (".claude/settings.local.json", true),
        ("sub/.claude/settings.json", true),
        ("sub/.claude/settings.local.json", true),
    ] {
        let mut world = World::with_host();
        world.write(file, r#"{"disableAllHooks": true}"#);
        world.write("sub/file", "");
        world.project.push("sub");
        let host_obeys = world.typed("/ralph-status").contains("hook did not run");
        let doctor_objects = world.ralph(&["doctor"]).out.contains("FIX  hooks");
        assert_eq!((host_obeys, doctor_objects), (is_read, is_read), "{file}");
    }
}

#[test]
fn doctor_names_what_is_missing_or_too_old() {
    let mut world = World::new();
    has(
        &world.ralph(&["doctor"]).exits(1),
        "claude is not on the PATH",
    );
    world.script("../bin/claude", "echo '2.0.9 (Claude Code)'");
    world.script("../bin/git", "echo 'git version 2.9.5'");
    world.env.insert(
        "RALPH_HOME",
        world.project.join("README/state").to_str().unwrap().into(),
    );
    let findings = world.ralph(&["doctor"]).exits(1);
    for fix in [
        "hint: claude update",
        "hint: upgrade git",
        "or set RALPH_HOME",
    ] {
        has(&findings, fix);
    }
}

#[test]
fn from_a_git_marketplace_the_first_loop_builds_once() {
    let mut world = World::with_host();
    world.env.remove("RALPH_HOME");
    claude(
        &world,
        &[
            "plugin",
            "marketplace",
            "add",
            &serve(&world, &checkout(&world)),
        ],
    );
    claude(&world, &["plugin", "install", "ralph@ralph"]);
    let typed = |line| shown(world.command::<&str>("claude", &[]), line);
    has(&typed("/ralph-loop go"), "Install Rust");
    quick_cargo(&world);
    assert_eq!(
        typed("Say \"command_name\":\"ralph:ralph-loop\"").trim(),
        "Nothing is scripted."
    );
    has(&typed("/ralph-status"), "there is no loop");
    assert_eq!(world.read("../home/builds"), "");

    let sandbox = json!({"sandbox": {"enabled": true, "failIfUnavailable": true, "enableWeakerNestedSandbox": true}});
    loops(&world, &["--settings", &sandbox.to_string()]);
    loops(&world, &[]);
    assert_eq!(world.read("../home/builds"), "built\n");
    world.ralph(&["install"]).exits(0);
    lacks(&world.ralph(&["doctor"]).exits(0), "FIX");
}

#[test]
fn a_build_that_fails_says_where_its_log_is() {
    let world = World::with_host();
    world.script("../bin/cargo", "echo no linker; exit 1");
    let plugin = checkout(&world);
    has(
        &shown(
            world.command("claude", &["--plugin-dir", plugin.to_str().unwrap()]),
            "/ralph-loop go",
        ),
        "build.log",
    );
    assert_eq!(world.model.count(), 0);
}

#[test]
fn a_checkout_builds_itself_with_the_real_cargo() {
    let world = World::with_host();
    // Only cargo gets to see where the toolchain and the downloaded crates are.
    let cargo = Path::new(env!("CARGO"));
    let home = std::env::var("CARGO_HOME")
        .unwrap_or_else(|_| format!("{}/.cargo", std::env::var("HOME").unwrap()));
    let path = format!(
        "{}:{}",
        cargo.parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    // Optimising takes minutes, and so does building every dependency for each run of this test.
    let kept = profile_dir().with_file_name("checkout-build");
    let script = format!(
        "export PATH='{path}' CARGO_HOME='{home}' CARGO_BUILD_BUILD_DIR='{}'
        export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off
        exec '{}' \"$@\" --offline",
        kept.display(),
        cargo.display()
    );
    world.script("../bin/cargo", &script);
    loops(&world, &["--plugin-dir", SOURCE]);
}
