//! The file that keeps an agent's output, which never grows far past a cap.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const KEPT_MIB: u64 = 8;
const KEPT_AT_EACH_END: u64 = KEPT_MIB << 20;
const CAP: u64 = 2 * KEPT_AT_EACH_END;
/// A cut copies the end of the file, so until the output is over it waits for this length.
const CAP_WHILE_OPEN: u64 = 2 * CAP;

pub struct SavedOutput {
    path: PathBuf,
    file: File,
    /// How long the file would be without the cap.
    uncut_length: u64,
    /// Where the middle was taken out, once it has been.
    gap: Option<u64>,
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
        let uncut_length = file.seek(SeekFrom::End(0))?;
        Ok(Self {
            path: path.into(),
            file,
            uncut_length,
            gap: None,
            error: None,
        })
    }

    /// A full disk does not stop the agent.
    pub fn push(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.append(bytes).err();
        }
    }

    /// Gives a notice unless the file holds all of the output.
    pub fn close(mut self) -> Option<String> {
        if self.error.is_none() {
            self.error = self.cut_if_over(CAP).err();
        }
        let path = self.path.display();
        if let Some(error) = self.error {
            return Some(format!(
                "the agent's output could not all be saved in {path}: {error}"
            ));
        }
        if self.gap.is_some() {
            return Some(format!(
                "the agent's saved output was cut to its first and last {KEPT_MIB} MiB: {path}"
            ));
        }
        None
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.uncut_length += bytes.len() as u64;
        self.cut_if_over(CAP_WHILE_OPEN)
    }

    /// Cuts between lines where there are any, and marks the gap in JSON, so that a stream stays
    /// readable by programs.
    fn cut_if_over(&mut self, cap: u64) -> io::Result<()> {
        let length = self.file.stream_position()?;
        if length <= cap {
            return Ok(());
        }
        let gap = match self.gap {
            Some(gap) => gap,
            None => self.length_of_start()?,
        };
        self.gap = Some(gap);

        let mut end = tempfile::tempfile_in(self.path.with_file_name(""))?;
        let start_of_end = self.start_of_end(length)?;
        self.file.seek(SeekFrom::Start(start_of_end))?;
        let end_length = io::copy(&mut self.file, &mut end)?;
        end.rewind()?;

        let left_out = self.uncut_length - gap - end_length;
        self.file.set_len(gap)?;
        self.file.seek(SeekFrom::End(0))?;
        writeln!(self.file, "\n{{\"ralph\":\"{left_out} bytes left out\"}}")?;
        io::copy(&mut end, &mut self.file)?;
        Ok(())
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

    /// After the first line break in the part that is kept, unless nothing would be left.
    fn start_of_end(&mut self, length: u64) -> io::Result<u64> {
        let earliest = self.file.seek(SeekFrom::Start(length - KEPT_AT_EACH_END))?;
        let broken_line = BufReader::new(&self.file).skip_until(b'\n')? as u64;
        if broken_line == KEPT_AT_EACH_END {
            return Ok(earliest);
        }
        Ok(earliest + broken_line)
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

    #[test]
    fn a_flood_stays_small_on_disk_and_its_one_mark_counts_all_that_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("output");
        let piece = format!("{:0999}\n", 0).repeat(1000);
        let mut saved = SavedOutput::open(&path).unwrap();
        for _ in 0..80 {
            saved.push(piece.as_bytes());
            assert!(path.metadata().unwrap().len() <= CAP_WHILE_OPEN);
        }
        assert!(saved.close().unwrap().contains("was cut"));
        let text = std::fs::read_to_string(path).unwrap();
        let (kept, marks): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.len() == 999);
        assert_eq!(kept.len(), 2 * 8388);
        // The line break before the mark is the mark's own.
        assert_eq!(marks, [r#"{"ralph":"63224001 bytes left out"}"#]);
    }

    #[test]
    fn output_without_a_line_break_keeps_both_ends() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("output");
        let mut saved = SavedOutput::open(&path).unwrap();
        saved.push(&vec![b'a'; 20 << 20]);
        saved.push(&vec![b'z'; 20 << 20]);
        saved.close();
        let text = std::fs::read_to_string(path).unwrap();
        let start = "a".repeat(8 << 20);
        let end = "z".repeat(8 << 20);
        assert!(text == format!("{start}\n{{\"ralph\":\"25165824 bytes left out\"}}\n{end}"));
    }
}
