//! Go.

use super::FolderKind::Dependencies;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

pub const GO: Toolchain = Toolchain {
    name: "Go",
    manifests: "go.mod",
    sources: "go",
    managers: &[Manager {
        installs: &["get", "mod download", "mod tidy"],
        subcommands: &[
            "build", "test", "vet", "fmt", "generate", "run", "list", "doc",
        ],
        launchers: &[""],
        cache: Some(r#"go env GOMODCACHE GOCACHE; echo "$(go env GOPATH)/pkg/sumdb""#),
        // In the sandbox of macOS, Go's programs cannot check a certificate.
        registry: if cfg!(target_os = "macos") {
            None
        } else {
            Some(r"go env GOPROXY; go env GOSUMDB | sed -n 's|^[^ +]*\.|https://&|p'")
        },
        ..Manager::new("go", "go.sum go.work")
    }],
    tools: "gofmt goimports golangci-lint staticcheck",
    folders: &[ToolFolder::new(
        "vendor",
        Sign::Holds("modules.txt"),
        Dependencies,
    )],
    commands,
    ..Toolchain::PLAIN
};

fn commands(folder: &Folder) -> Option<Commands> {
    const GOLANGCI: &str = ".golangci.yml .golangci.yaml .golangci.toml";
    folder.has("go.mod").then(|| Commands {
        tests: vec!["go test ./...".into()],
        lints: folder.configured(&[("go.mod", "go vet ./..."), (GOLANGCI, "golangci-lint run")]),
        ..Commands::default()
    })
}
