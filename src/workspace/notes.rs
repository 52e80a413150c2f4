//! What ralph was doing in a workspace, kept on the disk so that a resume can finish or undo it.

use std::path::PathBuf;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Workspace, WorkspaceKind};
use crate::judge::Unit;
use crate::store::format;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkspaceNotes {
    pub step: Option<OpenStep>,
    /// The unit whose unfinished work is in the folder.
    pub unit: Option<String>,
    /// The commit that the files matched when ralph last looked, while there is such work.
    pub files: Option<String>,
    /// Whether the worktree holds something that git has no copy of, and is not to be used again.
    pub kept_aside: bool,
    /// Whether git has ever ignored the person's plan. An agent's `.gitignore` does not undo that.
    #[serde(default)]
    pub private_plan: bool,
    /// Whether the run is done, and its worktree is off the branch and kept only for the merge.
    #[serde(default)]
    pub parked: bool,
}

impl WorkspaceNotes {
    pub fn holds(&self, unit: &Unit) -> bool {
        self.unit.as_deref() == Some(unit.label())
    }

    /// Whether there is work in the folder that ralph has not looked at yet.
    pub fn has_unseen_work(&self) -> bool {
        self.unit.is_some() && self.files.is_none()
    }
}

/// A step that has begun and not ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpenStep {
    /// The worktree is being checked out, and nobody has worked in it.
    Making,
    /// An agent is at work.
    Lent(Loan),
    /// Checks or hooks are running on the files of this commit, with HEAD at `head`.
    Examining {
        files: String,
        head: String,
    },
    Switching(Switch),
}

/// How the repository stood when an agent began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loan {
    pub head: String,
    /// The tips of all branches, by which older commits are told from the agent's.
    pub tips: Vec<String>,
    /// The files that have the person's uncommitted edits meanwhile, each with its blob.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<(PathBuf, String)>,
    /// The files whose name was already in another case than git has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recased: Vec<String>,
}

/// A move of the files, and of HEAD, from one commit to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    pub files_from: String,
    pub files_to: String,
    pub head_from: String,
    pub head_to: String,
}

impl Workspace {
    pub(super) fn notes(&self) -> Result<WorkspaceNotes> {
        self.read_record("notes")
    }

    pub(super) fn note(&self, change: impl FnOnce(&mut WorkspaceNotes)) -> Result<()> {
        let before = self.notes()?;
        let mut notes = before.clone();
        change(&mut notes);
        if notes == before {
            return Ok(());
        }
        self.write_record("notes", &notes)
    }

    /// Does something that a resume must know to have been cut off. It may be a part of another
    /// step, which is then still under way.
    pub(super) fn during<T>(&self, step: OpenStep, act: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut outer = None;
        self.note(|notes| outer = notes.step.replace(step))?;
        let result = act()?;
        self.note(|notes| notes.step = outer)?;
        Ok(result)
    }

    pub(super) fn read_record<T: DeserializeOwned + Default>(&self, record: &str) -> Result<T> {
        Ok(format::read(&self.record_path(record))?.unwrap_or_default())
    }

    pub(super) fn write_record(&self, record: &str, content: &impl Serialize) -> Result<()> {
        std::fs::create_dir_all(self.origin.stored.path.join("workspaces"))?;
        format::write(&self.record_path(record), content)
    }

    pub(super) fn forget_records(&self) {
        for record in ["notes", "bystanders"] {
            let _ = std::fs::remove_file(self.record_path(record));
        }
    }

    fn record_path(&self, record: &str) -> PathBuf {
        let name = match self.kind {
            WorkspaceKind::Job => self.top.file_name().unwrap_or_default().to_string_lossy(),
            WorkspaceKind::Folder | WorkspaceKind::InPlace | WorkspaceKind::Branch => "run".into(),
        };
        let folder = self.origin.stored.path.join("workspaces");
        folder.join(format!("{name}.{record}.json"))
    }
}
