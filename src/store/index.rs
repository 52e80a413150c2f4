//! Which loops a session has had, so that starting one need not read them all.
//!
//! The index is a cache in one text file. A line `LOOP SESSION.` says that a loop has been in a
//! session. Lines are only ever added and their order means nothing, so there is no lock. A loop
//! that has no line is read once, and then has one.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Home, Loop};

impl Home {
    /// The session's loops. There may be others among them.
    pub fn loops_of(&self, session: &str) -> Result<Vec<Loop>> {
        // This refuses what is no session id before anything is written.
        self.binding(session)?;
        let index = fs::read(self.index()).unwrap_or_default();
        let index = String::from_utf8_lossy(&index);
        let indexed: HashSet<_> = entries(&index).map(|(id, _)| id).collect();
        let of_session = entries(&index).filter(|&(_, of)| of == session);
        let of_session: HashSet<_> = of_session.map(|(id, _)| id).collect();
        let mut loops = Vec::new();
        let mut new_lines = String::new();
        for stored in self.loops()? {
            if of_session.contains(stored.id.as_str()) {
                loops.push(stored);
            } else if !indexed.contains(stored.id.as_str())
                // One that is still being written or copied is tried again the next time.
                && let Ok(Some(record)) = stored.read()
            {
                let found = record.status.about.session_id.as_deref();
                new_lines.push_str(&line(&stored, found));
                if found == Some(session) {
                    loops.push(stored);
                }
            }
        }
        if !new_lines.is_empty() {
            self.add_to_index(&new_lines)?;
        }
        Ok(loops)
    }

    /// Makes a new loop's folder.
    pub fn admit(&self, new: &Loop, session: Option<&str>) -> Result<()> {
        self.folder(&new.path)?;
        self.add_to_index(&line(new, session))
    }

    /// Notes that a loop is about to be resumed in this session.
    pub fn readmit(&self, stored: &Loop, session: &str) -> Result<()> {
        self.add_to_index(&line(stored, Some(session)))
    }

    fn index(&self) -> PathBuf {
        self.0.join("index.txt")
    }

    fn add_to_index(&self, lines: &str) -> Result<()> {
        let path = self.index();
        let opened = OpenOptions::new().create(true).append(true).open(&path);
        let written = opened.and_then(|mut file| {
            file.write_all(lines.as_bytes())?;
            file.sync_data()
        });
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

/// It begins with a line break and ends with a full stop, so that one which was cut short neither
/// counts nor spoils the next.
fn line(stored: &Loop, session: Option<&str>) -> String {
    format!("\n{} {}.", stored.id, session.unwrap_or_default())
}

/// Each loop's id with its session, which is empty for a run.
fn entries(index: &str) -> impl Iterator<Item = (&str, &str)> {
    let whole_lines = index.lines().filter_map(|line| line.strip_suffix('.'));
    whole_lines.filter_map(|line| line.split_once(' '))
}
