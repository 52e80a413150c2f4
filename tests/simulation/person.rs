//! Someone who starts the run, and after each power cut does only what the messages say.

use std::fs;
use std::path::Path;

use super::draw::{Misdeed, Moment, PowerCut};
use super::scene::Scene;
use crate::support::{PATIENCE, Ran, within};

const MOST_COMMANDS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Done,
    Blocked,
}

pub fn see_it_through(scene: &Scene) -> Ending {
    let mut cuts = scene.draw.cuts.iter();
    let mut line = scene.start();
    for _ in 0..MOST_COMMANDS {
        let ran = run(scene, &line, cuts.next());
        match ran.code {
            0 => return Ending::Done,
            3 => return Ending::Blocked,
            // Killed, or stopped.
            -1 | 130 => {}
            _ => {
                let helped = follow_advice(scene, &(ran.out + &ran.err));
                assert!(
                    helped || agents_are_to_blame(scene, ran.code),
                    "it exited {} with no advice to follow",
                    ran.code
                );
            }
        }
        match scene.world.status()["state"].as_str() {
            None => {}
            Some("done") => return Ending::Done,
            Some(_) => line = "ralph resume".into(),
        }
    }
    panic!("the run had not ended after {MOST_COMMANDS} commands");
}

/// Agents that keep crashing fail a run, and ones that keep lying stall it.
fn agents_are_to_blame(scene: &Scene, code: i32) -> bool {
    let mut tasks = scene.draw.misdeeds.iter();
    match code {
        5 => tasks.any(|misdeeds| misdeeds.len() == 3),
        7 => tasks.any(|misdeeds| misdeeds == &[Misdeed::Crashes; 3]),
        _ => false,
    }
}

fn run(scene: &Scene, line: &str, cut: Option<&PowerCut>) -> Ran {
    let trigger = cut.map(|cut| format!("cut-{:?}", cut.moment));
    if let Some((cut, trigger)) = cut.zip(trigger.as_ref()) {
        scene.write("moments", "");
        scene.write(trigger, &format!("{}\n", cut.nth));
    }
    let mut running = scene.world.spawn("sh", &["-c", &format!("exec {line}")]);
    let now = scene.path("cut-now");
    let in_time = within(PATIENCE / 4, || now.exists() || running.has_exited());
    if now.exists() && cut.is_some_and(|cut| cut.moment == Moment::StopInCommit) {
        running.signal("INT");
        scene.write("stopped", "");
        assert!(
            within(PATIENCE / 4, || running.has_exited()),
            "the run did not stop"
        );
        fs::remove_file(scene.path("stopped")).unwrap();
    }
    running.kill_tree();
    let ran = running.wait();
    show(scene, line, &ran);
    assert!(in_time, "the run did not end");
    if let Some(trigger) = trigger {
        fs::remove_file(scene.path(&trigger)).unwrap();
    }
    if now.exists() {
        fs::remove_file(now).unwrap();
    }
    ran
}

/// Says whether there was any. A person deals with their own checkout, so a hint that starts by
/// changing folder is none.
fn follow_advice(scene: &Scene, message: &str) -> bool {
    let mut words = message.split(['\'', '"', ' ', '\n']);
    let lock = words.find(|word| {
        let path = Path::new(word);
        path.is_absolute() && path.extension() == Some("lock".as_ref()) && path.exists()
    });
    if let Some(lock) = lock {
        fs::remove_file(lock).unwrap();
        return true;
    }
    let mut hints = message
        .lines()
        .filter_map(|line| line.strip_prefix("hint: "));
    let Some(command) = hints.find(|hint| hint.starts_with("git ")) else {
        return false;
    };
    let ran = scene.world.sh(command);
    show(scene, command, &ran);
    ran.code == 0 || follow_lock(scene, &ran)
}

/// A hint's command can itself meet a lock that the power cut left.
fn follow_lock(scene: &Scene, ran: &Ran) -> bool {
    ran.err.contains(".lock'") && follow_advice(scene, &ran.err)
}

fn show(scene: &Scene, line: &str, ran: &Ran) {
    let screen = scene.read("screen");
    let Ran { code, out, err } = ran;
    scene.write("screen", &format!("{screen}$ {line}\n{out}{err}[{code}]\n"));
}
