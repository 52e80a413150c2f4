//! The plugin as `ralph install` writes it, and `claude plugin`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::text;

pub const ID: &str = "ralph@ralph";
pub const MARKETPLACE: &str = "ralph";

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../", $name)))),*] };
}

const FILES: [(&str, &str); 10] = embedded![
    ".claude-plugin/plugin.json",
    ".claude-plugin/marketplace.json",
    "hooks/hooks.json",
    "commands/ralph-loop.md",
    "commands/ralph-plan.md",
    "commands/ralph-report.md",
    "commands/ralph-resume.md",
    "commands/ralph-run.md",
    "commands/ralph-status.md",
    "commands/cancel-ralph.md"
];

/// Writes a plugin that needs nothing outside its folder, with this very program in it.
pub fn write(folder: &Path) -> Result<()> {
    let program = format!("plugin/ralph{}", std::env::consts::EXE_SUFFIX);
    let put = |name: &str, fill: &dyn Fn(&Path) -> std::io::Result<()>| {
        let path = folder.join(name);
        let new = folder.join(format!("{name}.new"));
        let placed = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fill(&new))
            .and_then(|()| fs::rename(&new, &path));
        placed.with_context(|| format!("cannot write {}", path.display()))
    };
    put(&program, &|path| {
        fs::copy(std::env::current_exe()?, path).map(drop)
    })?;
    FILES.into_iter().try_for_each(|(name, text)| {
        put(name, &|path| {
            fs::write(path, text.replace("plugin/ralph", &program))
        })
    })
}

/// Runs `claude` and gives what it printed.
pub fn claude(arguments: &[&str]) -> Result<String> {
    let output = Command::new(super::command::locate()?)
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .context("cannot run claude")?;
    let printed = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() {
        let said = format!("{} {printed}", String::from_utf8_lossy(&output.stderr));
        bail!(
            "`claude {}` failed: {}",
            arguments.join(" "),
            text::line(&said, 400)
        );
    }
    Ok(printed.into())
}

#[derive(Deserialize)]
pub struct Installed {
    pub id: String,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub enabled: bool,
    #[serde(default)]
    pub errors: Vec<serde_json::Value>,
}

impl Installed {
    /// Another plugin that answers to `/ralph-loop` and has a Stop hook of its own.
    pub fn rival(&self) -> bool {
        self.enabled
            && self.id != ID
            && self
                .id
                .split('@')
                .next()
                .is_some_and(|name| name.contains("ralph"))
    }
}

pub fn installed() -> Result<Vec<Installed>> {
    serde_json::from_str(&claude(&["plugin", "list", "--json"])?)
        .context("cannot read `claude plugin list --json`")
}

#[derive(Deserialize)]
pub struct Marketplace {
    name: String,
    /// Only one that was added from a folder has this.
    pub path: Option<std::path::PathBuf>,
}

pub fn marketplace() -> Result<Option<Marketplace>> {
    let listed = claude(&["plugin", "marketplace", "list", "--json"])?;
    let all: Vec<Marketplace> = serde_json::from_str(&listed)
        .context("cannot read `claude plugin marketplace list --json`")?;
    Ok(all
        .into_iter()
        .find(|marketplace| marketplace.name == MARKETPLACE))
}
