//! Whether a checkout's dependencies match its lock files, and what would make them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Checkout;
use super::record::CheckoutRecord;
use crate::sys::git::Git;
use crate::text;
use crate::toolchain::{Folder, LANGUAGES, Toolchain};

/// A folder whose dependencies are installed together, such as the root of a workspace.
#[derive(Clone)]
pub(super) struct InstallRoot {
    /// From the top.
    pub folder: PathBuf,
    toolchain: &'static Toolchain,
    /// A hash of its lock files, and of what its manifests require.
    pub wanted: u64,
}

impl InstallRoot {
    pub fn name(&self) -> String {
        format!("{} in {}", self.toolchain.name, self.folder.display())
    }
}

pub(super) struct Parts(pub Vec<InstallRoot>);

impl Parts {
    pub fn of(top: &Path) -> Result<Self> {
        let files = manifests_and_locks(top)?;
        let parts = LANGUAGES.iter().flat_map(|it| parts_of(it, top, &files));
        Ok(Self(parts.collect()))
    }

    /// The part that has installed this folder, which is given from `top`.
    pub fn owner_of(&self, top: &Path, folder: &Path) -> Option<&InstallRoot> {
        let owns = |part: &&InstallRoot| {
            folder.starts_with(&part.folder) && part.toolchain.has_installed(&top.join(folder))
        };
        let owners = self.0.iter().filter(owns);
        owners.max_by_key(|part| part.folder.components().count())
    }

    fn hash_with(&self, setup: Option<&str>) -> u64 {
        let each: Vec<_> = self.0.iter().map(|it| (it.name(), it.wanted)).collect();
        text::hash(format!("{setup:?} {each:?}"))
    }
}

/// Each from the top. Empty outside git.
pub fn manifests_and_locks(top: &Path) -> Result<Vec<PathBuf>> {
    if !top.join(".git").exists() {
        return Ok(Vec::new());
    }
    let list = "ls-files -z --cached --others --exclude-standard --";
    let mut arguments: Vec<String> = list.split(' ').map(Into::into).collect();
    // Each name costs a pass over all files, and the others' builds fetch what they need.
    for toolchain in LANGUAGES.iter().filter(|it| it.locks().next().is_some()) {
        let names = toolchain
            .manifests
            .split_whitespace()
            .chain(toolchain.locks());
        arguments.extend(names.map(|name| format!("*{name}")));
    }
    let mut files = Git(top).paths(&arguments)?;
    files.sort();
    files.dedup();
    Ok(files)
}

fn parts_of(toolchain: &'static Toolchain, top: &Path, files: &[PathBuf]) -> Vec<InstallRoot> {
    let has_lock = |folder: &&Path| {
        toolchain
            .locks()
            .any(|it| top.join(folder).join(it).exists())
    };
    let has_manifest = |folder: &&Path| {
        let mut manifests = toolchain.manifests.split_whitespace();
        manifests.any(|manifest| top.join(folder).join(manifest).exists())
    };
    let mut requirements: BTreeMap<&Path, String> = BTreeMap::new();
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if !toolchain.reads(file) {
            continue;
        }
        let folders = || file.ancestors().skip(1);
        let root = folders()
            .find(has_lock)
            .or_else(|| folders().filter(has_manifest).last());
        let Some((root, bytes)) = root.zip(fs::read(top.join(file)).ok()) else {
            continue;
        };
        let content = String::from_utf8_lossy(&bytes);
        let hash = if toolchain.locks().any(|lock| name == lock) {
            text::hash(&*content)
        } else {
            text::hash((toolchain.requirements)(&name, &content))
        };
        *requirements.entry(root).or_default() += &hash.to_string();
    }
    let part = |(folder, hashes): (&Path, String)| InstallRoot {
        folder: folder.into(),
        toolchain,
        wanted: text::hash(hashes),
    };
    requirements.into_iter().map(part).collect()
}

/// What the dependencies of a part match. A person's are taken to match their files.
pub(super) fn installed_for(record: &CheckoutRecord, part: &InstallRoot) -> u64 {
    let recorded = record.installed.get(&part.name());
    recorded.copied().unwrap_or(part.wanted)
}

