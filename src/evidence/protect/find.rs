//! The files that a glob matches, through submodules, nested repositories and links to folders.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::pattern::ProtectPattern;
use crate::sys::git::Git;

#[derive(Clone, Copy, PartialEq)]
pub enum FileSource {
    /// What git tracks or would add, and all that is in a folder outside git.
    Git,
    /// Ignored files too.
    Disk,
}

/// By their paths from `dir`. Some may be tracked and not on the disk.
pub fn matches(pattern: &ProtectPattern, dir: &Path, source: FileSource) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    let mut followed = HashSet::new();
    let mut folders = vec![pattern.start.clone()];
    while let Some(folder) = folders.pop() {
        for entry in list(&dir.join(&folder), source) {
            // Without the slash that git puts after a nested repository.
            let name: PathBuf = folder.join(entry).components().collect();
            if !pattern.may_match_below(&name) {
                continue;
            }
            let path = dir.join(&name);
            if pattern.matches(&name) {
                found.insert(name.clone());
            }
            if !path.is_dir() {
                continue;
            }
            let enters = if path.is_symlink() {
                pattern.follows(&name) && leads_somewhere_new(&path, &mut followed)
            } else {
                path.join(".git").exists()
            };
            if enters {
                folders.push(name);
            }
        }
    }
    found
}

/// A link back to a folder above it would bring in everything, and go round for ever.
fn leads_somewhere_new(link: &Path, followed: &mut HashSet<PathBuf>) -> bool {
    let Ok(target) = dunce::canonicalize(link) else {
        return false;
    };
    let home = link
        .parent()
        .and_then(|home| dunce::canonicalize(home).ok());
    !home.is_some_and(|home| home.starts_with(&target)) && followed.insert(target)
}

/// Links are listed and not followed. git lists a repository inside its own as one entry.
fn list(folder: &Path, source: FileSource) -> Vec<PathBuf> {
    if source == FileSource::Git
        && let Ok(paths) = Git(folder).unignored_files()
    {
        return paths;
    }
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
    entries
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "__pycache__")
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| entry.path().strip_prefix(folder).ok().map(Path::to_owned))
        .collect()
}
