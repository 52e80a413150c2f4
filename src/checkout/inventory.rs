//! What tools have put into a work tree, beside the files that git has.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::sys::git::Git;
use crate::toolchain::{self, FolderKind};

/// How far below a folder that git does not know a tool's folder is looked for.
const DEEPEST: usize = 3;
/// An unknown folder with more entries than this holds data, and is not looked into.
const MOST_ENTRIES: usize = 200;

/// Every path is from the top.
#[derive(Debug, Default)]
pub struct Inventory {
    pub dependencies: Vec<PathBuf>,
    pub products: Vec<PathBuf>,
    /// Ignored files that an install has left among the sources, lock files included.
    pub installed_files: Vec<PathBuf>,
    /// Other ignored files that are source by their name, which a build may have written.
    pub ignored_sources: Vec<PathBuf>,
}

impl Inventory {
    pub fn of(top: &Path) -> Result<Self> {
        let mut inventory = Self::default();
        if top.join(".git").exists() {
            inventory.add_repository(top, Path::new(""))?;
        } else {
            inventory.add_below(top, Path::new(""), DEEPEST + 1);
        }
        Ok(inventory)
    }

    fn add_repository(&mut self, top: &Path, place: &Path) -> Result<()> {
        let folder = top.join(place);
        let git = Git(&folder);
        let mut installed = Vec::new();
        for path in git.paths(&["ls-files", "-z", "--others", "--directory"])? {
            let path: PathBuf = path.components().collect();
            if folder.join(&path).is_dir() {
                self.add_folder(top, place.join(path), DEEPEST);
            } else if is_installed_file(&path) || toolchain::is_source(&path) {
                installed.push(path);
            }
        }
        if !installed.is_empty() {
            for path in git.ignored(&installed)? {
                let path = place.join(path);
                if is_installed_file(&path) {
                    self.installed_files.push(path);
                } else {
                    self.ignored_sources.push(path);
                }
            }
        }
        if folder.join(".gitmodules").exists() {
            for listed in git.list_index(|_| {}, |listed| listed.entry.is_gitlink())? {
                if folder.join(&listed.path).join(".git").exists() {
                    self.add_repository(top, &place.join(listed.path))?;
                }
            }
        }
        Ok(())
    }

    fn add_folder(&mut self, top: &Path, folder: PathBuf, depth: usize) {
        let place = top.join(&folder);
        match FolderKind::of(&place) {
            Some(FolderKind::Dependencies) => self.dependencies.push(folder),
            Some(FolderKind::Product) => self.products.push(folder),
            Some(FolderKind::Cache) => {}
            // Here a guess by the name costs a copy at most.
            None if folder.ends_with("dist") => self.products.push(folder),
            None if place.is_symlink() || place.join(".git").exists() => {}
            None => self.add_below(top, &folder, depth),
        }
    }

    fn add_below(&mut self, top: &Path, folder: &Path, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else {
            return;
        };
        let entries = fs::read_dir(top.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        for entry in entries.take(MOST_ENTRIES) {
            if entry.path().is_dir() {
                self.add_folder(top, folder.join(entry.file_name()), depth);
            }
        }
    }
}

/// Whether a checkout gets a copy of this file, if git ignores it.
pub fn is_installed_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    toolchain::all().any(|toolchain| {
        let mut endings = toolchain.installed_files.split_whitespace();
        endings.any(|end| name.ends_with(end)) || toolchain.locks().any(|lock| name == lock)
    })
}

/// Whether no commit of this work tree would take in the folder, which must exist.
pub fn is_ignored(top: &Path, folder: &Path) -> bool {
    let ask = ["check-ignore", "--quiet", "--no-index", "."];
    !top.join(".git").exists() || Git(&top.join(folder)).run(&ask).is_ok()
}
