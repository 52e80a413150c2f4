//! Readies the run's branch for a fix: brings it back if it is gone, and commits the person's tests.

use std::path::PathBuf;

use anyhow::Result;

use super::{Workspace, WorkspaceKind, Workspaces, listed};
use crate::evidence::{Site, persons_tests};
use crate::judge::fix::Fix;

impl Workspaces {
    /// People delete a branch once they have merged it. `last` is its last accepted commit.
    pub fn restore_branch(&self, last: Option<&str>) -> Result<()> {
        if !self.mode.own_branch() || self.branch_tip()?.is_some() {
            return Ok(());
        }
        let git = self.persons_git();
        let commit = match last {
            Some(last) if git.has_commit(last)? => last,
            _ => "HEAD",
        };
        git.run(&["branch", "--no-track", self.branch(), commit])
            .map(drop)
    }

    /// Keeps the person's tests until they are committed.
    pub fn save_tests(&self, fix: &Fix) -> Result<()> {
        if let Some(tests) = &fix.tests {
            self.persons().save("tests", &fix.id, tests)?;
        }
        Ok(())
    }

    /// Commits them apart from any agent's work, so that they are guarded like any older test.
    pub fn commit_tests(&self, site: &Site, tests: &str, message: &str) -> Result<()> {
        let main = &self.main;
        let git = main.git();
        let head = git.resolve("HEAD")?;
        let changes = persons_tests::changes_to(git, &head, tests)?;
        if changes.is_empty() {
            return Ok(());
        }
        main.refuse_other_branch()?;
        let with_tests = main.commit_of(&head, &changes)?;
        if main.kind == WorkspaceKind::InPlace {
            git.set_index(&with_tests)?;
        } else {
            main.switch_files(&head, &head, &with_tests)?;
        }
        main.commit_without_hooks(site, &["-m", message])?;
        main.update_bystanders(|bystanders| {
            for change in &changes {
                bystanders.forget(&change.path);
            }
            Ok(())
        })?;
        let files = listed(changes.iter().map(|change| &change.path));
        main.notice(format!("Committed your tests: {files}"));
        Ok(())
    }
}

impl Workspace {
    /// The files of these commits of tests that are here just as they will be committed.
    pub(super) fn files_as_in(&self, tests: &[&str]) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for tests in tests {
            for change in persons_tests::changes_to(self.git(), "HEAD", tests)? {
                if self.blob_of(&change.path)? == change.after.map(|entry| entry.object) {
                    paths.push(change.path);
                }
            }
        }
        Ok(paths)
    }
}
