//! The empty, read-only files that the sandbox puts in a project on Linux, where it protects a path
//! that does not exist. `git add` fails on them, and a host that is killed leaves them behind.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use etcetera::BaseStrategy;

use crate::agent::Request;
use crate::sys::file;
use crate::sys::git::Git;

const NAMES: &str = ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile \
    .ripgreprc .vscode .zprofile .zshrc";
/// Which of its entries are protected differs from one version to the next.
const SETTINGS_FOLDER: &str = ".claude";

pub fn remove(dir: &Path) {
    let settings = dir.join(SETTINGS_FOLDER);
    let in_settings = fs::read_dir(&settings).into_iter().flatten().flatten();
    let in_project = NAMES.split_whitespace().map(|name| dir.join(name));
    for path in in_project.chain(in_settings.map(|entry| entry.path())) {
        let is_one =
            |it: fs::Metadata| it.is_file() && it.len() == 0 && it.permissions().readonly();
        if path.symlink_metadata().is_ok_and(is_one) {
            let _ = fs::remove_file(path);
        }
    }
    // Neither goes unless it is empty.
    if fs::remove_dir(settings.join(".cc-writes")).is_ok() {
        let _ = fs::remove_dir(settings);
    }
}

pub fn ignore_file(request: Request) -> PathBuf {
    request.file("-gitignore")
}

/// It takes the place of the person's own file of patterns, and so has those too.
pub fn write_ignore_file(request: Request) -> Result<()> {
    let set = Git(request.dir).ask(&["config", "--type=path", "core.excludesFile"], &[])?;
    let theirs = match set {
        Some(path) => path.into(),
        None => etcetera::choose_base_strategy()?
            .config_dir()
            .join("git/ignore"),
    };
    let mut patterns = fs::read(theirs).unwrap_or_default();
    for name in NAMES.split_whitespace().chain([SETTINGS_FOLDER]) {
        patterns.extend(format!("\n{name}").bytes());
    }
    file::replace(&ignore_file(request), &patterns)
}

/// The variables that have the agent's git use that file, after the settings that it inherits.
pub fn git_variables(request: Request) -> [(String, String); 3] {
    const COUNT: &str = "GIT_CONFIG_COUNT";
    let inherited = std::env::var(COUNT).ok().and_then(|it| it.parse().ok());
    let index: u32 = inherited.unwrap_or_default();
    [
        (COUNT.into(), (index + 1).to_string()),
        (
            format!("GIT_CONFIG_KEY_{index}"),
            "core.excludesFile".into(),
        ),
        (
            format!("GIT_CONFIG_VALUE_{index}"),
            ignore_file(request).display().to_string(),
        ),
    ]
}
