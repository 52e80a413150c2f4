//! What a hook answers Codex. One field that Codex does not know would void the whole answer.

use serde::Serialize;

use crate::agent::hook_output::HookOutput;
use crate::agent::turn::Response;
use crate::choice::AgentName;
use crate::{hint, text};

/// Codex cuts the middle out of a reason of more than 10,000 bytes. This leaves room for
/// [`ESCAPED`].
pub const REASON_LIMIT: usize = 9_500;
const MESSAGE_LIMIT: usize = 10_000;
const ESCAPED: &str = include_str!("../../prompts/escaped.txt");
const END_YOUR_TURN: &str = include_str!("../../prompts/end_your_turn.txt");

#[derive(Serialize)]
#[serde(transparent)]
pub struct CodexReply(HookOutput);

impl From<Response> for CodexReply {
    fn from(response: Response) -> Self {
        Self(match response {
            Response::Over { halt: true, .. } => HookOutput::block(END_YOUR_TURN.trim_end().into()),
            Response::Tell(message) | Response::Over { message, .. } => {
                HookOutput::tell(shown(&message))
            }
            Response::Halt(message) => HookOutput::halt(shown(&message)),
            Response::Refuse(message) => HookOutput::block(shown(&message)),
            Response::Again { message, prompt } => {
                HookOutput::again(shown(&message), with_note_on_escapes(prompt))
            }
            Response::Open { message, brief } => {
                HookOutput::open(shown(&message), brief, "UserPromptSubmit")
            }
        })
    }
}

fn with_note_on_escapes(prompt: String) -> String {
    if prompt.contains(['<', '>', '&']) {
        return format!("{prompt}\n{}", ESCAPED.trim_end());
    }
    prompt
}

fn shown(message: &str) -> String {
    let message = text::head(message, MESSAGE_LIMIT);
    text::plain(&hint::typed_in(AgentName::Codex, &message))
}
