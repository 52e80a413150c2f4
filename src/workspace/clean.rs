//! Clean checkouts: for the check that decides whether a run on its own branch is done, and for
//! measuring scores.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::bystanders::Author;
use super::survey::FoundPath;
use super::{Workspace, WorkspaceKind, Workspaces, survey};
use crate::evidence::Site;
use crate::sys::git::PathState;
use crate::sys::platform;
use crate::toolchain::FolderKind;

/// One of the two commits that a measurement compares.
#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

impl Workspaces {
    /// Runs checks in a folder with the files of a commit, its dependencies, and nothing else.
    pub fn on_clean_checkout<T>(
        &self,
        site: &Site,
        commit: &str,
        run: impl FnOnce(&Site) -> T,
    ) -> Result<T> {
        let clean = match self.main.checkout {
            Some(_) => self.worktree_named("clean"),
            None => self.among_checkouts("clean")?,
        };
        let result = clean.once(site, commit, run);
        self.main.origin.stored.remove_checkouts_if_empty();
        result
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
        self.tree_to_measure(side)?.once(site, commit, run)
    }

    /// Removes those that a killed run has left.
    pub fn clear_trees_to_measure(&self) -> Result<()> {
        for side in [Side::Old, Side::New] {
            self.tree_to_measure(side)?.remove()?;
        }
        self.main.origin.stored.remove_checkouts_if_empty();
        Ok(())
    }

    fn tree_to_measure(&self, side: Side) -> Result<Workspace> {
        self.among_checkouts(match side {
            Side::Old => "measured-old",
            Side::New => "measured-new",
        })
    }

    /// For a run that may have no worktree of its own to put this one beside.
    fn among_checkouts(&self, name: &str) -> Result<Workspace> {
        let origin = &self.main.origin;
        let folder = origin.stored.checkouts();
        platform::create_private_dir(&folder)?;
        let top = dunce::canonicalize(folder)?.join(name);
        Ok(Workspace::new(WorkspaceKind::Job, top, origin.clone()))
    }
}

impl Workspace {
    /// Makes this worktree at a commit, runs commands in it, and removes it.
    pub(super) fn once<T>(
        &self,
        site: &Site,
        commit: &str,
        run: impl FnOnce(&Site) -> T,
    ) -> Result<T> {
        self.make_disposable(commit)?;
        let result = self.make_ready(site).map(|()| run(&self.enter(site)));
        self.remove()?;
        result
    }

    /// Whether checks could see something here that a clean checkout of `commit` would lack. In a
    /// person's own folder, ignored files are their business.
    pub fn needs_clean_checkout(&self, commit: &str) -> Result<bool> {
        match self.kind {
            WorkspaceKind::Folder => return Ok(false),
            WorkspaceKind::InPlace => return self.has_persons_edits(),
            WorkspaceKind::Branch | WorkspaceKind::Job => {}
        }
        let bystanders = self.bystanders()?;
        let survey = self.survey()?;
        let work = self.git().changes_between(&survey.head, commit)?;
        let is_installed =
            |path: &Path| survey.kinds.of_folder(path) == Some(FolderKind::Dependencies);
        let is_given = |path: &Path| {
            let author = bystanders.find(path).map(|noted| noted.author);
            author == Some(Author::Setup) || is_installed(path)
        };
        let is_work = |path: &Path| work.iter().any(|change| change.path == path);
        let mut paths = survey.found.iter().map(|found| &found.path);
        if paths.any(|path| !is_given(path) && !is_work(path)) {
            return Ok(true);
        }
        // What --setup made may have been built upon since, and git lists no empty folder.
        let is_built = |found: &FoundPath| {
            let is_a_tools = survey.kinds.of_folder(&found.path).is_some();
            (is_a_tools || found.state == PathState::IgnoredFolder) && !is_installed(&found.path)
        };
        let built = survey.found.iter().any(is_built);
        let list = ["ls-files", "-z", "--others", "--directory"];
        let untracked = self.git().paths(&list)?;
        let is_empty = |path: &PathBuf| survey::files_below(&self.top, path).next().is_none();
        Ok(built || untracked.iter().any(is_empty))
    }
}
