//! What is committed when a run stops, and which of its worktrees may go.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::commit::Hooks;
use super::notes::OpenStep;
use super::{Workspace, WorkspaceKind, Workspaces};
use crate::evidence::Site;

/// What a run's worktrees may still be needed for.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    ForResume,
    /// The run is done, and only its own worktree may have the dependencies of its work.
    ForMerge,
    ForNothing,
}

impl Workspaces {
    /// Commits changes to the plan that no task's commit has taken along.
    pub fn keep_books(&self, site: &Site, message: &str) -> Result<()> {
        if self.main.notes()?.unit.is_some() {
            return Ok(());
        }
        match self.main.kind {
            WorkspaceKind::InPlace => self.main.commit_plan(site, message, Hooks::Run),
            WorkspaceKind::Branch => self.main.commit_plan(site, message, Hooks::Skip),
            WorkspaceKind::Folder | WorkspaceKind::Job => Ok(()),
        }
    }

    /// Commits unfinished work on the run's own branch, where a person will look for it.
    pub fn commit_unfinished(&self, site: &Site, message: &str) -> Result<()> {
        if self.main.kind != WorkspaceKind::Branch || self.main.unfinished_operation()?.is_some() {
            return Ok(());
        }
        let snapshot = self.main.look()?;
        if !snapshot.changes.is_empty() {
            self.main.refuse_other_branch()?;
            self.main.git().set_index(&snapshot.commit)?;
            self.main.commit_without_hooks(site, &["-m", message])?;
        }
        Ok(())
    }

    /// Removes the worktrees that hold no work, and are not needed.
    pub fn clear(&self, keep: Keep) -> Result<()> {
        if self.main.kind == WorkspaceKind::InPlace {
            self.main.restore_config()?;
            return self.main.hand_on_leftovers();
        }
        if !self.mode.own_branch() {
            return Ok(());
        }
        let done = keep != Keep::ForResume;
        let mut worktrees = self.job_worktrees();
        if done && self.main.top.exists() {
            worktrees.push(self.main.clone());
        }
        for worktree in worktrees {
            let notes = worktree.notes()?;
            if notes.kept_aside || (notes.unit.is_some() && !done) {
                continue;
            }
            let never_used = notes.step == Some(OpenStep::Making);
            if !never_used && worktree.keep_aside_if_unsaved()? {
                continue;
            }
            let serves_merge = keep == Keep::ForMerge && worktree.kind == WorkspaceKind::Branch;
            if serves_merge && worktree.checkout()?.has_things_to_pass_on()? {
                worktree.park()?;
            } else {
                worktree.remove()?;
            }
        }
        self.main.remove_parent_if_empty();
        Ok(())
    }

    /// Fails if anything would be lost with the worktrees.
    pub fn refuse_unsaved(&self) -> Result<()> {
        let unsaved = |folder: &Path| anyhow!("{} has work that is on no branch", folder.display());
        for worktree in self.all_worktrees() {
            let holders = ["for-each-ref", "--count=1", "--contains", "HEAD"];
            let is_held = worktree.notes()?.parked || !worktree.git().run(&holders)?.is_empty();
            if !is_held || !worktree.unsaved()?.is_empty() {
                return Err(unsaved(&worktree.top));
            }
        }
        if self.mode.own_branch() && self.main.origin.kept.exists() {
            return Err(unsaved(&self.main.origin.kept));
        }
        Ok(())
    }

    pub fn remove_all(&self) -> Result<()> {
        for worktree in self.all_worktrees() {
            worktree.remove()?;
            worktree.remove_parent_if_empty();
        }
        Ok(())
    }

    fn all_worktrees(&self) -> Vec<Workspace> {
        if !self.mode.own_branch() {
            return Vec::new();
        }
        let mut worktrees = self.job_worktrees();
        worktrees.push(self.main.clone());
        worktrees.retain(|worktree| worktree.top.exists());
        worktrees
    }
}

impl Workspace {
    /// Takes the run's worktree off its branch, so that the person can check that out or delete it.
    fn park(&self) -> Result<()> {
        self.note(|notes| notes.parked = true)?;
        let head = self.git().resolve("HEAD")?;
        self.git()
            .run(&["update-ref", "--no-deref", "HEAD", &head])
            .map(drop)
    }

    pub(super) fn unpark(&self) -> Result<()> {
        if self.notes()?.parked
            && let Some(branch) = &self.origin.branch
        {
            let switch = crate::sys::git::without_hooks(&["switch", "--quiet", branch]);
            self.git().run(&switch)?;
        }
        self.note(|notes| notes.parked = false)
    }
}
