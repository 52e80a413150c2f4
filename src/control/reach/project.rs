//! The toolchains and package managers that a project uses, or is about to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::checkout;
use crate::sys::git;
use crate::toolchain::{self, Folder, Manager, Toolchain};

/// In how many folders with a manifest it is looked for, the highest first.
const MOST_FOLDERS: usize = 30;

pub struct Project {
    /// Where the run was started, and the others that have a manifest.
    pub folders: Vec<(PathBuf, Folder)>,
    pub toolchains: Vec<InUse>,
}

pub struct InUse {
    pub toolchain: &'static Toolchain,
    pub managers: Vec<&'static Manager>,
    /// Where its tools are asked.
    pub dir: PathBuf,
}

impl Project {
    /// One that shows no language yet, even in its checks, may take up any that is installed.
    pub fn at<'c>(dir: &Path, checks: impl Iterator<Item = &'c String>) -> Self {
        let folders = folders(dir);
        let words = checks.flat_map(|check| check.split([' ', '(', ';', '&', '|']));
        let words: BTreeSet<_> = words.collect();
        let is_named = |manager: &Manager| words.contains(manager.name);
        let mut toolchains = Vec::new();
        for toolchain in toolchain::all() {
            let mut tools = toolchain.tools.split_whitespace();
            let is_checked =
                toolchain.managers.iter().any(is_named) || tools.any(|it| words.contains(it));
            let place = folders.iter().find(|(_, it)| toolchain.is_used_in(it));
            let place = place.map(|(path, _)| path.as_path());
            if let Some(dir) = place.or(is_checked.then_some(dir)) {
                toolchains.push(InUse::new(toolchain, dir, &folders, &is_named));
            }
        }
        if toolchains.iter().all(|it| it.toolchain.sources.is_empty()) {
            let can_be_asked = |it: &&Toolchain| it.managers.iter().any(|it| it.registry.is_some());
            let open = toolchain::all().filter(can_be_asked);
            toolchains.extend(open.map(|it| InUse::new(it, dir, &folders, &is_named)));
        }
        toolchains.retain(|it| !it.managers.is_empty());
        Self {
            folders,
            toolchains,
        }
    }

    /// The first words of the commands of its package managers, scripts and tools.
    pub fn tools(&self) -> Vec<String> {
        let mut commands = Vec::new();
        for InUse {
            toolchain,
            managers,
            ..
        } in &self.toolchains
        {
            for manager in managers {
                commands.extend(manager.own_commands(toolchain));
            }
        }
        if commands.iter().any(|it| it == "pip install") {
            // Outside an environment, pip would change the machine's Python.
            let is_activated = std::env::var_os("VIRTUAL_ENV").is_some();
            commands.retain(|it| is_activated || it != "pip install");
            commands.extend(IN_AN_ENVIRONMENT.map(String::from));
        }
        commands
    }
}

const IN_AN_ENVIRONMENT: [&str; 4] = [
    "python -m venv",
    "python3 -m venv",
    ".venv/bin/pip install",
    ".venv/bin/python -m pip install",
];

impl InUse {
    /// Its managers are those whose lock files are there or, with none, those that are installed.
    fn new(
        toolchain: &'static Toolchain,
        dir: &Path,
        folders: &[(PathBuf, Folder)],
        is_named: &dyn Fn(&Manager) -> bool,
    ) -> Self {
        let has_lock = |manager: &Manager| folders.iter().any(|(_, it)| it.has(manager.locks));
        let is_open = !toolchain.managers.iter().any(has_lock);
        let is_installed = |manager: &Manager| {
            // Each new environment brings its own pip.
            let program = if manager.name == "pip" {
                "python3"
            } else {
                manager.name
            };
            which::which_in(program, std::env::var_os("PATH"), dir).is_ok()
        };
        let is_used = |it: &&Manager| has_lock(it) || is_named(it) || (is_open && is_installed(it));
        Self {
            toolchain,
            managers: toolchain.managers.iter().filter(is_used).collect(),
            dir: dir.into(),
        }
    }
}

fn folders(dir: &Path) -> Vec<(PathBuf, Folder)> {
    let top = git::tops(dir).next().unwrap_or(dir);
    // A repository that git cannot read is refused elsewhere, where that matters.
    let manifests = checkout::manifests_and_locks(top).unwrap_or_default();
    let others = manifests.iter().filter_map(|file| file.parent());
    let others: BTreeSet<_> = others.map(|it| (it.iter().count(), top.join(it))).collect();
    let others = others.into_iter().map(|(_, folder)| folder);
    let all = [dir.to_owned(), top.to_owned()].into_iter().chain(others);
    let read = |path: PathBuf| (path.clone(), Folder::read(&path));
    all.take(MOST_FOLDERS).map(read).collect()
}
