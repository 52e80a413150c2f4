//! Plans: the formats, the task graph, and edits that change only a mark. Nothing here touches the system.

pub mod data;
mod format;
mod graph;
mod ids;
mod limit;
mod markdown;
mod notes;
mod steering;
pub mod wording;

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::format::{Format, Reading, Syntax};
pub use self::limit::TASK_LIMIT;
use crate::choice::Choice;
use crate::error::refuse;
use crate::text;

pub const SIZE_LIMIT: usize = 16 << 20;
/// How many bytes are kept of why a task is blocked, which is often a question for a person.
pub const LONGEST_REASON: usize = 8000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    #[default]
    Open,
    Done,
    Blocked,
    Skipped,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub line: usize,
    pub status: Mark,
    pub optional: bool,
    pub checkpoint: bool,
    pub after: Vec<String>,
    pub parent: Option<String>,
    /// Whether a backlog could hand it out now. Sub-items go with their parent, and a checkpoint is not work.
    pub ready: bool,
    pub priority: Option<i64>,
    pub parallel: bool,
    pub verify: Vec<String>,
    pub model: Option<String>,
    #[serde(serialize_with = "as_typed")]
    pub with: Option<Choice>,
    pub heading: Option<String>,
    pub blocked_reason: Option<String>,
    /// Blocked, or waiting for a task that is.
    #[serde(skip)]
    pub stuck: bool,
    /// The index of the task that this is a sub-item of.
    #[serde(skip)]
    pub within: Option<usize>,
    #[serde(skip)]
    place: Place,
    /// Where the text ends that goes with it, if that is beyond its place.
    #[serde(skip)]
    reach: usize,
    #[serde(skip)]
    section: Option<Box<markdown::Section>>,
    #[serde(skip)]
    stage: Option<Stage>,
}

#[expect(clippy::ref_option, reason = "serde gives a reference to the field")]
fn as_typed<S: serde::Serializer>(choice: &Option<Choice>, to: S) -> Result<S::Ok, S::Error> {
    choice.as_ref().map(ToString::to_string).serialize(to)
}

/// Tasks that may run side by side, in a plan whose stages go in order.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Stage {
    number: usize,
    /// The index from which no task can do without this one.
    needed_from: Option<usize>,
}

/// Where a task stands in the plan's text.
#[derive(Clone, Debug, Default, PartialEq)]
struct Place {
    /// All of it, sub-items included.
    whole: Range<usize>,
    /// What a tick replaces.
    mark: Range<usize>,
    /// Where a note can go.
    note: usize,
}

impl Task {
    /// All the text that its agent is given.
    fn extent(&self) -> Range<usize> {
        self.place.whole.start..self.place.whole.end.max(self.reach)
    }

    pub fn required(&self) -> bool {
        !self.optional && self.status != Mark::Skipped
    }

    /// Whether it still holds up the end of the plan.
    pub fn unfinished(&self) -> bool {
        self.required() && self.status != Mark::Done
    }

    /// Whether it is unfinished and nothing blocked stands in its way.
    pub fn workable(&self) -> bool {
        self.unfinished() && !self.stuck
    }

    /// The id, unless it only repeats the title, and the title.
    pub fn name(&self) -> String {
        let repeats = self.id.starts_with(&text::slug(&self.title));
        text::line(
            &if repeats {
                self.title.clone()
            } else {
                format!("{} {}", self.id, self.title)
            },
            100,
        )
    }
}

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
    Markdown(markdown::Layout),
    Data(data::Layout),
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
                "line 1 to the end holds no task\nhint: write tasks as \"- [ ] Do this\", outside code, comments and quotes"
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
        let reason = text::line(
            &reason.replace(['(', ')', '[', ']', '<', '>', '`', '\\'], " "),
            LONGEST_REASON,
        );
        match &self.layout {
            Layout::Markdown(_) => markdown::blocked(self, task, &reason),
            Layout::Data(layout) => layout.blocked(self, task, &reason),
        }
    }
}

/// Turns offsets into line numbers in linear time, as long as they are asked for in order.
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            offset: 0,
            line: 1,
        }
    }

    fn at(&mut self, offset: usize) -> usize {
        self.line += self.text[self.offset..offset.max(self.offset)]
            .matches('\n')
            .count();
        self.offset = offset.max(self.offset);
        self.line
    }
}

#[cfg(test)]
mod tests;
