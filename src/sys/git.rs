//! Every call of git, read by porcelain output and exit code.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::platform;
use crate::text;

/// Options that keep git from starting programs that would outlive it.
pub(super) const QUIET: [&str; 6] = [
    "-c",
    "core.fsmonitor=false",
    "-c",
    "gc.auto=0",
    "-c",
    "maintenance.auto=false",
];

/// A git hook or alias that started ralph may have pointed git at a repository of its own.
pub fn forget_repository(command: &mut Command) -> &mut Command {
    for name in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
    ] {
        command.env_remove(name);
    }
    command
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    /// The top of this work tree.
    pub top: PathBuf,
    /// The git folder that all its worktrees share.
    pub common: PathBuf,
}

#[derive(Debug, Default)]
pub struct Changes {
    pub head: Option<String>,
    /// Changed, deleted and untracked paths, from the top of the work tree.
    pub paths: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Git<'a>(pub &'a Path);

impl Git<'_> {
    fn output<S: AsRef<OsStr>>(self, arguments: &[S], index: Option<&Path>) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        forget_repository(&mut command)
            .args(QUIET)
            .args(arguments)
            .current_dir(self.0)
            .stdin(Stdio::null());
        command
            .env("GIT_OPTIONAL_LOCKS", "0")
            .envs(index.map(|index| ("GIT_INDEX_FILE", index)));
        platform::shield(&mut command);
        tracing::debug!("{command:?}");
        let output = command
            .output()
            .with_context(|| format!("cannot run git in {}", self.0.display()))?;
        if !output.status.success() {
            let verb = arguments
                .first()
                .map(|verb| verb.as_ref().to_string_lossy())
                .unwrap_or_default();
            bail!(
                "git {verb} failed: {}",
                text::line(&String::from_utf8_lossy(&output.stderr), 600)
            );
        }
        Ok(output.stdout)
    }

    pub fn bytes<S: AsRef<OsStr>>(self, arguments: &[S]) -> Result<Vec<u8>> {
        self.output(arguments, None)
    }

    /// For commands that list paths under `-z`.
    pub fn paths<S: AsRef<OsStr>>(self, arguments: &[S]) -> Result<Vec<PathBuf>> {
        let listing = self.bytes(arguments)?;
        let paths = listing
            .split(|&byte| byte == 0)
            .filter(|path| !path.is_empty());
        Ok(paths.map(platform::path_from_bytes).collect())
    }

    fn call<S: AsRef<OsStr>>(self, arguments: &[S], index: Option<&Path>) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(arguments, index)?)
            .trim_end_matches('\n')
            .into())
    }

    pub fn run<S: AsRef<OsStr>>(self, arguments: &[S]) -> Result<String> {
        self.call(arguments, None)
    }

    /// For commands given `-z`.
    pub fn list(self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self
            .run(arguments)?
            .split('\0')
            .filter(|item| !item.is_empty())
            .map(String::from)
            .collect())
    }

    pub fn repository(self) -> Option<Repository> {
        let found = self
            .run(&[
                "rev-parse",
                "--path-format=absolute",
                "--show-toplevel",
                "--git-common-dir",
            ])
            .ok()?;
        let (top, common) = found.split_once('\n')?;
        Some(Repository {
            top: dunce::canonicalize(top).ok()?,
            common: dunce::canonicalize(common).ok()?,
        })
    }

    /// The top of the work tree, or the folder itself outside git.
    pub fn top(self) -> PathBuf {
        self.repository()
            .map_or_else(|| self.0.into(), |repository| repository.top)
    }

    pub fn resolve(self, name: &str) -> Result<String> {
        self.run(&["rev-parse", "--verify", "--end-of-options", name])
    }

    pub fn branch(self) -> Option<String> {
        self.run(&["branch", "--show-current"])
            .ok()
            .filter(|branch| !branch.is_empty())
    }

    pub fn changes(self) -> Result<Changes> {
        let status = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
        ];
        let mut changes = Changes::default();
        for entry in self.list(&status)? {
            if let Some(head) = entry.strip_prefix("# branch.oid ") {
                changes.head = (head != "(initial)").then(|| head.into());
            }
            let fields = match entry.as_bytes()[0] {
                b'1' => 9,
                b'u' => 11,
                b'?' => 2,
                _ => continue,
            };
            changes
                .paths
                .extend(entry.splitn(fields, ' ').last().map(String::from));
        }
        Ok(changes)
    }

    /// Stages every change, and says whether there was any.
    pub fn stage(self) -> Result<bool> {
        let any = !self.changes()?.paths.is_empty();
        if any {
            self.run(&["add", "--all"])?;
        }
        Ok(any)
    }

    pub fn changed_between(self, from: &str, to: &str) -> Result<Vec<String>> {
        self.list(&["diff-tree", "-r", "-z", "--name-only", from, to])
    }

    pub fn diff(self, from: &str, to: &str) -> Result<String> {
        self.run(&["diff-tree", "-r", "-M", "--patch-with-stat", from, to])
    }

    /// A tree of the files as they are, untracked ones included. The index is left alone.
    pub fn snapshot(self) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        let real = self
            .0
            .join(self.run(&["rev-parse", "--git-path", "index"])?);
        if let Ok(written) = std::fs::metadata(&real).and_then(|about| about.modified()) {
            std::fs::copy(&real, &index)?;
            // git compares file times with the index's own to know which entries it must not trust.
            std::fs::File::options()
                .write(true)
                .open(&index)?
                .set_modified(written)?;
        }
        self.call(&["add", "--all"], Some(&index))?;
        self.call(&["write-tree"], Some(&index))
    }

    /// A commit on no branch, made without hooks.
    pub fn commit_tree(self, tree: &str, parent: &str, message: &str) -> Result<String> {
        self.run(&[
            "commit-tree",
            "--no-gpg-sign",
            "-p",
            parent,
            "-m",
            message,
            tree,
        ])
    }
}

/// The work trees that `dir` is in, innermost first, found without running git.
pub fn tops(dir: &Path) -> impl Iterator<Item = &Path> {
    dir.ancestors()
        .filter(|folder| folder.join(".git").exists())
}

/// A pathspec that means this one path, whatever characters it has.
pub fn literal(path: &Path) -> String {
    format!(":(literal){}", path.display())
}

/// The folder that names a project: the main work tree, which all its worktrees share, or else the folder itself.
pub fn project(dir: &Path) -> PathBuf {
    match Git(dir).repository() {
        Some(Repository { common, .. }) if common.ends_with(".git") => {
            common.parent().unwrap_or(&common).into()
        }
        // A submodule's git folder records where its work tree is. A bare repository has none.
        Some(Repository { common, .. }) => {
            let tree = Git(&common).run(&["config", "core.worktree"]).ok();
            tree.and_then(|tree| dunce::canonicalize(common.join(tree)).ok())
                .unwrap_or(common)
        }
        None => dir.into(),
    }
}
