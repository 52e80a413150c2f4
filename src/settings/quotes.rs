//! Splits typed text into words, where a quoted passage or a piece of code never breaks.
//!
//! Unlike a shell, this takes a quote for a quote only where it opens a word and has a partner.
//! Anything else is an apostrophe or an inch mark.

use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum QuoteMark {
    Double,
    Single,
}

fn kind(c: char) -> Option<QuoteMark> {
    match c {
        '"' | '“' | '”' | '„' => Some(QuoteMark::Double),
        '\'' | '‘' | '’' | '‚' => Some(QuoteMark::Single),
        _ => None,
    }
}

/// How a shell user writes an apostrophe inside single quotes.
const SHELL_APOSTROPHE: &str = r"'\''";

pub struct Scanned<'a> {
    pub text: &'a str,
    /// Where each piece of code and each quoted passage ends, by where it starts.
    ends: HashMap<usize, usize>,
    /// Where each closing quote without a partner ends, in order.
    strays: Vec<usize>,
}

impl<'a> Scanned<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut scanned = Self {
            text,
            ends: code(text),
            strays: Vec::new(),
        };
        // Where the passages begin that are still open, for each kind of quote.
        let mut open = [Vec::new(), Vec::new()];
        let mut at = 0;
        let mut before = ' ';
        while let Some(c) = text[at..].chars().next() {
            let rest = &text[at..];
            let mut next = at + c.len_utf8();
            if let Some(&end) = scanned.ends.get(&at) {
                next = end;
            } else if rest.starts_with(SHELL_APOSTROPHE) {
                next = at + SHELL_APOSTROPHE.len();
            } else if rest.starts_with(r#"\""#) || rest.starts_with(r"\\") {
                next = at + 2;
            } else if let Some(kind) = kind(c) {
                let stack = &mut open[kind as usize];
                let after = text[next..].chars().next().unwrap_or(' ');
                let starts_word = before.is_whitespace() || "([{=".contains(before);
                if starts_word && (stack.is_empty() || !after.is_whitespace()) {
                    stack.push(at);
                } else if !after.is_alphanumeric() {
                    match stack.pop() {
                        Some(start) => drop(scanned.ends.insert(start, next)),
                        None => scanned.strays.push(next),
                    }
                }
            }
            at = next;
            before = c;
        }
        scanned
    }

    pub fn at(&self, range: &Range<usize>) -> &'a str {
        &self.text[range.clone()]
    }

    /// A backslash that continues a line is not a word.
    pub fn words(&self) -> Vec<Range<usize>> {
        let mut words = Vec::new();
        let mut at = 0;
        let mut start = None;
        while let Some(c) = self.text[at..].chars().next() {
            if c.is_whitespace() || continues_line(&self.text[at..]) {
                words.extend(start.take().map(|start| start..at));
            } else {
                start.get_or_insert(at);
            }
            at = self.ends.get(&at).copied().unwrap_or(at + c.len_utf8());
        }
        words.extend(start.map(|start| start..at));
        words
    }

    pub fn starts_with_quote(&self, range: &Range<usize>) -> bool {
        self.at(range).starts_with(|c| kind(c).is_some())
    }

    /// What is inside, if quotes surround the whole range.
    pub fn unquoted(&self, range: &Range<usize>) -> Option<String> {
        let mut inner = self.at(range).chars();
        let first = kind(inner.next()?)?;
        let last = kind(inner.next_back()?)?;
        let end = *self.ends.get(&range.start)?;
        // In 'keep the users' files' the passage seems to end early, which leaves the last quote
        // without a partner.
        let closes = end == range.end || self.strays.binary_search(&range.end).is_ok();
        if first != last || !closes {
            return None;
        }
        Some(match first {
            QuoteMark::Double => inner.as_str().replace(r#"\""#, "\""),
            QuoteMark::Single => inner.as_str().replace(SHELL_APOSTROPHE, "'"),
        })
    }
}

fn continues_line(text: &str) -> bool {
    let Some(after) = text.strip_prefix('\\') else {
        return false;
    };
    let after = after.trim_start_matches([' ', '\t']);
    after.starts_with(['\n', '\r'])
}

/// Pairs each run of backticks, or of three tildes or more, with the next run like it.
fn code(text: &str) -> HashMap<usize, usize> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, mark) in text.match_indices(['`', '~']) {
        match runs.last_mut() {
            Some(run) if run.end == at && text[run.start..].starts_with(mark) => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs.retain(|run| run.len() >= 3 || text[run.start..].starts_with('`'));
    // From the back, so that each run finds where the next one like it ends.
    let mut nearest = HashMap::new();
    let mut pairs = Vec::new();
    for run in runs.into_iter().rev() {
        if let Some(end) = nearest.insert(&text[run.clone()], run.end) {
            pairs.push(run.start..end);
        }
    }
    let mut ends = HashMap::new();
    let mut covered = 0;
    for pair in pairs.into_iter().rev() {
        if pair.start >= covered {
            ends.insert(pair.start, pair.end);
            covered = pair.end;
        }
    }
    ends
}
