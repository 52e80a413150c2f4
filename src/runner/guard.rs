//! Keeps the plan honest while an agent can edit it. New items stay, and marks and damage are
//! taken back.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::evidence::plans;
use crate::judge::Unit;
use crate::judge::goals::edits::{self, Edits, damage};
use crate::judge::step::TaskStep;
use crate::plan::{Format, Plan, Reading};
use crate::store::Loop;
use crate::sys::file;
use crate::sys::git::Git;
use crate::{evidence, text};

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

    /// BMAD's workflows go by a story's status. Between steps the ledger knows which is due.
    pub fn show_step(&self, before: &Plan, step: TaskStep) -> Result<()> {
        if let Some(task) = self.unit.id().and_then(|id| before.task(id))
            && let Some(status) = task.story_status().and_then(|now| step.status_to_show(now))
        {
            file::replace(self.path, before.with_story_at(task, status).as_bytes())?;
        }
        Ok(())
    }

    /// Puts a plan that the agent has moved back in its place, and says where it was. A file that
    /// the commit `base` has is another plan.
    pub fn take_back_move(
        &self,
        before: &Plan,
        dir: &Path,
        base: Option<&str>,
    ) -> Result<Option<String>> {
        if self.path.exists() {
            return Ok(None);
        }
        let git = Git(dir);
        let is_the_plan = |file: &PathBuf| {
            let is_old = |base| {
                let blob = format!("{base}:./{}", text::slashed(file));
                git.run(&["cat-file", "-e", &blob]).is_ok()
            };
            let plan = || evidence::read_plan(&dir.join(file), before.format.reading);
            file.file_name() == self.path.file_name()
                && !base.is_some_and(is_old)
                && plan().is_ok_and(|plan| damage(before, &plan).is_none())
        };
        let files = git.unignored_files().unwrap_or_default();
        let Some(moved) = files.into_iter().find(is_the_plan) else {
            return Ok(None);
        };
        fs::create_dir_all(self.path.parent().unwrap_or(self.path))?;
        fs::rename(dir.join(&moved), self.path)?;
        Ok(Some(text::slashed(&moved)))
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
        let now = evidence::read_plan(self.path, before.format.reading);
        let now = now.map_err(|error| error.to_string());
        let (edits, kept) = edits::rule(self.unit, before, now)?;
        match kept {
            Some(plan) => file::replace(self.path, plan.text.as_bytes())?,
            None => self.restore(before)?,
        }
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
    let merged = plans::merge(before, &ours, &theirs)?;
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
