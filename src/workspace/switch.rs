//! Changes a workspace's files from one commit to another, touching only the paths that differ.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::bystanders::Author;
use super::land::Candidate;
use super::notes::{OpenStep, Switch};
use super::recase::folded;
use super::{Workspace, survey};
use crate::sys::git::{self, Change, TreeEntry};

impl Workspace {
    /// The files must be as `files_from` has them, and that commit must be saved.
    pub(super) fn switch(&self, switch: &Switch) -> Result<()> {
        let changes = self.changes_of(switch)?;
        self.clear_the_way(&changes)?;
        self.during(OpenStep::Switching(switch.clone()), || {
            self.apply(switch, &changes)
        })
    }

    /// Switches the files and leaves HEAD where it is.
    pub(super) fn switch_files(&self, head: &str, from: &str, to: &str) -> Result<()> {
        self.switch(&Switch {
            files_from: from.into(),
            files_to: to.into(),
            head_from: head.into(),
            head_to: head.into(),
        })
    }

    /// Moves both the files and HEAD from a commit's parent to the commit.
    pub(super) fn advance_to(&self, made: &Candidate) -> Result<()> {
        self.switch(&Switch {
            files_from: made.parent.clone(),
            files_to: made.commit.clone(),
            head_from: made.parent.clone(),
            head_to: made.commit.clone(),
        })
    }

    /// Completes a switch that was cut off.
    pub(super) fn finish_switch(&self, switch: &Switch) -> Result<()> {
        self.apply(switch, &self.changes_of(switch)?)
    }

    fn changes_of(&self, switch: &Switch) -> Result<Vec<Change>> {
        self.work_between(&switch.files_from, &switch.files_to)
    }

    /// Moves away what git does not know of and a new file would overwrite.
    fn clear_the_way(&self, changes: &[Change]) -> Result<()> {
        let deleted: HashSet<&Path> = changes
            .iter()
            .filter(|change| change.after.is_none())
            .map(|change| change.path.as_path())
            .collect();
        let mut in_the_way = Vec::new();
        for change in changes {
            let was_submodule = change.before.as_ref().is_some_and(TreeEntry::is_gitlink);
            let ends_submodule = was_submodule && change.gitlink().is_none();
            let holds_repository = self.top.join(&change.path).join(".git").exists();
            if holds_repository && change.gitlink().is_some() {
                continue;
            }
            if holds_repository && ends_submodule {
                in_the_way.push(change.path.clone());
            } else if change.before.is_none() || ends_submodule {
                in_the_way.extend(survey::files_below(&self.top, &change.path));
                let folders = change.path.ancestors().skip(1);
                in_the_way.extend(folders.filter(|path| self.is_file(path)).map(Into::into));
            }
        }
        in_the_way.retain(|path| !deleted.contains(path.as_path()) || !self.is_file(path));
        // Where case does not count, a file that is only renamed is found under its new name too.
        if !in_the_way.is_empty() && self.git().is_enabled("core.ignorecase")? {
            let deleted: HashSet<_> = deleted.into_iter().map(folded).collect();
            in_the_way.retain(|path| !deleted.contains(&folded(path)) || !self.is_file(path));
        }
        self.update_bystanders(|bystanders| {
            in_the_way.retain(|path| {
                let author = bystanders.find(path).map(|noted| noted.author);
                !matches!(author, Some(Author::Check | Author::Setup))
            });
            for change in changes {
                bystanders.forget(&change.path);
            }
            Ok(())
        })?;
        self.move_to_safety(&in_the_way, "In the way of a checkout")
    }

    fn is_file(&self, path: &Path) -> bool {
        fs::symlink_metadata(self.top.join(path)).is_ok_and(|about| !about.is_dir())
    }

    fn apply(&self, switch: &Switch, changes: &[Change]) -> Result<()> {
        let git = self.git();
        if switch.head_from != switch.head_to {
            git.run(&["update-ref", "-m", "ralph", "HEAD", &switch.head_to])?;
        }
        let (written, deleted): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.after.is_some());
        for change in deleted {
            self.delete(&change.path)?;
        }
        git.set_index(&switch.files_to)?;
        let paths: Vec<PathBuf> = written.iter().map(|change| change.path.clone()).collect();
        self.write_from_index(&paths)?;
        for change in written {
            if let Some(commit) = change.gitlink() {
                self.align_submodule(&change.path, commit)?;
            }
        }
        self.note(|notes| {
            if notes.unit.is_some() {
                notes.files = Some(switch.files_to.clone());
            }
        })
    }

    fn write_from_index(&self, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let git = self.git();
        let paths = git::zero_ended(paths);
        let write = ["checkout-index", "--force", "--index", "-z", "--stdin"];
        if git.feed(&write, &paths).is_ok() {
            return Ok(());
        }
        // git refuses to write a path that a sparse checkout leaves out. Such a file then stays on
        // disk: `git sparse-checkout reapply` would take the plan and ignored files away with it.
        let widen = ["update-index", "--no-skip-worktree", "-z", "--stdin"];
        git.feed(&widen, &paths)?;
        git.feed(&write, &paths).map(drop)
    }

    /// Deletes a file, and the folders that this leaves empty.
    fn delete(&self, path: &Path) -> Result<()> {
        let file = self.top.join(path);
        if self.is_file(path) {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        for folder in file.ancestors() {
            if self.dir.starts_with(folder) || (folder.exists() && fs::remove_dir(folder).is_err())
            {
                break;
            }
        }
        Ok(())
    }
}
