//! The state folder. `docs/reference.md` lists its files.

mod drafts;
pub mod feed;
pub mod format;
mod identity;
mod index;
pub mod journal;
mod lessons;
mod notes;
mod record;
mod status;
mod stored;
mod upgrade;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

pub use self::drafts::PendingDraft;
pub use self::identity::{Identity, Mode};
pub use self::record::{Opaque, Record, Trail};
pub use self::status::{JobInHand, Status};
pub use self::stored::{Locked, Loop};
use crate::error::refuse;
use crate::sys::platform;
use crate::text;

/// The state folder, by its path.
#[derive(Clone, Debug)]
pub struct Home(pub PathBuf);

/// The state file of a session that has a loop.
#[derive(Serialize, Deserialize)]
struct Binding {
    #[serde(rename = "loop")]
    id: String,
}

impl Home {
    pub fn locate() -> Result<Self> {
        let home = PathBuf::from(std::env::var_os("RALPH_HOME").unwrap_or_default());
        if !home.as_os_str().is_empty() {
            if home.is_relative() {
                refuse!(
                    "RALPH_HOME is a relative path, which every cd would change",
                    hint = "make it absolute"
                );
            }
            return Ok(Self(home));
        }
        Self::usual()
    }

    fn usual() -> Result<Self> {
        let folders =
            etcetera::choose_base_strategy().context("there is no home folder: set RALPH_HOME")?;
        let base = folders.state_dir().unwrap_or_else(|| folders.cache_dir());
        Ok(Self(base.join("ralph")))
    }

    /// A folder inside the state folder, made if need be.
    pub fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.0.join(name);
        platform::create_private_dir(&path)
            .with_context(|| format!("cannot create {}", path.display()))?;
        Ok(path)
    }

    pub fn get(&self, id: &str) -> Loop {
        Loop {
            id: id.into(),
            path: self.0.join("loops").join(id),
        }
    }

    pub fn loops(&self) -> Result<Vec<Loop>> {
        let folder = self.0.join("loops");
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot read {}", folder.display()))?,
        };
        let mut loops = Vec::new();
        for entry in entries.flatten() {
            if let Some(name) = entry.file_name().to_str()
                && is_id(name)
            {
                loops.push(self.get(name));
            }
        }
        Ok(loops)
    }

    /// A loop with an unused id, and nothing on the disk yet.
    pub fn new_loop(&self) -> Loop {
        loop {
            let new = self.get(&format!("{:08x}", fastrand::u32(0xa000_0000..)));
            if !new.path.exists() {
                return new;
            }
        }
    }

    /// Where loops keep their checkouts. The usual state folder is below a dot folder, from which
    /// web servers refuse to serve files.
    fn checkouts(&self) -> PathBuf {
        let is_usual = Self::usual().is_ok_and(|usual| usual.0 == self.0);
        match std::env::home_dir() {
            Some(home) if is_usual => home.join("ralph-worktrees"),
            _ => self.0.join("worktrees"),
        }
    }

    /// The folders with what loops have said and been told.
    pub fn records(&self) -> [PathBuf; 4] {
        ["loops", "lessons", "drafts", "sessions"].map(|name| self.0.join(name))
    }

    /// Waits until no other `--continue` is choosing between a start and a resume.
    pub fn take_turn_to_continue(&self) -> Result<fs::File> {
        crate::sys::file::lock(&self.folder("locks")?.join("continue"))
    }

    fn binding(&self, session: &str) -> Result<PathBuf> {
        self.of_session("sessions", session)
    }

    fn of_session(&self, folder: &str, session: &str) -> Result<PathBuf> {
        if !is_id(session) {
            refuse!(
                format!("\"{}\" is not a session id", text::line(session, 60)),
                hint = "an id is up to 128 letters, digits, - and _"
            );
        }
        Ok(self.0.join(folder).join(format!("{session}.json")))
    }

    /// The loop of a session, in one look-up.
    pub fn bound(&self, session: &str) -> Result<Option<Loop>> {
        let path = self.binding(session)?;
        match format::read::<Binding>(&path) {
            Ok(Some(Binding { id })) if is_id(&id) && self.get(&id).path.is_dir() => {
                Ok(Some(self.get(&id)))
            }
            Ok(None) => Ok(None),
            Err(error) if !error.is::<format::Damaged>() => Err(error),
            Ok(Some(_)) | Err(_) => {
                let aside = format::set_aside(&path)?;
                bail!(
                    "{} is damaged or its loop is gone; it was kept as {}",
                    path.display(),
                    aside.display()
                )
            }
        }
    }

    pub fn bind(&self, session: &str, to: &Loop) -> Result<()> {
        self.folder("sessions")?;
        format::write(&self.binding(session)?, &Binding { id: to.id.clone() })
    }

    /// Leaves the session alone if it has moved on to another loop.
    pub fn unbind(&self, session: &str, from: &Loop) -> Result<()> {
        let path = self.binding(session)?;
        let Ok(Some(Binding { id })) = format::read(&path) else {
            return Ok(());
        };
        if id != from.id {
            return Ok(());
        }
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Unbinds a loop from the session that its status names, if it names one.
    pub fn release(&self, stored: &Loop, status: &Status) -> Result<()> {
        match &status.about.session_id {
            Some(session) => self.unbind(session, stored),
            None => Ok(()),
        }
    }
}

impl Loop {
    /// The folder for its new checkouts.
    pub fn checkouts(&self) -> PathBuf {
        let home = self.path.ancestors().nth(2).unwrap_or(&self.path);
        Home(home.into()).checkouts().join(&self.id)
    }

    /// The folder of all checkouts goes with the last of them too.
    pub fn remove_checkouts_if_empty(&self) {
        for folder in self.checkouts().ancestors().take(2) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
    }
}

fn is_id(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (1..=128).contains(&text.len()) && text.bytes().all(is_allowed)
}
