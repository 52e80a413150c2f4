//! The person's uncommitted files that a worktree needs. It gets copies, which are not committed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::bystanders::Author;
use super::config::is_config;
use super::notes::Loan;
use super::survey::{self, Survey};
use super::{Workspace, is_ignored, listed};
use crate::checkout::{is_installed_file, products_of};
use crate::sys::git::{self, Git, PathState};
use crate::sys::platform;
use crate::text::normal;
use crate::toolchain::FolderKind;

/// Settings for an agent that people keep out of git.
const AGENT_SETTINGS: [&str; 9] = [
    ".mcp.json",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.local.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".claude/CLAUDE.md",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

/// Folders of such settings, of which git may have some files and lack others.
const AGENT_FOLDERS: [&str; 4] = [
    ".claude/agents",
    ".claude/commands",
    ".claude/rules",
    ".claude/skills",
];

/// The uncommitted files of a checkout, each from its top.
#[derive(Default)]
pub struct Uncommitted {
    pub carried: Vec<PathBuf>,
    /// The tracked ones that are wanted.
    pub edited: Vec<PathBuf>,
    /// By the highest folder that holds nothing else.
    pub left_behind: Vec<PathBuf>,
    /// The folder of their commit hooks, whose copies go without saying.
    hooks: Option<PathBuf>,
}

impl Uncommitted {
    /// `instructions` is the text of the prompt and the plan, in which files may be named.
    pub fn find(checkout: &Workspace, instructions: &str) -> Result<Self> {
        let survey = checkout.survey()?;
        let inside = &checkout.origin.inside;
        let mut wanted: HashSet<PathBuf> = HashSet::new();
        for word in path_like_words(instructions) {
            wanted.insert(normal(&inside.join(word)));
            let from_top = Path::new(word).strip_prefix(&checkout.top);
            wanted.insert(normal(from_top.unwrap_or(word.as_ref())));
        }
        for folder in inside.ancestors() {
            wanted.extend(AGENT_SETTINGS.map(|name| folder.join(name)));
        }

        let mut carried: BTreeSet<PathBuf> = included(checkout.git())?.into_iter().collect();
        carried.extend(wanted_files(checkout, &survey, &wanted));
        // A checkout has copies of these by other means.
        let is_installed =
            |path: &Path| survey.kinds.of_folder(path) == Some(FolderKind::Dependencies);
        carried.retain(|path| !is_config(path) && !path.parent().is_some_and(is_installed));
        let products = products_of(&checkout.top)?;
        let mut left_behind = Vec::new();
        for path in uncommitted_in_brief(checkout.git())? {
            let is_a_tools =
                survey.kinds.of_folder(&path).is_some() || survey.kinds.is_output(&path);
            let is_built = products.contains(&path);
            if is_a_tools
                || is_built
                || (is_installed_file(&path) && is_ignored(checkout.git(), [&path])?)
            {
                continue;
            }
            let mut files = survey::files_below(&checkout.top, &path).peekable();
            let deleted = files.peek().is_none();
            let lacks = files.any(|file| !carried.contains(&file) && !checkout.is_plan(&file));
            if (deleted || lacks) && !is_config(&path) {
                left_behind.push(path);
            }
        }
        let tracked = survey
            .found
            .iter()
            .filter(|it| !it.is_ignored() && !it.is_untracked());
        let tracked: HashSet<_> = tracked.map(|found| &found.path).collect();
        let (edited, carried) = carried.into_iter().partition(|path| tracked.contains(path));
        Ok(Self {
            carried,
            edited,
            left_behind,
            hooks: hook_folder(checkout),
        })
    }

    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let is_hook = |path: &Path| self.hooks.as_ref().is_some_and(|it| path.starts_with(it));
        let carried: Vec<_> = self.carried.iter().filter(|it| !is_hook(it)).collect();
        if !carried.is_empty() {
            let carried = listed(carried);
            lines.push(format!(
                "Copied from your checkout, and not committed: {carried}"
            ));
        }
        if !self.edited.is_empty() {
            let edited = listed(&self.edited);
            lines.push(format!(
                "The agent reads these with your uncommitted edits, and the checks without: {edited}"
            ));
        }
        if !self.left_behind.is_empty() {
            lines.push(format!(
                "The worktree lacks these uncommitted files of yours: {}. \
                 --setup can make what it needs, and .worktreeinclude names ignored files to copy",
                listed(&self.left_behind)
            ));
        }
        lines
    }
}

