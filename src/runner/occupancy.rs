//! One run to a folder.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use fs2::FileExt;

use crate::error::refuse;
use crate::store::Home;
use crate::sys::{file, platform};
use crate::text;

/// How long to wait for the children of a run that was killed.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Occupancy {
    _own: File,
    /// Held by the run's children too. It outlasts a killed ralph for as long as its agent or a git
    /// command does.
    inherited: File,
}

impl Occupancy {
    pub fn take(home: &Home, folder: &Path, id: &str) -> Result<Self> {
        let hash = text::hash(folder.as_os_str().as_encoded_bytes());
        let owner_file = home.folder("locks")?.join(format!("{hash:016x}"));
        Ok(Self {
            _own: claim(&owner_file, folder, id)?,
            inherited: await_orphans(&owner_file.with_extension("children"))?,
        })
    }
}

/// Takes the folder's lock and writes down whose it is, unless another run has it.
fn claim(owner_file: &Path, folder: &Path, id: &str) -> Result<File> {
    // So that a loser never reads the owner's name before it is written.
    let _turn = file::lock(&owner_file.with_file_name("lock"))?;
    let lock = owner_file.with_extension("lock");
    if file::is_occupied(&lock) {
        let owner = text::line(&fs::read_to_string(owner_file).unwrap_or_default(), 40);
        refuse!(
            format!("the run {owner} is already at work in {}", folder.display()),
            hint = "wait for it, `ralph cancel {owner}`, or use --worktree"
        );
    }
    fs::write(owner_file, id)?;
    file::occupy(&lock)
}

/// Waits for a killed run's children to let go of this lock, and hands it down to this run's.
fn await_orphans(path: &Path) -> Result<File> {
    let lock = file::open_lock(path)?;
    let started = Instant::now();
    while FileExt::try_lock_exclusive(&lock).is_err() && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(10));
    }
    platform::bequeath(&lock)?;
    Ok(lock)
}

impl Drop for Occupancy {
    fn drop(&mut self) {
        let _ = FileExt::unlock(&self.inherited);
    }
}
