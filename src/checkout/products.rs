//! Built files, such as an ignored `dist/`, that a check needs and does not build.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::inventory::{Inventory, is_ignored};
use super::record::CheckoutRecord;
use super::{Checkout, Install, remove_folder};
use crate::toolchain::{self, Folder};

/// A folder of built files that a source has, and the checkout lacks.
pub struct Lacking {
    source: PathBuf,
    /// From the top.
    folder: PathBuf,
}

/// The ignored folders of built files in a work tree, each from its top. Files that are only
/// uncommitted are somebody's work.
pub fn products_of(top: &Path) -> Result<Vec<PathBuf>> {
    let mut products = Inventory::of(top)?.products;
    products.retain(|folder| is_ignored(top, folder));
    Ok(products)
}

impl Checkout {
    pub fn lacking_products(&self) -> Result<Vec<Lacking>> {
        let mut lacking: Vec<Lacking> = Vec::new();
        for source in self.present_sources() {
            for folder in products_of(source)? {
                let place = self.top.join(&folder);
                let has_place = !place.exists() && place.parent().is_some_and(Path::is_dir);
                let is_new = lacking.iter().all(|it| it.folder != folder);
                if has_place && is_new {
                    let source = source.clone();
                    lacking.push(Lacking { source, folder });
                }
            }
        }
        Ok(lacking)
    }

    /// The builds that may write the ignored source files which a source has, and it lacks. Such
    /// files are never copied, since they may be private, or somebody's work.
    pub fn builds_of_lacking_sources(&self) -> Result<Vec<Install>> {
        let mut builds: Vec<Install> = Vec::new();
        for source in self.present_sources() {
            let mut files = Inventory::of(source)?.ignored_sources;
            files.retain(|file| !self.top.join(file).exists());
            files.dedup_by(|file, earlier| file.parent() == earlier.parent());
            for build in files.iter().filter_map(|file| self.build_above(file)) {
                if builds.iter().all(|known| known.dir != build.dir) {
                    builds.push(build);
                }
            }
        }
        Ok(builds)
    }

    pub fn build_of(&self, lacking: &Lacking) -> Option<Install> {
        self.build_above(&lacking.folder)
    }

    /// The highest one, since a workspace's own knows the order of its packages.
    fn build_above(&self, path: &Path) -> Option<Install> {
        let folders: Vec<_> = path.ancestors().skip(1).collect();
        folders
            .iter()
            .rev()
            .find_map(|folder| self.build_in(folder))
    }

    fn build_in(&self, folder: &Path) -> Option<Install> {
        let dir: PathBuf = self.top.join(folder).components().collect();
        let contents = Folder::read(&dir);
        let mut commands = toolchain::all().filter_map(|it| (it.commands)(&contents));
        let command = commands.find_map(|commands| commands.build)?;
        Some(Install { dir, command })
    }

    pub fn copy_product(&self, lacking: &Lacking) -> Result<()> {
        let Lacking { source, folder } = lacking;
        self.copy_folder(&source.join(folder), &self.top.join(folder))
    }

    /// Has this build run before every check from now on, so that none tests old files.
    pub fn note_needed(&self, build: &Install) -> Result<()> {
        let folder = build.dir.strip_prefix(&self.top)?;
        self.update_record(|record| record.builds.push(folder.into()))
    }

    /// The builds that checks have needed, here or in a source.
    pub fn needed_builds(&self) -> Vec<Install> {
        let tops = [&self.top].into_iter().chain(&self.sources);
        let mut folders: Vec<_> = tops
            .flat_map(|top| CheckoutRecord::of(top).builds)
            .collect();
        folders.sort();
        folders.dedup();
        folders.iter().filter_map(|it| self.build_in(it)).collect()
    }

    pub fn has_products(&self) -> Result<bool> {
        Ok(!Inventory::of(&self.top)?.products.is_empty())
    }

    pub fn remove_products(&self) -> Result<()> {
        let products = Inventory::of(&self.top)?.products;
        products
            .iter()
            .try_for_each(|it| remove_folder(&self.top.join(it)))
    }
}
