//! Tells a project's tests, and what decides how they run, from its code.
//!
//! Both mistakes have a price: code that is taken for a test gives a false doubt, and a test that
//! is taken for code lets a shortcut through. Paths are from the top of the repository.

mod assertions;
mod command;
mod lexer;
mod linter;
mod manifest;
mod named;
mod names;
mod rust;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::{Glob, GlobSet, GlobSetBuilder};

use self::assertions::Language;
pub use self::linter::is_linter;
use self::manifest::ManifestFormat;
use self::named::Named;
use crate::error::refuse;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileRole {
    /// A test, or a fixture, snapshot or mock.
    Test,
    /// A file whose only job is to say how tests run.
    Settings,
    /// A file that lists dependencies or build steps, and may also say how tests run.
    Manifest,
    Code,
}

/// The texts of a changed file. A side on which it is missing is empty.
pub struct FileEdit {
    pub path: PathBuf,
    pub old: String,
    pub new: String,
}

/// What counts as a test in one loop.
pub struct Conventions {
    inside: PathBuf,
    globs: GlobSet,
    named: Named,
    runs_doctests: bool,
}

impl Conventions {
    /// `globs` and `checks` are relative to `inside`, the loop's folder.
    pub fn new(globs: &[String], checks: &[String], inside: &Path) -> Result<Self> {
        Ok(Self {
            inside: inside.into(),
            globs: glob_set(globs, inside)?,
            named: Named::by(checks, inside),
            runs_doctests: checks.iter().any(|check| check.contains("doctest")),
        })
    }

    pub fn role(&self, path: &Path) -> FileRole {
        if self.globs.is_match(path) || self.named.is_test_script(path) {
            return FileRole::Test;
        }
        // A project that lives below a folder named `tests` is not all tests.
        names::role(path.strip_prefix(&self.inside).unwrap_or(path))
    }

    /// Whether a check's command names this very file.
    pub fn is_named(&self, path: &Path) -> bool {
        self.named.contains(path)
    }

    /// The assertions inside source files that were changed, removed or commented out.
    ///
    /// An edit of a test file loses nothing, since a replay covers it, but assertions can move
    /// there.
    pub fn lost_assertions(&self, edits: &[FileEdit]) -> Vec<(PathBuf, String)> {
        let mut moves = assertions::Moves::default();
        for edit in edits {
            match Language::of(&edit.path) {
                None => {}
                Some(Language::Python) if !self.runs_doctests => {}
                Some(language) if self.role(&edit.path) == FileRole::Test => {
                    moves.add_test_file(language, edit);
                }
                Some(language) => moves.add_source(language, edit),
            }
        }
        moves.lost()
    }
}

/// Whether the text of a manifest or of a source file is worth reading.
pub fn may_hold_tests(path: &Path) -> bool {
    ManifestFormat::of(path).is_some() || Language::of(path).is_some()
}

/// The file `rest`, with its test parts as `tests` has them. `None` if those are the same.
pub fn with_tests_of(path: &Path, tests: &str, rest: &str) -> Option<String> {
    if Language::of(path) == Some(Language::Rust) {
        return rust::with_tests_of(tests, rest);
    }
    ManifestFormat::of(path)?.with_tests_of(tests, rest)
}

fn glob_set(globs: &[String], inside: &Path) -> Result<GlobSet> {
    const HINT: &str = "hint: a glob looks like 'checks/**' or '*.golden'";
    let folder = PathBuf::from(globset::escape(&slashed(inside)));
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        if glob.is_empty() {
            refuse!("--test-files is empty\n{HINT}");
        }
        let text = slashed(&named::resolve(&folder, glob));
        // Naming a folder covers all that is in it.
        for text in [format!("{text}/**"), text] {
            match Glob::new(&text) {
                Ok(built) => set.add(built),
                Err(error) => refuse!("--test-files {glob}: {}\n{HINT}", error.kind()),
            };
        }
    }
    Ok(set.build()?)
}

fn slashed(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}
