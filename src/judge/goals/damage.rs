//! The ways in which a plan can have moved from the goalposts.

use std::collections::{HashMap, HashSet};

use super::pairing::ItemPair;
use super::{Goals, Ids, Item};
use crate::plan::{Mark, Plan, Task};
use crate::text;

impl ItemPair<'_, '_> {
    /// A checkpoint is never lost: the loop pauses where it stood.
    pub(super) fn is_lost(&self, ticked: &Ids) -> bool {
        if !self.item.owed() || self.item.checkpoint {
            return false;
        }
        if self.is_reworded() {
            return true;
        }
        let kept = self.is_ticked() || self.task.is_some_and(Task::required);
        !kept && !ticked.contains(&self.item.id)
    }

    fn is_lost_checkpoint(&self, approved: &Ids) -> bool {
        if !self.item.owed() || !self.item.checkpoint || approved.contains(&self.item.id) {
            return false;
        }
        let stands = self
            .task
            .is_some_and(|task| task.checkpoint && task.required());
        !stands || self.is_reworded()
    }

    /// What was done to a required task that is still there.
    fn alteration(&self) -> Option<&'static str> {
        let task = self.task?;
        if !self.item.required {
            return None;
        }
        if self.is_reworded() {
            return Some("reworded");
        }
        if self.item.done && !self.is_ticked() {
            return Some("unticked");
        }
        let is_kept = |check| task.verify.contains(check);
        if !self.item.verify.iter().all(is_kept) {
            return Some("its check was changed");
        }
        None
    }
}

impl Goals {
    /// All that an agent may not do to a backlog's plan: lose an item or a checkpoint, or alter a
    /// required task, even a finished one. It may clear finished ones away.
    pub fn dropped(&self, plan: &Plan, ticked: &Ids, approved: &Ids) -> Vec<String> {
        let mut names = Vec::new();
        for pair in self.pairs(Some(plan)) {
            let name = &pair.item.name;
            if let Some(alteration) = pair.alteration() {
                names.push(format!("{name} ({alteration})"));
            } else if pair.is_lost(ticked) || pair.is_lost_checkpoint(approved) {
                names.push(name.clone());
            }
        }
        names
    }

    /// How the goalposts would move if the plan as it is now were adopted.
    pub fn differences(&self, plan: &Plan, ticked: &Ids, approved: &Ids) -> Vec<String> {
        let pairs = self.pairs(Some(plan));
        let mut lines = Vec::new();
        for pair in &pairs {
            if !pair.is_lost(ticked) && !pair.is_lost_checkpoint(approved) {
                continue;
            }
            lines.push(match &pair.new_text {
                Some(now) => rewording(pair.item, now),
                None => format!("no longer required: {}", pair.item.name),
            });
        }
        let mut paired = HashSet::new();
        for pair in &pairs {
            if let Some(task) = pair.task {
                paired.insert(&task.id);
                lines.extend(check_change(task, &pair.item.verify));
            }
        }
        for task in plan.tasks.iter().filter(|task| !paired.contains(&task.id)) {
            lines.extend(check_change(task, &[]));
        }
        lines.extend(self.agent_changes(plan));
        lines
    }

    /// The ids that these items have in the plan, as far as it has them with the same text.
    pub fn ids_now(&self, plan: &Plan, ids: &Ids) -> Ids {
        let pairs = self.pairs(Some(plan));
        let same = pairs
            .iter()
            .filter(|pair| ids.contains(&pair.item.id) && pair.new_text.is_none());
        same.filter_map(|pair| Some(pair.task?.id.clone()))
            .collect()
    }

    /// The open tasks that name another agent than they did, new tasks included.
    pub fn agent_changes(&self, plan: &Plan) -> Vec<String> {
        let named: HashMap<_, _> = self
            .items
            .iter()
            .map(|item| (&item.id, &item.with))
            .collect();
        let mut lines = Vec::new();
        for task in plan.tasks.iter().filter(|task| task.status != Mark::Done) {
            let was = named.get(&task.id).and_then(|was| was.as_ref());
            match (was, &task.with) {
                (was, Some(now)) if was != Some(now) => {
                    lines.push(format!("{} now says (with: {now})", task.name()));
                }
                (Some(was), None) => {
                    lines.push(format!("{} no longer says (with: {was})", task.name()));
                }
                _ => {}
            }
        }
        lines
    }
}

/// Shows both texts from the first line in which they differ.
fn rewording(item: &Item, now: &str) -> String {
    let was = item.text.as_ref().unwrap_or(&item.name);
    let lines = was.lines().zip(now.lines());
    let same = lines.take_while(|(was, now)| was == now).count();
    let show = |whole: &str| {
        let rest: Vec<_> = whole.lines().skip(same).collect();
        text::line(&rest.join(" "), 300)
    };
    format!(
        "reworded: {} said \"{}\", and now says \"{}\"",
        item.name,
        show(was),
        show(now)
    )
}

fn check_change(task: &Task, before: &[String]) -> Option<String> {
    if before == task.verify {
        return None;
    }
    Some(text::plain(&format!(
        "the check of {} was {}, and is now {}",
        task.name(),
        show_checks(before),
        show_checks(&task.verify)
    )))
}

pub fn show_checks(commands: &[String]) -> String {
    if commands.is_empty() {
        return "none".into();
    }
    format!("`{}`", commands.join("`, `"))
}
