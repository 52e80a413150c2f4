//! Reads `opencode run --format json`, which has no result line. Pure.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::permissions::READERS;
use crate::agent::activity::ToolActivity;
use crate::agent::allowance::Allowance;
use crate::agent::api_error::ApiError;
use crate::agent::json::{count, string};
use crate::agent::lines::LineSplitter;
use crate::agent::tokens::Tokens;
use crate::agent::{AgentEvent, Answer, Decoder, Exit, Phase};
use crate::judge::account::Conversation;
use crate::judge::failure::Failure;
use crate::judge::limits::Spend;
use crate::text;

/// Its own backoff is well within this. A longer wait is for a reset.
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(2);
const SIGN_IN: &str = "OpenCode cannot sign in: correct the key, or run `opencode auth login`";
const DENIALS: [&str; 2] = [
    "The user has specified a rule",
    "The user rejected permission",
];
const UNPRICED: &str =
    "OpenCode has no prices for this model, so --max-cost goes by a cautious estimate";

#[derive(Default)]
pub struct OpenCodeStream {
    stdout: LineSplitter,
    stderr: LineSplitter,
    activity: ToolActivity,
    has_budget: bool,
    session: Option<String>,
    spend: Spend,
    understood: bool,
    step: ModelStep,
    failure: Option<Failure>,
    /// What its log has said of a model that it does not know.
    unknown_model: Option<Failure>,
    /// What ralph should not wait for it to retry.
    hopeless: Option<Phase>,
}

/// The latest request to the model.
#[derive(Default)]
struct ModelStep {
    text: String,
    used_tools: bool,
    /// Why the model stopped, once it has.
    reason: Option<String>,
}

impl OpenCodeStream {
    pub fn new(allowance: Option<Allowance>, has_budget: bool) -> Self {
        Self {
            activity: ToolActivity::new(allowance),
            has_budget,
            ..Self::default()
        }
    }

    fn read(&mut self, line: &Value) -> Option<AgentEvent> {
        if let Some(id) = line["sessionID"].as_str().filter(|id| is_plain(id)) {
            self.session = Some(id.into());
        }
        let part = &line["part"];
        match string(&line["type"]) {
            "step_start" => {
                self.step = ModelStep::default();
                self.failure = None;
            }
            "text" if part["synthetic"] != true => {
                self.step.text = string(&part["text"]).into();
                return self.activity.said(&self.step.text);
            }
            "tool_use" => return Some(self.read_tool(part)),
            "step_finish" => self.read_finish(part),
            "error" => {
                self.understood = true;
                self.failure = Some(failure_of(&line["error"]));
            }
            _ => {}
        }
        None
    }

    fn read_tool(&mut self, part: &Value) -> AgentEvent {
        self.step.used_tools = true;
        let id = string(&part["callID"]);
        let tool = string(&part["tool"]);
        let state = &part["state"];
        let used = self.activity.began(id, tool, &state["input"]);
        let error = string(&state["error"]);
        if DENIALS.iter().any(|denial| error.starts_with(denial)) {
            self.activity.denied(&used, &READERS);
        }
        let output = string(&state["output"]);
        let result = format!("{output}{error} {}", state["metadata"]["exit"]);
        self.activity.ended(id, &result);
        used.event()
    }

    fn read_finish(&mut self, part: &Value) {
        let tokens = &part["tokens"];
        self.understood |= tokens["input"].is_number();
        self.step.reason = Some(text::line(string(&part["reason"]), 40));
        let tokens = Tokens {
            input: count(&tokens["input"]),
            output: count(&tokens["output"]).saturating_add(count(&tokens["reasoning"])),
            cache_written: count(&tokens["cache"]["write"]),
            cache_read: count(&tokens["cache"]["read"]),
        };
        let mut spend = tokens.spend();
        // A model without prices costs 0 too, and then the estimate stands.
        if let Some(usd) = part["cost"].as_f64().filter(|&usd| usd > 0.0) {
            spend.usd = usd;
            spend.estimated_usd = 0.0;
        }
        self.spend += spend;
    }

