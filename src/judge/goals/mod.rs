//! The goalposts as they stood at the start, and where a plan stands against them.

mod checkpoint;
mod damage;
pub mod edits;
mod pairing;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};

pub use self::damage::show_checks;
use self::pairing::ItemPair;
use super::steering::Block;
use crate::choice::Choice;
use crate::plan::{Mark, Plan, Progress, Task};
use crate::text;

/// How many lost items an agent is shown in full at a time, and how many bytes of each.
const MOST_ORIGINALS: usize = 10;
const ORIGINAL_LIMIT: usize = 4000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goals {
    pub items: Vec<Item>,
    /// A hash of each protected file, by its path from the loop's folder. Zero where none may be.
    pub protected: BTreeMap<String, u64>,
    /// The git tree that a review of the whole change compares with.
    pub tree: Option<String>,
}

/// A task, sub-item or checkpoint as it was at the start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: String,
    pub name: String,
    pub done: bool,
    pub required: bool,
    pub checkpoint: bool,
    pub sub_item: bool,
    pub verify: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with: Option<Choice>,
    /// The task's own text. None in goals that 0.1.0 stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Whether a person has dropped it since.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub waived: bool,
}

impl From<&Task> for Item {
    fn from(task: &Task) -> Self {
        Self {
            id: task.id.clone(),
            name: task.name(),
            done: task.status == Mark::Done,
            required: task.required(),
            checkpoint: task.checkpoint,
            sub_item: task.within.is_some(),
            verify: task.verify.clone(),
            with: task.with.clone(),
            text: None,
            waived: false,
        }
    }
}

impl Item {
    /// Whether it was still to be done at the start, and is still asked for.
    pub fn owed(&self) -> bool {
        self.required && !self.done
    }

    fn original(&self) -> String {
        let written = self.text.as_ref().unwrap_or(&self.name);
        text::head(written, ORIGINAL_LIMIT).into()
    }
}

/// A session's plan, held against the goalposts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub progress: Option<Progress>,
    /// Required items that can be worked on, the ready ones first.
    pub open: Vec<String>,
    /// Required items that are blocked, or wait for one that is.
    pub stuck: Vec<String>,
    pub blocks: Vec<Block>,
    /// Items that were required at the start and went away unticked, or were reworded.
    pub lost: Vec<String>,
    /// The first few of those as they were written, for the agent to put back.
    pub originals: Vec<String>,
    pub unreadable: Option<String>,
    /// Whether the agent left nothing unticked, whatever ralph unticked afterwards.
    pub all_ticked: bool,
    /// The checkpoint at which the loop must pause now.
    pub reached: Option<Item>,
}

/// Ids of items whose tick counted, and of checkpoints that a person approved.
pub type Ids = BTreeSet<String>;

impl Goals {
    pub fn of(plan: &Plan) -> Self {
        let items = plan.tasks.iter().enumerate().map(|(index, task)| Item {
            text: Some(plan.own_text(index)),
            ..Item::from(task)
        });
        Self {
            items: items.collect(),
            ..Self::default()
        }
    }

    /// Takes in the chosen tasks of a plan, each after the one that it follows there.
    pub fn add(&mut self, plan: &Plan, chosen: impl Fn(&Task) -> bool) {
        let mut place = 0;
        for (task, item) in plan.tasks.iter().zip(Self::of(plan).items) {
            let known = self.items[place..]
                .iter()
                .position(|known| known.id == task.id);
            match known {
                Some(further) => place += further + 1,
                None if chosen(task) => {
                    self.items.insert(place, item);
                    place += 1;
                }
                None => {}
            }
        }
    }

    /// The agents that open tasks name.
    pub fn named_agents(&self) -> Vec<Choice> {
        let owed = self.items.iter().filter(|item| item.owed());
        owed.filter_map(|item| item.with.clone()).collect()
    }

    /// These are no longer asked for.
    pub fn waive(&mut self, tasks: &[Task]) {
        for item in &mut self.items {
            if item.owed() && tasks.iter().any(|task| task.id == item.id) {
                item.required = false;
                item.waived = true;
            }
        }
    }

