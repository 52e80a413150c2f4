//! .NET, Swift, `CMake`, and the compiled languages of which ralph knows only the files.

use super::FolderKind::Cache;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

pub const DOTNET: Toolchain = Toolchain {
    name: ".NET",
    sources: "cs",
    managers: &[Manager {
        installs: &["restore", "add"],
        subcommands: &["build", "test", "format", "run", "new"],
        cache: Some(r#"echo "${NUGET_PACKAGES:-$HOME/.nuget/packages}""#),
        ..Manager::new("dotnet", "")
    }],
    settings: ".nuget/NuGet/NuGet.Config",
    folders: &[
        ToolFolder::new("obj", Sign::Holds("project.assets.json"), Cache),
        ToolFolder::new("bin", Sign::Beside("obj/project.assets.json"), Cache),
    ],
    commands: |folder| {
        let has_project = folder.has_extension("sln slnx csproj fsproj");
        has_project.then(|| Commands::testing("dotnet test".into()))
    },
    ..Toolchain::PLAIN
};

pub const SWIFT: Toolchain = Toolchain {
    name: "Swift",
    manifests: "Package.swift",
    sources: "swift",
    managers: &[Manager {
        installs: &["package resolve"],
        subcommands: &["build", "test", "run", "format"],
        launchers: &[""],
        ..Manager::new("swift", "")
    }],
    tools: "swiftlint swiftformat",
    folders: &[ToolFolder::new(
        ".build",
        Sign::Beside("Package.swift"),
        Cache,
    )],
    commands: |folder| {
        folder.has("Package.swift").then(|| Commands {
            lints: folder.configured(&[
                (".swiftlint.yml", "swiftlint lint"),
                (".swift-format", "swift format lint --strict --recursive ."),
            ]),
            ..Commands::testing("swift test".into())
        })
    },
    ..Toolchain::PLAIN
};

pub const CMAKE: Toolchain = Toolchain {
    name: "CMake",
    manifests: "CMakeLists.txt",
    sources: "c cc cpp cxx",
    managers: &[Manager {
        subcommands: &["-B", "-S", "--build", "--preset"],
        launchers: &[""],
        ..Manager::new("cmake", "")
    }],
    tools: "ctest clang-format clang-tidy",
    folders: &[ToolFolder::new(
        "",
        Sign::Holds("CMakeCache.txt meson-private"),
        Cache,
    )],
    commands: cmake_commands,
    ..Toolchain::PLAIN
};

pub const OTHERS: Toolchain = Toolchain {
    name: "compiled",
    sources: "dart zig hs ml",
    folders: &[ToolFolder::new(
        ".cache .dart_tool .zig-cache zig-out .stack-work DerivedData",
        Sign::Name,
        Cache,
    )],
    ..Toolchain::PLAIN
};

fn cmake_commands(folder: &Folder) -> Option<Commands> {
    const TEST: &str = "cmake -B build && cmake --build build && \
        ctest --test-dir build --output-on-failure --no-tests=error";
    let text = folder
        .text("CMakeLists.txt")?
        .to_lowercase()
        .replace(' ', "");
    let has_tests = text.contains("enable_testing(") || text.contains("include(ctest");
    // A subfolder's file names no project, and beside these manifests it serves another build.
    let is_own =
        text.contains("project(") && !folder.has("Package.swift pyproject.toml Cargo.toml");
    (is_own && has_tests).then(|| Commands::testing(TEST.into()))
}
