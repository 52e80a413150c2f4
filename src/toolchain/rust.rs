//! Cargo.

use super::FolderKind::Cache;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

pub const RUST: Toolchain = Toolchain {
    name: "Rust",
    manifests: "Cargo.toml",
    sources: "rs",
    managers: &[Manager {
        relock: Some("cargo update --workspace"),
        ..Manager::new("cargo", "Cargo.lock")
    }],
    folders: &[ToolFolder::new("target", Sign::Beside("Cargo.toml"), Cache)],
    // The lock file has the package's own name and version too.
    requirements: |_, text| text.into(),
    commands,
    ..Toolchain::PLAIN
};

fn commands(folder: &Folder) -> Option<Commands> {
    let is_workspace = folder.text("Cargo.toml")?.contains("[workspace");
    let scope = if is_workspace { " --workspace" } else { "" };
    Some(Commands {
        tests: vec![format!("cargo test{scope}")],
        lints: vec![format!("cargo clippy{scope} --all-targets -- -D warnings")],
        ..Commands::default()
    })
}
