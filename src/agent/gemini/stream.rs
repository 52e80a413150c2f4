//! Follows the output of one Gemini CLI process.

use std::collections::VecDeque;
use std::mem;
use std::path::PathBuf;

use jiff::Timestamp;

use super::event::{Fault, GeminiEvent, GeminiToolUse};
use super::policy::{Policy, SHELL};
use super::session::Session;
use super::{PROFILE, failure};
use crate::agent::answer::{MESSAGE_LIMIT, SAID_LIMIT, note_denial};
use crate::agent::calls::ToolCall;
use crate::agent::lines::LineSplitter;
use crate::agent::{AgentEvent, Answer, Decoder, Exit, Phase, remedy};
use crate::judge::account::Conversation;
use crate::judge::failure::Failure;
use crate::judge::limits::Spend;
use crate::text;

const EDITORS: [&str; 2] = ["write_file", "replace"];
/// Parameters and tools that only tell a person what is going on, and so make no new attempt.
const NARRATION: [&str; 3] = ["description", "instruction", "update_topic"];
const MOST_RUNNING: usize = 100;
const LONGEST_LINE: usize = 200;

pub struct GeminiStream {
    policy: Policy,
    home: Option<PathBuf>,
    stdout: LineSplitter,
    stderr: LineSplitter,
    has_begun: bool,
    session: Option<Session>,
    phase: Phase,
    /// What the model has said since it last used a tool.
    message: String,
    running: VecDeque<Running>,
    /// The error that Gemini CLI is retrying.
    retrying: Option<String>,
    error: Option<String>,
    has_looped: bool,
    answer: Answer,
}

/// A call whose result is still to come.
struct Running {
    id: String,
    tool: String,
    gist: String,
}

impl GeminiStream {
    pub fn new(policy: Policy, home: Option<PathBuf>) -> Self {
        Self {
            policy,
            home,
            stdout: LineSplitter::default(),
            stderr: LineSplitter::default(),
            has_begun: false,
            session: None,
            phase: Phase::Working,
            message: String::new(),
            running: VecDeque::new(),
            retrying: None,
            error: None,
            has_looped: false,
            answer: Answer::default(),
        }
    }

    fn take(&mut self, event: GeminiEvent) -> Vec<AgentEvent> {
        self.retrying = None;
        if matches!(self.phase, Phase::Doomed(_)) {
            self.phase = Phase::Working;
        }
        let mut events = Vec::new();
        match event {
            GeminiEvent::Init {
                session_id,
                timestamp,
                model,
            } => {
                self.has_begun = true;
                self.answer.model = model;
                self.answer.conversation = Conversation::opened_by("gemini --resume", &session_id);
                let home = self.home.as_deref();
                self.session = home.map(|home| Session::new(home, &session_id, timestamp));
            }
            GeminiEvent::Message { role, content } if role == "assistant" => self.hear(&content),
            GeminiEvent::Message { .. } => {}
            GeminiEvent::ToolUse(tool) => {
                events.extend(self.said());
                self.message.clear();
                events.push(self.begin(tool));
            }
            GeminiEvent::ToolResult {
                tool_id,
                output,
                error,
            } => self.end(&tool_id, &output.unwrap_or_default(), error.as_ref()),
            GeminiEvent::Error { severity, message } => {
                // A hook of the user's has sent the model back to work, so that was not its last
                // word.
                if message.starts_with("Agent execution blocked") {
                    events.extend(self.said());
                    self.message.clear();
                }
                self.has_looped |= message.starts_with("Loop detected");
                events.push(notice(&message));
                if severity == "error" {
                    self.error = Some(message);
                }
            }
            GeminiEvent::Result {
                status,
                error,
                stats,
            } => {
                events.extend(self.said());
                self.phase = Phase::Finished;
                self.answer.spend = stats.unwrap_or_default().tokens().spend();
                if status != "success" {
                    let error = error.map(|it| it.message).or(self.error.take());
                    self.error = Some(error.unwrap_or(status));
                }
            }
        }
        events
    }

    fn hear(&mut self, piece: &str) {
        self.message.push_str(piece);
        if self.message.len() > 2 * MESSAGE_LIMIT {
            let start = self.message.len() - MESSAGE_LIMIT;
            self.message.drain(..self.message.ceil_char_boundary(start));
        }
    }

    /// The message so far is whole.
    fn said(&mut self) -> Option<AgentEvent> {
        let message = self.message.trim();
        if message.is_empty() {
            return None;
        }
        self.answer.last_words = text::tail(message, SAID_LIMIT).into();
        Some(AgentEvent::Said(text::head(message, SAID_LIMIT).into()))
    }

