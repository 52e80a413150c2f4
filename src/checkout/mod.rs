//! A copy of the project that is a place of its own: what runs in it reads the project's code from
//! there, has its own dependencies, and changes nothing of the person's.
//!
//! The run, its jobs, the replay, the last check, scores and the merge each have one. It is a git
//! worktree, with a folder beside it for what belongs to it and not to the project.

mod cargo;
mod dependencies;
mod environment;
mod files;
mod hooks;
mod installs;
mod inventory;
mod lock_files;
mod mirror;
mod outside;
mod packages;
mod products;
mod python;
mod record;
mod relocation;
mod siblings;
pub mod submodule;
mod worktree;

use std::path::{Path, PathBuf};

pub use self::dependencies::{Share, has_dependencies};
pub use self::environment::EnvironmentUse;
pub use self::files::Content;
pub use self::installs::{Install, Requirements, manifests_and_locks};
pub use self::inventory::is_installed_file;
pub use self::lock_files::stale_locks;
pub use self::outside::own_places;
pub use self::packages::packages_only_in;
pub use self::products::Lacking;
pub use self::products::products_of;
pub use self::relocation::Relocation;
pub use self::worktree::remove_folder;

#[derive(Clone, Debug)]
pub struct Checkout {
    pub top: PathBuf,
    /// Where agents and checks run.
    pub dir: PathBuf,
    /// The top of the person's own work tree.
    pub project: PathBuf,
    /// The tops of the work trees from which it takes dependencies, the nearest first.
    sources: Vec<PathBuf>,
}

impl Checkout {
    /// `inside` is the way from a top to the folder in which the loop was started.
    pub fn new(top: PathBuf, inside: &Path, project: &Path, sources: Vec<PathBuf>) -> Self {
        Self {
            dir: top.join(inside).components().collect(),
            top,
            project: project.into(),
            sources,
        }
    }

    /// For what belongs to the checkout and not to the project.
    fn own_folder(&self) -> PathBuf {
        own_folder_of(&self.top)
    }

    fn present_sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().filter(|source| source.is_dir())
    }

    /// What turns paths into the project, or into a source, into paths into this checkout.
    pub fn relocation(&self) -> Relocation {
        let mut relocation = Relocation::default();
        // The project may be a folder above the checkout, whose own paths must stay as they are.
        for top in [&self.top].into_iter().chain(&self.sources) {
            relocation.add(top, &self.top);
            relocation.add(&own_folder_of(top), &self.own_folder());
        }
        relocation.add(&self.project, &self.top);
        for original in self.record().outside {
            relocation.add(&original, &outside::copy_for(&self.top, &original));
        }
        relocation
    }
}

fn own_folder_of(top: &Path) -> PathBuf {
    top.with_added_extension("own")
}
