//! The process that runs a command, and ends all that the command started.

use std::collections::HashSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;

use crate::sys::platform::Pull;
use crate::sys::table;

/// How long processes have between SIGINT and SIGTERM, and between that and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);

pub struct NativeLeash(Pid);

impl NativeLeash {
    /// The keeper leaves the terminal by itself.
    pub fn spawn(keeper: &mut Command) -> io::Result<(Child, Self)> {
        let keeper = keeper.spawn()?;
        let leash = Self(Pid::from_child(&keeper));
        Ok((keeper, leash))
    }

    pub fn pull(&mut self, pull: Pull) {
        let signal = match pull {
            Pull::Interrupt => Signal::USR2,
            Pull::Terminate => Signal::TERM,
            Pull::Kill => Signal::USR1,
        };
        let _ = process::kill_process(self.0, signal);
    }
}

pub fn keep(parent: u32, mut command: Command, spared: Duration) -> io::Result<i32> {
    let mut signals = Signals::new([SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2])?;
    let (sender, received) = mpsc::channel();
    std::thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(signal)));
    // With no terminal, a command that asks for a password fails instead of waiting all night.
    process::setsid()?;
    let adopts = adopt_orphans();

    let mut family = ProcessFamily::of(&command.process_group(0).spawn()?, adopts);
    let started = Instant::now();
    let mut stopping = false;
    let mut interrupted = None::<Instant>;
    // When SIGKILL follows. It is set once the family has been told to end.
    let mut deadline = None::<Instant>;
    loop {
        let is_childless = family.reap();
        if adopts
            && is_childless
            && let Some(code) = family.code
        {
            return Ok(code);
        }
        let is_orphaned = process::getppid() != pid(parent) && started.elapsed() >= spared;
        let ignores_interrupt = interrupted.is_some_and(|at| at.elapsed() > GRACE);
        stopping |= family.code.is_some() || is_orphaned || ignores_interrupt;
        if stopping || (!adopts && family.noted.elapsed() > Duration::from_secs(1)) {
            family.note_members();
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            family.signal(Signal::KILL);
        } else if stopping && deadline.is_none() {
            deadline = Some(Instant::now() + GRACE);
            family.signal(Signal::TERM);
        }
        // A process of another user, started through sudo, cannot be ended and must not hold up
        // the loop.
        let is_hopeless = deadline.is_some_and(|deadline| Instant::now() > deadline + GRACE);
        let is_alone = !adopts && family.code.is_some() && family.members.len() == 1;
        if is_hopeless || is_alone {
            return Ok(family.code.unwrap_or(137));
        }
        match received.recv_timeout(Duration::from_millis(if stopping { 20 } else { 200 })) {
            Ok(SIGUSR1) => {
                stopping = true;
                deadline = Some(Instant::now());
            }
            Ok(SIGUSR2) if !stopping => {
                // Its children must be known before it exits and leaves them to the system.
                family.note_members();
                family.signal_group(Signal::INT);
                interrupted = Some(Instant::now());
            }
            Ok(SIGTERM | SIGINT | SIGHUP) => stopping = true,
            _ => {}
        }
    }
}

/// Asks that orphans be handed to this process, and says whether they will be. Only Linux can, and
/// qemu's emulation of it refuses.
fn adopt_orphans() -> bool {
    #[cfg(target_os = "linux")]
    return process::set_child_subreaper(Some(process::getpid())).is_ok();
    #[cfg(not(target_os = "linux"))]
    false
}

/// The keeper, its command, and all that the command started.
struct ProcessFamily {
    /// It leads a process group.
    command: Pid,
    /// Set once the command has exited.
    code: Option<i32>,
    /// Whether orphans stay in the family. If not, the keeper has to note its members while it can.
    adopts: bool,
    members: HashSet<u32>,
    /// When the members were last looked up.
    noted: Instant,
}

impl ProcessFamily {
    fn of(command: &Child, adopts: bool) -> Self {
        Self {
            command: Pid::from_child(command),
            code: None,
            adopts,
            members: HashSet::from([std::process::id()]),
            noted: Instant::now(),
        }
    }

    /// Collects the children that have exited, and says whether that was all of them.
    fn reap(&mut self) -> bool {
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

    /// Keeps the members that are still there, and adds all below them.
    fn note_members(&mut self) {
        let table = table::parents();
        let living: HashSet<_> = table.iter().map(|&(pid, _)| pid).collect();
        self.members.retain(|member| living.contains(member));
        let mut known = 0;
        while known < self.members.len() {
            known = self.members.len();
            for (pid, parent) in &table {
                if self.members.contains(parent) {
                    self.members.insert(*pid);
                }
            }
        }
        self.noted = Instant::now();
    }

    /// Signals every member but the keeper.
    fn signal(&self, signal: Signal) {
        if !self.adopts {
            self.signal_group(signal);
        }
        for &member in &self.members {
            if member != std::process::id()
                && let Some(member) = pid(member)
            {
                let _ = process::kill_process(member, signal);
            }
        }
    }

    fn signal_group(&self, signal: Signal) {
        let _ = process::kill_process_group(self.command, signal);
    }
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}
