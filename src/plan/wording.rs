//! Whether a task still says what it said.
//!
//! Layout is not wording, and neither is a mark or a `BLOCKED` note. Whole lines may be added,
//! since agents note their progress that way. Words added to one of the task's own lines change
//! what it asks for.

use super::{notes, title};

/// What may be added to the end of a line as a way of ticking it.
const TICKS: [&str; 3] = ["done", "complete", "completed"];

/// A task's own text, as lines of words and symbols.
pub struct Wording {
    lines: Vec<Vec<WordToken>>,
}

struct WordToken {
    text: String,
    /// The number of a list entry, which a formatter may change.
    ordinal: bool,
}

impl WordToken {
    fn matches(&self, other: &Self) -> bool {
        self.text == other.text || (self.ordinal && other.ordinal)
    }

    fn is_tick(&self) -> bool {
        !self.text.contains(char::is_alphanumeric)
            || TICKS
                .iter()
                .any(|tick| self.text.eq_ignore_ascii_case(tick))
    }
}

impl Wording {
    pub fn of(own_text: &str) -> Self {
        let text = with_notes_last(own_text);
        let mut lines = Vec::new();
        for (index, line) in text.lines().enumerate() {
            let is_title = index == 0;
            let tokens = tokens(&without_blocked(line, is_title), is_title);
            if !tokens.is_empty() {
                lines.push(tokens);
            }
        }
        Self { lines }
    }

    /// Whether `now` has all of this wording, in order, with nothing but whole lines added below
    /// its title.
    pub fn is_kept_in(&self, now: &Self) -> bool {
        let original: Vec<_> = self.lines.iter().flatten().collect();
        let mut missing = &original[..];
        for (index, line) in now.lines.iter().enumerate() {
            let pairs = line.iter().zip(missing);
            let same = pairs.take_while(|(now, was)| now.matches(was)).count();
            if line[same..].iter().all(WordToken::is_tick) {
                missing = &missing[same..];
            } else if index == 0 && !original.is_empty() {
                return false;
            }
        }
        missing.is_empty()
    }

    /// The same however the text is wrapped. Adding lines at the end leaves it a prefix.
    pub fn key(&self) -> String {
        let mut key = String::new();
        for token in self.lines.iter().flatten() {
            key.push_str(&token.text);
            key.push(' ');
        }
        key
    }
}

/// Puts each `(after: ...)` and `(model: ...)` on a line of its own, so that one may be added but
/// not taken away. Checks are left out, since the goalposts hold them apart.
fn with_notes_last(mut text: &str) -> String {
    let mut prose = String::new();
    let mut moved = Vec::new();
    while let Some((before, inside)) = text.split_once('(') {
        let Some((key, value)) = notes::key(inside) else {
            prose.push_str(before);
            prose.push('(');
            text = inside;
            continue;
        };
        let Some(end) = notes::closing(value) else {
            break;
        };
        prose.push_str(before);
        if key != "verify" {
            let entries = value[..end].split(|c: char| c == ',' || c.is_whitespace());
            let entries = entries.filter(|entry| !["", "and", "none"].contains(entry));
            moved.extend(entries.map(|entry| format!("\n{key} {entry}")));
        }
        text = &value[end + 1..];
    }
    moved.sort();
    prose + text + &moved.concat()
}

fn without_blocked(line: &str, is_title: bool) -> String {
    // The note that ralph writes, which is one whatever stands before it.
    let line = line
        .split_once(title::BLOCKED_NOTE)
        .map_or(line, |(own, _)| own);
    let Some(at) = title::blocked_marker(line) else {
        return line.into();
    };
    let before = line[..at].trim_end_matches("**");
    let after = &line[at + title::BLOCKED.len()..];
    if let Some(before) = before.strip_suffix(['(', '[']) {
        let rest = after.split_once([')', ']']).map_or("", |(_, rest)| rest);
        return format!("{before}{rest}");
    }
    let is_first = title::is_only_label(before) || !before.contains(char::is_alphanumeric);
    if is_title && is_first {
        return format!("{before}{}", after.trim_start_matches("**"));
    }
    before.into()
}

fn tokens(line: &str, is_title: bool) -> Vec<WordToken> {
    let mut tokens = Vec::new();
    let is_rule = line.chars().all(|c| "|-:=*_ \t".contains(c));
    if is_rule {
        return tokens;
    }
    // Formatters choose between two ways of writing emphasis and fences, and add or remove escapes.
    let line = line.replace('\\', "").replace('_', "*");
    let line = line.replace("**", "").replace("~~~", "```");
    for (index, word) in line.split_whitespace().enumerate() {
        let starts_entry = index == 0 && !is_title;
        if matches!(word, "-" | "–" | "—") || (starts_entry && matches!(word, "*" | "+")) {
            continue;
        }
        let number = word
            .strip_suffix(['.', ')'])
            .filter(|number| number.parse::<u32>().is_ok());
        if let Some(number) = number {
            tokens.push(WordToken {
                text: number.into(),
                ordinal: starts_entry,
            });
        } else {
            split_word(word.trim_end_matches(['.', ',', ':', ';']), &mut tokens);
        }
    }
    tokens
}

/// Only ASCII letters and digits hold together, since text without spaces can be wrapped at any
/// character.
fn split_word(mut word: &str, tokens: &mut Vec<WordToken>) {
    while let Some(first) = word.chars().next() {
        let letters = word.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let (text, rest) = word.split_at(letters.max(first.len_utf8()));
        tokens.push(WordToken {
            text: text.into(),
            ordinal: false,
        });
        word = rest;
    }
}
