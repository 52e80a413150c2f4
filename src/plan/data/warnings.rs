//! Where a list may not mean what a run would make of it.

use super::{Mark, Task};
use crate::text;

pub fn only_priorities(tasks: &[Task]) -> Option<String> {
    let open = tasks.iter().filter(|task| task.unfinished());
    let mut priorities = open.filter_map(|task| task.priority);
    let first = priorities.next()?;
    let is_ranked = priorities.any(|priority| priority != first);
    let is_ordered = |task: &Task| task.parallel || !task.after.is_empty();
    if !is_ranked || tasks.iter().any(is_ordered) {
        return None;
    }
    Some(
        "the tasks have priorities but no dependencies, so they run side by side, \
         though priorities often stand for dependencies\n\
         hint: give each task that needs another a \"dependsOn\" list, or run with --jobs 1"
            .into(),
    )
}

/// Taskmaster lets a task be finished before its subtasks are.
pub fn open_subtasks(tasks: &[Task]) -> Option<String> {
    let open = tasks.iter().filter(|task| task.workable());
    let parents = open.filter_map(|task| Some(&tasks[task.within?]));
    let done = parents.filter(|parent| parent.status == Mark::Done);
    let mut ids: Vec<_> = done.map(|parent| &parent.id).collect();
    ids.dedup();
    if ids.is_empty() {
        return None;
    }
    Some(format!(
        "these tasks are done but have open subtasks, which will be worked on: {}\n\
         hint: set the subtasks that need no work to done or cancelled",
        text::some_of(&ids, 5)
    ))
}

pub fn several_tags(tasks: &[Task]) -> Option<String> {
    let open = tasks.iter().filter(|task| task.workable());
    let mut tags: Vec<_> = open.filter_map(|task| task.heading.as_ref()).collect();
    tags.dedup();
    if tags.len() < 2 {
        return None;
    }
    Some(format!(
        "{} tags have open tasks, and all will be worked on: {}\n\
         hint: set the tasks that should wait to deferred",
        tags.len(),
        text::some_of(&tags, 5)
    ))
}
