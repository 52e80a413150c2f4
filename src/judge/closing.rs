//! An agent's closing words: its final message, as another reader should get it.

use super::promise;
use crate::text;

/// How many bytes of them are passed on.
pub const LONGEST: usize = 1500;

/// What these hold is for ralph, which passes it on in its own way or not at all.
const TAGS_FOR_RALPH: [&str; 5] = ["promise", "lesson", "forget", "commit", "tests"];

/// The last `most` bytes or so of the message, without what it says to ralph.
pub fn words(message: &str, most: usize) -> String {
    let tags = TAGS_FOR_RALPH
        .iter()
        .flat_map(|name| promise::tags(message, name));
    let mut ranges: Vec<_> = tags.map(|(range, _)| range).collect();
    ranges.sort_by_key(|range| range.start);
    let mut kept = String::new();
    let mut from = 0;
    for range in ranges {
        kept.push_str(&message[from..range.start.max(from)]);
        from = range.end.max(from);
    }
    kept.push_str(&message[from..]);
    // A tag may have stood in emphasis, which is now empty.
    let is_empty = |line: &str| line.trim_matches(['*', '_', ' ', '\t']).is_empty();
    let lines: Vec<_> = kept.lines().filter(|line| !is_empty(line)).collect();
    text::plain(&text::tail(lines.join("\n").trim(), most))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_said_to_ralph_is_left_out() {
        let message = "Added refunds.\n\n<commit>Add refunds</commit>\n<lesson>Use uv.</lesson>\n\
                       I chose cents.\n\n**<promise>DONE</promise>**\n";
        assert_eq!(words(message, 100), "Added refunds.\nI chose cents.");
    }

    #[test]
    fn a_long_message_keeps_its_end() {
        assert_eq!(words("first last <promise>DONE</promise>", 4), "…last");
    }
}
