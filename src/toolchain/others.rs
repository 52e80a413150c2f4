//! The toolchains of which ralph knows the files and no commands.

use super::FolderKind::{Cache, Dependencies};
use super::{Manager, Sign, ToolFolder, Toolchain};

pub const RUBY: Toolchain = Toolchain {
    name: "Ruby",
    manifests: "Gemfile Podfile",
    sources: "rb",
    managers: &[
        Manager::new("bundle", "Gemfile.lock"),
        Manager::new("pod", "Podfile.lock"),
    ],
    folders: &[
        ToolFolder::new(".bundle", Sign::Name, Dependencies),
        ToolFolder::new("bundle", Sign::Holds("ruby jruby"), Dependencies),
        ToolFolder::new("Pods", Sign::Beside("Podfile"), Dependencies),
    ],
    ..Toolchain::PLAIN
};

pub const PHP: Toolchain = Toolchain {
    name: "PHP",
    manifests: "composer.json",
    sources: "php",
    managers: &[Manager::new("composer", "composer.lock")],
    folders: &[ToolFolder::new(
        "vendor",
        Sign::Beside("composer.json"),
        Dependencies,
    )],
    ..Toolchain::PLAIN
};

pub const ELIXIR: Toolchain = Toolchain {
    name: "Elixir",
    manifests: "mix.exs",
    sources: "ex erl",
    managers: &[Manager::new("mix", "mix.lock")],
    folders: &[
        ToolFolder::new("deps", Sign::Beside("mix.exs"), Dependencies),
        ToolFolder::new(
            "_build",
            Sign::Beside("mix.exs rebar.config dune-project"),
            Cache,
        ),
    ],
    ..Toolchain::PLAIN
};

const JVM_MANIFESTS: &str = "pom.xml build.sbt project.clj build.gradle build.gradle.kts";

/// Those whose build fetches what it needs.
pub const COMPILED: Toolchain = Toolchain {
    name: "compiled",
    sources: "c cc cpp cxx cs java kt scala swift dart zig hs ml",
    folders: &[
        ToolFolder::new("", Sign::Holds("CMakeCache.txt meson-private"), Cache),
        ToolFolder::new("target build", Sign::Beside(JVM_MANIFESTS), Cache),
        ToolFolder::new("obj", Sign::Holds("project.assets.json"), Cache),
        ToolFolder::new("bin", Sign::Beside("obj/project.assets.json"), Cache),
        ToolFolder::new(".build", Sign::Beside("Package.swift"), Cache),
        ToolFolder::new(
            ".cache .gradle .dart_tool .zig-cache zig-out .stack-work DerivedData",
            Sign::Name,
            Cache,
        ),
    ],
    ..Toolchain::PLAIN
};
