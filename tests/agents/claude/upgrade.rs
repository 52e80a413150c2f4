//! From ralph 0.1.0, built from this repository's history, to this version, with a loop in flight.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use super::install::{checkout, claude, serve};
use crate::support::*;

const RELEASE: &str = "5b940f2";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The source of 0.1.0, with its build.
static OLD: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = profile_dir().with_file_name("release-0.1.0");
    fs::create_dir_all(&folder).unwrap();
    let _turn = ralph::sys::file::lock(&folder.join("lock")).unwrap();
    let mut build = Command::new("bash");
    build.args(["-eo", "pipefail", "-c"]).arg(
        r#"git -C "$1" archive "$2" | tar -x; "$3" build --locked --target-dir target --config profile.dev.debug=false"#,
    );
    build.args(["bash", SOURCE, RELEASE, env!("CARGO")]);
    build.current_dir(&folder);
    Running::start(build, b"")
        .wait_at_most(Duration::from_mins(20))
        .exits(0);
    folder
});

fn old_binary() -> PathBuf {
    OLD.join("target/debug/ralph")
}

fn old_ralph(world: &World, arguments: &[&str]) -> Running {
    world.spawn(old_binary().to_str().unwrap(), arguments)
}

/// Starts a loop, and upgrades while the model thinks about its second iteration.
fn finish_a_loop_across(world: &World, upgrade: impl FnOnce()) {
    world.model.replies([say("Hm."), Reply::Hang, say(DONE)]);
    let typed = "/ralph-loop Fix it --completion-promise DONE --verify 'test -f fixed'";
    let command = world.command::<&str>("claude", &[]);
    let session = std::thread::spawn(move || shown(command, typed));
    eventually("the second iteration begins", || world.model.count() == 2);
    let id = world.id();
    assert_eq!(stored_format(world, &id), 1);

    upgrade();
    world.model.script({
        let fixed = world.project.join("fixed");
        move |turn| {
            // The promise of the second iteration was a bluff, which the old check must refuse.
            has(&turn.news(), "test -f fixed");
            fs::write(&fixed, "").unwrap();
            say(DONE)
        }
    });
    world.model.release(say(DONE));
    has(&session.join().unwrap(), "done at iteration 3");
    assert_eq!(stored_format(world, &id), ralph::store::format::FORMAT);
    has(&world.ralph(&["report", &id]).exits(0), "done");
}

fn stored_format(world: &World, id: &str) -> u32 {
    let state = world.read(&format!("../state/loops/{id}/state.json"));
    let state: serde_json::Value = state.parse().unwrap();
    state["format"].as_u64().unwrap().try_into().unwrap()
}

#[test]
fn a_session_loop_goes_on_across_ralph_install() {
    let world = World::with_host();
    old_ralph(&world, &["install"]).wait().exits(0);
    finish_a_loop_across(&world, || {
        world.ralph(&["install"]).exits(0);
    });
    lacks(&world.ralph(&["doctor"]).exits(0), "FIX");
}

/// A cargo that has both versions ready, so that no test waits for two release builds.
fn cargo_with_both_builds(world: &World) {
    let body = format!(
        r#"case $6 in */0.1.0) built='{}' ;; *) built='{}' ;; esac
        mkdir -p "$6/bin" && ln -s "$built" "$6/bin/ralph""#,
        old_binary().display(),
        binary().display()
    );
    world.script("../bin/cargo", &body);
}

/// Gives the folder whose repository is the marketplace, and the marketplace's address.
fn marketplace_of_0_1_0(world: &World) -> (PathBuf, String) {
    let folder = world.root.join("served/a checkout");
    fs::create_dir_all(&folder).unwrap();
    let mut copy = world.command(
        "cp",
        &["-R", ".claude-plugin", "commands", "hooks", "plugin"],
    );
    copy.arg(&folder).current_dir(&*OLD);
    Running::start(copy, b"").wait().exits(0);
    let url = serve(world, &folder);
    (folder, url)
}

fn publish_this_version(world: &World, folder: &Path) {
    assert_eq!(checkout(world), folder);
    let push = "git add . && git commit -qm Release && git push -q ../../ralph.git HEAD";
    world
        .sh(&format!("cd '{}' && {push}", folder.display()))
        .exits(0);
}

#[test]
fn a_session_loop_goes_on_across_an_update_from_the_marketplace() {
    let world = World::with_host();
    cargo_with_both_builds(&world);
    let (folder, url) = marketplace_of_0_1_0(&world);
    claude(&world, &["plugin", "marketplace", "add", &url]);
    claude(&world, &["plugin", "install", "ralph@ralph"]);
    finish_a_loop_across(&world, || {
        publish_this_version(&world, &folder);
        claude(&world, &["plugin", "marketplace", "update", "ralph"]);
        has(
            &claude(&world, &["plugin", "update", "ralph@ralph"]),
            VERSION,
        );
        // A second session builds the new version, and that removes the old one.
        let other = world.command::<&str>("claude", &[]);
        has(&shown(other, "/ralph-report"), "running");
        assert!(!world.exists("../state/builds/0.1.0/bin/ralph"));
    });
}
