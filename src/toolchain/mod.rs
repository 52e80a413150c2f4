//! What ralph knows of toolchains, as one table. A new toolchain is a file and a row.
//!
//! A list of names in the table is one string, with spaces between the names.

use crate::text::is_among;

mod compiled;
mod deno;
mod elixir;
mod file_kind;
mod folder;
mod go;
mod javascript;
mod jvm;
mod php;
mod python;
mod recipes;
pub mod registry;
mod ruby;
mod rust;
mod scripts;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use self::file_kind::{FileKinds, FolderKind, LARGEST_FILE};
use self::file_kind::{Sign, ToolFolder};
pub use self::folder::Folder;
pub use self::scripts::Scripts;

pub struct Toolchain {
    pub name: &'static str,
    /// The files that make a folder one of its projects.
    pub manifests: &'static str,
    /// The extensions of its source files.
    pub sources: &'static str,
    /// The last of them knows the toolchain's usual registry.
    pub managers: &'static [Manager],
    /// Its formatters, linters, type checkers and test runners.
    pub tools: &'static str,
    /// The files, from the home folder or the project's, that may name a registry or hold a login.
    pub settings: &'static str,
    folders: &'static [ToolFolder],
    /// What an install leaves among the sources, by how the names end.
    pub installed_files: &'static str,
    /// The variables that may name a dependency folder outside the project.
    pub variables: &'static str,
    /// The part of a manifest that decides what gets installed, from its name and its text.
    pub requirements: fn(&str, &str) -> String,
    pub commands: fn(&Folder) -> Option<Commands>,
}

/// A package manager.
pub struct Manager {
    pub name: &'static str,
    pub locks: &'static str,
    /// Brings the lock file up to date with the manifests, and neither installs nor upgrades.
    pub relock: Option<&'static str>,
    /// Its subcommands that download packages.
    pub installs: &'static [&'static str],
    /// Its other subcommands that concern only the project.
    pub subcommands: &'static [&'static str],
    /// What is typed before one of the toolchain's tools.
    pub launchers: &'static [&'static str],
    /// Prints the folders in which it keeps downloads, one a line. `$CACHES` is the system's
    /// folder for those. This and `registry` serve a sandbox, and so run only in a Unix shell.
    pub cache: Option<&'static str>,
    /// The variables that hold it to the first of those folders.
    pub cache_variables: &'static str,
    /// Prints the addresses from which it downloads. None if it cannot be asked.
    pub registry: Option<&'static str>,
    /// Prints the project's dependency folder, where it keeps that outside the project.
    pub environment: Option<&'static str>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Commands {
    pub tests: Vec<String>,
    pub lints: Vec<String>,
    /// Installs the dependencies where there are none.
    pub setup: Option<String>,
    /// Brings installed dependencies up to date, and writes no lock file.
    pub update: Option<String>,
    pub build: Option<String>,
}

impl Commands {
    fn testing(test: String) -> Self {
        Self {
            tests: vec![test],
            ..Self::default()
        }
    }
}

/// Their recipes are how the authors check the whole project, whatever its languages.
pub const TASK_RUNNERS: [&Toolchain; 2] = [&recipes::JUST, &recipes::MAKE];

pub const LANGUAGES: [&Toolchain; 14] = [
    &rust::RUST,
    &go::GO,
    &javascript::JAVASCRIPT,
    &deno::DENO,
    &python::PYTHON,
    &ruby::RUBY,
    &php::PHP,
    &elixir::ELIXIR,
    &jvm::MAVEN,
    &jvm::GRADLE,
    &compiled::DOTNET,
    &compiled::SWIFT,
    &compiled::CMAKE,
    &compiled::OTHERS,
];

pub fn all() -> impl Iterator<Item = &'static Toolchain> {
    LANGUAGES.into_iter().chain(TASK_RUNNERS)
}

/// The commands of those toolchains that the folder uses.
pub fn commands(toolchains: &[&Toolchain], folder: &Folder) -> Vec<Commands> {
    let of_folder = |toolchain: &&Toolchain| (toolchain.commands)(folder);
    toolchains.iter().filter_map(of_folder).collect()
}

/// Whether the file has the extension of some toolchain's sources.
pub fn is_source(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    all().any(|toolchain| is_among(&extension, toolchain.sources))
}

/// Whether it is a lock file that a package manager writes. People write pip's.
pub fn is_written_lock(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let managers = all().flat_map(|toolchain| toolchain.managers);
    let mut writers = managers.filter(|manager| manager.name != "pip");
    writers.any(|manager| is_among(&name.to_string_lossy(), manager.locks))
}

impl Toolchain {
    /// What a row has where it says nothing.
    const PLAIN: Self = Self {
        name: "",
        manifests: "",
        sources: "",
        managers: &[],
        tools: "",
        settings: "",
        folders: &[],
        installed_files: "",
        variables: "",
        requirements: |_, _| String::new(),
        commands: |_| None,
    };

    pub fn locks(&self) -> impl Iterator<Item = &'static str> + use<> {
        let managers = self.managers.iter();
        managers.flat_map(|manager| manager.locks.split_whitespace())
    }

    pub fn is_used_in(&self, folder: &Folder) -> bool {
        folder.has(self.manifests) || (self.commands)(folder).is_some()
    }

    /// Whether this is one of its manifests or lock files.
    pub fn reads(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        is_among(&name, self.manifests) || self.locks().any(|lock| name == lock)
    }

    /// Whether one of its package managers has filled this folder.
    pub fn has_installed(&self, folder: &Path) -> bool {
        let mut rows = self.folders.iter();
        rows.any(|row| row.kind == FolderKind::Dependencies && row.fits(folder))
    }
}

impl Manager {
    const fn new(name: &'static str, locks: &'static str) -> Self {
        Self {
            name,
            locks,
            relock: None,
            installs: &[],
            subcommands: &[],
            launchers: &[],
            cache: None,
            cache_variables: "",
            registry: None,
            environment: None,
        }
    }

    pub fn install_commands(&self) -> impl Iterator<Item = String> + use<> {
        let name = self.name;
        self.installs.iter().map(move |it| format!("{name} {it}"))
    }

    /// The first words of the commands by which an agent works on a project with it.
    pub fn own_commands(&self, toolchain: &Toolchain) -> Vec<String> {
        let mut commands: Vec<_> = self.install_commands().collect();
        let subcommands = self.subcommands.iter();
        commands.extend(subcommands.map(|it| format!("{} {it}", self.name)));
        for launcher in self.launchers {
            let tools = toolchain.tools.split_whitespace();
            commands.extend(tools.map(|tool| format!("{launcher}{tool}")));
        }
        commands
    }
}
