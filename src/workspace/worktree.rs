//! Making, setting up and removing worktrees.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};

use super::bystanders::Author;
use super::notes::Step;
use super::{Workspace, submodule};
use crate::evidence::Site;
use crate::sys::git::Git;
use crate::sys::platform;
use crate::sys::sync::hold;

/// git fails if it lists worktrees while another git is adding one.
static WORKTREE_LIST: Mutex<()> = Mutex::new(());

impl Workspace {
    /// Whether the checkout of this worktree was completed.
    pub(super) fn is_made(&self) -> Result<bool> {
        let Ok(repository) = self.repository() else {
            return Ok(false);
        };
        // git writes the index last.
        let checked_out = repository.own.join("index").exists();
        Ok(checked_out && self.notes()?.step != Some(Step::Making))
    }

    /// `checkout` is what `git worktree add` takes besides the path.
    pub(super) fn make(&self, checkout: &[&str]) -> Result<()> {
        let never_used = self.notes()?.step == Some(Step::Making);
        if self.top.exists() && !never_used {
            self.move_unusable_to_safety()?;
        }
        self.remove()?;
        self.during(Step::Making, || {
            let mut add: Vec<OsString> = vec!["worktree".into(), "add".into(), "--quiet".into()];
            add.push(self.top.clone().into());
            add.extend(checkout.iter().map(Into::into));
            {
                let _list = hold(&WORKTREE_LIST);
                Git(&self.origin.top).run(&add)?;
            }
            self.widen_to_plan()?;
            fs::create_dir_all(&self.dir)?;
            submodule::populate(&self.top, &self.origin.top)?;
            self.carry_files()?;
            self.note_everything(Author::Setup)
        })
    }

    /// Makes a worktree in which nobody will work, so that what a kill leaves may be removed
    /// unseen.
    pub(super) fn make_disposable(&self, commit: &str) -> Result<()> {
        let note_as_unused = || self.note(|notes| notes.step = Some(Step::Making));
        note_as_unused()?;
        self.make(&["--detach", commit])?;
        note_as_unused()
    }

    pub(super) fn move_unusable_to_safety(&self) -> Result<()> {
        let whole = [PathBuf::new()];
        self.move_to_safety(&whole, "A worktree that git could no longer use")
    }

    /// Once the plan is committed, git would take it off the disk of a sparse checkout that leaves
    /// it out, and the agent would be blamed. The patterns are this worktree's own.
    fn widen_to_plan(&self) -> Result<()> {
        let git = self.git();
        let Some(plan) = &self.origin.committed_plan else {
            return Ok(());
        };
        if !git.is_enabled("core.sparseCheckout") {
            return Ok(());
        }
        let mut steps = super::names(plan);
        if git.is_enabled("core.sparseCheckoutCone") {
            // A cone is made of whole folders.
            steps.pop();
        }
        if steps.is_empty() {
            return Ok(());
        }
        let pattern = format!("/{}\n", steps.join("/"));
        let widen = ["sparse-checkout", "add", "--stdin"];
        git.feed(&widen, pattern.as_bytes()).map(drop)
    }

    /// Runs `--setup`. No work may be in the folder.
    pub(super) fn set_up(&self, site: &Site) -> Result<()> {
        let Some(command) = &site.settings.run.setup else {
            return Ok(());
        };
        fs::create_dir_all(&self.dir)?;
        let site = site.in_folder(&self.dir);
        let check = site.run_line(command);
        self.note_everything(Author::Setup)?;
        if !check.passed() {
            bail!("--setup {}: {}", check.summary(), check.last_words());
        }
        Ok(())
    }

    /// Runs `--setup`, unless it has already succeeded in this worktree.
    pub(super) fn set_up_once(&self, site: &Site) -> Result<()> {
        if site.settings.run.setup.is_none() || self.set_up_marker().exists() {
            return Ok(());
        }
        if self.notes()?.unit.is_none() {
            self.set_up(site)?;
        }
        Ok(fs::write(self.set_up_marker(), "")?)
    }

    pub(super) fn set_up_marker(&self) -> PathBuf {
        self.top.with_added_extension("ready")
    }

    /// What would be lost with this worktree.
    pub(super) fn unsaved(&self) -> Result<Vec<PathBuf>> {
        let survey = self.survey()?;
        let bystanders = self.bystanders()?;
        let mut unsaved = Vec::new();
        for found in &survey.found {
            if !found.is_built_in_submodule()
                && !bystanders.is_disposable(&self.top, found, &survey.kinds)
            {
                unsaved.push(found.path.clone());
            }
        }
        for submodule in survey.submodules {
            if self.has_own_commits(&submodule)? {
                unsaved.push(submodule);
            }
        }
        Ok(unsaved)
    }

    /// Removes the worktree, whatever is in it.
    pub(super) fn remove(&self) -> Result<()> {
        // Renamed first, so that a kill leaves no worktree that lacks half of its files.
        let doomed = self.top.with_added_extension("removed");
        remove_folder(&doomed)?;
        let _ = fs::remove_file(self.set_up_marker());
        if self.top.exists() {
            platform::rename(&self.top, &doomed)
                .with_context(|| format!("cannot remove {}", self.top.display()))?;
        }
        let mut forget: Vec<OsString> = ["worktree", "remove", "-f", "-f"].map(Into::into).into();
        forget.push(self.top.clone().into());
        {
            let _list = hold(&WORKTREE_LIST);
            // This fails if git never knew of it.
            let _ = Git(&self.origin.top).run(&forget);
        }
        self.forget_records();
        // Some tools make their caches read-only. What stays holds nothing of value.
        let _ = remove_folder(&doomed);
        Ok(())
    }

    /// The folder of a run's worktrees goes with the last of them.
    pub(super) fn remove_parent_if_empty(&self) {
        if let Some(parent) = self.top.parent() {
            let _ = fs::remove_dir(parent);
        }
    }
}

fn remove_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}
