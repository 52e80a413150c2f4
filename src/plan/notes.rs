//! What a task's own words say: its label, its title, its `(key: value)` notes and its markers.

use anyhow::Result;

use super::{Mark, Task};
use crate::choice::Choice;
use crate::error::refuse;
use crate::text;

/// Fills in the task from its text. The id is left as the label, or empty, for the graph to settle.
pub fn read(task: &mut Task, words: &str) -> Result<()> {
    let rest = take_notes(task, words)?;
    let blocked = blocked_marker(&rest);
    let mut title = rest
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    if let Some(at) = blocked {
        let after = rest[at + "BLOCKED".len()..]
            .lines()
            .next()
            .unwrap_or_default();
        let after = after.trim_start_matches(|c: char| !c.is_alphanumeric());
        let before = rest[..at]
            .lines()
            .next()
            .unwrap_or_default()
            .trim_end_matches([' ', '-', '–', '—', ':', '(', '[', '*']);
        title = if before.contains(char::is_alphanumeric) {
            before
        } else {
            after
        };
        if task.status == Mark::Open || task.status == Mark::Blocked {
            task.status = Mark::Blocked;
            task.blocked_reason = Some(text::line(
                after.trim_end_matches([')', ']', '*', ' ']),
                super::LONGEST_REASON,
            ))
            .filter(|why| !why.is_empty());
        }
    }
    let title = if title.bytes().any(|byte| matches!(byte, b'[' | b'*')) {
        task.parallel = title.contains("[P]");
        text::squeeze(&title.replace("[P]", "").replace("**", ""))
    } else {
        text::squeeze(title)
    };
    (task.id, task.title) = match label(&title) {
        Some((label, rest)) if !rest.is_empty() => (label.into(), rest.into()),
        Some((label, _)) => (label.into(), label.into()),
        None => (String::new(), title),
    };
    task.checkpoint = is_checkpoint(&task.title);
    Ok(())
}

/// Where `BLOCKED` stands, if it says that the task is.
pub fn blocked_marker(text: &str) -> Option<usize> {
    if !text.contains("BLOCKED") {
        return None;
    }
    marker(text, "BLOCKED").filter(|&at| {
        let after = text[at + "BLOCKED".len()..].trim_start_matches([' ', '*']);
        !after.starts_with(char::is_alphabetic)
            || ["on ", "by ", "until ", "pending ", "waiting "]
                .iter()
                .any(|word| after.starts_with(word))
    })
}

pub fn is_checkpoint(title: &str) -> bool {
    let loud = title.to_ascii_uppercase();
    loud.contains("HARD")
        && ["HARD STOP", "HARD-STOP", "HARD_STOP"]
            .into_iter()
            .any(|word| {
                let set_off = |at: usize| {
                    !loud[at + word.len()..]
                        .trim_start()
                        .starts_with(char::is_alphanumeric)
                };
                marker(title, word).is_some() || marker(&loud, word).is_some_and(set_off)
            })
}

/// Where `word` stands as a marker: first on its line or after punctuation, rather than inside a sentence or code.
fn marker(text: &str, word: &str) -> Option<usize> {
    text.match_indices(word)
        .take(8)
        .map(|(at, _)| at)
        .find(|&at| {
            let (before, after) = (&text[..at], &text[at + word.len()..]);
            let line = before.rsplit('\n').next().unwrap_or_default();
            let joined = line.ends_with('_')
                || line
                    .strip_suffix('-')
                    .unwrap_or(line)
                    .ends_with(char::is_alphanumeric);
            let set_off = !line
                .trim_end()
                .ends_with(|c: char| c.is_alphanumeric() || "\"'/=,".contains(c));
            let labelled = label(line.trim()).is_some_and(|(_, rest)| rest.is_empty());
            let whole = !joined && !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
            whole
                && line.matches('`').count() % 2 == 0
                && (set_off || labelled || after.starts_with(':'))
        })
}

/// A leading `T1`, `US-001`, `7.`, `1.2` or `Task 3:`, and the text after it.
pub fn label(title: &str) -> Option<(&str, &str)> {
    let (title, named) = title
        .strip_prefix("Task ")
        .map_or((title, false), |rest| (rest, true));
    let (word, rest) = title.split_once(' ').unwrap_or((title, ""));
    let label = word
        .trim_start_matches(['[', '`'])
        .trim_end_matches([':', '.', ')', ']', '`']);
    let number = label.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '-' || c == '_');
    let numeric = number.starts_with(|c: char| c.is_ascii_digit())
        && number
            .strip_suffix(|c: char| c.is_ascii_lowercase())
            .unwrap_or(number)
            .chars()
            .all(|c| c.is_ascii_digit() || ".-".contains(c));
    // A bare number, as in "404 pages", is a word of the title.
    let marked = named
        || label != word
        || label.contains('.')
        || label.starts_with(|c: char| c.is_ascii_uppercase());
    (numeric && marked && !label.starts_with('-'))
        .then(|| (label, rest.trim_start_matches(['-', '–', '—', ':', ' '])))
}

