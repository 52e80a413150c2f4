//! The stories under `development_status` in BMAD's `sprint-status.yaml`.
//!
//! BMAD's validator knows no status for a blocked story, so that is said in a comment.

use anyhow::Result;

use super::marks::{self, TickKind, Words};
use super::slot::{Slot, SourceText};
use super::tree::{Field, Node};
use super::vocabulary::{SPRINT_KEY, StatusWord};
use super::{DataEntry, DataLayout, Mark, Reading, Shape, Task, TaskPlace, limit};
use crate::error::refuse;
use crate::plan::title::BLOCKED;
use crate::text;

pub const SKIP_NOTE: &str = " # SKIPPED by ralph skip";
/// Ends the reason, where the line has a comment of its own.
const NEXT_COMMENT: &str = " # ";

pub fn read(
    source: SourceText,
    root: &Node,
    reading: Reading,
) -> Result<(Vec<Task>, String, DataLayout)> {
    let mut tasks = Vec::new();
    let mut entries = Vec::new();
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
            open: "in-progress".into(),
        },
        description: "each story of the sprint is a task".into(),
        tagged: false,
        passed_over: Vec::new(),
    };
    Ok((tasks, instructions(root), layout))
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
