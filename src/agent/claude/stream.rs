//! Reads the output of `claude -p --output-format stream-json`, in pieces of any size.

use std::mem;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::bill::Bill;
use super::denials::{Denials, DeniedLine};
use super::failure::{self, ResultLine, Symptoms};
use super::line::StreamLine;
use super::message::{ContentBlock, Input, Text};
use super::permissions::Grant;
use super::tasks::BackgroundTasks;
use super::{command, probe, tools};
use crate::agent::answer::{MESSAGE_LIMIT, SAID_LIMIT};
use crate::agent::final_message::FinalMessage;
use crate::agent::json::raw;
use crate::agent::lines::LineSplitter;
use crate::agent::{AgentEvent, Answer, Calls, Decoder, Exit, Phase, Request};
use crate::judge::account::Conversation;
use crate::judge::failure::Failure;
use crate::judge::limits::Spend;
use crate::judge::quota::Quota;
use crate::settings::Settings;
use crate::text;

#[derive(Debug, Default)]
pub struct ClaudeStream {
    lines: LineSplitter,
    events: Vec<AgentEvent>,
    bill: Bill,
    tasks: BackgroundTasks,
    calls: Calls,
    symptoms: Symptoms,
    quota: Quota,
    model: Option<String>,
    keeps_transcript: bool,
    conversation: Option<Conversation>,
    /// The replies that ended earlier turns.
    earlier: FinalMessage,
    /// The agent's last text, until it is known whether that ended a turn.
    reply: Option<String>,
    /// The final message as of the last result.
    message: FinalMessage,
    /// Whether that holds a promise.
    promised: bool,
    /// From that result until the agent's wake-up.
    sleep: Option<Duration>,
    last_words: String,
    structured: Option<String>,
    grant: Option<Grant>,
    /// Set if the process started in another mode than it was granted.
    wrong_mode: Option<Failure>,
    denials: Denials,
    ending: Option<Cutoff>,
}

/// Where the agent stood when ralph began to end it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cutoff {
    AtWork,
    Answered,
}

impl Decoder for ClaudeStream {
    fn feed(&mut self, bytes: &[u8], now: Timestamp) -> Vec<AgentEvent> {
        // A `StreamLine` borrows the buffer, which must be out of `self` while `take` changes that.
        let mut lines = mem::take(&mut self.lines);
        lines.push(bytes, |line| {
            if let Ok(line) = serde_json::from_slice(line) {
                self.take(&line, now);
            } else if let Ok(line) = serde_json::from_slice::<DeniedLine>(line) {
                self.denials.explain(line);
            }
        });
        self.lines = lines;
        mem::take(&mut self.events)
    }

    fn spend(&self) -> Spend {
        self.bill.total()
    }

    fn quota(&self) -> Quota {
        self.quota.clone()
    }

    fn is_understood(&self) -> bool {
        self.symptoms.started || self.symptoms.outcome.is_some()
    }

    fn phase(&self) -> Phase {
        if let Some(failure) = &self.wrong_mode {
            return Phase::Unfit(failure.clone());
        }
        if !self.has_answered() {
            return self.symptoms.phase();
        }
        let in_background = !self.tasks.background_commands().is_empty();
        let will_go_on = in_background || self.sleep.is_some();
        if will_go_on && self.symptoms.succeeded() && !self.promised {
            return Phase::Awaiting(self.sleep.unwrap_or_default());
        }
        Phase::Finished
    }

    fn expect_end(&mut self) {
        self.ending = Some(if self.has_answered() {
            Cutoff::Answered
        } else {
            Cutoff::AtWork
        });
    }

    fn finish(mut self: Box<Self>, exit: Exit) -> Answer {
        // An answer that crossed with ralph's signal still counts. But an agent whose subagents
        // are interrupted reports success too.
        let own = self.symptoms.failure(&exit);
        let failure = if own.is_some() || self.tasks.has_agents() {
            exit.ended_for.or(own)
        } else {
            None
        };
        let ended_commands = match self.ending {
            Some(_) => self.tasks.background_commands(),
            None => Vec::new(),
        };
        Answer {
            message: self.message.into_text(),
            last_words: self.last_words,
            structured: self.structured,
            calls: self.calls.close(),
            failure: self.wrong_mode.or(failure),
            spend: self.bill.total(),
            agents: Vec::new(),
            model: self.model,
            conversation: self.conversation,
            denied: self.denials.remedies,
            denied_calls: self.denials.calls,
            ended_commands,
            notices: Vec::new(),
        }
    }
}

impl ClaudeStream {
    pub fn new(settings: &Settings) -> Self {
        Self {
            earlier: FinalMessage::new(settings),
            ..Self::default()
        }
    }

    pub(super) fn granted(self, grant: Option<Grant>) -> Self {
        Self { grant, ..self }
    }

    pub(super) fn answering(request: Request) -> Self {
        let earlier = request.resume.map(|earlier| earlier.spend);
        Self {
            bill: Bill::after(earlier.unwrap_or_default()),
            keeps_transcript: command::keeps_transcript(request.role, &request.settings.run),
            ..Self::new(request.settings)
        }
    }

    fn has_answered(&self) -> bool {
        self.symptoms.outcome.is_some() && !self.tasks.has_agents()
    }

