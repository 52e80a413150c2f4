//! The report's line for each task. Its verdict and its count of attempts are the ledger's.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use super::summary;
use crate::judge::feedback::Check;
use crate::judge::goals::{self, Goals, Ids, Item};
use crate::judge::proof::Proof;
use crate::judge::score::board;
use crate::judge::{Ledger, Unit, steering};
use crate::plan::{Mark, Plan, Task};
use crate::store::journal::{Entry, Event};
use crate::text;

/// What the lines are made of.
pub struct History<'a> {
    pub entries: &'a [Entry],
    pub ledger: &'a Ledger,
    pub goals: &'a Goals,
    /// The plan as it is now, if it can be read.
    pub plan: Option<&'a Plan>,
    /// The ticks that counted in a session.
    pub ticked: &'a Ids,
}

#[derive(Default)]
pub struct TaskLine {
    pub id: String,
    pub name: String,
    pub state: TaskState,
    pub attempts: u32,
    pub models: Vec<String>,
    pub commit: String,
    pub why: String,
    /// The ref that has its work, if it was given up.
    pub saved: Option<String>,
}

impl TaskLine {
    pub fn unit(&self) -> Unit {
        Some(self.id.clone()).into()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TaskState {
    #[default]
    NotStarted,
    Unfinished,
    Blocked,
    Skipped,
    /// An experiment, or a repair of what the review of the whole found, that was not kept.
    SetAside,
    Accepted(Proof),
}

impl fmt::Display for TaskState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotStarted => f.write_str("not started"),
            Self::Unfinished => f.write_str("unfinished"),
            Self::Blocked => f.write_str("blocked"),
            Self::SetAside => f.write_str("set aside"),
            Self::Skipped => f.write_str("skipped"),
            Self::Accepted(proof) => proof.fmt(f),
        }
    }
}

#[derive(Default)]
struct Table {
    lines: Vec<TaskLine>,
    positions: HashMap<String, usize>,
}

impl Table {
    /// None for the whole job, which is no task.
    fn line(&mut self, unit: &Unit) -> Option<&mut TaskLine> {
        let id = unit.id()?;
        let position = *self.positions.entry(id.into()).or_insert(self.lines.len());
        if position == self.lines.len() {
            self.lines.push(TaskLine {
                id: id.into(),
                name: unit.title().into(),
                ..TaskLine::default()
            });
        }
        self.lines.get_mut(position)
    }

    /// None if the event is about no task, which is no error.
    fn apply(&mut self, event: &Event) -> Option<()> {
        match event {
            Event::Began(began) => self.line(&began.unit)?.state = TaskState::Unfinished,
            Event::Reopened { task } => self.line(task)?.state = TaskState::Unfinished,
            Event::Answer(reply) => self.line(&reply.unit)?.state = TaskState::Unfinished,
            Event::Skip { task } => {
                let line = self.line(task)?;
                line.state = TaskState::Skipped;
                line.why = "by a person's word".into();
            }
            Event::Fix(fix) => self.line(&fix.unit())?.name = fix.name(),
            Event::GaveUp(gave_up) => {
                let line = self.line(&gave_up.unit)?;
                line.state = match gave_up.block() {
                    Some(_) => TaskState::Blocked,
                    None => TaskState::SetAside,
                };
                line.why.clone_from(&gave_up.reason);
                line.saved.clone_from(&gave_up.saved);
            }
            Event::Iteration(iteration) => {
                let line = self.line(&iteration.unit)?;
                line.why.clone_from(&iteration.reason);
                if iteration.unit.is_experiment() {
                    line.name = board::idea(&iteration.message);
                }
                if let Some(who) = iteration.worker()
                    && !line.models.contains(&who)
                {
                    line.models.push(who);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn enter(&mut self, ledger: &Ledger) {
        for (unit, attempts) in &ledger.attempts {
            if let Some(line) = self.line(unit) {
                line.attempts = *attempts;
            }
        }
        for (unit, acceptance) in &ledger.accepted {
            if let Some(line) = self.line(unit) {
                line.state = TaskState::Accepted(acceptance.grade.proof);
                line.commit = text::short_commit(acceptance.commit.as_deref().unwrap_or_default());
                if !unit.is_experiment() {
                    line.why = acceptance.grade.grounds().unwrap_or_default();
                }
            }
        }
    }

    /// Says why a task was never started.
    fn explain(&mut self, stuck: &Task) {
        let Some(&position) = self.positions.get(&stuck.id) else {
            return;
        };
        let line = &mut self.lines[position];
        if line.state != TaskState::NotStarted {
            return;
        }
        if stuck.status == Mark::Blocked {
            line.state = TaskState::Blocked;
            line.why = steering::why_blocked(stuck).into();
        } else {
            line.why = goals::WAITS.into();
        }
    }
}

/// What a tick that counted in a session is worth. No iteration there belongs to a task, so it
/// rests on the task's own check, or on the loop's as they last ran.
fn proof_of_tick(item: &Item, last_checks: &[Check]) -> Proof {
    let of_loop = || last_checks.iter().filter(|check| check.task.is_none());
    let is_covered = of_loop().next().is_some() && of_loop().all(Check::passed);
    if is_covered || !item.verify.is_empty() {
        Proof::Checked
    } else {
        Proof::Claimed
    }
}

pub fn lines(history: &History) -> Vec<TaskLine> {
    let mut table = Table::default();
    let last = summary::iterations(history.entries).next_back();
    let last_checks = last.map_or(&[][..], |iteration| &iteration.checks);
    let now = history.plan.map(Goals::of).unwrap_or_default();
    for item in listed(history.goals, &now) {
        let Some(line) = table.line(&Unit::Task(item.id.clone())) else {
            continue;
        };
        line.name.clone_from(&item.name);
        if history.ticked.contains(&item.id) {
            line.state = TaskState::Accepted(proof_of_tick(item, last_checks));
        }
        if let Some(grade) = last.and_then(|last| last.task_grades.get(&item.id)) {
            line.state = TaskState::Accepted(grade.proof);
            line.why = grade.grounds().unwrap_or_default();
        }
    }
    for entry in history.entries {
        table.apply(&entry.event);
    }
    table.enter(history.ledger);
    let tasks = history.plan.iter().flat_map(|plan| &plan.tasks);
    for task in tasks.filter(|task| task.stuck) {
        table.explain(task);
    }
    table.lines
}

/// The tasks that were open at the start, and those that were added since.
fn listed<'a>(start: &'a Goals, now: &'a Goals) -> impl Iterator<Item = &'a Item> {
    let known: BTreeSet<_> = start.items.iter().map(|item| &item.id).collect();
    let owed = start.items.iter().filter(|item| item.owed() || item.waived);
    let added = now.items.iter();
    let added = added.filter(move |item| item.required && !known.contains(&item.id));
    owed.chain(added)
        .filter(|item| !item.checkpoint && !item.sub_item)
}
