//! From a snapshot to the run's branch.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::notes::Switch;
use super::{Workspace, WorkspaceKind, Workspaces};
use crate::error::refuse;
use crate::judge::Unit;
use crate::sys::git::{self, Change, Merged, TreeEntry};

/// What would land: a commit whose files are in the workspace, on top of the branch's tip.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub commit: String,
    pub parent: String,
}

pub enum Staged {
    Ready(Candidate),
    /// The work conflicts with what has landed since it began. This is its diff.
    Conflict(String),
}

impl Workspaces {
    /// Makes the candidate: the work in hand and the workspace's plan, on top of the tip.
    ///
    /// `work` is the snapshot's commit, and what that builds on.
    pub fn stage(&self, workspace: &Workspace, unit: &Unit, work: &Candidate) -> Result<Staged> {
        let tip = self.tip()?;
        let mut changes = workspace.work_between(&work.parent, &work.commit)?;
        if tip != work.parent {
            changes = match workspace.kind {
                WorkspaceKind::Job => match workspace.rebased(&changes, &work.parent, &tip)? {
                    Some(changes) => changes,
                    None => return workspace.give_way(unit, work, &tip),
                },
                // A commit was made in this very folder, whose files are therefore up to date.
                _ => workspace.snapshot(unit, &tip)?.changes,
            };
        }
        changes.extend(workspace.plan_change()?);
        let candidate = Candidate {
            commit: workspace.commit_of(&tip, &changes)?,
            parent: tip,
        };
        if workspace.kind == WorkspaceKind::Job {
            workspace.show(&candidate)?;
        }
        Ok(Staged::Ready(candidate))
    }

    /// Brings whatever a workspace holds onto the tip, or else saves it and leaves the tip alone
    /// there. Gives what the workspace then has.
    pub fn catch_up(&self, workspace: &Workspace, unit: &Unit) -> Result<Candidate> {
        let work = workspace.snapshot(unit, "HEAD")?.candidate();
        if workspace.kind != WorkspaceKind::Job {
            return Ok(work);
        }
        match self.stage(workspace, unit, &work)? {
            Staged::Ready(candidate) => Ok(candidate),
            Staged::Conflict(_) => self.catch_up(workspace, unit),
        }
    }

    /// Moves the run's branch to a commit that was made of a candidate.
    pub fn land(&self, workspace: &Workspace, made: &Candidate) -> Result<()> {
        if workspace.kind != WorkspaceKind::Job {
            // The commit is off the branch only if a hook had altered it.
            if workspace.git().resolve("HEAD")? == made.parent {
                workspace.attach(&made.commit)?;
            }
            return Ok(());
        }
        let mut known_tip = self.known_tip();
        self.main.refuse_other_branch()?;
        if self.main.git().resolve("HEAD")? != made.parent {
            refuse!("a commit was made on the run's branch while a task was landing");
        }
        self.main.keep_edits_from(made)?;
        self.main.advance_to(made)?;
        *known_tip = Some(made.commit.clone());
        workspace.attach(&made.commit)?;
        drop(known_tip);
        // Other jobs, the last check and the merge get their dependencies from the run's worktree.
        self.main
            .checkout()?
            .adopt_dependencies(workspace.checkout()?)
    }

    /// The commit with this line in its message that the run's branch has gained since `base`.
    pub fn find_landed(&self, base: &str, line: &str) -> Result<Option<String>> {
        if !self.main.git().has_commit(base)? {
            return Ok(None);
        }
        let range = format!("{base}..HEAD");
        let search = [
            "rev-list",
            "-1",
            "--fixed-strings",
            "--grep",
            line,
            &range,
            "--",
        ];
        let found = self.main.git().run(&search)?;
        Ok((!found.is_empty()).then_some(found))
    }

    /// The tip of the run's branch. If a job's agent has wound it back, it is put forward again.
    pub fn tip(&self) -> Result<String> {
        let mut known_tip = self.known_tip();
        let git = self.main.git();
        let Some(known) = known_tip.as_mut() else {
            return git.resolve("HEAD");
        };
        match git.find("HEAD")? {
            Some(tip) if git.is_ancestor(known, &tip)? => *known = tip,
            rewritten => {
                if let Some(rewritten) = rewritten {
                    self.main.save("saved", "branch", &rewritten)?;
                }
                self.main.attach(known)?;
                let what = "The run's branch was rewritten, and ralph put it back";
                self.main.notice(what.into());
            }
        }
        Ok(known.clone())
    }
}

impl Workspace {
    /// The paths that differ between two commits, for the journal.
    pub fn changed_paths(&self, from: &str, to: &str) -> Vec<String> {
        let changes = self.git().changes_between(from, to).unwrap_or_default();
        super::names(changes.iter().map(|change| &change.path))
    }

    /// Takes a commit of ralph's that should not have landed off the branch, if it is the latest.
    pub fn withdraw(&self, landed: &Candidate) -> Result<()> {
        if self.kind != WorkspaceKind::Job && self.git().resolve("HEAD")? == landed.commit {
            self.attach(&self.git().resolve(&landed.parent)?)?;
        }
        Ok(())
    }

