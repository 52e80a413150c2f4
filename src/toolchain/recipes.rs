//! make and just.

use super::FolderKind::Product;
use super::{Commands, Sign, ToolFolder, Toolchain, only_checks};

const JUSTFILES: &str = "justfile Justfile .justfile";
const MAKEFILES: &str = "GNUmakefile makefile Makefile";

pub const JUST: Toolchain = Toolchain {
    name: "just",
    manifests: JUSTFILES,
    commands: |folder| Some(recipes("just", folder.text(JUSTFILES)?)),
    ..Toolchain::PLAIN
};

pub const MAKE: Toolchain = Toolchain {
    name: "make",
    manifests: MAKEFILES,
    folders: &[ToolFolder::new(
        "build out obj bin dist",
        Sign::Mentioned(MAKEFILES),
        Product,
    )],
    commands: |folder| Some(recipes("make", folder.text(MAKEFILES)?)),
    ..Toolchain::PLAIN
};

fn recipes(program: &str, text: &str) -> Commands {
    let first = |names: &[&str]| {
        let is_fit = |name: &&&str| recipe(text, name).is_some_and(|it| only_checks(&it));
        Some(format!("{program} {}", names.iter().find(is_fit)?))
    };
    Commands {
        tests: Vec::from_iter(first(&["test", "tests", "check"])),
        lints: Vec::from_iter(first(&["lint"])),
        // Not `install`, which mostly installs the project itself, on the whole machine.
        setup: first(&["setup", "bootstrap", "deps"]),
        update: None,
        build: first(&["build"]),
    }
}

/// The lines of the recipe of this name, in a makefile or a justfile.
fn recipe(text: &str, name: &str) -> Option<String> {
    let mut lines = text.lines().skip_while(|line| !opens_recipe(line, name));
    let head = lines.next()?;
    let body = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '#']));
    Some(body.fold(head.into(), |all, line| all + "\n" + line))
}

fn opens_recipe(line: &str, name: &str) -> bool {
    let Some((head, rest)) = line.split_once(':') else {
        return false;
    };
    let mut words = head.trim_start_matches('@').split([' ', '\t']);
    let is_named = words.next() == Some(name);
    let assigns = rest.starts_with('=') || words.any(|word| ["=", "?=", "+="].contains(&word));
    is_named && !assigns
}
