//! A checkout's own copies of the submodules.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;

use crate::sys::git::Git;

pub fn is_checked_out(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Gives a new work tree the submodules that `source` has checked out, without the network.
pub fn populate(top: &Path, source: &Path) -> Result<()> {
    if !top.join(".gitmodules").exists() {
        return Ok(());
    }
    for listed in Git(top).list_index(|_| {}, |listed| listed.entry.is_gitlink())? {
        let folder = top.join(&listed.path);
        let original = source.join(&listed.path);
        let is_empty = folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none());
        let available =
            is_checked_out(&original) && Git(&original).has_commit(&listed.entry.object)?;
        if is_empty && available {
            clone(&original, &folder, &listed.entry.object)?;
            populate(&folder, &original)?;
        }
    }
    Ok(())
}

/// A clone, since `git submodule update` in a second worktree of a submodule would repoint the
/// first.
fn clone(original: &Path, folder: &Path, commit: &str) -> Result<()> {
    let git = Git(folder);
    let words = ["clone", "--quiet", "--no-checkout", "--origin=origin", "--"].map(OsStr::new);
    git.run(&[&words[..], &[original.as_os_str(), OsStr::new(".")]].concat())?;
    if let Ok(url) = Git(original).run(&["config", "remote.origin.url"]) {
        git.run(&["config", "remote.origin.url", &url])?;
    }
    check_out(git, commit, original)
}

/// A commit that is missing is fetched from `original`.
pub fn check_out(git: Git, commit: &str, original: &Path) -> Result<()> {
    if !git.has_commit(commit)? {
        fetch(git, original, commit)?;
    }
    git.run(&["checkout", "--quiet", "--detach", commit])?;
    Ok(())
}

pub fn fetch(into: Git, from: &Path, refspec: &str) -> Result<()> {
    let words = [
        "-c",
        "protocol.file.allow=always",
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-recurse-submodules",
        "--upload-pack=git -c uploadpack.allowAnySHA1InWant=true upload-pack",
        "--",
    ];
    let source = [from.as_os_str(), OsStr::new(refspec)];
    into.run(&[&words.map(OsStr::new)[..], &source].concat())
        .map(drop)
}
