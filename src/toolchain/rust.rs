//! Cargo.

use super::FolderKind::Cache;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

/// cargo keeps a folder for each registry that it has used, named after its host, with the address
/// of its downloads. It is asked about a crate if it has used none yet.
const REGISTRIES: &str = r#"index=${CARGO_HOME:-$HOME/.cargo}/registry/index
[ -d "$index" ] || cargo info itoa >/dev/null
cd "$index" && for file in */config.json; do
    echo "https://${file%-*}"
    grep -o '"dl"[^,]*' "$file"
done"#;

pub const RUST: Toolchain = Toolchain {
    name: "Rust",
    manifests: "Cargo.toml",
    sources: "rs",
    managers: &[Manager {
        relock: Some("cargo update --workspace"),
        installs: &["add", "fetch", "update"],
        subcommands: &[
            "build", "check", "test", "clippy", "fmt", "run", "doc", "tree", "remove", "init",
        ],
        cache: Some(r#"home=${CARGO_HOME:-$HOME/.cargo}; echo "$home/registry"; echo "$home/git""#),
        registry: Some(REGISTRIES),
        ..Manager::new("cargo", "Cargo.lock")
    }],
    settings: ".cargo/config.toml",
    folders: &[ToolFolder::new("target", Sign::Beside("Cargo.toml"), Cache)],
    // The lock file has the package's own name and version too.
    requirements: |_, text| text.into(),
    commands,
    ..Toolchain::PLAIN
};

fn commands(folder: &Folder) -> Option<Commands> {
    let is_workspace = folder.text("Cargo.toml")?.contains("[workspace");
    let scope = if is_workspace { " --workspace" } else { "" };
    let mut lints = vec![format!("cargo clippy{scope} --all-targets -- -D warnings")];
    lints.extend(folder.configured(&[("rustfmt.toml .rustfmt.toml", "cargo fmt --all --check")]));
    Some(Commands {
        tests: vec![format!("cargo test{scope}")],
        lints,
        ..Commands::default()
    })
}
