//! The places in a file where ralph writes.

use std::ops::Range;

use anyhow::Result;

use super::DataSyntax;
use super::tree::{Node, Value};
use crate::error::refuse;

/// The bytes that a value replaces, and what must be written around it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slot {
    pub range: Range<usize>,
    pub before: String,
    pub after: String,
}

impl Slot {
    pub fn at(range: Range<usize>) -> Self {
        Self {
            range,
            ..Self::default()
        }
    }
}

/// The text with these slots filled.
pub fn fill<'s>(text: &str, values: impl IntoIterator<Item = (&'s Slot, &'s str)>) -> String {
    let mut values: Vec<_> = values.into_iter().collect();
    // A task's own mark may stand after those of its subtasks.
    values.sort_by_key(|(slot, _)| slot.range.start);
    let mut filled = String::with_capacity(text.len());
    let mut copied = 0;
    for (slot, value) in values {
        filled.extend([
            &text[copied..slot.range.start],
            &slot.before,
            value,
            &slot.after,
        ]);
        copied = slot.range.end;
    }
    filled + &text[copied..]
}

/// A file's text, which makes the slots for its values.
#[derive(Clone, Copy)]
pub struct SourceText<'t> {
    pub text: &'t str,
    pub syntax: DataSyntax,
    pub newline: &'static str,
}

impl<'t> SourceText<'t> {
    pub fn new(text: &'t str, syntax: DataSyntax) -> Self {
        let newline = match text.find(['\r', '\n']).map(|at| &text[at..]) {
            Some(rest) if rest.starts_with("\r\n") => "\r\n",
            Some(rest) if rest.starts_with('\r') => "\r",
            _ => "\n",
        };
        Self {
            text,
            syntax,
            newline,
        }
    }

    /// For a whole value.
    pub fn value(self, key: &str, node: &Node) -> Result<Slot> {
        if !self.can_replace(node) {
            refuse!(
                format!(
                    "line {}: ralph could not change \"{}\" as it is written",
                    node.line,
                    crate::text::line(key, 60)
                ),
                hint = "write its value as one plain word"
            );
        }
        let mut slot = Slot::at(node.span.clone());
        if node.span.is_empty() {
            slot.before.push(' ');
        }
        Ok(slot)
    }

    /// Whether the node's span is all of its value and no more. YAML may wrap, escape or alias one.
    fn can_replace(self, node: &Node) -> bool {
        if self.syntax == DataSyntax::Json {
            return true;
        }
        let written = &self.text[node.span.clone()];
        match &node.value {
            Value::Null => !written.is_empty() || self.text[..node.span.start].ends_with(':'),
            Value::Bare(word) => written == word,
            Value::Quoted(word) => {
                written.starts_with(['"', '\'']) && written.get(1..written.len() - 1) == Some(word)
            }
            Value::List(_) | Value::Map(_) => self.is_bracketed(node),
            Value::Alias(_) => false,
        }
    }

    /// For a word, in the quotes that the value has or needs.
    pub fn word(self, key: &str, node: &Node) -> Result<Slot> {
        let slot = self.value(key, node)?;
        if matches!(node.value, Value::Quoted(_)) {
            return Ok(Slot::at(slot.range.start + 1..slot.range.end - 1));
        }
        Ok(self.quoted(slot))
    }

    pub fn quoted(self, mut slot: Slot) -> Slot {
        if self.syntax == DataSyntax::Json {
            slot.before.push('"');
            slot.after.insert(0, '"');
        }
        slot
    }

    /// For a field that an object, which has others, lacks.
    pub fn new_field(self, key: &str, object: &Node) -> Slot {
        let Some(first) = object.fields().first() else {
            return Slot::default();
        };
        if self.is_bracketed(object) {
            let at = object.span.start + 1;
            let rest = &self.text[at..];
            let indent = &rest[..rest.len() - rest.trim_start().len()];
            return Slot {
                range: at..at,
                before: format!("{indent}\"{key}\": "),
                after: ",".into(),
            };
        }
        let column = first.start - self.line_start(first.start);
        let next_line = format!("{}{}", self.newline, " ".repeat(column));
        let line_end = self.line_end(first.start);
        if first.node.span.end <= line_end && first.node.text().is_some() {
            Slot {
                range: line_end..line_end,
                before: format!("{next_line}{key}: "),
                after: String::new(),
            }
        } else {
            Slot {
                range: first.start..first.start,
                before: format!("{key}: "),
                after: next_line,
            }
        }
    }

    /// An object as it is shown to an agent.
    /// In YAML that includes the dash and the indentation of its first line.
    pub fn whole(self, object: &Node) -> Range<usize> {
        let Some(first) = object.fields().first() else {
            return object.span.clone();
        };
        if self.is_bracketed(object) {
            return object.span.clone();
        }
        self.line_start(first.start)..object.span.end
    }

    pub fn is_bracketed(self, collection: &Node) -> bool {
        self.text[collection.span.start..].starts_with(['[', '{'])
    }

    fn line_start(self, at: usize) -> usize {
        let before = self.text[..at].rfind(['\r', '\n']);
        let bom = || self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        before.map_or_else(bom, |end| end + 1)
    }

    fn line_end(self, at: usize) -> usize {
        let length = self.text[at..].find(['\r', '\n']);
        length.map_or(self.text.len(), |length| at + length)
    }
}
