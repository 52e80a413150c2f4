//! The report as Markdown, for a pull request.

use askama::Template;

use super::lines;
use super::summary::Summary;
use crate::text;

#[derive(Template)]
#[template(path = "report/report.md", escape = "none")]
pub struct Markdown<'a> {
    pub report: &'a Summary<'a>,
}

/// Text that stays text on one line. Only plain `code spans` keep their meaning.
fn inline(words: &str) -> String {
    whole_line(&text::line(words, 1000))
}

/// Like [`inline`], for a line that is not to be shortened.
fn whole_line(words: &str) -> String {
    // Markdown pairs runs of backticks by their length, so only lone ones are sure to pair as here.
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
fn quote(words: &str) -> String {
    let lines = words
        .lines()
        .map(|line| format!("> {}", whole_line(&text::line(line, line.len()))));
    lines.collect::<Vec<_>>().join("\n")
}

/// A quote inside an item of a list.
fn nested_quote(words: &str) -> String {
    format!("  {}", quote(words).replace('\n', "\n  "))
}

/// A table ends a cell at a bar even inside code.
fn cell(words: &str) -> String {
    inline(words).replace('|', "\\|")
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
    let lines = text::plain(lines);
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
            for written in [inline(&words), code(&words)] {
                let line = format!("x {written}");
                prop_assert!(is_plain(&line), "{}", line);
            }
        }
    }
}