    /// Each task that is owed, as the ids of it and of its sub-items.
    pub fn families(&self) -> Vec<Vec<String>> {
        let is_work = |item: &Item| item.owed() && !item.checkpoint;
        let mut families = Vec::new();
        for family in self.items.chunk_by(|_, next| next.sub_item) {
            if family.iter().any(is_work) {
                families.push(family.iter().map(|item| item.id.clone()).collect());
            }
        }
        families
    }

    /// For each check of these tasks that is not among the goalposts, that it does not run.
    pub fn checks_not_run(&self, tasks: &[Task]) -> Vec<String> {
        let known: BTreeSet<_> = self.items.iter().flat_map(|item| &item.verify).collect();
        let mut notices = Vec::new();
        for task in tasks {
            for check in task.verify.iter().filter(|check| !known.contains(check)) {
                notices.push(format!(
                    "The check of {}, `{}`, was added after the start, so ralph did not run it",
                    task.name(),
                    text::line(check, 200)
                ));
            }
        }
        notices
    }

    pub fn standing(&self, plan: Result<&Plan, String>, ticked: &Ids, approved: &Ids) -> Standing {
        let pairs = self.pairs(plan.as_ref().ok().copied());
        let lost = || pairs.iter().filter(|pair| pair.is_lost(ticked));
        let losses = Standing {
            lost: lost().map(|pair| pair.item.name.clone()).collect(),
            originals: lost()
                .take(MOST_ORIGINALS)
                .map(|pair| pair.item.original())
                .collect(),
            ..Standing::default()
        };
        let plan = match plan {
            Ok(plan) => plan,
            Err(cause) => {
                return Standing {
                    unreadable: Some(cause),
                    all_ticked: true,
                    ..losses
                };
            }
        };
        let mut progress = plan.progress();
        let void_ticks = lost().filter_map(|pair| pair.task);
        progress.done -= void_ticks
            .filter(|task| task.required() && task.status == Mark::Done)
            .count();
        let unfinished = || plan.tasks.iter().filter(|task| task.unfinished());
        let mut open: Vec<_> = unfinished().filter(|task| !task.stuck).collect();
        open.sort_by_key(|task| (!task.ready, task.priority));
        Standing {
            progress: Some(progress),
            open: open.into_iter().map(Task::name).collect(),
            stuck: unfinished()
                .filter(|task| task.stuck)
                .map(stuck_name)
                .collect(),
            blocks: Block::among(&plan.tasks),
            all_ticked: unfinished().next().is_none(),
            reached: self
                .crossed(plan, approved)
                .or_else(|| self.reached(plan, approved)),
            ..losses
        }
    }

    /// Task checks that must run now: those of new ticks and, once all is ticked, every one again.
    pub fn checks_due(&self, plan: &Plan, ticked: &Ids) -> Vec<&Item> {
        if self.items.iter().all(|item| item.verify.is_empty()) {
            return Vec::new();
        }
        let last = !plan.tasks.iter().any(Task::unfinished);
        let is_due = |pair: &ItemPair| {
            let counted = ticked.contains(&pair.item.id);
            match pair.task {
                Some(_) => pair.is_ticked() && (last || !counted),
                None => last && pair.item.required && (pair.item.done || counted),
            }
        };
        self.pairs(Some(plan))
            .into_iter()
            .filter(|pair| !pair.item.verify.is_empty() && is_due(pair))
            .map(|pair| pair.item)
            .collect()
    }

    /// Brings `ticked` up to date with the plan. A tick on a reworded task does not count.
    pub fn count_ticks(&self, plan: &Plan, ticked: &mut Ids) {
        let mut count = |id: &str, counts: bool| {
            if counts {
                ticked.insert(id.into());
            } else {
                ticked.remove(id);
            }
        };
        let known: HashSet<_> = self.items.iter().map(|item| &item.id).collect();
        for task in plan.tasks.iter().filter(|task| !known.contains(&task.id)) {
            count(&task.id, task.status == Mark::Done);
        }
        for pair in self.pairs(Some(plan)) {
            if pair.task.is_some() {
                count(&pair.item.id, pair.is_ticked() && !pair.is_reworded());
            }
        }
    }
}

pub const WAITS: &str = "waits for a blocked task";

/// Why a task is blocked is told apart, and whole.
pub fn stuck_name(task: &Task) -> String {
    match task.status {
        Mark::Blocked => task.name(),
        _ => format!("{} ({WAITS})", task.name()),
    }
}

#[cfg(test)]
mod tests;
