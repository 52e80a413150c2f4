//! `run.log`, which has what a detached run prints. Its older part moves to `run.log.1`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};

use crate::store::Loop;
use crate::sys::sync::hold;

const MOST_BYTES: u64 = 16 << 20;

/// The file that stdout is, and how long it is.
static LOG: Mutex<Option<(PathBuf, u64)>> = Mutex::new(None);

/// Opens the file, which the caller makes its stdout.
pub fn open(stored: &Loop) -> Result<(PathBuf, File)> {
    let path = stored.path.join("run.log");
    let file = File::options().create(true).append(true).open(&path);
    let file = file.with_context(|| format!("cannot write {}", path.display()))?;
    *hold(&LOG) = Some((path.clone(), file.metadata()?.len()));
    Ok((path, file))
}

/// Prints so many bytes, and first makes room for them if stdout is the file.
pub fn print(bytes: usize, write: impl FnOnce()) {
    let mut log = hold(&LOG);
    if let Some((path, length)) = log.as_mut() {
        if *length + bytes as u64 > MOST_BYTES {
            // Copied and emptied, since stdout would follow a file that is renamed.
            let _ = fs::copy(&*path, path.with_added_extension("1"));
            let _ = File::create(&*path);
            *length = 0;
        }
        *length += bytes as u64;
    }
    write();
}
