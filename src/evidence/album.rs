//! Pictures of a folder's files, as git trees, for where ralph makes no commits to compare.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jiff::Timestamp;

use crate::judge::test_files::{Conventions, FileRole};
use crate::store::Loop;
use crate::sys::git::{self, Git, PathState};
use crate::toolchain::FileKinds;

/// A new file above this size is data, and is left out.
const LARGEST_FILE: u64 = 5 << 20;
const MOST_FILES: usize = 20_000;

pub struct Album {
    /// The folder that is pictured: the top of the work tree, or outside git the loop's folder.
    pub top: PathBuf,
    /// Where git is run: `top`, or outside git a repository of ralph's in the state folder.
    repository: PathBuf,
    index: PathBuf,
}

impl Album {
    pub fn open(stored: &Loop, dir: &Path) -> Result<Self> {
        let git = Git(dir);
        let is_ignored = |top: &Path| top != dir && git.run(&["check-ignore", "."]).is_ok();
        if let Some(found) = git.repository().filter(|found| !is_ignored(&found.top)) {
            return Ok(Self {
                repository: found.top.clone(),
                top: found.top,
                index: found.own.join("index"),
            });
        }
        let repository = stored.path.join("album.git");
        if !repository.join("HEAD").exists() {
            fs::create_dir_all(&repository)?;
            let git = Git(&repository);
            git.run(&["init", "--quiet", "--bare"])?;
            git.run(&["config", "core.bare", "false"])?;
            git.run(&["config".as_ref(), "core.worktree".as_ref(), dir.as_os_str()])?;
        }
        Ok(Self {
            top: dir.into(),
            index: repository.join("index"),
            repository,
        })
    }

    /// The way from the top to a folder below it.
    pub fn way_to<'a>(&self, dir: &'a Path) -> &'a Path {
        dir.strip_prefix(&self.top).unwrap_or(Path::new(""))
    }

    pub fn git(&self) -> Git<'_> {
        Git(&self.repository)
    }

    /// Whether the pictures are in the project's own repository.
    pub fn is_the_projects(&self) -> bool {
        self.repository == self.top
    }

    /// The ignored files that were made after this time, outside the folders of tools.
    pub fn ignored_since(&self, time: Timestamp) -> Result<Vec<PathBuf>> {
        let kinds = FileKinds::new(&self.top);
        let mut files = Vec::new();
        for (path, state) in self.git().status_with_ignored()?.paths {
            if state == PathState::Ignored {
                files.push(path);
            } else if state == PathState::IgnoredFolder && kinds.of_folder(&path).is_none() {
                let list = ["ls-files", "-z", "--others"];
                files.extend(self.git().paths(&git::with_paths(&list, &[&path]))?);
            }
        }
        let made = |path: &Path| -> Result<Timestamp> {
            let about = fs::symlink_metadata(self.top.join(path))?;
            Ok(about.created()?.try_into()?)
        };
        files.retain(|path| made(path).is_ok_and(|made| made > time));
        Ok(files)
    }

    /// A tree of the files as they are. Ignored ones are in it only if they bear on the tests.
    pub fn take(&self, conventions: &Conventions) -> Result<String> {
        let kinds = FileKinds::new(&self.top);
        let is_small_source = |path: &Path| {
            let about = fs::symlink_metadata(self.top.join(path));
            !kinds.is_output(path) && about.is_ok_and(|about| about.len() <= LARGEST_FILE)
        };
        let mut files = Vec::new();
        for (path, state) in self.git().status_with_ignored()?.paths {
            let wanted = match state {
                PathState::Edited | PathState::Unmerged => true,
                PathState::Untracked => is_small_source(&path),
                PathState::Ignored => {
                    matches!(conventions.role(&path), FileRole::Test | FileRole::Settings)
                        && is_small_source(&path)
                }
                PathState::Staged | PathState::Repository | PathState::IgnoredFolder => false,
            };
            if wanted {
                files.push(path);
            }
        }
        ensure!(
            files.len() <= MOST_FILES,
            "over {MOST_FILES} files are not committed"
        );
        self.git().tree_with(&self.index, &files)
    }
}
