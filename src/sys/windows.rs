//! Windows, where a job object does the keeper's work.

#![allow(
    clippy::unnecessary_wraps,
    reason = "the signatures are those of platform.rs"
)]

use std::fs::{self, File};
use std::io;
use std::os::windows::io::{AsRawHandle, IntoRawHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use fs2::FileExt;
use signal_hook::consts::{SIGINT, SIGTERM};
use win32job::{ExtendedLimitInfo, Job};

use super::platform::Pull;
use super::{npm_shim, quote};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub fn stop_signals() -> Vec<i32> {
    vec![SIGINT, SIGTERM]
}

pub fn shell(line: &str) -> io::Result<Command> {
    let line = line.trim();
    // A check would pass on its first line alone.
    if line.contains('\n') {
        return Err(io::Error::other(
            "cmd.exe runs only one line, so join the lines with && or put them in a script",
        ));
    }
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]);
    command.raw_arg(format!("\"{line}\""));
    Ok(command)
}

/// A batch file gets its arguments through cmd.exe, which cannot pass on a line break or more than
/// 8,191 characters. So the program behind one of npm's is started directly.
pub fn program(path: &Path) -> Command {
    npm_shim::command(path).unwrap_or_else(|| Command::new(path))
}

/// Git for Windows prints paths in UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn is_executable(_: &fs::Metadata) -> bool {
    false
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::metadata(path).map(drop)
}

/// Windows may refuse while any process has the old file open, as `ralph watch`, an editor or a
/// virus scanner does for a moment.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const PATIENCE: Duration = Duration::from_secs(3);
    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let started = Instant::now();
    loop {
        let renamed = fs::rename(from, to);
        let code = renamed.as_ref().err().and_then(io::Error::raw_os_error);
        let is_in_use = matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION));
        if !is_in_use || started.elapsed() > PATIENCE {
            return renamed;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A running program cannot be replaced or removed, but it can be moved. Each call clears away
/// those that have ended since.
pub fn rename_program(from: &Path, to: &Path) -> io::Result<()> {
    let replaced = to.with_extension("replaced");
    if to.exists() {
        fs::create_dir_all(&replaced)?;
        rename(to, &replaced.join(fastrand::u64(..).to_string()))?;
    }
    rename(from, to)?;
    let _ = fs::remove_dir_all(replaced);
    Ok(())
}

pub fn symlink_like(model: &Path, target: &Path, link: &Path) -> io::Result<()> {
    if model.is_file() {
        return std::os::windows::fs::symlink_file(target, link);
    }
    symlink_dir(target, link)
}

pub fn open_to_set_times(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
    File::options()
        .access_mode(FILE_WRITE_ATTRIBUTES)
        .open(path)
}

pub fn symlink_dir(original: &Path, link: &Path) -> io::Result<()> {
    const ERROR_PRIVILEGE_NOT_HELD: i32 = 1314;
    std::os::windows::fs::symlink_dir(original, link).map_err(|error| {
        if error.raw_os_error() != Some(ERROR_PRIVILEGE_NOT_HELD) {
            return error;
        }
        io::Error::other(
            "Windows does not let you make symbolic links\n\
             hint: turn on Developer Mode in its settings",
        )
    })
}

/// The folder inherits its access rules from the user's profile.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn shield(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// No child inherits the handle.
pub fn occupy(file: &File) -> io::Result<()> {
    FileExt::lock_exclusive(file)
}

pub fn is_occupied(file: &File) -> bool {
    FileExt::try_lock_shared(file).is_err()
}

/// Nothing to do: the jobs of a dead ralph die with it.
pub fn bequeath(_: &File) -> io::Result<()> {
    Ok(())
}

/// A job whose processes all end when it is closed, as it is when its owner dies.
fn job() -> io::Result<Job> {
    Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())
        .map_err(io::Error::other)
}

pub struct NativeLeash(Option<Job>);

impl NativeLeash {
    pub fn spawn(keeper: &mut Command) -> io::Result<(Child, Self)> {
        let job = job()?;
        shield(keeper);
        let keeper = keeper.spawn()?;
        // This fails only for a keeper that has already finished.
        let _ = job.assign_process(keeper.as_raw_handle() as isize);
        Ok((keeper, Self(Some(job))))
    }

    /// Windows has no polite way to ask.
    pub fn pull(&mut self, _: Pull) {
        self.0.take();
    }
}

/// Runs the command in a job that closes with this process. Joining it before the command starts
/// lets no child slip out.
pub fn keep(_parent: u32, mut command: Command, _spared: Duration) -> io::Result<i32> {
    let job = job()?;
    job.assign_current_process().map_err(io::Error::other)?;
    std::mem::forget(job);
    shield(&mut command);
    Ok(command.status()?.code().unwrap_or(1))
}

/// The terminal may hold PowerShell, Git Bash or cmd.exe.
pub fn as_typed(program: &Path) -> String {
    quote::in_any_shell(program)
}

#[allow(unsafe_code, reason = "std has none of these")]
#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    fn SetStdHandle(stream: u32, handle: RawHandle) -> i32;
    safe fn SetThreadExecutionState(state: u32) -> u32;
}

/// The command gets a hidden console of its own, and none of this process's streams.
#[allow(unsafe_code, reason = "std cannot keep a handle from being inherited")]
pub fn detach(command: &mut Command) {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    const HANDLE_FLAG_INHERIT: u32 = 1;
    for stream in [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ] {
        // SAFETY: the call changes one flag, and fails on a handle that is not valid.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// [`detach`] has done it all.
pub fn leave_caller() -> io::Result<()> {
    Ok(())
}

#[allow(unsafe_code, reason = "std cannot replace a standard stream")]
pub fn redirect_output(file: File) -> io::Result<()> {
    const STD_OUTPUT_HANDLE: u32 = (-11_i32).cast_unsigned();
    const STD_ERROR_HANDLE: u32 = (-12_i32).cast_unsigned();
    let handle = file.into_raw_handle();
    for stream in [STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: the handle is never closed.
        if unsafe { SetStdHandle(stream, handle) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

const ES_CONTINUOUS: u32 = 0x8000_0000;
const ES_SYSTEM_REQUIRED: u32 = 1;

/// A request of this thread, which ends with it.
pub struct NativeAwake;

impl NativeAwake {
    pub fn new() -> io::Result<Self> {
        match SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED) {
            0 => Err(io::Error::other("Windows refused")),
            _ => Ok(Self),
        }
    }
}

impl Drop for NativeAwake {
    fn drop(&mut self) {
        SetThreadExecutionState(ES_CONTINUOUS);
    }
}
