//! The fields of a hook's answer that Claude Code and Codex both know.
//!
//! One field that Codex does not know voids its whole answer, so a field of one host belongs in
//! `ClaudeReply` or `CodexReply`.

use serde::Serialize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookOutput {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(rename = "continue", skip_serializing_if = "Option::is_none")]
    go_on: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Context>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    hook_event_name: &'static str,
    additional_context: String,
}

impl HookOutput {
    /// Shows the person a message, and changes nothing.
    pub fn tell(message: String) -> Self {
        Self {
            system_message: Some(message),
            ..Self::default()
        }
    }

    /// Ends the turn, and shows the person why.
    pub fn halt(message: String) -> Self {
        Self {
            go_on: Some(false),
            stop_reason: Some(message),
            ..Self::default()
        }
    }

    /// Keeps what the event announces from happening.
    pub fn block(reason: String) -> Self {
        Self {
            decision: Some("block"),
            reason: Some(reason),
            ..Self::default()
        }
    }

    /// Blocks a stop. The prompt is for the model, and the message for the person.
    pub fn again(message: String, prompt: String) -> Self {
        Self {
            system_message: Some(message),
            ..Self::block(prompt)
        }
    }

    /// Lets what was typed through, with a brief for the model. `event` is the one that brought it.
    pub fn open(message: String, brief: String, event: &'static str) -> Self {
        Self {
            hook_specific_output: Some(Context {
                hook_event_name: event,
                additional_context: brief,
            }),
            ..Self::tell(message)
        }
    }
}
