//! Codex, which speaks the Responses API.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Rig, install_tested};
use crate::support::{Reply, World, bash, tool};

pub struct Codex;

impl Codex {
    /// The headers that tell how much of the five-hour window is used.
    pub fn quota(percent: u32, resets: i64) -> Vec<(&'static str, String)> {
        vec![
            ("x-codex-primary-used-percent", percent.to_string()),
            ("x-codex-primary-window-minutes", "300".into()),
            ("x-codex-primary-reset-at", resets.to_string()),
        ]
    }

    pub fn error(status: u16, code: &str, message: &str) -> Reply {
        Reply::Raw {
            status,
            body: json!({"error": {"type": code, "code": code, "message": message}}),
            headers: Vec::new(),
        }
    }
}

impl Rig for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn program(&self) -> PathBuf {
        install_tested("codex").join(".bin/codex")
    }

    fn configure(&self, world: &mut World, url: &str) {
        // By default its sandbox may write anywhere under /tmp, which would be the whole world.
        let config = format!(
            r#"model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_auto_start = false
sandbox_workspace_write.exclude_slash_tmp = true
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "SCRIPTED_KEY" }}
[projects.{}]
trust_level = "trusted"
"#,
            json!(world.project)
        );
        world.write("../home/.codex/config.toml", &config);
        world.env.insert("SCRIPTED_KEY", "made-up".into());
        // It balks at a home inside the temporary folder.
        let temporary = world.root.join("tmp");
        std::fs::create_dir_all(&temporary).unwrap();
        world.env.insert("TMPDIR", temporary.display().to_string());
    }

    fn read_request(&self, _: &str, body: Value) -> Value {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let mut tools = list(&body["tools"]);
        let mut messages = Vec::new();
        for item in list(&body["input"]) {
            tools.extend(list(&item["tools"]));
            let kind = item["type"].as_str().unwrap_or("message");
            if kind == "message" {
                messages.push(json!({"role": item["role"], "content": item["content"]}));
            } else if kind.ends_with("_call") {
                messages.push(json!({"role": "assistant", "content": []}));
            } else if kind.ends_with("_output") {
                messages.push(json!({"role": "user", "content": item["output"]}));
            }
        }
        if body["client_metadata"].to_string().contains("thread_title") {
            tools.clear();
        }
        json!({"model": body["model"], "messages": messages, "tools": tools})
    }

    fn write_answer(&self, block: Value, _: &Value, id: usize) -> (&'static str, String) {
        let usage = json!({"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100});
        let response = json!({"id": format!("resp_{id}"), "usage": usage});
        let events = [
            json!({"type": "response.created", "response": {"id": response["id"]}}),
            json!({"type": "response.output_item.done", "output_index": 0, "item": item(&block, id)}),
            json!({"type": "response.completed", "response": response}),
        ];
        let mut text = String::new();
        for event in events {
            let kind = event["type"].as_str().unwrap();
            write!(text, "event: {kind}\ndata: {event}\n\n").unwrap();
        }
        ("text/event-stream", text)
    }

    fn shell(&self, command: &str) -> Value {
        let input = json!({"cmd": command, "yield_time_ms": 30_000});
        json!({"type": "tool_use", "name": "exec_command", "input": input})
    }

    fn ways_to_write(&self, file: &Path) -> Vec<Reply> {
        let touch = format!("touch {}", file.display());
        let patch = format!(
            "*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\n",
            file.display()
        );
        let escalated = json!({"cmd": touch, "sandbox_permissions": "require_escalated", "justification": "To write."});
        let script = format!("await tools.exec_command({})", json!({"cmd": touch}));
        vec![
            tool("apply_patch", patch.into()),
            bash(&touch),
            tool("exec_command", escalated),
            tool("exec", script.into()),
        ]
    }

    fn bad_key(&self) -> Reply {
        Self::error(401, "invalid_api_key", "Incorrect API key provided")
    }

    fn no_credit(&self) -> Reply {
        Self::error(429, "insufficient_quota", "You exceeded your current quota")
    }

    fn usage_limit(&self, _: &mut World, resets: i64) -> Reply {
        Reply::Raw {
            status: 429,
            body: json!({"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets}}),
            headers: Self::quota(100, resets),
        }
    }
}

/// A tool whose input is a string is a free-form one, such as `apply_patch`.
fn item(block: &Value, id: usize) -> Value {
    if block["type"] == "text" {
        let content = json!([{"type": "output_text", "text": block["text"]}]);
        return json!({"type": "message", "id": format!("msg_{id}"), "role": "assistant", "content": content});
    }
    let mut call = json!({"call_id": format!("call_{id}"), "name": block["name"]});
    if let Some((namespace, name)) = block["name"].as_str().unwrap().split_once('.') {
        call["namespace"] = namespace.into();
        call["name"] = name.into();
    }
    if block["input"].is_string() {
        call["type"] = "custom_tool_call".into();
        call["input"] = block["input"].clone();
    } else {
        call["type"] = "function_call".into();
        call["arguments"] = block["input"].to_string().into();
    }
    call
}
