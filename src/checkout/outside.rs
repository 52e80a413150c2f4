//! The environments that a project uses and that are outside it. A checkout has its own copy, or
//! else an install there would point the person's at the checkout.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::cargo;
use super::installs::Parts;
use super::record::CheckoutRecord;
use super::{Checkout, own_folder_of, python};
use crate::sys::capture::capture_apart;
use crate::sys::git;
use crate::sys::process::{Execution, Order, Program};
use crate::text;
use crate::toolchain::{LANGUAGES, Manager, Toolchain};

/// How long a package manager may take to say where its environment is.
const PATIENCE: Duration = Duration::from_secs(30);
/// Where a checkout has the environment that a package manager keeps elsewhere for the person.
const MANAGED: &str = ".venv";

/// Where the checkout at `top` has its copy of an environment.
pub fn copy_for(top: &Path, original: &Path) -> PathBuf {
    let hash = text::hash(original.as_os_str().as_encoded_bytes()) >> 32;
    own_folder_of(top).join(format!("environment-{hash:08x}"))
}

fn activated(toolchain: &Toolchain) -> impl Iterator<Item = PathBuf> + use<> {
    let values = toolchain
        .variables
        .split_whitespace()
        .filter_map(std::env::var_os);
    let folders = values.map(PathBuf::from).filter(|it| it.is_absolute());
    folders.flat_map(dunce::canonicalize)
}

/// The folders outside `dir` in which the project's dependencies and builds are, for a command that
/// runs there with these variables besides ralph's own.
pub fn own_places(dir: &Path, env: &[(String, String)]) -> Vec<PathBuf> {
    let value = |name: &str| match env.iter().rfind(|(set, _)| set == name) {
        Some((_, value)) => Some(PathBuf::from(value)),
        None => std::env::var_os(name).map(PathBuf::from),
    };
    let top = git::tops(dir).next().unwrap_or(dir);
    let environments = LANGUAGES
        .iter()
        .flat_map(|it| it.variables.split_whitespace());
    let mut places: Vec<_> = environments.filter_map(value).collect();
    for (key, variables) in cargo::FOLDERS {
        let set = variables.iter().find_map(|name| value(name));
        places.extend(set.or_else(|| cargo::configured(dir, key)));
    }
    if !own_folder_of(top).exists() {
        places.extend(
            of_managers(top)
                .into_iter()
                .map(|(environment, _)| environment),
        );
    }
    places.push(top.into());
    places.retain(|place| place.is_absolute() && !place.starts_with(dir));
    places
}

pub fn is_any_activated() -> bool {
    LANGUAGES.iter().any(|it| activated(it).next().is_some())
}

/// The package manager that keeps this folder's environment elsewhere, if there is one.
fn keeper_of(folder: &Path) -> Option<&'static Manager> {
    let unactivated = LANGUAGES.iter().filter(|it| activated(it).next().is_none());
    let mut managers = unactivated.flat_map(|toolchain| toolchain.managers);
    managers.find(|manager| manager.environment.is_some() && folder.join(manager.locks).exists())
}

/// The environments that package managers keep for a work tree, each with its folder from the top.
pub fn of_managers(top: &Path) -> Vec<(PathBuf, PathBuf)> {
    let parts = Parts::of(top).map(|parts| parts.0).unwrap_or_default();
    let mut folders: Vec<_> = parts.into_iter().map(|part| part.folder).collect();
    folders.sort();
    folders.dedup();
    let ask = |folder: PathBuf| Some((ask_manager(&top.join(&folder))?, folder));
    folders.into_iter().filter_map(ask).collect()
}

fn ask_manager(dir: &Path) -> Option<PathBuf> {
    if dir.join(MANAGED).exists() {
        return None;
    }
    let job = Execution {
        program: Program::Shell(keeper_of(dir)?.environment?.into()),
        dir: dir.into(),
        env: &[],
        input: String::new(),
    };
    let answer = capture_apart(job, PATIENCE, &|| Order::GoOn).ok()?;
    let environment = PathBuf::from(answer.stdout.lines().last()?.trim());
    python::is_environment(&environment).then_some(environment)
}

