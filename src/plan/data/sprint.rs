//! The stories under `development_status` in BMAD's `sprint-status.yaml`.
//!
//! BMAD's validator knows no status for a blocked story, so that is said in a comment.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use super::marks::{self, TickKind, Words};
use super::slot::{Slot, SourceText};
use super::tree::{Field, Node};
use super::vocabulary::{self, SPRINT_KEY, StatusWord};
use super::{
    DataEntry, DataLayout, Mark, Plan, Reading, Shape, Story, StoryStatus, Task, TaskPlace, limit,
};
use crate::error::refuse;
use crate::plan::title::BLOCKED;
use crate::text;

pub const SKIP_NOTE: &str = " # SKIPPED by ralph skip";
/// Ends the reason, where the line has a comment of its own.
const NEXT_COMMENT: &str = " # ";

const IN_PROGRESS: &str = "in-progress";

/// What a sprint has besides its stories.
#[derive(Debug, Default, PartialEq)]
pub struct Sprint {
    epics: Vec<Epic>,
    pub story_folder: Option<String>,
}

#[derive(Debug, PartialEq)]
struct Epic {
    number: String,
    is_done: bool,
    mark: Slot,
}

impl Sprint {
    /// The statuses that epics get when these stories are ticked, or unticked.
    pub fn epic_marks(&self, plan: &Plan, stories: &[&Task], done: bool) -> Vec<(&Slot, &str)> {
        let changed: HashSet<_> = stories.iter().map(|story| &story.id).collect();
        let touched: HashSet<_> = stories.iter().filter_map(|story| story.epic()).collect();
        let stays_open = |story: &&Task| {
            if changed.contains(&story.id) {
                return !done;
            }
            story.unfinished()
        };
        let open_stories = plan.tasks.iter().filter(stays_open);
        let open: HashSet<_> = open_stories.filter_map(Task::epic).collect();
        let mut marks = Vec::new();
        for epic in &self.epics {
            let is_done = !open.contains(epic.number.as_str());
            if touched.contains(epic.number.as_str()) && is_done != epic.is_done {
                marks.push((&epic.mark, if is_done { "done" } else { IN_PROGRESS }));
            }
        }
        marks
    }
}

pub fn word(status: StoryStatus) -> &'static str {
    match status {
        StoryStatus::Backlog => "backlog",
        StoryStatus::Written => "ready-for-dev",
        StoryStatus::Review => "review",
        StoryStatus::Done => "done",
    }
}

pub fn read(
    source: SourceText,
    root: &Node,
    reading: Reading,
) -> Result<(Vec<Task>, String, DataLayout)> {
    let mut tasks = Vec::new();
    let mut entries = Vec::new();
    let mut epics = Vec::new();
    let sprints = root.fields().iter().filter(|field| field.key == SPRINT_KEY);
    for field in sprints.flat_map(|sprint| sprint.node.fields()) {
        let line = field.line;
        if field.node.is_collection() {
            refuse!(
                "line {line}: this is not a status",
                hint = "write each story as \"1-2-name: backlog\""
            );
        }
        if !is_story(&field.key, reading) {
            epics.extend(epic(source, field));
            continue;
        }
        limit::check(tasks.len() + 1, line)?;
        let Some(word) = field.node.text() else {
            let id = text::line(&field.key, 100);
            refuse!(
                "line {line}: {id} has no plain status",
                hint = "write one, such as \"{id}: backlog\""
            );
        };
        let rest = source.text[field.node.span.end..].trim_start_matches([' ', '\t']);
        tasks.push(story(field, word, rest, reading));
        entries.push(DataEntry {
            start: field.start,
            own_text: String::new(),
            kind: TickKind::Status,
            mark: source.word(&field.key, &field.node)?,
            note: Some(note_slot(source, field.node.span.end, rest)),
            skip: note_slot(source, field.node.span.end, rest),
        });
    }
    let layout = DataLayout {
        shape: Shape::Sprint,
        entries: entries.into(),
        words: Words {
            done: "done".into(),
            open: IN_PROGRESS.into(),
        },
        description: "each story of the sprint is a task".into(),
        tagged: false,
        passed_over: Vec::new(),
        sprint: Arc::new(Sprint {
            epics,
            story_folder: story_folder(root),
        }),
    };
    Ok((tasks, instructions(root), layout))
}

fn epic(source: SourceText, field: &Field) -> Option<Epic> {
    let number = field.key.strip_prefix("epic-")?;
    Some(Epic {
        number: number.into(),
        is_done: StatusWord::of(field.node.text()?) == StatusWord::Done,
        mark: source.word(&field.key, &field.node).ok()?,
    })
}

