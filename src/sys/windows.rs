//! Windows, where a job object does the keeper's work.

#![allow(
    clippy::unnecessary_wraps,
    reason = "the signatures are those of platform.rs"
)]

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use fs2::FileExt;
use signal_hook::consts::{SIGINT, SIGTERM};
use win32job::{ExtendedLimitInfo, Job};

use super::platform::Pull;

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub fn stop_signals() -> Vec<i32> {
    vec![SIGINT, SIGTERM]
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    command
        .args(["/D", "/S", "/C"])
        .raw_arg(format!("\"{line}\""));
    command
}

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn managed_settings() -> PathBuf {
    r"C:\Program Files\ClaudeCode\managed-settings.json".into()
}

/// Git for Windows prints paths in UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn is_executable(_: &std::fs::Metadata) -> bool {
    false
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::metadata(path).map(drop)
}

/// This needs Developer Mode or an administrator.
pub fn symlink_dir(original: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_dir(original, link)
}

/// The folder inherits its access rules from the user's profile.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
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

pub struct Leash(Option<Job>);

impl Leash {
    pub fn new(keeper: &Child) -> io::Result<Self> {
        let job = job()?;
        // This fails only for a keeper that has already finished.
        let _ = job.assign_process(keeper.as_raw_handle() as isize);
        Ok(Self(Some(job)))
    }

    /// Windows has no polite way to ask.
    pub fn pull(&mut self, _: Pull) {
        self.0.take();
    }
}

/// Runs the command in a job that closes with this process. Joining it before the command starts lets no child slip out.
pub fn keep(_parent: u32, mut command: Command, _spared: Duration) -> io::Result<i32> {
    let job = job()?;
    job.assign_current_process().map_err(io::Error::other)?;
    std::mem::forget(job);
    shield(&mut command);
    Ok(command.status()?.code().unwrap_or(1))
}
