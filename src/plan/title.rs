//! What a task's own words say besides its notes: its label, its title, and the markers `[P]`,
//! `BLOCKED` and `HARD STOP`.

use anyhow::Result;

use super::{LONGEST_REASON, Mark, Task, notes};
use crate::text;

pub const BLOCKED: &str = "BLOCKED";
/// What ralph writes between a task and the reason why it is blocked.
pub const BLOCKED_NOTE: &str = " - BLOCKED: ";
/// What may part a title from the marker after it.
pub const BEFORE_MARKER: [char; 8] = [' ', '-', '–', '—', ':', '(', '[', '*'];
/// Each mention of a word costs a look at its whole line, so only the first few are tried.
const MOST_MENTIONS: usize = 8;

/// Fills in the task from its text. The id is left as the label, or empty, to be settled later.
pub fn read(task: &mut Task, words: &str) -> Result<()> {
    let words = notes::take(task, words)?;
    let line = match blocked_marker(&words) {
        Some(at) => take_block(task, &words, at),
        None => words
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default(),
    };
    task.parallel = line.contains("[P]");
    let line = text::squeeze(&line.replace("[P]", "").replace("**", ""));
    let (id, title) = match label(&line) {
        Some((label, "")) => (label, label),
        Some((label, rest)) => (label, rest),
        None => ("", line.as_str()),
    };
    task.id = id.into();
    task.title = title.into();
    task.checkpoint = is_checkpoint(title);
    Ok(())
}

/// Blocks the task for the reason after the marker. Gives its title, which may be on either side.
fn take_block<'w>(task: &mut Task, words: &'w str, marker: usize) -> &'w str {
    let before = first_line(&words[..marker]).trim_end_matches(BEFORE_MARKER);
    let after = first_line(&words[marker + BLOCKED.len()..]);
    let after = after.trim_start_matches(|c: char| !c.is_alphanumeric());
    if matches!(task.status, Mark::Open | Mark::Blocked) {
        let reason = text::line(after.trim_end_matches([')', ']', '*', ' ']), LONGEST_REASON);
        task.status = Mark::Blocked;
        task.blocked_reason = (!reason.is_empty()).then_some(reason);
    }
    if before.contains(char::is_alphanumeric) {
        before
    } else {
        after
    }
}

pub fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// Where `BLOCKED` stands, if it says that the task is. In "BLOCKED users see a page" it does not.
pub fn blocked_marker(text: &str) -> Option<usize> {
    const BEFORE_REASON: [&str; 5] = ["on ", "by ", "until ", "pending ", "waiting "];
    let at = marker(text, BLOCKED)?;
    let after = text[at + BLOCKED.len()..].trim_start_matches([' ', '*']);
    let gives_reason = BEFORE_REASON.iter().any(|word| after.starts_with(word));
    (gives_reason || !after.starts_with(char::is_alphabetic)).then_some(at)
}

/// Unless it is in capitals, no word may follow the marker: "Hard stop the motor" is work.
pub fn is_checkpoint(title: &str) -> bool {
    let capitals = title.to_ascii_uppercase();
    ["HARD STOP", "HARD-STOP", "HARD_STOP"].iter().any(|word| {
        let is_set_off = |at: usize| {
            let after = capitals[at + word.len()..].trim_start();
            !after.starts_with(char::is_alphanumeric)
        };
        marker(title, word).is_some() || marker(&capitals, word).is_some_and(is_set_off)
    })
}

/// Where `word` stands as a marker.
fn marker(text: &str, word: &str) -> Option<usize> {
    let mentions = text.match_indices(word).map(|(at, _)| at);
    mentions.take(MOST_MENTIONS).find(|&at| {
        let before = text[..at].rsplit('\n').next().unwrap_or_default();
        is_marker_between(before, &text[at + word.len()..])
    })
}

/// A marker is first on its line or set off by punctuation, and not inside a sentence or code.
fn is_marker_between(before: &str, after: &str) -> bool {
    let unhyphenated = before.strip_suffix('-').unwrap_or(before);
    let is_in_word = before.ends_with('_')
        || unhyphenated.ends_with(char::is_alphanumeric)
        || after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_in_code = before.matches('`').count() % 2 == 1;
    if is_in_word || is_in_code {
        return false;
    }
    let is_in_sentence = before
        .trim_end()
        .ends_with(|c: char| c.is_alphanumeric() || "\"'/=,".contains(c));
    !is_in_sentence || is_only_label(before) || after.starts_with(':')
}

pub fn is_only_label(text: &str) -> bool {
    matches!(label(text.trim()), Some((_, "")))
}

/// A leading `T1`, `US-001`, `7.`, `1.2` or `Task 3:`, and the text after it.
fn label(title: &str) -> Option<(&str, &str)> {
    let after_task = title.strip_prefix("Task ");
    let title = after_task.unwrap_or(title);
    let (word, rest) = title.split_once(' ').unwrap_or((title, ""));
    let label = word
        .trim_start_matches(['[', '`'])
        .trim_end_matches([':', '.', ')', ']', '`']);
    // A bare number, as in "404 pages", is a word of the title.
    let is_marked = after_task.is_some()
        || label != word
        || label.contains('.')
        || label.starts_with(|c: char| c.is_ascii_uppercase());
    if !is_marked || !is_numbered(label) {
        return None;
    }
    Some((label, rest.trim_start_matches(['-', '–', '—', ':', ' '])))
}

/// Whether it is a number, perhaps with capitals before it and a small letter after it.
fn is_numbered(label: &str) -> bool {
    let number = label.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '-' || c == '_');
    let number = number
        .strip_suffix(|c: char| c.is_ascii_lowercase())
        .unwrap_or(number);
    !label.starts_with('-')
        && number.starts_with(|c: char| c.is_ascii_digit())
        && number
            .chars()
            .all(|c| c.is_ascii_digit() || ".-".contains(c))
}