    fn begin(&mut self, tool: GeminiToolUse) -> AgentEvent {
        let gist = text::head(tool.gist(), SAID_LIMIT).into_owned();
        let mut values: Vec<_> = tool
            .parameters
            .iter()
            .filter(|(name, _)| !NARRATION.contains(&name.as_str()))
            .map(|(name, value)| (name.as_str(), value.to_string()))
            .collect();
        values.sort();
        let call = ToolCall {
            tool: &tool.name,
            arguments: values.iter().map(|(name, it)| (*name, &**it)).collect(),
            edits: EDITORS.contains(&&*tool.name).then(|| gist.clone()),
        };
        if !NARRATION.contains(&call.tool) {
            self.answer.calls.begin(&tool.id, &call);
        }
        if self.running.len() == MOST_RUNNING {
            self.running.pop_front();
        }
        self.running.push_back(Running {
            id: tool.id,
            tool: tool.name.clone(),
            gist: gist.clone(),
        });
        AgentEvent::Ran {
            tool: text::line(&tool.name, LONGEST_LINE),
            gist: text::line(&gist, LONGEST_LINE),
        }
    }

    fn end(&mut self, id: &str, output: &str, error: Option<&Fault>) {
        self.answer.calls.end(id, output);
        let position = self.running.iter().position(|call| call.id == id);
        let Some(call) = position.and_then(|at| self.running.remove(at)) else {
            return;
        };
        if error.is_none_or(|error| error.kind != "policy_violation") {
            return;
        }
        let typed = if call.tool == SHELL {
            remedy::count(&mut self.answer.denied, self.policy.allowing(&call.gist));
            call.gist
        } else {
            format!("{} {}", call.tool, call.gist)
        };
        let typed = text::line(&typed, LONGEST_LINE);
        note_denial(&mut self.answer.denied_calls, typed);
    }

    fn failure(&mut self, exit: Exit) -> Option<Failure> {
        if let Some(ended_for) = exit.ended_for {
            return Some(match (ended_for, self.retrying.take()) {
                (Failure::Overran(_), Some(error)) => Failure::Outage(error),
                (ended_for, _) => ended_for,
            });
        }
        // It calls this a success.
        if self.has_looped {
            let why = "Gemini CLI stopped its model for repeating itself";
            return Some(Failure::Overran(why.into()));
        }
        let has_succeeded = self.phase == Phase::Finished && self.error.is_none();
        if has_succeeded && exit.failure().is_none() {
            return None;
        }
        let error = self.error.as_deref().unwrap_or_default();
        Some(failure::of(error, &exit))
    }
}

impl Decoder for GeminiStream {
    fn feed(&mut self, bytes: &[u8], _: Timestamp) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        for event in self.stdout.push_json(bytes) {
            events.extend(self.take(event));
        }
        events
    }

    fn feed_stderr(&mut self, bytes: &[u8], _: Timestamp) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        for line in self.stderr.push_text(bytes) {
            if line.starts_with("[USER] Policy file error") {
                events.push(notice(&line));
                // It goes on without the rule, and only ralph's own keep a reviewer from writing.
                if matches!(self.policy, Policy::ReadOnly) {
                    self.phase = Phase::Unfit(Failure::Fatal(PROFILE.not_understood()));
                }
            }
            let is_retry = line.starts_with("Attempt ") && line.contains(" failed");
            if !is_retry || self.phase == Phase::Finished {
                continue;
            }
            if let Some(failure) = failure::incurable(&line)
                && self.phase == Phase::Working
            {
                self.phase = Phase::Doomed(failure);
            }
            events.push(notice(&line));
            self.retrying = Some(text::line(&line, LONGEST_LINE));
        }
        events
    }

    fn poll(&mut self) {
        if let Some(session) = &mut self.session {
            session.read_on();
        }
    }

    fn is_understood(&self) -> bool {
        self.has_begun
    }

    /// The result's count has the subagents too, but only a process that ends in order gives one.
    fn spend(&self) -> Spend {
        match &self.session {
            Some(session) if session.spend.tokens > self.answer.spend.tokens => session.spend,
            _ => self.answer.spend,
        }
    }

    fn phase(&self) -> Phase {
        self.phase.clone()
    }

    fn finish(mut self: Box<Self>, exit: Exit) -> Answer {
        self.said();
        Answer {
            failure: self.failure(exit),
            spend: self.spend(),
            calls: self.answer.calls.close(),
            message: mem::take(&mut self.message),
            ..self.answer
        }
    }
}

fn notice(message: &str) -> AgentEvent {
    AgentEvent::Notice(format!("Gemini CLI: {}", text::line(message, LONGEST_LINE)))
}
