//! Copilot CLI, offline, with a provider that speaks Anthropic's API.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{OpenCode, Rig, install_tested};
use crate::support::{Reply, World, bash, fail, tool};

pub struct Copilot;

impl Rig for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn program(&self) -> PathBuf {
        install_tested(self.name()).join(".bin/copilot")
    }

    fn configure(&self, world: &mut World, url: &str) {
        // It unpacks 235 MB there, so all tests share the folder.
        let unpacked = install_tested(self.name()).with_file_name("unpacked");
        world.env.extend([
            ("COPILOT_PKG_CACHE_HOME", unpacked.display().to_string()),
            ("COPILOT_PROVIDER_TYPE", "anthropic".into()),
            ("COPILOT_PROVIDER_BASE_URL", url.into()),
            ("COPILOT_PROVIDER_API_KEY", "made-up".into()),
            ("COPILOT_OFFLINE", "true".into()),
            ("COPILOT_MODEL", "claude-sonnet-4.6".into()),
        ]);
    }

    fn shell(&self, command: &str) -> Value {
        let input = json!({"command": command, "description": "scripted"});
        json!({"type": "tool_use", "name": "bash", "input": input})
    }

    fn ways_to_write(&self, file: &Path) -> Vec<Reply> {
        let task = json!({"agent_type": "general-purpose", "name": "w", "description": "w", "prompt": "w"});
        vec![
            tool("task", task),
            tool("create", json!({"path": file, "file_text": "x"})),
            bash(&format!("echo x > {}", file.display())),
        ]
    }

    fn bad_key(&self) -> Reply {
        fail(401, "authentication_error", "invalid x-api-key")
    }

    fn no_credit(&self) -> Reply {
        fail(402, "billing_error", "Payment required")
    }

    fn usage_limit(&self, world: &mut World, resets: i64) -> Reply {
        OpenCode.usage_limit(world, resets)
    }

    fn goes_on_at(&self, _resets: i64) -> i64 {
        Timestamp::now().as_second() + 600
    }
}
