//! What an agent has said and done, for a stream that gives each tool's input as a JSON object.

use serde_json::Value;

use super::allowance::Allowance;
use super::answer::{MESSAGE_LIMIT, SAID_LIMIT, note_denial};
use super::calls::ToolCall;
use super::{AgentEvent, Answer, Calls, remedy};
use crate::text;

const LONGEST_GIST: usize = 200;
/// The arguments that say best what a call is about, in that order.
const TELLING: [&str; 5] = ["command", "pattern", "filePath", "path", "url"];
/// A change in these does not make a new attempt.
const INCIDENTAL: [&str; 4] = ["description", "shellId", "timeout", "initial_wait"];
const EDITORS: [&str; 3] = ["write", "create", "edit"];
const SHELL: &str = "bash";

#[derive(Clone, Debug)]
pub struct ToolUse {
    tool: String,
    gist: String,
}

#[derive(Default)]
pub struct ToolActivity {
    /// None where no `--allow` would undo a denial.
    allowance: Option<Allowance>,
    last_words: String,
    calls: Calls,
    denied: Vec<String>,
    denied_calls: Vec<String>,
}

impl ToolActivity {
    pub fn new(allowance: Option<Allowance>) -> Self {
        Self {
            allowance,
            ..Self::default()
        }
    }

    pub fn said(&mut self, words: &str) -> Option<AgentEvent> {
        if words.trim().is_empty() {
            return None;
        }
        self.last_words = text::tail(words, SAID_LIMIT).into();
        Some(AgentEvent::Said(text::head(words, SAID_LIMIT).into()))
    }

    pub fn began(&mut self, id: &str, tool: &str, input: &Value) -> ToolUse {
        let telling = TELLING.iter().find_map(|name| input[name].as_str());
        let gist = text::head(telling.unwrap_or_default(), SAID_LIMIT).into_owned();
        let values: Vec<_> = match input.as_object() {
            Some(fields) => fields
                .iter()
                .filter(|(name, _)| !INCIDENTAL.contains(&name.as_str()))
                .map(|(name, value)| (name.as_str(), value.to_string()))
                .collect(),
            None => vec![("input", input.to_string())],
        };
        let arguments = values.iter().map(|(name, value)| (*name, value.as_str()));
        let call = ToolCall {
            tool,
            arguments: arguments.collect(),
            edits: EDITORS.contains(&tool).then(|| gist.clone()),
        };
        self.calls.begin(id, &call);
        let tool = text::line(tool, LONGEST_GIST);
        ToolUse { tool, gist }
    }

    pub fn ended(&mut self, id: &str, result: &str) {
        self.calls.end(id, result);
    }

    /// `readers` are the commands that the agent runs with no pattern.
    pub fn denied(&mut self, used: &ToolUse, readers: &[&str]) {
        let ToolUse { tool, gist } = used;
        if tool != SHELL {
            let call = format!("{tool} {gist}");
            note_denial(&mut self.denied_calls, text::line(&call, LONGEST_GIST));
            return;
        }
        note_denial(&mut self.denied_calls, text::line(gist, LONGEST_GIST));
        let Some(allowance) = &self.allowance else {
            return;
        };
        let lacking = allowance.lacks(gist, |words| is_among(words, readers));
        remedy::count(&mut self.denied, remedy::allowing(&lacking));
    }

    /// The answer, as far as words and calls make it.
    pub fn close(mut self, message: &str) -> Answer {
        Answer {
            message: text::tail(message, MESSAGE_LIMIT).into(),
            last_words: self.last_words,
            calls: self.calls.close(),
            denied: self.denied,
            denied_calls: self.denied_calls,
            ..Answer::default()
        }
    }
}

impl ToolUse {
    pub fn event(&self) -> AgentEvent {
        AgentEvent::Ran {
            tool: self.tool.clone(),
            gist: text::line(&self.gist, LONGEST_GIST),
        }
    }
}

/// Whether the command is one of these, with any further arguments.
fn is_among(words: &[&str], commands: &[&str]) -> bool {
    commands.iter().any(|command| {
        let named: Vec<_> = command.split(' ').collect();
        words.starts_with(&named)
    })
}
