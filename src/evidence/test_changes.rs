//! What a piece of work did to the tests, told apart from what it did to the code.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::album::Album;
use super::replay::Version;
use crate::checkout::Content;
use crate::judge::test_files::{self, Conventions, FileEdit, FileRole};
use crate::sys::git::{self, Change, Entry};
use crate::sys::platform;
use crate::text;
use crate::toolchain::FileKinds;

/// How many files a diff for a doubt covers, and how many bytes of it are kept.
const MOST_FILES_SHOWN: usize = 50;
const LONGEST_DIFF: usize = 12_000;

#[derive(Default)]
pub struct TestChanges {
    /// What gives the old tests over the new code.
    pub old_tests: Vec<Version>,
    /// What gives the new tests over the old code. Empty if no test has changed.
    pub old_code: Vec<Version>,
    /// Whether a file that decides how tests run has changed.
    pub settings_changed: bool,
    /// Assertions inside source files that were changed or removed.
    pub lost_assertions: Vec<(PathBuf, String)>,
}

impl TestChanges {
    /// `hidden` are new files that git ignores.
    pub fn sort(
        album: &Album,
        conventions: &Conventions,
        changes: &[Change],
        hidden: &[PathBuf],
    ) -> Result<Self> {
        let mut sorted = Self::default();
        let mut edits = Vec::new();
        let mut code = Vec::new();
        for change in changes {
            let entries = [&change.before, &change.after];
            if entries.into_iter().flatten().any(Entry::is_gitlink) {
                continue;
            }
            let edit = edit(album, change)?;
            match conventions.role(&change.path) {
                // A check may name a test that the work was to write.
                FileRole::Test if change.before.is_none() && conventions.is_named(&change.path) => {
                }
                role @ (FileRole::Test | FileRole::Settings) => {
                    sorted.settings_changed |= role == FileRole::Settings;
                    let old = version(album, &change.path, change.before.as_ref())?;
                    sorted.old_tests.push(old);
                }
                role @ (FileRole::Manifest | FileRole::Code) => {
                    let with_new_tests = sorted.add_mixed(change, role, edit.as_ref());
                    // New tests may need new dependencies, and must not fail for the lack of those.
                    if role == FileRole::Code {
                        code.push((change, with_new_tests));
                    }
                }
            }
            edits.extend(edit);
        }
        let kinds = FileKinds::new(&album.top);
        for path in hidden.iter().filter(|path| !kinds.is_output(path)) {
            if matches!(conventions.role(path), FileRole::Test | FileRole::Settings) {
                sorted.settings_changed = true;
                sorted.old_tests.push(version(album, path, None)?);
            }
        }
        if !sorted.old_tests.is_empty() {
            for (change, with_new_tests) in code {
                sorted.old_code.push(match with_new_tests {
                    Some(mixed) => mixed,
                    None => version(album, &change.path, change.before.as_ref())?,
                });
            }
        }
        sorted.lost_assertions = conventions.lost_assertions(&edits);
        Ok(sorted)
    }

    /// Adds a file that is not a test, and may hold tests or their settings. If those have changed,
    /// gives the old file with the new ones.
    fn add_mixed(
        &mut self,
        change: &Change,
        role: FileRole,
        edit: Option<&FileEdit>,
    ) -> Option<Version> {
        let path = &change.path;
        let FileEdit { old, new, .. } = edit?;
        let after = change.after.as_ref()?;
        let with_old_tests = test_files::with_tests_of(path, old, new)?;
        self.settings_changed |= role == FileRole::Manifest;
        self.old_tests.push(rewritten(path, with_old_tests, after));
        change.before.as_ref()?;
        let with_new_tests = test_files::with_tests_of(path, new, old)?;
        Some(rewritten(path, with_new_tests, after))
    }

    /// Whether the work did more to the tests than add files of new ones.
    pub fn alters_old_tests(&self) -> bool {
        self.settings_changed || self.old_tests.iter().any(|it| it.content.is_some())
    }

    /// The changes to the files that hold tests, or to all files if there are none.
    pub fn diff(&self, album: &Album, old: &str, new: &str) -> String {
        let replayed = self.old_tests.iter().map(|version| &version.path);
        let asserting = self.lost_assertions.iter().map(|(path, _)| path);
        let paths: Vec<_> = asserting.chain(replayed).take(MOST_FILES_SHOWN).collect();
        let words = ["diff-tree", "-r", "-M", "--patch", old, new];
        let diff = album.git().run(&git::with_paths(&words, &paths));
        text::plain(&text::head(&diff.unwrap_or_default(), LONGEST_DIFF))
    }
}

/// The texts of a file in which tests or their settings can be told from the rest.
fn edit(album: &Album, change: &Change) -> Result<Option<FileEdit>> {
    if !test_files::may_hold_tests(&change.path) {
        return Ok(None);
    }
    Ok(Some(FileEdit {
        path: change.path.clone(),
        old: text_of(album, change.before.as_ref())?,
        new: text_of(album, change.after.as_ref())?,
    }))
}

fn text_of(album: &Album, entry: Option<&Entry>) -> Result<String> {
    let Some(entry) = entry else {
        return Ok(String::new());
    };
    let bytes = album.git().bytes(&["cat-file", "blob", &entry.object])?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn rewritten(path: &Path, text: String, like: &Entry) -> Version {
    let content = Content::File {
        bytes: text.into(),
        executable: like.is_executable(),
    };
    Version {
        path: path.into(),
        content: Some(content),
    }
}

/// A file as a checkout of this entry would write it.
fn version(album: &Album, path: &Path, entry: Option<&Entry>) -> Result<Version> {
    let git = album.git();
    let content = match entry {
        None => None,
        Some(entry) if entry.is_link() => {
            let target = git.bytes(&["cat-file", "blob", &entry.object])?;
            Some(Content::Link(platform::path_from_bytes(&target)))
        }
        Some(entry) => {
            let as_path = format!("--path={}", path.display());
            Some(Content::File {
                bytes: git.bytes(&["cat-file", "--filters", &as_path, &entry.object])?,
                executable: entry.is_executable(),
            })
        }
    };
    Ok(Version {
        path: path.into(),
        content,
    })
}
