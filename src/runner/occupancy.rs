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
    /// Held by the run's children too. It outlasts a killed ralph for as long as its agent or a git command does.
    inherited: File,
}

impl Occupancy {
    pub fn take(home: &Home, folder: &Path, id: &str) -> Result<Self> {
        let path = home.folder("locks")?.join(format!(
            "{:016x}",
            text::hash(folder.as_os_str().as_encoded_bytes())
        ));
        let own = {
            // So that a loser never reads the owner's name before it is written.
            let _turn = file::lock(&path.with_file_name("lock"))?;
            let own = path.with_extension("lock");
            if file::is_occupied(&own) {
                let first = text::line(&fs::read_to_string(&path).unwrap_or_default(), 40);
                refuse!(
                    "the run {first} is already at work in {}\nhint: wait for it, `ralph cancel {first}`, or use --worktree",
                    folder.display()
                );
            }
            fs::write(&path, id)?;
            file::occupy(&own)?
        };
        let (inherited, started) = (
            file::open_lock(&path.with_extension("children"))?,
            Instant::now(),
        );
        while FileExt::try_lock_exclusive(&inherited).is_err() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(10));
        }
        platform::bequeath(&inherited)?;
        Ok(Self {
            _own: own,
            inherited,
        })
    }
}

impl Drop for Occupancy {
    fn drop(&mut self) {
        let _ = FileExt::unlock(&self.inherited);
    }
}
