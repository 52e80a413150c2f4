//! Finds all the processes that a keeper's command has started.
//!
//! Linux hands their orphans to the keeper. On macOS an orphan, such as an agent's `server &`, goes
//! to the system, and is known only by what it has inherited: a variable, or the keeper's session.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io};

use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::sys::table;

/// The variable in which macOS names an app, to that app and to all that it starts.
const APP: &str = "__CFBundleIdentifier";

/// The keeper, its command, and all that the command started.
pub struct ProcessFamily {
    /// It leads a process group.
    command: Pid,
    /// Set once the command has exited.
    pub code: Option<i32>,
    /// The `NAME=VALUE` that members inherit. None where orphans stay in the family.
    mark: Option<String>,
    members: HashSet<u32>,
    /// The processes that were found to be no members, so that each is examined once.
    strangers: HashSet<u32>,
    /// When the members were last looked up.
    noted: Instant,
}

impl ProcessFamily {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let keeper = std::process::id();
        let mut mark = None;
        if !adopt_orphans() {
            // A name of its own, since a check may run another ralph.
            let name = format!("RALPH_KEEPER_{keeper}");
            let value = fastrand::u64(..).to_string();
            command.env(&name, &value);
            mark = Some(format!("{name}={value}"));
        }
        Ok(Self {
            command: Pid::from_child(&command.process_group(0).spawn()?),
            code: None,
            mark,
            members: HashSet::from([keeper]),
            strangers: HashSet::new(),
            noted: Instant::now(),
        })
    }

    /// Whether orphans are handed to the keeper.
    pub fn adopts(&self) -> bool {
        self.mark.is_none()
    }

    /// Whether only the keeper was left at the last look.
    pub fn is_alone(&self) -> bool {
        self.members.len() == 1
    }

    /// Collects the children that have exited, and says whether that was all of them.
    pub fn reap(&mut self) -> bool {
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((exited, status))) if exited == self.command => {
                    let killed = status.terminating_signal().map(|signal| 128 + signal);
                    self.code = status.exit_status().or(killed);
                }
                Ok(Some(_)) => {}
                Ok(None) => return false,
                Err(_) => return true,
            }
        }
    }

    /// Notes members each second while they have their parents, for those that shed the mark.
    pub fn keep_track(&mut self) {
        if !self.adopts() && self.noted.elapsed() > Duration::from_secs(1) {
            self.note_descendants(&table::parents());
        }
    }

    /// Notes the orphans too.
    pub fn note_all(&mut self) {
        let table = table::parents();
        if let Some(mark) = &self.mark {
            for &(id, _) in &table {
                if self.members.contains(&id) || self.strangers.contains(&id) {
                    continue;
                }
                if is_in_own_session(id) || has_inherited(&table::environment(id), mark) {
                    self.members.insert(id);
                } else {
                    self.strangers.insert(id);
                }
            }
        }
        self.note_descendants(&table);
    }

    /// Keeps the members that are still there, and adds all below them.
    fn note_descendants(&mut self, table: &[(u32, u32)]) {
        let living: HashSet<_> = table.iter().map(|&(pid, _)| pid).collect();
        self.members.retain(|member| living.contains(member));
        let mut known = 0;
        while known < self.members.len() {
            known = self.members.len();
            for (pid, parent) in table {
                if self.members.contains(parent) {
                    self.members.insert(*pid);
                }
            }
        }
        self.noted = Instant::now();
    }

    /// Signals every member but the keeper, and each only once: many take a second SIGTERM for an
    /// order to quit without cleaning up.
    pub fn signal(&self, signal: Signal) {
        let keeper = std::process::id();
        let others = self.members.iter().filter(|&&id| id != keeper);
        let mut members: Vec<_> = others.filter_map(|&id| pid(id)).collect();
        if !self.adopts() {
            members.retain(|&member| process::getpgid(Some(member)) != Ok(self.command));
            self.signal_group(signal);
        }
        for member in members {
            let _ = process::kill_process(member, signal);
        }
    }

    pub fn signal_group(&self, signal: Signal) {
        let _ = process::kill_process_group(self.command, signal);
    }
}

/// Asks that orphans be handed to this process, and says whether they will be. Only Linux can, and
/// qemu's emulation of it refuses.
fn adopt_orphans() -> bool {
    #[cfg(target_os = "linux")]
    return crate::sys::platform::has_linux_ways()
        && process::set_child_subreaper(Some(process::getpid())).is_ok();
    #[cfg(not(target_os = "linux"))]
    false
}

/// An app that `open` starts gets the mark too. It is the person's, who may go on to work in it.
fn has_inherited(environment: &[OsString], mark: &str) -> bool {
    let mut variables = environment.iter().filter_map(|it| it.to_str());
    let app = variables.find_map(|it| it.strip_prefix(APP)?.strip_prefix('='));
    let is_of_another_app = app.is_some() && app != env::var(APP).ok().as_deref();
    !is_of_another_app && environment.iter().any(|it| it == mark)
}

/// The keeper leads a session, which nothing outside the family can enter.
#[allow(
    unsafe_code,
    reason = "rustix assumes that every process has a session"
)]
fn is_in_own_session(id: u32) -> bool {
    // SAFETY: the call takes and gives a plain number.
    let session = pid(id).map(|id| unsafe { libc::getsid(id.as_raw_pid()) });
    session == Some(process::getpid().as_raw_pid())
}

pub fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}
