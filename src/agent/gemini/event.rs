//! The lines of `gemini --output-format stream-json`.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::agent::tokens::Tokens;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum GeminiEvent {
    Init {
        session_id: String,
        timestamp: Timestamp,
        model: Option<String>,
    },
    /// A piece of one.
    Message {
        role: String,
        content: String,
    },
    ToolUse(GeminiToolUse),
    ToolResult {
        tool_id: String,
        output: Option<String>,
        error: Option<Fault>,
    },
    Error {
        severity: String,
        message: String,
    },
    Result {
        status: String,
        error: Option<Fault>,
        stats: Option<GeminiUsage>,
    },
}

#[derive(Deserialize)]
pub struct GeminiToolUse {
    #[serde(rename = "tool_id")]
    pub id: String,
    #[serde(rename = "tool_name")]
    pub name: String,
    #[serde(default)]
    pub parameters: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fault {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct GeminiUsage {
    /// With the model's thoughts, which its count of output leaves out.
    #[serde(rename = "total_tokens")]
    pub total: u64,
    /// With those that were cached.
    #[serde(rename = "input_tokens")]
    pub input: u64,
    pub cached: u64,
}

impl GeminiToolUse {
    /// What it is used on.
    pub fn gist(&self) -> &str {
        let names = ["command", "file_path", "pattern", "dir_path", "query"];
        let value = |name: &&str| self.parameters.get(*name)?.as_str();
        names.iter().find_map(value).unwrap_or_default()
    }
}

impl GeminiUsage {
    pub fn tokens(self) -> Tokens {
        Tokens {
            input: self.input.saturating_sub(self.cached),
            output: self.total.saturating_sub(self.input),
            cache_written: 0,
            cache_read: self.cached,
        }
    }
}
