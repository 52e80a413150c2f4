//! What a hook receives.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::message::Text;

pub const SIZE_LIMIT: usize = 64 << 20;

#[derive(Deserialize)]
pub struct Event<'a> {
    pub hook_event_name: String,
    pub session_id: String,
    /// The same for all events of one turn.
    pub prompt_id: Option<String>,
    /// Set inside a subagent.
    pub agent_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    pub last_assistant_message: Option<Text>,
    pub stop_hook_active: Option<bool>,
    pub background_tasks: Option<Vec<BackgroundTask>>,
    #[serde(borrow)]
    pub tool_calls: Option<Vec<ToolCall<'a>>>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    pub command_name: Option<String>,
    pub command_args: Option<Text>,
    pub error: Option<String>,
    pub reason: Option<String>,
}

#[derive(Deserialize)]
pub struct BackgroundTask {
    id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    status: Option<String>,
}

#[derive(Deserialize)]
pub struct ToolCall<'a> {
    pub tool_name: String,
    pub tool_use_id: Option<String>,
    #[serde(borrow)]
    pub tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_response: Option<&'a RawValue>,
}

impl Event<'_> {
    pub fn message(&self) -> &str {
        self.last_assistant_message
            .as_ref()
            .map_or("", |message| &message.0)
    }

    /// Background work that will finish and wake the session. A shell may be a server, which never does.
    pub fn awaited(&self) -> Vec<String> {
        let tasks = self.background_tasks.iter().flatten().filter(|task| {
            matches!(task.kind.as_deref(), Some("subagent" | "workflow"))
                && matches!(task.status.as_deref(), Some("running" | "pending") | None)
        });
        tasks
            .map(|task| task.id.clone().unwrap_or_default())
            .collect()
    }

    /// Whether the person submitted a slash command, which may never reach the model.
    pub fn submits_command(&self) -> bool {
        self.prompt
            .is_some_and(|prompt| prompt.get().starts_with("\"/"))
    }

    /// Whether the message is one paste that opens with `/ralph-loop`. The host takes no pasted block for a command.
    pub fn pastes_command(&self) -> bool {
        let pasted = self
            .prompt
            .filter(|prompt| prompt.get().contains("<pasted_content"));
        let Some(Text(prompt)) = pasted.and_then(|prompt| serde_json::from_str(prompt.get()).ok())
        else {
            return false;
        };
        let inside = prompt
            .trim()
            .strip_prefix("<pasted_content")
            .and_then(|rest| rest.split_once('>'));
        let last_line = prompt.trim().lines().next_back().unwrap_or_default();
        let command = inside.and_then(|(_, inside)| inside.split_whitespace().next());
        matches!(command, Some("/ralph-loop" | "/ralph:ralph-loop"))
            && last_line.starts_with("</pasted_content")
            && last_line.ends_with('>')
    }

    /// Which of this plugin's slash commands was typed.
    pub fn command(&self) -> Option<&str> {
        self.command_name.as_deref()?.strip_prefix("ralph:")
    }
}
