//! A record of the person's branches and stash, which every worktree shares and could remove.
//!
//! ralph puts nothing back, since the person may have made the change. It only sees to it that
//! nothing is lost.

use std::fmt::Write;

use anyhow::Result;

use super::{Workspaces, tip_of};
use crate::text;

const STASH: &str = "stash/";
const BRANCHES: &str = "heads/";

impl Workspaces {
    fn record_prefix(&self) -> String {
        format!("refs/ralph/{}/yours/", self.id())
    }

    /// The commit and the name, without the prefix, of each ref below a prefix.
    fn refs_below(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let list = ["for-each-ref", "--format=%(objectname) %(refname)", prefix];
        let listed = self.persons_git().run(&list)?;
        let read = |line: &str| {
            let (commit, name) = line.split_once(' ')?;
            Some((commit.into(), name.strip_prefix(prefix)?.into()))
        };
        Ok(listed.lines().filter_map(read).collect())
    }

    fn stashed(&self) -> Result<Vec<String>> {
        let listed = self.persons_git().run(&["stash", "list", "--format=%H"])?;
        Ok(listed.lines().map(Into::into).collect())
    }

    pub(super) fn record_persons_refs(&self) -> Result<()> {
        // A run that was killed has left its record.
        self.settle_persons_refs()?;
        let prefix = self.record_prefix();
        let mut script = String::new();
        for (commit, branch) in self.refs_below("refs/heads/")? {
            if !branch.starts_with("ralph/") && Some(&branch) != self.main.origin.branch.as_ref() {
                writeln!(script, "update {prefix}{BRANCHES}{branch} {commit}")?;
            }
        }
        for (place, commit) in self.stashed()?.iter().enumerate() {
            writeln!(script, "update {prefix}{STASH}{place} {commit}")?;
        }
        self.persons_git()
            .feed(&["update-ref", "--stdin"], script.as_bytes())
            .map(drop)
    }

    /// Saves for good what is on record and no longer there, says so, and drops the record.
    pub fn settle_persons_refs(&self) -> Result<()> {
        if !self.mode.own_branch() {
            return Ok(());
        }
        let prefix = self.record_prefix();
        let recorded = self.refs_below(&prefix)?;
        if recorded.is_empty() {
            return Ok(());
        }
        let stashed = self.stashed()?;
        let branches = self.refs_below("refs/heads/")?;
        let mut script = String::new();
        for (commit, name) in &recorded {
            match name.strip_prefix(BRANCHES) {
                None if stashed.contains(commit) => {}
                None => self.keep_stash_entry(commit)?,
                Some(branch) if branches.contains(&(commit.clone(), branch.into())) => {}
                Some(branch) => self.keep_branch_if_lost(branch, commit)?,
            }
            writeln!(script, "delete {prefix}{name}")?;
        }
        self.persons_git()
            .feed(&["update-ref", "--stdin"], script.as_bytes())
            .map(drop)
    }

    fn keep_stash_entry(&self, commit: &str) -> Result<()> {
        let saved = self.persons().save("saved", "stash", commit)?;
        self.main.notice(format!(
            "An entry left your stash during the run. If you did not take it: git stash apply {saved}"
        ));
        Ok(())
    }

    fn keep_branch_if_lost(&self, branch: &str, commit: &str) -> Result<()> {
        let git = self.persons_git();
        let tip = tip_of(git, branch)?;
        if let Some(tip) = &tip
            && git.is_ancestor(commit, tip)?
        {
            return Ok(());
        }
        let saved = self.persons().save("saved", "your-branch", commit)?;
        let fate = if tip.is_some() {
            "rewritten"
        } else {
            "deleted"
        };
        self.main.notice(format!(
            "Your branch {} was {fate} during the run. If you did not do that, {saved} has it as it was",
            text::shell_word(branch)
        ));
        Ok(())
    }
}
