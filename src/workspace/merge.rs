//! From the run's branch to the person's. The result is made and checked in a worktree of its
//! own, so all that ever happens in their checkout is a fast-forward.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::history::squash_trailer;
use super::{Workspace, Workspaces, is_ignored};
use crate::checkout::{EnvironmentUse, Share};
use crate::error::fail;
use crate::evidence::Site;
use crate::sys::git::{self, Change, Git, Merged, PathState, TreeEntry};

/// The two sides of a merge.
pub struct Sides {
    /// The person's commit.
    pub head: String,
    /// The run's.
    pub landed: String,
}

pub enum Joined {
    /// A commit on no branch that has the merged files.
    Files(String),
    Conflicts(Vec<PathBuf>),
}

impl Workspaces {
    pub fn refuse_unfinished_operation(&self) -> Result<()> {
        self.persons().refuse_unfinished_operation()
    }

    /// The last commit that the two sides share.
    pub fn fork(&self, sides: &Sides) -> Result<String> {
        let head = self.with_squashes(&sides.head, &[])?;
        self.persons_git()
            .run(&["merge-base", &head, &sides.landed])
    }

    /// Whether the person has the plan where git ignores it.
    pub fn plan_is_ignored(&self) -> Result<bool> {
        is_ignored(self.persons_git(), &self.main.origin.committed_plan)
    }

    /// `plan` is the text that the result has for the plan, if it has one.
    pub fn merged_files(&self, sides: &Sides, plan: Option<&str>) -> Result<Joined> {
        let tree = match self.join(&sides.head, &sides.landed)? {
            Merged::Tree(tree) => tree,
            Merged::Conflicts(paths) => return Ok(Joined::Conflicts(paths)),
        };
        let plan = plan.map(|it| self.plan_entry(sides, it)).transpose()?;
        let files = self.with_plan(&tree, &sides.head, plan.as_ref())?;
        Ok(Joined::Files(files))
    }

    fn plan_entry(&self, sides: &Sides, text: &str) -> Result<TreeEntry> {
        let blob = self.persons_git().store(text.as_bytes())?;
        let known = self.plan_at(&sides.head)?.or(self.plan_at(&sides.landed)?);
        let mode = known.as_ref().map_or("100644", |known| &known.mode);
        Ok(TreeEntry::new(mode, &blob))
    }

    /// Keeps a text of the person's plan under a ref.
    pub fn save_plan(&self, sides: &Sides, text: &str) -> Result<String> {
        let changes = self.plan_as(Some(&self.plan_entry(sides, text)?));
        let message = "The plan before a merge";
        let commit = self
            .persons_git()
            .compose(&[&sides.head], &changes, message)?;
        self.persons().save("saved", "plan", &commit)
    }

    /// A ref for `git merge`, with the run's work and without its plan, which would be in the way.
    /// With the words for a squash, it has none of the run's commits either.
    pub fn for_merging_by_hand(&self, sides: &Sides, squash: Option<&str>) -> Result<String> {
        let git = self.persons_git();
        let mut commit = sides.landed.clone();
        let theirs = self.plan_at(&sides.head)?;
        if theirs != self.plan_at(&commit)? {
            let message = "Leave the plan as it was";
            let files = git.compose(&[&commit], &self.plan_as(theirs.as_ref()), message)?;
            commit = self.recommit(&files, &[&commit], message)?;
        }
        if let Some(words) = squash {
            let start = git.run(&["merge-base", &sides.head, &sides.landed])?;
            commit = self.recommit(&commit, &[&start], &self.squash_message(words, sides))?;
        }
        let name = format!("refs/ralph/{}/to-merge", self.id());
        git.run(&["update-ref", &name, &commit])?;
        Ok(name)
    }

    /// The person's uncommitted files that the merged ones would replace, from the top.
    pub fn in_the_way(&self, head: &str, files: &str) -> Result<Vec<PathBuf>> {
        let (differing, _) = self.uncommitted_among(head, files)?;
        Ok(differing)
    }

