//! Reading the files that people write, and replacing files whole.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use fs2::FileExt;

use super::platform;
use crate::error::refuse;

const HALF_WRITTEN: &str = ".ralph-new-";

pub fn read_text(path: &Path, most: usize) -> Result<String> {
    let name = path.display();
    match read_regular(path, most) {
        Ok(text) if !text.contains('\0') => Ok(text),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            refuse!(
                format!("{name} is over {} MiB", most >> 20),
                hint = "split it"
            )
        }
        Err(error) if error.kind() != ErrorKind::InvalidData => {
            refuse!("cannot read {name}: {error}", hint = "check the path")
        }
        _ => refuse!("{name} is not UTF-8 text", hint = "save it as UTF-8"),
    }
}

fn read_regular(path: &Path, most: usize) -> io::Result<String> {
    let about = fs::metadata(path)?;
    // A pipe would hang the loop, and could not be read again for the next iteration.
    if !about.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if about.len() > most as u64 {
        return Err(ErrorKind::FileTooLarge.into());
    }
    fs::read_to_string(path)
}

/// Replaces a file in one step, so that it survives a power cut, and keeps its permissions and any
/// link to it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let path = dunce::canonicalize(path).unwrap_or_else(|_| path.into());
        let mut new = tempfile::Builder::new()
            .prefix(HALF_WRITTEN)
            .tempfile_in(path.parent().context("it has no folder")?)?;
        new.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&path) {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file().sync_data()?;
        let new = new.into_temp_path().keep()?;
        let renamed = platform::rename(&new, &path);
        if renamed.is_err() {
            let _ = fs::remove_file(new);
        }
        Ok(renamed?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Puts a copy of this very program at the path. One that runs from there goes on undisturbed.
pub fn copy_own_program(path: &Path) -> Result<()> {
    let copy = || {
        let new = path.with_extension("new");
        fs::copy(std::env::current_exe()?, &new)?;
        platform::rename_program(&new, path)
    };
    copy().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes those that it can. Whoever needs one of the others will say so.
pub fn make_folders(folders: &[std::path::PathBuf]) {
    for folder in folders {
        let _ = fs::create_dir_all(folder);
    }
}

/// Removes what a [`replace`] that was killed has left beside this file.
pub fn sweep(path: &Path) {
    let Some(Ok(entries)) = path.parent().map(fs::read_dir) else {
        return;
    };
    for entry in entries.flatten() {
        let name = entry.file_name();
        if name.to_string_lossy().starts_with(HALF_WRITTEN) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub fn open_lock(path: &Path) -> Result<File> {
    let opened = OpenOptions::new()
        .create(true)
        .truncate(false)
        .read(true)
        .write(true)
        .open(path);
    opened.with_context(|| format!("cannot open {}", path.display()))
}

/// Waits for the lock, which is held until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = open_lock(path)?;
    FileExt::lock_exclusive(&file).with_context(|| format!("cannot lock {}", path.display()))?;
    Ok(file)
}

/// Shows other processes that this one is there, until the file is dropped or the process dies. A
/// [`lock`] cannot: it lives on in a child that has not started its program yet.
pub fn occupy(path: &Path) -> Result<File> {
    let file = open_lock(path)?;
    platform::occupy(&file).with_context(|| format!("cannot lock {}", path.display()))?;
    Ok(file)
}

/// The occupant itself must not ask: on Unix, closing the file a second time would end its stay.
pub fn is_occupied(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| platform::is_occupied(&file))
}
