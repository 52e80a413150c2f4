//! Keeps Python in a checkout from importing the person's files.
//!
//! An editable install names the project's folder. A copy of an environment has that put right.
//! Where the install is in the system's Python or in conda's, a module that Python loads at its
//! start does it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::{Checkout, Relocation};
use crate::sys::git::Git;

const GUARD: &str = include_str!("sitecustomize.py");

pub fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file()
}

/// Whether an environment has an editable install of something in this folder.
pub fn imports_from(environment: &Path, folder: &Path) -> bool {
    /// `lib/python3.12/site-packages/NAME.pth`.
    const DEPTH: usize = 4;
    if !is_environment(environment) {
        return false;
    }
    let mut finder = Relocation::default();
    finder.add(folder, folder);
    let mut files = WalkDir::new(environment)
        .max_depth(DEPTH)
        .into_iter()
        .flatten();
    files.any(|file| {
        let name = file.file_name().to_string_lossy();
        let is_pointer = name.contains(".pth") || name.contains("editable");
        is_pointer && fs::read(file.path()).is_ok_and(|text| finder.text(&text).is_some())
    })
}

impl Checkout {
    fn guard_folder(&self) -> PathBuf {
        self.own_folder().join("python")
    }

    /// Does nothing in a project without Python, and says whether it has any.
    pub(super) fn guard_python_imports(&self) -> Result<bool> {
        let list = [
            "ls-files",
            "--cached",
            "--others",
            "--exclude-standard",
            "*.py",
        ];
        let is_in_git = self.top.join(".git").exists();
        if is_in_git && Git(&self.top).bytes(&list)?.is_empty() {
            return Ok(false);
        }
        let mut folders = vec![&self.top, &self.project];
        folders.extend(&self.sources);
        let folders: Vec<_> = folders.iter().map(|it| it.to_string_lossy()).collect();
        let folder = self.guard_folder();
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("folders"), folders.join("\0"))?;
        fs::write(folder.join("sitecustomize.py"), GUARD)?;
        Ok(true)
    }

    /// `PYTHONPATH` with the guard in it. `path` is what it would be otherwise.
    pub(super) fn python_path(&self, path: Option<&str>) -> Option<String> {
        let guard = Some(self.guard_folder()).filter(|folder| folder.is_dir())?;
        let others = path
            .filter(|path| !path.is_empty())
            .map(std::env::split_paths);
        let entries = [guard].into_iter().chain(others.into_iter().flatten());
        std::env::join_paths(entries).ok()?.into_string().ok()
    }
}
