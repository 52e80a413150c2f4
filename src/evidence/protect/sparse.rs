//! Files that git tracks and a sparse checkout leaves off the disk. They are known by their blobs'
//! ids.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::sys::git::{self, Git};
use crate::sys::platform;

/// Asks git only when a file is missing, and lists each repository's index at most once.
#[derive(Default)]
pub struct Sparse {
    has_asked: bool,
    by_top: HashMap<PathBuf, HashMap<PathBuf, String>>,
}

impl Sparse {
    /// The blob of a file that is absent by git's leave.
    pub fn blob(&mut self, path: &Path) -> Option<String> {
        let path = resolved(path)?;
        let top = path.ancestors().find(|above| above.join(".git").exists())?;
        let inside = path.strip_prefix(top).ok()?;
        // Most often only `ralph.toml` is missing, and one file is far cheaper to list than all.
        if !std::mem::replace(&mut self.has_asked, true) {
            return left_out(top, &[inside]).remove(inside);
        }
        let all = self.by_top.entry(top.into());
        let all = all.or_insert_with(|| left_out(top, &[]));
        all.get(inside).cloned()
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

/// Of these files or, if none is named, of all.
fn left_out(top: &Path, files: &[&Path]) -> HashMap<PathBuf, String> {
    let list = git::with_paths(&["ls-files", "-z", "-t", "--stage"], files);
    let listing = Git(top).bytes(&list);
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
