//! Reads `copilot --output-format json`.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::usage::CopilotUsage;
use crate::agent::activity::{ToolActivity, ToolUse};
use crate::agent::allowance::Allowance;
use crate::agent::api_error::ApiError;
use crate::agent::json::string;
use crate::agent::lines::LineSplitter;
use crate::agent::{AgentEvent, Answer, Decoder, Exit, Phase};
use crate::judge::account::Conversation;
use crate::judge::failure::Failure;
use crate::judge::limits::Spend;
use crate::text;

/// It does not say when a usage limit is over, so it is asked again this often.
const RETRY: SignedDuration = SignedDuration::from_mins(10);
const SIGN_IN: &str = "Copilot CLI cannot sign in: correct the key, or run `copilot login`";
const MOST_RUNNING: usize = 100;
/// Some of what it runs with no rule.
const READERS: [&str; 12] = [
    "cd",
    "ls",
    "cat",
    "echo",
    "pwd",
    "head",
    "tail",
    "grep",
    "wc",
    "git status",
    "git diff",
    "git log",
];

#[derive(Default)]
pub struct CopilotStream {
    lines: LineSplitter,
    session: String,
    usage: CopilotUsage,
    activity: ToolActivity,
    /// Tool calls without a result yet, by the hash of their id.
    running: VecDeque<(u64, ToolUse)>,
    has_begun: bool,
    /// The model's latest reply, if it asks for no tool.
    message: Option<String>,
    failure: Option<Failure>,
    /// What its `result` line gives.
    exit_code: Option<i64>,
    is_being_ended: bool,
}

impl CopilotStream {
    pub fn new(session: String, usage: CopilotUsage, allowance: Option<Allowance>) -> Self {
        Self {
            session,
            usage,
            activity: ToolActivity::new(allowance),
            ..Self::default()
        }
    }

    fn read(&mut self, line: &Value, now: Timestamp) -> Option<AgentEvent> {
        let data = &line["data"];
        match string(&line["type"]) {
            "tool.execution_start" => return Some(self.begin_tool(data)),
            "tool.execution_complete" => self.end_tool(data),
            _ => {}
        }
        // Nothing else of a subagent's says how the call fares.
        if line["agentId"].is_string() {
            return None;
        }
        self.read_own(line, now)
    }

    fn read_own(&mut self, line: &Value, now: Timestamp) -> Option<AgentEvent> {
        let data = &line["data"];
        match string(&line["type"]) {
            "assistant.turn_start" => {
                self.has_begun = true;
                self.message = None;
                self.failure = None;
            }
            "assistant.message" => {
                let words = string(&data["content"]);
                let is_final = data["toolRequests"].as_array().is_none_or(Vec::is_empty);
                self.message = is_final.then(|| words.into());
                return self.activity.said(words);
            }
            "model.call_failure" => {
                let words = text::line(string(&data["errorMessage"]), 200);
                return Some(AgentEvent::Notice(format!("API error: {words}")));
            }
            "session.error" => self.failure = Some(failure_of(data, now)),
            // It reports success after SIGTERM too.
            "result" if !self.is_being_ended => self.exit_code = line["exitCode"].as_i64(),
            _ => {}
        }
        None
    }

    fn begin_tool(&mut self, data: &Value) -> AgentEvent {
        let id = string(&data["toolCallId"]);
        let tool = string(&data["toolName"]);
        let used = self.activity.began(id, tool, &data["arguments"]);
        let event = used.event();
        self.running.push_front((text::hash(id), used));
        self.running.truncate(MOST_RUNNING);
        event
    }

    fn end_tool(&mut self, data: &Value) {
        let id = string(&data["toolCallId"]);
        let hash = text::hash(id);
        let position = self.running.iter().position(|(it, _)| *it == hash);
        if let Some((_, used)) = position.and_then(|at| self.running.remove(at))
            && data["error"]["code"] == "denied"
        {
            self.activity.denied(&used, &READERS);
        }
        // A command's output ends with its number in the session.
        let content = string(&data["result"]["content"]);
        let output = content.rsplit_once("<shellId: ").map_or(content, |it| it.0);
        let error = string(&data["error"]["message"]);
        let result = format!("{output}{error} {}", data["shellExecution"]["exitCode"]);
        self.activity.ended(id, &result);
    }

    fn failure(&self, exit: &Exit) -> Option<Failure> {
        if let Some(failure) = exit.ended_for.as_ref().or(self.failure.as_ref()) {
            return Some(failure.clone());
        }
        if self.exit_code == Some(0) && self.message.is_some() {
            return exit.failure();
        }
        // A missing sign-in or an unknown model is told only on stderr.
        if !self.has_begun && exit.code == Some(1) && !exit.stderr.trim().is_empty() {
            return Some(Failure::Fatal(format!(
                "Copilot CLI cannot start: run `copilot login`, \
                 or correct the model or its settings ({})",
                text::line(&exit.stderr, 400)
            )));
        }
        let unfinished = Failure::Crash("it exited without a final message".into());
        Some(exit.failure().unwrap_or(unfinished))
    }
}

impl Decoder for CopilotStream {
    fn feed(&mut self, bytes: &[u8], now: Timestamp) -> Vec<AgentEvent> {
        let lines = self.lines.push_json(bytes);
        lines
            .iter()
            .filter_map(|line| self.read(line, now))
            .collect()
    }

    fn poll(&mut self) {
        // The log appears some time after the start. One that never does is not understood.
        let _ = self.usage.catch_up();
    }

    /// An answer whose tokens were not found would let `--max-tokens` run away.
    fn is_understood(&self) -> bool {
        match self.message {
            Some(_) => self.usage.has_records,
            None => self.has_begun,
        }
    }

    fn spend(&self) -> Spend {
        self.usage.spend
    }

    fn phase(&self) -> Phase {
        match self.exit_code {
            Some(_) => Phase::Finished,
            None => Phase::Working,
        }
    }

    fn expect_end(&mut self) {
        self.is_being_ended = true;
    }

    fn finish(self: Box<Self>, exit: Exit) -> Answer {
        let failure = self.failure(&exit);
        let mut answer = self.activity.close(&self.message.unwrap_or_default());
        answer.failure = failure;
        answer.spend = self.usage.spend;
        if self.has_begun {
            answer.conversation = Some(Conversation {
                open: format!("copilot --resume={}", self.session),
                id: self.session,
            });
        }
        answer
    }
}

fn failure_of(data: &Value, now: Timestamp) -> Failure {
    let error = ApiError::new(data["statusCode"].as_u64(), string(&data["message"]));
    let failure = error.failure(SIGN_IN);
    if matches!(failure, Failure::Fatal(_)) {
        return failure;
    }
    match string(&data["errorType"]) {
        "authentication" => Failure::Fatal(format!("{SIGN_IN} ({})", error.words)),
        "rate_limit" => Failure::UsageLimit(now + RETRY),
        _ => failure,
    }
}
