//! Every call of git, read by porcelain output and exit code.

mod merge;
mod status;
mod tree;

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

pub use self::merge::{Merged, merge_texts, texts_clash};
pub use self::status::{GitStatus, IndexEntry, PathState};
pub use self::tree::{Change, TreeEntry};
use super::platform;
use crate::error::refuse;
use crate::text;

/// Options that keep git from starting programs that would outlive it, and from doing in
/// submodules what it was asked to do in one repository.
pub(super) const QUIET: [&str; 8] = [
    "-c",
    "core.fsmonitor=false",
    "-c",
    "gc.auto=0",
    "-c",
    "maintenance.auto=false",
    "-c",
    "submodule.recurse=false",
];

/// Options that turn off the hooks of a commit or a switch: those in the hooks folder, and those
/// that git's settings name, which have a switch for each event and none for all.
pub fn without_hooks(arguments: &[&str]) -> Vec<OsString> {
    const EVENTS: &str = "pre-commit prepare-commit-msg commit-msg post-commit post-rewrite \
        post-checkout post-index-change reference-transaction";
    let events = EVENTS.split_whitespace();
    let mut settings: Vec<_> = events
        .map(|it| format!("hook.{it}.enabled=false"))
        .collect();
    settings.push("core.hooksPath=/dev/null".into());
    let options = settings.iter().flat_map(|setting| ["-c", setting]);
    options
        .chain(arguments.iter().copied())
        .map(Into::into)
        .collect()
}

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
    /// The git folder of this work tree alone, with its HEAD and its index.
    pub own: PathBuf,
}

/// git ran, and did not exit with 0.
#[derive(Debug)]
struct GitFailure {
    verb: String,
    code: Option<i32>,
    words: String,
}

impl fmt::Display for GitFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "git {} failed: {}", self.verb, self.words)
    }
}

impl std::error::Error for GitFailure {}

/// Whether git exited with 1, which is how it answers no. Its faults have other codes.
fn is_no(error: &anyhow::Error) -> bool {
    let failure = error.downcast_ref::<GitFailure>();
    failure.is_some_and(|failure| failure.code == Some(1))
}

/// git, run in a folder.
#[derive(Clone, Copy)]
pub struct Git<'a>(pub &'a Path);

