//! Lock files that an edit to a manifest has left behind.
//!
//! An agent that may not run the package manager adds a package by such an edit.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Install;
use crate::sys::git::{Git, TreeEntry};
use crate::text::is_among;
use crate::toolchain::{LANGUAGES, Toolchain};

/// Each lock file whose manifests require something else in `to` than in `from`, with the command
/// that brings it up to date.
pub fn stale_locks(dir: &Path, from: &str, to: &str) -> Result<Vec<(PathBuf, Install)>> {
    let git = Git(dir);
    let mut stale: Vec<(PathBuf, Install)> = Vec::new();
    for change in git.changes_between(from, to)? {
        let name = change
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let is_its_manifest = |it: &&Toolchain| is_among(&name, it.manifests);
        let Some(toolchain) = LANGUAGES.into_iter().find(is_its_manifest) else {
            continue;
        };
        let required_by = |side: Option<&TreeEntry>| -> Result<String> {
            let text = match side {
                Some(entry) => git.run(&["cat-file", "blob", &entry.object])?,
                None => String::new(),
            };
            Ok((toolchain.requirements)(&name, &text))
        };
        if required_by(change.before.as_ref())? == required_by(change.after.as_ref())? {
            continue;
        }
        let top = git.top();
        let mut folders = change.path.ancestors().skip(1);
        let Some((lock, command)) = folders.find_map(|it| lock_in(&top.join(it), toolchain)) else {
            continue;
        };
        if let Some(command) = command
            && stale.iter().all(|(known, _)| *known != lock)
        {
            let dir = lock.parent().unwrap_or(&top).into();
            let command = command.into();
            stale.push((lock, Install { dir, command }));
        }
    }
    Ok(stale)
}

fn lock_in(folder: &Path, toolchain: &Toolchain) -> Option<(PathBuf, Option<&'static str>)> {
    toolchain.managers.iter().find_map(|manager| {
        let mut locks = manager.locks.split_whitespace().map(|it| folder.join(it));
        Some((locks.find(|lock| lock.is_file())?, manager.relock))
    })
}
