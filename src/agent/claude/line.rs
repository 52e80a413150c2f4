//! One line of `--output-format stream-json`. Each kind of line has only some of the fields.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::message::{ModelMessage, Text};
use super::rate_limit::RateLimit;
use super::usage::ClaudeUsage;

#[derive(Deserialize)]
pub struct StreamLine<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub subtype: Option<&'a str>,
    pub session_id: Option<String>,
    pub model: Option<String>,
    #[serde(rename = "permissionMode")]
    pub permission_mode: Option<&'a str>,

    #[serde(borrow)]
    pub message: Option<ModelMessage<'a>>,
    #[serde(borrow)]
    pub tool_use_result: Option<&'a RawValue>,
    /// Set inside a subagent.
    pub parent_tool_use_id: Option<&'a str>,

    /// The kind of an API error.
    pub error: Option<String>,
    /// Which retry of one request this is.
    pub attempt: Option<u32>,
    pub retry_delay_ms: Option<f64>,
    pub usage_limit: Option<UsageLimit>,
    pub rate_limit_info: Option<RateLimit>,

    pub task_id: Option<String>,
    pub task_type: Option<&'a str>,
    pub tool_use_id: Option<&'a str>,
    pub description: Option<Text>,
    pub is_backgrounded: Option<bool>,
    pub patch: Option<TaskPatch>,
    pub status: Option<&'a str>,

    pub is_error: Option<bool>,
    pub result: Option<Text>,
    pub errors: Option<Vec<Text>>,
    pub terminal_reason: Option<&'a str>,
    pub stop_reason: Option<&'a str>,
    pub startup_failure_reason: Option<&'a str>,
    pub api_error_status: Option<u16>,
    pub total_cost_usd: Option<f64>,
    pub usage: Option<ClaudeUsage>,
    #[serde(rename = "modelUsage")]
    pub model_usage: Option<BTreeMap<String, ClaudeUsage>>,
    #[serde(borrow)]
    pub permission_denials: Option<Vec<Denial<'a>>>,
    #[serde(borrow)]
    pub structured_output: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct UsageLimit {
    /// In Unix seconds.
    pub resets_at: Option<i64>,
}

#[derive(Deserialize)]
pub struct TaskPatch {
    pub is_backgrounded: Option<bool>,
}

#[derive(Deserialize)]
pub struct Denial<'a> {
    pub tool_name: String,
    pub tool_use_id: Option<String>,
    /// Set if auto mode could not ask its classifier.
    pub auto_mode_unchecked: Option<IgnoredAny>,
    #[serde(borrow)]
    pub tool_input: Option<&'a RawValue>,
}
