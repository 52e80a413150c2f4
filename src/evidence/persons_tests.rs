//! The tests that a person has written to show a fault in a run's work.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::album::Album;
use super::inquiry::Trees;
use crate::error::refuse;
use crate::judge::test_files::{self, Conventions, FileRole, NoFiles, Versions};
use crate::settings::Settings;
use crate::store::Loop;
use crate::sys::git::{Change, Git, TreeEntry, merge_texts, texts_clash};
use crate::text;

pub struct PersonsTests<'a> {
    pub stored: &'a Loop,
    pub settings: &'a Settings,
    /// In the person's checkout.
    pub dir: &'a Path,
    /// The commands that run the tests.
    pub commands: &'a [String],
    /// The last commit that the person's checkout shares with the run.
    pub fork: &'a str,
    /// The run's last accepted commit.
    pub landed: &'a str,
    /// An older file was not written for this, unless a command names it.
    pub since: Timestamp,
}

impl PersonsTests<'_> {
    /// A commit on no branch that adds them to the fork, committed or not. Its second parent is the
    /// person's HEAD. None if there are none.
    pub fn find(&self) -> Result<Option<String>> {
        let album = Album::open(self.stored, self.dir)?;
        let git = album.git();
        let inside = album.way_to(self.dir);
        let globs = &self.settings.proof.test_files;
        let files = album.take(&Conventions::new(globs, &[], inside, &NoFiles)?)?;
        let trees = Trees {
            git,
            old: self.fork,
            new: &files,
        };
        let conventions = Conventions::new(globs, self.commands, inside, &trees)?;
        let holdout = self.settings.run.holdout.as_slice();
        let of_holdout = Conventions::new(&[], holdout, inside, &trees)?;

        let mut changes = git.changes_between(self.fork, &files)?;
        let ignored = git.ignored(changes.iter().map(|change| &change.path))?;
        changes.retain(|Change { path, after, .. }| {
            let is_named = conventions.is_named(path);
            let is_hidden = path
                .ancestors()
                .any(|it| it != inside && of_holdout.is_named(it));
            let is_theirs = is_named || (!is_hidden && self.is_recent(&album.top.join(path)));
            is_theirs
                && !ignored.contains(path)
                && after.as_ref().is_some_and(|it| !it.is_gitlink())
        });
        let names_a_test = changes.iter().any(|it| conventions.is_named(&it.path));
        let mut tests = Vec::new();
        for change in changes {
            let path = &change.path;
            let is_other_test = names_a_test && test_files::has_test_name(path);
            match conventions.role(path) {
                FileRole::Test if is_other_test && !conventions.is_named(path) => {}
                FileRole::Test => tests.push(change),
                FileRole::Settings if conventions.is_part_of_a_check(path) => tests.push(change),
                FileRole::Code => tests.extend(inline_tests(&conventions, &trees, change)?),
                FileRole::Settings | FileRole::Manifest => {}
            }
        }
        if tests.is_empty() {
            return Ok(None);
        }
        let parents = [self.fork, &git.resolve("HEAD")?];
        let tests = git.compose(&parents, &tests, "The user's tests")?;
        self.refuse_clash(git, &tests)?;
        Ok(Some(tests))
    }

    /// A file with both versions of a test could never pass.
    fn refuse_clash(&self, git: Git, tests: &str) -> Result<()> {
        let insertions = insertions(git, self.landed, tests)?;
        if let Some(clashing) = insertions.iter().find(|it| it.clashes) {
            refuse!(
                format!(
                    "you and the run have both changed the same lines of {}",
                    clashing.change.path.display()
                ),
                hint = "put your test in a new file, or merge the run first and edit its version"
            );
        }
        Ok(())
    }

    fn is_recent(&self, file: &Path) -> bool {
        let written =
            || -> Result<Timestamp> { Ok(file.symlink_metadata()?.modified()?.try_into()?) };
        written().is_ok_and(|written| written > self.since)
    }
}

/// The change to a source file, with only what it does to the tests inside that.
fn inline_tests(
    conventions: &Conventions,
    trees: &Trees,
    change: Change,
) -> Result<Option<Change>> {
    let path = &change.path;
    if !test_files::is_rust(path) {
        return Ok(None);
    }
    let Some((old, new)) = trees.before(path).zip(trees.after(path)) else {
        return Ok(None);
    };
    let Some(with_tests) = conventions.with_tests_of(path, &new, &old) else {
        return Ok(None);
    };
    if text::squeeze(&with_tests) == text::squeeze(&new) {
        return Ok(Some(change));
    }
    let after = Some(entry_of(trees.git, &with_tests)?);
    Ok(Some(Change { after, ..change }))
}

fn entry_of(git: Git, text: &str) -> Result<TreeEntry> {
    let blob = git.store(text.as_bytes())?;
    Ok(TreeEntry::new("100644", &blob))
}

/// One of the person's files, as it goes into a commit.
struct Insertion {
    change: Change,
    clashes: bool,
}

/// The changes that put the tests of [`PersonsTests::find`] into any commit.
pub fn changes_to(git: Git, commit: &str, tests: &str) -> Result<Vec<Change>> {
    let insertions = insertions(git, commit, tests)?.into_iter();
    let changes = insertions.map(|insertion| insertion.change);
    Ok(changes.filter(|it| it.before != it.after).collect())
}

fn insertions(git: Git, commit: &str, tests: &str) -> Result<Vec<Insertion>> {
    let fork = format!("{tests}^");
    let since_fork = git.changes_between(&fork, commit)?;
    let unknown_to_person = git.changes_between(&format!("{tests}^2"), commit)?;
    let text = |entry: &TreeEntry| String::from_utf8(git.blob(&entry.object).ok()?).ok();
    let mut insertions = Vec::new();
    for mut change in git.changes_between(&fork, tests)? {
        let mut clashes = false;
        if let Some(own) = since_fork.iter().find(|it| it.path == change.path) {
            let sides = [&own.after, &change.before, &change.after];
            // The commit has another version of the file, and gains only what the person added.
            if unknown_to_person.iter().any(|it| it.path == change.path)
                && let [Some(ours), start, Some(theirs)] =
                    sides.map(|it| it.as_ref().and_then(text))
                && (start.is_some() || !is_extended_copy(&theirs, &ours))
                && let Some(merged) = merge_texts(&ours, start.as_deref().unwrap_or(""), &theirs)?
                && let Some(after) = &mut change.after
            {
                after.object = git.store(merged.as_bytes())?;
                clashes = match &start {
                    Some(start) => texts_clash(&ours, start, &theirs)?,
                    None => true,
                };
            }
            change.before.clone_from(&own.after);
        }
        insertions.push(Insertion { change, clashes });
    }
    Ok(insertions)
}

/// Whether it has all the lines of the original, in their order.
fn is_extended_copy(copy: &str, original: &str) -> bool {
    let mut lines = copy.lines();
    original.lines().all(|line| lines.any(|it| it == line))
}
