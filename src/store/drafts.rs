//! Plans that are being drafted. A draft is no loop, and has no journal.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Home, format};

const FOLDER: &str = "drafts";

/// A `/ralph-plan` whose plan has yet to be written.
#[derive(Serialize, Deserialize)]
pub struct PendingDraft {
    /// The session's folder, and the file to write as seen from there.
    pub dir: PathBuf,
    pub out: PathBuf,
    pub checks: Vec<String>,
    /// Whether `ralph run` would find the file by itself.
    pub is_configured: bool,
    #[serde(default)]
    pub idea: String,
    pub proposals: u32,
    /// The best of them so far.
    pub best: Option<String>,
    /// Turns that ended without one.
    pub turns: u32,
}

impl Home {
    /// A new name for what is kept of a draft, without an extension.
    pub fn draft_stem(&self) -> Result<PathBuf> {
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let name = format!("{now}-{:04x}", fastrand::u16(..));
        Ok(self.folder(FOLDER)?.join(name))
    }

    pub fn pending_draft(&self, session: &str) -> Result<Option<PendingDraft>> {
        format::read(&self.of_session(FOLDER, session)?)
    }

    pub fn set_pending_draft(&self, session: &str, draft: &PendingDraft) -> Result<()> {
        self.folder(FOLDER)?;
        format::write(&self.of_session(FOLDER, session)?, draft)
    }

    /// Removes what is kept of drafts that were last touched this long ago.
    pub fn prune_drafts(&self, age: Duration) -> Result<()> {
        for file in fs::read_dir(self.folder(FOLDER)?)? {
            let file = file?;
            let modified = file.metadata()?.modified()?;
            if modified.elapsed().is_ok_and(|since| since >= age) {
                fs::remove_file(file.path())?;
            }
        }
        Ok(())
    }

    /// Says whether there was one.
    pub fn forget_draft(&self, session: &str) -> Result<bool> {
        match fs::remove_file(self.of_session(FOLDER, session)?) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}
