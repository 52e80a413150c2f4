//! A hooks folder of the checkout's own, so that what installs a hook there leaves the person's.
//!
//! It has a wrapper for each of the project's hooks. In a worktree git gives a hook `GIT_DIR`, with
//! which a test's `git init` in another folder would act on the person's repository.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Checkout;
use crate::sys::git::Git;
use crate::sys::platform;
use crate::text;

const VARIABLE: &str = "GIT_CONFIG_PARAMETERS";

/// The index of a partial commit has another name, and the hook needs that one.
const WRAPPER: &str = "#!/bin/sh
# Written by ralph.
unset GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR
case $GIT_INDEX_FILE in */index) unset GIT_INDEX_FILE ;; esac
";

impl Checkout {
    fn hooks_folder(&self) -> PathBuf {
        self.own_folder().join("hooks")
    }

    pub fn has_hooks(&self) -> Result<bool> {
        Ok(!hooks_in(&self.hooks_folder()).is_empty() || !self.hook_settings("event")?.is_empty())
    }

    pub fn has_hook(&self, event: &str) -> Result<bool> {
        let is_its = |(_, set): &(String, String)| set == event;
        Ok(self.hooks_folder().join(event).is_file()
            || self.hook_settings("event")?.iter().any(is_its))
    }

    /// One key of each hook that git's settings have in place of a file: its name, and the value.
    fn hook_settings(&self, key: &str) -> Result<Vec<(String, String)>> {
        let question = [
            "config",
            "-z",
            "--get-regexp",
            &format!(r"^hook\..*\.{key}$"),
        ];
        let answer = Git(&self.top).ask(&question, &[])?.unwrap_or_default();
        let read = |entry: &str| {
            let (setting, value) = entry.split_once('\n')?;
            let (name, _) = setting.strip_prefix("hook.")?.rsplit_once('.')?;
            Some((name.into(), value.into()))
        };
        Ok(answer.split('\0').filter_map(read).collect())
    }

    /// Makes the wrappers match the hooks that there are now.
    pub fn wrap_hooks(&self) -> Result<()> {
        let git = Git(&self.top);
        let ask = [
            "rev-parse",
            "--path-format=absolute",
            "--git-dir",
            "--git-path",
            "hooks",
        ];
        let answer = git.run(&ask)?;
        let (git_folder, theirs) = answer.split_once('\n').unwrap_or_default();
        let folder = self.hooks_folder();
        let installed = self.own_folder().join("installed-hooks");
        fs::create_dir_all(&folder)?;
        for (name, hook) in hooks_in(&folder) {
            if fs::read(&hook)?.starts_with(WRAPPER.as_bytes()) {
                fs::remove_file(hook)?;
            } else {
                fs::create_dir_all(&installed)?;
                platform::rename(&hook, &installed.join(name))?;
            }
        }
        let mut hooks = hooks_in(theirs.as_ref());
        hooks.extend(hooks_in(&installed));
        for (name, hook) in hooks {
            let hook = text::shell_word(&hook.to_string_lossy());
            fs::write(folder.join(&name), format!("{WRAPPER}exec {hook} \"$@\"\n"))?;
            platform::make_executable(&folder.join(name))?;
        }
        self.write_settings(git_folder)
    }

    /// The settings hold for this worktree alone, and not for a repository that a test makes.
    fn write_settings(&self, git_folder: &str) -> Result<()> {
        let settings = self.own_folder().join("gitconfig");
        let folder = serde_json::to_string(&self.hooks_folder())?;
        let mut lines = vec![format!("[core]\n\thooksPath = {folder}\n")];
        for (name, command) in self.hook_settings("command")? {
            let name = serde_json::to_string(&name)?;
            let wrapped = serde_json::to_string(&format!("{WRAPPER}{command}"))?;
            lines.push(format!("[hook {name}]\n\tcommand = {wrapped}\n"));
        }
        fs::write(&settings, lines.concat())?;
        let escaped = |text: String, special| text.replace(special, &format!("\\{special}"));
        let pattern = ['\\', '*', '?', '[']
            .into_iter()
            .fold(git_folder.to_owned(), escaped);
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let key = quoted(&format!("includeIf.gitdir:{pattern}.path"));
        let parameter = format!("{key}={}", quoted(&settings.to_string_lossy()));
        Ok(fs::write(
            self.own_folder().join("git-parameter"),
            parameter,
        )?)
    }

    pub(super) fn hooks_variable(&self) -> Option<(String, String)> {
        let own = fs::read_to_string(self.own_folder().join("git-parameter")).ok()?;
        let inherited = std::env::var(VARIABLE).unwrap_or_default();
        Some((VARIABLE.into(), format!("{inherited} {own}").trim().into()))
    }
}

/// By name. Samples and helper files have a dot in theirs.
fn hooks_in(folder: &Path) -> BTreeMap<OsString, PathBuf> {
    let mut hooks = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let can_run = |about: fs::Metadata| {
            about.is_file() && (cfg!(windows) || platform::is_executable(&about))
        };
        if path.extension().is_none() && fs::metadata(&path).is_ok_and(can_run) {
            hooks.insert(entry.file_name(), path);
        }
    }
    hooks
}
