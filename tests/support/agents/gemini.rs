//! Gemini CLI, which speaks Google's `generateContent` API.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Rig, install_tested};
use crate::support::{Reply, World, bash, tool};

pub struct Gemini;

impl Rig for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn program(&self) -> PathBuf {
        install_tested("gemini").join(".bin/gemini")
    }

    /// The user has allowed the editors by a setting, and by a rule every tool in the mode in
    /// which a reviewer runs.
    fn configure(&self, world: &mut World, url: &str) {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
            // The default would first ask a model which model to use.
            "model": {"name": "gemini-2.5-pro"},
            "tools": {"allowed": ["write_file", "replace"]},
        });
        world.write("../home/.gemini/settings.json", &settings.to_string());
        world.write(
            "../home/.gemini/policies/own.toml",
            "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\nmodes = ['default']\n",
        );
        world.env.extend([
            ("GOOGLE_GEMINI_BASE_URL", url.into()),
            ("GEMINI_API_KEY", "made-up".into()),
            // It leaves a report there after each error.
            ("TMPDIR", world.root.to_str().unwrap().into()),
        ]);
    }

    fn read_request(&self, path: &str, body: Value) -> Value {
        let model = path.rsplit('/').next().unwrap().split(':').next();
        let messages: Vec<_> = items(&body["contents"]).map(message).collect();
        let tools: Vec<_> = items(&body["tools"])
            .flat_map(|group| items(&group["functionDeclarations"]))
            .collect();
        json!({
            "model": model,
            "messages": messages,
            "tools": tools,
            "stream": path.contains("alt=sse"),
            "wants_json": body["generationConfig"]["responseJsonSchema"].is_object(),
        })
    }

    fn write_answer(&self, block: Value, request: &Value, _: usize) -> (&'static str, String) {
        // Its own chores retry for minutes unless they get JSON.
        let part = if request["wants_json"] == true {
            json!({"text": "{}"})
        } else if block["type"] == "text" {
            json!({"text": block["text"]})
        } else {
            json!({"functionCall": {"name": block["name"], "args": block["input"]}})
        };
        let answer = json!({
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": 1000,
                "candidatesTokenCount": 100,
                "totalTokenCount": 1100,
            },
        });
        if request["stream"] == true {
            return ("text/event-stream", format!("data: {answer}\n\n"));
        }
        ("application/json", answer.to_string())
    }

    fn shell(&self, command: &str) -> Value {
        json!({"type": "tool_use", "name": "run_shell_command", "input": {"command": command}})
    }

    fn ways_to_write(&self, file: &Path) -> Vec<Reply> {
        let edit =
            json!({"file_path": file, "instruction": "x", "old_string": "", "new_string": "x"});
        let errand = json!({"agent_name": "generalist", "prompt": "Write it."});
        vec![
            tool("enter_plan_mode", json!({"reason": "To plan."})),
            tool("exit_plan_mode", json!({"plan_filename": "plan.md"})),
            tool("invoke_agent", errand),
            tool("write_file", json!({"file_path": file, "content": "x"})),
            tool("replace", edit),
            bash(&format!("touch {}", file.display())),
        ]
    }

    fn bad_key(&self) -> Reply {
        let message = "API key not valid. Please pass a valid API key.";
        error(400, message, &[])
    }

    fn no_credit(&self) -> Reply {
        error(429, "Your prepayment credits are depleted.", &[])
    }

    fn usage_limit(&self, _: &mut World, resets: i64) -> Reply {
        let seconds = resets - Timestamp::now().as_second();
        let message = format!(
            "You have exhausted your capacity on this model. Your quota will reset after {seconds}s."
        );
        let detail = json!({
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": "QUOTA_EXHAUSTED",
            "domain": "cloudcode-pa.googleapis.com",
        });
        error(429, &message, &[detail])
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn message(content: &Value) -> Value {
    let role = if content["role"] == "model" {
        "assistant"
    } else {
        "user"
    };
    let text = |part: &Value| match part.get("functionResponse") {
        Some(result) => result["response"].to_string().into(),
        None => part["text"].clone(),
    };
    let texts: Vec<Value> = items(&content["parts"]).map(text).collect();
    json!({"role": role, "content": texts})
}

fn error(status: u16, message: &str, details: &[Value]) -> Reply {
    Reply::Raw {
        status,
        body: json!({"error": {"code": status, "message": message, "details": details}}),
        headers: Vec::new(),
    }
}