    /// Those that differ from the merged files, and those that a merge which was cut off, or the
    /// person, has already made the same.
    fn uncommitted_among(&self, head: &str, files: &str) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let persons = self.persons();
        let status = self.persons_git().status_with_ignored()?;
        let uncommitted: HashMap<_, _> = status.paths.into_iter().collect();
        let mut differing = Vec::new();
        let mut same = Vec::new();
        for change in self.persons_git().changes_between(head, files)? {
            let state = uncommitted.get(&change.path);
            if persons.is_plan(&change.path)
                || state.is_none_or(|it| *it == PathState::IgnoredFolder)
            {
                continue;
            }
            if persons.blob_of(&change.path)? == change.after.map(|entry| entry.object) {
                same.push(change.path);
            } else {
                differing.push(change.path);
            }
        }
        Ok((differing, same))
    }

    /// Makes the commit as the person's own merge would, with their hooks and their signer.
    pub fn commit_merge(&self, sides: &Sides, files: &str, squash: Option<&str>) -> Result<String> {
        let git = self.persons_git();
        let is_ahead = git.is_ancestor(&sides.head, &sides.landed)?;
        if squash.is_none() && is_ahead && git.changes_between(files, &sides.landed)?.is_empty() {
            return Ok(sides.landed.clone());
        }
        let message = match squash {
            Some(words) => self.squash_message(words, sides),
            None => format!("Merge branch '{}'", self.branch()),
        };
        let scratch = self.worktree_named("merge");
        let commit = scratch.commit_attended(sides, files, &message, squash.is_some());
        scratch.remove()?;
        scratch.remove_parent_if_empty();
        commit
    }

    fn squash_message(&self, words: &str, sides: &Sides) -> String {
        format!("{words}\n\n{}{}", squash_trailer(self.id()), sides.landed)
    }

    /// Runs checks on a clean checkout of the result.
    pub fn on_result<T>(
        &self,
        site: &Site,
        commit: &str,
        run: impl FnOnce(&Site) -> T,
    ) -> Result<T> {
        let scratch = self.worktree_named("merge");
        let result = scratch.once(site, commit, run);
        scratch.remove_parent_if_empty();
        result
    }

    /// Moves the person's branch and files to the result. A plan with edits stays as it is.
    pub fn fast_forward(&self, head: &str, result: &str) -> Result<()> {
        let git = self.persons_git();
        let (_, same) = self.uncommitted_among(head, result)?;
        // git leaves a file alone if the index already has what the merge brings.
        let stage = ["update-index", "--add", "--remove", "-z", "--stdin"];
        git.feed(&stage, &git::zero_ended(&same))?;
        let plan = self.main.origin.committed_plan.as_slice();
        let plan_changes = self.plan_at(head)? != self.plan_at(result)?;
        let listing = git::with_paths(&["ls-files", "-z", "--stage"], plan);
        let mut staged_before = Vec::new();
        if plan_changes {
            staged_before = git.bytes(&listing)?;
            stage_from(git, result, plan)?;
        }
        // The person's options for merges into this branch may include `--squash`.
        let no_options = format!("branch.{}.mergeOptions=", git.branch().unwrap_or_default());
        let forward = [
            "-c",
            &no_options,
            "merge",
            "--quiet",
            "--ff-only",
            "--no-autostash",
        ];
        let moved = git.run(&[&forward[..], &["--no-overwrite-ignore", result]].concat());
        if moved.is_err() && plan_changes {
            stage_from(git, "HEAD", plan)?;
            git.feed(&["update-index", "-z", "--index-info"], &staged_before)?;
        }
        moved?;
        if git.resolve("HEAD")? != result {
            bail!("git did not move your branch to {result}, so nothing was merged");
        }
        Ok(())
    }
}

impl Workspace {
    fn commit_attended(
        &self,
        sides: &Sides,
        files: &str,
        message: &str,
        is_squash: bool,
    ) -> Result<String> {
        self.make_disposable(&sides.head)?;
        let git = self.git();
        if !is_squash {
            let begin = ["merge", "--no-ff", "--no-commit", "--strategy=ours"];
            git.run(&[&begin[..], &[&sides.landed]].concat())?;
        }
        git.run(&["read-tree", "--reset", "-u", files])?;
        let checkout = self.checkout()?;
        checkout.wrap_hooks()?;
        if checkout.has_hooks()? {
            checkout.provide(Share::All, &[])?;
        }
        let given = self.survey()?.found;
        let env = checkout.environment(EnvironmentUse::Work);
        let hook = ["hook", "run", "--ignore-missing", "pre-merge-commit"];
        let commit = ["commit", "--quiet", "--allow-empty", "-m", message];
        let may_commit = is_squash || git.attended(&hook, &env)?;
        if !may_commit || !git.attended(&commit, &env)? {
            fail!(
                "git did not commit the merge, so nothing was changed",
                hint = "put right what a hook or the signer says above, and merge again"
            );
        }
        // A hook that ends in `git add --all` takes in the person's private files too.
        let mut taken_in = git.changes_between(files, "HEAD")?;
        taken_in.retain(|change| {
            change.before.is_none() && given.iter().any(|it| change.path.starts_with(&it.path))
        });
        if !taken_in.is_empty() {
            let removals: Vec<_> = taken_in.into_iter().map(Change::reversed).collect();
            git.set_index(&self.commit_of(&git.resolve("HEAD")?, &removals)?)?;
            let amend = ["commit", "--quiet", "--amend", "--no-edit", "--allow-empty"];
            if !git.attended(&git::without_hooks(&amend), &env)? {
                bail!("git did not commit the merge, so nothing was changed");
            }
        }
        git.resolve("HEAD")
    }
}

fn stage_from(git: Git, commit: &str, paths: &[PathBuf]) -> Result<()> {
    let reset = git::with_paths(&["reset", "--quiet", commit], paths);
    git.run(&reset).map(drop)
}