    /// Whether the plan is as HEAD has it. In a worktree, it also is if both lack it.
    pub fn plan_is_as_committed(&self) -> Result<bool> {
        let Some(path) = &self.origin.committed_plan else {
            return Ok(false);
        };
        let listed = self
            .git()
            .run(&git::with_paths(&["ls-tree", "HEAD"], &[path]))?;
        if !self.top.join(path).is_file() {
            return Ok(listed.is_empty() && self.is_worktree());
        }
        let now = self.plan_change()?.and_then(|change| change.after);
        Ok(now.is_some_and(|now| listed.contains(&now.object)))
    }

    /// The plan as it is in the folder, if it goes into commits.
    pub(super) fn plan_change(&self) -> Result<Option<Change>> {
        let Some(path) = &self.origin.committed_plan else {
            return Ok(None);
        };
        let git = self.git();
        let store = ["hash-object", "-w", "--"].map(OsStr::new);
        let blob = git.run(&[&store[..], &[path.as_os_str()]].concat())?;
        let listed = git.run(&git::with_paths(&["ls-tree", "HEAD"], &[path]))?;
        if listed.is_empty() && self.notes()?.private_plan {
            return Ok(None);
        }
        let executable = listed.starts_with("100755");
        let mode = if executable { "100755" } else { "100644" };
        Ok(Some(Change {
            path: path.clone(),
            before: None,
            after: Some(TreeEntry::new(mode, &blob)),
        }))
    }

    /// Changes that were made on `base`, as changes to `tip`. None if they conflict.
    pub(super) fn rebased(
        &self,
        changes: &[Change],
        base: &str,
        tip: &str,
    ) -> Result<Option<Vec<Change>>> {
        let git = self.git();
        if !overlap(changes, &git.changes_between(base, tip)?) {
            return Ok(Some(changes.into()));
        }
        // There the task is done again on the tip.
        if !git.can_merge_commits()? {
            return Ok(None);
        }
        match git.merge_commits(tip, &self.commit_of(base, changes)?)? {
            Merged::Tree(tree) => git.changes_between(tip, &tree).map(Some),
            Merged::Conflicts(_) => Ok(None),
        }
    }

    /// Saves work that conflicts, and leaves the job's files at the tip.
    fn give_way(&self, unit: &Unit, work: &Candidate, tip: &str) -> Result<Staged> {
        self.save("conflict", unit.label(), &work.commit)?;
        self.show_tip(tip)?;
        self.git()
            .diff(&work.parent, &work.commit)
            .map(Staged::Conflict)
    }

    /// Gives a job the files of the tip. What it has now must be saved or landed.
    pub(super) fn show_tip(&self, tip: &str) -> Result<()> {
        self.show(&Candidate {
            commit: tip.into(),
            parent: tip.into(),
        })
    }

    /// Gives a job the files of a candidate. What it has now must be saved or landed.
    fn show(&self, candidate: &Candidate) -> Result<()> {
        let head = self.git().resolve("HEAD")?;
        let files = self.notes()?.files.unwrap_or_else(|| head.clone());
        let changes = self.work_between(&files, &candidate.commit)?;
        if head == candidate.parent && changes.is_empty() {
            return Ok(());
        }
        self.switch(&Switch {
            files_from: files,
            files_to: candidate.commit.clone(),
            head_from: head,
            head_to: candidate.parent.clone(),
        })
    }

    /// Moves away edits that a person made in the run's worktree to files that are about to land.
    fn keep_edits_from(&self, made: &Candidate) -> Result<()> {
        /// More paths than this might not fit on a command line, so all are compared.
        const MOST_NAMED: usize = 100;
        let git = self.git();
        let changes = git.changes_between(&made.parent, &made.commit)?;
        let edits = changes.into_iter().filter(|change| change.before.is_some());
        let mut paths: Vec<PathBuf> = edits.map(|change| change.path).collect();
        paths.retain(|path| !self.is_plan(path) && self.top.join(path).is_file());
        if paths.is_empty() {
            return Ok(());
        }
        let named = if paths.len() > MOST_NAMED {
            &[]
        } else {
            &paths[..]
        };
        let compare = ["diff", "-z", "--name-only", "--no-renames"];
        let edited: HashSet<_> = git
            .paths(&git::with_paths(&compare, named))?
            .into_iter()
            .collect();
        paths.retain(|path| edited.contains(path) && !self.origin.carried.contains(path));
        self.move_to_safety(
            &paths,
            "Edited in the run's worktree while a task changed them",
        )
    }
}

/// Whether two sets of changes touch the same path, or one a folder and the other what is in it.
pub(super) fn overlap(ours: &[Change], theirs: &[Change]) -> bool {
    let reaches = |inner: &[Change], outer: &[Change]| {
        let outer: HashSet<&Path> = outer.iter().map(|change| change.path.as_path()).collect();
        let mut paths = inner.iter().flat_map(|change| change.path.ancestors());
        paths.any(|path| outer.contains(path))
    };
    reaches(ours, theirs) || reaches(theirs, ours)
}
