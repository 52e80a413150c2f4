//! What a fresh agent is told of its task, and of the work that the task builds on.

use std::borrow::Cow;
use std::collections::HashSet;

use super::ledger::Handover;
use super::steering::Reply;
use super::{Ledger, Unit};
use crate::plan::{Mark, Plan, Task};
use crate::text;

/// How many bytes a prompt has of a task, and of what the plan says besides its tasks.
const LONGEST_TASK: usize = 60_000;
const LONGEST_INSTRUCTIONS: usize = 12_000;
/// How many of the tasks that it depends on are described. The latest are the nearest to it.
const MOST_DEPENDENCIES: usize = 5;
const MOST_REPLIES: usize = 5;

pub struct Assignment<'a> {
    pub task: &'a Task,
    pub source: Excerpt<'a>,
    pub attempt: u32,
    pub dependencies: Vec<Dependency<'a>>,
    /// How many more there are.
    pub undescribed: usize,
}

/// The start of a text, or all of it.
pub struct Excerpt<'a> {
    pub text: Cow<'a, str>,
    pub is_cut: bool,
}

pub struct Dependency<'a> {
    pub name: String,
    /// None if it was not done in this run.
    pub handover: Option<&'a Handover>,
}

impl<'a> Excerpt<'a> {
    fn new(whole: &'a str, most: usize) -> Self {
        Self {
            text: text::head(whole, most),
            is_cut: whole.len() > most,
        }
    }

    pub fn whole(text: &'a str) -> Self {
        Self::new(text, text.len())
    }

    pub fn of_task(source: &'a str) -> Self {
        Self::new(source, LONGEST_TASK)
    }

    pub fn of_instructions(instructions: &'a str) -> Self {
        Self::new(instructions.trim(), LONGEST_INSTRUCTIONS)
    }
}

impl<'a> Assignment<'a> {
    pub fn new(plan: &'a Plan, task: &'a Task, ledger: &'a Ledger) -> Self {
        let mut tasks = dependencies(plan, task);
        let undescribed = tasks.len().saturating_sub(MOST_DEPENDENCIES);
        let unit = Unit::Task(task.id.clone());
        let describe = |task: &Task| {
            let acceptance = ledger.accepted.get(&Unit::Task(task.id.clone()));
            Dependency {
                name: task.name(),
                handover: acceptance.map(|acceptance| &*acceptance.handover),
            }
        };
        Self {
            task,
            source: Excerpt::of_task(plan.source(task)),
            attempt: ledger.effort(&unit).attempts + 1,
            dependencies: tasks.drain(undescribed..).map(describe).collect(),
            undescribed,
        }
    }
}

/// The latest few that a person has given to a unit's blocks.
pub fn replies<'a>(ledger: &'a Ledger, unit: &Unit) -> &'a [Reply] {
    let replies = ledger.replies.get(unit).map_or(&[][..], Vec::as_slice);
    &replies[replies.len().saturating_sub(MOST_REPLIES)..]
}

/// The finished tasks that this one or its sub-items wait for, in the plan's order. A sub-item
/// stands for its task, since one agent did them together.
fn dependencies<'a>(plan: &'a Plan, task: &Task) -> Vec<&'a Task> {
    let family = plan.family(&task.id);
    let awaited: HashSet<_> = family.iter().flat_map(|item| &item.after).collect();
    let mut root = task;
    let mut roots = HashSet::new();
    for item in &plan.tasks {
        if item.within.is_none() {
            root = item;
        }
        if awaited.contains(&item.id) && item.status == Mark::Done && !item.checkpoint {
            roots.insert(&root.id);
        }
    }
    roots.remove(&task.id);
    let tasks = plan.tasks.iter();
    tasks.filter(|item| roots.contains(&item.id)).collect()
}

/// A sentence for each part of the plan that no prompt will have whole.
pub fn cuts(plan: &Plan) -> Vec<String> {
    let mut sentences = Vec::new();
    if Excerpt::of_instructions(&plan.instructions).is_cut {
        sentences.push(format!(
            "The plan's text besides its tasks is cut from prompts after {} kB. Agents are told to read the rest in the plan.",
            LONGEST_INSTRUCTIONS / 1000
        ));
    }
    let open = plan.tasks.iter().filter(|task| task.unfinished());
    let long: Vec<_> = open
        .filter(|task| task.within.is_none() && Excerpt::of_task(plan.source(task)).is_cut)
        .map(|task| &task.id)
        .collect();
    if !long.is_empty() {
        sentences.push(format!(
            "These tasks are cut from prompts after {} kB, and their agents are told to read the rest in the plan: {}",
            LONGEST_TASK / 1000,
            text::some_of(&long, 5)
        ));
    }
    sentences
}
