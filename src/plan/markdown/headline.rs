//! What a heading says of its own progress: `[x]`, `✅`, `(done)`, `- DONE`, `(skipped)`.

use std::ops::Range;

use super::marks::{Sign, Style};
use super::outline::Outline;
use super::{vocabulary, without};
use crate::plan::{Mark, notes};

const LONGEST: usize = 400;
const TICKS: [char; 4] = ['✅', '✔', '✓', '☑'];

pub struct Headline {
    /// Without the signs.
    pub words: String,
    pub signs: Vec<Sign>,
    /// Where `(done)` goes.
    pub end: usize,
}

impl Headline {
    pub fn of(outline: &Outline, words: &Range<usize>) -> Self {
        let text = outline.text;
        let line = &text[words.clone()];
        let end = words.start + line.find(" - BLOCKED: ").unwrap_or(line.len());
        let mut signs = Vec::new();
        let mut cuts: Vec<Range<usize>> = Vec::new();
        let mut at = words.start;
        while let Some(first) = text[at..end].chars().next() {
            // No title is this long, and the end is where ralph writes.
            if at - words.start > LONGEST && end - at > LONGEST {
                at = text.floor_char_boundary(end - LONGEST / 2);
                continue;
            }
            let rest = &text[at..end];
            let from = cuts.last().map_or(words.start, |cut| cut.end);
            if let Some((length, status)) = heading_box(outline, rest) {
                signs.push(Sign::new(at + 1..at + length - 1, status, Style::Box));
                cuts.push(at..at + length);
                at += length;
            } else if let Some((length, status)) = marker(&text[words.start..at], rest) {
                let start = from + text[from..at].trim_end_matches([' ', '-', '–', '—']).len();
                signs.push(Sign::new(start..at + length, status, Style::Marker));
                cuts.push(start..at + length);
                at += length;
            } else {
                at += quoted(rest).unwrap_or(first.len_utf8());
            }
        }
        // "✅ (In progress)" is an author's way to say that it is going well.
        if text[words.start..end]
            .to_lowercase()
            .contains("in progress)")
        {
            signs
                .retain(|sign| sign.style == Style::Box || text[sign.range.clone()].ends_with(')'));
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

fn heading_box(outline: &Outline, rest: &str) -> Option<(usize, Mark)> {
    let inside = rest.strip_prefix('[')?;
    let (length, _) = inside.char_indices().take(2).find(|&(_, c)| c == ']')?;
    let status = outline.dialect.mark(&inside[..length])?;
    let stands_apart = inside[length + 1..].chars().next().is_none_or(|c| c == ' ');
    (length > 0 && stands_apart).then_some((length + 2, status))
}

/// The length and the meaning of the marker that `rest` begins with.
fn marker(before: &str, rest: &str) -> Option<(usize, Mark)> {
    if let Some(after) = rest.strip_prefix(TICKS) {
        return Some((
            rest.len() - after.trim_start_matches('\u{fe0f}').len(),
            Mark::Done,
        ));
    }
    let near = &rest[..rest.floor_char_boundary(60)];
    let (word, length) = if let Some(inside) = near.strip_prefix(['(', '[']) {
        let end = inside.find([')', ']'])?;
        (&inside[..end], end + 2)
    } else {
        // Unlike the last word of "Mark an order complete", it is loud or set off.
        let word = near.split(" (").next()?;
        let before = &before[before.floor_char_boundary(before.len().saturating_sub(LONGEST))..];
        let is_loud = !word.contains(char::is_lowercase) && before.contains(char::is_lowercase);
        let is_set_off = before
            .strip_suffix(' ')?
            .ends_with(|c| "-–—\u{fe0f}".contains(c) || TICKS.contains(&c));
        let follows_number = notes::label(before.trim_end_matches(['-', '–', '—', ' ']))
            .is_some_and(|(_, title)| title.is_empty());
        if !(is_loud || is_set_off && !follows_number)
            || !word.starts_with(|c: char| c.is_alphabetic() || c == '*')
        {
            return None;
        }
        (word, word.len())
    };
    // A date may follow, but "(complete rewrite)" is no marker.
    let is_one_word = word
        .split([' ', '-'])
        .filter(|word| word.contains(char::is_alphabetic))
        .count()
        == 1;
    let status =
        vocabulary::status(word).filter(|mark| matches!(mark, Mark::Done | Mark::Skipped))?;
    is_one_word.then_some((length, status))
}

/// The length of the note or the code that `rest` begins with.
fn quoted(rest: &str) -> Option<usize> {
    if let Some(code) = rest.strip_prefix('`') {
        return code.find('`').map(|end| end + 2);
    }
    let (_, value) = notes::key(rest.strip_prefix('(')?)?;
    Some(notes::closing(value).map_or(rest.len(), |end| rest.len() - value.len() + end + 1))
}
