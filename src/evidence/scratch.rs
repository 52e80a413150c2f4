//! A copy of the project in the state folder, in which other versions of files can be tried.
//!
//! Nothing in it is a link to a folder of the person's. It is kept from one use to the next for the
//! sake of its build folders.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::album::Album;
use super::{Site, file_kind};
use crate::judge::feedback::Check;
use crate::store::Loop;
use crate::sys::git::Git;
use crate::sys::platform;
use crate::sys::process::Program;

const FOLDER: &str = "scratch";
const MOST_BYTES: u64 = 4 << 30;

/// Another version of a file. Without content, the file is taken away.
pub struct Version {
    pub path: PathBuf,
    pub content: Option<Content>,
}

pub enum Content {
    File { bytes: Vec<u8>, executable: bool },
    Link(PathBuf),
}

pub struct Scratch<'a> {
    site: &'a Site<'a>,
    source: &'a Path,
    top: PathBuf,
    /// The folders that hold work, whatever they are called.
    tracked: HashSet<PathBuf>,
    /// The paths at which the copy differs from the project.
    replaced: Vec<PathBuf>,
}

/// Removes a loop's scratch copies.
pub fn clear(stored: &Loop) {
    let _ = fs::remove_dir_all(stored.path.join(FOLDER));
}

impl<'a> Scratch<'a> {
    /// `files` is a tree or commit of the project as it is now.
    pub fn make(site: &'a Site<'a>, album: &'a Album, files: &str) -> Result<Self> {
        let job = site.job.map_or(0, |(job, _)| job);
        // Under its own name, which some tools take for the project's.
        let name = album.top.file_name().unwrap_or("project".as_ref());
        let copies = site.stored.path.join(FOLDER);
        let top = copies.join(job.to_string()).join(name);
        let folders = [
            "ls-tree",
            "-r",
            "-d",
            "-z",
            "--name-only",
            "--full-tree",
            files,
        ];
        let scratch = Self {
            site,
            source: &album.top,
            tracked: album.git().paths(&folders)?.into_iter().collect(),
            top,
            replaced: Vec::new(),
        };
        fs::create_dir_all(&scratch.top)?;
        scratch.add_repository(album, files)?;
        scratch.remove_extras()?;
        scratch.copy_project()?;
        Ok(scratch)
    }

    /// Tests may ask git things, and must not reach a repository above the state folder.
    fn add_repository(&self, album: &Album, files: &str) -> Result<()> {
        if !album.is_the_projects() {
            return Ok(());
        }
        let git = Git(&self.top);
        if !self.top.join(".git").exists() {
            let clone = ["clone", "--quiet", "--shared", "--no-checkout", "--"].map(Path::new);
            git.run(&[&clone[..], &[self.source, Path::new(".")]].concat())?;
            git.run(&["config", "remote.origin.pushurl", "nowhere"])?;
        }
        git.run(&["read-tree", files]).map(drop)
    }

    /// Whether a folder is one that tools fill, or that belongs to another repository.
    fn is_left_out(&self, folder: &Path) -> bool {
        let name = Path::new(folder.file_name().unwrap_or_default());
        let foreign = self.source.join(folder).join(".git").exists();
        let in_submodule = |folder: &Path| {
            let mut above = folder.ancestors().skip(1);
            above.any(|above| {
                self.tracked.contains(above) && self.source.join(above).join(".git").exists()
            })
        };
        !self.tracked.contains(folder)
            && (file_kind::is_output_folder(name) || (foreign && !in_submodule(folder)))
    }

    fn holds_dependencies(&self, folder: &Path) -> bool {
        let is_venv = self.source.join(folder).join("pyvenv.cfg").exists();
        !self.tracked.contains(folder) && (is_venv || file_kind::is_dependency_folder(folder))
    }