impl Git<'_> {
    fn command(self) -> Command {
        let mut command = Command::new("git");
        forget_repository(&mut command).current_dir(self.0);
        command.args(QUIET);
        command
    }

    fn call<S: AsRef<OsStr>>(
        self,
        arguments: &[S],
        index: Option<&Path>,
        input: &[u8],
    ) -> Result<Vec<u8>> {
        let mut command = self.command();
        command.args(arguments);
        command.env("GIT_OPTIONAL_LOCKS", "0");
        if let Some(index) = index {
            command.env("GIT_INDEX_FILE", index);
        }
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        platform::shield(&mut command);
        tracing::debug!("{command:?}");
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot run git in {}", self.0.display()))?;
        let mut stdin = child.stdin.take().context("git has no input")?;
        let output = std::thread::scope(|scope| {
            if input.is_empty() {
                drop(stdin);
            } else {
                // If git stops reading, its own error says why.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        })?;
        if !output.status.success() {
            let is_verb = |word: &&OsStr| *word != "-c" && !word.as_encoded_bytes().contains(&b'=');
            let verb = arguments
                .iter()
                .map(AsRef::as_ref)
                .find(is_verb)
                .map(OsStr::display);
            let failure = GitFailure {
                verb: verb.context("git got no command")?.to_string(),
                code: output.status.code(),
                words: text::line(&String::from_utf8_lossy(&output.stderr), 600),
            };
            return Err(failure.into());
        }
        Ok(output.stdout)
    }

    pub fn bytes<S: AsRef<OsStr>>(self, arguments: &[S]) -> Result<Vec<u8>> {
        self.call(arguments, None, &[])
    }

    pub fn run<S: AsRef<OsStr>>(self, arguments: &[S]) -> Result<String> {
        self.feed(arguments, &[])
    }

    /// For commands that read their standard input.
    pub fn feed<S: AsRef<OsStr>>(self, arguments: &[S], input: &[u8]) -> Result<String> {
        let output = self.call(arguments, None, input)?;
        Ok(String::from_utf8_lossy(&output)
            .trim_end_matches('\n')
            .into())
    }

    /// For commands that answer "no" with exit code 1, which gives None. Any other code is a
    /// failure, and says nothing about the question.
    pub fn ask<S: AsRef<OsStr>>(self, arguments: &[S], input: &[u8]) -> Result<Option<String>> {
        match self.feed(arguments, input) {
            Err(error) if is_no(&error) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// The content of a blob, by its id or as `COMMIT:PATH`.
    pub fn blob(self, name: &str) -> Result<Vec<u8>> {
        self.bytes(&["cat-file", "blob", name])
    }

    /// Makes a blob of exactly these bytes, and gives its id.
    pub fn store(self, bytes: &[u8]) -> Result<String> {
        self.feed(&["hash-object", "-w", "--no-filters", "--stdin"], bytes)
    }

    /// For commands given `-z` that list paths.
    pub fn paths<S: AsRef<OsStr>>(self, arguments: &[S]) -> Result<Vec<PathBuf>> {
        let output = self.bytes(arguments)?;
        Ok(fields(&output).map(platform::path_from_bytes).collect())
    }

    /// Those below this folder, tracked or not.
    pub fn unignored_files(self) -> Result<Vec<PathBuf>> {
        self.paths(&[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])
    }

    pub fn repository(self) -> Option<Repository> {
        let found = self.run(&[
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-common-dir",
            "--git-dir",
        ]);
        let found = found.ok()?;
        let mut folders = found.lines().map(dunce::canonicalize);
        Some(Repository {
            top: folders.next()?.ok()?,
            common: folders.next()?.ok()?,
            own: folders.next()?.ok()?,
        })
    }

    /// Fails in a repository of another user's, which otherwise looks like no repository.
    pub fn refuse_distrusted(self) -> Result<()> {
        let Some(top) = tops(self.0).next() else {
            return Ok(());
        };
        let answer = self.run(&["rev-parse", "--git-dir"]);
        if answer.is_err_and(|error| error.to_string().contains("safe.directory")) {
            let top = text::shell_word(&top.to_string_lossy());
            refuse!(
                "git does not trust {top}, since it belongs to another user",
                hint = "if you do: git config --global --add safe.directory {top}"
            );
        }
        Ok(())
    }

    /// The top of the work tree, or the folder itself outside git.
    pub fn top(self) -> PathBuf {
        self.repository()
            .map_or_else(|| self.0.into(), |repository| repository.top)
    }

    pub fn resolve(self, name: &str) -> Result<String> {
        self.run(&["rev-parse", "--verify", "--end-of-options", name])
    }

    /// None if there is nothing of that name.
    pub fn find(self, name: &str) -> Result<Option<String>> {
        let question = ["rev-parse", "--verify", "--quiet", "--end-of-options", name];
        self.ask(&question, &[])
    }

    pub fn has_commit(self, commit: &str) -> Result<bool> {
        Ok(self.find(&format!("{commit}^{{commit}}"))?.is_some())
    }

    pub fn branch(self) -> Option<String> {
        let branch = self.run(&["branch", "--show-current"]).ok()?;
        (!branch.is_empty()).then_some(branch)
    }

    /// Whether `later` is `earlier` or descends from it. No, if either is gone.
    pub fn is_ancestor(self, earlier: &str, later: &str) -> Result<bool> {
        if earlier == later {
            return Ok(true);
        }
        match self.ask(&["merge-base", "--is-ancestor", earlier, later], &[]) {
            Err(_) if !self.has_commit(earlier)? || !self.has_commit(later)? => Ok(false),
            answer => Ok(answer?.is_some()),
        }
    }

    pub fn is_enabled(self, setting: &str) -> Result<bool> {
        let value = self.ask(&["config", "--type=bool", setting], &[])?;
        Ok(value.is_some_and(|value| value == "true"))
    }

    /// Those of the paths that git ignores.
    pub fn ignored<'p>(self, paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<Vec<PathBuf>> {
        let ignored = self.ask(&["check-ignore", "-z", "--stdin"], &zero_ended(paths))?;
        let ignored = ignored.unwrap_or_default();
        Ok(ignored.split_terminator('\0').map(Into::into).collect())
    }

    pub fn diff(self, from: &str, to: &str) -> Result<String> {
        self.run(&["diff-tree", "-r", "-M", "--patch-with-stat", from, to])
    }
}

/// The fields of output that was asked for with `-z`.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}

/// Paths as input for `-z --stdin`.
pub fn zero_ended<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    let mut input = Vec::new();
    for path in paths {
        input.extend(path_bytes(path));
        input.push(0);
    }
    input
}

/// A path inside a repository as git writes it, with forward slashes on every system.
fn path_bytes(path: &Path) -> Vec<u8> {
    let names: Vec<_> = path.iter().map(OsStr::as_encoded_bytes).collect();
    names.join(&b'/')
}

/// The work trees that `dir` is in, innermost first, found without running git.
pub fn tops(dir: &Path) -> impl Iterator<Item = &Path> {
    dir.ancestors()
        .filter(|folder| folder.join(".git").exists())
}

/// A pathspec that means this one path, whatever characters it has.
pub fn literal(path: &Path) -> OsString {
    let mut pathspec = OsString::from(":(literal)");
    pathspec.push(path);
    pathspec
}

/// The arguments of a command that ends in pathspecs.
pub fn with_paths<P: AsRef<Path>>(words: &[&str], paths: &[P]) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = words.iter().map(Into::into).collect();
    arguments.push("--".into());
    arguments.extend(paths.iter().map(|path| literal(path.as_ref())));
    arguments
}

/// The folder that names a project: the main work tree, which all its worktrees share, or else
/// the folder itself.
pub fn project(dir: &Path) -> PathBuf {
    let Some(Repository { common, .. }) = Git(dir).repository() else {
        return dir.into();
    };
    if common.ends_with(".git") {
        return common.parent().unwrap_or(&common).into();
    }
    // A submodule's git folder records where its work tree is. A bare repository has none.
    let tree = Git(&common).run(&["config", "core.worktree"]).ok();
    tree.and_then(|tree| dunce::canonicalize(common.join(tree)).ok())
        .unwrap_or(common)
}
