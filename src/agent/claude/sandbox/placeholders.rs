//! What stands at the paths that the sandbox protects in a project, where they do not exist.
//!
//! On Linux the sandbox would put files there that nothing can read, on which `git add` and
//! formatters fail. Every tool passes over an empty folder. Both kinds are empty and read-only.

use std::fs;
use std::path::{Path, PathBuf};

const IN_PROJECT: &str = ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile \
    .ripgreprc .vscode .zprofile .zshrc";
const SETTINGS_FOLDER: &str = ".claude";
const IN_SETTINGS: &str = "agents commands hooks launch.json loop.md output-styles routines \
    scheduled_tasks.json settings.json settings.local.json skills workflows";

fn within(folder: &Path, names: &'static str) -> impl Iterator<Item = PathBuf> {
    names.split_whitespace().map(move |name| folder.join(name))
}

/// Where one cannot be made, the sandbox has its own.
pub fn make(dir: &Path) {
    let settings = dir.join(SETTINGS_FOLDER);
    let _ = fs::create_dir(&settings);
    for path in within(dir, IN_PROJECT).chain(within(&settings, IN_SETTINGS)) {
        let made = fs::create_dir(&path).and_then(|()| fs::metadata(&path));
        if let Ok(mut permissions) = made.map(|it| it.permissions()) {
            permissions.set_readonly(true);
            let _ = fs::set_permissions(path, permissions);
        }
    }
}

/// Takes those of the sandbox too, which a host that is killed leaves behind.
pub fn remove(dir: &Path) {
    let settings = dir.join(SETTINGS_FOLDER);
    let in_settings = fs::read_dir(&settings).into_iter().flatten().flatten();
    let mut has_removed = false;
    for path in within(dir, IN_PROJECT).chain(in_settings.map(|entry| entry.path())) {
        has_removed |= match path.symlink_metadata() {
            Ok(it) if !it.permissions().readonly() => false,
            Ok(it) if it.is_file() && it.len() == 0 => fs::remove_file(path).is_ok(),
            _ => fs::remove_dir(path).is_ok(),
        };
    }
    if has_removed {
        // Neither goes unless it is empty.
        let _ = fs::remove_dir(settings.join(".cc-writes"));
        let _ = fs::remove_dir(settings);
    }
}
