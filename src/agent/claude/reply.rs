//! What a hook answers Claude Code.

use serde::Serialize;

use crate::agent::hook_output::HookOutput;
use crate::agent::turn::Response;
use crate::text;

/// The host moves longer strings, other than a block's reason, into a file.
pub const STRING_LIMIT: usize = 10_000;
const BELL: &str = "\x07";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClaudeReply {
    #[serde(flatten)]
    output: HookOutput,
    #[serde(skip_serializing_if = "Option::is_none")]
    terminal_sequence: Option<String>,
}

impl From<Response> for ClaudeReply {
    fn from(response: Response) -> Self {
        let terminal_sequence = match &response {
            Response::Over { alert, .. } => Some(notification(alert) + BELL),
            _ => None,
        };
        let output = match response {
            Response::Over { message, halt, .. } if halt => HookOutput::halt(shown(&message)),
            Response::Tell(message) | Response::Over { message, .. } => {
                HookOutput::tell(shown(&message))
            }
            Response::Halt(message) => HookOutput::halt(shown(&message)),
            // The host shows what was typed below the message, so nothing is lost.
            Response::Refuse(message) => HookOutput::block(shown(&message)),
            Response::Again { message, prompt } => HookOutput::again(shown(&message), prompt),
            Response::Open { message, brief } => {
                HookOutput::open(shown(&message), brief, "UserPromptExpansion")
            }
        };
        Self {
            output,
            terminal_sequence,
        }
    }
}

fn shown(message: &str) -> String {
    text::plain(&text::head(message, STRING_LIMIT - 10))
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
