//! Gives a checkout copies of the nearest working dependencies.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use anyhow::Result;

use super::installs::{Parts, installed_for};
use super::inventory::{Inventory, is_ignored};
use super::mirror::Mirror;
use super::record::CheckoutRecord;
use super::{Checkout, outside, remove_folder};

/// Jobs copy from the run's checkout, which takes over what a job has installed.
static IN_USE: RwLock<()> = RwLock::new(());

/// Which of the dependency folders that it lacks a checkout gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    /// Those that a set-up will count on: the activated ones, and those in `.worktreeinclude`.
    ForSetup,
    All,
}

/// A dependency folder that a source has.
struct Offer<'a> {
    source: &'a Path,
    /// From the top.
    folder: PathBuf,
    /// The part that installed it, and the hash of the lock files that it matches.
    installed: Option<(String, u64)>,
}

impl Offer<'_> {
    /// The folders of one install belong together, as a workspace's `node_modules` do.
    fn family(&self) -> (String, OsString) {
        match &self.installed {
            Some((part, _)) => (
                part.clone(),
                self.folder.file_name().unwrap_or_default().into(),
            ),
            None => (String::new(), self.folder.clone().into()),
        }
    }
}

fn offers<'a>(source: &'a Path, inventory: &Inventory) -> Result<Vec<Offer<'a>>> {
    if inventory.dependencies.is_empty() {
        return Ok(Vec::new());
    }
    let parts = Parts::of(source)?;
    let record = CheckoutRecord::of(source);
    let offer = |folder: &PathBuf| Offer {
        source,
        folder: folder.clone(),
        installed: parts
            .owner_of(source, folder)
            .map(|part| (part.name(), installed_for(&record, part))),
    };
    Ok(inventory.dependencies.iter().map(offer).collect())
}

/// Whether a checkout of this work tree would get any dependencies.
pub fn has_dependencies(top: &Path) -> bool {
    let inventory = Inventory::of(top).unwrap_or_default();
    let has_environment = || outside::is_any_activated() && top.join("pyproject.toml").exists();
    !inventory.dependencies.is_empty() || has_environment() || !outside::of_managers(top).is_empty()
}

impl Checkout {
    /// Copies what it lacks. `checks` may name an environment outside the project.
    pub fn provide(&self, share: Share, checks: &[String]) -> Result<()> {
        let _reading = IN_USE.read().unwrap_or_else(PoisonError::into_inner);
        self.link_siblings()?;
        self.provide_outside(checks)?;
        for offer in self.due(share)? {
            self.take(&offer)?;
        }
        if share == Share::All {
            for source in self.present_sources() {
                self.copy_installed_files(source)?;
            }
            self.provide_managed()?;
        }
        Ok(())
    }

