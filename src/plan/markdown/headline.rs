//! What a heading says of its own progress: `[x]`, `✅`, `(done)`, `- DONE`, `(skipped)`.

use std::ops::Range;

use super::marks::{ProgressSign, Style};
use super::numbering::{Numbering, from_first_word};
use super::outline::Outline;
use super::{vocabulary, without};
use crate::plan::{Mark, notes, title};

/// How many bytes are looked at on either side of what may be a marker.
const NEAR: usize = 60;
const TICKS: [char; 4] = ['✅', '✔', '✓', '☑'];
const SKIP: char = '⏭';
const DASHES: [char; 3] = ['-', '–', '—'];

pub struct Headline {
    /// Without the signs.
    pub words: String,
    pub signs: Vec<ProgressSign>,
    /// Where `(done)` goes.
    pub end: usize,
}

impl Headline {
    pub fn of(outline: &Outline, words: &Range<usize>) -> Self {
        let text = outline.text;
        let line = &text[words.clone()];
        let own = match line.split_once(title::BLOCKED_NOTE) {
            Some((own, _)) => own,
            None => line.trim_end_matches(title::BLOCKED_NOTE.trim_end()),
        };
        let end = words.start + own.len();
        let mut signs = Vec::new();
        let mut cuts: Vec<Range<usize>> = Vec::new();
        let mut at = words.start;
        while let Some(first) = text[at..end].chars().next() {
            let before = &text[words.start..at];
            let rest = &text[at..end];
            if let Some((length, status)) = heading_box(outline, before, rest) {
                signs.push(ProgressSign::new(
                    at + 1..at + length - 1,
                    status,
                    Style::Box,
                ));
                cuts.push(at..at + length);
                at += length;
            } else if let Some((length, status)) = marker(before, rest) {
                let from = cuts.last().map_or(words.start, |cut| cut.end);
                let kept = without_separator(&text[from..at], rest);
                let range = from + kept.len()..at + length;
                signs.push(ProgressSign::new(range.clone(), status, Style::Marker));
                cuts.push(range);
                at += length;
            } else {
                at += quoted(rest).unwrap_or(first.len_utf8());
            }
        }
        // "✅ (In progress)" is an author's way to say that it is going well.
        let lower_case = text[words.start..end].to_lowercase();
        if lower_case.contains("in progress") {
            signs.retain(|sign| !text[sign.range.clone()].contains(TICKS));
        }
        Self {
            words: without(text, words.clone(), cuts.iter()).trim().into(),
            signs,
            end,
        }
    }

    pub fn status(&self) -> Mark {
        self.signs.last().map_or(Mark::Open, |sign| sign.status)
    }
}

/// The words before a marker, without the dash that sets it off. A marker in brackets needs no
/// dash, so in "Accept -- (done)" the dashes are the title's.
fn without_separator<'t>(before: &'t str, marker: &str) -> &'t str {
    let words = before.trim_end_matches(|c| c == ' ' || DASHES.contains(&c));
    let separator = &before[words.len()..];
    let is_lone_dash = separator.starts_with(' ') && separator.trim().chars().count() == 1;
    if marker.starts_with('(') && !is_lone_dash {
        return before.trim_end_matches(' ');
    }
    words
}

/// Whether nothing but a number stands before this point.
fn is_before_title(before: &str) -> bool {
    let is_number = || Numbering::of(before).is_some_and(|it| it.title.is_empty());
    before.len() < NEAR && (from_first_word(before).is_empty() || is_number())
}

/// Whether nothing but remarks stand after this point.
fn is_after_title(after: &str) -> bool {
    let after = after.trim_start_matches([' ', '*']);
    !after.starts_with(char::is_alphabetic) || spelled_out(after).is_some()
}

/// The length and the meaning of the box that `rest` begins with.
fn heading_box(outline: &Outline, before: &str, rest: &str) -> Option<(usize, Mark)> {
    let mut inside = rest.strip_prefix('[')?.chars();
    let mark = inside.next()?;
    let after = inside.as_str().strip_prefix(']')?;
    let status = outline.dialect.mark(&mark.to_string())?;
    let is_apart = is_before_title(before) || before.ends_with(' ') && is_after_title(after);
    is_apart.then_some((rest.len() - after.len(), status))
}

/// The length and the meaning of the marker that `rest` begins with. "Show ✅ on success" and "Mark
/// an order COMPLETE" have none.
fn marker(before: &str, rest: &str) -> Option<(usize, Mark)> {
    if let Some(after) = rest.strip_prefix(TICKS) {
        let after = after.trim_start_matches('\u{fe0f}');
        let is_apart = is_before_title(before) || is_after_title(after);
        return is_apart.then_some((rest.len() - after.len(), Mark::Done));
    }
    if let Some(after) = rest.strip_prefix(SKIP) {
        let after = after.trim_start_matches('\u{fe0f}');
        let word = after.split_whitespace().next().unwrap_or_default();
        let is_apart = is_after_title(after) || !word.contains(char::is_lowercase);
        return is_apart.then_some((rest.len() - after.len(), Mark::Skipped));
    }
    if let Some(inside) = rest.strip_prefix(['(', '[']) {
        let end = inside[..inside.floor_char_boundary(NEAR)].find([')', ']'])?;
        let words = &inside[..end];
        // In "Parse :( (done)" the first bracket is one of the title's.
        if words.contains(['(', '[']) {
            return None;
        }
        let status = status_word(words)?;
        let is_apart = is_before_title(before) || is_after_title(&inside[end + 1..]);
        return is_apart.then_some((end + 2, status));
    }
    let sign = before.strip_suffix(' ')?.trim_end_matches('\u{fe0f}');
    let title = sign
        .strip_suffix(TICKS)
        .or_else(|| sign.strip_suffix([SKIP, '❌', '🚫']))
        .or_else(|| sign.strip_suffix(DASHES))?;
    if is_before_title(title) {
        return None;
    }
    spelled_out(rest)
}

/// A status that runs to the end of the heading, or to a remark.
fn spelled_out(rest: &str) -> Option<(usize, Mark)> {
    let words = rest[..rest.floor_char_boundary(NEAR)].split(" (").next()?;
    if !words
        .trim_start_matches('*')
        .starts_with(char::is_alphabetic)
    {
        return None;
    }
    Some((words.len(), status_word(words)?))
}

/// A date may follow the word, but "complete rewrite" is no status.
fn status_word(words: &str) -> Option<Mark> {
    let alphabetic = words
        .split([' ', '-'])
        .filter(|word| word.contains(char::is_alphabetic));
    if alphabetic.count() > 1 {
        return None;
    }
    vocabulary::status(words).filter(|mark| matches!(mark, Mark::Done | Mark::Skipped))
}

/// The length of the note or the code that `rest` begins with.
fn quoted(rest: &str) -> Option<usize> {
    if rest.starts_with('`') {
        return notes::code_length(rest);
    }
    let (_, value) = notes::key(rest.strip_prefix('(')?)?;
    let after = notes::closing(value).map_or("", |end| &value[end + 1..]);
    Some(rest.len() - after.len())
}
