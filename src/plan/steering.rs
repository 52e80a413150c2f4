//! Edits that a person's word calls for: lifting a block, dropping a task, and carrying marks from
//! one version of a plan to another.

use anyhow::Result;

use super::{Layout, Mark, Plan, Task, markdown};

impl Plan {
    /// The plan with no block on this task or its sub-items. None if one cannot be lifted.
    pub fn unblocked(&self, id: &str) -> Option<Self> {
        let mut plan = self.clone();
        let family = self.family(id).iter();
        for blocked in family.filter(|task| task.status == Mark::Blocked) {
            plan = plan.with_block_lifted(&blocked.id)?;
        }
        Some(plan)
    }

    fn with_block_lifted(&self, id: &str) -> Option<Self> {
        let task = self.task(id)?;
        let text = match &self.layout {
            Layout::Markdown(_) => markdown::unblocked(self, task),
            Layout::Data(layout) => layout.unblocked(self, task),
        };
        self.read_back(text, id, Mark::Open)
    }

    /// The plan with this task dropped. None if its format has no way to say so.
    pub fn skipped(&self, id: &str) -> Option<Self> {
        if self.task(id)?.status == Mark::Skipped {
            return Some(self.clone());
        }
        let plan = self.unblocked(id).unwrap_or_else(|| self.clone());
        let task = plan.task(id)?;
        let texts = match &plan.layout {
            Layout::Markdown(_) => markdown::skipped(&plan, task),
            Layout::Data(layout) => vec![layout.skipped(&plan, task)],
        };
        let mut texts = texts.into_iter();
        texts.find_map(|text| plan.read_back(text, id, Mark::Skipped))
    }

    /// The edited text as a plan, if the task has that status in it and no task went missing.
    fn read_back(&self, text: String, id: &str, status: Mark) -> Option<Self> {
        let plan = Self::parse(text, self.format).ok()?;
        let is_as_meant = plan.task(id)?.status == status && plan.tasks.len() == self.tasks.len();
        is_as_meant.then_some(plan)
    }

    /// This plan, with the chosen tasks ticked, blocked or dropped as they are in `source`.
    pub fn with_marks_of(&self, source: &Self, chosen: impl Fn(&Task) -> bool) -> Result<Self> {
        let wanted = source.by_id();
        let status_wanted = |task: &Task| {
            let wanted = wanted.get(task.id.as_str()).filter(|_| chosen(task));
            wanted.map(|wanted| wanted.status)
        };
        let not_done = |task: &Task| status_wanted(task).is_some_and(|it| it != Mark::Done);
        let mut plan = Self::parse(self.ticked(false, not_done), self.format)?;
        let done = |task: &Task| status_wanted(task) == Some(Mark::Done);
        plan = Self::parse(plan.ticked(true, done), self.format)?;

        let differs = |task: &&Task| status_wanted(task).is_some_and(|it| it != task.status);
        let differing: Vec<_> = plan.tasks.iter().filter(differs).cloned().collect();
        for task in differing {
            plan = plan.marked_as(wanted[task.id.as_str()]).unwrap_or(plan);
        }
        Ok(plan)
    }

    fn marked_as(&self, model: &Task) -> Option<Self> {
        let task = self.task(&model.id)?;
        match (task.status, model.status) {
            (Mark::Open, Mark::Blocked) => {
                let reason = model.blocked_reason.as_deref().unwrap_or_default();
                Self::parse(self.blocked(task, reason), self.format).ok()
            }
            (Mark::Blocked, Mark::Open) => self.with_block_lifted(&task.id),
            (_, Mark::Skipped) => self.skipped(&task.id),
            _ => None,
        }
    }
}
