//! The Messages API inside transcripts and streams: what was said, which tools ran, and how many tokens it took.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;

use crate::judge::limits::Spend;
use crate::text;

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
pub struct Message<'a> {
    pub id: Option<String>,
    pub usage: Option<Usage>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(alias = "tool_use_id")]
    id: Option<String>,
    pub name: Option<String>,
    pub text: Option<Text>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

impl<'a> Message<'a> {
    pub fn blocks(&self) -> Vec<Block<'a>> {
        self.content.and_then(|content| serde_json::from_str(content.get()).ok()).unwrap_or_default()
    }

    /// Whether the message is, or opens with, a text that starts so.
    pub fn starts_with(&self, start: &str) -> bool {
        let whole =
            self.content.is_some_and(|content| content.get().get(1..).is_some_and(|text| text.starts_with(start)));
        whole
            || self.blocks().first().and_then(|block| block.text.as_ref()).is_some_and(|text| text.0.starts_with(start))
    }
}

/// A tool's input, by field.
pub struct Input<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Input<'a> {
    pub fn of(raw: Option<&'a RawValue>) -> Self {
        Self(raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default())
    }

    pub fn text(&self, field: &str) -> Option<String> {
        serde_json::from_str::<Text>(self.0.get(field)?.get()).ok().map(|text| text.0)
    }

    /// The field that says most about the call.
    pub fn gist(&self) -> String {
        let fields = ["command", "file_path", "notebook_path", "pattern", "url", "query", "description"];
        fields.into_iter().find_map(|field| self.text(field)).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Usage {
    #[serde(rename = "input_tokens", alias = "inputTokens")]
    input: Option<u32>,
    #[serde(rename = "output_tokens", alias = "outputTokens")]
    output: Option<u32>,
    #[serde(rename = "cache_creation_input_tokens", alias = "cacheCreationInputTokens")]
    written: Option<u32>,
    #[serde(rename = "cache_read_input_tokens", alias = "cacheReadInputTokens")]
    read: Option<u32>,
}

impl Usage {
    /// The estimate is at $15 a million input tokens and $75 output, with cache writes double and reads a tenth.
    pub fn spend(self) -> Spend {
        let [input, output, written, read] =
            [self.input, self.output, self.written, self.read].map(Option::unwrap_or_default);
        let tokens = u64::from(input) + u64::from(output) + u64::from(written) + u64::from(read) / 10;
        let micro =
            15.0 * f64::from(input) + 75.0 * f64::from(output) + 30.0 * f64::from(written) + 1.5 * f64::from(read);
        Spend { tokens, usd: 0.0, estimated_usd: micro / 1e6 }
    }
}

/// Adds up usage once a message, although one message spans several lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    #[serde(skip)]
    pub estimated_usd: f64,
    pub tokens: u64,
    /// The last few messages, and the tokens counted for each.
    recent: VecDeque<(u64, u64)>,
}

impl Meter {
    pub fn starting_at(tokens: u64) -> Self {
        Self { tokens, ..Self::default() }
    }

    #[allow(clippy::cast_precision_loss, reason = "one message has far fewer than 2^52 tokens")]
    pub fn count(&mut self, message: &Message) {
        let Some(spend) = message.usage.map(Usage::spend).filter(|spend| spend.tokens > 0) else { return };
        let id = message.id.as_ref().map(text::hash);
        let known = self.recent.iter().position(|&(recent, _)| Some(recent) == id);
        let counted = known.and_then(|at| self.recent.remove(at)).map_or(0, |(_, counted)| counted);
        let more = spend.tokens.saturating_sub(counted);
        self.tokens += more;
        self.estimated_usd += spend.estimated_usd * more as f64 / spend.tokens as f64;
        self.recent.extend(id.map(|id| (id, counted + more)));
        self.recent.drain(..self.recent.len().saturating_sub(24));
    }
}

/// The tool calls of an iteration, each as a hash of its tool, input and result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub made: BTreeSet<u64>,
    /// Files that the editing tools named.
    pub edited: BTreeSet<String>,
    /// Calls whose result is still to come, by their id.
    pending: VecDeque<(u64, u64)>,
}

const MOST_CALLS: usize = 500;

impl Calls {
    pub fn add(&mut self, tool: &str, input: Option<&RawValue>, result: Option<&RawValue>) {
        let call = self.call(tool, input);
        self.finish(call, result);
    }

    pub fn observe(&mut self, blocks: &[Block]) {
        for block in blocks {
            let Some(id) = block.id.as_ref().map(text::hash) else { continue };
            if block.kind == "tool_use" && self.pending.len() < MOST_CALLS {
                let call = self.call(block.name.as_deref().unwrap_or_default(), block.input);
                self.pending.push_back((id, call));
            } else if let Some(at) = self.pending.iter().position(|&(pending, _)| pending == id) {
                let (_, call) = self.pending.remove(at).unwrap_or_default();
                self.finish(call, block.content);
            }
        }
    }

    /// Takes the calls so far, those without a result too.
    pub fn close(&mut self) -> Self {
        while let Some((_, call)) = self.pending.pop_front() {
            self.finish(call, None);
        }
        std::mem::take(self)
    }

    pub fn any_new(&self, before: &BTreeSet<u64>) -> bool {
        self.made.len() >= MOST_CALLS || !self.made.is_subset(before)
    }

    fn call(&mut self, tool: &str, input: Option<&RawValue>) -> u64 {
        let input = Input::of(input);
        if ["Write", "Edit", "NotebookEdit"].contains(&tool) && self.edited.len() < 50 {
            self.edited.insert(text::line(&input.gist(), 300));
        }
        let fields = input.0.iter().filter(|(name, _)| *name != "description");
        fields.fold(text::hash(tool), |hash, (name, value)| {
            text::hash(format!("{hash} {name} {}", text::hash(value.get())))
        })
    }

    fn finish(&mut self, call: u64, result: Option<&RawValue>) {
        if self.made.len() < MOST_CALLS {
            self.made.insert(call ^ text::hash(result.map_or("", RawValue::get)));
        }
    }
}

/// `rate_limit_info`, in a stream or a transcript.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Quota {
    status: Option<String>,
    resets_at: Option<i64>,
    error_code: Option<String>,
}

impl Quota {
    pub fn rejected(&self) -> bool {
        self.status.as_deref() == Some("rejected")
    }

    pub fn needs_credits(&self) -> bool {
        self.error_code.as_deref() == Some("credits_required")
    }

    /// When waiting will have helped.
    pub fn resets(&self) -> Option<jiff::Timestamp> {
        self.resets_at
            .filter(|_| self.rejected() && !self.needs_credits())
            .and_then(|at| jiff::Timestamp::from_second(at).ok())
    }
}
