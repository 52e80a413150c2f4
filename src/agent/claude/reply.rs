//! What a hook answers.

use serde::Serialize;

use crate::agent::turn::Response;
use crate::text;

/// The host moves longer strings, other than a block's reason, into a file.
pub const STRING_LIMIT: usize = 10_000;
const BELL: &str = "\x07";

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

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        match response {
            Response::Tell(message) => Self::tell(&message),
            Response::Halt(message) => Self::halt(&message),
            // The host shows what was typed below the message, so nothing is lost.
            Response::Refuse(message) => Self {
                decision: Some("block"),
                reason: Some(shown(&message)),
                ..Self::default()
            },
            Response::Again { message, prompt } => Self {
                decision: Some("block"),
                reason: Some(prompt),
                ..Self::tell(&message)
            },
            Response::Open { message, brief } => Self {
                hook_specific_output: Some(Context {
                    hook_event_name: "UserPromptExpansion",
                    additional_context: brief,
                }),
                ..Self::tell(&message)
            },
            Response::Over {
                message,
                alert,
                halt,
            } => {
                let mut reply = if halt {
                    Self::halt(&message)
                } else {
                    Self::tell(&message)
                };
                reply.terminal_sequence = Some(notification(&alert) + BELL);
                reply
            }
        }
    }
}

impl Reply {
    fn tell(message: &str) -> Self {
        Self {
            system_message: Some(shown(message)),
            ..Self::default()
        }
    }

    fn halt(message: &str) -> Self {
        Self {
            go_on: Some(false),
            stop_reason: Some(shown(message)),
            ..Self::default()
        }
    }
}

/// A desktop notification in the dialect of this terminal.
fn notification(message: &str) -> String {
    let message = text::line(message, 150).replace(';', ",");
    let term = std::env::var("TERM").unwrap_or_default();
    let program = std::env::var("TERM_PROGRAM").unwrap_or_default();
    if term.contains("kitty") {
        format!("\x1b]99;;{message}{BELL}")
    } else if program == "WarpTerminal" || term.contains("rxvt") {
        format!("\x1b]777;notify;ralph;{message}{BELL}")
    } else {
        format!("\x1b]9;{message}{BELL}")
    }
}
