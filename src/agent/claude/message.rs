//! The Messages API inside transcripts and streams.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::usage::ClaudeUsage;
use crate::agent::json::raw;

/// A JSON string that may hold half an emoji, as JavaScript writes one that it has cut.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Text;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }
            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into()))
            }
        }
        deserializer.deserialize_bytes(Visitor)
    }
}

#[derive(Deserialize)]
pub struct ModelMessage<'a> {
    pub id: Option<String>,
    pub usage: Option<ClaudeUsage>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct ContentBlock<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(alias = "tool_use_id")]
    pub id: Option<String>,
    pub name: Option<String>,
    pub text: Option<Text>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
}

impl<'a> ModelMessage<'a> {
    pub fn blocks(&self) -> Vec<ContentBlock<'a>> {
        serde_json::from_str(raw(self.content)).unwrap_or_default()
    }

    /// Whether the message is a bare text, with no blocks, that starts so.
    pub fn is_text_starting(&self, start: &str) -> bool {
        let after_quote = raw(self.content).get(1..);
        after_quote.is_some_and(|text| text.starts_with(start))
    }
}

/// A tool's input, by field.
pub struct Input<'a>(pub BTreeMap<String, &'a RawValue>);

impl<'a> Input<'a> {
    pub fn of(input: Option<&'a RawValue>) -> Self {
        Self(serde_json::from_str(raw(input)).unwrap_or_default())
    }

    pub fn text(&self, field: &str) -> Option<String> {
        let value = self.0.get(field)?;
        let Text(text) = serde_json::from_str(value.get()).ok()?;
        Some(text)
    }

    /// The field that says most about the call.
    pub fn gist(&self) -> String {
        let fields = [
            "command",
            "file_path",
            "notebook_path",
            "pattern",
            "url",
            "query",
            "description",
        ];
        fields
            .into_iter()
            .find_map(|field| self.text(field))
            .unwrap_or_default()
    }
}
