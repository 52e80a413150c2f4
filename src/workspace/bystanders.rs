//! The files in a workspace that are nobody's work, and so must be neither committed nor reverted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::config::is_config;
use super::survey::FoundPath;
use crate::store::format;
use crate::sys::platform;
use crate::text;
use crate::toolchain::{self, FileKinds};

/// Who put a file there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Person,
    /// `--setup`, or ralph when it copied a file of the person's.
    Setup,
    /// A check or a commit hook.
    Check,
    /// An agent's file is a bystander only for as long as git ignores it.
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bystander {
    pub author: Author,
    ignored: bool,
    stamp: u64,
}

impl Bystander {
    /// Whether it was ignored before any agent had a say in that.
    pub fn is_private(self) -> bool {
        self.ignored && matches!(self.author, Author::Person | Author::Setup)
    }

    /// Whether it stays out of a commit. `changed` is whether it was written since it was noted.
    fn stays_out(self, path: &Path, changed: bool, kinds: &FileKinds) -> bool {
        match self.author {
            Author::Agent => false,
            Author::Person | Author::Setup => self.ignored || !changed || kinds.is_output(path),
            // An agent that runs the checks itself writes their leftovers anew.
            Author::Check => !changed || !kinds.looks_like_source(path),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bystanders {
    /// By path. A folder stands for all that is in it.
    files: BTreeMap<String, Bystander>,
    /// The blobs of tracked files that the person has hidden from git, by path.
    hidden: BTreeMap<String, String>,
    /// The blob of the person's `ralph.toml`, if that is uncommitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) config: Option<String>,
    /// The tracked files that the checks are known to write.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    rewritten: BTreeSet<String>,
}

/// A path as a key in JSON, whatever its bytes.
fn key(path: &Path) -> String {
    let path: PathBuf = path.components().collect();
    path.as_os_str()
        .as_encoded_bytes()
        .escape_ascii()
        .to_string()
}

/// The path that [`key`] made this key of.
fn path_of(key: &str) -> PathBuf {
    let mut bytes = Vec::new();
    let mut rest = key.bytes();
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        bytes.extend(match rest.next() {
            Some(b't') => Some(b'\t'),
            Some(b'r') => Some(b'\r'),
            Some(b'n') => Some(b'\n'),
            Some(b'x') => {
                let digits: String = rest.by_ref().take(2).map(char::from).collect();
                u8::from_str_radix(&digits, 16).ok()
            }
            itself => itself,
        });
    }
    platform::path_from_bytes(&bytes)
}

/// Changes whenever the file is written.
pub(super) fn stamp(file: &Path) -> u64 {
    match fs::symlink_metadata(file) {
        Ok(about) if !about.is_dir() => {
            text::hash(format!("{} {:?}", about.len(), about.modified().ok()))
        }
        _ => 0,
    }
}

impl Bystanders {
    /// The record of this path, or of the folder that it is in.
    pub fn find(&self, path: &Path) -> Option<Bystander> {
        let in_folder = || {
            let mut folders = path.ancestors().skip(1);
            folders.find_map(|folder| self.files.get(&key(folder)).filter(|it| it.stamp == 0))
        };
        self.files.get(&key(path)).or_else(in_folder).copied()
    }

    fn changed(&self, top: &Path, path: &Path) -> bool {
        let noted = self.files.get(&key(path));
        noted.is_some_and(|noted| noted.stamp != stamp(&top.join(path)))
    }

    /// Whether this is the person's uncommitted `ralph.toml`.
    pub fn is_own_config(&self, path: &Path) -> bool {
        self.config.is_some() && is_config(path)
    }

    /// Whether a difference at this path stays out of a commit.
    pub fn stays_out(&self, top: &Path, path: &Path, tracked: bool, kinds: &FileKinds) -> bool {
        if self.is_own_config(path) {
            return true;
        }
        let Some(bystander) = self.find(path) else {
            return false;
        };
        let changed = self.changed(top, path);
        if tracked {
            return !bystander.ignored && !changed;
        }
        bystander.stays_out(path, changed, kinds)
    }

    /// Whether nothing is lost with this file, since a command would make it again.
    pub fn is_disposable(&self, top: &Path, found: &FoundPath, kinds: &FileKinds) -> bool {
        if found.is_ignored() && (found.is_output() || toolchain::is_written_lock(&found.path)) {
            return true;
        }
        let Some(bystander) = self.find(&found.path) else {
            return false;
        };
        let changed = self.changed(top, &found.path);
        match bystander.author {
            Author::Person | Author::Agent => false,
            Author::Setup => !changed || found.is_output(),
            Author::Check => bystander.stays_out(&found.path, changed, kinds),
        }
    }

    /// Notes a file as it is now. One that is known keeps its author.
    pub fn note(&mut self, top: &Path, found: &FoundPath, author: Author) {
        let known = self.find(&found.path);
        if known.is_some() && !self.files.contains_key(&key(&found.path)) {
            return;
        }
        let new = Bystander {
            author,
            ignored: found.is_ignored(),
            stamp: 0,
        };
        let stamp = stamp(&top.join(&found.path));
        let bystander = Bystander {
            stamp,
            ..known.unwrap_or(new)
        };
        self.files.insert(key(&found.path), bystander);
    }

    /// Notes an ignored file, unless it is known and nothing is to be learned from its change.
    pub fn note_ignored(&mut self, top: &Path, found: &FoundPath, author: Author) {
        let is_news = match self.find(&found.path) {
            None => true,
            Some(known) if known.is_private() || known.author == Author::Check => false,
            Some(_) => author == Author::Agent && self.changed(top, &found.path),
        };
        if is_news {
            self.forget(&found.path);
            self.note(top, found, author);
        }
    }

    pub fn forget(&mut self, path: &Path) {
        self.files.remove(&key(path));
    }

    /// What the checks left in another workspace they would leave in this one too.
    pub fn expect_leftovers_of(&mut self, other: &Self) {
        for (path, bystander) in &other.files {
            if bystander.author == Author::Check {
                self.files.entry(path.clone()).or_insert(*bystander);
            }
        }
    }

    pub fn checks_rewrite(&self, path: &Path) -> bool {
        self.rewritten.contains(&key(path))
    }

    pub fn note_rewritten_by_checks(&mut self, path: &Path) {
        self.rewritten.insert(key(path));
    }

    pub fn has_persons_edits(&self) -> bool {
        let mut noted = self.files.values();
        noted.any(|it| it.author == Author::Person && !it.ignored)
    }

    pub fn hidden_blob(&self, path: &Path) -> Option<&str> {
        self.hidden.get(&key(path)).map(String::as_str)
    }
}

impl Workspace {
    pub(super) fn bystanders(&self) -> Result<Bystanders> {
        self.read_record("bystanders")
    }

    pub(super) fn update_bystanders<T>(
        &self,
        change: impl FnOnce(&mut Bystanders) -> Result<T>,
    ) -> Result<T> {
        let before = self.bystanders()?;
        let mut bystanders = before.clone();
        let result = change(&mut bystanders)?;
        if bystanders != before {
            self.write_record("bystanders", &bystanders)?;
        }
        Ok(result)
    }

    /// The files that agents have made here, and that git ignores.
    pub fn ignored_files_of_agents(&self) -> Result<Vec<PathBuf>> {
        let files = self.bystanders()?.files.into_iter();
        let of_agents = files.filter(|(_, noted)| noted.author == Author::Agent);
        let paths = of_agents.map(|(key, _)| path_of(&key));
        Ok(paths.filter(|path| self.top.join(path).is_file()).collect())
    }

    /// Where the runs in a person's checkout record what their checks have left there.
    fn leftovers_file(&self) -> Result<PathBuf> {
        Ok(self.repository()?.own.join("ralph").join("leftovers.json"))
    }

    /// What the checks of earlier runs have left, so that it holds up no later one.
    pub(super) fn earlier_leftovers(&self) -> Result<Bystanders> {
        let mut earlier: Bystanders = format::read(&self.leftovers_file()?)?.unwrap_or_default();
        // One that was written since may be a person's by now.
        earlier
            .files
            .retain(|key, noted| noted.stamp == stamp(&self.top.join(path_of(key))));
        Ok(earlier)
    }

    pub(super) fn expect_leftovers_of(&self, other: &Bystanders) -> Result<()> {
        self.update_bystanders(|bystanders| {
            bystanders.expect_leftovers_of(other);
            Ok(())
        })
    }

    pub(super) fn hand_on_leftovers(&self) -> Result<()> {
        let mut leftovers = self.bystanders()?;
        leftovers.hidden.clear();
        leftovers.config = None;
        leftovers
            .files
            .retain(|_, noted| noted.author == Author::Check && !noted.ignored);
        let file = self.leftovers_file()?;
        if leftovers.files.is_empty() && !file.exists() {
            return Ok(());
        }
        fs::create_dir_all(file.parent().unwrap_or(&self.top))?;
        format::write(&file, &leftovers)
    }

    /// Takes all that differs from HEAD for this author's. No work may be in the folder.
    pub(super) fn note_everything(&self, author: Author) -> Result<()> {
        let survey = self.survey()?;
        self.update_bystanders(|bystanders| {
            for found in &survey.found {
                bystanders.note(&self.top, found, author);
            }
            Ok(())
        })
    }

    /// Notes the ignored files that are new, and the files that are hidden from git.
    pub(super) fn note_what_git_overlooks(&self, author: Author) -> Result<()> {
        let survey = self.survey()?;
        self.update_bystanders(|bystanders| {
            for found in survey.found.iter().filter(|found| found.is_ignored()) {
                bystanders.note_ignored(&self.top, found, author);
            }
            if author != Author::Person {
                return Ok(());
            }
            bystanders.hidden.clear();
            for path in &survey.hidden {
                if let Some(blob) = self.blob_of(path)? {
                    bystanders.hidden.insert(key(path), blob);
                }
            }
            Ok(())
        })
    }

    /// Stores a file's very bytes in git. None if it is not there.
    pub(super) fn blob_of(&self, path: &Path) -> Result<Option<String>> {
        let file = self.top.join(path);
        if !file.is_file() {
            return Ok(None);
        }
        self.git().store(&fs::read(file)?).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_gives_its_path_back() {
        for name in ["plain", "año/日本.py", "it's \"a\"\t\r\n", r"not\x41"] {
            assert_eq!(path_of(&key(name.as_ref())), Path::new(name));
        }
    }
}
