//! The two places where work is safe: a ref, or for what git cannot hold, a folder beside the run.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

use super::{Workspace, listed, survey};
use crate::judge::Unit;
use crate::sys::platform;
use crate::sys::sync::hold;
use crate::text;

/// Held from finding a free name until it is taken, since two jobs would find the same one.
static NAMING: Mutex<()> = Mutex::new(());

impl Workspace {
    /// `refs/ralph/LOOP/SHELF/UNIT`.
    fn ref_name(&self, shelf: &str, unit: &str) -> String {
        let plain = unit.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let name = if plain {
            unit.into()
        } else {
            format!("task-{}", text::slug(unit))
        };
        format!("refs/ralph/{}/{shelf}/{name}", self.origin.stored.id)
    }

    /// The names that a unit's commits on a shelf have or will get, in order.
    fn ref_names(&self, shelf: &str, unit: &str) -> impl Iterator<Item = String> + use<> {
        let first = self.ref_name(shelf, unit);
        let later = (2..u32::MAX).map({
            let first = first.clone();
            move |count| format!("{first}-{count}")
        });
        std::iter::once(first).chain(later)
    }

    /// Keeps a commit for good, under a ref that is not in use, and gives the ref.
    pub(super) fn save(&self, shelf: &str, unit: &str, commit: &str) -> Result<String> {
        let _naming = hold(&NAMING);
        let used = self.refs_on(shelf)?;
        let name = self
            .ref_names(shelf, unit)
            .find(|name| !used.contains(name))
            .context("no name is left for a ref")?;
        self.git().run(&["update-ref", &name, commit, ""])?;
        Ok(name)
    }

    pub(super) fn last_saved(&self, shelf: &str, unit: &str) -> Option<String> {
        let used = self.refs_on(shelf).ok()?;
        let names = self.ref_names(shelf, unit);
        names.take_while(|name| used.contains(name)).last()
    }

    fn refs_on(&self, shelf: &str) -> Result<HashSet<String>> {
        let shelf = format!("refs/ralph/{}/{shelf}", self.origin.stored.id);
        let list = ["for-each-ref", "--format=%(refname)", &shelf];
        Ok(self.git().run(&list)?.lines().map(Into::into).collect())
    }

    fn work_ref(&self, unit: &Unit) -> String {
        let hash = text::hash(unit.label()) >> 48;
        format!("{}-{hash:04x}", self.ref_name("work", unit.label()))
    }

    /// Keeps the latest snapshot of a unit, until the unit lands or is given up.
    pub(super) fn save_work(&self, unit: &Unit, commit: &str) -> Result<()> {
        let name = self.work_ref(unit);
        self.git().run(&["update-ref", &name, commit]).map(drop)
    }

    pub(super) fn drop_work_ref(&self, unit: &Unit) -> Result<()> {
        let name = self.work_ref(unit);
        self.git().run(&["update-ref", "-d", &name]).map(drop)
    }

    /// Moves files or folders out of the workspace, and says where they went and why.
    pub(super) fn move_to_safety(&self, paths: &[PathBuf], why: &str) -> Result<()> {
        let present = |path: &&PathBuf| survey::is_present(&self.top.join(path));
        let paths: Vec<_> = paths.iter().filter(present).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let folder = new_folder_in(&self.origin.kept)?;
        self.notice(format!(
            "{why}: {}. Moved to {}",
            listed(&paths),
            folder.display()
        ));
        // A path may have gone with a folder that came before it.
        for path in paths.into_iter().filter(present) {
            let from = self.top.join(path);
            let to = folder.join(path);
            fs::create_dir_all(to.parent().unwrap_or(&folder))?;
            // The whole workspace takes the place of the empty folder, which Windows would refuse.
            let _ = fs::remove_dir(&to);
            platform::rename(&from, &to)
                .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?;
        }
        Ok(())
    }
}

fn new_folder_in(parent: &Path) -> Result<PathBuf> {
    let _naming = hold(&NAMING);
    let context = || format!("cannot create a folder in {}", parent.display());
    fs::create_dir_all(parent).with_context(context)?;
    let mut folders = (1..u32::MAX).map(|number| parent.join(number.to_string()));
    folders
        .find(|folder| !folder.exists())
        .filter(|folder| fs::create_dir_all(folder).is_ok())
        .with_context(context)
}
