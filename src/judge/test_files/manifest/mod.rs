//! Swaps the parts of a manifest that decide how checks run, and leaves its dependencies alone.

mod cargo;
mod package_json;
mod pyproject;
mod recipes;
mod setup_cfg;
mod toml;

use std::collections::BTreeSet;
use std::path::Path;

#[derive(Clone, Copy)]
pub enum ManifestFormat {
    PackageJson,
    Pyproject,
    SetupCfg,
    Cargo,
    Recipes,
}

impl ManifestFormat {
    pub fn of(path: &Path) -> Option<Self> {
        match path.file_name()?.to_str()? {
            "package.json" | "composer.json" => Some(Self::PackageJson),
            "pyproject.toml" => Some(Self::Pyproject),
            "setup.cfg" => Some(Self::SetupCfg),
            "Cargo.toml" => Some(Self::Cargo),
            "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" | ".justfile" => {
                Some(Self::Recipes)
            }
            _ => None,
        }
    }

    /// `recipes` are the scripts and targets that the checks run.
    pub fn with_tests_of(
        self,
        tests: &str,
        rest: &str,
        recipes: &BTreeSet<&str>,
    ) -> Option<String> {
        match self {
            Self::PackageJson => package_json::with_tests_of(tests, rest, recipes),
            Self::Pyproject => pyproject::with_tests_of(tests, rest),
            Self::SetupCfg => setup_cfg::with_tests_of(tests, rest),
            Self::Cargo => cargo::with_tests_of(tests, rest),
            Self::Recipes => recipes::with_tests_of(tests, rest, recipes),
        }
    }
}
