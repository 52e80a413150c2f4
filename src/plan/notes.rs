//! A task's `(key: value)` notes.

use anyhow::Result;

use super::Task;
use crate::choice::Choice;
use crate::error::refuse;

/// spec-kit's key, and the only one that needs no colon.
const DEPENDS_ON: &str = "depends on";
const KEYS: [&str; 5] = ["verify", "model", "with", "after", DEPENDS_ON];

/// Moves the notes into the task and returns the text without them.
pub fn take(task: &mut Task, mut words: &str) -> Result<String> {
    let mut kept = String::new();
    while let Some(at) = words.find(['(', '`']) {
        let (before, from) = words.split_at(at);
        kept.push_str(before);
        let Some((key, value)) = from.strip_prefix('(').and_then(key) else {
            let (text, rest) = from.split_at(code_length(from).unwrap_or(1));
            kept.push_str(text);
            words = rest;
            continue;
        };
        let mut end = closing(value);
        // In "(depends on T1's table)", the apostrophe opens no quotation.
        if end.is_none() && key == DEPENDS_ON {
            end = value.find(')');
        }
        let Some(end) = end else {
            let line = task.line;
            refuse!(
                "line {line}: the ({key}: note is never closed",
                hint = "add its \")\""
            )
        };
        apply(task, key, without_backticks(value[..end].trim()))?;
        words = &value[end + 1..];
    }
    Ok(kept + words)
}

/// The length of the code that the text begins with, backticks included.
pub fn code_length(text: &str) -> Option<usize> {
    Some(text.strip_prefix('`')?.find('`')? + 2)
}

fn without_backticks(note: &str) -> &str {
    match code_length(note) {
        Some(length) if length == note.len() => &note[1..length - 1],
        _ => note,
    }
}

fn apply(task: &mut Task, key: &str, note: &str) -> Result<()> {
    let line = task.line;
    if note.is_empty() {
        refuse!(
            "line {line}: the ({key}:) note is empty",
            hint = "fill it in or remove it"
        );
    }
    match key {
        "verify" => task.verify.push(on_one_line(note)),
        "model" => {
            if note.starts_with('-') || note.contains(char::is_whitespace) {
                refuse!(
                    "line {line}: the (model:) note names no model",
                    hint = "write one word, such as opus, or reword it"
                );
            }
            task.model = Some(note.into());
        }
        "with" => task.with = note.parse().ok(),
        _ => task.after.extend(ids_in(note).map(String::from)),
    }
    Ok(())
}

fn on_one_line(command: &str) -> String {
    if !command.contains('\n') {
        return command.into();
    }
    let lines: Vec<_> = command.lines().map(str::trim).collect();
    lines.join(" ")
}

fn ids_in(note: &str) -> impl Iterator<Item = &str> {
    const FILLERS: [&str; 5] = ["", "and", "task", "tasks", "none"];
    note.split([',', ';', '&', ' ', '\t', '\r', '\n'])
        .map(|id| id.trim_matches(['`', '*', '#', '.']))
        .filter(|id| !FILLERS.iter().any(|word| id.eq_ignore_ascii_case(word)))
}

/// The key that the text after a `(` begins with, if it is a note, and all that follows the key.
pub fn key(text: &str) -> Option<(&'static str, &str)> {
    let text = text.trim_start_matches(' ');
    KEYS.into_iter()
        .find_map(|key| Some((key, after_key(text, key)?)))
}

fn after_key<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let (name, rest) = text.split_at_checked(key.len())?;
    if !name.eq_ignore_ascii_case(key) {
        return None;
    }
    let Some(value) = rest.trim_start_matches(' ').strip_prefix(':') else {
        return (key == DEPENDS_ON && rest.starts_with(' ')).then_some(rest);
    };
    (key != "with" || names_an_agent(value)).then_some(value)
}

/// In "Soup (with: bread)" the parenthesis is part of the title.
fn names_an_agent(value: &str) -> bool {
    let note = value[..value.floor_char_boundary(200)].split_once(')');
    note.is_some_and(|(note, _)| note.trim().trim_matches('`').parse::<Choice>().is_ok())
}

/// The parenthesis that ends a note. One inside a command's own quotes or parentheses does not.
pub fn closing(value: &str) -> Option<usize> {
    let mut depth = 0;
    let mut quote = None;
    let mut characters = value.char_indices();
    while let Some((at, c)) = characters.next() {
        match (c, quote) {
            ('\\', None | Some('"')) => {
                characters.next();
            }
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
