//! How the run's branch stands to the person's.

use std::path::Path;

use anyhow::Result;

use super::{Keep, Workspaces};
use crate::store::Identity;
use crate::sys::git::{self, Change, Git, Merged, TreeEntry};

/// With the commit after it, the line by which a squash is known to hold a run's work.
pub(super) fn squash_trailer(id: &str) -> String {
    format!("Ralph: loop {id}, squashed up to ")
}

/// The commits of a run that have been squashed into a revision.
fn squashed(git: Git, id: &str, into: &str) -> Result<Vec<String>> {
    let trailer = squash_trailer(id);
    let search = ["log", "--format=%B", "-F", "--grep", &trailer, into, "--"];
    let messages = git.run(&search)?;
    let mut commits = Vec::new();
    for commit in messages.lines().filter_map(|it| it.strip_prefix(&trailer)) {
        if git.has_commit(commit)? {
            commits.push(commit.into());
        }
    }
    Ok(commits)
}

/// Whether a revision has the work of a run up to this commit, merged or squashed.
pub fn is_merged(git: Git, id: &str, commit: &str, into: &str) -> Result<bool> {
    Ok(git.is_ancestor(commit, into)? || is_squashed(git, id, commit, into)?)
}

/// `into` is anything that `git log` takes for revisions.
pub fn is_squashed(git: Git, id: &str, commit: &str, into: &str) -> Result<bool> {
    for holder in squashed(git, id, into)? {
        if git.is_ancestor(commit, &holder)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// None if there is no such branch.
pub fn tip_of(git: Git, branch: &str) -> Result<Option<String>> {
    git.find(&format!("refs/heads/{branch}"))
}

/// Whether a run has a branch of its own with work that this checkout lacks.
pub fn has_unmerged_branch(git: Git, about: &Identity) -> Result<bool> {
    let Some(branch) = about.own_branch() else {
        return Ok(false);
    };
    match tip_of(git, branch)? {
        Some(tip) => Ok(!is_merged(git, &about.id, &tip, "HEAD")?),
        None => Ok(false),
    }
}

/// What a run has changed from `base` to `tip`, without the person's commits that it brought in.
pub fn diffstat(git: Git, base: &str, tip: &str) -> Result<String> {
    let range = format!("{base}..{tip}");
    let merge = git.run(&["rev-list", "-1", "--merges", "--first-parent", &range])?;
    let base = if merge.is_empty() {
        base.into()
    } else {
        format!("{merge}^2")
    };
    git.run(&["diff-tree", "-r", "-M", "--stat=90,60,100", &base, tip])
}

impl Workspaces {
    /// git, in the person's checkout.
    pub(super) fn persons_git(&self) -> Git<'_> {
        Git(&self.main.origin.top)
    }

    pub(super) fn id(&self) -> &str {
        &self.main.origin.stored.id
    }

    /// The name of the run's own branch.
    pub(super) fn branch(&self) -> &str {
        self.main.origin.branch.as_deref().unwrap_or_default()
    }

    /// None once the run's branch is gone.
    pub fn branch_tip(&self) -> Result<Option<String>> {
        match &self.main.origin.branch {
            Some(branch) => tip_of(self.persons_git(), branch),
            None => Ok(None),
        }
    }

    /// Merges a commit of the person's with one of the run's. The tree's plan is empty, since git
    /// would take ticks for conflicts, and a missing plan for one that was renamed.
    pub(super) fn join(&self, theirs: &str, ours: &str) -> Result<Merged> {
        let git = self.persons_git();
        let empty = git.store(b"")?;
        let no_plan = self.plan_as(Some(&TreeEntry::new("100644", &empty)));
        let theirs = self.with_squashes(theirs, &no_plan)?;
        let ours = git.compose(&[ours], &no_plan, "Without the plan")?;
        git.merge_commits(&theirs, &ours)
    }

    /// A stand-in for a person's commit that descends from what was squashed into it, so that
    /// git merges none of that again.
    pub(super) fn with_squashes(&self, theirs: &str, changes: &[Change]) -> Result<String> {
        let git = self.persons_git();
        let squashed = squashed(git, self.id(), theirs)?;
        let mut parents = vec![theirs];
        parents.extend(squashed.iter().map(String::as_str));
        git.compose(&parents, changes, "With what was squashed")
    }

    /// The changes that give a commit this plan, or none.
    pub(super) fn plan_as(&self, plan: Option<&TreeEntry>) -> Vec<Change> {
        let change = |path: &Path| Change {
            path: path.into(),
            before: None,
            after: plan.cloned(),
        };
        let path = self.main.origin.committed_plan.as_deref();
        path.map(change).into_iter().collect()
    }

    pub(super) fn plan_at(&self, commit: &str) -> Result<Option<TreeEntry>> {
        let Some(path) = &self.main.origin.committed_plan else {
            return Ok(None);
        };
        let list = git::with_paths(&["ls-tree", commit], &[path]);
        let listed = self.persons_git().run(&list)?;
        Ok(match listed.split([' ', '\t']).collect::<Vec<_>>()[..] {
            [mode, "blob", object, ..] => Some(TreeEntry::new(mode, object)),
            _ => None,
        })
    }

    pub fn plan_text_at(&self, commit: &str) -> Result<Option<String>> {
        let Some(plan) = self.plan_at(commit)? else {
            return Ok(None);
        };
        let text = self.persons_git().blob(&plan.object)?;
        Ok(Some(String::from_utf8(text)?))
    }

    /// A commit on no branch, of this tree with this plan.
    pub(super) fn with_plan(
        &self,
        tree: &str,
        on: &str,
        plan: Option<&TreeEntry>,
    ) -> Result<String> {
        let git = self.persons_git();
        let mut changes = git.changes_between(on, tree)?;
        changes.retain(|change| Some(&change.path) != self.main.origin.committed_plan.as_ref());
        changes.extend(self.plan_as(plan));
        git.compose(&[on], &changes, "With the plan")
    }

    /// A commit with the files of another, which runs no hook and is signed like any other.
    pub(super) fn recommit(&self, files: &str, parents: &[&str], message: &str) -> Result<String> {
        let git = self.persons_git();
        let tree = format!("{files}^{{tree}}");
        let mut words = vec!["commit-tree", &tree, "-m", message];
        words.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        if git.is_enabled("commit.gpgSign")? {
            words.push("-S");
        }
        git.run(&words)
    }

    /// Whether the run's branch has nothing but the person's files, and their plan as they gave it.
    fn changed_nothing(&self) -> Result<bool> {
        let (Some(tip), Some(start)) = (self.branch_tip()?, self.start()?.commit) else {
            return Ok(false);
        };
        let given = std::fs::read_to_string(self.main.origin.stored.given_plan()).ok();
        let plan = self.plan_text_at(&tip)?;
        let same_plan = plan == given || plan == self.plan_text_at(&start)?;
        let changes = self.persons_git().changes_of_commits(&start, &tip)?;
        Ok(same_plan && changes.iter().all(|it| self.main.is_plan(&it.path)))
    }

    /// For a run that is over. The branch stays if its worktree must.
    pub fn drop_empty_branch(&self) -> Result<()> {
        if !self.mode.own_branch() || !self.changed_nothing()? {
            return Ok(());
        }
        self.clear(Keep::ForNothing)?;
        if let Some(branch) = &self.main.origin.branch
            && !self.main.top.exists()
        {
            self.persons_git().run(&["branch", "-D", branch])?;
        }
        Ok(())
    }
}
