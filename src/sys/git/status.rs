//! What git says about a work tree and its index.

use std::path::PathBuf;

use anyhow::Result;

use super::{Git, TreeEntry, fields};
use crate::sys::platform::path_from_bytes;

#[derive(Debug, Default)]
pub struct GitStatus {
    /// None before the first commit.
    pub head: Option<String>,
    /// From the top of the work tree.
    pub paths: Vec<(PathBuf, PathState)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathState {
    /// The index differs from HEAD, and the file is as the index has it.
    Staged,
    /// The file differs from the index.
    Edited,
    Unmerged,
    Untracked,
    /// An untracked folder that is a repository of its own.
    Repository,
    Ignored,
    IgnoredFolder,
}

/// An entry of the index.
pub struct IndexEntry {
    pub path: PathBuf,
    pub entry: TreeEntry,
    /// Marked `assume-unchanged` or `skip-worktree`, so that git does not look at the file.
    pub hidden: bool,
}

impl Git<'_> {
    /// What differs from HEAD. A submodule with edits in it is listed as edited.
    pub fn status(self) -> Result<GitStatus> {
        self.status_with(&[])
    }

    /// Also lists what is ignored, and of a submodule only that it has another commit.
    pub fn status_with_ignored(self) -> Result<GitStatus> {
        self.status_with(&["--ignored=matching", "--ignore-submodules=dirty"])
    }

    fn status_with(self, options: &[&str]) -> Result<GitStatus> {
        let words = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
        ];
        Ok(read_status(&self.bytes(&[&words, options].concat())?))
    }

    /// The entries of the index that are wanted. `see` is told of every path.
    pub fn list_index(
        self,
        mut see: impl FnMut(&[u8]),
        wanted: impl Fn(&IndexEntry) -> bool,
    ) -> Result<Vec<IndexEntry>> {
        let output = self.bytes(&["ls-files", "-z", "--stage", "-v"])?;
        let mut listed = Vec::new();
        for line in fields(&output) {
            let Some(tab) = line.iter().position(|&byte| byte == b'\t') else {
                continue;
            };
            see(&line[tab + 1..]);
            let about = String::from_utf8_lossy(&line[..tab]);
            let [tag, mode, object, _stage] = about.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let entry = IndexEntry {
                path: path_from_bytes(&line[tab + 1..]),
                entry: TreeEntry::new(mode, object),
                hidden: matches!(tag, "S" | "s" | "h"),
            };
            if wanted(&entry) {
                listed.push(entry);
            }
        }
        Ok(listed)
    }
}

fn read_status(output: &[u8]) -> GitStatus {
    let mut status = GitStatus::default();
    for line in fields(output) {
        if let Some(head) = line.strip_prefix(b"# branch.oid ")
            && head != b"(initial)"
        {
            status.head = Some(String::from_utf8_lossy(head).into());
        }
        let (columns, state) = match line {
            [b'1', _, _, b'.', ..] => (9, PathState::Staged),
            [b'1', ..] => (9, PathState::Edited),
            [b'u', ..] => (11, PathState::Unmerged),
            [b'?', .., b'/'] => (2, PathState::Repository),
            [b'?', ..] => (2, PathState::Untracked),
            [b'!', .., b'/'] => (2, PathState::IgnoredFolder),
            [b'!', ..] => (2, PathState::Ignored),
            _ => continue,
        };
        if let Some(path) = line.splitn(columns, |&byte| byte == b' ').last() {
            let path = path.strip_suffix(b"/").unwrap_or(path);
            status.paths.push((path_from_bytes(path), state));
        }
    }
    status
}
