//! Linux and macOS.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};

use super::platform::Pull;
use super::table;
use crate::text;

/// How long processes have between SIGINT and SIGTERM, and between that and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// How long the system may take to agree to stay awake.
const INHIBITOR_PATIENCE: Duration = Duration::from_secs(10);
/// Whether orphans are handed to the keeper. Elsewhere it has to note its descendants while it can.
const ADOPTS: bool = cfg!(target_os = "linux");

/// Under `nohup`, SIGHUP is ignored and must stay so.
#[allow(unsafe_code, reason = "no safe interface reads a signal's disposition")]
pub fn stop_signals() -> Vec<i32> {
    // SAFETY: with no new action the call only fills in `old`, a plain C struct for which zeroes are valid.
    let ignored = unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &raw mut old) == 0
            && old.sa_sigaction == libc::SIG_IGN
    };
    if ignored {
        return vec![SIGINT, SIGTERM];
    }
    vec![SIGINT, SIGTERM, SIGHUP]
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "--", line]);
    command
}

pub fn program(path: &Path) -> Command {
    Command::new(path)
}

pub fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

pub fn managed_settings() -> PathBuf {
    let folder = if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode"
    } else {
        "/etc/claude-code"
    };
    Path::new(folder).join("managed-settings.json")
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

pub fn is_executable(about: &std::fs::Metadata) -> bool {
    about.mode() & 0o100 != 0
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755))
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

pub fn rename_program(from: &Path, to: &Path) -> io::Result<()> {
    rename(from, to)
}

pub fn symlink_dir(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn shield(command: &mut Command) {
    command.process_group(0);
}

/// A record lock belongs to the process, so no child has a share in it.
pub fn occupy(file: &File) -> io::Result<()> {
    Ok(fcntl_lock(file, FlockOperation::LockExclusive)?)
}

pub fn is_occupied(file: &File) -> bool {
    fcntl_lock(file, FlockOperation::NonBlockingLockShared).is_err()
}

/// Lets child processes hold this file's lock, also after ralph is gone.
pub fn bequeath(file: &File) -> io::Result<()> {
    Ok(fcntl_setfd(file, FdFlags::empty())?)
}

pub struct Leash(Pid);

impl Leash {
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

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

pub fn keep(parent: u32, mut command: Command, spared: Duration) -> io::Result<i32> {
    let mut signals =
        signal_hook::iterator::Signals::new([SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2])?;
    let (sender, received) = mpsc::channel();
    std::thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(signal)));
    // With no terminal, a command that asks for a password fails instead of waiting all night.
    process::setsid()?;
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid()))?;

    let child = command.process_group(0).spawn()?.id();
    let mut family = HashSet::from([std::process::id()]);
    let mut code = None;
    let mut interrupted = None::<Instant>;
    let mut stop = false;
    let mut deadline = None::<Instant>;
    let started = Instant::now();
    let mut noted = started;
    loop {
        let childless = loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((exited, status))) if Some(exited) == pid(child) => {
                    code = status
                        .exit_status()
                        .or(status.terminating_signal().map(|signal| 128 + signal));
                }
                Ok(Some(_)) => {}
                Ok(None) => break false,
                Err(_) => break true,
            }
        };
        if ADOPTS
            && childless
            && let Some(code) = code
        {
            return Ok(code);
        }
        stop |=
            code.is_some() || (process::getppid() != pid(parent) && started.elapsed() >= spared);
        stop |= interrupted.is_some_and(|at| at.elapsed() > GRACE);
        if stop || (!ADOPTS && noted.elapsed() > Duration::from_secs(1)) {
            family = descendants(&family);
            noted = Instant::now();
        }
        let signal = match deadline {
            None if stop => Some(Signal::TERM),
            Some(deadline) if Instant::now() >= deadline => Some(Signal::KILL),
            _ => None,
        };
        if let Some(signal) = signal {
            deadline.get_or_insert(Instant::now() + GRACE);
            if !ADOPTS {
                signal_group(child, signal);
            }
            for member in family
                .iter()
                .filter(|&&member| member != std::process::id())
                .filter_map(|&member| pid(member))
            {
                let _ = process::kill_process(member, signal);
            }
        }
        // A process of another user, started through sudo, cannot be ended and must not hold up the loop.
        let hopeless = deadline.is_some_and(|deadline| Instant::now() > deadline + GRACE);
        if hopeless || (!ADOPTS && code.is_some() && family.len() == 1) {
            return Ok(code.unwrap_or(137));
        }
        match received.recv_timeout(Duration::from_millis(if stop { 20 } else { 200 })) {
            Ok(SIGUSR1) => {
                stop = true;
                deadline = Some(Instant::now());
            }
            Ok(SIGUSR2) if !stop => {
                // Its children must be known before it exits and leaves them to the system.
                family = descendants(&family);
                signal_group(child, Signal::INT);
                interrupted = Some(Instant::now());
            }
            Ok(SIGTERM | SIGINT | SIGHUP) => stop = true,
            _ => {}
        }
    }
}

