//! What a hook receives from Codex, and its translation into a neutral event.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::reply::REASON_LIMIT;
use crate::agent::calls::{Calls, ToolCall};
use crate::agent::in_agent_shell;
use crate::agent::json::raw;
use crate::agent::turn::{
    Batch, CommandName, EventOrigin, Host, SessionEvent, SlashCommand, Stop, TurnEvent, TurnKind,
};
use crate::choice::AgentName;
use crate::sys::table::{self, Process};

const PATCH_HEADINGS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];

#[derive(Deserialize)]
pub struct CodexEvent<'a> {
    pub hook_event_name: String,
    pub session_id: String,
    turn_id: Option<String>,
    /// Set inside a subagent.
    agent_id: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    prompt: Option<String>,
    last_assistant_message: Option<String>,
    stop_hook_active: Option<bool>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

impl<'a> CodexEvent<'a> {
    pub fn parse(input: &'a [u8]) -> serde_json::Result<Self> {
        let mut event: Self = serde_json::from_slice(input)?;
        // Codex escapes what a Stop hook tells the model, which may copy the tags as it saw them.
        if let Some(message) = &mut event.last_assistant_message
            && message.contains("&lt;/")
        {
            *message = unescape(message);
        }
        Ok(event)
    }

    /// None if the event is of no concern to ralph.
    pub fn translate(&self) -> Option<SessionEvent<'_>> {
        let kind = match self.hook_event_name.as_str() {
            "UserPromptSubmit" => match self.command() {
                Some(command) => return Some(SessionEvent::Command(command)),
                None => TurnKind::Submit,
            },
            "PreToolUse" => TurnKind::Call,
            "PostToolUse" => TurnKind::Batch(self),
            "Stop" => TurnKind::Stop(Stop {
                blocked_before: self.stop_hook_active != Some(false),
                background: Vec::new(),
            }),
            "Interrupt" => TurnKind::Interrupt,
            "SessionEnd" => TurnKind::End { cleared: false },
            _ => return None,
        };
        Some(SessionEvent::Turn(TurnEvent {
            origin: self.origin(),
            kind,
            in_subagent: self.agent_id.is_some(),
            message: self.last_assistant_message.as_deref().unwrap_or_default(),
        }))
    }

    fn origin(&self) -> EventOrigin<'_> {
        EventOrigin {
            session: &self.session_id,
            turn: self.turn_id.as_deref(),
            cwd: self.cwd.as_deref(),
            transcript: self.transcript_path.as_deref(),
            host: Host {
                name: AgentName::Codex,
                process,
                block_cap: 0,
                block_cap_switch: "",
                keeps_transcript: self.transcript_path.is_some(),
                transcript_switch: "--ephemeral",
                brief_limit: REASON_LIMIT,
                prompt_limit: REASON_LIMIT,
                halts_mid_turn: false,
                commands_join_turn: true,
            },
        }
    }

    fn command(&self) -> Option<SlashCommand<'_>> {
        let prompt = self.prompt.as_deref()?.trim_start().strip_prefix('$')?;
        let (word, typed) = prompt
            .split_once(char::is_whitespace)
            .unwrap_or((prompt, ""));
        // A Codex that has loaded the plugin for Claude Code offers the names with its prefix.
        let word = word.strip_prefix("ralph:").unwrap_or(word);
        Some(SlashCommand {
            origin: self.origin(),
            name: CommandName::of(word)?,
            typed,
            by_agent: self.agent_id.is_some() || in_agent_shell(),
        })
    }

    fn patched_files(&self) -> Vec<String> {
        #[derive(Deserialize)]
        struct Patch {
            command: String,
        }
        if self.tool_name.as_deref() != Some("apply_patch") {
            return Vec::new();
        }
        let Ok(Patch { command }) = serde_json::from_str(raw(self.tool_input)) else {
            return Vec::new();
        };
        let file = |line: &str| {
            let mut headings = PATCH_HEADINGS.iter();
            headings.find_map(|heading| line.strip_prefix(heading).map(String::from))
        };
        command.lines().filter_map(file).collect()
    }
}

impl Batch for CodexEvent<'_> {
    fn add_to(&self, calls: &mut Calls) {
        let call = |edits| ToolCall {
            tool: self.tool_name.as_deref().unwrap_or_default(),
            arguments: vec![("input", raw(self.tool_input))],
            edits,
        };
        let files = self.patched_files();
        if files.is_empty() {
            calls.add(&call(None), raw(self.tool_response));
        }
        // The result of a patch tells nothing that the patch does not.
        for file in files {
            calls.add(&call(Some(file)), "");
        }
    }

    fn ids(&self) -> Vec<&str> {
        self.tool_use_id.as_deref().into_iter().collect()
    }
}

fn unescape(text: &str) -> String {
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

/// The hook's parent, since its command starts with `exec`. Windows has only a passing shell there.
fn process() -> Option<Process> {
    if cfg!(windows) {
        return None;
    }
    let own = std::process::id();
    let (_, parent) = table::parents().into_iter().find(|&(pid, _)| pid == own)?;
    table::find(parent)
}
