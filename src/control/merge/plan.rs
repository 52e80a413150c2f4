//! What a merge makes of the plan: in the commit, and in the person's file.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::evidence;
use crate::evidence::plans::{self, wordings};
use crate::plan::{Format, Plan, Task};
use crate::settings::Settings;
use crate::store::Loop;
use crate::sys::file;
use crate::workspace::{Sides, Workspaces};

pub struct Plans<'a> {
    stored: &'a Loop,
    settings: &'a Settings,
    /// As the work that is merged has it.
    pub landed: Plan,
    /// The person's, as the run last took it in.
    given: Plan,
    /// Whether `landed` has all that the run has taken in. If not, only its marks count.
    is_current: bool,
}

impl<'a> Plans<'a> {
    pub fn new(
        stored: &'a Loop,
        settings: &'a Settings,
        landed: Option<String>,
        is_current: bool,
    ) -> Result<Option<Self>> {
        let Some((text, path)) = landed.zip(settings.plan.as_ref()) else {
            return Ok(None);
        };
        let landed = Plan::parse(text, Format::of(path, settings.reading))?;
        // Format 1 kept no copy. With no ticks in its place, an open box is no edit of the person's.
        let given = fs::read_to_string(stored.given_plan()).ok();
        let is_current = is_current && given.is_some();
        let given = given.unwrap_or_else(|| landed.ticked(false, |_| true));
        let given = Plan::parse(given, landed.format)?;
        let in_landed = landed.by_id();
        let is_current = is_current && given.by_id().keys().all(|id| in_landed.contains_key(id));
        Ok(Some(Self {
            stored,
            settings,
            landed,
            given,
            is_current,
        }))
    }

    /// None for a plan that the person keeps out of git.
    pub fn to_commit(&self, workspaces: &Workspaces, sides: &Sides) -> Result<Option<String>> {
        let at_fork = workspaces.plan_text_at(&workspaces.fork(sides)?)?;
        let Some(theirs) = workspaces.plan_text_at(&sides.head)? else {
            if is_private(self.settings, workspaces, sides)? || at_fork.is_some() {
                return Ok(None);
            }
            return Ok(Some(self.landed.text.clone()));
        };
        if at_fork.as_ref() == Some(&theirs) {
            return Ok(Some(self.landed.text.clone()));
        }
        let parse = |text| Plan::parse(text, self.landed.format);
        let base = parse(at_fork.unwrap_or_else(|| self.given.text.clone()))?;
        Ok(Some(self.combine(&base, &parse(theirs)?)?.text))
    }

    /// What the person's file has, and what it is to have. None if they have removed it.
    pub fn for_file(&self, path: &Path) -> Result<Option<(String, String)>> {
        if !path.exists() {
            return Ok(None);
        }
        let theirs = evidence::read_plan(path, self.settings.reading)?;
        let merged = self.combine(&self.given, &theirs)?;
        Ok(Some((theirs.text, merged.text)))
    }

    /// So that the run does not take its own marks for edits of the person's.
    pub fn note_given(&self) -> Result<()> {
        let given = self.combine(&self.given, &self.given)?;
        file::replace(&self.stored.given_plan(), given.text.as_bytes())
    }

    /// No task of the person's is lost, and none that they have reworded gets the run's tick.
    fn combine(&self, base: &Plan, theirs: &Plan) -> Result<Plan> {
        let landed = with_line_ends_of(theirs, &self.landed)?;
        if self.is_current && base.text == theirs.text {
            return Ok(landed);
        }
        let known: HashSet<_> = wordings(base).chain(wordings(&landed)).collect();
        let reworded = wordings(theirs).filter(|wording| !known.contains(wording));
        let reworded: HashSet<_> = reworded.map(|(id, _)| id).collect();
        let is_reworded = |task: &Task| reworded.contains(task.id.as_str());
        if self.is_current
            && let Some(merged) = plans::merge(base, &landed, theirs)?
            && theirs.by_id().keys().all(|id| merged.task(id).is_some())
        {
            return merged.with_marks_of(theirs, is_reworded);
        }
        let marked_by_hand = |task: &Task| {
            let was = base.task(&task.id);
            was.is_some_and(|was| was.status != task.status)
        };
        theirs.with_marks_of(&landed, |task| !is_reworded(task) && !marked_by_hand(task))
    }
}

/// Whether the run has taken in edits that none of its commits has, as when a resume was refused.
pub fn is_ahead_in_worktree(workspaces: &Workspaces, landed: Option<&str>) -> bool {
    let Some((path, landed)) = workspaces.main.plan().zip(landed) else {
        return false;
    };
    fs::read_to_string(path).is_ok_and(|text| text.lines().ne(landed.lines()))
}

/// Whether the person keeps their plan out of git.
pub fn is_private(settings: &Settings, workspaces: &Workspaces, sides: &Sides) -> Result<bool> {
    if workspaces.plan_text_at(&sides.head)?.is_some() {
        return Ok(false);
    }
    Ok(settings.run.outside_plan.is_some() || workspaces.plan_is_ignored()?)
}

/// Under `core.autocrlf`, which Git for Windows turns on, a person's file has CRLF where the
/// commit has LF.
fn with_line_ends_of(file: &Plan, committed: &Plan) -> Result<Plan> {
    if file.text.contains("\r\n") && !committed.text.contains('\r') {
        return Plan::parse(committed.text.replace('\n', "\r\n"), committed.format);
    }
    Ok(committed.clone())
}
