//! JSON as a tree.

use std::borrow::Cow;
use std::fmt;

use anyhow::Result;
use serde::Deserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::tree::{Field, Node, TreeBounds, Value};
use super::{LineCounter, Reading};
use crate::error::refuse;

pub fn parse(text: &str, start: usize, reading: Reading) -> Result<Node<'_>> {
    let root: &RawValue = match serde_json::from_str(&text[start..]) {
        Ok(root) => root,
        Err(error) => refuse!(
            format!("line {}: {error}", error.line()),
            hint =
                "correct the JSON there; it allows no comments and no comma after the last entry"
        ),
    };
    let mut builder = JsonBuilder {
        text,
        reading,
        lines: LineCounter::new(text),
        budget: TreeBounds::default(),
    };
    builder.node(root.get(), 0)
}

struct JsonBuilder<'a> {
    text: &'a str,
    reading: Reading,
    lines: LineCounter<'a>,
    budget: TreeBounds,
}

impl<'a> JsonBuilder<'a> {
    fn node(&mut self, raw: &'a str, depth: usize) -> Result<Node<'a>> {
        let start = self.offset(raw);
        let line = self.lines.at(start);
        let value = match raw.as_bytes().first() {
            Some(b'[') => {
                let entries = self.children(raw, depth, line)?.into_iter();
                let nodes = entries.map(|(_, entry)| self.node(entry, depth + 1));
                Value::List(nodes.collect::<Result<_>>()?)
            }
            Some(b'{') => {
                let pairs = self.children(raw, depth, line)?.into_iter();
                let fields = pairs.map(|(key, value)| self.field(key, value, depth + 1));
                Value::Map(fields.collect::<Result<_>>()?)
            }
            Some(b'"') => Value::Quoted(unquoted(raw)),
            Some(b'n') => Value::Null,
            _ => Value::Bare(self.bare(raw)),
        };
        let span = start..start + raw.len();
        Ok(Node { value, span, line })
    }

    fn bare(&self, raw: &'a str) -> Cow<'a, str> {
        // Loops that were stored without a reading know the id 1.10 as 1.1.
        if self.reading == Reading::Original
            && let Ok(number) = raw.parse::<serde_json::Number>()
        {
            return number.to_string().into();
        }
        raw.into()
    }

    fn field(&mut self, key: &'a str, value: &'a str, depth: usize) -> Result<Field<'a>> {
        let start = self.offset(key);
        Ok(Field {
            key: unquoted(key),
            start,
            line: self.lines.at(start),
            node: self.node(value, depth)?,
        })
    }

    fn children(&mut self, raw: &'a str, depth: usize, line: usize) -> Result<Vec<Child<'a>>> {
        let children = serde_json::Deserializer::from_str(raw).deserialize_any(Children)?;
        self.budget.spend(children.len(), depth, line)?;
        Ok(children)
    }

    /// A raw value borrows from the text, so its address tells where it stands.
    fn offset(&self, raw: &str) -> usize {
        raw.as_ptr().addr() - self.text.as_ptr().addr()
    }
}

/// A string with half a surrogate pair, which JavaScript writes and Rust cannot hold, keeps its
/// escapes.
fn unquoted(raw: &str) -> Cow<'_, str> {
    let inside = &raw[1..raw.len() - 1];
    if !inside.contains('\\') {
        return inside.into();
    }
    serde_json::from_str(raw).map_or(inside.into(), Cow::Owned)
}

/// The source of a key, which is empty in a list, and of its value.
type Child<'a> = (&'a str, &'a str);

/// Splits a list or an object into its children, in order and with repeated keys.
struct Children;

impl<'a> Visitor<'a> for Children {
    type Value = Vec<Child<'a>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut children = Vec::new();
        while let Some(entry) = list.next_element::<&RawValue>()? {
            children.push(("", entry.get()));
        }
        Ok(children)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut children = Vec::new();
        while let Some((key, value)) = object.next_entry::<&RawValue, &RawValue>()? {
            children.push((key.get(), value.get()));
        }
        Ok(children)
    }
}
