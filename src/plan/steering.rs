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
        let lifted = self.read_back(text, id, Mark::Open)?;
        let kept = lifted.task(id)?;
        let has_its_notes = kept.verify == task.verify && kept.after == task.after;
        has_its_notes.then_some(lifted)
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
            let status = wanted.get(task.id.as_str())?.status;
            chosen(task).then_some(status)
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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::plan::{Format, Reading};

    /// Each has a task A, and a task B that waits for it.
    const PLANS: [(&str, &str); 7] = [
        (
            "TODO.md",
            "- [ ] T1 A (verify: a)\r\n  More.\r\n- [ ] T2 B (after: T1)\r\n",
        ),
        (
            ".kiro/specs/a/tasks.md",
            "- [ ] 1. A\n  - More.\n- [ ] 2. B (after: 1)\n",
        ),
        (
            "plan.md",
            "### Task 1: A\n\n- [ ] Step 1: Test\n\n### Task 2: B (after: 1)\n\n\
             - [ ] Step 1: Test\n",
        ),
        (
            "plan.md",
            "## Step 1: A\n\nDo it.\n\n## Step 2: B\n\nDo it.\n",
        ),
        (
            "prd.json",
            r#"{"userStories": [{"id": "A", "title": "a", "passes": false}, {"id": "B", "title": "b", "passes": false, "dependsOn": ["A"]}]}"#,
        ),
        (
            "tasks.yaml",
            "tasks:\n  - id: A\n    title: a\n    status: pending\n  - id: B\n    title: b\n    \
             status: pending\n    deps: [A]\n",
        ),
        (
            "sprint-status.yaml",
            "development_status:\n  1-1-a: backlog # soon\n  1-2-b: backlog\n",
        ),
    ];

    fn parse(name: &str, text: &str) -> Plan {
        Plan::parse(text.into(), Format::of(Path::new(name), Reading::Undecided)).unwrap()
    }

    fn blocked(plan: &Plan) -> Plan {
        Plan::parse(plan.blocked(&plan.tasks[0], "which one?"), plan.format).unwrap()
    }

    #[test]
    fn a_block_can_be_lifted_in_every_format_and_the_task_says_what_it_did() {
        for (name, text) in PLANS {
            let plan = parse(name, text);
            let lifted = blocked(&plan).unblocked(&plan.tasks[0].id).expect(text);
            assert!(lifted.tasks[0].ready, "{}", lifted.text);
            assert_eq!(lifted.own_text(0), plan.own_text(0));
            assert!(
                lifted.text == text || lifted.text.contains("false"),
                "{}",
                lifted.text
            );
        }
    }

    #[test]
    fn a_skip_frees_the_next_task_in_every_format() {
        for (name, text) in PLANS {
            let plan = parse(name, text);
            let skipped = blocked(&plan).skipped(&plan.tasks[0].id).expect(text);
            let ready: Vec<_> = skipped.ready().iter().map(|task| &task.id).collect();
            assert_eq!(ready, [&plan.tasks[1].id], "{}", skipped.text);
        }
    }

    #[test]
    fn a_block_that_a_person_wrote_can_be_lifted() {
        for written in [
            "- [!] T1 A",
            "- [ ] T1 A (BLOCKED: no key)",
            "- [ ] BLOCKED: T1 A",
        ] {
            let lifted = parse("TODO.md", written).unblocked("T1").expect(written);
            assert_eq!(lifted.text, "- [ ] T1 A");
        }
    }

    #[test]
    fn lifting_a_block_keeps_a_check_that_follows_it() {
        let plan = parse("TODO.md", "- [ ] T1 A - BLOCKED: no key (verify: a)");
        assert_eq!(plan.unblocked("T1").unwrap().text, "- [ ] T1 A (verify: a)");
    }
}
