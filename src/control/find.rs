//! Finding loops, and seeing them as they really are.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::watch::SessionWatch;
use crate::error::refuse;
use crate::judge::{Ending, State};
use crate::store::journal::{Entry, Event};
use crate::store::{Home, Locked, Loop, Mode, Record, Status};
use crate::sys::{file, git};
use crate::text;

pub struct FoundLoop {
    pub stored: Loop,
    pub status: Status,
}

/// Why a loop that the records call live is not.
fn gone(stored: &Loop, record: &Record) -> Option<Ending> {
    let status = &record.status;
    if !status.state.live() {
        return None;
    }
    match status.about.mode {
        Mode::Fresh if file::is_occupied(&stored.run_lock()) => None,
        Mode::Fresh => Some(Ending::new(State::Interrupted, "its process went away")),
        Mode::Session => SessionWatch::of(record)
            .ok()?
            .abandoned(status, Timestamp::now()),
    }
}

/// The status of a loop, which is never "running" if nothing runs it. Writes nothing.
pub fn look(stored: &Loop) -> Result<Option<Status>> {
    let Some(record) = stored.read()? else {
        return Ok(None);
    };
    let Some(ending) = gone(stored, &record) else {
        return Ok(Some(record.status));
    };
    // It may have ended in good order a moment ago.
    let Some(Record { mut status, .. }) = stored.read()? else {
        return Ok(None);
    };
    if status.state.live() {
        status.apply(&Entry {
            at: status.updated,
            event: Event::Ended(ending),
        });
    }
    Ok(Some(status))
}

/// Locks a loop, and puts on record what [`look`] would see.
pub fn settle<'a>(home: &Home, stored: &'a Loop) -> Result<Locked<'a>> {
    let mut locked = stored.lock()?;
    if let Some(ending) = gone(stored, &locked) {
        locked.end_at(locked.status.updated, ending)?;
        home.release(stored, &locked.status)?;
    }
    Ok(locked)
}

/// The loops of the project that `dir` is in, or all, newest first; and what could not be read.
pub fn list(home: &Home, dir: Option<&Path>) -> Result<(Vec<FoundLoop>, Vec<anyhow::Error>)> {
    let project = dir.map(git::project);
    // Outside git a project is the folder in which the loop started, and all below it.
    let ours = |theirs: &Path| {
        project.as_ref().is_none_or(|ours| {
            ours == theirs || (ours.starts_with(theirs) && !ours.join(".git").exists())
        })
    };
    let mut found = Vec::new();
    let mut errors = Vec::new();
    for stored in home.loops()? {
        match look(&stored) {
            Ok(Some(status)) if ours(&status.about.project) => {
                found.push(FoundLoop { stored, status });
            }
            Ok(_) => {}
            Err(error) => errors.push(error),
        }
    }
    found.sort_by_key(|found| std::cmp::Reverse(found.status.started));
    Ok((found, errors))
}

/// A session's loops, newest first. Unlike [`list`] it reads no others, but it writes the index.
pub fn of_session(home: &Home, session: &str) -> Result<Vec<FoundLoop>> {
    let mut found = Vec::new();
    for stored in home.loops_of(session)? {
        if let Ok(Some(status)) = look(&stored)
            && status.about.session_id.as_deref() == Some(session)
        {
            found.push(FoundLoop { stored, status });
        }
    }
    found.sort_by_key(|found| std::cmp::Reverse(found.status.started));
    Ok(found)
}

/// Which loop a command means.
#[derive(Clone, Copy)]
pub struct Selector<'a> {
    pub id: Option<&'a str>,
    pub session: Option<&'a str>,
    pub dir: &'a Path,
}

impl Selector<'_> {
    /// The loop with that id, or those of the session, or those of the project.
    pub fn all(&self, home: &Home) -> Result<Vec<FoundLoop>> {
        if let Some(id) = self.id {
            return Ok(vec![with_id(home, id)?]);
        }
        let Some(session) = self.session else {
            return Ok(list(home, Some(self.dir))?.0);
        };
        let (mut found, _) = list(home, None)?;
        found.retain(|found| found.status.about.session_id.as_deref() == Some(session));
        Ok(found)
    }

    pub fn latest(&self, home: &Home) -> Result<FoundLoop> {
        match self.all(home)?.into_iter().next() {
            Some(found) => Ok(found),
            None => refuse!(
                "this project has no loop",
                hint = "`ralph status --all` lists those of other projects"
            ),
        }
    }
}

impl FoundLoop {
    /// For a command that changes a loop: the only live one, or else the last to have been live. It
    /// never guesses.
    pub fn sole(found: Vec<Self>) -> Result<Option<Self>> {
        let (mut live, rest): (Vec<_>, Vec<_>) = found
            .into_iter()
            .partition(|found| found.status.state.live());
        refuse_several(&live)?;
        let last_live = rest.into_iter().max_by_key(|found| found.status.updated);
        Ok(live.pop().or(last_live))
    }

    /// The latest loop. Resuming approves a checkpoint, so it is no guess between paused ones.
    pub fn to_resume(mut found: Vec<Self>) -> Result<Option<Self>> {
        if found
            .first()
            .is_some_and(|latest| latest.status.state == State::Paused)
        {
            found.retain(|found| found.status.state == State::Paused);
            refuse_several(&found)?;
        }
        Ok(found.into_iter().next())
    }
}

/// The one loop whose id starts so.
fn with_id(home: &Home, id: &str) -> Result<FoundLoop> {
    let mut found = Vec::new();
    for stored in home.loops()? {
        if !id.is_empty()
            && stored.id.starts_with(id)
            && let Some(status) = look(&stored)?
        {
            found.push(FoundLoop { stored, status });
        }
    }
    match found.len() {
        0 => refuse!(
            format!("no loop's id starts with \"{}\"", text::line(id, 40)),
            hint = "`ralph status --all` lists them"
        ),
        1 => Ok(found.remove(0)),
        _ => refuse!(
            format!("\"{id}\" could be any of {}", ids(&found)),
            hint = "give more of the id"
        ),
    }
}

fn refuse_several(found: &[FoundLoop]) -> Result<()> {
    if found.len() > 1 {
        refuse!(
            format!("there are several loops: {}", ids(found)),
            hint = "give the id of one"
        );
    }
    Ok(())
}

fn ids(found: &[FoundLoop]) -> String {
    let name = |found: &FoundLoop| {
        let title = text::line(&found.status.about.title, 30);
        format!("{} ({title})", found.stored.id)
    };
    let names: Vec<_> = found.iter().map(name).collect();
    text::some_of(&names, 8)
}
