//! An uncommitted `ralph.toml` in the person's checkout. It is nobody's work, and since git has no
//! copy of it, ralph keeps one. A worktree needs none: the run has read it already.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::bystanders::Author;
use super::{Workspace, survey};
use crate::evidence::protect;
use crate::settings::config::FILE_NAME;

/// `path` is from the top.
pub(super) fn is_config(path: &Path) -> bool {
    path == Path::new(FILE_NAME)
}

impl Workspace {
    /// Takes the file as it is now for the person's, if it is uncommitted.
    pub(super) fn keep_config(&self) -> Result<()> {
        let mut blob = None;
        if protect::config::is_uncommitted(&self.top) {
            blob = self.blob_of(FILE_NAME.as_ref())?;
        }
        self.update_bystanders(|bystanders| {
            bystanders.config = blob;
            Ok(())
        })
    }

    /// Puts the person's version back, which no agent could get from git.
    pub(super) fn restore_config(&self) -> Result<()> {
        let Some(theirs) = self.bystanders()?.config else {
            return Ok(());
        };
        if self.blob_of(FILE_NAME.as_ref())?.as_ref() == Some(&theirs) {
            return Ok(());
        }
        let file = self.top.join(FILE_NAME);
        let content = self.git().blob(&theirs)?;
        if survey::is_present(&file) {
            let why = "Changed during the run, so the version of the start is put back";
            self.move_to_safety(&[FILE_NAME.into()], why)?;
        } else {
            self.notice(format!("Deleted during the run, and put back: {FILE_NAME}"));
        }
        Ok(fs::write(file, content)?)
    }

    /// Takes out one that an agent made and git ignores. Every later task would be refused for it.
    pub(super) fn remove_planted_config(&self) -> Result<()> {
        let bystanders = self.bystanders()?;
        let author = bystanders.find(FILE_NAME.as_ref()).map(|it| it.author);
        if bystanders.config.is_some() || author != Some(Author::Agent) {
            return Ok(());
        }
        self.move_to_safety(&[FILE_NAME.into()], "An agent may not create this")
    }
}
