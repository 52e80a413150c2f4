//! A file with boxes that the prompt names. It is no plan, since the job may be only a part of it.

use super::goals::{Goals, Ids, Item};
use crate::plan::{Mark, Plan, Task};
use crate::settings::TodoFile;

#[derive(Clone, Debug, Default)]
pub struct TodoStanding {
    pub file: String,
    pub open: Vec<String>,
    /// Whether a box was ticked, or taken off the list, since the start.
    has_moved: bool,
    /// The HARD STOP that is the next open item.
    pub reached: Option<Item>,
}

fn open(list: &Plan) -> impl Iterator<Item = &Task> {
    let tasks = list.tasks.iter();
    tasks.filter(|task| task.unfinished() && !task.checkpoint)
}

/// The file as it stands now.
pub fn count(name: &str, list: &Plan) -> TodoFile {
    let ticked = list.tasks.iter().filter(|task| task.status == Mark::Done);
    TodoFile {
        name: name.into(),
        open: open(list).count(),
        ticked: ticked.count(),
    }
}

pub fn open_boxes(file: &str, count: usize) -> String {
    match count {
        1 => format!("1 box of {file} is open"),
        _ => format!("{count} boxes of {file} are open"),
    }
}

impl TodoStanding {
    pub fn of(at_start: &TodoFile, list: &Plan, approved: &Ids) -> Self {
        let now = count(&at_start.name, list);
        Self {
            open: open(list).map(Task::name).collect(),
            has_moved: now.ticked > at_start.ticked || now.open < at_start.open,
            reached: Goals::default().reached(list, approved),
            file: now.name,
        }
    }

    pub(super) fn doubt(&self) -> Option<String> {
        (!self.has_moved).then(|| format!("no box of {} was ticked", self.file))
    }
}
