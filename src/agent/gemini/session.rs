//! The file in which Gemini CLI keeps a conversation. The stream tells of tokens only at its end,
//! so this is where those of a running or a killed process are.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use super::event::GeminiUsage;
use crate::agent::lines::LineSplitter;
use crate::judge::limits::Spend;

/// The file is made as the process starts, or never.
const MOST_SEARCHES: u32 = 50;
const PIECE: u64 = 1 << 20;

pub struct Session {
    projects: PathBuf,
    name_end: String,
    searches: u32,
    file: Option<File>,
    lines: LineSplitter,
    /// A reply is written again whenever it changes, and a resumed conversation has earlier ones.
    counted_until: Timestamp,
    pub spend: Spend,
}

#[derive(Deserialize)]
struct GeminiReply {
    timestamp: Timestamp,
    tokens: TokenCounts,
}

#[derive(Deserialize)]
struct TokenCounts {
    total: u64,
    input: u64,
    cached: u64,
}

impl Session {
    pub fn new(home: &Path, id: &str, started: Timestamp) -> Self {
        let short_id: String = id.chars().take(8).collect();
        Self {
            projects: home.join("tmp"),
            name_end: format!("-{short_id}.jsonl"),
            searches: 0,
            file: None,
            lines: LineSplitter::default(),
            counted_until: started,
            spend: Spend::default(),
        }
    }

    /// Counts what was written since the last time.
    pub fn read_on(&mut self) {
        if self.file.is_none() && self.searches < MOST_SEARCHES {
            self.searches += 1;
            self.file = self.find();
        }
        while let Some(piece) = self.next_piece() {
            for reply in self.lines.push_json(&piece) {
                self.count(reply);
            }
        }
    }

    fn find(&self) -> Option<File> {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let newest = entries(&self.projects)
            .flat_map(|project| entries(&project.path().join("chats")))
            .filter(|chat| chat.file_name().to_string_lossy().ends_with(&self.name_end))
            .max_by_key(|chat| chat.metadata().and_then(|it| it.modified()).ok())?;
        File::open(newest.path()).ok()
    }

    fn next_piece(&self) -> Option<Vec<u8>> {
        let mut piece = Vec::new();
        let file = self.file.as_ref()?;
        let length = file.take(PIECE).read_to_end(&mut piece).ok()?;
        (length > 0).then_some(piece)
    }

    fn count(&mut self, reply: GeminiReply) {
        let GeminiReply { timestamp, tokens } = reply;
        if timestamp > self.counted_until {
            self.counted_until = timestamp;
            let usage = GeminiUsage {
                total: tokens.total,
                input: tokens.input,
                cached: tokens.cached,
            };
            self.spend += usage.tokens().spend();
        }
    }
}
