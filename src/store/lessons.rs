//! A project's lessons file.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Home;
use crate::judge::account::Iteration;
use crate::judge::lessons::{self, PendingLessons};
use crate::sys::file;
use crate::text;

impl Home {
    pub fn lessons_file(&self, project: &Path) -> PathBuf {
        let name = text::slug(&project.file_name().unwrap_or_default().to_string_lossy());
        let hash = text::hash(project.as_os_str().as_encoded_bytes()) >> 32;
        self.0.join("lessons").join(format!("{name}-{hash:08x}.md"))
    }

    /// As much as a prompt takes.
    pub fn lessons(&self, project: &Path) -> String {
        let bytes = fs::read(self.lessons_file(project)).unwrap_or_default();
        lessons::newest(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).into()
    }

    /// Keeps the lessons that last with this iteration, and takes out those that it withdraws.
    /// Failing to is no reason to end a loop.
    pub fn learn(&self, project: &Path, pending: &PendingLessons, iteration: &Iteration) {
        let lasting = pending.lasting(iteration);
        let quotes = lessons::withdrawn(&iteration.message);
        if lasting.is_empty() && quotes.is_empty() {
            return;
        }
        if let Err(error) = self.keep(&self.lessons_file(project), &lasting, &quotes) {
            eprintln!("ralph: a lesson is in the journal only: {error:#}");
        }
    }

    fn keep(&self, path: &Path, lasting: &[String], quotes: &[String]) -> Result<()> {
        let _lock = file::lock(&self.folder("lessons")?.join("lock"))?;
        let old = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let (standing, withdrawn) = lessons::withdraw(&old, quotes);
        let (kept, oldest) = lessons::add(&standing, lasting);
        let dropped = oldest + &withdrawn;
        // A person may have written those lines, so they are not thrown away.
        if !dropped.is_empty() {
            let mut older = OpenOptions::new()
                .create(true)
                .append(true)
                .open(path.with_extension("old"))?;
            older.write_all(dropped.as_bytes())?;
        }
        file::replace(path, kept.as_bytes())
    }
}
