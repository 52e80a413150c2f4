//! The report as Markdown: for a pull request, or to be read as it is.

use askama::Template;

use super::summary::Summary;
use super::{lines, shown};
use crate::text;

#[derive(Template)]
#[template(path = "report/report.md", escape = "none")]
pub struct Markdown<'a> {
    pub report: &'a Summary<'a>,
    pub reader: Reader,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// It will be rendered, so what others wrote is escaped.
    Renderer,
    /// A person reads it in a terminal, and gets all text as it was written.
    Person,
}

impl Reader {
    /// Text that stays text on one line. Only plain `code spans` keep their meaning.
    fn inline(self, words: &str) -> String {
        self.whole_line(&text::line(&shown(words), 1000))
    }

    /// Like [`Self::inline`], for a line that is not to be shortened.
    fn whole_line(self, words: &str) -> String {
        if self == Self::Person {
            return words.into();
        }
        // Markdown pairs runs of backticks by their length, so only lone ones are sure to pair as
        // here.
        let has_plain_spans = words.matches('`').count().is_multiple_of(2) && !words.contains("``");
        let mut parts = Vec::new();
        for (index, part) in words.split('`').enumerate() {
            if has_plain_spans && index % 2 == 1 {
                parts.push(part.to_owned());
            } else {
                parts.push(escaped(part));
            }
        }
        parts.join(if has_plain_spans { "`" } else { "\\`" })
    }

    /// Several lines, of which none can leave the quote or become markup.
    fn quote(self, words: &str) -> String {
        let words = shown(words);
        if self == Self::Person {
            return text::quoted(&words);
        }
        let quote = |line: &str| format!("> {}", self.whole_line(&text::line(line, line.len())));
        words.lines().map(quote).collect::<Vec<_>>().join("\n")
    }

    /// A quote inside an item of a list.
    fn nested_quote(self, words: &str) -> String {
        format!("  {}", self.quote(words).replace('\n', "\n  "))
    }

    /// A table ends a cell at a bar even inside code.
    fn cell(self, words: &str) -> String {
        match self {
            Self::Renderer => self.inline(words).replace('|', "\\|"),
            Self::Person => self.inline(words),
        }
    }
}

fn escaped(words: &str) -> String {
    let mut text = String::new();
    for c in words.chars() {
        match c {
            '<' => text.push_str("&lt;"),
            '>' => text.push_str("&gt;"),
            '&' => text.push_str("&amp;"),
            // So that pasting the report notifies nobody.
            '@' => text.push_str("@&#8203;"),
            '\\' | '*' | '_' | '[' | ']' | '#' | '~' => text.extend(['\\', c]),
            _ => text.push(c),
        }
    }
    text
}

/// Lines in a fence that nothing in them can close.
fn block(language: &str, lines: &str) -> String {
    let lines = shown(lines);
    let fence = "`".repeat(most_backticks(&lines).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", lines.trim_end())
}

/// A code span that nothing in it can close.
fn code(words: &str) -> String {
    let words = text::line(words, 2000);
    let fence = "`".repeat(most_backticks(&words) + 1);
    if fence.len() > 1 {
        format!("{fence} {words} {fence}")
    } else {
        format!("`{words}`")
    }
}

/// The length of the longest run of them.
fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    fn is_plain(markdown: &str) -> bool {
        Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH).all(|event| {
            matches!(
                event,
                Event::Text(_) | Event::Code(_) | Event::Start(Tag::Paragraph) | Event::End(_)
            )
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn no_text_becomes_markup(words in r"(<b>|`|``|\\|\[a\]\(b\)|!|\*|_|\n|# |a| ){0,12}") {
            for written in [Reader::Renderer.inline(&words), code(&words)] {
                let line = format!("x {written}");
                prop_assert!(is_plain(&line), "{}", line);
            }
        }
    }
}
