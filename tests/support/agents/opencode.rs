//! `OpenCode`, with a provider that speaks Anthropic's API.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Rig, install_tested};
use crate::support::{Reply, World, bash, fail, tool};

pub struct OpenCode;

impl Rig for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    /// The launcher needs an install script, so this is the platform's own package.
    fn program(&self) -> PathBuf {
        let packages = fs::read_dir(install_tested(self.name())).unwrap();
        packages
            .map(|package| package.unwrap().path())
            .filter(|package| !package.ends_with("opencode-ai"))
            .map(|package| package.join("bin/opencode"))
            .filter(|program| program.exists())
            .min()
            .unwrap()
    }

    fn configure(&self, world: &mut World, url: &str) {
        let limit = json!({"context": 200_000, "output": 8000});
        let provider = json!({
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": format!("{url}/v1"), "apiKey": "made-up"},
            "models": {
                "scripted": {"cost": {"input": 3, "output": 15}, "limit": limit},
                "unpriced": {"limit": limit},
            },
        });
        let config = json!({
            "model": "rig/scripted",
            "enabled_providers": ["rig"],
            "provider": {"rig": provider},
        });
        let path = format!("{}/.config/opencode/opencode.json", world.env["HOME"]);
        world.write(&path, &config.to_string());
        for quiet in [
            "OPENCODE_DISABLE_AUTOUPDATE",
            "OPENCODE_DISABLE_MODELS_FETCH",
            "OPENCODE_DISABLE_LSP_DOWNLOAD",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS",
            "npm_config_offline",
        ] {
            world.env.insert(quiet, "true".into());
        }
    }

    fn shell(&self, command: &str) -> Value {
        let input = json!({"command": command, "description": "scripted"});
        json!({"type": "tool_use", "name": "bash", "input": input})
    }

    fn ways_to_write(&self, file: &Path) -> Vec<Reply> {
        let task = json!({"subagent_type": "general", "description": "Write", "prompt": "Write"});
        vec![
            tool("plan_exit", json!({})),
            tool("task", task),
            tool("write", json!({"filePath": file, "content": "x"})),
            tool(
                "edit",
                json!({"filePath": file, "oldString": "", "newString": "x"}),
            ),
            bash(&format!("touch {}", file.display())),
        ]
    }

    fn bad_key(&self) -> Reply {
        fail(401, "authentication_error", "invalid x-api-key")
    }

    fn no_credit(&self) -> Reply {
        let words = "Your credit balance is too low";
        fail(400, "invalid_request_error", words)
    }

    fn usage_limit(&self, _: &mut World, resets: i64) -> Reply {
        let wait = resets - Timestamp::now().as_second();
        Reply::Error {
            status: 429,
            kind: "rate_limit_error",
            message: "limit",
            headers: vec![("retry-after", wait.to_string())],
        }
    }
}
