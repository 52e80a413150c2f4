//! Follows a session's transcript, and those of its subagents, from where the last read ended.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::message::Message;
use super::usage::{Meter, Quota};
use crate::agent::calls::Calls;

/// Only a tool's result is ever longer, and the hook's memory must not follow it.
const LINE_LIMIT: u64 = 2 << 20;
const INTERRUPTED: &str = "[Request interrupted by user";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    path: Option<PathBuf>,
    offset: u64,
    subagents: BTreeMap<PathBuf, u64>,
    /// Set until the first read, if the file was unknown at the start: what is older is not the loop's.
    since: Option<Timestamp>,
    pub meter: Meter,
    /// How many times `/cancel-ralph` is in the queue of typed messages.
    pub cancels: u32,
    pub interrupted: bool,
    /// Set while the model's last message is an API error.
    pub error: Option<ApiError>,
    /// The end of the model's last message, unless something has followed it.
    pub last_words: String,
    /// The id of the model's last tool call.
    #[serde(default)]
    pub last_call: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ApiError {
    pub kind: String,
    pub text: String,
    pub quota: Option<Quota>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    timestamp: Option<&'a str>,
    prompt_id: Option<&'a str>,
    operation: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    error: Option<&'a str>,
    quota_limits: Option<Quota>,
}

impl Transcript {
    /// Starts at the end of what is there now, with this many tokens already counted.
    pub fn follow(path: Option<&Path>, tokens: u64, now: Timestamp) -> Self {
        let length = |path: &Path| fs::metadata(path).map_or(0, |about| about.len());
        let subagents = path
            .into_iter()
            .flat_map(subagent_files)
            .map(|(name, file)| (name, length(&file)))
            .collect();
        let (offset, since) = (path.map_or(0, length), path.is_none().then_some(now));
        Self {
            path: path.map(Into::into),
            offset,
            subagents,
            since,
            meter: Meter::starting_at(tokens),
            ..Self::default()
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Reads what is new. The file moves when the session enters a worktree, so each event says where it is.
    pub fn catch_up(
        &mut self,
        path: Option<&Path>,
        turn: Option<&str>,
        mut calls: Option<&mut Calls>,
    ) {
        let Some(path) = path.or(self.path.as_deref()).map(PathBuf::from) else {
            return;
        };
        self.offset = read_lines(&path, self.offset, |line| {
            self.take(line, turn, calls.as_deref_mut());
        });
        for (name, file) in subagent_files(&path) {
            let offset = self.subagents.get(&name).copied().unwrap_or(0);
            let offset = read_lines(&file, offset, |line| {
                if let Some(message) = self.parse(line).and_then(|line| line.message) {
                    self.meter.count(&message);
                }
            });
            self.subagents.insert(name, offset);
        }
        (self.path, self.since) = (Some(path), None);
    }

    fn parse<'a>(&self, line: &'a [u8]) -> Option<Line<'a>> {
        let line: Line = serde_json::from_slice(line).ok()?;
        let older = |since: Timestamp| {
            line.timestamp
                .and_then(|at| at.parse::<Timestamp>().ok())
                .is_some_and(|at| at.as_millisecond() < since.as_millisecond())
        };
        (!self.since.is_some_and(older)).then_some(line)
    }

