//! What a folder shows of how it is built and tested.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::{LANGUAGES, is_written_lock};
use crate::sys::file;
use crate::text::is_among;

const LONGEST_MANIFEST: usize = 1 << 20;

/// Files whose text matters, by how their names start in lower case.
const MANIFESTS: [&str; 17] = [
    "justfile",
    ".justfile",
    "makefile",
    "gnumakefile",
    "cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "requirements",
    "mypy.ini",
    ".mypy.ini",
    ".pre-commit-config",
    "tsconfig.json",
    "composer.json",
    "deno.json",
    "cmakelists.txt",
];

/// Programs whose presence decides between two commands.
const PROGRAMS: [&str; 4] = ["python", "pytest", "pip", "uv"];

#[derive(Debug, Default)]
pub struct Folder {
    /// Every name in it, with the text of the manifests.
    pub entries: BTreeMap<String, String>,
    pub programs: BTreeSet<&'static str>,
    /// The name of its Python environment.
    pub venv: Option<String>,
    /// The text of each `package.json` of its workspace's members.
    pub members: Vec<String>,
}

/// A manifest that cannot be read counts as empty. Its own tool will say what is wrong with it.
pub(super) fn manifest_text(path: &Path) -> String {
    file::read_text(path, LONGEST_MANIFEST).unwrap_or_default()
}

/// In the places where workspaces usually have them.
fn members(dir: &Path) -> Vec<String> {
    let parents = [dir.to_owned(), dir.join("apps"), dir.join("packages")];
    let folders = parents.iter().flat_map(fs::read_dir).flatten().flatten();
    let manifests = folders.map(|entry| entry.path().join("package.json"));
    let manifests = manifests.filter(|it| it.is_file());
    manifests.map(|it| manifest_text(&it)).collect()
}

impl Folder {
    pub fn read(dir: &Path) -> Self {
        let mut folder = Self::default();
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let lower = name.to_lowercase();
            let mut text = String::new();
            if MANIFESTS.iter().any(|start| lower.starts_with(start)) {
                text = manifest_text(&entry.path());
            }
            folder.entries.insert(name, text);
        }
        if folder.has("package.json") {
            folder.members = members(dir);
        }
        let is_venv =
            |name: &&String| *name == ".venv" || dir.join(name).join("pyvenv.cfg").exists();
        folder.venv = folder.entries.keys().find(is_venv).cloned();
        let installed = |program: &&str| match &folder.venv {
            Some(venv) if ["pytest", "pip"].contains(program) => {
                let scripts = dir
                    .join(venv)
                    .join(if cfg!(windows) { "Scripts" } else { "bin" });
                which::which_in(program, Some(scripts), dir).is_ok()
            }
            _ => which::which(program).is_ok(),
        };
        folder.programs = PROGRAMS.into_iter().filter(installed).collect();
        folder
    }

    /// Whether it has any of these names, which are separated by spaces.
    pub fn has(&self, names: &str) -> bool {
        self.text(names).is_some()
    }

    /// The text of the first of these that it has.
    pub fn text(&self, names: &str) -> Option<&str> {
        let text = names
            .split_whitespace()
            .find_map(|name| self.entries.get(name))?;
        Some(text.trim_start_matches('\u{feff}'))
    }

    pub fn has_extension(&self, extensions: &str) -> bool {
        let mut ends = self.entries.keys().filter_map(|it| it.rsplit_once('.'));
        ends.any(|(_, extension)| is_among(extension, extensions))
    }

    /// The commands whose files it has. Each comes after the names of those.
    pub(super) fn configured(&self, commands: &[(&str, &str)]) -> Vec<String> {
        let configured = commands.iter().filter(|(files, _)| self.has(files));
        configured.map(|&(_, command)| command.into()).collect()
    }

    /// A manifest in JSON. Null if it has none, or cannot be read.
    pub(super) fn json(&self, names: &str) -> serde_json::Value {
        serde_json::from_str(self.text(names).unwrap_or_default()).unwrap_or_default()
    }

    /// Has a part of a workspace use the package manager whose lock file is at the root.
    pub fn inherit_locks(&mut self, root: &Self) {
        for toolchain in LANGUAGES {
            let is_own = |lock: &str| self.has(lock) && is_written_lock(lock.as_ref());
            if !self.has(toolchain.manifests) || toolchain.locks().any(is_own) {
                continue;
            }
            let inherited = |lock: &&str| root.has(lock) && is_written_lock(lock.as_ref());
            let locks = toolchain.locks().filter(inherited);
            self.entries
                .extend(locks.map(|it| (it.into(), String::new())));
        }
    }

    pub fn mentions(&self, names: &str, word: &str) -> bool {
        let mut texts = names.split_whitespace().filter_map(|name| self.text(name));
        texts.any(|text| text.contains(word))
    }
}
