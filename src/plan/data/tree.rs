//! The values of a JSON or YAML file, each with the place where it stands.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;

use crate::error::refuse;

const MOST_VALUES: usize = 3_000_000;
const MOST_LEVELS: usize = 32;

#[derive(Debug)]
pub struct Node<'a> {
    pub value: Value<'a>,
    pub span: Range<usize>,
    pub line: usize,
}

#[derive(Debug)]
pub enum Value<'a> {
    Null,
    /// A scalar without quotes: a number, a truth value, or in YAML any words.
    Bare(Cow<'a, str>),
    Quoted(Cow<'a, str>),
    /// A YAML alias. It is never expanded, since an edit to it would change other places too.
    Alias(&'a str),
    List(Vec<Node<'a>>),
    Map(Vec<Field<'a>>),
}

#[derive(Debug)]
pub struct Field<'a> {
    pub key: Cow<'a, str>,
    /// Where the key begins.
    pub start: usize,
    pub line: usize,
    pub node: Node<'a>,
}

impl<'a> Node<'a> {
    pub fn fields(&self) -> &[Field<'a>] {
        match &self.value {
            Value::Map(fields) => fields,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[Node<'a>] {
        match &self.value {
            Value::List(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let field = self.fields().iter().find(|field| field.key == key)?;
        Some(&field.node)
    }

    /// The first of these keys that holds some text.
    pub fn text_of(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key)?.text())
    }

    /// A scalar's text, unless it is blank.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Bare(text) | Value::Quoted(text) => {
                Some(text.trim()).filter(|text| !text.is_empty())
            }
            _ => None,
        }
    }

    pub fn truth(&self) -> Option<bool> {
        let Value::Bare(word) = &self.value else {
            return None;
        };
        match &**word {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" => Some(true),
            "false" | "False" | "FALSE" | "no" | "No" | "NO" => Some(false),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.value, Value::Map(_) | Value::List(_))
    }
}

/// Bounds a tree while it is built.
#[derive(Default)]
pub struct TreeBounds {
    values: usize,
}

impl TreeBounds {
    pub fn spend(&mut self, values: usize, depth: usize, line: usize) -> Result<()> {
        self.values += values;
        if self.values > MOST_VALUES {
            refuse!(
                "line {line}: the plan has more than {MOST_VALUES} values",
                hint = "split it into several plans"
            );
        }
        if depth > MOST_LEVELS {
            refuse!(
                "line {line}: the plan is nested more than {MOST_LEVELS} levels deep",
                hint = "move that data to a file of its own"
            );
        }
        Ok(())
    }
}
