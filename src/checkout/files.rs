//! Fills a checkout with the files of its nearest source as they are, committed or not, and tries
//! other versions of them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use super::Checkout;
use super::mirror::link_target;
use crate::sys::platform;
use crate::toolchain::{FolderKind, LARGEST_FILE};

const MOST_BYTES: u64 = 4 << 30;

#[derive(Clone)]
pub enum Content {
    File { bytes: Vec<u8>, executable: bool },
    Link(PathBuf),
}

impl Checkout {
    fn source(&self) -> &Path {
        self.sources.first().unwrap_or(&self.project)
    }

    /// `tracked` are the folders that hold work, whatever they are called. `ralphs` are folders of
    /// ralph's own, which may be inside the project.
    pub fn copy_files(&self, tracked: &HashSet<PathBuf>, ralphs: &[&Path]) -> Result<()> {
        let source = self.source();
        for (path, is_folder) in list(&self.top, tracked, &[])? {
            if !is_folder && !source.join(&path).is_file() {
                fs::remove_file(self.top.join(path))?;
            }
        }
        let mut bytes = 0;
        for (path, is_folder) in list(source, tracked, ralphs)? {
            if is_folder {
                if !self.top.join(&path).is_dir() {
                    self.put(&path, None)?;
                    fs::create_dir_all(self.top.join(path))?;
                }
                continue;
            }
            let size = fs::symlink_metadata(source.join(&path))?.len();
            if size > LARGEST_FILE {
                continue;
            }
            bytes += size;
            ensure!(
                bytes <= MOST_BYTES,
                "the project has over {} GiB",
                MOST_BYTES >> 30
            );
            self.restore(&path)?;
        }
        Ok(())
    }

    /// Makes one path as the source has it.
    pub fn restore(&self, path: &Path) -> Result<()> {
        let original = self.source().join(path);
        let content = if let Ok(target) = fs::read_link(&original) {
            Some(Content::Link(target))
        } else if let Ok(bytes) = fs::read(&original)
            && let Ok(about) = fs::metadata(&original)
        {
            let executable = platform::is_executable(&about);
            Some(Content::File { bytes, executable })
        } else {
            None
        };
        self.put(path, content.as_ref())
    }

    /// Gives a path this content. A file that has it already keeps its time.
    pub fn put(&self, path: &Path, content: Option<&Content>) -> Result<()> {
        let file = self.top.join(path);
        let mut folders = path.ancestors().skip(1);
        ensure!(
            !folders.any(|folder| self.top.join(folder).is_symlink()),
            "{} is behind a link",
            path.display()
        );
        let before = fs::symlink_metadata(&file).ok();
        if let Some(Content::File { bytes, executable }) = content
            && let Some(before) = &before
            && before.is_file()
            && platform::is_executable(before) == *executable
            && fs::read(&file)? == *bytes
        {
            return Ok(());
        }
        match &before {
            Some(before) if before.is_dir() => fs::remove_dir_all(&file)?,
            Some(_) => fs::remove_file(&file)?,
            None => {}
        }
        fs::create_dir_all(file.parent().unwrap_or(&self.top))?;
        match content {
            // git has no empty folders, so one that this file had to itself goes with it.
            None => {
                let folders = path.ancestors().skip(1).map(|it| self.top.join(it));
                for folder in folders.take_while(|it| !self.dir.starts_with(it)) {
                    let _ = fs::remove_dir(folder);
                }
            }
            Some(Content::Link(target)) => {
                let original = self.source().join(path);
                let target = link_target(&original, target, &file, &self.relocation());
                platform::symlink_like(&original, &target, &file)?;
            }
            Some(Content::File { bytes, executable }) => {
                fs::write(&file, bytes)?;
                if *executable {
                    platform::make_executable(&file)?;
                }
                // Python knows a changed file by its size and the second in which it was written.
                if let Some(earlier) = before.and_then(|before| before.modified().ok()) {
                    let later = SystemTime::now().max(earlier + Duration::from_secs(1));
                    fs::File::options()
                        .write(true)
                        .open(&file)?
                        .set_modified(later)?;
                }
            }
        }
        Ok(())
    }
}

/// What is below `root`, but for tools' folders and other repositories, and whether each is a
/// folder.
fn list(root: &Path, tracked: &HashSet<PathBuf>, ralphs: &[&Path]) -> Result<Vec<(PathBuf, bool)>> {
    let is_repository = |folder: &Path| root.join(folder).join(".git").exists();
    let is_left_out = |folder: &Path| {
        let mut above = folder.ancestors().skip(1);
        let in_submodule = above.any(|above| tracked.contains(above) && is_repository(above));
        let is_foreign = is_repository(folder) && !in_submodule;
        !tracked.contains(folder) && (is_foreign || FolderKind::of(&root.join(folder)).is_some())
    };
    let mut listed = Vec::new();
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        // What ralph cannot read, the checks could not read either.
        let Ok(entry) = entry else { continue };
        let path = entry.path().strip_prefix(root)?;
        let kind = entry.file_type();
        let is_ours = entry.file_name() == ".git" || ralphs.contains(&entry.path());
        if is_ours || (entry.path().is_dir() && is_left_out(path)) {
            if kind.is_dir() {
                entries.skip_current_dir();
            }
        } else if kind.is_dir() || kind.is_file() || kind.is_symlink() {
            listed.push((path.into(), kind.is_dir()));
        }
    }
    Ok(listed)
}
