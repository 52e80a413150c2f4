//! Swaps the parts of a manifest that decide how tests run, and leaves its dependencies alone.

mod cargo;
mod package_json;
mod python;
mod recipes;
mod tables;

use std::path::Path;

use self::tables::Document;

#[derive(Clone, Copy)]
pub enum Format {
    PackageJson,
    Pyproject,
    SetupCfg,
    Cargo,
    Recipes,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.file_name()?.to_str()? {
            "package.json" => Some(Self::PackageJson),
            "pyproject.toml" => Some(Self::Pyproject),
            "setup.cfg" => Some(Self::SetupCfg),
            "Cargo.toml" => Some(Self::Cargo),
            "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" | ".justfile" => {
                Some(Self::Recipes)
            }
            _ => None,
        }
    }

    pub fn with_tests_of(self, tests: &str, rest: &str) -> Option<String> {
        match self {
            Self::PackageJson => package_json::with_tests_of(tests, rest),
            Self::Pyproject => python::with_tests_of(&Document::toml(tests), Document::toml(rest)),
            Self::SetupCfg => python::with_tests_of(&Document::ini(tests), Document::ini(rest)),
            Self::Cargo => cargo::with_tests_of(&Document::toml(tests), Document::toml(rest)),
            Self::Recipes => recipes::with_tests_of(tests, rest),
        }
    }
}
