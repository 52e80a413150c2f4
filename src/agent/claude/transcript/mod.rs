//! Follows a session's transcript, and those of its subagents, from where the last read ended.

mod files;
mod queue;
mod recent;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::files::{read_lines, subagent_files};
use self::queue::Queue;
pub use self::recent::recent;
use super::message::{ContentBlock, ModelMessage};
use super::rate_limit::QuotaStanding;
use super::usage::Meter;
use crate::agent::calls::Calls;
use crate::agent::transcript::TurnError;
use crate::agent::turn::{TurnEvent, TurnKind};
use crate::text;

const INTERRUPTED: &str = "[Request interrupted by user";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClaudeTranscript {
    path: Option<PathBuf>,
    offset: u64,
    subagents: BTreeMap<PathBuf, u64>,
    /// When the loop started, until the model has spoken in it. What is older is not the loop's.
    since: Option<Timestamp>,
    /// Set until the slash command that started the loop has been written. If it was queued before
    /// Esc, that interruption is written ahead of it, late and with the id of the new turn.
    #[serde(default)]
    before_command: bool,
    meter: Meter,
    /// How many times `/cancel-ralph` is in the queue with no id.
    cancels: u32,
    /// The ids that follow it otherwise, which may be those of other loops.
    #[serde(default)]
    cancelled_ids: Vec<String>,
    #[serde(default)]
    queue: Queue,
    interrupted: bool,
    /// Set while the model's last message is an API error.
    error: Option<ErrorMessage>,
    /// The end of the model's last message, unless something has followed it.
    last_words: String,
    /// The id of the model's last tool call.
    #[serde(default)]
    last_call: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct ErrorMessage {
    kind: String,
    text: String,
    quota: Option<QuotaStanding>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TranscriptLine<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    timestamp: Option<&'a str>,
    prompt_id: Option<&'a str>,
    operation: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<ModelMessage<'a>>,
    error: Option<&'a str>,
    quota_limits: Option<QuotaStanding>,
}

impl TranscriptLine<'_> {
    fn text(&self) -> Option<String> {
        serde_json::from_str(self.content?.get()).ok()
    }

    fn is_older(&self, than: Timestamp) -> bool {
        let written = self.timestamp.and_then(|at| at.parse::<Timestamp>().ok());
        written.is_some_and(|at| at.as_millisecond() < than.as_millisecond())
    }
}

