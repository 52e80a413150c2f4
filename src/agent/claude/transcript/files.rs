//! The files of a session's transcript, which only ever grow.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Only a tool's result is ever longer, and the hook's memory must not follow it.
const LINE_LIMIT: u64 = 2 << 20;

/// Each by its name within the session's folder, and its path.
pub fn subagent_files(transcript: &Path) -> Vec<(PathBuf, PathBuf)> {
    let folder = transcript.with_extension("").join("subagents");
    let mut files = Vec::new();
    for entry in WalkDir::new(&folder).into_iter().flatten() {
        let file = entry.path();
        let is_transcript = file.extension().is_some_and(|it| it == "jsonl");
        if is_transcript && let Ok(name) = file.strip_prefix(&folder) {
            files.push((name.into(), file.into()));
        }
    }
    files
}

/// Gives each whole line after `offset` to `take`, and returns where the next read starts.
pub fn read_lines(path: &Path, mut offset: u64, take: impl FnMut(&[u8])) -> u64 {
    if let Err(error) = read_on(path, &mut offset, take) {
        tracing::debug!("cannot read {}: {error}", path.display());
    }
    offset
}

fn read_on(path: &Path, offset: &mut u64, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let about = fs::metadata(path)?;
    if about.len() <= *offset || !about.is_file() {
        *offset = about.len().min(*offset);
        return Ok(());
    }
    let mut reader = BufReader::new(File::open(path)?);
    reader.seek(SeekFrom::Start(*offset))?;
    let mut line = Vec::new();
    loop {
        line.clear();
        let mut bounded = reader.by_ref().take(LINE_LIMIT);
        let length = bounded.read_until(b'\n', &mut line)? as u64;
        if line.ends_with(b"\n") {
            take(&line);
        } else if length < LINE_LIMIT {
            return Ok(());
        }
        // The pieces of an overlong line do not parse, and so are skipped.
        *offset += length;
    }
}
