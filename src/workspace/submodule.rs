//! A home for the commits that an agent makes in submodules.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Workspace;
use super::snapshot::Snapshot;
use crate::checkout::submodule::{check_out, fetch, is_checked_out, populate};
use crate::judge::feedback::Obstacle;
use crate::sys::git::{self, Git};
use crate::text;

/// Whether a commit is known to be on a remote, from where anyone could fetch it.
fn is_published(git: Git, commit: &str) -> bool {
    let unpublished = git.run(&["rev-list", "-1", commit, "--not", "--remotes"]);
    unpublished.is_ok_and(|commits| commits.is_empty())
}

impl Workspace {
    pub(super) fn is_declared_submodule(&self, path: &Path) -> bool {
        let ask = [
            "config",
            "-z",
            "--file",
            ".gitmodules",
            "--get-regexp",
            r"\.path$",
        ];
        let declared = self.git().run(&ask).unwrap_or_default();
        let mut paths = declared
            .split('\0')
            .filter_map(|entry| entry.split_once('\n'));
        paths.any(|(_, declared)| Path::new(declared) == path)
    }

    /// Sees to it that every commit to which the work moves a submodule will outlive the workspace.
    pub(super) fn secure_submodule_commits(
        &self,
        base: &str,
        snapshot: &mut Snapshot,
    ) -> Result<()> {
        for change in self.git().changes_between(base, &snapshot.commit)? {
            let Some(commit) = change.gitlink() else {
                continue;
            };
            let folder = self.top.join(&change.path);
            let original = self.origin.top.join(&change.path);
            let present = is_checked_out(&folder) && Git(&folder).has_commit(commit)?;
            if present && is_published(Git(&folder), commit) && !is_checked_out(&original) {
                continue;
            }
            if !present || !is_checked_out(&original) {
                let unshared = snapshot.obstacles.entry(Obstacle::UnsharedCommit);
                unshared.or_default().push(change.path);
                continue;
            }
            let saved = self.save_submodule_commit(&change.path, commit)?;
            if !is_published(Git(&folder), commit) {
                self.notice(format!(
                    "The commit {} of the submodule {} is on no remote. It is saved there as \
                     {saved}; push it before any branch that needs it",
                    text::short_commit(commit),
                    change.path.display()
                ));
            }
        }
        Ok(())
    }

    /// Keeps a commit in the person's checkout of a submodule, or else in this one. Gives the ref.
    fn save_submodule_commit(&self, path: &Path, commit: &str) -> Result<String> {
        let name = format!("refs/ralph/{}/{commit}", self.origin.stored.id);
        let folder = self.top.join(path);
        let original = self.origin.top.join(path);
        if folder != original && is_checked_out(&original) {
            fetch(Git(&original), &folder, &format!("{commit}:{name}"))?;
        } else {
            Git(&folder).run(&["update-ref", &name, commit])?;
        }
        Ok(name)
    }

    /// Puts a submodule at the commit that the index now names, if it is checked out.
    pub(super) fn align_submodule(&self, path: &Path, commit: &str) -> Result<()> {
        let folder = self.top.join(path);
        if !is_checked_out(&folder) {
            return populate(&self.top, &self.origin.top);
        }
        let git = Git(&folder);
        let head = git.resolve("HEAD")?;
        if head == commit {
            return Ok(());
        }
        self.save_submodule_commit(path, &head)?;
        check_out(git, commit, &self.origin.top.join(path))
    }

    /// Puts back the tracked ones of these files in submodules, whose edits are in safety.
    pub(super) fn restore_in_submodules(
        &self,
        submodules: &[PathBuf],
        paths: &[PathBuf],
    ) -> Result<()> {
        for path in paths {
            let holds = |submodule: &&PathBuf| path != *submodule && path.starts_with(submodule);
            // The survey lists a nested submodule before the one that it is in.
            let Some(submodule) = submodules.iter().find(holds) else {
                continue;
            };
            let folder = self.top.join(submodule);
            let inner = [path.strip_prefix(submodule)?];
            let git = Git(&folder);
            git.run(&git::with_paths(&["reset", "--quiet", "HEAD"], &inner))?;
            let listed = git.run(&git::with_paths(&["ls-files", "--stage"], &inner))?;
            match listed.split(' ').collect::<Vec<_>>()[..] {
                ["160000", commit, ..] => self.align_submodule(path, commit)?,
                [_, _, ..] => drop(git.run(&git::with_paths(&["checkout", "--quiet"], &inner))?),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether this copy of a submodule has commits that would go with it.
    pub(super) fn has_own_commits(&self, submodule: &Path) -> Result<bool> {
        let folder = self.top.join(submodule);
        let original = self.origin.top.join(submodule);
        let own = ["rev-list", "--all", "HEAD", "--not", "--remotes", "--tags"];
        let commits = Git(&folder).run(&own)?;
        if commits.is_empty() {
            return Ok(false);
        }
        if !is_checked_out(&original) {
            return Ok(true);
        }
        let ask = ["cat-file", "--batch-check"];
        let answers = Git(&original).feed(&ask, (commits + "\n").as_bytes())?;
        Ok(answers.lines().any(|answer| answer.ends_with(" missing")))
    }
}