    pub fn take(&mut self, line: &[u8], turn: Option<&str>, calls: Option<&mut Calls>) {
        let Some(line) = self.parse(line) else { return };
        let content = || {
            line.content
                .and_then(|content| serde_json::from_str::<String>(content.get()).ok())
        };
        let spoken = line
            .message
            .as_ref()
            .filter(|_| matches!(line.kind, "assistant" | "user"));
        let blocks = spoken.map(Message::blocks).unwrap_or_default();
        if let Some(calls) = calls {
            super::tools::observe(calls, &blocks);
        }
        match (line.kind, &line.message) {
            ("queue-operation", _) => match (line.operation, content()) {
                (Some("enqueue"), Some(typed)) => self.cancels += u32::from(is_cancel(&typed)),
                (Some("enqueue"), None) => {}
                (_, Some(typed)) => {
                    self.cancels = self.cancels.saturating_sub(
                        typed
                            .lines()
                            .filter(|line| is_cancel(line))
                            .map(|_| 1)
                            .sum(),
                    );
                }
                // The queue is being run, so a cancel in it will arrive by itself.
                (_, None) => self.cancels = 0,
            },
            ("assistant", Some(message)) => {
                self.meter.count(message);
                let (call, text) = blocks
                    .into_iter()
                    .next_back()
                    .map(|block| (block.id, block.text))
                    .unwrap_or_default();
                self.last_call = call.or(self.last_call.take());
                let text = text.unwrap_or_default().0;
                self.last_words = crate::text::tail(text.trim(), 60)
                    .trim_start_matches('…')
                    .into();
                self.error = line.error.map(|kind| ApiError {
                    kind: kind.into(),
                    text: crate::text::line(&text, 300),
                    quota: line.quota_limits,
                });
            }
            ("user", Some(message)) => {
                self.last_words.clear();
                // The end of an earlier turn can be written after the loop has started.
                let this_turn = turn
                    .zip(line.prompt_id)
                    .is_none_or(|(ours, its)| ours == its);
                let opening = blocks.first().and_then(|block| block.text.as_ref());
                let marked = opening.is_some_and(|text| text.0.starts_with(INTERRUPTED))
                    || message.is_text_starting(INTERRUPTED);
                self.interrupted |= this_turn && marked;
            }
            // Esc during the wait for a usage limit leaves only this notice.
            ("system", _) => {
                self.interrupted |=
                    content().is_some_and(|text| text.starts_with("Automatic continue cancelled"));
            }
            _ => {}
        }
    }
}

fn is_cancel(typed: &str) -> bool {
    matches!(
        typed.split_whitespace().next(),
        Some("/cancel-ralph" | "/ralph:cancel-ralph")
    )
}

/// Each by its name within the session's folder, and its path.
fn subagent_files(transcript: &Path) -> Vec<(PathBuf, PathBuf)> {
    let folder = transcript.with_extension("").join("subagents");
    let files = walkdir::WalkDir::new(&folder)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let files = files.filter(|file| {
        file.extension()
            .is_some_and(|extension| extension == "jsonl")
    });
    files
        .filter_map(|file| Some((file.strip_prefix(&folder).ok()?.into(), file)))
        .collect()
}

/// Gives each whole line after `offset` to `take`, and returns where the next read starts.
fn read_lines(path: &Path, mut offset: u64, mut take: impl FnMut(&[u8])) -> u64 {
    let mut read = || -> io::Result<()> {
        let about = fs::metadata(path)?;
        if about.len() <= offset || !about.is_file() {
            offset = offset.min(about.len());
            return Ok(());
        }
        let mut reader = BufReader::new(File::open(path)?);
        reader.seek(SeekFrom::Start(offset))?;
        let mut line = Vec::new();
        loop {
            line.clear();
            let length = (&mut reader)
                .take(LINE_LIMIT)
                .read_until(b'\n', &mut line)? as u64;
            if line.ends_with(b"\n") {
                take(&line);
            } else if length < LINE_LIMIT {
                return Ok(());
            }
            // The pieces of an overlong line do not parse, and so are skipped.
            offset += length;
        }
    };
    if let Err(error) = read() {
        tracing::debug!("cannot read {}: {error}", path.display());
    }
    offset
}

/// When the host says that its session went idle. Esc before the model's first word leaves no other trace.
pub fn idle_since(transcript: &Path, pid: u32) -> Option<Timestamp> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Registration {
        status: String,
        status_updated_at: i64,
    }
    let file = transcript
        .ancestors()
        .nth(3)?
        .join(format!("sessions/{pid}.json"));
    let session: Registration = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    Timestamp::from_millisecond(session.status_updated_at)
        .ok()
        .filter(|_| session.status == "idle")
}
