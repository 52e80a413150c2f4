//! Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Rig;
use crate::support::{CLAUDE, Reply, World, bash, fail, tool, usage_limit};

pub struct Claude;

impl Rig for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn program(&self) -> PathBuf {
        CLAUDE.clone()
    }

    fn configure(&self, world: &mut World, url: &str) {
        world.configure_host(url);
    }

    fn shell(&self, command: &str) -> Value {
        json!({"type": "tool_use", "name": "Bash", "input": {"command": command}})
    }

    fn ways_to_write(&self, file: &Path) -> Vec<Reply> {
        vec![
            tool("Write", json!({"file_path": file, "content": "x"})),
            bash(&format!("touch {}", file.display())),
        ]
    }

    fn approval(&self) -> Reply {
        tool("StructuredOutput", json!({"approve": true, "findings": []}))
    }

    fn bad_key(&self) -> Reply {
        fail(401, "authentication_error", "invalid x-api-key")
    }

    fn no_credit(&self) -> Reply {
        fail(
            400,
            "invalid_request_error",
            "Your credit balance is too low",
        )
    }

    fn usage_limit(&self, world: &mut World, resets: i64) -> Reply {
        world.subscribe();
        usage_limit(resets)
    }
}
