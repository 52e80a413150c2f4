//! One number for what a protected file is and holds.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::sparse::{self, Sparse};
use crate::sys::platform;
use crate::text;

/// In place of a fingerprint, where no file may appear.
pub const NO_FILE: u64 = 0;

/// The stored fingerprints depend on these numbers.
#[derive(Clone, Copy)]
enum FingerprintKind {
    File = 1,
    Executable = 2,
    Link = 3,
    /// Tracked, but left out of a sparse checkout.
    Absent = 4,
}

fn fingerprint(kind: FingerprintKind, content: &[u8]) -> u64 {
    text::hash([&[kind as u8], content].concat())
}

/// None if there is no file or link, on the disk or left out by a sparse checkout.
pub fn of(path: &Path, sparse: &mut Sparse) -> io::Result<Option<u64>> {
    let Ok(about) = fs::symlink_metadata(path) else {
        let blob = sparse.blob(path);
        return Ok(blob.map(|blob| fingerprint(FingerprintKind::Absent, blob.as_bytes())));
    };
    if about.is_symlink() {
        let mut content = fs::read_link(path)?.into_os_string().into_encoded_bytes();
        if path.is_file() {
            content.extend(hash(path)?.to_le_bytes());
        }
        return Ok(Some(fingerprint(FingerprintKind::Link, &content)));
    }
    if !about.is_file() {
        return Ok(None);
    }
    let kind = if platform::is_executable(&about) {
        FingerprintKind::Executable
    } else {
        FingerprintKind::File
    };
    Ok(Some(fingerprint(kind, &hash(path)?.to_le_bytes())))
}

/// Whether the file is still the one that had this fingerprint.
pub fn holds(was: u64, path: &Path, sparse: &mut Sparse) -> bool {
    if of(path, sparse).is_ok_and(|now| now.unwrap_or(NO_FILE) == was) {
        return true;
    }
    let Ok(content) = hash(path) else {
        return false;
    };
    // 0.1.0 stored the hash of the content alone.
    if was == content {
        return true;
    }
    if path.is_symlink() {
        return false;
    }
    // Taking the executable bit away can switch a test off. Adding it is what many a check does
    // first.
    if was == fingerprint(FingerprintKind::File, &content.to_le_bytes()) {
        return true;
    }
    // A sparse checkout may have been widened.
    sparse::blob_of_file(path)
        .is_some_and(|blob| was == fingerprint(FingerprintKind::Absent, blob.as_bytes()))
}

/// Of a file's content, through any link.
pub fn hash(path: &Path) -> io::Result<u64> {
    if !path.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let mut file = File::open(path)?;
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let mut buffer = [0; 1 << 14];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.digest()),
            length => hasher.update(&buffer[..length]),
        }
    }
}
