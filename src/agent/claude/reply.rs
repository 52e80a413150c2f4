//! What a hook answers.

use serde::Serialize;

use crate::text;

/// The host moves longer strings, other than a block's reason, into a file.
pub const STRING_LIMIT: usize = 10_000;

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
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
    terminal_sequence: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Context>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    hook_event_name: &'static str,
    additional_context: String,
}

fn shown(message: &str) -> String {
    text::plain(&text::head(message, STRING_LIMIT - 10))
}

impl Reply {
    /// Shows the person a message.
    pub fn tell(message: &str) -> Self {
        Self {
            system_message: Some(shown(message)),
            ..Self::default()
        }
    }

    /// Ends the turn, or a slash command before it reaches the model, and shows the person why.
    pub fn halt(message: &str) -> Self {
        Self {
            go_on: Some(false),
            stop_reason: Some(shown(message)),
            ..Self::default()
        }
    }

    /// Refuses a slash command. The host shows what was typed below the message, so nothing is lost.
    pub fn refuse(message: &str) -> Self {
        Self {
            decision: Some("block"),
            reason: Some(shown(message)),
            ..Self::default()
        }
    }

    /// Keeps a turn from stopping, with this prompt.
    pub fn again(self, prompt: String) -> Self {
        Self {
            decision: Some("block"),
            reason: Some(prompt),
            ..self
        }
    }

    /// Adds text for the model to a slash command.
    pub fn brief(self, additional_context: String) -> Self {
        Self {
            hook_specific_output: Some(Context {
                hook_event_name: "UserPromptExpansion",
                additional_context,
            }),
            ..self
        }
    }

    /// Adds a desktop notification in the dialect of this terminal.
    pub fn notify(self, message: &str) -> Self {
        let message = text::line(message, 150).replace(';', ",");
        let term = std::env::var("TERM").unwrap_or_default();
        let sequence = match std::env::var("TERM_PROGRAM").unwrap_or_default().as_str() {
            _ if term.contains("kitty") => format!("\x1b]99;;{message}\x07"),
            program if program == "WarpTerminal" || term.contains("rxvt") => {
                format!("\x1b]777;notify;ralph;{message}\x07")
            }
            _ => format!("\x1b]9;{message}\x07"),
        };
        Self {
            terminal_sequence: Some(sequence + "\x07"),
            ..self
        }
    }
}