    /// A line of ralph's plugin.
    fn read_retry(&mut self, retry: &Value, now: Timestamp) -> Option<AgentEvent> {
        let next = Timestamp::from_millisecond(retry["next"].as_i64()?).ok()?;
        let error = ApiError::new(None, string(&retry["message"]));
        if let fatal @ Failure::Fatal(_) = error.failure(SIGN_IN) {
            self.hopeless = Some(Phase::Unfit(fatal));
        } else if next.duration_since(now) > LONGEST_BACKOFF {
            self.hopeless = Some(Phase::Limited(next));
        }
        Some(AgentEvent::Notice(format!("API error: {}", error.words)))
    }

    fn has_answered(&self) -> bool {
        // After a tool it goes on, whatever reason the provider gives.
        let stopped = self.step.reason.as_deref() == Some("stop") && !self.step.used_tools;
        stopped && self.failure.is_none()
    }

    fn failure(&self, exit: &Exit) -> Option<Failure> {
        if exit.ended_for.is_some() {
            return exit.ended_for.clone();
        }
        if self.has_answered() {
            return exit.failure();
        }
        if let Some(failure) = &self.failure {
            return Some(self.unknown_model.as_ref().unwrap_or(failure).clone());
        }
        if self.session.is_none() && exit.stderr.contains("Configuration is invalid") {
            let complaint = text::line(&exit.stderr, 400);
            let fix = "OpenCode cannot start: correct its settings";
            return Some(Failure::Fatal(format!("{fix} ({complaint})")));
        }
        let unfinished = match self.step.reason.as_deref() {
            Some("length") => Failure::Overran("its answer was too long".into()),
            Some("content-filter") => Failure::Refusal("the provider filtered its answer".into()),
            _ => Failure::Crash("it exited without a final message".into()),
        };
        Some(exit.failure().unwrap_or(unfinished))
    }
}

impl Decoder for OpenCodeStream {
    fn feed(&mut self, bytes: &[u8], _: Timestamp) -> Vec<AgentEvent> {
        let lines = self.stdout.push_json(bytes);
        lines.iter().filter_map(|line| self.read(line)).collect()
    }

    fn feed_stderr(&mut self, bytes: &[u8], now: Timestamp) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        for line in self.stderr.push_text(bytes) {
            if let Ok(retry) = serde_json::from_str::<Value>(&line)
                && retry["type"] == "retry"
            {
                events.extend(self.read_retry(&retry, now));
            } else if let Some((_, rest)) = line.split_once("ProviderModelNotFoundError: ") {
                let words = rest.split('"').next().unwrap_or(rest);
                self.unknown_model = Some(ApiError::new(None, words).unknown_model());
            }
        }
        events
    }

    fn is_understood(&self) -> bool {
        self.understood
    }

    fn spend(&self) -> Spend {
        self.spend
    }

    fn charged(&self) -> f64 {
        self.spend.charged()
    }

    fn phase(&self) -> Phase {
        if self.has_answered() {
            return Phase::Finished;
        }
        self.hopeless.clone().unwrap_or(Phase::Working)
    }

    fn finish(self: Box<Self>, exit: Exit) -> Answer {
        let failure = self.failure(&exit);
        let mut answer = self.activity.close(&self.step.text);
        answer.failure = failure;
        answer.spend = self.spend;
        answer.conversation = self.session.map(|id| Conversation {
            open: format!("opencode --session {id}"),
            id,
        });
        if self.has_budget && self.spend.estimated_usd > 0.0 {
            answer.notices.push(UNPRICED.into());
        }
        answer
    }
}

fn failure_of(error: &Value) -> Failure {
    let data = &error["data"];
    let name = string(&error["name"]);
    let words = data["message"].as_str().unwrap_or(name);
    let status = data["statusCode"].as_u64();
    let error = ApiError::new(status, words);
    match name {
        "APIError" => error.failure(SIGN_IN),
        "ProviderAuthError" => Failure::Fatal(format!("{SIGN_IN} ({})", error.words)),
        "ContextOverflowError" => error.overflow(),
        _ => Failure::Crash(error.words),
    }
}

/// Whether the id is fit for a command line.
fn is_plain(id: &str) -> bool {
    let is_word = id.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    is_word && (1..100).contains(&id.len())
}
