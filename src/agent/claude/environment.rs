//! What Claude Code tells the processes that it starts through their environment.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::sys::table::{self, Process};

/// The variable with which a person turns transcripts off.
pub const SKIP_HISTORY: &str = "CLAUDE_CODE_SKIP_PROMPT_HISTORY";
pub const BLOCK_CAP: &str = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
const DEFAULT_BLOCK_CAP: u32 = 8;
/// How the names of the variables begin that tell a hook of its session and its plugin.
const SESSION_PREFIXES: [&str; 14] = [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_BRIDGE_SESSION_ID",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_PERSONS_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_",
    "CLAUDE_EFFORT",
    "CLAUDE_PID",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
];

/// The Claude Code process that started this one.
pub fn process() -> Option<Process> {
    table::find(number("CLAUDE_PID")?)
}

/// How many blocks in a row, with no tool call between them, the host obeys. Zero is any number.
pub fn block_cap() -> u32 {
    number(BLOCK_CAP).unwrap_or(DEFAULT_BLOCK_CAP)
}

pub fn skips_history() -> bool {
    let value = env::var(SKIP_HISTORY).unwrap_or_default().to_lowercase();
    matches!(value.trim(), "1" | "true" | "yes" | "on")
}

/// The host gives this variable to a hook, and not to the agent's shell.
pub fn in_hook() -> bool {
    env::var_os("CLAUDE_PROJECT_DIR").is_some()
}

/// Takes the session's variables from a command. Those that a person sets, such as a key or a
/// provider, stay.
pub fn forget_session(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if SESSION_PREFIXES.iter().any(|start| text.starts_with(start)) {
            command.env_remove(&name);
        }
    }
}

/// Whether the person's settings, or those of the project in `dir`, turn this plugin on.
pub fn enables(plugin: &str, dir: Option<&Path>) -> bool {
    let own = super::config_folder();
    let mut files = Vec::from_iter(own.map(|folder| folder.join("settings.json")));
    for name in [".claude/settings.json", ".claude/settings.local.json"] {
        files.extend(dir.map(|dir| dir.join(name)));
    }
    let switch = |file: &PathBuf| {
        let settings: Value = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
        let mut plugins = settings["enabledPlugins"].as_object()?.iter();
        let (_, is_on) = plugins.find(|(name, _)| name.split('@').next() == Some(plugin))?;
        is_on.as_bool()
    };
    files.iter().rev().find_map(switch).unwrap_or(false)
}

fn number(variable: &str) -> Option<u32> {
    env::var(variable).ok()?.parse().ok()
}