    fn due(&self, share: Share) -> Result<Vec<Offer<'_>>> {
        let mut all = Vec::new();
        for source in self.present_sources() {
            all.extend(offers(source, &Inventory::of(source)?)?);
        }
        all.retain(|offer| self.has_place_for(&offer.folder));
        if share == Share::ForSetup {
            all.retain(|offer| self.is_counted_on(&offer.folder));
        }
        self.choose(all)
    }

    /// Whether it was made ready with another set-up, or before its sources had what they have now.
    pub fn is_outdated(&self, setup: Option<&str>) -> Result<bool> {
        Ok(self.record().setup.as_deref() != setup || !self.due(Share::All)?.is_empty())
    }

    /// Whether a merge would lack something without it, which no set-up would make again.
    pub fn has_things_to_pass_on(&self) -> Result<bool> {
        let record = self.record();
        let inventory = Inventory::of(&self.top)?;
        let has_folders = !inventory.dependencies.is_empty() || !inventory.products.is_empty();
        Ok(record.setup.is_none() && (has_folders || !record.outside.is_empty()))
    }

    /// Takes each family that it lacks from one source: one whose lock files match, or the nearest.
    fn choose<'a>(&self, mut offers: Vec<Offer<'a>>) -> Result<Vec<Offer<'a>>> {
        if offers.is_empty() {
            return Ok(offers);
        }
        let parts = Parts::of(&self.top)?;
        let wanted: Vec<_> = parts.0.iter().map(|it| (it.name(), it.wanted)).collect();
        offers.sort_by_key(|offer| {
            !offer
                .installed
                .as_ref()
                .is_some_and(|it| wanted.contains(it))
        });
        let mut chosen: HashMap<_, &Path> = HashMap::new();
        for offer in offers.iter().filter(|offer| self.has_own(&offer.folder)) {
            chosen.insert(offer.family(), &self.top);
        }
        offers
            .retain(|offer| *chosen.entry(offer.family()).or_insert(offer.source) == offer.source);
        Ok(offers)
    }

    /// A link to a source's folder, as a set-up may make one, would share that folder.
    fn has_own(&self, folder: &Path) -> bool {
        let Ok(real) = dunce::canonicalize(self.top.join(folder)) else {
            return false;
        };
        real.starts_with(&self.top) || !self.sources.iter().any(|it| real.starts_with(it))
    }

    /// Not if it belongs to a package that is not here, such as an uncommitted one.
    fn has_place_for(&self, folder: &Path) -> bool {
        let place = self.top.join(folder);
        !folder.ends_with("node_modules") || place.parent().is_some_and(Path::is_dir)
    }

    fn is_counted_on(&self, folder: &Path) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut activated = std::env::split_paths(&path).flat_map(dunce::canonicalize);
        let included = fs::read_to_string(self.project.join(".worktreeinclude"));
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        activated.any(|entry| entry.starts_with(self.project.join(folder)))
            || included.is_ok_and(|patterns| patterns.contains(&*name))
    }

    fn take(&self, offer: &Offer) -> Result<()> {
        self.copy_folder(
            &offer.source.join(&offer.folder),
            &self.top.join(&offer.folder),
        )?;
        self.update_record(|record| record.installed.extend(offer.installed.clone()))
    }

    /// Makes `to` a copy of `from` whose paths lead here, and that git ignores.
    pub(super) fn copy_folder(&self, from: &Path, to: &Path) -> Result<()> {
        let real = dunce::canonicalize(from)?;
        let mut relocation = self.relocation();
        relocation.add(from, to);
        relocation.add(&real, to);
        // A path such as /app is also common in the text of packages.
        let thorough = self.project.components().count() > 2;
        let workshop = self.own_folder().join("half-copied");
        Mirror::new(&real, to, &relocation, thorough).run(&workshop)?;
        let shows_in_git = to.starts_with(&self.top) && !is_ignored(&self.top, to);
        if shows_in_git && !to.join(".gitignore").exists() {
            fs::write(to.join(".gitignore"), "*\n")?;
        }
        Ok(())
    }

    fn copy_installed_files(&self, source: &Path) -> Result<()> {
        for file in &Inventory::of(source)?.installed_files {
            let copy = self.top.join(file);
            if copy.symlink_metadata().is_err() && copy.parent().is_some_and(Path::is_dir) {
                reflink_copy::reflink_or_copy(source.join(file), copy)?;
            }
        }
        Ok(())
    }

    /// Makes its dependencies just those of its nearest source, whatever it had.
    pub fn mirror_dependencies(&self, checks: &[String]) -> Result<()> {
        let Some(source) = self.sources.first() else {
            return Ok(());
        };
        let theirs = Inventory::of(source)?.dependencies;
        for folder in Inventory::of(&self.top)?.dependencies {
            if !theirs.contains(&folder) && !self.is_managed(&folder) {
                remove_folder(&self.top.join(folder))?;
            }
        }
        self.link_siblings()?;
        self.provide_outside(checks)?;
        self.mirror_outside(source)?;
        for folder in &theirs {
            self.copy_folder(&source.join(folder), &self.top.join(folder))?;
        }
        self.provide_managed()
    }

    /// Takes over what was installed in another checkout, whose work has landed in this one.
    pub fn adopt_dependencies(&self, other: &Self) -> Result<()> {
        let _writing = IN_USE.write().unwrap_or_else(PoisonError::into_inner);
        let adopter = Self {
            sources: vec![other.top.clone()],
            ..self.clone()
        };
        let known = self.record().installed;
        let theirs = other.record();
        for offer in offers(&other.top, &Inventory::of(&other.top)?)? {
            let is_newer = |(part, hash): &(String, u64)| known.get(part) != Some(hash);
            if !self.has_own(&offer.folder) || offer.installed.as_ref().is_some_and(is_newer) {
                adopter.take(&offer)?;
            }
        }
        if theirs.installed != known {
            adopter.mirror_outside(&other.top)?;
        }
        self.update_record(|record| record.installed = theirs.installed)
    }
}
