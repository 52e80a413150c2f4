//! `ralph install` and `ralph uninstall`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{print, warn};
use crate::agent::claude::plugin::{self, ID, MARKETPLACE, Marketplace, claude};
use crate::store::Home;

const FOLDER: &str = "plugin";

pub fn install() -> Result<()> {
    let registered = plugin::marketplace()?;
    let folder = dunce::canonicalize(Home::locate()?.folder(FOLDER)?)?;
    plugin::write(&folder)?;
    register(registered, &folder)?;
    let installed = plugin::installed()?;
    match installed.iter().find(|plugin| plugin.id == ID) {
        None => claude(&["plugin", "install", ID]).map(drop)?,
        Some(ours) => {
            claude(&["plugin", "update", ID])?;
            if !ours.enabled {
                claude(&["plugin", "enable", ID])?;
            }
        }
    }
    for rival in installed.iter().filter(|plugin| plugin.rival()) {
        warn(&format!(
            "{0} is enabled too, and both answer to /ralph-loop\nhint: claude plugin disable {0}",
            rival.id
        ));
    }
    print(&format!(
        "Installed ralph {} in {}\nRestart Claude Code, then try: /ralph-loop Fix the tests --max-iterations 20 --completion-promise DONE",
        env!("CARGO_PKG_VERSION"),
        folder.display()
    ))
}

/// Makes the folder ralph's marketplace, in place of any other.
fn register(registered: Option<Marketplace>, folder: &Path) -> Result<()> {
    if let Some(marketplace) = registered {
        if marketplace.path.as_deref() == Some(folder) {
            return claude(&["plugin", "marketplace", "update", MARKETPLACE]).map(drop);
        }
        claude(&["plugin", "marketplace", "remove", MARKETPLACE])?;
    }
    let folder = folder
        .to_str()
        .context("the state folder's path is not UTF-8: set RALPH_HOME")?;
    claude(&["plugin", "marketplace", "add", folder]).map(drop)
}

pub fn uninstall() -> Result<()> {
    let home = Home::locate()?;
    if plugin::installed()?.iter().any(|plugin| plugin.id == ID) {
        claude(&["plugin", "uninstall", ID])?;
    }
    if plugin::marketplace()?.is_some() {
        claude(&["plugin", "marketplace", "remove", MARKETPLACE])?;
    }
    for folder in [FOLDER, "builds"]
        .map(|name| home.0.join(name))
        .iter()
        .filter(|folder| folder.exists())
    {
        fs::remove_dir_all(folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    print(&format!(
        "The plugin is removed. Journals and lessons stay in {}",
        home.0.display()
    ))
}