impl ClaudeTranscript {
    /// Starts at the end of what is there now, with this many tokens already counted. The path is
    /// known only if a slash command starts the loop.
    pub fn follow(path: Option<&Path>, tokens: u64, now: Timestamp) -> Self {
        let length = |path: &Path| fs::metadata(path).map_or(0, |about| about.len());
        let mut subagents = BTreeMap::new();
        for (name, file) in path.map(subagent_files).unwrap_or_default() {
            subagents.insert(name, length(&file));
        }
        Self {
            path: path.map(Into::into),
            offset: path.map_or(0, length),
            subagents,
            since: Some(now),
            before_command: path.is_some(),
            meter: Meter::starting_at(tokens),
            ..Self::default()
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn tokens(&self) -> u64 {
        self.meter.tokens
    }

    pub fn interrupted(&self) -> bool {
        self.interrupted
    }

    pub fn cancel_queued(&self, loop_id: &str) -> bool {
        let mut ids = self.cancelled_ids.iter();
        self.cancels > 0 || ids.any(|id| loop_id.starts_with(id))
    }

    /// What the host will give the model as soon as the turn ends.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Whether it has had no word of the model's since the loop started.
    pub fn is_silent(&self) -> bool {
        self.since.is_some()
    }

    pub fn error(&self) -> Option<TurnError<'_>> {
        let error = self.error.as_ref()?;
        Some(TurnError {
            kind: &error.kind,
            text: &error.text,
            resets: error.quota.as_ref().and_then(QuotaStanding::resets),
        })
    }

    /// Whether the message or the tool calls of this event have yet to be written.
    pub fn lags(&self, event: &TurnEvent) -> bool {
        let message = event.message.trim();
        let has_message = !self.last_words.is_empty() && message.ends_with(&self.last_words);
        if !message.is_empty() && !has_message {
            return true;
        }
        let TurnKind::Batch(batch) = event.kind else {
            return false;
        };
        // A subagent's calls are not in this transcript.
        if event.in_subagent {
            return false;
        }
        let calls = batch.ids();
        let last_call = self.last_call.as_deref();
        !calls.is_empty() && last_call.is_none_or(|call| !calls.contains(&call))
    }

    /// The last message has been dealt with, and must not pass for the next.
    pub fn forget_message(&mut self) {
        self.last_words.clear();
        self.error = None;
    }

    /// Reads what is new. The file moves when the session enters a worktree, so each event says
    /// where it is.
    pub fn catch_up(
        &mut self,
        path: Option<&Path>,
        turn: Option<&str>,
        mut calls: Option<&mut Calls>,
    ) {
        let Some(path) = path.or(self.path.as_deref()).map(PathBuf::from) else {
            return;
        };
        // The subagents come first, since the model's first word ends the test of a line's age.
        for (name, file) in subagent_files(&path) {
            let offset = self.subagents.get(&name).copied().unwrap_or(0);
            let offset = read_lines(&file, offset, |line| {
                if let Some(message) = self.parse(line).and_then(|line| line.message) {
                    self.meter.count(&message);
                }
            });
            self.subagents.insert(name, offset);
        }
        self.offset = read_lines(&path, self.offset, |line| {
            self.take(line, turn, calls.as_deref_mut());
        });
        self.path = Some(path);
    }

    fn parse<'a>(&self, line: &'a [u8]) -> Option<TranscriptLine<'a>> {
        let line: TranscriptLine = serde_json::from_slice(line).ok()?;
        if self.since.is_some_and(|since| line.is_older(since)) {
            return None;
        }
        Some(line)
    }

    pub fn take(&mut self, line: &[u8], turn: Option<&str>, calls: Option<&mut Calls>) {
        let Some(line) = self.parse(line) else { return };
        match (line.kind, &line.message) {
            ("queue-operation", _) => self.take_queue_operation(&line),
            ("assistant" | "user", Some(message)) => {
                let blocks = message.blocks();
                if let Some(calls) = calls {
                    super::tools::observe(calls, &blocks);
                }
                if line.kind == "assistant" {
                    self.meter.count(message);
                    self.take_from_assistant(&line, blocks);
                } else {
                    self.take_from_user(&line, message, &blocks, turn);
                }
            }
            // Esc during the wait for a usage limit leaves only this notice.
            ("system", _) => {
                let notice = line.text().unwrap_or_default();
                self.interrupted |= notice.starts_with("Automatic continue cancelled");
            }
            _ => {}
        }
    }

    fn take_queue_operation(&mut self, line: &TranscriptLine) {
        let text = line.text();
        self.queue.apply(line.operation, text.as_deref());
        match (line.operation, text) {
            (Some("enqueue"), Some(typed)) => match id_to_cancel(&typed) {
                Some("") => self.cancels += 1,
                id => self.cancelled_ids.extend(id.map(Into::into)),
            },
            (Some("enqueue"), None) => {}
            (_, Some(withdrawn)) => {
                for id in withdrawn.lines().filter_map(id_to_cancel) {
                    self.cancels = self.cancels.saturating_sub(id.is_empty().into());
                    self.cancelled_ids.retain(|it| it != id);
                }
            }
            // The queue is being run, so a cancel in it will arrive by itself.
            (_, None) => {
                self.cancels = 0;
                self.cancelled_ids.clear();
            }
        }
    }

    fn take_from_assistant(&mut self, line: &TranscriptLine, mut blocks: Vec<ContentBlock>) {
        self.since = None;
        self.before_command = false;
        let mut words = String::new();
        if let Some(block) = blocks.pop() {
            self.last_call = block.id.or(self.last_call.take());
            words = block.text.unwrap_or_default().0;
        }
        self.last_words = text::tail(words.trim(), 60).trim_start_matches('…').into();
        self.error = line.error.map(|kind| ErrorMessage {
            kind: kind.into(),
            text: text::line(&words, 300),
            quota: line.quota_limits.clone(),
        });
    }

    fn take_from_user(
        &mut self,
        line: &TranscriptLine,
        message: &ModelMessage,
        blocks: &[ContentBlock],
        turn: Option<&str>,
    ) {
        self.last_words.clear();
        if message.is_text_starting("<command-") {
            self.before_command = false;
        }
        let opening = blocks.first().and_then(|block| block.text.as_ref());
        let marked = opening.is_some_and(|text| text.0.starts_with(INTERRUPTED))
            || message.is_text_starting(INTERRUPTED);
        // The end of an earlier turn can be written after the loop has started.
        let other_turn = turn
            .zip(line.prompt_id)
            .is_some_and(|(ours, its)| ours != its);
        self.interrupted |= marked && !other_turn && !self.before_command;
    }

    /// When the host says that its session went idle. Esc before the model's first word leaves no
    /// other trace.
    pub fn idle_since(&self, host: u32) -> Option<Timestamp> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Registration {
            status: String,
            status_updated_at: i64,
        }
        let config = self.path.as_ref()?.ancestors().nth(3)?;
        let bytes = fs::read(config.join(format!("sessions/{host}.json"))).ok()?;
        let session: Registration = serde_json::from_slice(&bytes).ok()?;
        if session.status != "idle" {
            return None;
        }
        Timestamp::from_millisecond(session.status_updated_at).ok()
    }
}

/// None if it is no `/cancel-ralph`, and empty if it names no loop.
fn id_to_cancel(typed: &str) -> Option<&str> {
    let (command, rest) = typed
        .trim()
        .split_once(char::is_whitespace)
        .unwrap_or((typed.trim(), ""));
    let is_id = rest.trim().chars().all(|c| c.is_ascii_hexdigit());
    let id = if is_id { rest.trim() } else { "" };
    matches!(command, "/cancel-ralph" | "/ralph:cancel-ralph").then_some(id)
}
