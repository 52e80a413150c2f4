//! Adding and removing the git worktree that a checkout is.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};

use super::mirror::Mirror;
use super::{Checkout, Relocation, submodule};
use crate::error::refuse;
use crate::sys::git::Git;
use crate::sys::platform;
use crate::sys::sync::hold;

/// git fails if it lists worktrees while another git is adding one.
static WORKTREE_LIST: Mutex<()> = Mutex::new(());

impl Checkout {
    /// Adds it with no files. `revision` is what `git worktree add` takes besides the path.
    pub fn add(&self, revision: &[&str]) -> Result<()> {
        platform::create_private_dir(self.top.parent().unwrap_or(&self.top))?;
        let add = ["worktree", "add", "--quiet", "--no-checkout"];
        let mut add: Vec<OsString> = add.map(Into::into).into();
        add.push(self.top.clone().into());
        add.extend(revision.iter().map(Into::into));
        {
            let _list = hold(&WORKTREE_LIST);
            Git(&self.project).run(&add)?;
        }
        self.copy_git_crypt_keys()
    }

    /// git-crypt looks for its keys in the git folder of each work tree.
    fn copy_git_crypt_keys(&self) -> Result<()> {
        let keys_of = |top: &Path| Some(Git(top).repository()?.own.join("git-crypt"));
        let Some(keys) = keys_of(&self.project).filter(|keys| keys.is_dir()) else {
            return Ok(());
        };
        let copy = keys_of(&self.top).context("the new worktree has no git folder")?;
        platform::create_private_dir(&copy)?;
        Mirror::new(&keys, &copy, &Relocation::default(), false).run(&copy)
    }

    /// Writes the files of HEAD, as `git worktree add` would, but runs no hook.
    pub fn write_files(&self) -> Result<()> {
        let reset = ["reset", "--quiet", "--hard", "--no-recurse-submodules"];
        if let Err(error) = Git(&self.top).run(&reset) {
            refuse!(
                "git cannot write the project's files into a worktree: {error}",
                hint = "make `git worktree add` work here, or run without --worktree and --jobs"
            );
        }
        fs::create_dir_all(&self.dir)?;
        for source in [&self.project].into_iter().chain(self.present_sources()) {
            submodule::populate(&self.top, source)?;
        }
        Ok(())
    }

    /// Removes it, whatever is in it.
    pub fn remove(&self) -> Result<()> {
        // Renamed first, so that a kill leaves no worktree that lacks half of its files.
        let doomed = self.top.with_added_extension("removed");
        remove_folder(&doomed)?;
        // Formats 1 to 3 marked a finished set-up with this file.
        let _ = fs::remove_file(self.top.with_added_extension("ready"));
        self.update_record(|record| *record = super::record::CheckoutRecord::default())?;
        if self.top.exists() {
            platform::rename(&self.top, &doomed)
                .with_context(|| format!("cannot remove {}", self.top.display()))?;
        }
        let mut forget: Vec<OsString> = ["worktree", "remove", "-f", "-f"].map(Into::into).into();
        forget.push(self.top.clone().into());
        {
            let _list = hold(&WORKTREE_LIST);
            // This fails if git never knew of it.
            let _ = Git(&self.project).run(&forget);
        }
        // What stays of these holds nothing of value.
        let _ = remove_folder(&doomed);
        let _ = remove_folder(&self.own_folder());
        self.unlink_siblings();
        Ok(())
    }
}

/// Removes a folder if it is there, though some tools make theirs read-only.
pub fn remove_folder(folder: &Path) -> Result<()> {
    if folder.symlink_metadata().is_err() || fs::remove_dir_all(folder).is_ok() {
        return Ok(());
    }
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        if entry.file_type().is_dir() {
            let _ = platform::make_writable(entry.path());
        }
    }
    fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))
}
