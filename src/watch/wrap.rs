//! Breaks text into harmless lines. A pane must know how many there are, to fit or scroll them.

use std::mem;

use ratatui::text::Span;

use crate::text;

pub fn wrap(text: &str, width: u16) -> Vec<String> {
    let width = usize::from(width);
    let mut lines = Vec::new();
    for paragraph in text::plain(text).replace('\t', "    ").lines() {
        let mut line = String::new();
        let words = paragraph.split_inclusive(' ');
        for piece in words.flat_map(|word| pieces(word, width)) {
            if !line.is_empty() && columns(&line) + columns(piece.trim_end()) > width {
                lines.push(mem::take(&mut line));
            }
            line.push_str(piece);
        }
        lines.push(line);
    }
    lines
}

/// The word, or its characters if no line can hold it.
fn pieces(word: &str, width: usize) -> impl Iterator<Item = &str> {
    let is_too_long = columns(word.trim_end()) > width;
    word.split_inclusive(move |_| is_too_long)
}

fn columns(text: &str) -> usize {
    Span::raw(text).width()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_between_words_and_inside_only_those_that_are_too_long() {
        assert_eq!(
            wrap("one two\n\n一二三四", 5),
            ["one ", "two", "", "一二", "三四"]
        );
    }
}
