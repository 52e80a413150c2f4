//! Claude Code's uses of tools, as neutral calls.

use serde_json::value::RawValue;

use super::message::{ContentBlock, Input};
use crate::agent::calls::{Calls, ToolCall};
use crate::agent::json::raw;

const EDITORS: [&str; 3] = ["Write", "Edit", "NotebookEdit"];
/// The tools with which an agent looks at what its background work gave, or tidies it away.
const LOOKERS: [&str; 6] = [
    "Read",
    "Grep",
    "Glob",
    "ToolSearch",
    "TaskOutput",
    "TaskStop",
];

/// Whether the tool leaves the work as it is.
pub fn only_looks(tool: &str) -> bool {
    LOOKERS.contains(&tool)
}

/// Notes a call that a hook reports together with its result.
pub fn add(calls: &mut Calls, tool: &str, input: Option<&RawValue>, result: Option<&RawValue>) {
    let input = Input::of(input);
    calls.add(&call(tool, &input), raw(result));
}

/// Notes the calls and the results in one message.
pub fn observe(calls: &mut Calls, blocks: &[ContentBlock]) {
    for block in blocks {
        let Some(id) = &block.id else {
            continue;
        };
        if block.kind == "tool_use" {
            let tool = block.name.as_deref().unwrap_or_default();
            calls.begin(id, &call(tool, &Input::of(block.input)));
        } else {
            calls.end(id, raw(block.content));
        }
    }
}

fn call<'a>(tool: &'a str, input: &'a Input) -> ToolCall<'a> {
    // A new description does not make a new attempt.
    let arguments = input
        .0
        .iter()
        .filter(|(name, _)| *name != "description")
        .map(|(name, value)| (name.as_str(), value.get()))
        .collect();
    ToolCall {
        tool,
        arguments,
        edits: EDITORS.contains(&tool).then(|| input.gist()),
    }
}
