//! How a task of a list says where it stands, and how to change that.

use anyhow::Result;

use super::slot::{Slot, SourceText};
use super::tree::{Field, Node, Value};
use super::vocabulary::{BLOCKED_KEY, Keys, REASONS, SKIPPED_KEY, StatusWord};
use super::{Mark, Task};
use crate::error::refuse;
use crate::text;

const PARKED: &str = "waits for a person, as its status is ";

/// What a tick writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TickKind {
    Flag,
    Status,
}

/// The field that says whether a task is done.
#[derive(Clone, Copy)]
pub struct Marker<'t> {
    pub key: &'static str,
    pub kind: TickKind,
    /// None if it is still to be written.
    pub node: Option<&'t Node<'t>>,
}

impl<'t> Marker<'t> {
    pub fn of(object: &'t Node<'t>, keys: &Keys) -> Option<Self> {
        let present = |keys: &'static [&'static str]| {
            keys.iter().filter_map(|&key| Some((key, object.get(key)?)))
        };
        // Beside a status, `completed` may be a date.
        let is_flag = |&(key, node): &(&str, &Node)| key == keys.flag[0] || node.truth().is_some();
        let (key, node) = present(keys.flag)
            .find(is_flag)
            .or_else(|| present(keys.status).next())
            .or_else(|| present(keys.flag).next())?;
        let kind = if keys.status.contains(&key) && node.truth().is_none() {
            TickKind::Status
        } else {
            TickKind::Flag
        };
        Some(Self {
            key,
            kind,
            node: Some(node),
        })
    }

    pub fn slot(self, source: SourceText, object: &Node) -> Result<Slot> {
        match (self.node, self.kind) {
            (Some(node), TickKind::Flag) => source.value(self.key, node),
            (Some(node), TickKind::Status) => source.word(self.key, node),
            (None, TickKind::Flag) => Ok(source.new_field(self.key, object)),
            (None, TickKind::Status) => Ok(source.quoted(source.new_field(self.key, object))),
        }
    }

    pub fn read(self, task: &mut Task, object: &Node, keys: &Keys) -> Result<()> {
        let key = self.key;
        let given = self.node.filter(|node| !node.is_null());
        match (given, self.kind) {
            (Some(node), TickKind::Flag) if node.truth().is_none() => refuse!(
                format!("line {}: \"{key}\" is neither true nor false", node.line),
                hint = "write one of them, without quotes"
            ),
            (Some(node), TickKind::Status) if node.is_collection() => refuse!(
                format!("line {}: \"{key}\" is not a word", node.line),
                hint = "write one, such as pending or done"
            ),
            _ => {}
        }
        if given.and_then(Node::truth) == Some(true) {
            finish(task, Mark::Done);
            return Ok(());
        }
        if let Some(word) = object.text_of(keys.status) {
            // Beside a flag that is false, a status can only take the task off the list of work.
            let status = StatusWord::of(word);
            if self.kind == TickKind::Status
                || matches!(status, StatusWord::Skipped | StatusWord::Blocked)
            {
                apply(task, status, word);
            }
        }
        let is_set = |key: &&str| object.get(key).and_then(Node::truth) == Some(true);
        if task.status != Mark::Done && keys.skipped.iter().any(is_set) {
            finish(task, Mark::Skipped);
        }
        if matches!(task.status, Mark::Open | Mark::Blocked) {
            read_block(task, object);
        }
        Ok(())
    }
}

fn finish(task: &mut Task, mark: Mark) {
    task.status = mark;
    task.blocked_reason = None;
}

pub fn apply(task: &mut Task, status: StatusWord, word: &str) {
    match status {
        StatusWord::Open | StatusWord::Started => {}
        StatusWord::Done => finish(task, Mark::Done),
        StatusWord::Skipped => finish(task, Mark::Skipped),
        StatusWord::Blocked => task.status = Mark::Blocked,
        StatusWord::Parked => {
            task.status = Mark::Blocked;
            task.blocked_reason = Some(format!("{PARKED}{}", text::line(word, 60)));
        }
    }
}

/// The status of a task that `apply` has parked.
pub fn parked_as(task: &Task) -> Option<&str> {
    task.blocked_reason.as_ref()?.strip_prefix(PARKED)
}

fn read_block(task: &mut Task, object: &Node) {
    if let Some(note) = object.get(BLOCKED_KEY) {
        if let Some(reason) = reason(note) {
            task.status = Mark::Blocked;
            task.blocked_reason = Some(reason.into());
        } else if note.truth() == Some(true) {
            task.status = Mark::Blocked;
        }
    }
    if task.status == Mark::Blocked && task.blocked_reason.is_none() {
        task.blocked_reason = object.text_of(REASONS).map(Into::into);
    }
}

fn reason<'t>(note: &'t Node) -> Option<&'t str> {
    match &note.value {
        Value::Quoted(words) if !words.is_empty() => Some(words),
        Value::Bare(words) if note.truth().is_none() && words.parse::<f64>().is_err() => {
            Some(words)
        }
        _ => None,
    }
}

/// Where the reason for a block goes.
pub fn note_slot(source: SourceText, object: &Node) -> Result<Option<Slot>> {
    match object.get(BLOCKED_KEY) {
        None => Ok(Some(source.new_field(BLOCKED_KEY, object))),
        // A reason may be wrapped or escaped in any way, and then stays as it is.
        Some(note) if reason(note).is_some() => Ok(source.value(BLOCKED_KEY, note).ok()),
        Some(note) => source.value(BLOCKED_KEY, note).map(Some),
    }
}

/// Where it goes that a task is dropped.
pub fn skip_slot(source: SourceText, object: &Node) -> Slot {
    let flag = object.get(SKIPPED_KEY);
    let written = flag.and_then(|flag| source.value(SKIPPED_KEY, flag).ok());
    written.unwrap_or_else(|| source.new_field(SKIPPED_KEY, object))
}

/// The statuses that ralph writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Words {
    pub done: String,
    pub open: String,
}

impl Words {
    /// Those that the file's own tasks use, or else its legend, since its owner may accept no
    /// others.
    pub fn of(used: &[&str], root: &Node) -> Self {
        let mut words = used.to_vec();
        legend(root, &mut words);
        words.retain(|word| {
            word.chars()
                .all(|c| c.is_ascii_alphabetic() || "-_ ".contains(c))
        });
        let first = |status| {
            words
                .iter()
                .copied()
                .find(|word| StatusWord::of(word) == status)
        };
        let open = first(StatusWord::Open).unwrap_or("pending");
        let done = first(StatusWord::Done).unwrap_or(match open {
            "failing" => "passing",
            _ => "done",
        });
        Self {
            done: done.into(),
            open: open.into(),
        }
    }
}

/// The words of lists and maps such as `"valid_status": [...]`.
fn legend<'t>(node: &'t Node, words: &mut Vec<&'t str>) {
    for Field { key, node, .. } in node.fields() {
        let key = key.to_lowercase();
        if key.contains("status") || key.contains("state") {
            words.extend(node.entries().iter().filter_map(Node::text));
            words.extend(node.fields().iter().map(|field| &*field.key));
        } else {
            legend(node, words);
        }
    }
}
