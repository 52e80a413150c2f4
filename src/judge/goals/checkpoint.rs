//! Where a loop must pause for a person.

use std::collections::HashSet;

use super::pairing::ItemPair;
use super::{Goals, Ids, Item};
use crate::plan::{Plan, Task};

impl Goals {
    /// The index of the first checkpoint that awaits approval.
    fn next_checkpoint(&self, approved: &Ids) -> Option<usize> {
        self.items
            .iter()
            .position(|item| item.checkpoint && item.owed() && !approved.contains(&item.id))
    }

    pub fn awaits_approval(&self, approved: &Ids) -> bool {
        self.next_checkpoint(approved).is_some()
    }

    /// The checkpoint that the agent ticked, or ticked its way past.
    pub fn crossed(&self, plan: &Plan, approved: &Ids) -> Option<Item> {
        let at = self.next_checkpoint(approved)?;
        let checkpoint = &self.items[at];
        let pairs = self.pairs(Some(plan));
        let id_now = pairs[at].task.map_or(&checkpoint.id, |task| &task.id);
        // The plan's own order may ask for a later task first.
        let needed: HashSet<_> = plan
            .tasks
            .iter()
            .take_while(|task| task.id != *id_now)
            .flat_map(|task| &task.after)
            .collect();
        let too_early = |pair: &ItemPair| {
            pair.is_ticked() && !pair.item.done && !needed.contains(&pair.item.id)
        };
        if pairs[at].is_ticked() || pairs[at + 1..].iter().any(too_early) {
            return Some(checkpoint.clone());
        }
        None
    }

    /// The checkpoint before which there is no more work, even if it was deleted or added since the
    /// start.
    pub fn reached(&self, plan: &Plan, approved: &Ids) -> Option<Item> {
        self.reached_deleted(plan, approved)
            .or_else(|| reached_listed(plan, approved))
    }

    fn reached_deleted(&self, plan: &Plan, approved: &Ids) -> Option<Item> {
        let at = self.next_checkpoint(approved)?;
        let pairs = self.pairs(Some(plan));
        let listed = pairs[at]
            .task
            .is_some_and(|task| task.checkpoint && task.unfinished());
        let work_before = pairs[..at]
            .iter()
            .filter_map(|pair| pair.task)
            .any(Task::workable);
        if listed || work_before {
            return None;
        }
        Some(self.items[at].clone())
    }
}

fn reached_listed(plan: &Plan, approved: &Ids) -> Option<Item> {
    let at = plan
        .tasks
        .iter()
        .position(|task| task.checkpoint && task.unfinished() && !approved.contains(&task.id))?;
    let checkpoint = &plan.tasks[at];
    let parents: Vec<_> =
        std::iter::successors(checkpoint.within, |&parent| plan.tasks[parent].within).collect();
    let work_before =
        (0..at).any(|index| plan.tasks[index].workable() && !parents.contains(&index));
    let only_ordered = checkpoint.within.is_none() && plan.ready().is_empty();
    if work_before && !only_ordered {
        return None;
    }
    Some(Item::from(checkpoint))
}
