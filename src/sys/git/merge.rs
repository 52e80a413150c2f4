//! Merges that touch no work tree, and commands that may talk to the person.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use anyhow::{Context, Result, bail};

use super::{Git, fields};
use crate::sys::platform::path_from_bytes;
use crate::text;

pub enum Merged {
    Tree(String),
    Conflicts(Vec<PathBuf>),
}

/// Merges two versions of a text that had a common start. Where they conflict, it has all of ours
/// and then all of theirs. None if git takes one for binary.
pub fn merge_texts(ours: &str, start: &str, theirs: &str) -> Result<Option<String>> {
    let merged = merge_file(&["--union"], ours, start, theirs)?;
    if !merged.status.success() {
        return Ok(None);
    }
    Ok(Some(String::from_utf8(merged.stdout)?))
}

/// Whether they conflict over lines of their start, and not only by adding in the same place.
pub fn texts_clash(ours: &str, start: &str, theirs: &str) -> Result<bool> {
    let marked = String::from_utf8(merge_file(&[], ours, start, theirs)?.stdout)?;
    let mut neighbours = marked.lines().zip(marked.lines().skip(1));
    Ok(neighbours.any(|(line, next)| line == "||||||| start" && next != "======="))
}

fn merge_file(options: &[&str], ours: &str, start: &str, theirs: &str) -> Result<Output> {
    let scratch = tempfile::tempdir()?;
    for (name, text) in [("ours", ours), ("start", start), ("theirs", theirs)] {
        fs::write(scratch.path().join(name), text)?;
    }
    let mut git = Git(scratch.path()).command();
    // In any other style, two blocks that end with the same line would have to share it.
    git.args(["merge-file", "-p", "--diff3"]).args(options);
    Ok(git.args(["ours", "start", "theirs"]).output()?)
}

impl Git<'_> {
    /// Whether this is git 2.38 or later.
    pub fn can_merge_commits(self) -> Result<bool> {
        let version = self.run(&["version"])?;
        let numbers = version
            .split([' ', '.'])
            .filter_map(|word| word.parse().ok());
        Ok(numbers.take(2).collect::<Vec<u32>>() >= vec![2, 38])
    }

    pub fn merge_commits(self, ours: &str, theirs: &str) -> Result<Merged> {
        let mut command = self.command();
        command.args(["merge-tree", "--write-tree", "-z", "--name-only"]);
        let output = command.args(["--no-messages", ours, theirs]).output()?;
        let mut fields = fields(&output.stdout);
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(Merged::Tree(String::from_utf8_lossy(tree).into())),
            (Some(1), Some(_)) => Ok(Merged::Conflicts(fields.map(path_from_bytes).collect())),
            _ => bail!(
                "git merge-tree, which needs git 2.38, failed: {}",
                text::line(&String::from_utf8_lossy(&output.stderr), 600)
            ),
        }
    }

    /// Runs on the person's terminal, where hooks can be heard and a signer can ask for a
    /// passphrase. Says whether it succeeded.
    pub fn attended<S: AsRef<std::ffi::OsStr>>(
        self,
        arguments: &[S],
        env: &[(String, String)],
    ) -> Result<bool> {
        let mut command = self.command();
        let status = command.args(arguments).envs(env.iter().cloned()).status();
        Ok(status.context("cannot run git")?.success())
    }
}
