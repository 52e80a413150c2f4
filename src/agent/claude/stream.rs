//! Reads the output of `claude -p --output-format stream-json`, in pieces of any size.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::message::{Input, Message, Text};
use super::usage::{Meter, Quota, Usage};
use super::{command, failure, tools};
use crate::agent::answer::{MESSAGE_LIMIT, REMARK_LIMIT};
use crate::agent::{AgentEvent, Answer, Calls, Decoder, Exit, Phase};
use crate::judge::limits::Spend;
use crate::text;

const LINE_LIMIT: usize = 32 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub subtype: String,
    pub is_error: bool,
    pub text: String,
    pub http_status: Option<u16>,
    pub structured: Option<String>,
}

#[derive(Debug, Default)]
pub struct Stream {
    line: Vec<u8>,
    overlong: bool,
    meter: Meter,
    /// The totals of the last result, and where the meter stood then.
    reported: (Spend, Spend),
    working: BTreeSet<String>,
    pub calls: Calls,
    pub model: Option<String>,
    /// The last result, unless the model has spoken since.
    pub outcome: Option<Outcome>,
    pub last_words: String,
    /// The kind of API error, while the last thing heard is one.
    pub error: Option<String>,
    pub quota: Option<Quota>,
    /// `--allowedTools` options that would allow what was denied.
    pub denied: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    subtype: Option<&'a str>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    parent_tool_use_id: Option<&'a str>,
    model: Option<String>,
    error: Option<String>,
    rate_limit_info: Option<Quota>,
    task_id: Option<String>,
    task_type: Option<&'a str>,
    is_error: Option<bool>,
    result: Option<Text>,
    api_error_status: Option<u16>,
    total_cost_usd: Option<f64>,
    usage: Option<Usage>,
    #[serde(rename = "modelUsage")]
    model_usage: Option<BTreeMap<String, Usage>>,
    #[serde(borrow)]
    permission_denials: Option<Vec<super::event::ToolCall<'a>>>,
    #[serde(borrow)]
    structured_output: Option<&'a RawValue>,
}

impl Decoder for Stream {
    fn feed(&mut self, bytes: &[u8], _: Timestamp) -> Vec<AgentEvent> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.overlong |= self.line.len() + piece.len() > LINE_LIMIT;
            if !self.overlong {
                self.line.extend(piece);
            }
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                if let (Ok(line), false) = (
                    serde_json::from_slice(&line),
                    std::mem::take(&mut self.overlong),
                ) {
                    self.take(line, &mut |event| events.push(event));
                }
            }
        }
        events
    }

    /// What was reported, and an estimate for whatever came after the last report.
    fn spend(&self) -> Spend {
        let (mut spend, metered) = self.reported;
        spend += Spend {
            tokens: self.meter.tokens - metered.tokens,
            usd: 0.0,
            estimated_usd: self.meter.estimated_usd - metered.estimated_usd,
        };
        spend
    }

    fn phase(&self) -> Phase {
        if self.outcome.is_some() && self.working.is_empty() {
            return Phase::Finished;
        }
        match self.error.as_deref().and_then(failure::fatal) {
            Some(fatal) => Phase::Doomed(fatal),
            None => Phase::Working,
        }
    }

    fn finish(mut self: Box<Self>, exit: Exit) -> Answer {
        // A result that came just before ralph ended the process still counts.
        let failure = failure::of(&self, &exit).map(|own| exit.ended_for.unwrap_or(own));
        let spend = self.spend();
        let outcome = self.outcome.unwrap_or_default();
        Answer {
            message: outcome.text,
            last_words: self.last_words,
            structured: outcome.structured,
            calls: self.calls.close(),
            failure,
            spend,
            model: self.model,
            denied: self.denied.into_iter().collect(),
            ..Answer::default()
        }
    }
}

impl Stream {
    fn take(&mut self, line: Line, see: &mut impl FnMut(AgentEvent)) {
        match (line.kind, line.subtype) {
            ("system", Some("init")) => self.model = line.model.map(|model| text::line(&model, 80)),
            ("system", Some("api_retry")) => {
                let error = text::line(line.error.as_deref().unwrap_or_default(), 60);
                see(AgentEvent::Notice(format!(
                    "{error}; Claude Code tries again"
                )));
                self.error = line.error;
            }
            ("system", Some("task_started")) if line.task_type != Some("local_bash") => {
                self.working.extend(line.task_id);
            }
            ("system", Some("task_notification")) => {
                self.working.retain(|id| Some(id) != line.task_id.as_ref());
            }
            ("rate_limit_event", _) => self.quota = line.rate_limit_info.filter(Quota::rejected),
            ("assistant" | "user", _) => self.converse(line, see),
            ("result", _) => self.conclude(line),
            _ => {}
        }
    }

    fn converse(&mut self, line: Line, see: &mut impl FnMut(AgentEvent)) {
        let Some(message) = line.message else { return };
        let blocks = message.blocks();
        tools::observe(&mut self.calls, &blocks);
        if line.kind == "user" {
            return;
        }
        self.meter.count(&message);
        let main = line.parent_tool_use_id.is_none();
        if main {
            (self.outcome, self.error) = (None, line.error);
        } else if line.error.is_none() {
            self.error = None;
        }
        for block in blocks {
            if let Some(Text(said)) = block.text.filter(|_| main) {
                self.last_words = text::tail(&said, REMARK_LIMIT).into();
                see(AgentEvent::Said(text::head(&said, REMARK_LIMIT).into()));
            } else if let Some(tool) = block.name {
                see(AgentEvent::Ran {
                    tool: text::line(&tool, 60),
                    gist: text::line(&Input::of(block.input).gist(), 160),
                });
            }
        }
    }

    fn conclude(&mut self, line: Line) {
        // These two add up over a process and include subagents. `usage` does neither.
        let by_model = line
            .model_usage
            .filter(|models| !models.is_empty())
            .map(|models| models.values().map(|usage| usage.spend().tokens).sum());
        let tokens = by_model.unwrap_or_else(|| {
            self.meter
                .tokens
                .max(line.usage.map_or(0, |usage| usage.spend().tokens))
        });
        if let Some(usd) = line
            .total_cost_usd
            .filter(|&usd| usd > 0.0 || tokens == 0 || by_model.is_some())
        {
            let metered = Spend {
                tokens: self.meter.tokens,
                usd: 0.0,
                estimated_usd: self.meter.estimated_usd,
            };
            self.reported = (
                Spend {
                    tokens,
                    usd: usd.max(self.reported.0.usd),
                    estimated_usd: 0.0,
                },
                metered,
            );
        }
        for denial in line.permission_denials.iter().flatten().take(20) {
            self.denied.insert(command::allowing(
                &denial.tool_name,
                &Input::of(denial.tool_input),
            ));
        }
        self.outcome = Some(Outcome {
            subtype: line.subtype.unwrap_or_default().into(),
            is_error: line.is_error.unwrap_or_default(),
            text: text::tail(&line.result.unwrap_or_default().0, MESSAGE_LIMIT).into(),
            http_status: line.api_error_status,
            structured: line.structured_output.map(|output| output.get().into()),
        });
    }
}
