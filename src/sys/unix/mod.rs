//! Linux and macOS.

mod family;
mod keeper;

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
use std::time::Duration;

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use self::keeper::{NativeLeash, keep};
use crate::text;

/// How long the system may take to agree to stay awake.
const INHIBITOR_PATIENCE: Duration = Duration::from_secs(10);

/// Under `nohup`, SIGHUP is ignored and must stay so.
#[allow(unsafe_code, reason = "no safe interface reads a signal's disposition")]
pub fn stop_signals() -> Vec<i32> {
    // SAFETY: with no new action the call only fills in `old`, a plain C struct for which zeroes
    // are valid.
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

#[allow(clippy::unnecessary_wraps, reason = "Windows can refuse")]
pub fn shell(line: &str) -> io::Result<Command> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "--", line]);
    Ok(command)
}

pub fn program(path: &Path) -> Command {
    Command::new(path)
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

pub fn symlink_like(_model: &Path, target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn open_to_set_times(path: &Path) -> io::Result<File> {
    File::open(path)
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
        // SAFETY: nothing in this process owns it. That of the listing is closed already, which
        // does no harm.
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
pub struct NativeAwake(Child);

impl NativeAwake {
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

impl Drop for NativeAwake {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
