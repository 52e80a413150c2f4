//! A checkout with the files of the work, in which checks run on other versions of some of them.
//!
//! It is kept from one use to the next for the sake of its dependencies and build folders.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Site;
use super::album::Album;
use crate::checkout::{Checkout, Content};
use crate::judge::feedback::Check;
use crate::store::Loop;
use crate::sys::git::Git;
use crate::sys::platform;

const PREFIX: &str = "replay-";

/// Another version of a file. Without content, the file is taken away.
#[derive(Clone)]
pub struct Version {
    pub path: PathBuf,
    pub content: Option<Content>,
}

pub struct Replay<'a> {
    site: &'a Site<'a>,
    checkout: Checkout,
    /// The paths at which the checkout differs from the work.
    replaced: Vec<PathBuf>,
    /// Whether a check has run on the files as they are.
    has_run: bool,
}

/// Removes a loop's checkouts for replays.
pub fn clear(stored: &Loop) {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    for folder in entries(stored.checkouts()) {
        if !folder.file_name().to_string_lossy().starts_with(PREFIX) {
            continue;
        }
        for top in entries(folder.path()).map(|entry| entry.path()) {
            if let Some(repository) = Git(&top).repository().filter(|_| top.join(".git").exists()) {
                let _ = Checkout::new(top, Path::new(""), &repository.common, Vec::new()).remove();
            }
        }
        let _ = crate::checkout::remove_folder(&folder.path());
    }
    stored.remove_checkouts_if_empty();
}

impl<'a> Replay<'a> {
    /// `files` is a tree or commit of the work as it is now.
    pub fn make(site: &'a Site<'a>, album: &Album, files: &str) -> Result<Self> {
        let project = site.checkout.map_or(&album.top, |it| &it.project);
        let job = site.job.map_or(0, |(job, _)| job);
        let folder = site.stored.checkouts().join(format!("{PREFIX}{job}"));
        platform::create_private_dir(&folder)?;
        let folder = dunce::canonicalize(folder)?;
        // Under the project's own name, which some tools take for the package's.
        let top = folder.join(project.file_name().unwrap_or("project".as_ref()));
        let inside = album.way_to(site.dir);
        let checkout = Checkout::new(top, inside, project, vec![album.top.clone()]);
        if album.is_the_projects() {
            add_to_git(&checkout, album.git(), files)?;
        }
        fs::create_dir_all(&checkout.dir)?;
        checkout.remove_products()?;
        let list = [
            "ls-tree",
            "-r",
            "-d",
            "-z",
            "--name-only",
            "--full-tree",
            files,
        ];
        let tracked = album.git().paths(&list)?.into_iter().collect();
        let checkouts = folder.parent().and_then(Path::parent).unwrap_or(&folder);
        checkout.copy_files(&tracked, &[&site.stored.path, checkouts])?;
        checkout.mirror_dependencies(&site.settings.verify)?;
        Ok(Self {
            site,
            checkout,
            replaced: Vec::new(),
            has_run: false,
        })
    }

    /// Makes the checkout differ from the work in these files, and in no others.
    pub fn show(&mut self, versions: &[Version]) -> Result<()> {
        if std::mem::take(&mut self.has_run) {
            // They were built from other files.
            self.checkout.remove_products()?;
        }
        for path in std::mem::take(&mut self.replaced).iter().rev() {
            self.checkout.restore(path)?;
        }
        let (kept, taken_away): (Vec<_>, Vec<_>) =
            versions.iter().partition(|it| it.content.is_some());
        for version in taken_away.into_iter().chain(kept) {
            self.checkout.put(&version.path, version.content.as_ref())?;
            self.replaced.push(version.path.clone());
        }
        Ok(())
    }

    /// Whether the work's folder has something at this path that the copy should have, and lacks.
    pub fn lacks(&self, path: &Path, work: &Path) -> bool {
        let is_replaced = self.replaced.iter().any(|it| it.starts_with(path));
        !is_replaced && work.join(path).exists() && !self.checkout.top.join(path).exists()
    }

    pub fn top(&self) -> &Path {
        &self.checkout.top
    }

    pub fn run(&mut self, command: &str) -> Check {
        self.has_run = true;
        self.site.in_checkout(&self.checkout).run_line(command)
    }
}

/// Tests may ask git things, and get the answers that they would get in the work's own folder.
fn add_to_git(checkout: &Checkout, work: Git, files: &str) -> Result<()> {
    let head = work.resolve("HEAD");
    let head = head.or_else(|_| work.compose(&[], &[], "Before the first commit"))?;
    let git = Git(&checkout.top);
    if !checkout.top.join(".git").exists() || git.repository().is_none() {
        checkout.remove()?;
        checkout.add(&["--detach", &head])?;
    }
    git.run(&["update-ref", "--no-deref", "HEAD", &head])?;
    git.run(&["read-tree", files])?;
    checkout.wrap_hooks()
}
