//! Makes the runs that the judge wants of each check, in a scratch copy that is made on first use.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Site;
use super::album::Album;
use super::replay::{Replay, Version};
use super::test_changes::TestChanges;
use crate::judge::feedback::Check;
use crate::judge::proof::Comparison;
use crate::judge::proof::experiment::Arrangement;
use crate::judge::test_files::{self, Conventions, SUPPRESSIONS, Suppression};
use crate::text::normal;

pub struct Laboratory<'a> {
    pub site: &'a Site<'a>,
    pub album: &'a Album,
    pub conventions: &'a Conventions,
    pub changes: &'a TestChanges,
    /// The files before the work, and after it.
    pub old: &'a str,
    pub new: &'a str,
    pub scratch: Option<Replay<'a>>,
}

impl<'a> Laboratory<'a> {
    /// Runs the check for as long as `next` wants another run of it.
    pub fn study(
        &mut self,
        comparison: &mut Comparison,
        next: impl Fn(&Comparison) -> Option<Arrangement>,
    ) -> Result<()> {
        while let Some(arrangement) = next(comparison) {
            let command = &comparison.now.command;
            let versions = self.versions(arrangement, command)?;
            let scratch = self.scratch()?;
            scratch.show(&versions)?;
            let check = scratch.run(command);
            if arrangement == Arrangement::OldCode {
                comparison.work.copy_is_suspect = self.names_what_the_copy_lacks(&check);
            }
            comparison.runs.insert(arrangement, check);
        }
        Ok(())
    }

    fn scratch(&mut self) -> Result<&mut Replay<'a>> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => {
                Replay::make(self.site, self.album, self.new).context("cannot make a checkout")?
            }
        };
        Ok(self.scratch.insert(scratch))
    }

    fn versions(&self, arrangement: Arrangement, command: &str) -> Result<Vec<Version>> {
        let changes = self.changes;
        // To a linter the tests are code like any other.
        let is_linter = test_files::is_linter(command);
        let old_tests = changes.old_tests.iter();
        let old_tests = old_tests.filter(|it| !is_linter || changes.own_files.contains(&it.path));
        let taken_away = |path: &PathBuf| Version {
            path: path.clone(),
            content: None,
        };
        Ok(match arrangement {
            Arrangement::OldTests => old_tests.cloned().collect(),
            Arrangement::OldCode => changes.old_code(self.album)?,
            Arrangement::OldBoth => {
                let mut versions = changes.whole_old_code(self.album)?;
                let is_code = |path: &Path| changes.changed_code().any(|it| it.path == path);
                versions.extend(old_tests.filter(|it| !is_code(&it.path)).cloned());
                versions
            }
            Arrangement::Committed => changes.ignored.iter().map(taken_away).collect(),
            Arrangement::Control => Vec::new(),
        })
    }

    /// The copy has no caches and no large files. A check that names one may have failed for that.
    fn names_what_the_copy_lacks(&self, check: &Check) -> bool {
        let (Some(scratch), Some(anatomy)) =
            (&self.scratch, self.conventions.anatomy(&check.command))
        else {
            return true;
        };
        let inside = self.album.way_to(self.site.dir);
        let words = check
            .output
            .split(|c: char| c.is_whitespace() || "'\"`:(),".contains(c));
        let printed = words.filter(|word| word.contains('/')).map(|word| {
            let in_copy = Path::new(word).strip_prefix(scratch.top());
            in_copy.map_or_else(|_| normal(&inside.join(word)), Into::into)
        });
        let mut paths = printed.chain(anatomy.named.iter().cloned());
        paths.any(|path| scratch.lacks(&path, &self.album.top))
    }

    /// Those that the work has added to its code.
    pub fn suppressions(&self) -> Result<Vec<Suppression>> {
        let search = format!("-G{SUPPRESSIONS}");
        let patch = self.album.git().run(&[
            "diff-tree",
            "-r",
            "--patch",
            "-U0",
            &search,
            self.old,
            self.new,
        ])?;
        Ok(test_files::added_suppressions(&patch))
    }
}
