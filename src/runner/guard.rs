//! Keeps the plan honest while an agent can edit it. New items stay, and marks and damage are
//! taken back.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::evidence::plans;
use crate::judge::Unit;
use crate::judge::feedback::{self, Feedback};
use crate::judge::goals::{Goals, Ids};
use crate::plan::{Format, Mark, Plan, Reading, Task, data};
use crate::store::Loop;
use crate::sys::file;
use crate::sys::git::Git;
use crate::{evidence, text};

/// What the agent did to the plan.
#[derive(Default)]
pub struct Edits {
    pub ticked: Ids,
    /// Why it marked its own task blocked.
    pub blocked: Option<String>,
    pub damage: Option<Feedback>,
    /// Whether it added items.
    pub extended: bool,
}

/// The plan at `path`, while an agent works on a unit.
pub struct Guard<'a> {
    pub stored: &'a Loop,
    pub unit: &'a Unit,
    pub path: &'a Path,
}

impl Guard<'_> {
    /// A copy of the plan that exists only while the agent works.
    fn copy(&self) -> PathBuf {
        let hash = text::hash(self.unit.label());
        self.stored.path.join(format!("plan-before-{hash:016x}"))
    }

    pub fn begin(&self, before: &Plan) -> Result<()> {
        file::replace(&self.copy(), before.text.as_bytes())
    }

    pub fn end(&self, before: &Plan) -> Result<Edits> {
        let edits = self.take_back(before)?;
        fs::remove_file(self.copy())?;
        Ok(edits)
    }

    /// Ends the guard that a killed run left open, if there is one. Gives the plan as it was.
    pub fn recover(&self, reading: Reading) -> Result<Option<Plan>> {
        file::sweep(self.path);
        let Ok(text) = fs::read_to_string(self.copy()) else {
            return Ok(None);
        };
        let before = Plan::parse(text, Format::of(self.path, reading))?;
        self.end(&before)?;
        Ok(Some(before))
    }

    /// Puts the plan back. The other version is kept, since the edit may have been a person's.
    pub fn restore(&self, before: &Plan) -> Result<()> {
        if self.is_unchanged(before) {
            return Ok(());
        }
        if self.path.is_file() {
            keep_copy(self.stored, self.path)?;
        }
        fs::create_dir_all(self.path.parent().unwrap_or(self.path))?;
        file::replace(self.path, before.text.as_bytes())
    }

    pub fn is_unchanged(&self, before: &Plan) -> bool {
        fs::read(self.path).is_ok_and(|now| now == before.text.as_bytes())
    }

    fn take_back(&self, before: &Plan) -> Result<Edits> {
        if self.is_unchanged(before) {
            return Ok(Edits::default());
        }
        let damage = match evidence::read_plan(self.path, before.format.reading) {
            Ok(now) => match damage(before, &now).or_else(|| choice_of_agent(before, &now)) {
                Some(damage) => damage,
                None => return self.take_back_marks(before, &now),
            },
            Err(error) => text::line(error.to_string().lines().next().unwrap_or_default(), 200),
        };
        self.restore(before)?;
        Ok(Edits {
            damage: Some(Feedback::Restored(damage)),
            ..Edits::default()
        })
    }

    fn take_back_marks(&self, before: &Plan, now: &Plan) -> Result<Edits> {
        // BMad's agents hand a story in by setting it to `review`. That is a claim, and no block.
        let open = ids(before, |task| task.status == Mark::Open);
        let is_claim = |task: &Task| data::is_handed_in(task) && open.contains(&task.id);
        let now = &Plan::parse(now.ticked(true, is_claim), now.format)?;
        let family = self.unit.id().map_or(&[][..], |id| now.family(id));
        let marked = family.iter().find(|task| task.status == Mark::Blocked);
        let blocked = marked.map(|task| match &task.blocked_reason {
            Some(reason) => reason.clone(),
            None => "it gave no reason".into(),
        });
        let unticked = ids(before, |task| task.status != Mark::Done);
        let edits = Edits {
            ticked: ids(now, |task| {
                task.status == Mark::Done && unticked.contains(&task.id)
            }),
            blocked,
            damage: None,
            extended: now.tasks.len() > before.tasks.len(),
        };
        // ralph's latest marks are not committed yet, so a mere `git checkout .` would lose them.
        let now = Plan::parse(now.with_steps_of(before), now.format)?;
        let keeps_its_block = |task: &Task| task.status == Mark::Blocked && open.contains(&task.id);
        let restored = now.with_marks_of(before, |task| !keeps_its_block(task))?;
        file::replace(self.path, restored.text.as_bytes())?;
        Ok(edits)
    }
}

/// Adds to the run's plan what an agent has added to a job's copy of it, which was `before`.
pub fn adopt_additions(
    stored: &Loop,
    before: &Plan,
    copy: &Path,
    own: &Path,
) -> Result<Option<String>> {
    let format = before.format;
    let theirs = evidence::read_plan(copy, format.reading)?;
    if theirs.text == before.text {
        return Ok(None);
    }
    let ours = evidence::read_plan(own, format.reading)?;
    let merged = plans::merge(Git(&stored.path), before, &ours, &theirs)?;
    if let Some(merged) = merged.filter(|merged| damage(&ours, merged).is_none()) {
        file::replace(own, merged.text.as_bytes())?;
        return Ok(None);
    }
    let kept = keep_copy(stored, copy)?;
    Ok(Some(format!(
        "An agent's additions to the plan clash with other changes to it, and are only in {}",
        kept.display()
    )))
}

fn keep_copy(stored: &Loop, plan: &Path) -> Result<PathBuf> {
    let now = jiff::Timestamp::now().as_millisecond();
    let (kept, _) = stored.output(&format!("plan-replaced-{now}"))?;
    fs::copy(plan, &kept)?;
    Ok(kept)
}

pub fn damage(before: &Plan, now: &Plan) -> Option<String> {
    let items = Goals::of(before).dropped(now, &Ids::new(), &Ids::new());
    if items.is_empty() {
        return renamed(before, now);
    }
    Some(feedback::reasons(&[Feedback::lost(items)]))
}

/// Code goes to no maker that the person did not name.
fn choice_of_agent(before: &Plan, now: &Plan) -> Option<String> {
    let change = Goals::of(before).agent_changes(now).into_iter().next()?;
    Some(format!("{change}, and only the user chooses agents"))
}

/// The id of a task without a label comes from its first line, so wrapping that anew changes it.
fn renamed(before: &Plan, now: &Plan) -> Option<String> {
    let kept = ids(now, |_| true);
    let is_gone = |task: &&Task| task.unfinished() && !kept.contains(&task.id);
    let gone = before.tasks.iter().find(is_gone)?;
    Some(format!("the first line of \"{}\" was changed", gone.name()))
}

fn ids(plan: &Plan, chosen: impl Fn(&Task) -> bool) -> Ids {
    let tasks = plan.tasks.iter().filter(|task| chosen(task));
    tasks.map(|task| task.id.clone()).collect()
}
