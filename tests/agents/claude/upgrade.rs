//! From each earlier release, built from this repository's history, to this version, with a loop in flight.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::install::{checkout, claude, serve};
use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Release {
    version: &'static str,
    commit: &'static str,
    format: u32,
}

const RELEASES: [Release; 2] = [
    Release {
        version: "0.1.0",
        commit: "5b940f2",
        format: 1,
    },
    Release {
        version: "0.2.0",
        commit: "89ece43",
        format: 3,
    },
];

impl Release {
    /// Its source, with its binary as `ralph`. The releases share their built dependencies.
    fn folder(&self) -> PathBuf {
        let releases = profile_dir().with_file_name("releases");
        let folder = releases.join(self.version);
        fs::create_dir_all(&folder).unwrap();
        let _turn = ralph::sys::file::lock(&releases.join("lock")).unwrap();
        let script = r#"[ ! -e ralph ] || exit 0
            git -C "$1" archive "$2" | tar -x
            "$3" build --locked --target-dir ../target --config profile.dev.debug=false
            cp ../target/debug/ralph ralph.new && mv ralph.new ralph"#;
        let mut build = Command::new("bash");
        build.args(["-eo", "pipefail", "-c", script]);
        build.args(["bash", SOURCE, self.commit, env!("CARGO")]);
        build.current_dir(&folder);
        Running::start(build, b"")
            .wait_at_most(Duration::from_mins(20))
            .exits(0);
        folder
    }

    fn binary(&self) -> PathBuf {
        self.folder().join("ralph")
    }

    fn spawn(&self, world: &World, arguments: &[&str]) -> Running {
        world.spawn(self.binary().to_str().unwrap(), arguments)
    }
}

/// Starts a loop, and upgrades while the model thinks about its second iteration.
fn finish_a_loop_across(world: &World, old: &Release, upgrade: impl FnOnce()) {
    world.model.replies([say("Hm."), Reply::Hang, say(DONE)]);
    let typed = "/ralph-loop Fix it --completion-promise DONE --verify 'test -f fixed'";
    let command = world.command::<&str>("claude", &[]);
    let session = std::thread::spawn(move || shown(command, typed));
    eventually("the second iteration begins", || world.model.count() == 2);
    let id = world.id();
    assert_eq!(stored_format(world, &id), old.format);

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
    for old in &RELEASES {
        let world = World::with_host();
        old.spawn(&world, &["install"]).wait().exits(0);
        finish_a_loop_across(&world, old, || {
            world.ralph(&["install"]).exits(0);
        });
        lacks(&world.ralph(&["doctor"]).exits(0), "FIX");
    }
}

#[test]
fn a_backlog_that_was_stopped_with_two_worktrees_goes_on_and_is_merged() {
    for old in &RELEASES {
        let world = World::new();
        let plan = "- [ ] T1 One (verify: test -f T1)\n- [ ] HARD STOP\n\
                    - [ ] T2 Two (verify: test -f T2)\n- [ ] T3 Three (verify: test -f T3)\n";
        world.write("plan.md", plan);
        world.commit();
        let agent = format!(
            "T=$RALPH_TASK_ID; echo $T >> $T; echo > $HOME/$T
            [ $T = T1 ] || [ -f $HOME/upgraded ] || exec sleep 600; echo '{DONE}'"
        );
        world.script("../bin/agent", &agent);
        let start = [
            "run", "--plan", "plan.md", "--jobs", "2", "--agent", "agent",
        ];
        old.spawn(&world, &start).wait().exits(6);
        let run = old.spawn(&world, &["resume"]);
        world.await_file("../home/T2");
        world.await_file("../home/T3");
        run.signal("TERM");
        run.wait();
        assert_eq!(stored_format(&world, &world.id()), old.format);

        world.write("../home/upgraded", "");
        world.ralph(&["resume"]).exits(0);
        world.ralph(&["merge"]).exits(0);
        // The half-done work of the old version's agents is still there.
        let work = ["T1", "T2", "T3"].map(|task| world.read(task));
        assert_eq!(work, ["T1\n", "T2\nT2\n", "T3\nT3\n"], "{}", old.version);
        lacks(&world.read("plan.md"), "[ ]");
    }
}

/// A cargo that has both versions ready, so that no test waits for two release builds.
fn cargo_with_both_builds(world: &World, old: &Release) {
    let body = format!(
        r#"case $6 in */{}) built='{}' ;; *) built='{}' ;; esac
        mkdir -p "$6/bin" && ln -s "$built" "$6/bin/ralph""#,
        old.version,
        old.binary().display(),
        binary().display()
    );
    world.script("../bin/cargo", &body);
}

/// Gives the folder whose repository is the marketplace, and the marketplace's address.
fn marketplace_of(world: &World, old: &Release) -> (PathBuf, String) {
    let folder = world.root.join("served/a checkout");
    fs::create_dir_all(&folder).unwrap();
    let mut copy = world.command(
        "cp",
        &["-R", ".claude-plugin", "commands", "hooks", "plugin"],
    );
    copy.arg(&folder).current_dir(old.folder());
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
    RELEASES.iter().for_each(update_from_the_marketplace);
}

fn update_from_the_marketplace(old: &Release) {
    let world = World::with_host();
    cargo_with_both_builds(&world, old);
    let (folder, url) = marketplace_of(&world, old);
    claude(&world, &["plugin", "marketplace", "add", &url]);
    claude(&world, &["plugin", "install", "ralph@ralph"]);
    finish_a_loop_across(&world, old, || {
        publish_this_version(&world, &folder);
        claude(&world, &["plugin", "marketplace", "update", "ralph"]);
        has(
            &claude(&world, &["plugin", "update", "ralph@ralph"]),
            VERSION,
        );
        // A second session builds the new version, and that removes the old one.
        let other = world.command::<&str>("claude", &[]);
        has(&shown(other, "/ralph-report"), "running");
        assert!(!world.exists(&format!("../state/builds/{}/bin/ralph", old.version)));
    });
}
