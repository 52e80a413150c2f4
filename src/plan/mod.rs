//! Plans: the formats, the task graph, and edits that change only a mark.
//! Nothing here touches the system.

pub mod aside;
pub mod data;
mod format;
mod graph;
mod ids;
mod limit;
mod lines;
mod markdown;
mod notes;
mod steering;
mod task;
mod tests_first;
mod title;
pub mod wording;

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::format::{Format, Reading, Syntax};
pub use self::limit::TASK_LIMIT;
use self::lines::LineCounter;
pub use self::task::{Mark, Story, StoryStatus, Task};
use self::task::{Stage, TaskPlace};
use crate::error::refuse;
use crate::text;

pub const SIZE_LIMIT: usize = 16 << 20;
/// How many bytes are kept of why a task is blocked, which is often a question for a person.
pub const LONGEST_REASON: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub tasks: Vec<Task>,
    pub text: String,
    /// With the reading that was taken.
    pub format: Format,
    layout: Layout,
    /// What the plan says besides its tasks.
    pub instructions: String,
}

#[derive(Clone, Debug, PartialEq)]
enum Layout {
    Markdown(markdown::MarkdownLayout),
    Data(data::DataLayout),
}

impl Plan {
    pub fn parse(text: String, mut format: Format) -> Result<Self> {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let (mut tasks, instructions, layout) = match format.syntax {
            Syntax::Markdown => {
                limit::check_boxes(&text)?;
                let (tasks, instructions, layout) = markdown::read(&text, start, format)?;
                if format.reading != Reading::Original {
                    format.reading = Reading::Chosen(layout.choice);
                }
                (tasks, instructions, Layout::Markdown(layout))
            }
            Syntax::Data(syntax) => {
                let (tasks, instructions, layout) =
                    data::read(&text, start, syntax, format.reading)?;
                (tasks, instructions, Layout::Data(layout))
            }
        };
        if tasks.is_empty() {
            refuse!(
                "line 1 to the end holds no task",
                hint = "write tasks as \"- [ ] Do this\", outside code, comments and quotes"
            );
        }
        graph::link(&mut tasks)?;
        if format.reading == Reading::Undecided {
            format.reading = Reading::Boxes;
        }
        Ok(Self {
            tasks,
            text,
            format,
            layout,
            instructions,
        })
    }

    /// How the file was read, for a person.
    pub fn describe(&self) -> String {
        match &self.layout {
            Layout::Markdown(layout) => layout.describe(),
            Layout::Data(layout) => layout.describe(),
        }
    }

    /// What a person should know before a run with this many jobs.
    pub fn warnings(&self, jobs: u32) -> Vec<String> {
        match &self.layout {
            Layout::Markdown(layout) => layout.warnings(&self.tasks, jobs),
            Layout::Data(layout) => layout.warnings(self, jobs),
        }
    }

