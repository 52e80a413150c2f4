//! Whether anything in the work tree has changed, with git or without.

use std::fmt::Write;
use std::fs::{self, Metadata};
use std::path::Path;

use jiff::Timestamp;
use walkdir::{DirEntry, WalkDir};

use super::protect;
use crate::sys::git::{self, Git};
use crate::text::{self, slashed};

/// Beyond this many files ralph cannot tell, and assumes progress.
const MOST_FILES: usize = 100_000;
/// How many bytes one look reads. Files beyond that are known by their size and time.
const MOST_READ: u64 = 8 << 20;

pub struct TreeState {
    /// None if there are too many files to tell.
    pub hash: Option<u64>,
    pub head: Option<String>,
    /// Files that differ from HEAD, or all files without git, each with its time.
    files: Vec<(String, Timestamp)>,
}

impl TreeState {
    /// The plan is left out: its ticks count only once ralph has checked them.
    pub fn take(dir: &Path, plan: Option<&Path>) -> Self {
        if let Some(top) = git::tops(dir).next()
            && let Ok(status) = Git(dir).status()
        {
            let paths = status.paths.iter();
            let names = paths.flat_map(|(path, _)| files_at(top, &slashed(path)));
            return Self::of_files(top, status.head, names, plan);
        }
        // The slash that this adds makes a link to a folder count as the folder.
        let folder = dir.join("");
        Self::of_files(dir, None, walk(&folder), plan)
    }

    fn of_files(
        top: &Path,
        head: Option<String>,
        names: impl Iterator<Item = String>,
        plan: Option<&Path>,
    ) -> Self {
        let mut fingerprint = head.clone().unwrap_or_default();
        let mut files = Vec::new();
        let mut budget = MOST_READ;
        for name in names.take(MOST_FILES + 1) {
            let path = top.join(&name);
            // A file that was deleted shows in the time of its folder.
            let about = path
                .ancestors()
                .find_map(|path| fs::symlink_metadata(path).ok());
            let time = about.as_ref().and_then(modified).unwrap_or_default();
            if Some(&*path) != plan {
                let content = match about {
                    Some(about) if !about.is_dir() => digest(&path, about.len(), time, &mut budget),
                    _ => 0,
                };
                let _ = write!(fingerprint, "\0{name}\0{content}");
            }
            files.push((name, time));
        }
        Self {
            hash: (files.len() <= MOST_FILES).then(|| text::hash(fingerprint)),
            head,
            files,
        }
    }

    /// With no earlier hash to compare with, file times tell.
    pub fn differs(&self, earlier: Option<u64>, since: Timestamp) -> bool {
        match (self.hash, earlier) {
            (Some(now), Some(earlier)) => now != earlier,
            (Some(_), None) => self.files.iter().any(|(_, time)| *time >= since),
            (None, _) => true,
        }
    }

    /// Files that were written or committed since then.
    pub fn changed(&self, dir: &Path, head: Option<&str>, since: Timestamp) -> Vec<String> {
        let mut changed = Vec::new();
        for (name, time) in &self.files {
            // File times come from a clock that lags by a few milliseconds.
            if time.as_millisecond() + 10 >= since.as_millisecond() {
                changed.push(name.clone());
            }
        }
        if let Some(from) = head
            && let Some(to) = &self.head
            && from != to
            && let Ok(committed) = Git(dir).changes_between(from, to)
        {
            changed.extend(committed.iter().map(|change| slashed(&change.path)));
        }
        changed
    }

    /// HEAD, if the files are exactly as it has them.
    pub fn commit(&self) -> Option<String> {
        if self.files.is_empty() {
            self.head.clone()
        } else {
            None
        }
    }
}

/// The file itself, or all below a folder that git lists as one entry, such as a submodule.
fn files_at(top: &Path, name: &str) -> Vec<String> {
    let path = top.join(name);
    if !fs::symlink_metadata(&path).is_ok_and(|about| about.is_dir()) {
        return vec![name.into()];
    }
    let from_top = |inside| slashed(&Path::new(name).join(inside));
    walk(&path).take(MOST_FILES + 1).map(from_top).collect()
}

/// The files below a folder, by their path from it.
fn walk(dir: &Path) -> impl Iterator<Item = String> {
    // Of a nested repository's own files only the logs matter: they change with each commit.
    let matters = |entry: &DirEntry| {
        let in_git = entry.path().parent().is_some_and(|it| it.ends_with(".git"));
        entry.file_name() != "__pycache__" && (!in_git || entry.file_name() == "logs")
    };
    let entries = WalkDir::new(dir).sort_by_file_name().into_iter();
    entries
        .filter_entry(matters)
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(move |entry| entry.path().strip_prefix(dir).ok().map(slashed))
}

fn modified(about: &Metadata) -> Option<Timestamp> {
    Timestamp::try_from(about.modified().ok()?).ok()
}

/// A number for a file's content. `budget` is how many more bytes may be read.
fn digest(path: &Path, length: u64, time: Timestamp, budget: &mut u64) -> u64 {
    if length > *budget {
        return length ^ text::hash(time.to_string());
    }
    *budget -= length;
    protect::hash(path).unwrap_or(length)
}
