//! A commit of an attempt's work, and a list of what no commit can hold.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::bystanders::{Author, Bystander, Bystanders};
use super::land::Candidate;
use super::survey::{self, FoundPath, Survey};
use super::{Workspace, listed, names};
use crate::judge::Unit;
use crate::judge::feedback::{Feedback, Obstacle};
use crate::sys::git::{self, Change, PathState, TreeEntry};
use crate::text::normal;
use crate::toolchain::LARGEST_FILE;

#[derive(Debug, Default)]
pub struct Snapshot {
    /// HEAD with the changes, or HEAD itself if there are none.
    pub commit: String,
    pub head: String,
    pub(super) changes: Vec<Change>,
    /// What the commit lacks, and why.
    pub(super) obstacles: BTreeMap<Obstacle, Vec<PathBuf>>,
    /// New files that look like source, and that git ignores.
    pub ignored_source: Vec<String>,
}

impl Snapshot {
    /// The work, on the commit that it was done on.
    pub fn candidate(&self) -> Candidate {
        Candidate {
            commit: self.commit.clone(),
            parent: self.head.clone(),
        }
    }

    pub fn objections(&self) -> Vec<Feedback> {
        let objection = |(obstacle, paths): (&Obstacle, &Vec<PathBuf>)| Feedback::Uncommittable {
            obstacle: *obstacle,
            paths: names(paths.iter().take(20)),
        };
        self.obstacles.iter().map(objection).collect()
    }

    /// The paths that differ from HEAD, whether or not a commit can hold them.
    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let changed = self.changes.iter().map(|change| &change.path);
        changed.chain(self.obstacles.values().flatten())
    }

    fn obstruct(&mut self, obstacle: Obstacle, path: &Path) {
        let paths = self.obstacles.entry(obstacle).or_default();
        paths.push(path.into());
    }
}

impl Workspace {
    /// Saves the work on a unit as it stands. `base` is the commit at which that work began.
    pub fn snapshot(&self, unit: &Unit, base: &str) -> Result<Snapshot> {
        let mut snapshot = self.look()?;
        self.secure_submodule_commits(base, &mut snapshot)?;
        self.save_work(unit, &snapshot.commit)?;
        self.note(|notes| {
            notes.unit = Some(unit.label().into());
            notes.files = Some(snapshot.commit.clone());
        })?;
        Ok(snapshot)
    }

    /// A snapshot that is in no ref.
    pub(super) fn look(&self) -> Result<Snapshot> {
        let mut survey = self.survey()?;
        if self.uncover(&survey)? {
            survey = self.survey()?;
        }
        let mut snapshot = Snapshot {
            head: survey.head.clone(),
            ..Snapshot::default()
        };
        self.update_bystanders(|bystanders| {
            self.note_ignored_files(&survey, bystanders, &mut snapshot);
            self.compare_hidden_files(&survey, bystanders, &mut snapshot)?;
            snapshot.changes =
                self.changes_from(&survey.head, &survey, bystanders, &mut snapshot)?;
            for change in &snapshot.changes {
                bystanders.forget(&change.path);
            }
            Ok(())
        })?;
        if let Some(operation) = self.unfinished_operation()? {
            snapshot.obstruct(Obstacle::Unfinished, operation.as_ref());
        }
        snapshot.commit = self.commit_of(&snapshot.head, &snapshot.changes)?;
        Ok(snapshot)
    }

    pub(super) fn commit_of(&self, parent: &str, changes: &[Change]) -> Result<String> {
        if changes.is_empty() {
            return Ok(parent.into());
        }
        self.git().compose(&[parent], changes, "Unfinished work")
    }

    /// How the files differ from a commit, without the bystanders and what a commit cannot hold.
    pub(super) fn changes_from(
        &self,
        commit: &str,
        survey: &Survey,
        bystanders: &Bystanders,
        snapshot: &mut Snapshot,
    ) -> Result<Vec<Change>> {
        let stays_out = |path: &Path, tracked: bool| {
            self.is_plan(path) || bystanders.stays_out(&self.top, path, tracked, &survey.kinds)
        };
        let mut to_add = Vec::new();
        let mut exposed = Vec::new();
        for found in survey.found.iter().filter(|found| !found.is_ignored()) {
            if stays_out(&found.path, !found.is_untracked()) {
                let noted = bystanders.find(&found.path);
                if noted.is_some_and(Bystander::is_private) {
                    exposed.push(&found.path);
                }
            } else if let Some(obstacle) = self.obstacle(found) {
                snapshot.obstruct(obstacle, &found.path);
                if obstacle == Obstacle::Unfinished {
                    to_add.push(found.path.clone());
                }
            } else if !found.in_submodule
                && matches!(found.state, PathState::Edited | PathState::Untracked)
            {
                to_add.push(found.path.clone());
            }
        }
        if !exposed.is_empty() {
            self.notice(format!(
                "Ignored at the start and no longer, so left out of every commit: {}",
                listed(exposed)
            ));
        }

        let index = self.git_folder()?.join("index");
        let mut changes = Vec::new();
        // The index may also hold what an agent added to it by force.
        for change in self.git().changes_with(&index, &to_add, commit)? {
            if stays_out(&change.path, change.before.is_some()) {
                continue;
            }
            if let Some(obstacle) = self.obstacle_to_adding(&change) {
                self.unstage(&change.path)?;
                snapshot.obstruct(obstacle, &change.path);
                continue;
            }
            // A tracked file has become such a link, and must be put back if the work is given up.
            if self.links_out(&change) {
                snapshot.obstruct(Obstacle::Link, &change.path);
            }
            changes.push(change);
        }
        Ok(changes)
    }

