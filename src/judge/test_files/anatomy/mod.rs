//! The files that a check is made of, told apart from those that it judges.
//!
//! They are found by reading its command, and the recipes and shell scripts that this runs. Only
//! names and the shape of a command can tell, so some files stay unclear.

mod reader;
mod words;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::reader::Reader;
pub use self::words::{holds_expectations, may_hold_cases, resolve};

/// The texts of a project's files, by their paths from the top.
pub trait Versions {
    fn before(&self, path: &Path) -> Option<String>;
    fn after(&self, path: &Path) -> Option<String>;
}

/// For where only the commands themselves can be read.
pub struct NoFiles;

impl Versions for NoFiles {
    fn before(&self, _: &Path) -> Option<String> {
        None
    }

    fn after(&self, _: &Path) -> Option<String> {
        None
    }
}

#[derive(Default)]
pub struct Anatomy {
    /// Every word, as a path.
    pub named: BTreeSet<PathBuf>,
    /// How the paths of cargo's test targets end. They may be in any crate.
    cargo_targets: Vec<PathBuf>,
    /// Its scripts, the output that it expects, and folders that hold nothing else.
    own: BTreeSet<PathBuf>,
    /// What may be its own, and may be the program or the data under test.
    pub unclear: BTreeSet<PathBuf>,
    /// The files that it looks for, or looks into.
    pub subjects: BTreeSet<PathBuf>,
    /// The scripts of manifests and the targets of makefiles that it runs.
    pub recipes: BTreeSet<String>,
    /// Whether a comment in the code could silence some part of it.
    pub can_be_silenced: bool,
    /// For each of its commands that does more than prepare, what that is made of.
    steps: Vec<Step>,
}

#[derive(Default)]
struct Step {
    has_new_recipe: bool,
    /// For each script or test that it names, the files that the name may stand for.
    tests: Vec<Vec<PathBuf>>,
}

impl Anatomy {
    /// `inside` is the way from the top to the folder in which the check runs.
    pub fn of(command: &str, inside: &Path, versions: &dyn Versions) -> Self {
        Reader::new(versions).read(command, inside)
    }

    pub fn names(&self, path: &Path) -> bool {
        self.named.contains(path) || self.cargo_targets.iter().any(|end| path.ends_with(end))
    }

    pub fn owns(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.own.contains(it))
    }

    /// Whether the work, which has added these files, has made the whole check.
    pub fn is_new(&self, created: &[&Path]) -> bool {
        let is_created = |files: &Vec<PathBuf>| {
            let is_one = |path: &&Path| files.iter().any(|file| path.ends_with(file));
            created.iter().any(is_one)
        };
        let is_new = |step: &Step| {
            step.has_new_recipe || !step.tests.is_empty() && step.tests.iter().all(is_created)
        };
        !self.steps.is_empty() && self.steps.iter().all(is_new)
    }
}
