//! Making, setting up and removing worktrees.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::Workspace;
use super::bystanders::Author;
use super::notes::OpenStep;
use crate::error::Problem;
use crate::evidence::{Readiness, Site};
use crate::judge::feedback::Check;
use crate::sys::git::Git;

impl Workspace {
    /// Whether the checkout of this worktree was completed.
    pub(super) fn is_made(&self) -> Result<bool> {
        let Ok(repository) = self.repository() else {
            return Ok(false);
        };
        // git writes the index last.
        let checked_out = repository.own.join("index").exists();
        Ok(checked_out && self.notes()?.step != Some(OpenStep::Making))
    }

    /// `revision` is what `git worktree add` takes besides the path.
    pub(super) fn make(&self, revision: &[&str]) -> Result<()> {
        let never_used = self.notes()?.step == Some(OpenStep::Making);
        if self.top.exists() && !never_used {
            self.move_unusable_to_safety()?;
        }
        self.remove()?;
        self.during(OpenStep::Making, || {
            self.checkout()?.add(revision)?;
            self.checkout()?.write_files()?;
            self.widen_to_plan()?;
            fs::create_dir_all(&self.dir)?;
            self.carry_files()?;
            self.note_everything(Author::Setup)
        })
    }

    /// Makes a worktree in which nobody will work, so that what a kill leaves may be removed
    /// unseen.
    pub(super) fn make_disposable(&self, commit: &str) -> Result<()> {
        let note_as_unused = || self.note(|notes| notes.step = Some(OpenStep::Making));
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
        if !git.is_enabled("core.sparseCheckout")? {
            return Ok(());
        }
        let mut steps = super::names(plan);
        if git.is_enabled("core.sparseCheckoutCone")? {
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

    /// Gives a worktree its dependencies, or brings them up to date.
    pub(super) fn make_ready(&self, site: &Site) -> Result<()> {
        let site = self.enter(site);
        if site.is_ready()? {
            return Ok(());
        }
        let has_work = self.notes()?.unit.is_some();
        let readiness = if has_work {
            self.examine_as_it_is(|| site.make_ready())?.0
        } else {
            let readiness = site.make_ready();
            self.note_everything(Author::Setup)?;
            readiness
        };
        match readiness? {
            // The failure may be the work's, and then its next judgement says so.
            Readiness::Failed(_) if has_work && self.has_changed_requirements()? => Ok(()),
            Readiness::Failed(check) => Err(setup_failure(&site, &check)),
            Readiness::MadeReady(Some(hook)) => {
                let words = hook.last_words();
                self.notice(format!(
                    "The post-checkout hook failed in a new worktree: {words}"
                ));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Whether the run, with the work in hand, has changed a manifest or a lock file.
    fn has_changed_requirements(&self) -> Result<bool> {
        let theirs = Git(&self.origin.top).resolve("HEAD")?;
        let fork = self
            .git()
            .run(&["merge-base", "HEAD", &theirs])
            .unwrap_or(theirs);
        self.checkout()?
            .requirements_differ(&fork, &self.look()?.commit)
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
        self.checkout()?.remove()?;
        self.forget_records();
        Ok(())
    }

    /// The folder of a run's worktrees goes with the last of them.
    pub(super) fn remove_parent_if_empty(&self) {
        if let Some(parent) = self.top.parent() {
            self.origin.stored.remove_checkouts_if_empty();
            let _ = fs::remove_dir(parent);
        }
    }
}

/// The error for a set-up or an install that failed through no fault of any task.
pub fn setup_failure(site: &Site, check: &Check) -> anyhow::Error {
    let failure = format!("{}: {}", check.summary(), check.last_words());
    match site.settings.run.setup {
        Some(_) => Problem::mistake(format!("--setup {failure}"))
            .with_hint("mend the set-up. Without one, a worktree gets a copy of your dependencies"),
        None => Problem::mistake(format!("the lock files have changed, and {failure}"))
            .with_hint("make that command work, or give one that does with --setup"),
    }
    .into()
}