    fn obstacle(&self, found: &FoundPath) -> Option<Obstacle> {
        if found.in_submodule {
            return (!found.is_output()).then_some(Obstacle::InSubmodule);
        }
        match found.state {
            PathState::Repository => Some(Obstacle::Repository),
            PathState::Untracked if self.is_too_large(&found.path) => Some(Obstacle::Large),
            PathState::Unmerged => Some(Obstacle::Unfinished),
            _ => None,
        }
    }

    pub(super) fn obstacle_to_adding(&self, change: &Change) -> Option<Obstacle> {
        if change.before.is_some() {
            return None;
        }
        if change.gitlink().is_some() && !self.is_declared_submodule(&change.path) {
            return Some(Obstacle::Repository);
        }
        if self.links_out(change) {
            return Some(Obstacle::Link);
        }
        self.is_too_large(&change.path).then_some(Obstacle::Large)
    }

    /// Whether a link would lead elsewhere in any other checkout. Merged, one to a folder of the
    /// person's would take that folder's place.
    fn links_out(&self, change: &Change) -> bool {
        if !self.is_worktree() || !change.after.as_ref().is_some_and(TreeEntry::is_link) {
            return false;
        }
        let link = self.top.join(&change.path);
        fs::read_link(&link).is_ok_and(|target| {
            let place = normal(&link.with_file_name("").join(&target));
            target.is_absolute() || !place.starts_with(&self.top)
        })
    }

    fn is_too_large(&self, path: &Path) -> bool {
        let size = fs::symlink_metadata(self.top.join(path)).map_or(0, |about| about.len());
        size > LARGEST_FILE && !self.is_in_lfs(path)
    }

    /// Git LFS commits only a pointer to a file.
    fn is_in_lfs(&self, path: &Path) -> bool {
        let ask = ["check-attr", "-z", "--stdin", "filter"];
        let answer = self.git().feed(&ask, &git::zero_ended([&path.to_owned()]));
        answer.is_ok_and(|answer| answer.ends_with("\0lfs\0"))
    }

    fn unstage(&self, path: &Path) -> Result<()> {
        let remove = ["update-index", "--force-remove", "-z", "--stdin"];
        let path = git::zero_ended([&path.to_owned()]);
        self.git().feed(&remove, &path).map(drop)
    }

    fn note_ignored_files(
        &self,
        survey: &Survey,
        bystanders: &mut Bystanders,
        snapshot: &mut Snapshot,
    ) {
        for found in survey.found.iter().filter(|found| found.is_ignored()) {
            bystanders.note_ignored(&self.top, found, Author::Agent);
            let author = bystanders.find(&found.path).map(|noted| noted.author);
            if author == Some(Author::Agent) && survey.kinds.looks_like_source(&found.path) {
                let name = found.path.display().to_string();
                snapshot.ignored_source.push(name);
            }
        }
    }

    /// The person hid these files from git so that their version is never committed.
    fn compare_hidden_files(
        &self,
        survey: &Survey,
        bystanders: &Bystanders,
        snapshot: &mut Snapshot,
    ) -> Result<()> {
        for path in &survey.hidden {
            if let Some(theirs) = bystanders.hidden_blob(path)
                && self.blob_of(path)?.as_deref() != Some(theirs)
            {
                snapshot.obstruct(Obstacle::Hidden, path);
            }
        }
        Ok(())
    }

    /// Makes git look at files that are there and that the person did not hide: those that an
    /// agent hid, or wrote outside a sparse checkout. Says whether there were any.
    fn uncover(&self, survey: &Survey) -> Result<bool> {
        let bystanders = self.bystanders()?;
        let covered = survey.hidden.iter().filter(|path| {
            bystanders.hidden_blob(path).is_none() && survey::is_present(&self.top.join(path))
        });
        let covered = git::zero_ended(covered);
        if covered.is_empty() {
            return Ok(false);
        }
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            let uncover = ["update-index", flag, "-z", "--stdin"];
            self.git().feed(&uncover, &covered)?;
        }
        Ok(true)
    }
}
