//! One task, whatever the format that it was read from.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::markdown;
use crate::choice::Choice;
use crate::text;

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
    /// Whether a backlog could hand it out now.
    /// Sub-items go with their parent, and a checkpoint is not work.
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
    pub story: Option<Box<Story>>,
    #[serde(skip)]
    pub(super) place: TaskPlace,
    /// Where the text ends that goes with it, if that is beyond its place.
    #[serde(skip)]
    pub(super) reach: usize,
    #[serde(skip)]
    pub(super) section: Option<Box<markdown::Section>>,
    #[serde(skip)]
    pub(super) stage: Option<Stage>,
}

#[expect(clippy::ref_option, reason = "serde gives a reference to the field")]
fn as_typed<S: serde::Serializer>(choice: &Option<Choice>, to: S) -> Result<S::Ok, S::Error> {
    choice.as_ref().map(ToString::to_string).serialize(to)
}

/// What a task of BMAD's sprint has besides.
#[derive(Clone, Debug, PartialEq)]
pub struct Story {
    /// Its number.
    pub epic: Option<String>,
    pub status: StoryStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoryStatus {
    /// It has no file yet.
    Backlog,
    /// It is ready for development, or in it.
    Written,
    Review,
    Done,
}

/// Tasks that may run side by side, in a plan whose stages go in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stage {
    pub number: usize,
    /// The index from which no task can do without this one.
    pub needed_from: Option<usize>,
}

/// Where a task stands in the plan's text.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct TaskPlace {
    /// All of it, sub-items included.
    pub whole: Range<usize>,
    /// What a tick replaces.
    pub mark: Range<usize>,
    /// Where a note can go.
    pub note: usize,
}

impl Task {
    /// All the text that its agent is given.
    pub(super) fn extent(&self) -> Range<usize> {
        self.place.whole.start..self.place.whole.end.max(self.reach)
    }

    pub fn story_status(&self) -> Option<StoryStatus> {
        Some(self.story.as_ref()?.status)
    }

    pub fn epic(&self) -> Option<&str> {
        self.story.as_ref()?.epic.as_deref()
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
        if self.id.starts_with(&text::slug(&self.title)) {
            return text::line(&self.title, 100);
        }
        text::line(&format!("{} {}", self.id, self.title), 100)
    }
}