/// Moves the notes into the task and returns the text without them.
pub fn take_notes(task: &mut Task, mut words: &str) -> Result<String> {
    let mut rest = String::with_capacity(words.len());
    while let Some(at) = words.bytes().position(|byte| matches!(byte, b'(' | b'`')) {
        let (before, from) = words.split_at(at);
        rest.push_str(before);
        let Some((key, value)) = from.strip_prefix('(').and_then(key) else {
            let code = from
                .strip_prefix('`')
                .and_then(|inside| inside.find('`'))
                .map_or(1, |end| end + 2);
            rest.push_str(&from[..code]);
            words = &from[code..];
            continue;
        };
        let line = task.line;
        // In "(depends on T1's table)", the apostrophe opens no quotation.
        let in_prose = || value.find(')').filter(|_| key == "depends on");
        let Some(end) = closing(value).or_else(in_prose) else {
            refuse!("line {line}: the ({key}: note is never closed\nhint: add its \")\"")
        };
        let note = value[..end].trim();
        let note = note
            .strip_prefix('`')
            .and_then(|code| code.strip_suffix('`'))
            .filter(|code| !code.contains('`'))
            .unwrap_or(note);
        match key {
            _ if note.is_empty() => {
                refuse!("line {line}: the ({key}:) note is empty\nhint: fill it in or remove it")
            }
            "verify" => {
                let wrapped = || note.lines().map(str::trim).collect::<Vec<_>>().join(" ");
                add(
                    &mut task.verify,
                    if note.contains('\n') {
                        wrapped()
                    } else {
                        note.into()
                    },
                );
            }
            "model" if note.starts_with('-') || note.contains(char::is_whitespace) => {
                refuse!(
                    "line {line}: the (model:) note names no model\nhint: write one word, such as opus, or reword it"
                )
            }
            "model" => task.model = Some(note.into()),
            "with" => task.with = note.parse().ok(),
            _ => {
                let ids = note
                    .split([',', ';', '&', ' ', '\t', '\r', '\n'])
                    .map(|id| id.trim_matches(['`', '*', '#', '.']));
                let filler = |id: &str| {
                    ["", "and", "task", "tasks", "none"]
                        .iter()
                        .any(|word| id.eq_ignore_ascii_case(word))
                };
                ids.filter(|id| !filler(id))
                    .for_each(|id| add(&mut task.after, id.into()));
            }
        }
        words = &value[end + 1..];
    }
    Ok(rest + words)
}

/// Most such lists have one item, and `push` would make room for four.
fn add(list: &mut Vec<String>, item: String) {
    if list.is_empty() {
        *list = vec![item];
    } else {
        list.push(item);
    }
}

pub fn key(text: &str) -> Option<(&'static str, &str)> {
    let text = text.trim_start_matches(' ');
    ["verify", "model", "with", "after", "depends on"]
        .into_iter()
        .find_map(|key| {
            let (_, rest) = text
                .split_at_checked(key.len())
                .filter(|(name, _)| name.eq_ignore_ascii_case(key))?;
            let value = rest
                .trim_start_matches(' ')
                .strip_prefix(':')
                .or(Some(rest).filter(|_| key == "depends on" && rest.starts_with(' ')));
            let value = value?;
            (key != "with" || names_an_agent(value)).then_some((key, value))
        })
}

/// In "Soup (with: bread)" the parenthesis is part of the title.
fn names_an_agent(value: &str) -> bool {
    let note = value[..value.floor_char_boundary(200)].split_once(')');
    note.is_some_and(|(note, _)| note.trim().trim_matches('`').parse::<Choice>().is_ok())
}

/// The parenthesis that ends a note. One inside a command's own quotes or parentheses does not.
pub fn closing(value: &str) -> Option<usize> {
    let (mut depth, mut quote, mut escaped) = (0, None, false);
    for (at, c) in value.char_indices() {
        match (c, quote) {
            _ if escaped => escaped = false,
            ('\\', None | Some('"')) => escaped = true,
            (c, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) => quote = Some(c),
            ('(', None) => depth += 1,
            (')', None) if depth == 0 => return Some(at),
            (')', None) => depth -= 1,
            _ => {}
        }
    }
    None
}
