//! Commits made from lists of changes, and the index set from a commit.
//!
//! None of this looks at files that did not change, so it stays quick in a large repository.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Git, fields, is_no, path_bytes, zero_ended};
use crate::sys::platform::path_from_bytes;

/// What a tree has at a path.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeEntry {
    pub mode: String,
    pub object: String,
}

impl TreeEntry {
    pub fn new(mode: &str, object: &str) -> Self {
        Self {
            mode: mode.into(),
            object: object.into(),
        }
    }

    /// Whether it names a commit of another repository, as a submodule does.
    pub fn is_gitlink(&self) -> bool {
        self.mode == "160000"
    }

    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    pub fn is_executable(&self) -> bool {
        self.mode == "100755"
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<TreeEntry>,
    pub after: Option<TreeEntry>,
}

impl Change {
    pub fn reversed(self) -> Self {
        Self {
            path: self.path,
            before: self.after,
            after: self.before,
        }
    }

    pub fn gitlink(&self) -> Option<&str> {
        let entry = self.after.as_ref().filter(|entry| entry.is_gitlink())?;
        Some(&entry.object)
    }
}

const RAW: [&str; 4] = ["-z", "--raw", "--no-abbrev", "--ignore-submodules=none"];

impl Git<'_> {
    pub fn changes_between(self, from: &str, to: &str) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let arguments = [&["diff-tree", "-r"][..], &RAW, &[from, to, "--"]].concat();
        Ok(read_changes(&self.bytes(&arguments)?))
    }

    /// The changes of each commit that `to` has and `from` lacks, against its first parent.
    pub fn changes_of_commits(self, from: &str, to: &str) -> Result<Vec<Change>> {
        let commits = self.run(&["rev-list", "--first-parent", &format!("{from}..{to}")])? + "\n";
        let words = ["diff-tree", "-r", "-m", "--stdin", "--no-commit-id"];
        let output = self.call(&[&words[..], &RAW].concat(), None, commits.as_bytes())?;
        Ok(read_changes(&output))
    }

    /// How the index would differ from a commit if these files were added to it. `index` is the
    /// real one, which is left alone.
    pub fn changes_with(self, index: &Path, files: &[PathBuf], from: &str) -> Result<Vec<Change>> {
        let compare = [&["diff-index", "--cached"][..], &RAW, &[from, "--"]].concat();
        if files.is_empty() {
            return Ok(read_changes(&self.bytes(&compare)?));
        }
        let scratch = tempfile::tempdir()?;
        let copy = self.index_with(index, files, scratch.path())?;
        Ok(read_changes(&self.call(&compare, Some(&copy), &[])?))
    }

    /// The tree that the index would be if these files were added to it.
    pub fn tree_with(self, index: &Path, files: &[PathBuf]) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        self.write_tree(&self.index_with(index, files, scratch.path())?)
    }

    fn index_with(self, index: &Path, files: &[PathBuf], folder: &Path) -> Result<PathBuf> {
        let copy = copy_index(index, folder)?;
        let add = [
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ];
        self.call(&add, Some(&copy), &zero_ended(files))?;
        Ok(copy)
    }

    fn write_tree(self, index: &Path) -> Result<String> {
        let tree = self.call(&["write-tree"], Some(index), &[])?;
        Ok(String::from_utf8_lossy(&tree).trim_end().into())
    }

    /// A tree of the files as they are, untracked ones included. The index is left alone.
    pub fn tree_of_files(self) -> Result<String> {
        let repository = self.repository().context("this is no git repository")?;
        let scratch = tempfile::tempdir()?;
        let copy = copy_index(&repository.own.join("index"), scratch.path())?;
        // A nested repository with no commit cannot be added. That is no reason to omit the rest.
        match self.call(&["add", "--all", "--ignore-errors"], Some(&copy), &[]) {
            Err(error) if !is_no(&error) => Err(error),
            _ => self.write_tree(&copy),
        }
    }

    /// A commit on no branch: the first parent with these changes. It runs no hook and no signer.
    pub fn compose(self, parents: &[&str], changes: &[Change], message: &str) -> Result<String> {
        const NOWHERE: &str = "refs/ralph/composed";
        let mut script = Vec::new();
        writeln!(script, "commit {NOWHERE}\nmark :1")?;
        writeln!(script, "committer ralph <> now")?;
        writeln!(script, "data {}\n{message}", message.len())?;
        for (index, parent) in parents.iter().enumerate() {
            let keyword = if index == 0 { "from" } else { "merge" };
            writeln!(script, "{keyword} {parent}")?;
        }
        // Deletions come first, since a file may take the place of a folder.
        for change in changes.iter().filter(|change| change.after.is_none()) {
            writeln!(script, "D {}", quoted(&change.path))?;
        }
        for change in changes {
            if let Some(TreeEntry { mode, object }) = &change.after {
                writeln!(script, "M {mode} {object} {}", quoted(&change.path))?;
            }
        }
        // A branch that is reset to nothing is never written.
        writeln!(script, "\nget-mark :1\nreset {NOWHERE}\n\ndone")?;
        // With `core.ignorecase`, a new name that differs only in case would become the old one.
        let import = [
            "-c",
            "core.ignorecase=false",
            "fast-import",
            "--quiet",
            "--done",
            "--date-format=now",
        ];
        self.feed(&import, &script)
    }

    /// Makes the index match a commit. Entries that already do keep their flags.
    pub fn set_index(self, commit: &str) -> Result<()> {
        let differences = self.changes_with(Path::new(""), &[], commit)?;
        let nothing = TreeEntry::new("0", &"0".repeat(commit.len()));
        let mut input = Vec::new();
        // Removing an entry first also removes the stages of a conflict.
        let removals = differences.iter().map(|change| (&nothing, &change.path));
        let additions = differences
            .iter()
            .filter_map(|change| Some((change.before.as_ref()?, &change.path)));
        for (TreeEntry { mode, object }, path) in removals.chain(additions) {
            write!(input, "{mode} {object}\t")?;
            input.extend(zero_ended([path]));
        }
        if !input.is_empty() {
            self.feed(&["update-index", "-z", "--index-info"], &input)?;
        }
        Ok(())
    }
}

fn copy_index(index: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join("index");
    if let Ok(written) = fs::metadata(index).and_then(|about| about.modified()) {
        fs::copy(index, &copy)?;
        // git compares file times with the index's own to know which entries it must not trust.
        let file = fs::File::options().write(true).open(&copy)?;
        file.set_modified(written)?;
    }
    Ok(copy)
}

fn read_changes(output: &[u8]) -> Vec<Change> {
    let entry = |mode: &str, object: &str| (mode != "000000").then(|| TreeEntry::new(mode, object));
    let mut changes = Vec::new();
    let mut fields = fields(output);
    while let Some((about, path)) = fields.next().zip(fields.next()) {
        let about = String::from_utf8_lossy(about);
        let columns: Vec<_> = about.trim_start_matches(':').split(' ').collect();
        if let [old_mode, new_mode, old, new, _] = columns[..] {
            changes.push(Change {
                path: path_from_bytes(path),
                before: entry(old_mode, old),
                after: entry(new_mode, new),
            });
        }
    }
    changes
}

/// A path in C's quotes, which can hold any byte.
fn quoted(path: &Path) -> String {
    let escaped = path_bytes(path).into_iter().map(|byte| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
