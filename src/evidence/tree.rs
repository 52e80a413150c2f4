//! Whether anything in the work tree has changed, with git or without.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::protect;
use crate::sys::git::{self, Git};
use crate::text;

/// Beyond this many files ralph cannot tell, and assumes progress.
const MOST_FILES: usize = 100_000;
/// How many bytes one look reads. Files beyond that are known by their size and time.
const MOST_READ: u64 = 8 << 20;

pub struct Snapshot {
    pub hash: Option<u64>,
    pub head: Option<String>,
    /// Files that differ from HEAD, or all files without git, each with its time.
    files: Vec<(String, Timestamp)>,
}

/// The files below a folder, by their path from it, with forward slashes.
pub fn walk(dir: &Path) -> impl Iterator<Item = String> {
    // Of a nested repository's own files only the logs matter: they change with each commit.
    let matters = |entry: &walkdir::DirEntry| {
        let in_git = entry
            .path()
            .parent()
            .is_some_and(|parent| parent.ends_with(".git"));
        entry.file_name() != "__pycache__" && (!in_git || entry.file_name() == "logs")
    };
    let entries = walkdir::WalkDir::new(dir)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(matters)
        .flatten();
    entries
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(move |entry| {
            Some(
                entry
                    .path()
                    .strip_prefix(dir)
                    .ok()?
                    .to_string_lossy()
                    .replace(std::path::MAIN_SEPARATOR, "/"),
            )
        })
}

impl Snapshot {
    /// The plan is left out: its ticks count only once ralph has checked them.
    pub fn take(dir: &Path, plan: Option<&Path>) -> Self {
        let top = git::tops(dir).next();
        let status = top.and_then(|_| Git(dir).status().ok());
        let (top, head, paths) = match top.zip(status) {
            Some((top, status)) => {
                let paths = status
                    .paths
                    .iter()
                    .map(|(path, _)| path.display().to_string());
                (top, status.head, paths.collect())
            }
            None => (dir, None, vec![String::new()]),
        };
        let below = |name: String| -> Vec<String> {
            let path = top.join(&name);
            if !fs::symlink_metadata(&path).is_ok_and(|about| about.is_dir()) && !name.is_empty() {
                return vec![name];
            }
            walk(&path)
                .take(MOST_FILES + 1)
                .map(|inside| PathBuf::from(&name).join(inside).display().to_string())
                .collect()
        };
        let (mut print, mut files, mut budget) =
            (head.clone().unwrap_or_default(), Vec::new(), MOST_READ);
        for name in paths.into_iter().flat_map(below).take(MOST_FILES + 1) {
            let path = top.join(&name);
            // A file that was deleted shows in the time of its folder.
            let about = path
                .ancestors()
                .find_map(|path| fs::symlink_metadata(path).ok());
            let time = about
                .as_ref()
                .and_then(|about| Timestamp::try_from(about.modified().ok()?).ok())
                .unwrap_or_default();
            let content = match about
                .filter(|about| !about.is_dir())
                .map(|about| about.len())
            {
                _ if Some(&*path) == plan => None,
                Some(length) if length <= budget => {
                    budget -= length;
                    Some(protect::hash(&path).unwrap_or(length))
                }
                Some(length) => Some(length ^ text::hash(time.to_string())),
                None => Some(0),
            };
            print.extend(content.map(|content| format!("\0{name}\0{content}")));
            files.push((name, time));
        }
        Self {
            hash: (files.len() <= MOST_FILES).then(|| text::hash(print)),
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
        let moved = head
            .zip(self.head.as_deref())
            .filter(|(from, to)| from != to);
        let committed = moved
            .and_then(|(from, to)| Git(dir).changes_between(from, to).ok())
            .unwrap_or_default();
        let committed = committed
            .iter()
            .map(|change| change.path.display().to_string());
        // File times come from a clock that lags by a few milliseconds.
        let written = self
            .files
            .iter()
            .filter(|(_, time)| time.as_millisecond() + 10 >= since.as_millisecond());
        written
            .map(|(name, _)| name.clone())
            .chain(committed)
            .collect()
    }

    /// HEAD, if the files are exactly as it has them.
    pub fn commit(&self) -> Option<String> {
        self.head.clone().filter(|_| self.files.is_empty())
    }
}
