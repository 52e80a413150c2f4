//! `ralph install` and `ralph uninstall`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::hook::HostName;
use super::{print, warn};
use crate::agent::claude::plugin::{self, ID, MARKETPLACE, Marketplace, claude};
use crate::agent::codex::session::setup::Setup;
use crate::choice::AgentName;
use crate::error::fail;
use crate::store::Home;
use crate::sys::file;

const FOLDER: &str = "plugin";
const CODEX_FOLDER: &str = "codex";

#[derive(clap::Args)]
pub struct InstallArgs {
    /// The agent whose sessions it is for
    #[arg(long, value_name = "NAME")]
    pub with: Option<HostName>,
}

pub fn install(args: &InstallArgs) -> Result<()> {
    match args.with {
        Some(HostName::Codex) => install_hooks(),
        None if !is_found(AgentName::Claude) && is_found(AgentName::Codex) => {
            fail!(
                "claude is not on the PATH",
                hint = "for Codex: ralph install --with codex"
            )
        }
        Some(HostName::Claude) | None => install_plugin(),
    }
}

pub fn is_found(name: AgentName) -> bool {
    crate::agent::profile(name).is_some_and(|profile| profile.locate().is_ok())
}

/// The copy of this program that Codex runs. Its path is what Codex trusts, so it never changes.
pub fn codex_program(home: &Home) -> Result<PathBuf> {
    let folder = dunce::canonicalize(home.folder(CODEX_FOLDER)?)?;
    Ok(folder.join(format!("ralph{}", std::env::consts::EXE_SUFFIX)))
}

fn install_hooks() -> Result<()> {
    let setup = Setup::locate()?;
    let program = codex_program(&Home::locate()?)?;
    file::copy_own_program(&program)?;
    for rival in setup.install(&program)? {
        warn(&format!(
            "Codex has another skill with the name of one of ralph's commands, and will follow both\nhint: move {} away, and install again",
            rival.display()
        ));
    }
    let next = if setup.check(&program).is_ok() {
        "Codex has trusted them before. In Codex, try:"
    } else {
        "Codex runs no hook until you trust it. Start codex, and at \"Hooks need review\" trust ralph's. Then try:"
    };
    print(&format!(
        "Installed ralph {} as hooks in {}\n{next}\n  $ralph-loop Fix the tests --max-iterations 20 --completion-promise DONE",
        env!("CARGO_PKG_VERSION"),
        setup.hooks_file().display()
    ))
}

fn install_plugin() -> Result<()> {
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

pub fn uninstall(args: &InstallArgs) -> Result<()> {
    let home = Home::locate()?;
    let setup = Setup::locate()?;
    let mut removed = Vec::new();
    if args.with != Some(HostName::Claude) {
        if setup.is_installed() {
            removed.push("The hooks for Codex are removed.");
        }
        setup.uninstall()?;
        remove(&home.0.join(CODEX_FOLDER))?;
    }
    let may_have_plugin = is_found(AgentName::Claude) || home.0.join(FOLDER).exists();
    if args.with != Some(HostName::Codex) && may_have_plugin {
        uninstall_plugin(&home)?;
        removed.push("The plugin is removed.");
    }
    if removed.is_empty() {
        removed.push("Nothing was installed.");
    }
    print(&format!(
        "{} Journals and lessons stay in {}",
        removed.join(" "),
        home.0.display()
    ))
}

fn uninstall_plugin(home: &Home) -> Result<()> {
    if plugin::installed()?.iter().any(|plugin| plugin.id == ID) {
        claude(&["plugin", "uninstall", ID])?;
    }
    if plugin::marketplace()?.is_some() {
        claude(&["plugin", "marketplace", "remove", MARKETPLACE])?;
    }
    remove(&home.0.join(FOLDER))?;
    remove(&home.0.join("builds"))
}

fn remove(folder: &Path) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))
}