fn signal_group(leader: u32, signal: Signal) {
    if let Some(group) = pid(leader) {
        let _ = process::kill_process_group(group, signal);
    }
}

/// Those of `known` that are still there, and all below them.
fn descendants(known: &HashSet<u32>) -> HashSet<u32> {
    let table = table::parents();
    let mut family: HashSet<_> = table
        .iter()
        .map(|&(pid, _)| pid)
        .filter(|pid| known.contains(pid))
        .collect();
    loop {
        let children: Vec<_> = table
            .iter()
            .filter(|(pid, parent)| family.contains(parent) && !family.contains(pid))
            .collect();
        if children.is_empty() {
            return family;
        }
        family.extend(children.iter().map(|(pid, _)| pid));
    }
}

pub fn as_typed(program: &Path) -> String {
    text::shell_word(&program.to_string_lossy())
}

/// Nothing to do, and the leader of a process group could not start a session.
pub fn detach(_: &mut Command) {}

#[allow(unsafe_code, reason = "inherited descriptors have no owner to drop")]
pub fn leave_caller() -> io::Result<()> {
    process::setsid()?;
    let open: Vec<i32> = std::fs::read_dir("/dev/fd")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: nothing in this process owns it. That of the listing is closed already, which does no harm.
        unsafe { libc::close(descriptor) };
    }
    Ok(())
}

#[allow(unsafe_code, reason = "std cannot replace a standard stream")]
#[allow(clippy::needless_pass_by_value, reason = "Windows keeps the file")]
pub fn redirect_output(file: File) -> io::Result<()> {
    for stream in [libc::STDOUT_FILENO, libc::STDERR_FILENO] {
        // SAFETY: both descriptors are open, and stay so.
        if unsafe { libc::dup2(file.as_raw_fd(), stream) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

/// The system's own program, which holds off sleep while `cat` reads a pipe from this process. So
/// it ends however ralph does. The crates for this bring a D-Bus client and an async runtime.
pub struct Awake(Child);

impl Awake {
    pub fn new() -> io::Result<Self> {
        let (program, options): (_, &[_]) = if cfg!(target_os = "macos") {
            ("caffeinate", &["-i"])
        } else {
            (
                "systemd-inhibit",
                &["--what=idle:sleep", "--who=ralph", "--why=A run is at work"],
            )
        };
        let (mut echo, echo_end) = io::pipe()?;
        let (input_end, mut input) = io::pipe()?;
        input.write_all(b"\n")?;
        let mut child = Command::new(program)
            .args(options)
            .arg("cat")
            .stdin(input_end)
            .stdout(echo_end)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(|_| io::Error::other(format!("{program} cannot be started")))?;
        child.stdin = Some(OwnedFd::from(input).into());
        let awake = Self(child);
        // `cat` starts only once the system has agreed.
        let (sender, echoed) = mpsc::channel();
        std::thread::spawn(move || sender.send(echo.read_exact(&mut [0])));
        match echoed.recv_timeout(INHIBITOR_PATIENCE) {
            Ok(Ok(())) => Ok(awake),
            Ok(Err(_)) => Err(io::Error::other(format!("{program} failed"))),
            Err(_) => Err(io::Error::other(format!("{program} did not answer"))),
        }
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
