//! Which task of the plan each item of the goalposts has become.
//!
//! An id alone does not tell. Labels can be swapped, and a slug passes to another task when one
//! with the same title is added or removed.

use std::collections::{BTreeSet, HashMap};

use super::{Goals, Item};
use crate::plan::wording::Wording;
use crate::plan::{Mark, Plan, Task};
use crate::text;

/// How many tasks that read alike are tried for one item, which keeps the search linear.
const MOST_TRIED: usize = 16;

pub struct ItemPair<'g, 'p> {
    pub item: &'g Item,
    /// None if it is gone.
    pub task: Option<&'p Task>,
    /// The task's text, if it no longer says what the item does.
    pub new_text: Option<String>,
}

impl ItemPair<'_, '_> {
    pub fn is_ticked(&self) -> bool {
        self.task.is_some_and(|task| task.status == Mark::Done)
    }

    pub fn is_reworded(&self) -> bool {
        self.new_text.is_some()
    }
}

impl Goals {
    /// One pair for each item, in order. No task is in two.
    pub(super) fn pairs<'p>(&self, plan: Option<&'p Plan>) -> Vec<ItemPair<'_, 'p>> {
        let unpaired = |item| ItemPair {
            item,
            task: None,
            new_text: None,
        };
        let mut pairs: Vec<_> = self.items.iter().map(unpaired).collect();
        let Some(plan) = plan else {
            return pairs;
        };
        let mut pool = Pool::new(plan);
        // Finished items choose first, so that an open twin cannot pass an old tick off as its own.
        for done in [true, false] {
            for take in [Pool::take_by_id, Pool::take_by_text] {
                for pair in &mut pairs {
                    if pair.task.is_none() && pair.item.done == done {
                        pair.task = take(&mut pool, pair.item);
                    }
                }
            }
        }
        for pair in pairs.iter_mut().filter(|pair| pair.task.is_none()) {
            let Some(index) = pool.with_id(pair.item) else {
                continue;
            };
            pair.task = Some(pool.take(index));
            if !pool.says_the_same(pair.item, index) {
                pair.new_text = Some(plan.own_text(index));
            }
        }
        pairs
    }
}

/// The tasks that are in no pair yet.
struct Pool<'p> {
    plan: &'p Plan,
    by_id: HashMap<&'p str, usize>,
    /// Built when first needed, which for most plans is never.
    by_wording: Option<BTreeSet<(String, usize)>>,
}

impl<'p> Pool<'p> {
    fn new(plan: &'p Plan) -> Self {
        let ids = plan.tasks.iter().map(|task| task.id.as_str());
        Self {
            plan,
            by_id: ids.zip(0..).collect(),
            by_wording: None,
        }
    }

    fn with_id(&self, item: &Item) -> Option<usize> {
        self.by_id.get(item.id.as_str()).copied()
    }

    fn take(&mut self, index: usize) -> &'p Task {
        let task = &self.plan.tasks[index];
        self.by_id.remove(task.id.as_str());
        if let Some(by_wording) = &mut self.by_wording {
            by_wording.remove(&wording_entry(self.plan, index));
        }
        task
    }

    fn take_by_id(&mut self, item: &Item) -> Option<&'p Task> {
        let index = self.with_id(item)?;
        if self.plan.tasks[index].verify != item.verify || !self.fits(item, index) {
            return None;
        }
        Some(self.take(index))
    }

    /// Only for an item whose id is a slug. A label is part of the task.
    fn take_by_text(&mut self, item: &Item) -> Option<&'p Task> {
        if !item.id.starts_with(&text::slug(&item.name)) {
            return None;
        }
        let key = Wording::of(item.text.as_ref()?).key();
        let by_wording = self.by_wording.get_or_insert_with(|| {
            let free = self.by_id.values();
            free.map(|&index| wording_entry(self.plan, index)).collect()
        });
        let alike: Vec<_> = by_wording
            .range((key.clone(), 0)..)
            .take(MOST_TRIED)
            .take_while(|(other, _)| other.starts_with(&key))
            .map(|&(_, index)| index)
            .collect();
        let index = alike
            .into_iter()
            .filter(|&index| self.fits(item, index))
            .min_by_key(|&index| self.plan.tasks[index].verify != item.verify)?;
        Some(self.take(index))
    }

    fn fits(&self, item: &Item, index: usize) -> bool {
        let unticked = item.done && self.plan.tasks[index].status != Mark::Done;
        !unticked && self.says_the_same(item, index)
    }

    fn says_the_same(&self, item: &Item, index: usize) -> bool {
        let now = self.plan.own_text(index);
        match &item.text {
            Some(was) => *was == now || Wording::of(was).is_kept_in(&Wording::of(&now)),
            None => has_name(item, &self.plan.tasks[index], &now),
        }
    }
}

fn wording_entry(plan: &Plan, index: usize) -> (String, usize) {
    (Wording::of(&plan.own_text(index)).key(), index)
}

/// For an item without text. Its name is a first line, which may since have been wrapped onto the
/// next.
fn has_name(item: &Item, task: &Task, own_text: &str) -> bool {
    let was = Wording::of(&item.name);
    let name = Wording::of(&task.name());
    if was.is_kept_in(&name) {
        return true;
    }
    let title = item.name.strip_prefix(&item.id).unwrap_or(&item.name);
    let title = Wording::of(title.trim_end_matches('…')).key();
    was.key().starts_with(&name.key()) && Wording::of(own_text).key().contains(title.trim_end())
}
