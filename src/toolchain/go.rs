//! Go.

use super::FolderKind::Dependencies;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

pub const GO: Toolchain = Toolchain {
    name: "Go",
    manifests: "go.mod",
    sources: "go",
    managers: &[Manager {
        cache: Some("go env GOMODCACHE"),
        registry: Some("go env GOPROXY"),
        ..Manager::new("go", "go.sum go.work")
    }],
    folders: &[ToolFolder::new(
        "vendor",
        Sign::Holds("modules.txt"),
        Dependencies,
    )],
    commands,
    ..Toolchain::PLAIN
};

fn commands(folder: &Folder) -> Option<Commands> {
    folder.has("go.mod").then(|| Commands {
        tests: vec!["go test ./...".into()],
        lints: vec!["go vet ./...".into()],
        ..Commands::default()
    })
}
