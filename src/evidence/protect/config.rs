//! The project's `ralph.toml` is always protected, and so is its absence: the next loop would
//! trust whatever an agent wrote there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::sparse::Sparse;
use super::{fingerprint, key};
use crate::settings::config::{FILE_NAME, way_back};
use crate::sys::git::{self, Git};

/// Adds the file of the project that `dir` is in.
pub fn add(protected: &mut BTreeMap<String, u64>, dir: &Path) -> Result<()> {
    let name = way_to_root(dir).join(FILE_NAME);
    let found = fingerprint::of(&dir.join(&name), &mut Sparse::default())
        .with_context(|| format!("cannot read {}", name.display()))?;
    protected.insert(key::of(&name), found.unwrap_or(fingerprint::NO_FILE));
    Ok(())
}

/// An uncommitted file stays behind when a session moves into a worktree, and is watched there.
pub fn leave_behind(protected: &mut BTreeMap<String, u64>, dir: &Path) {
    let root = Git(dir).top();
    if is_uncommitted(&root)
        && let Some(was) = protected.remove(&key::of(&way_to_root(dir).join(FILE_NAME)))
    {
        protected.insert(key::of(&root.join(FILE_NAME)), was);
    }
}

/// Whether the file is there, and is new, edited or ignored.
pub fn is_uncommitted(root: &Path) -> bool {
    let status = [
        "status",
        "--porcelain",
        "--ignored",
        "--untracked-files=all",
    ];
    let ask = || Git(root).run(&git::with_paths(&status, &[FILE_NAME]));
    root.join(FILE_NAME).exists() && ask().is_ok_and(|listed| !listed.is_empty())
}

fn way_to_root(dir: &Path) -> PathBuf {
    let inside = dir.strip_prefix(Git(dir).top()).unwrap_or(Path::new(""));
    way_back(inside)
}
