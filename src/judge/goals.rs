//! The goalposts as they stood at the start, and where a plan stands against them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::plan::{Mark, Plan, Progress, Task};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goals {
    pub items: Vec<Item>,
    /// A hash of each protected file, by its path from the loop's folder.
    pub protected: BTreeMap<String, u64>,
    /// The git tree that a review of the whole change compares with.
    pub tree: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: String,
    pub name: String,
    pub done: bool,
    pub required: bool,
    pub checkpoint: bool,
    pub sub_item: bool,
    pub verify: Vec<String>,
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
        }
    }
}

impl Item {
    pub fn owed(&self) -> bool {
        self.required && !self.done
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub progress: Option<Progress>,
    /// Required items that can be worked on, the ready ones first.
    pub open: Vec<String>,
    /// Required items that are blocked, or wait for one that is.
    pub stuck: Vec<String>,
    /// Items that were required at the start and went away unticked.
    pub lost: Vec<String>,
    pub unreadable: Option<String>,
    /// Whether the agent left nothing unticked, whatever ralph unticked afterwards.
    pub all_ticked: bool,
    /// The checkpoint at which the loop must pause now.
    pub reached: Option<Item>,
}

/// Ids of items whose tick counted, and of checkpoints that a person approved.
pub type Ids = BTreeSet<String>;

fn by_id(plan: &Plan) -> HashMap<&str, &Task> {
    plan.tasks
        .iter()
        .map(|task| (task.id.as_str(), task))
        .collect()
}

impl Goals {
    pub fn of(plan: &Plan) -> Self {
        Self {
            items: plan.tasks.iter().map(Item::from).collect(),
            ..Self::default()
        }
    }

    pub fn standing(&self, plan: Result<&Plan, String>, ticked: &Ids, approved: &Ids) -> Standing {
        let lost = self
            .lost(plan.as_ref().ok().copied(), ticked)
            .into_iter()
            .map(|item| item.name.clone())
            .collect();
        let plan = match plan {
            Ok(plan) => plan,
            Err(cause) => {
                return Standing {
                    lost,
                    unreadable: Some(cause),
                    all_ticked: true,
                    ..Standing::default()
                };
            }
        };
        let unfinished = || plan.tasks.iter().filter(|task| task.unfinished());
        let mut open: Vec<_> = unfinished().filter(|task| !task.stuck).collect();
        open.sort_by_key(|task| (!task.ready, task.priority));
        Standing {
            progress: Some(plan.progress()),
            open: open.into_iter().map(Task::name).collect(),
            stuck: unfinished()
                .filter(|task| task.stuck)
                .map(stuck_name)
                .collect(),
            lost,
            unreadable: None,
            all_ticked: unfinished().next().is_none(),
            reached: self
                .crossed(plan, approved)
                .or_else(|| self.reached(plan, approved)),
        }
    }

    /// A checkpoint is never lost: the loop pauses where it stood.
    pub fn lost(&self, plan: Option<&Plan>, ticked: &Ids) -> Vec<&Item> {
        let now = plan.map(by_id).unwrap_or_default();
        let kept = |item: &Item| {
            now.get(item.id.as_str())
                .is_some_and(|task| task.required() || task.status == Mark::Done)
        };
        self.items
            .iter()
            .filter(|item| {
                item.owed() && !item.checkpoint && !ticked.contains(&item.id) && !kept(item)
            })
            .collect()
    }

    /// The items before the first checkpoint that awaits approval, that checkpoint, and the items after it.
    fn around_checkpoint(&self, approved: &Ids) -> Option<(&[Item], &Item, &[Item])> {
        let at = self
            .items
            .iter()
            .position(|item| item.checkpoint && item.owed() && !approved.contains(&item.id))?;
        Some((&self.items[..at], &self.items[at], &self.items[at + 1..]))
    }

    pub fn awaits_approval(&self, approved: &Ids) -> bool {
        self.around_checkpoint(approved).is_some()
    }

