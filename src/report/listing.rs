//! A plan as ralph has read it, a line for each task.

use std::collections::HashSet;

use crate::judge::assignment;
use crate::judge::goals::{Goals, Ids};
use crate::plan::{Mark, Plan, Task};
use crate::text;

pub fn plan(plan: &Plan) -> String {
    let unfinished = plan.tasks.iter().filter(|task| task.unfinished());
    let unfinished: HashSet<_> = unfinished.map(|task| task.id.as_str()).collect();
    let mut lines = vec![" LINE  STATE       TASK".to_owned()];
    for task in &plan.tasks {
        let parents = std::iter::successors(task.within, |&parent| plan.tasks[parent].within);
        let indent = "  ".repeat(parents.count());
        let words = task.name() + &notes(task, &unfinished);
        let line = format!("{:>5}  {:<10}  {indent}{words}", task.line, state(task));
        lines.push(text::plain(&line));
    }
    lines.push(format!("\nHow ralph reads it: {}.", plan.describe()));
    lines.extend(plan.warnings(1).iter().map(|it| text::plain(it)));
    lines.extend(assignment::cuts(plan));
    lines.push(outlook(plan));
    lines.join("\n")
}

fn state(task: &Task) -> &'static str {
    match task.status {
        Mark::Done => "done",
        Mark::Skipped => "skipped",
        Mark::Blocked => "blocked",
        Mark::Open if task.optional => "optional",
        Mark::Open if task.checkpoint => "checkpoint",
        Mark::Open if task.ready => "ready",
        Mark::Open if task.within.is_some() => "open",
        Mark::Open => "waits",
    }
}

fn notes(task: &Task, unfinished: &HashSet<&str>) -> String {
    let mut notes = Vec::new();
    let mut awaited: Vec<_> = task.after.iter().collect();
    awaited.retain(|id| unfinished.contains(id.as_str()));
    if !awaited.is_empty() {
        notes.push(format!("after: {}", text::some_of(&awaited, 5)));
    }
    if let Some(priority) = task.priority {
        notes.push(format!("priority: {priority}"));
    }
    notes.extend(task.verify.iter().map(|check| format!("verify: {check}")));
    notes.extend(task.with.iter().map(|choice| format!("with: {choice}")));
    notes.extend(task.model.iter().map(|model| format!("model: {model}")));
    notes.extend(task.blocked_reason.clone());
    if notes.is_empty() {
        return String::new();
    }
    format!(" ({})", notes.join(") ("))
}

/// How far the plan has come, and what is next.
fn outlook(plan: &Plan) -> String {
    let progress = plan.progress();
    let ready: Vec<_> = plan.ready().iter().map(|task| task.id.as_str()).collect();
    // With no earlier plan to compare with, there is no need to copy every task into goals.
    let next = match Goals::default().reached(plan, &Ids::new()) {
        Some(checkpoint) => format!(" Next: a pause at \"{}\".", checkpoint.name),
        None if ready.is_empty() => String::new(),
        None => format!(" Ready, in order: {}.", text::some_of(&ready, 5)),
    };
    let total = text::counted(progress.total, "required item");
    format!("{} of {total} done.{next}", progress.done)
}
