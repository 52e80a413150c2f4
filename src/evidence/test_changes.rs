//! What a piece of work did to the tests, told apart from what it did to the code.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::album::Album;
use super::replay::Version;
use crate::checkout::Content;
use crate::judge::test_files::{self, Conventions, FileEdit, FileRole};
use crate::sys::git::{self, Change, TreeEntry};
use crate::sys::platform;
use crate::text;
use crate::text::is_among;
use crate::toolchain::FileKinds;

/// How many files a diff for a doubt covers, and how many bytes of it are kept.
const MOST_FILES_SHOWN: usize = 50;
const LONGEST_DIFF: usize = 12_000;
/// The extensions of what an agent leaves behind as it works.
const SCRAPS: &str = "log pid tmp bak orig swp";

#[derive(Default)]
pub struct TestChanges {
    /// What gives the old tests over the new code, with the checks' own files as they were.
    pub old_tests: Vec<Version>,
    /// The paths of those that are no tests: scripts, recipes, settings and expected output.
    pub own_files: Vec<PathBuf>,
    /// The files that the work has added.
    pub created: Vec<PathBuf>,
    /// Those of them that are tests or a check's own, and that a replay keeps.
    pub new_checks: Vec<PathBuf>,
    /// The changes to code, each with its old text around the new tests if it holds such.
    code: Vec<(Change, Option<String>)>,
    /// The new files of the agent's that git ignores, and that a check might read.
    pub ignored: Vec<PathBuf>,
    /// Assertions inside source files that were changed or removed.
    pub lost_assertions: Vec<(PathBuf, String)>,
}

impl TestChanges {
    /// `hidden` are new files that git ignores. `had` says whether any file from before the work
    /// has a name that starts in one of some ways.
    pub fn sort(
        album: &Album,
        conventions: &Conventions,
        changes: &[Change],
        hidden: &[PathBuf],
        had: &dyn Fn(&[&str]) -> bool,
    ) -> Result<Self> {
        let mut sorted = Self::default();
        let mut edits = Vec::new();
        for change in changes {
            let entries = [&change.before, &change.after];
            if entries.into_iter().flatten().any(TreeEntry::is_gitlink) {
                continue;
            }
            let path = &change.path;
            let is_created = change.before.is_none();
            if is_created {
                sorted.created.push(path.clone());
            }
            let edit = edit(album, change)?;
            // A check may name a test that the work was to write, or need settings to run at all.
            let is_awaited = || {
                conventions.is_named(path)
                    || test_files::needed_settings(path).is_some_and(|it| !had(it))
            };
            match conventions.role(path) {
                FileRole::Test | FileRole::Settings if is_created && is_awaited() => {
                    sorted.new_checks.push(path.clone());
                }
                role @ (FileRole::Test | FileRole::Settings) => {
                    sorted.put_back(version(album, path, change.before.as_ref())?, role);
                }
                role => sorted.add_mixed(conventions, change, role, edit.as_ref()),
            }
            edits.extend(edit);
        }
        sorted.keep_tests_of_new_modules(conventions, &edits);
        let kinds = FileKinds::new(&album.top);
        for path in hidden.iter().filter(|path| !kinds.is_output(path)) {
            let extension = path.extension().unwrap_or_default().to_string_lossy();
            if matches!(conventions.role(path), FileRole::Test | FileRole::Settings) {
                sorted.put_back(version(album, path, None)?, FileRole::Settings);
            }
            if !is_among(&extension, SCRAPS) {
                sorted.ignored.push(path.clone());
            }
        }
        sorted.lost_assertions = conventions.lost_assertions(&edits);
        Ok(sorted)
    }

    fn put_back(&mut self, old: Version, role: FileRole) {
        if matches!(role, FileRole::Settings | FileRole::Manifest) {
            self.own_files.push(old.path.clone());
        }
        self.old_tests.push(old);
    }

