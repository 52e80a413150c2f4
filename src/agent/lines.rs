//! Whole lines out of pieces of any size.

use std::mem;

use serde::de::DeserializeOwned;

/// A longer line is skipped.
const LINE_LIMIT: usize = 32 << 20;

#[derive(Debug, Default)]
pub struct Lines {
    line: Vec<u8>,
    overlong: bool,
}

impl Lines {
    /// The lines that these bytes complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.overlong |= self.line.len() + piece.len() > LINE_LIMIT;
            if !self.overlong {
                self.line.extend(piece);
            }
            if piece.ends_with(b"\n") {
                let line = mem::take(&mut self.line);
                if !mem::take(&mut self.overlong) {
                    lines.push(line);
                }
            }
        }
        lines
    }

    /// The same, each read as JSON. A line that is no `T` is skipped.
    pub fn push_json<T: DeserializeOwned>(&mut self, bytes: &[u8]) -> Vec<T> {
        let lines = self.push(bytes);
        let parse = |line: &Vec<u8>| serde_json::from_slice(line).ok();
        lines.iter().filter_map(parse).collect()
    }
}
