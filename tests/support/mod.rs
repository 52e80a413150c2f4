//! The real Claude Code in a scratch home, talking to a scripted model on loopback. The tests, the benchmarks and the
//! rehearsal share it, and each uses only a part.

#![allow(dead_code, unused_imports)]

pub mod agents;
mod host;
mod model;
pub mod page;
pub mod rehearsal;
mod runners;
mod running;
mod system;
mod terminal;
mod world;

use std::time::{Duration, Instant};

pub use self::host::*;
pub use self::model::*;
pub use self::running::*;
pub use self::terminal::*;
pub use self::world::*;

pub const PNPM: &str = "10.34.10";
pub const DONE: &str = "<promise>DONE</promise>";

/// Polls until the condition holds. The deadline is only there to turn a hang into a failure.
#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    assert!(
        within(Duration::from_mins(1), holds),
        "never happened: {what}"
    );
}

pub fn within(time: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !holds() {
        if started.elapsed() > time {
            return false;
        }
        // Most waits are for a process that takes a millisecond or two, and a long one must not keep
        // a core busy.
        let pause = started.elapsed() / 8;
        std::thread::sleep(pause.clamp(Duration::from_micros(250), Duration::from_millis(100)));
    }
    true
}

#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

/// Shell that edits a file with `sed`, whose `-i` differs between systems.
pub fn sed_in_place(script: &str, file: &str) -> String {
    format!("{{ edited=$(sed '{script}' {file}) && printf '%s\\n' \"$edited\" > {file}; }}")
}