    /// Adds a file that is not a test, and may hold tests or their settings.
    fn add_mixed(
        &mut self,
        conventions: &Conventions,
        change: &Change,
        role: FileRole,
        edit: Option<&FileEdit>,
    ) {
        let path = &change.path;
        let mut with_new_tests = None;
        if let Some((FileEdit { old, new, .. }, after)) = edit.zip(change.after.as_ref())
            && let Some(with_old_tests) = conventions.with_tests_of(path, old, new)
        {
            let only_tests_changed = text::squeeze(&with_old_tests) == text::squeeze(old);
            self.put_back(rewritten(path, with_old_tests, after), role);
            if only_tests_changed {
                return;
            }
            with_new_tests = conventions
                .with_tests_of(path, new, old)
                .filter(|_| change.before.is_some());
        }
        // An experiment keeps the dependencies, and so the manifests.
        if role == FileRole::Code {
            self.code.push((change.clone(), with_new_tests));
        }
    }

    /// A new Rust module has its tests inside it. So without its code it stays, and stays declared.
    fn keep_tests_of_new_modules(&mut self, conventions: &Conventions, edits: &[FileEdit]) {
        let edits: Vec<_> = edits
            .iter()
            .filter(|it| test_files::is_rust(&it.path))
            .collect();
        let created = || edits.iter().filter(|it| self.created.contains(&it.path));
        if !created().any(|it| {
            conventions.role(&it.path) == FileRole::Code && test_files::has_tests(&it.new)
        }) {
            return;
        }
        let is_new_module = |name: &str| {
            let files = [format!("{name}.rs"), format!("{name}/mod.rs")];
            created().any(|it| files.iter().any(|file| it.path.ends_with(file)))
        };
        for (change, text) in self.code.iter_mut().filter(|(it, _)| it.after.is_some()) {
            if let Some(FileEdit { path, old, new }) =
                edits.iter().find(|it| it.path == change.path)
            {
                let with_new_tests = conventions.with_tests_of(path, new, old);
                let rest = with_new_tests.as_deref().unwrap_or(old);
                *text = Some(test_files::with_modules_of(new, rest, &is_new_module));
            }
        }
    }

    pub fn changed_code(&self) -> impl Iterator<Item = &Change> {
        self.code.iter().map(|(change, _)| change)
    }

    /// What gives the new tests over the old code.
    pub fn old_code(&self, album: &Album) -> Result<Vec<Version>> {
        let old = |(change, text): &(Change, Option<String>)| match text
            .clone()
            .zip(change.after.as_ref())
        {
            Some((text, after)) => Ok(rewritten(&change.path, text, after)),
            None => version(album, &change.path, change.before.as_ref()),
        };
        self.code.iter().map(old).collect()
    }

    /// What gives the old code with no new tests in it.
    pub fn whole_old_code(&self, album: &Album) -> Result<Vec<Version>> {
        let old = |change: &Change| version(album, &change.path, change.before.as_ref());
        self.changed_code().map(old).collect()
    }

    /// Whether the work did more to the tests than add files of new ones.
    pub fn alters_old_tests(&self) -> bool {
        !self.own_files.is_empty() || self.old_tests.iter().any(|it| it.content.is_some())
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

/// What gives the files from before the work. `hidden` are new files that git ignores.
pub fn undoing(album: &Album, changes: &[Change], hidden: &[PathBuf]) -> Result<Vec<Version>> {
    let mut versions = Vec::new();
    for change in changes {
        let entries = [&change.before, &change.after];
        ensure!(
            !entries.into_iter().flatten().any(TreeEntry::is_gitlink),
            "a submodule was moved"
        );
        versions.push(version(album, &change.path, change.before.as_ref())?);
    }
    for path in hidden {
        versions.push(version(album, path, None)?);
    }
    Ok(versions)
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

fn text_of(album: &Album, entry: Option<&TreeEntry>) -> Result<String> {
    let Some(entry) = entry else {
        return Ok(String::new());
    };
    let bytes = album.git().blob(&entry.object)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn rewritten(path: &Path, text: String, like: &TreeEntry) -> Version {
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
fn version(album: &Album, path: &Path, entry: Option<&TreeEntry>) -> Result<Version> {
    let git = album.git();
    let content = match entry {
        None => None,
        Some(entry) if entry.is_link() => {
            let target = git.blob(&entry.object)?;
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