impl Checkout {
    /// Copies the environments that are activated, and those with an editable install of the
    /// project that are on the `PATH` or named in a check.
    pub(super) fn provide_outside(&self, checks: &[String]) -> Result<()> {
        if !self.guard_python_imports()? {
            return Ok(());
        }
        let path = std::env::var_os("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(&path).map(|folder| folder.join("python"));
        let named = checks
            .iter()
            .filter_map(|it| crate::shell::arguments(it))
            .flatten();
        let programs = on_path
            .chain(named.map(PathBuf::from))
            .filter(|it| it.is_absolute());
        let holders = programs.filter_map(|it| dunce::canonicalize(it.parent()?.parent()?).ok());
        let editable = holders.filter(|it| python::imports_from(it, &self.project));
        let mut originals: Vec<_> = LANGUAGES.into_iter().flat_map(activated).collect();
        originals.extend(editable);
        originals.retain(|it| python::is_environment(it) && !it.starts_with(&self.project));
        for original in originals {
            if self.record().outside.contains(&original) {
                continue;
            }
            let copies = self.sources.iter().map(|it| copy_for(it, &original));
            let mut nearest = copies.filter(|copy| copy.is_dir());
            let nearest = nearest.next().unwrap_or_else(|| original.clone());
            self.copy_folder(&nearest, &copy_for(&self.top, &original))?;
            let installed = self.installed_in_nearest_source()?;
            self.update_record(|record| {
                record.outside.push(original);
                for (part, hash) in installed {
                    record.installed.entry(part).or_insert(hash);
                }
            })?;
        }
        Ok(())
    }

    fn installed_in_nearest_source(&self) -> Result<Vec<(String, u64)>> {
        let Some(source) = self.present_sources().next() else {
            return Ok(Vec::new());
        };
        let record = CheckoutRecord::of(source);
        let parts = Parts::of(source)?.0;
        let each = parts
            .iter()
            .map(|it| (it.name(), super::installs::installed_for(&record, it)));
        Ok(each.collect())
    }

    /// Brings its copies up to date with what a source uses.
    pub(super) fn mirror_outside(&self, source: &Path) -> Result<()> {
        for original in self.record().outside {
            let theirs = Some(copy_for(source, &original)).filter(|copy| copy.is_dir());
            let copy = copy_for(&self.top, &original);
            self.copy_folder(theirs.as_ref().unwrap_or(&original), &copy)?;
        }
        Ok(())
    }

    /// A package manager would look for another environment here, since it goes by the path.
    pub(super) fn provide_managed(&self) -> Result<()> {
        let parts = Parts::of(&self.top)?.0;
        let lacks = |folder: &Path| keeper_of(folder).is_some() && !folder.join(MANAGED).exists();
        if !parts.iter().any(|part| lacks(&self.top.join(&part.folder))) {
            return Ok(());
        }
        for (environment, folder) in of_managers(&self.project) {
            let folder = self.top.join(folder);
            if lacks(&folder) {
                self.copy_folder(&environment, &folder.join(MANAGED))?;
            }
        }
        Ok(())
    }

    /// Whether this folder, from the top, stands for one that a package manager keeps elsewhere.
    pub(super) fn is_managed(&self, folder: &Path) -> bool {
        let place = self.top.join(folder);
        folder.ends_with(MANAGED) && place.parent().and_then(keeper_of).is_some()
    }

    /// Whether the toolchain's commands get an environment of this checkout's by a variable.
    pub(super) fn has_activated(&self, toolchain: &Toolchain) -> bool {
        let relocation = self.relocation();
        let mut copies = activated(toolchain).filter_map(|it| relocation.path(&it));
        copies.any(|copy| copy.is_dir())
    }
}