/// The uncommitted files that are wanted by name, or are in a folder that is.
fn wanted_files(checkout: &Workspace, survey: &Survey, wanted: &HashSet<PathBuf>) -> Vec<PathBuf> {
    let hooks = hook_folder(checkout);
    let mut known = HashMap::new();
    let mut is_uncommitted = |folder: &Path| {
        let ask = || !is_tracked(checkout.git(), folder);
        *known.entry(folder.to_owned()).or_insert_with(ask)
    };
    let mut files = Vec::new();
    for found in &survey.found {
        if found.in_submodule || found.state == PathState::Repository || found.is_output() {
            continue;
        }
        // Naming a folder such as src/ asks for neither the edits nor the ignored files in it,
        // unless the folder itself is uncommitted.
        let folders = found.path.ancestors().skip(1);
        let mut folders = folders.filter(|folder| !folder.as_os_str().is_empty());
        let in_wanted_folder = folders.any(|folder| {
            let is_an_agents = AGENT_FOLDERS.iter().any(|it| folder.ends_with(it));
            Some(folder) == hooks.as_deref()
                || is_an_agents
                || (wanted.contains(folder) && is_uncommitted(folder))
        });
        if wanted.contains(&found.path) || in_wanted_folder {
            files.push(found.path.clone());
        }
    }
    files.retain(|file| checkout.top.join(file).is_file() || checkout.top.join(file).is_symlink());
    files
}

/// Edited, untracked and ignored paths, with a folder standing for all that is in it.
fn uncommitted_in_brief(git: Git) -> Result<Vec<PathBuf>> {
    let mut paths = git.paths(&["diff", "-z", "--name-only", "--no-renames", "HEAD", "--"])?;
    paths.extend(git.paths(&[
        "ls-files",
        "-z",
        "--others",
        "--directory",
        "--no-empty-directory",
    ])?);
    Ok(paths)
}

fn is_tracked(git: Git, folder: &Path) -> bool {
    let listed = git.run(&git::with_paths(&["ls-tree", "HEAD"], &[folder]));
    !listed.is_ok_and(|listed| listed.is_empty())
}

/// Where `core.hooksPath` looks for hooks, if that is inside each work tree.
fn hook_folder(checkout: &Workspace) -> Option<PathBuf> {
    let folder = PathBuf::from(checkout.git().run(&["config", "core.hooksPath"]).ok()?);
    if !folder.is_relative() {
        return None;
    }
    // husky's folder holds only wrappers of the scripts beside it.
    let folder = if folder.ends_with("_") {
        folder.parent()?
    } else {
        &folder
    };
    Some(normal(folder))
}

/// The ignored files that `.worktreeinclude` names, as Claude Code reads that file.
fn included(git: Git) -> Result<Vec<PathBuf>> {
    if !git.0.join(".worktreeinclude").is_file() {
        return Ok(Vec::new());
    }
    let list = ["ls-files", "-z", "--others", "--ignored"];
    let mut files = git.paths(&[&list[..], &["--exclude-from=.worktreeinclude"]].concat())?;
    let ignored = git.paths(&[&list[..], &["--exclude-standard"]].concat())?;
    let ignored: HashSet<_> = ignored.into_iter().collect();
    files.retain(|file| ignored.contains(file));
    Ok(files)
}

