//! Splits typed text into words, where a quoted passage or a piece of code never breaks.
//!
//! Unlike a shell, this takes a quote for a quote only where it opens a word and has a partner. Anything else is an
//! apostrophe or an inch mark.

use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Double,
    Single,
}

fn kind(c: char) -> Option<Kind> {
    match c {
        '"' | '“' | '”' | '„' => Some(Kind::Double),
        '\'' | '‘' | '’' | '‚' => Some(Kind::Single),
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
        let mut open = [Vec::new(), Vec::new()];
        let (mut at, mut before) = (0, ' ');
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
            (at, before) = (next, c);
        }
        scanned
    }

    /// A backslash that continues a line is not a word.
    pub fn words(&self) -> Vec<Range<usize>> {
        let mut words = Vec::new();
        let (mut at, mut start) = (0, None);
        while let Some(c) = self.text[at..].chars().next() {
            let continues = c == '\\' && {
                let after = self.text[at + 1..].trim_start_matches([' ', '\t']);
                after.starts_with(['\n', '\r'])
            };
            if c.is_whitespace() || continues {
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
        self.text[range.clone()]
            .chars()
            .next()
            .and_then(kind)
            .is_some()
    }

    /// What is inside, if quotes surround the whole range.
    pub fn unquoted(&self, range: &Range<usize>) -> Option<String> {
        let mut inner = self.text[range.clone()].chars();
        let (first, last) = (kind(inner.next()?)?, kind(inner.next_back()?)?);
        let end = *self.ends.get(&range.start)?;
        // In 'keep the users' files' the passage seems to end early, which leaves the last quote without a partner.
        (first == last && (end == range.end || self.strays.binary_search(&range.end).is_ok())).then(
            || match first {
                Kind::Double => inner.as_str().replace(r#"\""#, "\""),
                Kind::Single => inner.as_str().replace(SHELL_APOSTROPHE, "'"),
            },
        )
    }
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
    let mut later = HashMap::new();
    let mut partners: Vec<_> = runs
        .iter()
        .rev()
        .map(|run| later.insert(&text[run.clone()], run.end))
        .collect();
    partners.reverse();
    let (mut ends, mut done) = (HashMap::new(), 0);
    for (run, partner) in runs.iter().zip(partners) {
        if let Some(end) = partner.filter(|_| run.start >= done) {
            ends.insert(run.start, end);
            done = end;
        }
    }
    ends
}
