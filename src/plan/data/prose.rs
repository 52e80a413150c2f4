//! Values as lines of text, the same whatever the file's syntax, layout and quoting.

use std::collections::{BTreeMap, HashSet};
use std::ptr;

use super::tree::{Field, Node, Value};
use super::vocabulary::{USUAL, is_progress};

/// Lists of tasks, by address: in YAML a map begins at the same offset as its first key.
#[derive(Default)]
pub struct Omitted(HashSet<usize>);

impl Omitted {
    pub fn insert(&mut self, list: &Node) {
        self.0.insert(ptr::from_ref(list).addr());
    }

    fn contains(&self, node: &Node) -> bool {
        self.0.contains(&ptr::from_ref(node).addr())
    }
}

/// The title, then every other field but the marks, the records of progress and the lists in
/// `omitted`.
pub fn own_text(object: &Node, title_key: Option<&str>, omitted: &Omitted) -> String {
    let title = title_key.and_then(|key| object.get(key)?.text());
    let mut writer = Writer {
        text: title.unwrap_or_default().into(),
        omitted,
        of_task: true,
    };
    let fields = object.fields().iter();
    writer.fields(fields.filter(|field| Some(&*field.key) != title_key), 1);
    writer.text
}

/// What a file says besides its lists of tasks.
pub fn instructions(root: &Node, omitted: &Omitted) -> String {
    let mut writer = Writer {
        text: String::new(),
        omitted,
        of_task: false,
    };
    writer.node("", root, 0);
    writer.text.trim().into()
}

struct Writer<'o> {
    text: String,
    omitted: &'o Omitted,
    of_task: bool,
}

impl Writer<'_> {
    fn fields<'t>(&mut self, fields: impl Iterator<Item = &'t Field<'t>>, depth: usize) {
        let mut fields: Vec<_> = fields.collect();
        if self.of_task {
            let is_mark = |key| USUAL.flag.contains(&key) || USUAL.status.contains(&key);
            fields.retain(|field| !is_mark(&*field.key) && !is_progress(&field.key));
            fields.sort_by_key(|field| &field.key);
        }
        for field in fields {
            self.node(&field.key, &field.node, depth);
        }
    }

    /// `key` is empty for an entry of a list.
    fn node(&mut self, key: &str, node: &Node, depth: usize) {
        let before = self.text.len();
        self.text.push('\n');
        self.text.push_str(&"  ".repeat(depth.saturating_sub(1)));
        if !key.is_empty() {
            self.text.extend([key, ":"]);
        } else if depth > 0 {
            self.text.push('-');
        }
        let labelled = self.text.len();
        match &node.value {
            Value::List(_) | Value::Map(_) if self.omitted.contains(node) => {}
            Value::List(entries) => {
                for entry in entries {
                    self.node("", entry, depth + 1);
                }
            }
            Value::Map(fields) => self.fields(fields.iter(), depth + 1),
            Value::Alias(name) => self.text.extend([" ", name]),
            Value::Null | Value::Bare(_) | Value::Quoted(_) => {
                if let Some(words) = node.text() {
                    self.text.extend([" ", words]);
                }
            }
        }
        // A key with nothing under it says nothing.
        if self.text.len() == labelled {
            self.text.truncate(before);
        }
    }
}

/// A story's own text as loops that were stored without a reading hold it. It must never change.
pub fn original_own_text(story: &str) -> String {
    use serde_json::Value;

    const PROGRESS: [&str; 10] = [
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
    let mut fields: BTreeMap<String, Value> = serde_json::from_str(story).unwrap_or_default();
    let title = fields.remove("title").unwrap_or_default();
    let mut lines = vec![title.as_str().unwrap_or_default().trim().to_owned()];
    fields.retain(|key, _| !PROGRESS.contains(&key.as_str()));
    for (key, value) in fields {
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
