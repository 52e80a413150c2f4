//! `prd.json`: `userStories`, each with `passes`, and perhaps `priority` and `dependsOn`.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Lines, Mark, Place, Task, limit, notes};
use crate::error::refuse;

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// A story's marks, and the fields in which agents record their progress.
const PROGRESS_FIELDS: [&str; 10] = [
    "passes",
    "blocked",
    "notes",
    "status",
    "inProgress",
    "completed",
    "completionNotes",
    "startedAt",
    "completedAt",
    "updatedAt",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Story<'a> {
    id: Option<Value>,
    title: Option<String>,
    #[serde(borrow, default, deserialize_with = "present")]
    passes: Option<&'a RawValue>,
    priority: Option<Value>,
    depends_on: Option<Vec<Value>>,
    blocked: Option<Value>,
}

/// Tells a field that is null from one that is missing.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(field).map(Some)
}

pub fn read(text: &str, start: usize) -> Result<(Vec<Task>, String)> {
    let mut top: Object = match serde_json::from_str(&text[start..]) {
        Ok(top) => top,
        Err(error) => {
            refuse!(
                "line {}: {error}\nhint: a .json plan is one JSON object with \"userStories\"",
                error.line()
            )
        }
    };
    let mut lines = Lines::new(text);
    let Some(list) = top.remove("userStories") else {
        return Ok(Default::default());
    };
    let Ok(stories) = serde_json::from_str::<Vec<&RawValue>>(list.get()) else {
        refuse!(
            "line {}: \"userStories\" is not a list\nhint: write it as [...]",
            lines.at(span(text, list).start)
        );
    };
    limit::check(stories.len(), lines.at(span(text, list).start))?;
    let mut tasks = Vec::new();
    for raw in stories {
        let whole = span(text, raw);
        let line = lines.at(whole.start);
        let story: Story = match serde_json::from_str(raw.get()) {
            Ok(story) if raw.get().starts_with('{') => story,
            Ok(_) => refuse!("line {line}: this story is not an object\nhint: write it as {{...}}"),
            Err(error) => {
                let message = error.to_string();
                let cause = message
                    .rsplit_once(" at line ")
                    .map_or(message.as_str(), |(cause, _)| cause);
                refuse!(
                    "line {}: {cause}\nhint: correct that field of the story",
                    line + error.line().saturating_sub(1)
                )
            }
        };
        let id = story.id.as_ref().and_then(scalar);
        let Some(title) = story.title.or(id.clone()) else {
            refuse!("line {line}: this story has neither \"id\" nor \"title\"\nhint: give it both");
        };
        let note = whole.start + 1;
        let mark = story.passes.map_or(note..note, |passes| span(text, passes));
        let passes = &text[mark.clone()];
        if !matches!(passes, "true" | "false" | "null" | "") {
            refuse!(
                "line {}: \"passes\" is neither true nor false\nhint: write one of them, without quotes",
                lines.at(mark.start)
            );
        }
        let mut task = Task {
            line,
            place: Place { whole, mark, note },
            ..Task::default()
        };
        notes::read(&mut task, &title)?;
        task.id = id.unwrap_or(task.id);
        task.after.extend(
            story
                .depends_on
                .iter()
                .flatten()
                .map(|id| scalar(id).unwrap_or_default()),
        );
        if let Some(priority) = story.priority {
            task.priority = priority.as_i64().or_else(|| rank(&priority));
            if task.priority.is_none() {
                refuse!(
                    "line {line}: the priority {priority} is not a whole number\nhint: use 1 for the most urgent"
                );
            }
        }
        match story.blocked {
            _ if passes == "true" => task.status = Mark::Done,
            Some(Value::Bool(true)) => task.status = Mark::Blocked,
            Some(Value::String(why)) if !why.is_empty() => {
                (task.status, task.blocked_reason) = (Mark::Blocked, Some(why));
            }
            _ => {}
        }
        tasks.push(task);
    }
    let instructions: Vec<_> = top
        .iter()
        .map(|(key, value)| format!("{key}: {value}"))
        .collect();
    Ok((tasks, instructions.join("\n")))
}

/// The story's title, then a line for each other field and for each entry of a list, whatever the file's layout.
pub fn own_text(story: &str) -> String {
    let mut fields: BTreeMap<String, Value> = serde_json::from_str(story).unwrap_or_default();
    let title = fields.remove("title").as_ref().and_then(scalar);
    let mut lines = vec![title.unwrap_or_default()];
    for (key, value) in fields {
        if PROGRESS_FIELDS.contains(&key.as_str()) {
            continue;
        }
        match value {
            Value::Null => {}
            Value::Array(entries) => {
                lines.extend(entries.iter().map(|entry| format!("{key}: {entry}")));
            }
            value => lines.push(format!("{key}: {value}")),
        }
    }
    lines.join("\n")
}

/// Sets the story's `blocked` field to the reason.
pub fn block(text: &mut String, task: &Task, reason: &str) {
    let reason = Value::from(if reason.is_empty() {
        "no reason given"
    } else {
        reason
    })
    .to_string();
    let fields: Object = serde_json::from_str(&text[task.place.whole.clone()]).unwrap_or_default();
    if let Some(old) = fields.get("blocked").map(|old| span(text, old)) {
        text.replace_range(old, &reason);
    } else {
        let rest = &text[task.place.note..];
        let indent = rest[..rest.len() - rest.trim_start().len()].to_owned();
        text.insert_str(task.place.note, &format!("{indent}\"blocked\": {reason},"));
    }
}

/// A raw value borrows from the text, so its address tells where it stands.
fn span(text: &str, value: &RawValue) -> Range<usize> {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn rank(priority: &Value) -> Option<i64> {
    match scalar(priority)?.to_lowercase().as_str() {
        "critical" => Some(0),
        "high" => Some(1),
        "medium" => Some(2),
        "low" => Some(3),
        number => number
            .trim_start_matches('p')
            .trim_end_matches(".0")
            .parse()
            .ok(),
    }
}
