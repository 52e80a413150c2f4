//! Whole lines out of pieces of any size.

use serde::de::DeserializeOwned;

/// A longer line is skipped.
const LINE_LIMIT: usize = 32 << 20;

#[derive(Debug, Default)]
pub struct LineSplitter {
    line: Vec<u8>,
    overlong: bool,
}

impl LineSplitter {
    /// Gives `take` each line that these bytes complete. All lines share one buffer.
    pub fn push(&mut self, bytes: &[u8], mut take: impl FnMut(&[u8])) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.overlong |= self.line.len() + piece.len() > LINE_LIMIT;
            if !self.overlong {
                self.line.extend(piece);
            }
            if piece.ends_with(b"\n") {
                if !self.overlong {
                    take(&self.line);
                }
                self.line.clear();
                self.overlong = false;
            }
        }
    }

    /// The lines that these bytes complete, as text.
    pub fn push_text(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        self.push(bytes, |line| {
            lines.push(String::from_utf8_lossy(line).into());
        });
        lines
    }

    /// The same, each read as JSON. A line that is no `T` is skipped.
    pub fn push_json<T: DeserializeOwned>(&mut self, bytes: &[u8]) -> Vec<T> {
        let mut values = Vec::new();
        self.push(bytes, |line| values.extend(serde_json::from_slice(line)));
        values
    }
}