/// A command that brings dependencies up to date.
pub struct Install {
    pub dir: PathBuf,
    pub command: String,
}

impl Install {
    /// As a person would type it in this folder.
    pub fn as_typed_in(&self, folder: &Path) -> String {
        if self.dir == folder {
            return self.command.clone();
        }
        format!(
            "(cd {} && {})",
            text::shell_word(&self.dir.to_string_lossy()),
            self.command
        )
    }
}

impl Checkout {
    /// Whether it has been made ready, with this set-up, for the lock files that it has now.
    pub fn is_ready(&self, setup: Option<&str>) -> Result<bool> {
        let Some(ready_for) = self.record().ready_for else {
            return Ok(false);
        };
        Ok(ready_for == Parts::of(&self.top)?.hash_with(setup))
    }

    pub fn was_ever_ready(&self) -> bool {
        self.record().ready_for.is_some()
    }

    pub fn note_ready(&self, setup: Option<&str>) -> Result<()> {
        let parts = Parts::of(&self.top)?;
        self.update_record(|record| {
            record.setup = setup.map(Into::into);
            record.ready_for = Some(parts.hash_with(setup));
            record.installed = parts.0.iter().map(|it| (it.name(), it.wanted)).collect();
        })
    }

    /// Has the set-up run again before the next use.
    pub fn note_unready(&self) -> Result<()> {
        self.update_record(|record| record.ready_for = record.ready_for.and(Some(0)))
    }

    /// The commands for the parts whose dependencies are here, and match other lock files.
    pub fn due_installs(&self) -> Result<Vec<Install>> {
        let record = self.record();
        self.installs_of(|part| installed_for(&record, part) != part.wanted)
    }

    /// The commands for all parts whose dependencies are here.
    pub fn all_installs(&self) -> Result<Vec<Install>> {
        self.installs_of(|_| true)
    }

    fn installs_of(&self, is_due: impl Fn(&InstallRoot) -> bool) -> Result<Vec<Install>> {
        let mut due = Vec::new();
        for part in Parts::of(&self.top)?.0.into_iter().filter(is_due) {
            let dir = self.top.join(&part.folder);
            let folder = Folder::read(&dir);
            // Without a folder of the checkout's own, an install would change the person's.
            let has_own = |name: &String| {
                !name.ends_with(".egg-info") && part.toolchain.has_installed(&dir.join(name))
            };
            if !folder.entries.keys().any(has_own) && !self.has_activated(part.toolchain) {
                continue;
            }
            let update = (part.toolchain.commands)(&folder).and_then(|it| it.update);
            due.extend(update.map(|command| Install { dir, command }));
        }
        Ok(due)
    }

    /// Whether a lock file or a manifest differs between two commits.
    pub fn requirements_differ(&self, from: &str, to: &str) -> Result<bool> {
        let changes = Git(&self.top).changes_between(from, to)?;
        let mut files = changes.iter().map(|change| &change.path);
        Ok(files.any(|file| LANGUAGES.iter().any(|it| it.reads(file))))
    }
}

/// What a work tree required at one moment.
pub struct Requirements(Parts);

impl Requirements {
    pub fn of(top: &Path) -> Result<Self> {
        Parts::of(top).map(Self)
    }

    /// The commands by which a person gets what it has come to require since.
    pub fn installs_since(&self, top: &Path) -> Result<Vec<Install>> {
        let is_known = |part: &InstallRoot| {
            let mut before = self.0.0.iter();
            before.any(|it| it.name() == part.name() && it.wanted == part.wanted)
        };
        let mut installs = Vec::new();
        for part in Parts::of(top)?.0.iter().filter(|part| !is_known(part)) {
            let dir: PathBuf = top.join(&part.folder).components().collect();
            let commands = (part.toolchain.commands)(&Folder::read(&dir));
            let command = commands.and_then(|it| it.setup.or(it.update));
            installs.extend(command.map(|command| Install { dir, command }));
        }
        Ok(installs)
    }
}
