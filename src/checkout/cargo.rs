//! Keeps checkouts from sharing a build folder, in which cargo would take one's build for
//! another's: it goes by file times, and by paths from the workspace's root.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::Checkout;

/// Each of cargo's folders: its key under `[build]`, and the variables that override that.
pub(super) const FOLDERS: [(&str, &[&str]); 2] = [
    (
        "target-dir",
        &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"],
    ),
    ("build-dir", &["CARGO_BUILD_BUILD_DIR"]),
];

/// A build folder that is set to a place outside the checkout.
pub struct SharedFolder {
    pub variable: &'static str,
    pub shared: PathBuf,
    pub own: PathBuf,
}

impl Checkout {
    pub(super) fn shared_cargo_folders(&self) -> Vec<SharedFolder> {
        let mut folders = Vec::new();
        for (key, variables) in FOLDERS {
            let set = variables.iter().find_map(std::env::var_os);
            let set = set.map(|folder| self.dir.join(folder));
            let Some(shared) = set.or_else(|| configured(&self.dir, key)) else {
                continue;
            };
            let shared = crate::text::normal(&shared);
            if shared.starts_with(&self.top) {
                continue;
            }
            let twin = self.relocation().path(&shared);
            folders.push(SharedFolder {
                variable: variables[0],
                own: twin.unwrap_or_else(|| self.own_folder().join(key)),
                shared,
            });
        }
        folders
    }
}

/// The folder that the nearest of cargo's settings files gives.
pub(super) fn configured(dir: &Path, key: &str) -> Option<PathBuf> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let folders = dir.ancestors().map(|it| it.join(".cargo")).chain(home);
    let mut files = folders.flat_map(|folder| ["config", "config.toml"].map(|it| folder.join(it)));
    files.find_map(|file| {
        let settings: Table = fs::read_to_string(&file).ok()?.parse().ok()?;
        let folder = settings.get("build")?.get(key).and_then(Value::as_str)?;
        Some(file.parent()?.parent()?.join(folder))
    })
}
