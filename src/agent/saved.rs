//! The file that keeps an agent's output, which never grows far past a cap.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::sys::capture::Tail;

const KEPT_MIB: u64 = 8;
const KEPT_AT_EACH_END: u64 = KEPT_MIB << 20;
const CAP: u64 = 2 * KEPT_AT_EACH_END;

pub struct SavedOutput {
    path: PathBuf,
    file: File,
    /// How long the file would be without the cap.
    length: u64,
    tail: Tail,
    error: Option<io::Error>,
}

impl SavedOutput {
    /// A call that is made again adds to the same file, under the same cap.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::options()
            .create(true)
            .truncate(false)
            .read(true)
            .write(true)
            .open(path)?;
        let length = file.seek(SeekFrom::End(0))?;
        Ok(Self {
            path: path.into(),
            file,
            length,
            tail: Tail::new(usize::try_from(KEPT_AT_EACH_END).unwrap_or(usize::MAX)),
            error: None,
        })
    }

    /// A full disk does not stop the agent.
    pub fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.tail.push(bytes);
        if self.length <= CAP && self.error.is_none() {
            self.error = self.file.write_all(bytes).err();
        }
    }

    /// Gives a notice unless the file holds all of the output.
    pub fn close(mut self) -> Option<String> {
        if self.length > CAP && self.error.is_none() {
            self.error = self.replace_middle().err();
        }
        let path = self.path.display();
        if let Some(error) = self.error {
            return Some(format!(
                "the agent's output could not all be saved in {path}: {error}"
            ));
        }
        if self.length > CAP {
            return Some(format!(
                "the agent's saved output was cut to its first and last {KEPT_MIB} MiB: {path}"
            ));
        }
        None
    }

    /// Cuts between lines where there are any, and marks the gap in JSON, so that a stream stays
    /// readable by programs.
    fn replace_middle(&mut self) -> io::Result<()> {
        let start_length = self.length_of_start()?;
        let end = whole_lines(self.tail.bytes());
        let left_out = self.length - start_length - end.len() as u64;
        self.file.set_len(start_length)?;
        self.file.seek(SeekFrom::End(0))?;
        writeln!(self.file, "\n{{\"ralph\":\"{left_out} bytes left out\"}}")?;
        self.file.write_all(end)
    }

    /// Up to the last line break in the part that is kept, or all of that part.
    fn length_of_start(&mut self) -> io::Result<u64> {
        self.file.rewind()?;
        let start = BufReader::new((&self.file).take(KEPT_AT_EACH_END));
        let mut last_break = None;
        for (at, byte) in (0..).zip(start.bytes()) {
            if byte? == b'\n' {
                last_break = Some(at);
            }
        }
        Ok(last_break.unwrap_or(KEPT_AT_EACH_END))
    }
}

/// Drops the first line if its start may be missing, unless nothing else would be left.
fn whole_lines(tail: &[u8]) -> &[u8] {
    if (tail.len() as u64) < KEPT_AT_EACH_END {
        return tail;
    }
    match tail.iter().position(|&byte| byte == b'\n') {
        Some(at) if at + 1 < tail.len() => &tail[at + 1..],
        _ => tail,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_that_share_a_file_share_its_cap() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("output");
        for name in ["first", "second", "third"] {
            let mut saved = SavedOutput::open(&path).unwrap();
            saved.push(format!("{name}\n").as_bytes());
            saved.push(&b"123456789\n".repeat(1 << 20));
            saved.push(format!("{name} ends\n").as_bytes());
            assert_eq!(saved.close().is_some(), name != "first");
        }
        let text = std::fs::read_to_string(path).unwrap();
        assert!(text.len() as u64 <= CAP + 100);
        assert!(text.starts_with("first\n"));
        assert!(text.ends_with("third ends\n"));
    }
}
