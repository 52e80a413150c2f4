//! Task lists in JSON and YAML. Both become one tree, and one table says what its keys and words
//! mean.

mod dependencies;
mod json;
mod list;
mod marks;
mod prose;
mod search;
mod slot;
mod sprint;
mod tree;
mod vocabulary;
mod warnings;
mod yaml;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use self::marks::{TickKind, Words};
use self::slot::{Slot, SourceText};
use self::vocabulary::StatusWord;
use super::{LineCounter, Mark, Plan, Reading, Story, StoryStatus, Task, TaskPlace, limit, title};
use crate::error::refuse;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DataSyntax {
    Json,
    Yaml,
    /// Known only to be refused with the reason.
    JsonLines,
}

impl DataSyntax {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_string_lossy().to_lowercase();
        match extension.as_str() {
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "jsonl" => Some(Self::JsonLines),
            _ => None,
        }
    }

    fn example_task(self) -> &'static str {
        match self {
            Self::Json | Self::JsonLines => r#"{"title": "Do this", "passes": false}"#,
            Self::Yaml => "{title: Do this, completed: false}",
        }
    }
}

/// What was found out about a file, and is needed to edit it.
#[derive(Clone, Debug, PartialEq)]
pub struct DataLayout {
    shape: Shape,
    /// One for each task.
    entries: Arc<[DataEntry]>,
    words: Words,
    description: String,
    /// Whether the headings are Taskmaster's tags.
    tagged: bool,
    /// Warnings about what was not understood, and does not stand in the way.
    passed_over: Vec<String>,
    sprint: Arc<sprint::Sprint>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Objects,
    OriginalStories,
    Sprint,
}

#[derive(Clone, Debug, PartialEq)]
struct DataEntry {
    /// Where the task begins.
    start: usize,
    /// Empty in a sprint, where a story is just its id.
    own_text: String,
    kind: TickKind,
    mark: Slot,
    /// Where the reason for a block goes. None if one is there that cannot be replaced.
    note: Option<Slot>,
    /// Where it goes that the task is dropped.
    skip: Slot,
}

/// Gives the tasks, what the file says besides, and its layout.
pub fn read(
    text: &str,
    start: usize,
    syntax: DataSyntax,
    reading: Reading,
) -> Result<(Vec<Task>, String, DataLayout)> {
    if text[start..].trim().is_empty() {
        return refuse_no_task(syntax);
    }
    let root = match syntax {
        DataSyntax::Json => json::parse(text, start, reading)?,
        DataSyntax::Yaml => yaml::parse(text, start)?,
        DataSyntax::JsonLines => return refuse_beads(1),
    };
    let source = SourceText::new(text, syntax);
    let is_sprint = root.get(vocabulary::SPRINT_KEY).is_some() || reading == Reading::Original;
    let (tasks, instructions, layout) = if syntax == DataSyntax::Yaml && is_sprint {
        sprint::read(source, &root, reading)?
    } else {
        list::read(source, &root, reading)?
    };
    if tasks.is_empty() && layout.shape == Shape::Sprint {
        refuse!(
            "line 1 to the end holds no task",
            hint = "list stories under \"development_status\""
        );
    }
    if tasks.is_empty() {
        return refuse_no_task(syntax);
    }
    Ok((tasks, instructions, layout))
}

fn refuse_no_task<T>(syntax: DataSyntax) -> Result<T> {
    refuse!(
        "line 1 to the end holds no task",
        hint = format!(
            "list them under \"userStories\" or \"tasks\", each as {}",
            syntax.example_task()
        )
    )
}

fn refuse_beads<T>(line: usize) -> Result<T> {
    refuse!(
        "line {line}: this looks like an export from beads, which would not see a change to it",
        hint = "copy the open issues to a TODO.md as \"- [ ] Do this\", \
         or run without a plan and tell the agent to use bd"
    )
}

/// Whether a task is blocked only by a status such as `review`.
/// From the agent that works on it, that is a claim.
pub fn is_handed_in(task: &Task) -> bool {
    marks::parked_as(task).is_some_and(vocabulary::is_review)
}

