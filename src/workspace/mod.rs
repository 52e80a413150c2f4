//! Where work happens, and how it gets from a folder onto a branch without anything being lost.
//!
//! An attempt takes a workspace through these steps:
//!
//! 1. [`Workspaces::prepare`] gives it one, at the tip of the run's branch.
//! 2. [`Workspace::lend`] runs the agent, and puts HEAD back where it belongs.
//! 3. [`Workspace::snapshot`] makes a commit of the agent's work, and of nothing else.
//! 4. [`Workspaces::stage`] makes the candidate: that work on the tip, with the plan ticked.
//! 5. [`Workspace::examine`] runs checks on the candidate, and undoes what they change.
//! 6. [`Workspace::commit`] and [`Workspaces::land`] put it on the branch.
//!
//! Work that is given up goes to [`Workspaces::set_aside`]. Each step can be repeated after a kill.

mod bring_in;
mod bystanders;
mod carry;
mod clean;
mod closing;
mod commit;
mod config;
mod examine;
mod fixing;
mod history;
mod hook_runs;
mod land;
mod merge;
mod notes;
mod ownership;
mod persons_refs;
mod pool;
mod recase;
mod recover;
mod saving;
mod search;
mod set_aside;
mod snapshot;
mod submodule;
mod survey;
mod switch;
mod track;
mod worktree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

pub use self::clean::Side;
pub use self::closing::Keep;
pub use self::commit::Committed;
pub use self::history::{diffstat, has_unmerged_branch, is_merged, is_squashed, tip_of};
pub use self::land::{Candidate, Staged};
pub use self::merge::{Joined, Sides};
pub use self::pool::Workspaces;
pub use self::search::Search;
pub use self::snapshot::Snapshot;
pub use self::worktree::setup_failure;
use crate::checkout::Checkout;
use crate::evidence::Site;
use crate::store::Loop;
use crate::sys::git::{Change, Git, Repository};
use crate::text::normal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkspaceKind {
    /// A folder in which ralph commits and removes nothing. It needs no git.
    Folder,
    /// The person's own checkout, on their branch.
    InPlace,
    /// The run's worktree, on the run's own branch.
    Branch,
    /// A worktree on no branch, for one job or one check.
    Job,
}

/// Tells the person something, at the time and in the report.
pub type Notifier = Box<dyn Fn(String) + Send + Sync>;

/// What the workspaces of a run have in common.
struct Origin {
    stored: Loop,
    /// The top of the person's checkout.
    top: PathBuf,
    /// The top of the run's own worktree, if it has one.
    worktree: Option<PathBuf>,
    /// The way from a top to the folder in which the run was started.
    inside: PathBuf,
    /// The branch on which the run commits. None on a detached HEAD.
    branch: Option<String>,
    /// The plan, from the run's folder unless it is outside the repository.
    plan: Option<PathBuf>,
    /// The plan from the top, if it goes into commits.
    committed_plan: Option<PathBuf>,
    /// Files of the person's that git does not have, and that every worktree gets a copy of.
    carried: Vec<PathBuf>,
    /// Tracked files that the person has edited. An agent gets to read the edits; no check does.
    edited: Vec<PathBuf>,
    /// Where things that git cannot hold are moved to.
    kept: PathBuf,
    notify: Notifier,
}

#[derive(Clone)]
pub struct Workspace {
    pub kind: WorkspaceKind,
    /// Where agents and checks run.
    pub dir: PathBuf,
    top: PathBuf,
    /// None in the person's own folder.
    checkout: Option<Checkout>,
    origin: Arc<Origin>,
}

impl Workspace {
    fn new(kind: WorkspaceKind, top: PathBuf, origin: Arc<Origin>) -> Self {
        let dir = top.join(&origin.inside).components().collect();
        let runs = origin.worktree.iter().filter(|runs| **runs != top);
        let sources = runs.chain([&origin.top]).cloned().collect();
        let checkout = matches!(kind, WorkspaceKind::Branch | WorkspaceKind::Job)
            .then(|| Checkout::new(top.clone(), &origin.inside, &origin.top, sources));
        Self {
            kind,
            dir,
            top,
            checkout,
            origin,
        }
    }

    /// The same site, in this workspace.
    pub fn enter<'a>(&'a self, site: &Site<'a>) -> Site<'a> {
        Site {
            dir: &self.dir,
            checkout: self.checkout.as_ref(),
            ..*site
        }
    }

    fn checkout(&self) -> Result<&Checkout> {
        self.checkout
            .as_ref()
            .context("the person's folder is no worktree of ralph's")
    }

    /// This workspace's copy of the plan.
    pub fn plan(&self) -> Option<PathBuf> {
        Some(self.dir.join(self.origin.plan.as_ref()?))
    }

    /// None in a folder that ralph does not commit in.
    pub fn head(&self) -> Result<Option<String>> {
        if self.kind == WorkspaceKind::Folder {
            return Ok(None);
        }
        self.git().resolve("HEAD").map(Some)
    }

    fn git(&self) -> Git<'_> {
        Git(&self.top)
    }

    fn repository(&self) -> Result<Repository> {
        // Without its own `.git`, a folder would pass for a part of any repository above it.
        let repository = self.git().repository();
        repository
            .filter(|repository| repository.top == self.top)
            .with_context(|| format!("{} is no longer a git work tree", self.top.display()))
    }

    /// The git folder of this work tree alone. It is needed at every step, so git is not asked
    /// where the layout is one of the two usual ones.
    fn git_folder(&self) -> Result<PathBuf> {
        let dot_git = self.top.join(".git");
        let pointer = std::fs::read_to_string(&dot_git).unwrap_or_default();
        let folder = match pointer.strip_prefix("gitdir: ") {
            Some(path) => self.top.join(path.trim_end()),
            None => dot_git,
        };
        if folder.join("HEAD").is_file() {
            return Ok(folder);
        }
        Ok(self.repository()?.own)
    }

    fn is_worktree(&self) -> bool {
        self.checkout.is_some()
    }

    /// The plan is ralph's to write, so it is never a part of anyone's work.
    fn is_plan(&self, path: &Path) -> bool {
        let Some(plan) = &self.origin.plan else {
            return false;
        };
        path.file_name() == plan.file_name() && self.top.join(path) == normal(&self.dir.join(plan))
    }

    /// The changes from one commit to another, but for those to the plan.
    fn work_between(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let mut changes = self.git().changes_between(from, to)?;
        changes.retain(|change| !self.is_plan(&change.path));
        Ok(changes)
    }

    pub fn notice(&self, text: String) {
        (self.origin.notify)(text);
    }
}

/// The folder in another worktree that corresponds to `dir`.
pub fn twin(dir: &Path, worktree: &Path) -> Result<PathBuf> {
    let repository = Git(dir)
        .repository()
        .with_context(|| format!("{} is not in a git repository", dir.display()))?;
    let twin = worktree.join(dir.strip_prefix(&repository.top)?);
    Ok(twin.components().collect())
}

/// Whether git ignores any of these paths.
fn is_ignored<'a>(git: Git, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<bool> {
    Ok(!git.ignored(paths)?.is_empty())
}

fn names<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Vec<String> {
    let name = |path: P| path.as_ref().display().to_string();
    paths.into_iter().map(name).collect()
}

/// A few paths, for a sentence.
fn listed<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> String {
    crate::text::some_of(&names(paths), 5)
}
