//! Bounding and defusing text that came from a person, an agent or a command.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

/// Removes colour codes and anything else that a terminal would obey rather than show.
pub fn plain(text: &str) -> String {
    if !text.contains(|c| c != '\n' && is_obeyed(c)) {
        return text.into();
    }
    // Line by line, so that an escape sequence left open cannot swallow the rest.
    let text = text.replace("\r\n", "\n");
    let lines: Vec<_> = text.split(['\n', '\r']).map(plain_line).collect();
    lines.join("\n")
}

fn plain_line(line: &str) -> String {
    let shown = anstream::adapter::strip_str(line).flat_map(str::chars);
    shown.filter(|&c| c == '\t' || !is_obeyed(c)).collect()
}

/// A control character, or one that changes the direction of the text.
fn is_obeyed(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Collapses every run of white space to one space.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One harmless line of at most `most` characters.
pub fn line(text: &str, most: usize) -> String {
    // Only the start is cleaned, with room to spare for colour codes and white space.
    let start = &text[..text.floor_char_boundary(most.saturating_mul(16))];
    let line = squeeze(&plain(start));
    if line.chars().count() <= most && start.len() == text.len() {
        return line;
    }
    line.chars()
        .take(most.saturating_sub(1))
        .chain(['…'])
        .collect()
}

/// The first `most` bytes or so, with a mark if anything was cut.
pub fn head(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(most)]).into()
    }
}

/// The last `most` bytes or so, with a mark if anything was cut.
pub fn tail(text: &str, most: usize) -> Cow<'_, str> {
    match text.len().checked_sub(most) {
        Some(cut @ 1..) => format!("…{}", &text[text.ceil_char_boundary(cut)..]).into(),
        _ => text.into(),
    }
}

/// A block quote. In a prompt it marks text as someone else's, and no promise counts inside it.
pub fn quoted(text: &str) -> String {
    plain(text.trim_end())
        .lines()
        .map(|line| format!("> {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The first few items, and how many more there are.
pub fn some_of<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown = items
        .iter()
        .take(most)
        .map(|item| line(item.as_ref(), 100))
        .collect::<Vec<_>>()
        .join("; ");
    if items.len() > most {
        format!("{shown}; and {} more", items.len() - most)
    } else {
        shown
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As much of a commit's id as people need.
pub fn short_commit(commit: &str) -> String {
    commit.chars().take(10).collect()
}

/// Lower-case words joined by hyphens, safe as a file name and in a git ref.
pub fn slug(text: &str) -> String {
    let mut slug = String::new();
    let words = text.split(|c: char| !c.is_alphanumeric());
    for word in words.filter(|word| !word.is_empty()) {
        if slug.len() + word.len() > 80 && !slug.is_empty() {
            break;
        }
        if !slug.is_empty() {
            slug.push('-');
        }
        slug.extend(word.chars().take(40).flat_map(char::to_lowercase));
    }
    slug
}

/// A word as one would type it into a POSIX shell.
pub fn shell_word(word: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./=:,@+".contains(c);
    if !word.is_empty() && word.chars().all(is_safe) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A hash that is the same in every release, since it is stored.
pub fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes.as_ref())
}

/// A path with forward slashes on every system.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// The path without its `.` and `..` steps.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(step),
        }
    }
    normal
}

/// The numbers of the first word that has any.
pub fn version(text: &str) -> Vec<u32> {
    let word = text
        .split_whitespace()
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        .unwrap_or_default();
    word.split(['.', '-'])
        .map_while(|number| number.parse().ok())
        .collect()
}

/// Whether a list of words, with white space between them, has this one.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

pub fn is_markdown(file: &str) -> bool {
    let extension = Path::new(file).extension();
    extension.is_some_and(|it| it.eq_ignore_ascii_case("md"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_commands_are_removed_and_the_words_stay() {
        assert_eq!(
            plain("\x1b[31mred\x1b[0m\x1b]52;c;aGk=\x07 \u{9b}a\u{202e}b\r\n\tc"),
            "red ab\n\tc"
        );
    }

    #[test]
    fn a_command_that_is_never_closed_ends_with_its_line() {
        assert_eq!(plain("\x1b]0;never closed\nnext"), "\nnext");
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(head("añb", 2), "a…");
        assert_eq!(tail("añb", 2), "…b");
        assert_eq!(line("一\n二 三四", 4), "一 二…");
    }
}
