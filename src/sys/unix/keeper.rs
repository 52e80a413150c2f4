//! The process that runs a command, and ends all that the command started.

use std::io;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;

use super::family::{ProcessFamily, pid};
use crate::sys::platform::Pull;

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
    let mut family = ProcessFamily::start(&mut command)?;
    let adopts = family.adopts();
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
        if stopping {
            family.note_all();
        } else {
            family.keep_track();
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
        let is_alone = !adopts && family.code.is_some() && family.is_alone();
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
                family.note_all();
                family.signal_group(Signal::INT);
                interrupted = Some(Instant::now());
            }
            Ok(SIGTERM | SIGINT | SIGHUP) => stopping = true,
            _ => {}
        }
    }
}
