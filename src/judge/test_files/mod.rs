//! Tells a project's tests, and what decides how they run, from its code.
//!
//! Both mistakes have a price: code that is taken for a test gives a false doubt, and a test that
//! is taken for code lets a shortcut through. Paths are from the top of the repository.

use crate::text::slashed;

mod anatomy;
mod assertions;
mod command;
mod lexer;
mod linter;
mod manifest;
mod names;
mod rust;
mod rustdoc;
mod suppression;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::{Glob, GlobSet, GlobSetBuilder};

pub use self::anatomy::{Anatomy, NoFiles, Versions, may_hold_cases};
use self::assertions::Language;
pub use self::linter::is_linter;
use self::manifest::ManifestFormat;
pub use self::names::{has_test_name, is_javascript, role as role_by_name};
pub use self::rust::{has_tests, with_modules_of};
pub use self::suppression::{SUPPRESSIONS, Suppression, added_suppressions, suppressing_lines};
use crate::error::refuse;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileRole {
    /// A test, or a fixture, snapshot or mock.
    Test,
    /// A check's own file: its script, what it expects, or the settings of its tools.
    Settings,
    /// A file that lists dependencies or build steps, and may also say how checks run.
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
    /// By the check's command.
    anatomies: BTreeMap<String, Anatomy>,
    runs_doctests: bool,
}

impl Conventions {
    /// `globs` and `checks` are relative to `inside`, the loop's folder.
    pub fn new(
        globs: &[String],
        checks: &[String],
        inside: &Path,
        versions: &dyn Versions,
    ) -> Result<Self> {
        let read = |check: &String| (check.clone(), Anatomy::of(check, inside, versions));
        Ok(Self {
            inside: inside.into(),
            globs: glob_set(globs, inside)?,
            anatomies: checks.iter().map(read).collect(),
            runs_doctests: checks.iter().any(|check| check.contains("doctest")),
        })
    }

    pub fn role(&self, path: &Path) -> FileRole {
        if self.globs.is_match(path) {
            return FileRole::Test;
        }
        // A project that lives below a folder named `tests` is not all tests.
        let in_project = path.strip_prefix(&self.inside).unwrap_or(path);
        let by_name = names::role(in_project);
        let anatomies = || self.anatomies.values();
        let is_input = names::says(&in_project.to_string_lossy(), "prompt prompts");
        if by_name != FileRole::Manifest && !is_input && anatomies().any(|it| it.owns(path)) {
            return FileRole::Settings;
        }
        match by_name {
            FileRole::Test => FileRole::Test,
            _ if self.is_only_looked_at(path, by_name) => FileRole::Code,
            FileRole::Code if anatomy::holds_expectations(in_project) => FileRole::Settings,
            role => role,
        }
    }

    /// Whether a check looks for the file or into it, which makes it the work. If other checks run
    /// too, a manifest or a settings file may be theirs.
    fn is_only_looked_at(&self, path: &Path, by_name: FileRole) -> bool {
        let mut looking = self.anatomies.values().map(|it| it.subjects.contains(path));
        if by_name == FileRole::Code {
            return looking.any(|looks| looks);
        }
        !self.anatomies.is_empty() && looking.all(|looks| looks)
    }

    pub fn anatomy(&self, command: &str) -> Option<&Anatomy> {
        self.anatomies.get(command)
    }

    /// Whether a check's command names this very file.
    pub fn is_named(&self, path: &Path) -> bool {
        self.anatomies.values().any(|it| it.names(path))
    }

    /// Whether a check cannot do without this file of settings: its script, or pytest's fixtures.
    pub fn is_part_of_a_check(&self, path: &Path) -> bool {
        self.anatomies.values().any(|it| it.owns(path)) || path.ends_with("conftest.py")
    }

    /// The file `rest`, with its tests and its checks' recipes and settings as `tests` has them.
    /// `None` if those are the same.
    pub fn with_tests_of(&self, path: &Path, tests: &str, rest: &str) -> Option<String> {
        if is_rust(path) {
            let swapped = rust::with_tests_of(tests, rest);
            return rustdoc::with_examples_of(tests, swapped.as_deref().unwrap_or(rest))
                .or(swapped);
        }
        let recipes = self.anatomies.values().flat_map(|it| &it.recipes);
        let recipes: BTreeSet<_> = recipes.map(String::as_str).collect();
        ManifestFormat::of(path)?.with_tests_of(tests, rest, &recipes)
    }

    /// The assertions inside source files that were changed, removed or commented out, in the
    /// languages in which a replay cannot put them back.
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
    ManifestFormat::of(path).is_some() || Language::of(path).is_some() || is_rust(path)
}

pub fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

/// Whether a tool cannot run at all until it has such a file, and if so how such files' names start.
pub fn needed_settings(path: &Path) -> Option<&'static [&'static str]> {
    const KINDS: [&[&str]; 2] = [&["tsconfig."], &["eslint.config.", ".eslintrc"]];
    let name = path.file_name()?.to_str()?;
    KINDS
        .into_iter()
        .find(|starts| starts.iter().any(|it| name.starts_with(it)))
}

fn glob_set(globs: &[String], inside: &Path) -> Result<GlobSet> {
    const HINT: &str = "hint: a glob looks like 'checks/**' or '*.golden'";
    let folder = PathBuf::from(globset::escape(&slashed(inside)));
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        if glob.is_empty() {
            refuse!("--test-files is empty\n{HINT}");
        }
        let text = slashed(&anatomy::resolve(&folder, glob));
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
