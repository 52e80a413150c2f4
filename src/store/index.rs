//! Which loops a session has had, so that starting one need not read them all.
//!
//! The index is only a cache. It is believed while the `loops` folder has the modification time
//! that it noted, and built again once anything else has added or removed a loop: an older ralph,
//! `ralph prune`, or a person.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Home, Loop, Status, format};
use crate::judge::State;
use crate::sys::file;
use crate::text;

const FOLDER: &str = "index";
/// Sessions share this many files, which keeps both a look-up and a rebuild quick.
const SHARDS: u64 = 32;
/// More than the coarsest tick of a file system's clock.
const BACKDATING: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
struct Stamp {
    /// Of the `loops` folder.
    modified: SystemTime,
    /// Loops that could not be read yet, such as one that was being copied in.
    unread: Vec<String>,
}

/// For each session its latest loop, and any other that a new one may have to end.
#[derive(Default, Serialize, Deserialize)]
struct Shard {
    sessions: BTreeMap<String, BTreeSet<String>>,
}

/// The sole right to read and change the index.
struct Index<'a> {
    home: &'a Home,
    folder: PathBuf,
    _lock: File,
}

impl Home {
    /// The session's latest loop and all that are live or paused. There may be others among them.
    pub fn loops_of(&self, session: &str) -> Result<Vec<Loop>> {
        // This refuses what is no session id before anything is written.
        self.binding(session)?;
        let index = Index::lock(self)?;
        let mut shard = index.current(session)?;
        let ids = shard.sessions.remove(session).unwrap_or_default();
        Ok(ids.iter().map(|id| self.get(id)).collect())
    }

    /// Makes a new loop's folder. In a session it takes the place of the earlier loops, which the
    /// caller has ended.
    pub fn admit(&self, new: &Loop, session: Option<&str>) -> Result<()> {
        if !self.0.join(FOLDER).exists() {
            return self.folder(&new.path).map(drop);
        }
        let index = Index::lock(self)?;
        if let Some(session) = session {
            let mut shard = index.current(session)?;
            shard
                .sessions
                .insert(session.into(), [new.id.clone()].into());
            format::write(&index.shard(shard_of(session)), &shard)?;
        }
        let stamp = index.valid_stamp();
        self.folder(&new.path)?;
        if let Some(mut stamp) = stamp {
            stamp.modified = index.mark_loops()?;
            index.write_stamp(&stamp)?;
        }
        Ok(())
    }

    /// Notes that a loop is about to be resumed in this session.
    pub fn readmit(&self, stored: &Loop, session: &str) -> Result<()> {
        let index = Index::lock(self)?;
        let mut shard = index.current(session)?;
        shard.add(session, &stored.id);
        format::write(&index.shard(shard_of(session)), &shard)
    }
}

impl Shard {
    fn add(&mut self, session: &str, id: &str) {
        let ids = self.sessions.entry(session.into()).or_default();
        ids.insert(id.into());
    }
}

fn shard_of(session: &str) -> u64 {
    text::hash(session) % SHARDS
}

impl<'a> Index<'a> {
    fn lock(home: &'a Home) -> Result<Self> {
        let folder = home.folder(FOLDER)?;
        let lock = file::lock(&folder.join("lock"))?;
        Ok(Self {
            home,
            folder,
            _lock: lock,
        })
    }

    fn shard(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number}.json"))
    }

    fn stamp(&self) -> PathBuf {
        self.folder.join("stamp.json")
    }

    /// The shard that has this session, true to the loops as they are now.
    fn current(&self, session: &str) -> Result<Shard> {
        let path = self.shard(shard_of(session));
        let readable = |id: &String| matches!(self.home.get(id).read(), Ok(Some(_)));
        if let Some(stamp) = self.valid_stamp()
            && !stamp.unread.iter().any(readable)
            && let Ok(Some(shard)) = format::read(&path)
        {
            return Ok(shard);
        }
        self.rebuild()?;
        Ok(format::read(&path)?.unwrap_or_default())
    }

    fn valid_stamp(&self) -> Option<Stamp> {
        let stamp: Stamp = format::read(&self.stamp()).ok()??;
        let loops = fs::metadata(self.home.0.join("loops")).ok()?;
        if loops.modified().ok()? != stamp.modified {
            return None;
        }
        Some(stamp)
    }

    /// Not synced to the disk: without it the index is built again.
    fn write_stamp(&self, stamp: &Stamp) -> Result<()> {
        let path = self.stamp();
        fs::write(&path, format::encode(stamp)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// The time of the `loops` folder. It is set back where the system allows, so that a change
    /// within the same tick of the clock shows too.
    fn mark_loops(&self) -> Result<SystemTime> {
        let loops = self.home.folder("loops")?;
        let earlier = SystemTime::now() - BACKDATING;
        let _ = File::open(&loops).and_then(|folder| folder.set_modified(earlier));
        Ok(fs::metadata(&loops)?.modified()?)
    }

    fn rebuild(&self) -> Result<()> {
        let _ = fs::remove_file(self.stamp());
        let modified = self.mark_loops()?;
        let mut unread = Vec::new();
        let mut statuses = Vec::new();
        for stored in self.home.loops()? {
            match stored.read() {
                Ok(Some(record)) => statuses.push((stored.id, record.status)),
                Ok(None) | Err(_) => unread.push(stored.id),
            }
        }
        let mut shards = build(statuses);
        for number in 0..SHARDS {
            let shard = shards.remove(&number).unwrap_or_default();
            format::write(&self.shard(number), &shard)?;
        }
        self.write_stamp(&Stamp { modified, unread })
    }
}

fn build(mut statuses: Vec<(String, Status)>) -> BTreeMap<u64, Shard> {
    statuses.sort_by_key(|(_, status)| std::cmp::Reverse(status.started));
    let mut shards = BTreeMap::<u64, Shard>::new();
    for (id, status) in &statuses {
        let Some(session) = &status.about.session_id else {
            continue;
        };
        let shard = shards.entry(shard_of(session)).or_default();
        let is_latest = !shard.sessions.contains_key(session);
        if is_latest || status.state.live() || status.state == State::Paused {
            shard.add(session, id);
        }
    }
    shards
}
