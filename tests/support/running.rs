//! A process that a test started, and what it gave.

use std::fs;
use std::io::{Seek, Write};
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::system::scratch_parent;
use super::within;

/// How long a process may take. It is only there to turn a hang into a failure.
pub const PATIENCE: Duration = Duration::from_mins(4);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self.out + &self.err
    }

    #[track_caller]
    pub fn json(self) -> Value {
        assert_eq!(self.code, 0, "{}", self.err);
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}", self.out))
    }
}

/// A process in the background, which does not outlive its test.
pub struct Running {
    pub child: Child,
    /// The program and its arguments, for the message of a failure.
    line: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(mut command: Command, input: &[u8]) -> Self {
        #[cfg(unix)]
        keep_nohup_from_children();
        let folder = scratch_parent();
        let mut stdin = tempfile::tempfile_in(&folder).unwrap();
        stdin.write_all(input).unwrap();
        stdin.rewind().unwrap();
        let stdout = NamedTempFile::new_in(&folder).unwrap();
        let stderr = NamedTempFile::new_in(&folder).unwrap();
        command.stdin(stdin);
        command.stdout(stdout.reopen().unwrap());
        command.stderr(stderr.reopen().unwrap());
        let arguments: Vec<_> = command.get_args().collect();
        let line = format!("{} {arguments:?}", command.get_program().display());
        Self {
            child: command.spawn().unwrap(),
            line,
            stdout,
            stderr,
        }
    }

    pub fn out(&self) -> String {
        text_of(&self.stdout)
    }

    pub fn err(&self) -> String {
        text_of(&self.stderr)
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn signal(&self, name: &str) {
        send(name, &[self.child.id()]).exits(0);
    }

    /// Ends the process and all below it as a power cut would: none of them gets to clean up.
    pub fn kill_tree(&mut self) {
        if self.has_exited() {
            return;
        }
        // A stopped process starts no other, and cannot react to the death of its parent.
        let mut family = Vec::new();
        let mut found = vec![self.child.id()];
        while !found.is_empty() {
            send("STOP", &found);
            family.append(&mut found);
            for (pid, parent) in ralph::sys::table::parents() {
                if family.contains(&parent) && !family.contains(&pid) {
                    found.push(pid);
                }
            }
        }
        // Children go first, since the system wakes a stopped group that loses its parent.
        family.reverse();
        send("KILL", &family);
        super::eventually("the killed processes are gone", || {
            family
                .iter()
                .all(|&pid| ralph::sys::table::find(pid).is_none())
        });
    }

    #[track_caller]
    pub fn wait(self) -> Ran {
        self.wait_at_most(PATIENCE)
    }

    #[track_caller]
    pub fn wait_at_most(mut self, time: Duration) -> Ran {
        if !within(time, || self.has_exited()) {
            if cfg!(unix) {
                self.kill_tree();
            }
            panic!(
                "{} still ran after {time:?}:\n{}{}",
                self.line,
                self.out(),
                self.err()
            );
        }
        Ran {
            code: self.child.wait().unwrap().code().unwrap_or(-1),
            out: self.out(),
            err: self.err(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A signal that is ignored stays so in a child, but one that is caught does not.
#[cfg(unix)]
fn keep_nohup_from_children() {
    use signal_hook::consts::SIGHUP;

    if !ralph::sys::platform::stop_signals().contains(&SIGHUP) {
        signal_hook::flag::register(SIGHUP, std::sync::Arc::default()).unwrap();
    }
}

fn text_of(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into()
}

fn send(signal: &str, pids: &[u32]) -> Ran {
    let mut kill = Command::new("sh");
    kill.args(["-c", &format!("kill -{signal} \"$@\""), "kill"]);
    kill.args(pids.iter().map(u32::to_string));
    Running::start(kill, b"").wait()
}
