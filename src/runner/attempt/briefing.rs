//! What an agent is given for an attempt. `--dry-run` shows the same.

use crate::judge::goals::{Goals, Item};
use crate::judge::prompt::{Assignment, Brief};
use crate::judge::{Ledger, Unit, schedule};
use crate::plan::{Plan, Task};
use crate::settings::Settings;

pub struct Briefing<'a> {
    pub settings: &'a Settings,
    pub goals: &'a Goals,
    pub plan: Option<&'a Plan>,
    pub ledger: &'a Ledger,
    pub unit: &'a Unit,
}

impl<'a> Briefing<'a> {
    /// The task and its sub-items.
    pub fn family(&self) -> &'a [Task] {
        match (self.plan, self.unit) {
            (Some(plan), Unit::Task(id)) => plan.family(id),
            _ => &[],
        }
    }

    /// The model, and whether it is the escalation.
    pub fn model(&self) -> (Option<&'a str>, bool) {
        schedule::model(self.settings, self.ledger, self.unit, self.family().first())
    }

    /// The items whose own checks will judge the attempt.
    pub fn items(&self) -> Vec<&'a Item> {
        let family = self.family();
        let is_ours = |item: &Item| {
            *self.unit == Unit::Repair || family.iter().any(|task| task.id == item.id)
        };
        let items = self.goals.items.iter();
        items
            .filter(|item| !item.verify.is_empty() && is_ours(item))
            .collect()
    }

    /// The checks that will judge the attempt, which the agent may run too.
    pub fn checks(&self) -> Vec<String> {
        let own = self.items().into_iter().flat_map(|item| &item.verify);
        own.chain(&self.settings.verify).cloned().collect()
    }

    /// `prompt` is the person's own.
    pub fn prompt(&self, prompt: &str, notes: &[String], lessons: &str) -> String {
        let effort = self.ledger.effort(self.unit);
        let assigned = self.plan.zip(self.family().first());
        let task = assigned.map(|(plan, task)| Assignment {
            id: &task.id,
            source: plan.source(task),
            heading: task.heading.as_deref(),
            instructions: &plan.instructions,
            attempt: effort.attempts + 1,
        });
        let brief = Brief {
            task,
            repair: *self.unit == Unit::Repair,
            has_checks: !self.checks().is_empty(),
            previous: &effort.previous,
            feedback: &effort.feedback,
            notes,
            lessons,
            ..Brief::fresh(self.settings)
        };
        brief.after(prompt)
    }
}
