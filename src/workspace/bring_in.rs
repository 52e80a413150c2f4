//! From the person's branch to the run's, at a resume.

use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::land::{Candidate, overlap};
use super::{Workspaces, listed, tip_of};
use crate::sys::git::{Change, Merged};
use crate::text::normal;

/// Where the person was when the run's branch was made.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct BranchStart {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

/// The run's branch with the person's new commits merged in. It has not moved there yet.
pub struct Incoming {
    /// The person's branch.
    pub branch: String,
    pub merge: Candidate,
    changes: Vec<Change>,
}

impl Workspaces {
    pub(super) fn note_start(&self) -> Result<()> {
        let start = BranchStart {
            branch: self.persons_git().branch(),
            commit: Some(self.persons_git().resolve("HEAD")?),
        };
        self.main.write_record("start", &start)
    }

    pub(super) fn start(&self) -> Result<BranchStart> {
        self.main.read_record("start")
    }

    /// None if the person has nothing new. An error says why it cannot come in.
    pub fn incoming(&self) -> Result<Option<Incoming>> {
        let git = self.persons_git();
        let tip = self.main.git().resolve("HEAD")?;
        let is_elsewhere = !git.is_ancestor("HEAD", &tip)?;
        let followed = match self.start()?.branch {
            Some(branch) => tip_of(git, &branch)?.map(|theirs| (branch, theirs)),
            None => None,
        };
        let Some((branch, theirs)) = followed else {
            if is_elsewhere {
                bail!("ralph knows of no branch that the run started from");
            }
            return Ok(None);
        };
        if is_elsewhere && !git.is_ancestor("HEAD", &theirs)? {
            self.main.notice(format!(
                "The commits of the branch that you are on are not brought in, \
                 since the run follows {branch}"
            ));
        }
        if git.is_ancestor(&theirs, &tip)? {
            return Ok(None);
        }
        let tree = match self.join(&theirs, &tip)? {
            Merged::Tree(tree) => tree,
            Merged::Conflicts(paths) => bail!("they conflict with the run's in {}", listed(paths)),
        };
        // Edits to the plan come in from the person's file, committed or not.
        let files = self.with_plan(&tree, &tip, self.plan_at(&tip)?.as_ref())?;
        let changes = git.changes_between(&tip, &files)?;
        if changes.is_empty() {
            return Ok(None);
        }
        let mut unfinished = self.main.look()?.changes;
        unfinished.retain(|change| !self.main.is_plan(&change.path));
        if overlap(&changes, &unfinished) || self.main.unfinished_operation()?.is_some() {
            bail!("they change files that have unfinished work in them");
        }
        let message = format!("Merge branch '{branch}' into {}", self.branch());
        let merge = Candidate {
            commit: self.recommit(&files, &[&tip, &theirs], &message)?,
            parent: tip,
        };
        Ok(Some(Incoming {
            branch,
            merge,
            changes,
        }))
    }

    /// Whether the commits change this file, which is given from the run's folder.
    pub fn would_change(&self, incoming: &Incoming, file: &Path) -> bool {
        let file = normal(&self.main.origin.inside.join(file));
        incoming.changes.iter().any(|change| change.path == file)
    }

    pub fn bring_in(&self, incoming: &Incoming) -> Result<()> {
        // The commits may have changed what the project depends on.
        self.main.checkout()?.note_unready()?;
        self.main.advance_to(&incoming.merge)
    }
}
