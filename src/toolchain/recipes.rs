//! make and just.

use super::FolderKind::Product;
use super::scripts::Scripts;
use super::{Commands, Manager, Sign, ToolFolder, Toolchain};

const JUSTFILES: &str = "justfile Justfile .justfile";
const MAKEFILES: &str = "GNUmakefile makefile Makefile";

pub const JUST: Toolchain = Toolchain {
    name: "just",
    manifests: JUSTFILES,
    managers: &[runner("just")],
    commands: |folder| Some(recipes("just", folder.text(JUSTFILES)?)),
    ..Toolchain::PLAIN
};

pub const MAKE: Toolchain = Toolchain {
    name: "make",
    manifests: MAKEFILES,
    managers: &[runner("make")],
    folders: &[ToolFolder::new(
        "build out obj bin dist",
        Sign::Mentioned(MAKEFILES),
        Product,
    )],
    commands: |folder| Some(recipes("make", folder.text(MAKEFILES)?)),
    ..Toolchain::PLAIN
};

/// Only the recipes with the usual names, since another may well deploy.
const fn runner(name: &'static str) -> Manager {
    Manager {
        subcommands: &[
            "build",
            "test",
            "check",
            "lint",
            "format",
            "fmt",
            "typecheck",
        ],
        ..Manager::new(name, "")
    }
}

fn recipes(program: &str, text: &str) -> Commands {
    let scripts = read(text);
    let first = |names| Some(format!("{program} {}", scripts.first_check(names)?));
    let lints = [
        "lint",
        "typecheck type-check types mypy",
        "format-check check-format fmt-check",
    ];
    Commands {
        tests: Vec::from_iter(first("test tests check")),
        lints: lints.into_iter().filter_map(first).collect(),
        // Not `install`, which mostly installs the project itself, on the whole machine.
        setup: first("setup bootstrap deps"),
        update: None,
        build: first("build"),
    }
}

/// The recipes of a makefile or a justfile. What one depends on is written as a call.
pub(super) fn read(text: &str) -> Scripts {
    let mut scripts = Scripts::default();
    let mut open = None;
    for line in text.lines() {
        let mut line = line.to_owned();
        if !line.is_empty() && !line.starts_with([' ', '\t', '#']) {
            let head = head(&line).map(|(name, needs)| (name.to_owned(), format!("make {needs}")));
            (open, line) = head.map_or((None, line), |(name, call)| (Some(name), call));
        }
        if let Some(name) = &open {
            let command = line.split('#').next().unwrap_or_default();
            scripts
                .0
                .entry(name.clone())
                .or_default()
                .extend([command, "\n"]);
        }
    }
    scripts
}

/// The name of the recipe that the line opens, and what that depends on.
fn head(line: &str) -> Option<(&str, &str)> {
    let (head, rest) = line.split_once(':')?;
    let mut words = head.trim_start_matches('@').split([' ', '\t']);
    let name = words.next()?;
    let assigns = rest.starts_with('=') || words.any(|word| ["=", "?=", "+="].contains(&word));
    (!assigns).then_some((name, rest))
}
