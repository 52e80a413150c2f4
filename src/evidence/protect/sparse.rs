//! Files that git tracks and a sparse checkout leaves off the disk. They are known by their blobs'
//! ids.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::sys::git::Git;
use crate::sys::platform;

/// Reads each repository's index at most once, and only when a file is missing.
#[derive(Default)]
pub struct Sparse {
    by_top: HashMap<PathBuf, HashMap<PathBuf, String>>,
}

impl Sparse {
    /// The blob of a file that is absent by git's leave.
    pub fn blob(&mut self, path: &Path) -> Option<&str> {
        let path = resolved(path)?;
        let top = path.ancestors().find(|above| above.join(".git").exists())?;
        let left_out = self
            .by_top
            .entry(top.into())
            .or_insert_with(|| left_out(top));
        left_out
            .get(path.strip_prefix(top).ok()?)
            .map(String::as_str)
    }
}

/// The blob that git would make of this file.
pub fn blob_of_file(path: &Path) -> Option<String> {
    let arguments = [
        OsStr::new("hash-object"),
        OsStr::new("--"),
        path.file_name()?,
    ];
    Git(path.parent()?).run(&arguments).ok()
}

/// The path without links or `..`, although its end does not exist.
pub fn resolved(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|above| above.is_dir())?;
    let rest = path.strip_prefix(existing).ok()?;
    Some(dunce::canonicalize(existing).ok()?.join(rest))
}

fn left_out(top: &Path) -> HashMap<PathBuf, String> {
    let listing = Git(top).bytes(&["ls-files", "-z", "-t", "--stage"]);
    let listing = listing.unwrap_or_default();
    listing
        .split(|&byte| byte == 0)
        .filter_map(skipped)
        .collect()
}

/// Reads `S <mode> <blob> <stage>\t<path>`.
fn skipped(entry: &[u8]) -> Option<(PathBuf, String)> {
    let entry = entry.strip_prefix(b"S ")?;
    let tab = entry.iter().position(|&byte| byte == b'\t')?;
    let blob = str::from_utf8(&entry[..tab]).ok()?.split(' ').nth(1)?;
    Some((platform::path_from_bytes(&entry[tab + 1..]), blob.into()))
}