/// A whole path is that of the machine on which the sprint was planned.
fn story_folder(root: &Node) -> Option<String> {
    let location = root.text_of(&["story_location"])?;
    let folder = location.trim_start_matches("{project-root}/");
    let is_inside = !folder.starts_with('/') && !folder.contains([':', '{']);
    is_inside.then(|| folder.trim_end_matches('/').into())
}

fn story_of(id: &str, word: &str) -> Story {
    let number = id.trim_start_matches("epic-").split(['-', '.']).next();
    let epic = number.filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    let status = if word.eq_ignore_ascii_case("backlog") {
        StoryStatus::Backlog
    } else if vocabulary::is_review(word) {
        StoryStatus::Review
    } else if StatusWord::of(word) == StatusWord::Done {
        StoryStatus::Done
    } else {
        StoryStatus::Written
    };
    Story {
        epic: epic.map(Into::into),
        status,
    }
}

fn is_story(key: &str, reading: Reading) -> bool {
    let is_named_story = reading != Reading::Original && key.contains("-story-");
    (!key.starts_with("epic-") || is_named_story) && !key.ends_with("-retrospective")
}

/// `rest` is what follows the status.
fn story(field: &Field, word: &str, rest: &str, reading: Reading) -> Task {
    let mut task = Task {
        id: field.key.to_string(),
        title: field.key.to_string(),
        line: field.line,
        story: (reading != Reading::Original).then(|| story_of(&field.key, word).into()),
        optional: word.eq_ignore_ascii_case("optional"),
        place: TaskPlace {
            whole: field.start..field.node.span.end,
            ..TaskPlace::default()
        },
        ..Task::default()
    };
    let status = if reading == Reading::Original {
        original_status(word)
    } else if task.optional {
        StatusWord::Open
    } else {
        StatusWord::of(word)
    };
    marks::apply(&mut task, status, word);
    let comment = rest.strip_prefix('#');
    let comment = comment.and_then(|rest| rest.split(['\r', '\n']).next().map(str::trim));
    if let Some(reason) = comment.and_then(blocked_reason)
        && matches!(task.status, Mark::Open | Mark::Blocked)
    {
        task.status = Mark::Blocked;
        task.blocked_reason = (!reason.is_empty()).then(|| reason.into());
    } else if status == StatusWord::Blocked {
        task.blocked_reason = comment.map(Into::into);
    }
    if task.status != Mark::Done && rest.starts_with(SKIP_NOTE.trim_start()) {
        marks::apply(&mut task, StatusWord::Skipped, word);
    }
    task
}

fn original_status(word: &str) -> StatusWord {
    match word.to_lowercase().as_str() {
        "done" => StatusWord::Done,
        "blocked" => StatusWord::Blocked,
        "skipped" | "cancelled" | "canceled" => StatusWord::Skipped,
        _ => StatusWord::Open,
    }
}

/// Only with the colon: people also write `# BLOCKED by 1-2` about a story that is next in line.
fn blocked_reason(comment: &str) -> Option<&str> {
    let reason = comment.strip_prefix(BLOCKED)?.strip_prefix(':')?;
    reason.split(NEXT_COMMENT).next().map(str::trim)
}

fn note_slot(source: SourceText, at: usize, rest: &str) -> Slot {
    let mut slot = Slot::at(at..at);
    let ends_the_line = rest.is_empty() || rest.starts_with(['#', '\r', '\n']);
    if !ends_the_line {
        slot.after = format!("{}  ", source.newline);
    }
    slot
}

/// The note about a block that begins here, up to any other comment. Empty if there is none.
pub fn note_at(text: &str, at: usize) -> Slot {
    let line = text[at..].split(['\r', '\n']).next().unwrap_or_default();
    let comment = line.trim_start().strip_prefix('#').unwrap_or_default();
    if blocked_reason(comment.trim_start()).is_none() {
        return Slot::at(at..at);
    }
    let start = line.len() - comment.len();
    let length = comment.find(NEXT_COMMENT).unwrap_or(comment.len());
    Slot::at(at..at + start + length)
}

pub fn note(reason: &str) -> String {
    format!(" # {BLOCKED}: {}", reason.replace(NEXT_COMMENT, " "))
}

/// The action items of a retrospective, and such lists, are other work.
fn instructions(root: &Node) -> String {
    let line = |field: &Field| Some(format!("{}: {}", field.key, field.node.text()?));
    let lines: Vec<_> = root.fields().iter().filter_map(line).collect();
    lines.join("\n")
}