    /// For an agent that ticks tasks itself, where that is more than ticking a box.
    pub fn how_to_tick(&self) -> Option<&'static str> {
        match &self.layout {
            Layout::Markdown(layout) => layout.how_to_tick(),
            Layout::Data(_) => None,
        }
    }

    /// For an agent that finds more to do, where a new box would be taken for a step.
    pub fn how_to_add(&self) -> Option<&'static str> {
        match &self.layout {
            Layout::Markdown(layout) => layout.how_to_add(),
            Layout::Data(_) => None,
        }
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id)
    }

    /// The task that this is a sub-item of, at any depth, or else itself.
    pub fn root_of<'a>(&'a self, mut task: &'a Task) -> &'a Task {
        while let Some(parent) = task.within {
            task = &self.tasks[parent];
        }
        task
    }

    /// The task that a person means: by its id in any case, or by a unique start of a long id.
    pub fn named(&self, typed: &str) -> Option<&Task> {
        let in_other_case = |task: &&Task| task.id.eq_ignore_ascii_case(typed);
        let by_start = || {
            let roots = self.tasks.iter().filter(|task| task.within.is_none());
            let mut begun = roots.filter(|task| ids::begins(&task.id, typed));
            begun.next().filter(|_| begun.next().is_none())
        };
        self.task(typed)
            .or_else(|| self.tasks.iter().find(in_other_case))
            .or_else(by_start)
    }

    /// The text with a story of a sprint at this status.
    pub fn with_story_at(&self, task: &Task, status: StoryStatus) -> String {
        match &self.layout {
            Layout::Data(layout) => layout.with_story_at(self, task, status),
            Layout::Markdown(_) => self.text.clone(),
        }
    }

    /// The folder that a sprint names for its stories, if that is one in the project.
    pub fn story_folder(&self) -> Option<&str> {
        match &self.layout {
            Layout::Data(layout) => layout.story_folder(),
            Layout::Markdown(_) => None,
        }
    }

    pub fn by_id(&self) -> HashMap<&str, &Task> {
        let tasks = self.tasks.iter();
        tasks.map(|task| (task.id.as_str(), task)).collect()
    }

    /// A task and all its sub-items.
    pub fn family(&self, id: &str) -> &[Task] {
        let Some(first) = self.tasks.iter().position(|task| task.id == id) else {
            return &[];
        };
        let below = self.tasks[first + 1..]
            .iter()
            .take_while(|task| task.within >= Some(first))
            .count();
        &self.tasks[first..=first + below]
    }

    /// The task as it is written, with its sub-items and the prose and code that go with it.
    pub fn source(&self, task: &Task) -> &str {
        self.text[task.extent()].trim_end()
    }

    /// What the task at this index asks for: its text without its mark and its sub-items.
    pub fn own_text(&self, index: usize) -> String {
        let task = &self.tasks[index];
        match &self.layout {
            Layout::Markdown(_) => match &task.section {
                Some(section) => section.own_text.clone(),
                None => self.between_sub_items(index),
            },
            Layout::Data(layout) => layout.own_text(self, task),
        }
    }

    fn between_sub_items(&self, index: usize) -> String {
        let place = &self.tasks[index].place;
        let sub_items = self.tasks[index + 1..]
            .iter()
            .take_while(|task| task.within >= Some(index))
            .filter(|task| task.within == Some(index))
            .map(|task| &task.place.whole)
            .filter(|sub_item| sub_item.start < place.whole.end);
        let after_box = place.mark.end + 1..place.whole.end;
        let text = markdown::without(&self.text, after_box, sub_items);
        text.trim().replace("\r\n", "\n").replace('\r', "\n")
    }

    /// The tasks that could start now, by priority and then in file order.
    pub fn ready(&self) -> Vec<&Task> {
        let mut ready: Vec<_> = self.tasks.iter().filter(|task| task.ready).collect();
        ready.sort_by_key(|task| task.priority.unwrap_or(i64::MAX));
        ready
    }

    pub fn progress(&self) -> Progress {
        let required = || self.tasks.iter().filter(|task| task.required());
        Progress {
            done: required().filter(|task| task.status == Mark::Done).count(),
            total: required().count(),
        }
    }

    /// The text with the chosen tasks ticked, or unticked.
    pub fn ticked(&self, done: bool, chosen: impl Fn(&Task) -> bool) -> String {
        let changes = |task: &&Task| (task.status == Mark::Done) != done && chosen(task);
        let tasks: Vec<_> = self.tasks.iter().filter(changes).collect();
        match &self.layout {
            Layout::Markdown(_) => markdown::ticked(&self.text, &tasks, done),
            Layout::Data(layout) => layout.ticked(self, &tasks, done),
        }
    }

    /// The text with the steps of each section ticked as they are in `before`.
    pub fn with_steps_of(&self, before: &Self) -> String {
        markdown::with_steps_of(self, before)
    }

    /// The text with a note that this task is blocked.
    pub fn blocked(&self, task: &Task, reason: &str) -> String {
        // The reason may be an agent's words, which must not turn into a note, a mark or markup.
        let harmless = reason.replace(['(', ')', '[', ']', '<', '>', '`', '\\'], " ");
        let reason = text::line(&harmless, LONGEST_REASON);
        match &self.layout {
            Layout::Markdown(_) => markdown::blocked(self, task, &reason),
            Layout::Data(layout) => layout.blocked(self, task, &reason),
        }
    }
}

#[cfg(test)]
mod tests;