/// The words of a text, and what it has in quotes, without the punctuation around them.
fn path_like_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "`'\"()[]<>*,;:#=“”‘’".contains(c));
    let quoted = text.lines().flat_map(|line| line.split(['`', '\'', '"']));
    words
        .chain(quoted)
        .map(|word| {
            word.trim_start_matches('@')
                .trim_end_matches(['.', '!', '?'])
        })
        .filter(|word| !word.is_empty() && word.len() < 256 && *word != "/")
}

impl Workspace {
    /// Gives a new worktree its copies.
    pub(super) fn carry_files(&self) -> Result<()> {
        for path in self.unchanged_by_the_run(&self.origin.carried)? {
            self.copy_in(path)?;
        }
        Ok(())
    }

    /// A version that the run has committed wins over the person's.
    fn unchanged_by_the_run<'a>(&self, paths: &'a [PathBuf]) -> Result<Vec<&'a PathBuf>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let theirs = Git(&self.origin.top).resolve("HEAD")?;
        let changed = self.git().changes_between(&theirs, "HEAD")?;
        let changed: HashSet<_> = changed.into_iter().map(|change| change.path).collect();
        Ok(paths.iter().filter(|it| !changed.contains(*it)).collect())
    }

    /// The person's edits that can be shown to an agent here, each with its blob.
    pub(super) fn edits_to_show(&self) -> Result<Vec<(PathBuf, String)>> {
        let mut paths = self.unchanged_by_the_run(&self.origin.edited)?;
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let work = self.look()?.changes;
        paths.retain(|path| work.iter().all(|change| change.path != **path));
        let mut edits = Vec::new();
        for path in paths.into_iter().filter(|path| path.to_str().is_some()) {
            if let Ok(bytes) = fs::read(self.origin.top.join(path)) {
                edits.push((path.clone(), self.git().store(&bytes)?));
            }
        }
        Ok(edits)
    }

    pub(super) fn show_edits(&self, loan: &Loan) -> Result<()> {
        loan.edits
            .iter()
            .try_for_each(|(path, _)| self.copy_in(path))
    }

    /// Takes out those that the agent has left as they were. The others are a part of its work.
    pub(super) fn withdraw_edits(&self, loan: &Loan) -> Result<()> {
        for (path, blob) in &loan.edits {
            if self.blob_of(path)?.as_ref() == Some(blob) {
                let source = format!("--source={}", loan.head);
                let restore = ["restore", "--quiet", "--staged", "--worktree", &source];
                // A file that the person has only staged is in no commit.
                if self.git().run(&git::with_paths(&restore, &[path])).is_err() {
                    fs::remove_file(self.top.join(path))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn missing_files(&self) -> Vec<&PathBuf> {
        let carried = self.origin.carried.iter();
        carried
            .filter(|path| !survey::is_present(&self.top.join(path)))
            .collect()
    }

    /// Gives a used worktree the copies that went with work which was taken out of it.
    pub(super) fn carry_missing_files(&self) -> Result<()> {
        let missing = self.missing_files();
        if !self.is_worktree() || missing.is_empty() {
            return Ok(());
        }
        for path in &missing {
            self.copy_in(path)?;
        }
        let survey = self.survey()?;
        self.update_bystanders(|bystanders| {
            for found in &survey.found {
                if missing.contains(&&found.path) {
                    bystanders.note(&self.top, found, Author::Setup);
                }
            }
            Ok(())
        })
    }

    fn copy_in(&self, path: &Path) -> Result<()> {
        let from = self.origin.top.join(path);
        let to = self.top.join(path);
        fs::create_dir_all(to.parent().unwrap_or(&self.top))?;
        let _ = fs::remove_file(&to);
        let copied = match fs::read_link(&from) {
            Ok(target) if !from.is_file() => platform::symlink_dir(&target, &to),
            _ => copy_if_there(&from, &to),
        };
        copied.with_context(|| format!("cannot copy {}", from.display()))
    }
}

/// The person may have removed the file since the run began.
fn copy_if_there(from: &Path, to: &Path) -> io::Result<()> {
    if from.exists() {
        fs::copy(from, to)?;
    }
    Ok(())
}
