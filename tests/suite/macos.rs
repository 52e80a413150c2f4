//! What a system without a subreaper and without `/proc/self/exe` must do as well as Linux.

use std::fs;

use crate::support::*;

fn as_macos() -> World {
    let mut world = World::new();
    world.play_macos();
    world
}

#[test]
fn a_server_whose_shell_has_gone_is_ended_before_the_checks() {
    // With `set -m` it has a process group of its own. `env -i` takes ralph's variable from it.
    for server in ["sleep 600", "env -i /bin/sleep 600"] {
        let world = as_macos();
        let start = format!("set -m; {server} >/dev/null 2>&1 & echo $! > $HOME/server");
        let agent = format!("bash -c '{start}'; touch work; echo '{DONE}'");
        world.script("../bin/agent", &agent);
        let check = "test -f work && ! ps -o stat= -p $(cat $HOME/server) | grep -v Z";
        let run = "ralph run Go --agent agent --max-iterations 1";
        world.sh(&format!("{run} --verify '{check}'")).exits(0);
        assert!(!world.alive("../home/server"), "{server}");
    }
}

#[test]
fn a_process_that_is_not_the_agents_is_left_alone() {
    let world = as_macos();
    let wait = "echo > $HOME/began; until [ -f $HOME/go ]; do sleep 0.05; done";
    world.script("../bin/agent", &format!("{wait}; echo '{DONE}'"));
    let arguments = [
        "run",
        "Go",
        "--agent",
        "agent",
        "--completion-promise",
        "DONE",
    ];
    let run = world.spawn("ralph", &arguments);
    world.await_file("../home/began");
    let mut persons = world.spawn("sleep", &["600"]);
    world.write("../home/go", "");
    run.wait().exits(0);
    assert!(!persons.has_exited());
}

#[test]
fn a_run_goes_on_when_an_upgrade_deletes_or_replaces_its_binary() {
    for upgrade in ["rm $P", "rm $P; echo 'exit 9' > $P; chmod +x $P"] {
        let mut world = as_macos();
        let temporary = world.root.join("tmp");
        fs::create_dir(&temporary).unwrap();
        world.env.insert("TMPDIR", temporary.display().to_string());
        let agent = format!("P=$HOME/ralph; {upgrade}; touch work; echo '{DONE}'");
        world.script("../bin/agent", &agent);
        let run = "$HOME/ralph run Go --agent agent --verify 'test -f work' --max-iterations 1";
        let copy = "cp ../bin/ralph $HOME/ralph";
        world.sh(&format!("{copy} && {run}")).exits(0);
    }
}

#[test]
fn an_app_that_the_agent_has_opened_is_left_to_the_person() {
    let world = as_macos();
    link(&stand_in(), &world.root.join("bin/stand-in"));
    // As `open` leaves it: in a session of its own, with the caller's variables and its own name.
    let open = "(__CFBundleIdentifier=editor stand-in daemon >/dev/null 2>&1 &)";
    let wait = "until [ -s $HOME/daemon ]; do sleep 0.01; done";
    world.script("../bin/agent", &format!("{open}; {wait}; echo '{DONE}'"));
    world
        .sh("ralph run Go --agent agent --completion-promise DONE")
        .exits(0);
    assert!(world.alive("../home/daemon"));
    world.write("../home/go", "\n");
}
