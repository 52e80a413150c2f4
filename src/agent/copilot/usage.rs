//! Counts tokens in the log that Copilot keeps of a session.
//!
//! Its stream has none, and `--usage-output-file` is written only at the exit, when no limit can
//! hold any more. The log has a record for each request, a subagent's too, and outlives a kill.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde_json::Value;

use crate::agent::json::count;
use crate::agent::lines::LineSplitter;
use crate::agent::tokens::Tokens;
use crate::judge::limits::Spend;

#[derive(Default)]
pub struct CopilotUsage {
    log: PathBuf,
    offset: u64,
    lines: LineSplitter,
    pub spend: Spend,
    pub has_records: bool,
}

pub fn log_of(session: &str) -> PathBuf {
    let home = match env::var_os("COPILOT_HOME") {
        Some(home) if !home.is_empty() => home.into(),
        _ => env::home_dir().unwrap_or_default().join(".copilot"),
    };
    let session = home.join("session-state").join(session);
    session.join("events.jsonl")
}

impl CopilotUsage {
    /// What the log has already was counted by an earlier call.
    pub fn from_now_on(log: PathBuf) -> Self {
        Self {
            offset: fs::metadata(&log).map_or(0, |it| it.len()),
            log,
            ..Self::default()
        }
    }

    pub fn catch_up(&mut self) -> io::Result<()> {
        let mut log = File::open(&self.log)?;
        log.seek(SeekFrom::Start(self.offset))?;
        let mut buffer = [0; 8192];
        loop {
            let length = log.read(&mut buffer)?;
            if length == 0 {
                return Ok(());
            }
            self.offset += length as u64;
            for line in self.lines.push_json(&buffer[..length]) {
                self.read(&line);
            }
        }
    }

    fn read(&mut self, line: &Value) {
        if line["type"] != "session.usage_record" {
            return;
        }
        let usage = &line["data"]["usage"];
        self.has_records |= usage.is_object();
        let cache_read = count(&usage["cacheReadTokens"]);
        let cache_written = count(&usage["cacheWriteTokens"]);
        let cached = cache_read.saturating_add(cache_written);
        let tokens = Tokens {
            input: count(&usage["inputTokens"]).saturating_sub(cached),
            output: count(&usage["outputTokens"]),
            cache_written,
            cache_read,
        };
        self.spend += tokens.spend();
    }
}
