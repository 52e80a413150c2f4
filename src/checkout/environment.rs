//! The variables and command lines of what runs in a checkout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Checkout, Relocation};
use crate::toolchain::FileKinds;

/// These have package managers keep a new environment in the checkout, and not by its path.
const SETTINGS: [(&str, &str); 3] = [
    ("POETRY_VIRTUALENVS_IN_PROJECT", "true"),
    ("PIPENV_VENV_IN_PROJECT", "1"),
    // It would write to the person's hooks folder, whichever one git is told to use.
    ("SKIP_INSTALL_SIMPLE_GIT_HOOKS", "1"),
];

/// This keeps an install from setting up git hooks, whose settings all worktrees share.
const FOR_SETUP: [(&str, &str); 1] = [("HUSKY", "0")];

#[derive(Clone, Copy, PartialEq)]
pub enum EnvironmentUse {
    /// An agent, a check or a hook.
    Work,
    /// A set-up, which may well fetch things from the person's folder.
    Setup,
}

impl Checkout {
    /// The variables that differ from ralph's own.
    pub fn environment(&self, purpose: EnvironmentUse) -> Vec<(String, String)> {
        let mut relocation = self.relocation();
        let mut changed = BTreeMap::new();
        for folder in self.shared_cargo_folders() {
            relocation.add(&folder.shared, &folder.own);
            changed.insert(folder.variable.into(), folder.own.display().to_string());
        }
        for (name, value) in std::env::vars_os() {
            let Some((name, value)) = name.to_str().zip(value.to_str()) else {
                continue;
            };
            let is_ralphs = name == "HOME" || name.starts_with("RALPH_");
            if !is_ralphs && let Some(value) = self.redirected(value, &relocation, purpose) {
                changed.insert(name.to_owned(), value);
            }
        }
        let inherited = std::env::var("PYTHONPATH").ok();
        let python_path = self.python_path(
            changed
                .get("PYTHONPATH")
                .or(inherited.as_ref())
                .map(String::as_str),
        );
        changed.extend(python_path.map(|path| ("PYTHONPATH".into(), path)));
        changed.extend(self.hooks_variable());
        let for_setup = FOR_SETUP
            .iter()
            .filter(|_| purpose == EnvironmentUse::Setup);
        let settings = SETTINGS.iter().chain(for_setup);
        changed.extend(settings.map(|&(name, value)| (name.into(), value.into())));
        changed.into_iter().collect()
    }

    /// A variable's value, as a path or a list of them. None if it stays as it is.
    fn redirected(
        &self,
        value: &str,
        relocation: &Relocation,
        purpose: EnvironmentUse,
    ) -> Option<String> {
        let twin_of = |entry: &PathBuf| {
            let real = || {
                dunce::canonicalize(entry)
                    .ok()
                    .filter(|_| entry.is_absolute())
            };
            let twin = relocation
                .path(entry)
                .or_else(|| relocation.path(&real()?))?;
            let applies = self.is_a_tools(entry, &twin)
                || (purpose == EnvironmentUse::Work && (twin.exists() || !entry.exists()));
            applies.then_some(twin)
        };
        let entries: Vec<_> = std::env::split_paths(value).collect();
        let twins: Vec<_> = entries.iter().map(twin_of).collect();
        if twins.iter().all(Option::is_none) {
            return None;
        }
        let redirected = twins
            .into_iter()
            .zip(entries)
            .map(|(twin, entry)| twin.unwrap_or(entry));
        std::env::join_paths(redirected).ok()?.into_string().ok()
    }

    /// Whether a path leads into a folder of which each checkout has its own.
    fn is_a_tools(&self, original: &Path, twin: &Path) -> bool {
        let Ok(inside) = twin.strip_prefix(&self.top) else {
            return true;
        };
        // In a project that is the home folder, most such folders belong to other projects.
        let is_home = std::env::home_dir().is_some_and(|home| home.starts_with(&self.project));
        original.is_absolute()
            && !is_home
            && FileKinds::new(&self.project).of_folder(inside).is_some()
    }

    /// A check, with its paths into the project leading to this checkout.
    pub fn command(&self, line: &str) -> String {
        self.spelled_relocation().command(line, |_| true)
    }

    /// The same for a check whose own files may be only in the person's folder.
    pub fn command_with_own_files(&self, line: &str) -> String {
        let applies = |twin: &Path| {
            let inside = twin.strip_prefix(&self.top).unwrap_or(twin);
            twin.exists() || !self.project.join(inside).exists()
        };
        self.spelled_relocation().command(line, applies)
    }

    /// Also knows the other ways in which a person writes the project's path.
    fn spelled_relocation(&self) -> Relocation {
        let mut relocation = self.relocation();
        for folder in self.shared_cargo_folders() {
            relocation.add(&folder.shared, &folder.own);
        }
        let mut tops = vec![self.project.clone()];
        let typed = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
        let is_project = |it: &&Path| dunce::canonicalize(it).is_ok_and(|it| it == self.project);
        tops.extend(typed.ancestors().find(is_project).map(Into::into));
        let home = std::env::home_dir().unwrap_or_default();
        for top in tops {
            relocation.add(&top, &self.top);
            let from_home = top.strip_prefix(&home).ok();
            let Some(rest) = from_home.filter(|it| it.is_relative() && *it != "") else {
                continue;
            };
            for spelling in ["~", "$HOME", "${HOME}"] {
                relocation.add_spelling(&format!("{spelling}/{}", rest.display()), &self.top);
            }
        }
        relocation
    }
}
