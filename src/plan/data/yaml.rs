//! YAML as a tree.

use std::borrow::Cow;

use anyhow::Result;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput};

use super::tree::{Field, Node, TreeBounds, Value};
use crate::error::refuse;

/// Several documents are read as one map, since some files begin with front matter.
pub fn parse(text: &str, start: usize) -> Result<Node<'_>> {
    let masked = mask_placeholders(&text[start..]);
    let mut builder = YamlBuilder {
        text,
        parser: Parser::new_from_str(&masked),
        budget: TreeBounds::default(),
        characters: 0,
        bytes: start,
    };
    let mut root = Node {
        value: Value::Null,
        span: start..start,
        line: 1,
    };
    loop {
        let (event, span) = builder.next()?;
        match event {
            Event::StreamEnd => return Ok(root),
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => continue,
            _ => {}
        }
        let document = builder.node(event, span, 0)?;
        match (&mut root.value, document.value) {
            (_, Value::Null) => {}
            (Value::Null, value) => root = Node { value, ..document },
            (Value::Map(fields), Value::Map(more)) => fields.extend(more),
            _ => refuse!(
                format!("line {}: a second document begins here", document.line),
                hint = "remove the \"---\" above it"
            ),
        }
    }
}

/// BMAD writes `story_location: {project-root}/stories`, which is not YAML. The parser gets another
/// character for the brace, so that all offsets hold.
fn mask_placeholders(text: &str) -> Cow<'_, str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let brace = |line: &str| {
        let value = line.trim_start_matches(is_name).strip_prefix(':')?;
        let value = value.trim_start_matches([' ', '\t']);
        let name = value.strip_prefix('{')?.trim_start_matches('{');
        let closed = name.trim_start_matches(is_name).starts_with('}');
        closed.then_some(line.len() - value.len())
    };
    let mut masked = Cow::Borrowed(text);
    let mut start = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        if let Some(at) = brace(line) {
            masked.to_mut().replace_range(start + at..=start + at, "_");
        }
        start += line.len();
    }
    masked
}

struct YamlBuilder<'a, 'p> {
    text: &'a str,
    parser: Parser<'p, StrInput<'p>>,
    budget: TreeBounds,
    /// The latest position that was asked for, as the parser counts it and in bytes.
    characters: usize,
    bytes: usize,
}

impl<'a, 'p> YamlBuilder<'a, 'p> {
    fn next(&mut self) -> Result<(Event<'p>, Span)> {
        match self.parser.next_event() {
            Some(Ok(next)) => Ok(next),
            Some(Err(error)) => refuse!(
                format!("line {}: {}", error.marker().line(), error.info()),
                hint = "correct the YAML there"
            ),
            None => Ok((Event::StreamEnd, Span::default())),
        }
    }

    fn offset(&mut self, marker: Marker) -> usize {
        let index = marker.index();
        if index < self.characters {
            let back = self.text[..self.bytes].chars().rev();
            let back = back.take(self.characters - index);
            self.bytes -= back.map(char::len_utf8).sum::<usize>();
        } else {
            let ahead = self.text[self.bytes..].chars();
            let ahead = ahead.take(index - self.characters);
            self.bytes += ahead.map(char::len_utf8).sum::<usize>();
        }
        self.characters = index;
        self.bytes
    }

    fn node(&mut self, event: Event<'p>, span: Span, depth: usize) -> Result<Node<'a>> {
        let line = span.start.line();
        let mut start = self.offset(span.start);
        let mut end = self.offset(span.end).max(start);
        if matches!(event, Event::SequenceStart(..) | Event::MappingStart(..)) {
            start = self.text.len() - without_properties(&self.text[start..]).len();
        }
        let value = match event {
            Event::Scalar(words, style, ..) => {
                let quote = usize::from(style != ScalarStyle::Plain);
                let written = self.text.get(start + quote..start + quote + words.len());
                let is_masked = quote == 0 && self.text[start..].starts_with('{');
                let words = match written {
                    Some(written) if written == words || is_masked => {
                        end = self
                            .text
                            .ceil_char_boundary(start + words.len() + 2 * quote);
                        Cow::Borrowed(written)
                    }
                    _ => Cow::Owned(words.into_owned()),
                };
                scalar(words, style)
            }
            Event::SequenceStart(..) => Value::List(self.entries(depth, &mut end)?),
            Event::MappingStart(..) => Value::Map(self.fields(depth, &mut end)?),
            _ => Value::Alias(&self.text[start..end]),
        };
        let span = start..end.max(start);
        Ok(Node { value, span, line })
    }

    /// The next node of a collection.
    /// Moves `end` past it, or past the bracket that closes the collection.
    fn child(&mut self, depth: usize, end: &mut usize) -> Result<Option<Node<'a>>> {
        let (event, span) = self.next()?;
        if matches!(
            event,
            Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd
        ) {
            let at = self.offset(span.start);
            if self.text[at..].starts_with([']', '}']) {
                *end = at + 1;
            }
            return Ok(None);
        }
        self.budget.spend(0, depth, span.start.line())?;
        let node = self.node(event, span, depth + 1)?;
        *end = node.span.end;
        Ok(Some(node))
    }

    fn entries(&mut self, depth: usize, end: &mut usize) -> Result<Vec<Node<'a>>> {
        let mut entries = Vec::new();
        while let Some(entry) = self.child(depth, end)? {
            self.budget.spend(1, depth, entry.line)?;
            entries.push(entry);
        }
        Ok(entries)
    }

    fn fields(&mut self, depth: usize, end: &mut usize) -> Result<Vec<Field<'a>>> {
        let mut fields = Vec::new();
        while let Some(key) = self.child(depth, end)?
            && let Some(mut node) = self.child(depth, end)?
        {
            self.budget.spend(1, depth, key.line)?;
            // The parser puts a value that is left out wherever it noticed that.
            let after_key = self.text[key.span.end..].trim_start_matches(' ');
            let is_left_out = node.is_null() && !is_null(&self.text[node.span.clone()]);
            if is_left_out {
                let after_colon = after_key.strip_prefix(':').unwrap_or(after_key);
                *end = self.text.len() - after_colon.len();
                node.span = *end..*end;
                node.line = key.line;
            }
            let name = match key.value {
                Value::Bare(name) | Value::Quoted(name) => name,
                _ => self.text[key.span.clone()].into(),
            };
            fields.push(Field {
                key: name,
                start: key.span.start,
                line: key.line,
                node,
            });
        }
        Ok(fields)
    }
}

/// What follows a node's anchor and tag.
fn without_properties(mut text: &str) -> &str {
    while text.starts_with(['&', '!']) {
        let after = text.trim_start_matches(|c: char| !c.is_whitespace() && !"[{".contains(c));
        text = after.trim_start();
    }
    text
}

fn is_null(word: &str) -> bool {
    matches!(word, "~" | "null" | "Null" | "NULL")
}

fn scalar(words: Cow<str>, style: ScalarStyle) -> Value {
    match style {
        ScalarStyle::Plain if words.is_empty() || is_null(&words) => Value::Null,
        ScalarStyle::Plain => Value::Bare(words),
        _ => Value::Quoted(words),
    }
}