    /// The files below `root` that are copied, and the folders of dependencies, each from `root`.
    /// Listing the project also makes its folders in the copy, so that empty ones are there too.
    fn list(&self, root: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let mut files = Vec::new();
        let mut dependencies = Vec::new();
        let mut entries = WalkDir::new(root).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            // What ralph cannot read, the checks could not read either.
            let Ok(entry) = entry else { continue };
            let path = entry.path().strip_prefix(root)?;
            let is_ours = entry.file_name() == ".git" || entry.path() == self.site.stored.path;
            if !entry.file_type().is_dir() {
                if !is_ours && (entry.file_type().is_file() || entry.path_is_symlink()) {
                    files.push(path.into());
                }
            } else if !is_ours && self.holds_dependencies(path) {
                dependencies.push(path.into());
                entries.skip_current_dir();
            } else if is_ours || self.is_left_out(path) {
                entries.skip_current_dir();
            } else if root == self.source {
                fs::create_dir_all(self.top.join(path))?;
            }
        }
        Ok((files, dependencies))
    }

    fn remove_extras(&self) -> Result<()> {
        let (files, dependencies) = self.list(&self.top)?;
        for file in files {
            if !self.source.join(&file).is_file() {
                fs::remove_file(self.top.join(file))?;
            }
        }
        for folder in dependencies {
            fs::remove_dir_all(self.top.join(folder))?;
        }
        Ok(())
    }

    fn copy_project(&self) -> Result<()> {
        let (files, dependencies) = self.list(self.source)?;
        let mut bytes = 0;
        for file in &files {
            let size = fs::symlink_metadata(self.source.join(file))?.len();
            if size > file_kind::LARGEST_FILE {
                continue;
            }
            bytes += size;
            ensure!(
                bytes <= MOST_BYTES,
                "the project has over {} GiB",
                MOST_BYTES >> 30
            );
            self.restore(file)?;
        }
        for folder in dependencies {
            let copied = self.copy_dependencies(&folder);
            copied.with_context(|| format!("cannot copy {}", folder.display()))?;
        }
        Ok(())
    }

    /// By hard links where possible. Package managers replace files rather than write into them, so
    /// what they do here stays here.
    fn copy_dependencies(&self, folder: &Path) -> Result<()> {
        for entry in WalkDir::new(self.source.join(folder)) {
            let entry = entry?;
            let path = entry.path().strip_prefix(self.source)?;
            let copy = self.top.join(path);
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy)?;
            } else if entry.path_is_symlink() {
                self.restore(path)?;
            } else if fs::hard_link(entry.path(), &copy).is_err() {
                fs::copy(entry.path(), copy)?;
            }
        }
        Ok(())
    }

    /// Makes one path as the project has it.
    fn restore(&self, path: &Path) -> Result<()> {
        let original = self.source.join(path);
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

    /// Gives a path in the copy this content. A file that has it already keeps its time.
    fn put(&self, path: &Path, content: Option<&Content>) -> Result<()> {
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
            None => {}
            Some(Content::Link(target)) => {
                let inside = target.strip_prefix(self.source);
                let target = inside.map_or(target.clone(), |inside| self.top.join(inside));
                platform::symlink_dir(&target, &file)?;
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

    /// Makes the copy differ from the project in these files, and in no others.
    pub fn show(&mut self, versions: &[Version]) -> Result<()> {
        for path in std::mem::take(&mut self.replaced).iter().rev() {
            self.restore(path)?;
        }
        let (kept, taken_away): (Vec<_>, Vec<_>) =
            versions.iter().partition(|it| it.content.is_some());
        for version in taken_away.into_iter().chain(kept) {
            self.put(&version.path, version.content.as_ref())?;
            self.replaced.push(version.path.clone());
        }
        Ok(())
    }

    /// Runs a check here. Where it names the project's folder, it gets this one.
    pub fn run(&self, command: &str) -> Check {
        let inside = self.site.dir.strip_prefix(self.source);
        let dir = self.top.join(inside.unwrap_or(Path::new("")));
        let line = command.replace(&*self.source.to_string_lossy(), &self.top.to_string_lossy());
        // In a build folder that both shared, cargo would take this build for the project's.
        let env = [("CARGO_TARGET_DIR", dir.join("target").display().to_string())];
        self.site
            .in_folder(&dir)
            .run_with(command, &Program::Shell(line), &env)
    }
}