impl DataLayout {
    /// How the file was read, for a person.
    pub fn describe(&self) -> String {
        self.description.clone()
    }

    /// What a person should know before a run with this many jobs starts.
    pub fn warnings(&self, plan: &Plan, jobs: u32) -> Vec<String> {
        let mut all = self.passed_over.clone();
        all.extend(warnings::open_subtasks(&plan.tasks));
        if self.tagged {
            all.extend(warnings::several_tags(&plan.tasks));
        }
        if jobs > 1 {
            all.extend(warnings::only_priorities(&plan.tasks));
        }
        all
    }

    pub fn own_text(&self, plan: &Plan, task: &Task) -> String {
        match self.shape {
            Shape::OriginalStories => prose::original_own_text(plan.source(task)),
            Shape::Objects => self.entry(task).own_text.clone(),
            Shape::Sprint => task.id.clone(),
        }
    }

    /// The text with these tasks ticked or unticked.
    pub fn ticked(&self, plan: &Plan, tasks: &[&Task], done: bool) -> String {
        let marks = tasks.iter().map(|task| {
            let entry = self.entry(task);
            let value = match (entry.kind, done) {
                (TickKind::Flag, true) => "true",
                (TickKind::Flag, false) => "false",
                (TickKind::Status, true) => &self.words.done,
                (TickKind::Status, false) => &self.words.open,
            };
            (&entry.mark, value)
        });
        let epics = self.sprint.epic_marks(plan, tasks, done);
        slot::fill(&plan.text, marks.chain(epics))
    }

    pub fn with_story_at(&self, plan: &Plan, task: &Task, status: StoryStatus) -> String {
        slot::fill(&plan.text, [(&self.entry(task).mark, sprint::word(status))])
    }

    pub fn story_folder(&self) -> Option<&str> {
        self.sprint.story_folder.as_deref()
    }

    /// The text with a note that this task is blocked.
    /// Its status stays, since few formats have a word for that.
    pub fn blocked(&self, plan: &Plan, task: &Task, reason: &str) -> String {
        let reason = if reason.is_empty() {
            "no reason given"
        } else {
            reason
        };
        let note = match self.shape {
            Shape::Sprint => sprint::note(reason),
            // A JSON string is a YAML string too.
            Shape::Objects | Shape::OriginalStories => serde_json::Value::from(reason).to_string(),
        };
        let slot = self.entry(task).note.as_ref();
        slot::fill(&plan.text, slot.map(|slot| (slot, note.as_str())))
    }

    /// The text without the note that this task is blocked, and with an open status if that says so
    /// too.
    pub fn unblocked(&self, plan: &Plan, task: &Task) -> String {
        let entry = self.entry(task);
        let mut values = Vec::new();
        let status = &plan.text[entry.mark.range.clone()];
        if entry.kind == TickKind::Status
            && matches!(
                StatusWord::of(status),
                StatusWord::Blocked | StatusWord::Parked
            )
        {
            values.push((&entry.mark, self.words.open.as_str()));
        }
        let comment;
        match &entry.note {
            Some(note) if self.shape == Shape::Sprint => {
                comment = sprint::note_at(&plan.text, note.range.start);
                values.push((&comment, ""));
            }
            Some(note) if !note.range.is_empty() => values.push((note, "false")),
            _ => {}
        }
        slot::fill(&plan.text, values)
    }

    /// The text with a note that this task is dropped. As with a block, its status stays.
    pub fn skipped(&self, plan: &Plan, task: &Task) -> String {
        let value = match self.shape {
            Shape::Sprint => sprint::SKIP_NOTE,
            Shape::Objects | Shape::OriginalStories => "true",
        };
        slot::fill(&plan.text, [(&self.entry(task).skip, value)])
    }

    fn entry(&self, task: &Task) -> &DataEntry {
        let start = task.place.whole.start;
        &self.entries[self.entries.partition_point(|entry| entry.start < start)]
    }
}

#[cfg(test)]
mod tests;
