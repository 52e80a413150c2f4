//! Elixir with Mix.

use super::FolderKind::{Cache, Dependencies};
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

pub const ELIXIR: Toolchain = Toolchain {
    name: "Elixir",
    manifests: "mix.exs",
    sources: "ex erl",
    managers: &[Manager {
        installs: &["deps.get"],
        subcommands: &["compile", "test", "format", "credo", "dialyzer"],
        ..Manager::new("mix", "mix.lock")
    }],
    folders: &[
        ToolFolder::new("deps", Sign::Beside("mix.exs"), Dependencies),
        ToolFolder::new(
            "_build",
            Sign::Beside("mix.exs rebar.config dune-project"),
            Cache,
        ),
    ],
    commands,
    ..Toolchain::PLAIN
};

fn commands(folder: &Folder) -> Option<Commands> {
    folder.has("mix.exs").then(|| Commands {
        tests: vec!["mix test".into()],
        lints: folder.configured(&[
            (".formatter.exs", "mix format --check-formatted"),
            (".credo.exs", "mix credo"),
        ]),
        setup: Some("mix deps.get".into()),
        ..Commands::default()
    })
}
