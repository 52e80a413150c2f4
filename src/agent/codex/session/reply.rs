//! What a hook answers Codex. One field that Codex does not know would void the whole answer.

use serde::Serialize;

use crate::agent::turn::Response;
use crate::choice::AgentName;
use crate::{hint, text};

/// Codex cuts the middle out of a reason of more than 10,000 bytes. This leaves room for [`ESCAPED`].
pub const REASON_LIMIT: usize = 9_500;
const MESSAGE_LIMIT: usize = 10_000;
const ESCAPED: &str = "[ralph] Codex has escaped the angle brackets and ampersands in this message. \
    Write them plainly in tags, commands and code.";
const END_YOUR_TURN: &str = "[ralph] The loop is over. Call no more tools, and end your turn now.";

#[derive(Default, Serialize)]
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
    hook_specific_output: Option<Context>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    hook_event_name: &'static str,
    additional_context: String,
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        match response {
            Response::Over { halt: true, .. } => Self::block(END_YOUR_TURN.into()),
            Response::Tell(message) | Response::Over { message, .. } => Self::tell(&message),
            Response::Halt(message) => Self {
                go_on: Some(false),
                stop_reason: Some(shown(&message)),
                ..Self::default()
            },
            Response::Refuse(message) => Self::block(shown(&message)),
            Response::Again {
                message,
                mut prompt,
            } => {
                if prompt.contains(['<', '>', '&']) {
                    prompt = format!("{prompt}\n{ESCAPED}");
                }
                Self {
                    system_message: Some(shown(&message)),
                    ..Self::block(prompt)
                }
            }
            Response::Open { message, brief } => Self {
                hook_specific_output: Some(Context {
                    hook_event_name: "UserPromptSubmit",
                    additional_context: brief,
                }),
                ..Self::tell(&message)
            },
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

    fn block(reason: String) -> Self {
        Self {
            decision: Some("block"),
            reason: Some(reason),
            ..Self::default()
        }
    }
}

fn shown(message: &str) -> String {
    let message = text::head(message, MESSAGE_LIMIT);
    text::plain(&hint::typed_in(AgentName::Codex, &message))
}
