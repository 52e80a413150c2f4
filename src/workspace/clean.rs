//! Clean checkouts: for the check that decides whether a run on its own branch is done, and for
//! measuring scores.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::bystanders::Author;
use super::{Kind, Workspace, Workspaces, submodule, survey};
use crate::evidence::Site;
use crate::evidence::file_kind;
use crate::sys::git::PathState;
use crate::sys::platform;

/// One of the two commits that a measurement compares.
#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

impl Workspaces {
    /// Runs checks in a folder with the files of a commit, what `--setup` makes, the dependency
    /// folders that the run has used, and nothing else.
    pub fn on_clean_checkout<T>(
        &self,
        site: &Site,
        commit: &str,
        run: impl FnOnce(&Site) -> T,
    ) -> Result<T> {
        let mut used = self.job_worktrees();
        used.push(self.main.clone());
        Self::in_checkout(&self.worktree_named("clean"), used, site, commit, run)
    }

    /// The same for one side of a measurement. Both sides have paths of one length, since even
    /// that can change a timing.
    pub fn on_tree_to_measure<T>(
        &self,
        site: &Site,
        side: Side,
        commit: &str,
        run: impl FnOnce(&Site) -> T,
    ) -> Result<T> {
        let mut used = vec![self.main.clone()];
        if self.mode.own_branch() {
            used.extend(self.job_worktrees());
        }
        Self::in_checkout(&self.tree_to_measure(side)?, used, site, commit, run)
    }

    /// Removes those that a killed run has left.
    pub fn clear_trees_to_measure(&self) -> Result<()> {
        for side in [Side::Old, Side::New] {
            self.tree_to_measure(side)?.remove()?;
        }
        Ok(())
    }

    fn tree_to_measure(&self, side: Side) -> Result<Workspace> {
        let origin = &self.main.origin;
        let name = match side {
            Side::Old => "measured-old",
            Side::New => "measured-new",
        };
        let top = dunce::canonicalize(&origin.stored.path)?.join(name);
        Ok(Workspace::new(Kind::Job, top, origin.clone()))
    }

    fn in_checkout<T>(
        clean: &Workspace,
        mut used: Vec<Workspace>,
        site: &Site,
        commit: &str,
        run: impl FnOnce(&Site) -> T,
    ) -> Result<T> {
        clean.make_disposable(commit)?;
        used.retain(|workspace| workspace.top != clean.top && workspace.repository().is_ok());
        for workspace in &used {
            submodule::populate(&clean.top, &workspace.top)?;
        }
        clean.set_up(site)?;
        for workspace in &used {
            clean.borrow_dependencies(workspace)?;
        }
        let result = run(&site.in_folder(&clean.dir));
        clean.remove()?;
        Ok(result)
    }
}

fn link(original: &Path, link: &Path) -> Result<()> {
    if !survey::is_present(link) && link.parent().is_some_and(Path::is_dir) {
        platform::symlink_dir(original, link)?;
    }
    Ok(())
}

impl Workspace {
    /// Links to those of another workspace's dependency folders that this one lacks.
    pub(super) fn borrow_dependencies(&self, lender: &Self) -> Result<()> {
        for folder in lender.dependency_folders()? {
            link(&lender.top.join(&folder), &self.top.join(&folder))?;
        }
        Ok(())
    }

    fn dependency_folders(&self) -> Result<Vec<PathBuf>> {
        let mut found = self.survey()?.found;
        found.retain(|found| {
            found.state == PathState::IgnoredFolder && file_kind::is_dependency_folder(&found.path)
        });
        Ok(found.into_iter().map(|found| found.path).collect())
    }

    /// Whether checks could see something here that a clean checkout of `commit` would lack. In a
    /// person's own folder that is their business.
    pub fn needs_clean_checkout(&self, commit: &str) -> Result<bool> {
        if matches!(self.kind, Kind::Folder | Kind::InPlace) {
            return Ok(false);
        }
        let bystanders = self.bystanders()?;
        let survey = self.survey()?;
        let work = self.git().changes_between(&survey.head, commit)?;
        let is_given = |path: &Path| {
            let author = bystanders.find(path).map(|noted| noted.author);
            author == Some(Author::Setup) || path.ancestors().any(file_kind::is_dependency_folder)
        };
        let is_work = |path: &Path| work.iter().any(|change| change.path == path);
        let mut paths = survey.found.iter().map(|found| &found.path);
        if paths.any(|path| !is_given(path) && !is_work(path)) {
            return Ok(true);
        }
        // What --setup made may have been built upon since, and git lists no empty folder.
        let built = survey.found.iter().any(|found| {
            found.state == PathState::IgnoredFolder && !file_kind::is_dependency_folder(&found.path)
        });
        let list = ["ls-files", "-z", "--others", "--directory"];
        let untracked = self.git().paths(&list)?;
        let is_empty = |path: &PathBuf| survey::files_below(&self.top, path).next().is_none();
        Ok(built || untracked.iter().any(is_empty))
    }
}
