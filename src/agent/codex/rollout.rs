//! Follows the file in which Codex records a thread. It has what the stream lacks: the tokens so
//! far, the quota, and the kind of an error.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::usage::{CodexUsage, RateLimits};
use crate::agent::calls::{Calls, ToolCall};
use crate::agent::json::string;
use crate::agent::lines::LineSplitter;
use crate::judge::quota::Quota;
use crate::text;

/// What has been read of one file. It can be stored, and go on in another process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rollout {
    /// Where the first line that is still to be read begins.
    position: u64,
    /// Of the whole thread, with its earlier turns.
    pub usage: CodexUsage,
    pub quota: Quota,
    pub model: Option<String>,
    /// The ids of the threads that it has started or spoken to.
    pub subagents: BTreeSet<String>,
    /// What ended the last turn, unless another has begun.
    pub error: Option<RolloutError>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RolloutError {
    /// Such as `usage_limit_exceeded`, which also stands for an account without credit.
    pub kind: String,
    pub message: String,
}

impl Rollout {
    /// Takes the whole lines that were added since the last time, and notes their tool calls.
    /// Each record is also shown to `look`.
    pub fn read(
        &mut self,
        path: &Path,
        calls: &mut Calls,
        mut look: impl FnMut(&Value),
    ) -> io::Result<()> {
        let mut file = BufReader::new(File::open(path)?);
        let mut offset = file.seek(SeekFrom::Start(self.position))?;
        let mut lines = LineSplitter::default();
        loop {
            let bytes = file.fill_buf()?;
            if bytes.is_empty() {
                return Ok(());
            }
            for record in lines.push_json(bytes) {
                self.take(&record, calls);
                look(&record);
            }
            if let Some(last) = bytes.iter().rposition(|&byte| byte == b'\n') {
                self.position = offset + last as u64 + 1;
            }
            let length = bytes.len();
            offset += length as u64;
            file.consume(length);
        }
    }

    fn take(&mut self, record: &Value, calls: &mut Calls) {
        let payload = &record["payload"];
        match (string(&record["type"]), string(&payload["type"])) {
            // This comes with the model's answer, and `token_count` only once its tools have run.
            ("token_usage_record", _) => self.count(&payload["thread_token_usage"]),
            ("event_msg", "token_count") => {
                self.count(&payload["info"]["total_token_usage"]);
                if let Ok(limits) = RateLimits::deserialize(&payload["rate_limits"]) {
                    limits.update(&mut self.quota);
                }
            }
            ("turn_context", _) => self.model = payload["model"].as_str().map(Into::into),
            ("event_msg", "task_started") => self.error = None,
            ("event_msg", "task_complete") => self.error = RolloutError::of(&payload["error"]),
            ("event_msg", "item_completed") => {
                self.note_subagents(&payload["item"]);
                note_call(&payload["item"], calls);
            }
            _ => {}
        }
    }

    fn note_subagents(&mut self, item: &Value) {
        let receivers = item["receiver_thread_ids"].as_array().into_iter().flatten();
        let ids = receivers.chain([&item["agent_thread_id"]]);
        self.subagents
            .extend(ids.filter_map(Value::as_str).map(String::from));
    }

    fn count(&mut self, total: &Value) {
        if let Ok(total) = CodexUsage::deserialize(total) {
            self.usage = self.usage.later(total);
        }
    }
}

impl RolloutError {
    fn of(error: &Value) -> Option<Self> {
        let kind = match &error["codex_error_info"] {
            // A kind with details is an object of one field.
            Value::Object(fields) => fields.keys().next().map_or("", String::as_str),
            kind => string(kind),
        };
        Some(Self {
            kind: kind.into(),
            message: text::line(error["message"].as_str()?, 400),
        })
    }
}

/// Items are used and not the model's own calls, whose results have ids and timings in their text.
fn note_call(item: &Value, calls: &mut Calls) {
    let tool = string(&item["type"]);
    let (inputs, result): (&[&str], _) = match tool {
        "CommandExecution" => (&["command"], "aggregated_output"),
        "FileChange" => (&["changes"], "status"),
        "McpToolCall" => (&["server", "tool", "arguments"], "result"),
        "WebSearch" => (&["query", "action"], "status"),
        "ImageView" => (&["path"], "status"),
        _ => return,
    };
    let values: Vec<_> = inputs.iter().map(|name| item[name].to_string()).collect();
    let values = values.iter().map(String::as_str);
    let mut call = ToolCall {
        tool,
        arguments: inputs.iter().copied().zip(values).collect(),
        edits: None,
    };
    let result = format!("{} {}", item["exit_code"], item[result]);
    let Some(changes) = item["changes"].as_object() else {
        return calls.add(&call, &result);
    };
    for file in changes.keys() {
        call.edits = Some(file.clone());
        calls.add(&call, &result);
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const COUNT: &str = r#"{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":1000,"cached_input_tokens":500,"output_tokens":100}},"rate_limits":{"primary":{"used_percent":99.6,"window_minutes":300,"resets_at":900},"secondary":{"used_percent":10.0,"window_minutes":10080,"resets_at":9000}}}}"#;
    const NO_LIMITS: &str = r#"{"type":"event_msg","payload":{"type":"token_count","info":null,"rate_limits":{"primary":null}}}"#;

    fn after(lines: &[&str]) -> (Rollout, Calls) {
        let mut rollout = Rollout::default();
        let mut calls = Calls::default();
        for line in lines {
            rollout.take(&line.parse().unwrap(), &mut calls);
        }
        (rollout, calls)
    }

    #[test]
    fn a_report_without_figures_changes_nothing() {
        let (rollout, _) = after(&[COUNT, NO_LIMITS]);
        assert_eq!(rollout.usage.spend().tokens, 650);
        let windows = rollout.quota.windows.iter();
        let shown: Vec<_> = windows.map(ToString::to_string).collect();
        assert_eq!(shown, ["99% of 5h", "10% of 7d"]);
    }

    #[test]
    fn half_a_line_is_read_later_by_another_process() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut rollout = Rollout::default();
        for length in [50, COUNT.len() + 1] {
            let text = format!("{NO_LIMITS}\n{}", &format!("{COUNT}\n")[..length]);
            fs::write(&file, text).unwrap();
            rollout
                .read(file.path(), &mut Calls::default(), |_| {})
                .unwrap();
            rollout = serde_json::from_str(&serde_json::to_string(&rollout).unwrap()).unwrap();
        }
        assert_eq!(rollout.usage.spend().tokens, 650);
        assert_eq!(rollout.position, fs::metadata(&file).unwrap().len());
    }

    #[test]
    fn a_call_is_new_by_its_output_and_not_by_its_id_or_time() {
        let ran = |id: u32, output: &str| {
            format!(
                r#"{{"type":"event_msg","payload":{{"type":"item_completed","item":{{"type":"CommandExecution","id":"{id}","duration":{id},"command":["ls"],"aggregated_output":"{output}"}}}}}}"#
            )
        };
        let (_, calls) = after(&[&ran(1, "a"), &ran(2, "a"), &ran(3, "b")]);
        assert_eq!(calls.made.len(), 2);
    }

    #[test]
    fn an_error_lasts_until_the_next_turn() {
        let failed = r#"{"type":"event_msg","payload":{"type":"task_complete","error":{"message":"no","codex_error_info":{"http_connection_failed":{}}}}}"#;
        let started = r#"{"type":"event_msg","payload":{"type":"task_started"}}"#;
        let error = after(&[failed]).0.error.unwrap();
        assert_eq!(error.kind, "http_connection_failed");
        assert_eq!(after(&[failed, started]).0.error, None);
    }
}
