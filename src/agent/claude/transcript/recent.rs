//! What the model said and did lately, from the end of a session's transcript.

use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use crate::agent::AgentEvent;
use crate::agent::claude::message::{ContentBlock, Input, ModelMessage};
use crate::agent::transcript::tail;

#[derive(Deserialize)]
struct RecentLine<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    timestamp: Timestamp,
    #[serde(borrow)]
    message: ModelMessage<'a>,
}

/// Oldest first. A file that cannot be read gives none.
pub fn recent(transcript: &Path) -> Vec<(Timestamp, AgentEvent)> {
    let bytes = tail(transcript).unwrap_or_default();
    let answers = bytes
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<RecentLine>(line).ok())
        .filter(|line| line.kind == "assistant");
    let mut events = Vec::new();
    for answer in answers {
        let shown = answer.message.blocks().into_iter().filter_map(event);
        events.extend(shown.map(|event| (answer.timestamp, event)));
    }
    events
}

fn event(block: ContentBlock) -> Option<AgentEvent> {
    Some(match block.name {
        Some(tool) => AgentEvent::Ran {
            tool,
            gist: Input::of(block.input).gist(),
        },
        None => AgentEvent::Said(block.text?.0),
    })
}
