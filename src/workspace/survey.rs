//! Everything in a workspace that is not as HEAD has it, submodules and ignored files included.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Workspace;
use super::config::is_config;
use crate::sys::git::{Git, PathState};
use crate::toolchain::{FileKinds, FolderKind};

/// An ignored folder with more files than this is taken as a whole.
const MOST_FILES_LISTED: usize = 5000;

#[derive(Debug, Default)]
pub struct Survey {
    pub head: String,
    pub found: Vec<FoundPath>,
    /// Tracked files that git was told not to look at.
    pub hidden: Vec<PathBuf>,
    /// The submodules that are checked out, nested ones included.
    pub submodules: Vec<PathBuf>,
    pub kinds: FileKinds,
}

#[derive(Debug)]
pub struct FoundPath {
    /// From the top of the workspace.
    pub path: PathBuf,
    pub state: PathState,
    pub in_submodule: bool,
    /// Whether a package manager or a build could make it again.
    output: bool,
}

impl FoundPath {
    pub fn is_ignored(&self) -> bool {
        matches!(self.state, PathState::Ignored | PathState::IgnoredFolder)
    }

    pub fn is_untracked(&self) -> bool {
        matches!(self.state, PathState::Untracked | PathState::Repository)
    }

    pub fn is_output(&self) -> bool {
        self.output
    }

    pub fn is_built_in_submodule(&self) -> bool {
        self.in_submodule && self.output
    }
}

impl Workspace {
    pub(super) fn survey(&self) -> Result<Survey> {
        let mut survey = Survey {
            kinds: FileKinds::new(&self.top),
            ..Survey::default()
        };
        let head = survey.add_repository(&self.top, Path::new(""))?;
        survey.head = head.context("HEAD names no commit")?;
        survey.found.retain(|found| !self.is_plan(&found.path));
        if survey.found.iter().any(|found| is_config(&found.path)) {
            let bystanders = self.bystanders()?;
            survey
                .found
                .retain(|found| !bystanders.is_own_config(&found.path));
        }
        survey.hidden.retain(|path| !self.is_plan(path));
        Ok(survey)
    }
}

impl Survey {
    /// Adds the repository at `place` and its submodules. Gives its HEAD.
    fn add_repository(&mut self, top: &Path, place: &Path) -> Result<Option<String>> {
        let folder = top.join(place);
        let git = Git(&folder);
        let in_submodule = !place.as_os_str().is_empty();
        let (status, special) = std::thread::scope(|scope| {
            let status = scope.spawn(|| git.status_with_ignored());
            let special = git.list_index(
                |path| self.kinds.add_tracked(path),
                |listed| listed.hidden || listed.entry.is_gitlink(),
            );
            (status.join(), special)
        });
        let status = status.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        for (path, state) in status.paths {
            self.add(top, place, &path, state);
        }
        for listed in special? {
            let path = place.join(&listed.path);
            if listed.entry.is_gitlink() {
                self.add_submodule(top, path)?;
            } else if !in_submodule {
                self.hidden.push(path);
            }
        }
        Ok(status.head)
    }

    fn add_submodule(&mut self, top: &Path, path: PathBuf) -> Result<()> {
        if top.join(&path).join(".git").exists() {
            self.add_repository(top, &path)?;
            self.submodules.push(path);
        } else if top.join(&path).is_dir() {
            // git says nothing of files in the folder of a submodule that is not checked out.
            for file in files_below(&top.join(&path), Path::new("")) {
                self.add(top, &path, &file, PathState::Untracked);
            }
        }
        Ok(())
    }

    /// Adds a path of the repository at `place`.
    fn add(&mut self, top: &Path, place: &Path, path: &Path, state: PathState) {
        if state == PathState::Untracked {
            self.kinds.add_tracked(path.as_os_str().as_encoded_bytes());
        }
        let from_top = place.join(path);
        let kind = (state == PathState::IgnoredFolder).then(|| self.kinds.of_folder(&from_top));
        let output = match state {
            PathState::IgnoredFolder => kind.flatten().is_some(),
            PathState::Ignored | PathState::Untracked => self.kinds.is_output(&from_top),
            _ => false,
        };
        // A build's folder may also hold what somebody wrote.
        if matches!(kind, Some(None | Some(FolderKind::Product))) {
            let repository = top.join(place);
            let files = files_below(&repository, path).take(MOST_FILES_LISTED);
            let files: Vec<_> = files.collect();
            if files.len() < MOST_FILES_LISTED {
                for file in files {
                    self.add(top, place, &file, PathState::Ignored);
                }
                return;
            }
        }
        self.found.push(FoundPath {
            path: from_top,
            state,
            in_submodule: !place.as_os_str().is_empty(),
            output,
        });
    }
}

/// The files at or below a path, each from `top`.
pub fn files_below<'a>(top: &'a Path, path: &Path) -> impl Iterator<Item = PathBuf> + use<'a> {
    let entries = walkdir::WalkDir::new(top.join(path))
        .follow_root_links(false)
        .into_iter();
    entries
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(move |entry| Some(entry.path().strip_prefix(top).ok()?.into()))
}

/// Whether anything is at this path, a link that leads nowhere included.
pub fn is_present(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}