    fn take(&mut self, line: &StreamLine, now: Timestamp) {
        match (line.kind, &line.message) {
            ("assistant", Some(message)) => self.bill.count(message),
            ("result", _) => self.bill.take_result(line),
            _ => {}
        }
        // What ralph's signal causes must not replace the answer.
        if self.ending == Some(Cutoff::Answered) {
            return;
        }
        match (line.kind, line.subtype) {
            ("system", Some("init")) => self.begin_turn(line),
            ("system", Some("api_retry")) => self.retry(line, now),
            ("system", Some("task_started")) => self.tasks.start(line),
            ("system", Some("task_updated")) => self.tasks.update(line),
            ("system", Some("task_notification")) => self.end_task(line),
            ("rate_limit_event", _) => {
                if let Some(info) = &line.rate_limit_info {
                    self.symptoms.rejection = info.rejection();
                    info.update(&mut self.quota, now);
                }
            }
            ("assistant" | "user", _) => self.converse(line),
            ("result", _) => self.conclude(line, now),
            _ => {}
        }
    }

    /// Background work that ends starts a further turn, with an `init` of its own.
    fn begin_turn(&mut self, line: &StreamLine) {
        if !self.symptoms.started {
            self.check_mode(line);
        }
        self.model = line.model.as_ref().map(|model| text::line(model, 80));
        if self.keeps_transcript {
            self.conversation = line.session_id.as_deref().and_then(command::conversation);
        }
        self.symptoms.started = true;
        self.symptoms.outcome = None;
        self.settle_reply();
    }

    fn check_mode(&mut self, line: &StreamLine) {
        if let Some(grant) = &self.grant
            && let Some(holds) = line.permission_mode
            && holds != grant.mode
        {
            let obstacle = probe::wrong_mode(grant, holds, &Value::Null);
            self.wrong_mode = Some(Failure::Fatal(grant.with_way_out(&obstacle)));
        }
    }

    fn retry(&mut self, line: &StreamLine, now: Timestamp) {
        self.symptoms.error.clone_from(&line.error);
        self.symptoms.retries = line.attempt.unwrap_or_default();
        self.symptoms.waits_until = failure::awaited_reset(line, now);
        if self.symptoms.waits_until.is_none() {
            let error = text::line(line.error.as_deref().unwrap_or_default(), 60);
            let notice = format!("{error}; Claude Code tries again");
            self.events.push(AgentEvent::Notice(notice));
        }
    }

    fn end_task(&mut self, line: &StreamLine) {
        // The tasks that ralph's signal stops stay on the list, to be named.
        if self.ending.is_some() {
            return;
        }
        self.tasks.end(line);
        if line.status == Some("failed") {
            self.settle_reply();
            self.earlier.doubt();
        }
    }

    fn converse(&mut self, line: &StreamLine) {
        let Some(message) = &line.message else {
            return;
        };
        let blocks = message.blocks();
        tools::observe(&mut self.calls, &blocks);
        self.tasks.observe(&blocks);
        let in_subagent = line.parent_tool_use_id.is_some();
        if line.kind == "user" {
            self.tasks.take_tool_result(line);
            if self.grant.as_ref().is_some_and(|it| it.sandbox.is_some()) {
                for Text(output) in blocks
                    .iter()
                    .flat_map(|it| serde_json::from_str(raw(it.content)))
                {
                    self.denials.read_output(&output);
                }
            }
            // A Stop hook that blocks is heard as the user.
            if !in_subagent {
                self.settle_reply();
            }
            return;
        }
        self.symptoms.started = true;
        self.symptoms.has_spoken |= line.error.is_none();
        if !in_subagent {
            self.symptoms.outcome = None;
        }
        if !in_subagent || line.error.is_none() {
            self.symptoms.error.clone_from(&line.error);
        }
        for block in &blocks {
            self.hear(block, in_subagent);
        }
    }

    fn hear(&mut self, block: &ContentBlock, in_subagent: bool) {
        if let Some(tool) = &block.name {
            let only_looks = tools::only_looks(tool);
            if !only_looks {
                self.earlier.clear();
            }
            if !only_looks || !in_subagent {
                self.reply = None;
            }
            self.events.push(AgentEvent::Ran {
                tool: text::line(tool, 60),
                gist: text::line(&Input::of(block.input).gist(), 160),
            });
        } else if !in_subagent && let Some(Text(said)) = &block.text {
            self.reply = Some(text::tail(said, MESSAGE_LIMIT).into());
            self.last_words = text::tail(said, SAID_LIMIT).into();
            self.events
                .push(AgentEvent::Said(text::head(said, SAID_LIMIT).into()));
        }
    }

    /// The agent's last text has turned out to end a turn.
    fn settle_reply(&mut self) {
        if let Some(reply) = self.reply.take() {
            self.earlier.add(&reply);
        }
    }

    fn conclude(&mut self, line: &StreamLine, now: Timestamp) {
        self.sleep = self.tasks.sleep(now);
        for denial in line.permission_denials.iter().flatten() {
            self.denials.add(denial, self.grant.as_ref());
        }
        let last_reply = line.result.as_ref().map_or("", |result| &result.0);
        self.message = self.earlier.clone();
        self.message.add(&text::tail(last_reply, MESSAGE_LIMIT));
        self.promised = self.message.has_promise();
        if let Some(output) = line.structured_output {
            self.structured = Some(output.get().into());
        }
        self.symptoms.outcome = Some(ResultLine::of(line));
    }
}