    /// The checkpoint that the agent ticked, or ticked its way past.
    pub fn crossed(&self, plan: &Plan, approved: &Ids) -> Option<Item> {
        let (_, checkpoint, after) = self.around_checkpoint(approved)?;
        let now = by_id(plan);
        let newly_done = |item: &Item| {
            !item.done
                && now
                    .get(item.id.as_str())
                    .is_some_and(|task| task.status == Mark::Done)
        };
        // The plan's own order may ask for a later task first.
        let needed = |item: &Item| {
            plan.tasks
                .iter()
                .take_while(|task| task.id != checkpoint.id)
                .any(|task| task.after.contains(&item.id))
        };
        (newly_done(checkpoint) || after.iter().any(|item| newly_done(item) && !needed(item)))
            .then(|| checkpoint.clone())
    }

    /// The checkpoint before which there is no more work, even if it was deleted or added since the start.
    pub fn reached(&self, plan: &Plan, approved: &Ids) -> Option<Item> {
        let now = by_id(plan);
        let listed = plan
            .tasks
            .iter()
            .position(|task| task.checkpoint && task.unfinished() && !approved.contains(&task.id));
        let deleted = self
            .around_checkpoint(approved)
            .filter(|(before, checkpoint, _)| {
                let gone = now
                    .get(checkpoint.id.as_str())
                    .is_none_or(|task| !task.checkpoint || !task.unfinished());
                gone && !before
                    .iter()
                    .filter_map(|item| now.get(item.id.as_str()))
                    .any(|task| task.workable())
            });
        deleted
            .map(|(_, checkpoint, _)| checkpoint.clone())
            .or_else(|| {
                let at = listed?;
                let parents: Vec<_> = std::iter::successors(plan.tasks[at].within, |&parent| {
                    plan.tasks[parent].within
                })
                .collect();
                let work_before =
                    (0..at).any(|index| plan.tasks[index].workable() && !parents.contains(&index));
                let only_ordered = plan.tasks[at].within.is_none() && plan.ready().is_empty();
                (!work_before || only_ordered).then(|| Item::from(&plan.tasks[at]))
            })
    }

    /// Task checks that must run now: those of new ticks and, once all is ticked, every one again.
    pub fn checks_due(&self, plan: &Plan, ticked: &Ids) -> Vec<&Item> {
        let now = by_id(plan);
        let last = !plan.tasks.iter().any(Task::unfinished);
        let due = |item: &&Item| match now.get(item.id.as_str()) {
            Some(task) => task.status == Mark::Done && (last || !ticked.contains(&item.id)),
            None => last && item.required && (item.done || ticked.contains(&item.id)),
        };
        self.items
            .iter()
            .filter(|item| !item.verify.is_empty())
            .filter(due)
            .collect()
    }

    /// Lost items, and checkpoints that went away without approval.
    pub fn dropped(&self, plan: &Plan, ticked: &Ids, approved: &Ids) -> Vec<String> {
        let gone = |item: &Item| {
            plan.task(&item.id)
                .is_none_or(|task| !task.checkpoint || !task.required())
        };
        let checkpoints = self.items.iter().filter(|item| {
            item.checkpoint && item.owed() && !approved.contains(&item.id) && gone(item)
        });
        self.lost(Some(plan), ticked)
            .into_iter()
            .chain(checkpoints)
            .map(|item| item.name.clone())
            .collect()
    }

    /// How the goalposts would move if the plan as it is now were adopted.
    pub fn differences(&self, plan: &Plan, ticked: &Ids, approved: &Ids) -> Vec<String> {
        let was: HashMap<_, _> = self
            .items
            .iter()
            .map(|item| (&item.id, &item.verify))
            .collect();
        let mut lines: Vec<_> = self
            .dropped(plan, ticked, approved)
            .iter()
            .map(|name| format!("no longer required: {name}"))
            .collect();
        let show = |commands: &[String]| {
            if commands.is_empty() {
                "none".into()
            } else {
                format!("`{}`", commands.join("`, `"))
            }
        };
        for task in &plan.tasks {
            let before = was.get(&task.id).map_or(&[][..], |commands| commands);
            if before != task.verify {
                lines.push(text::plain(&format!(
                    "the check of {} was {}, and is now {}",
                    task.name(),
                    show(before),
                    show(&task.verify)
                )));
            }
        }
        lines
    }
}

pub const WAITS: &str = "waits for a blocked task";

pub fn stuck_name(task: &Task) -> String {
    match (&task.blocked_reason, task.status) {
        (Some(why), _) => format!("{} ({})", task.name(), text::line(why, 40)),
        (None, Mark::Blocked) => task.name(),
        (None, _) => format!("{} ({WAITS})", task.name()),
    }
}
