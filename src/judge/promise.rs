//! Tells a promise that was stated from one that was only mentioned.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use serde::{Deserialize, Serialize};

use crate::plan::LONGEST_REASON;
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Said {
    Done,
    /// With the agent's explanation.
    Blocked(String),
    NearMiss,
    #[default]
    Nothing,
}

/// How far along a line a tag's surroundings are read, which keeps a line full of tags linear.
const REACH: usize = 2000;

/// What a final message says, given the phrases for done and for blocked. Blocked outranks done.
pub fn read(message: &str, done: &[String], blocked: Option<&str>) -> Said {
    let mut is_done = false;
    for (range, phrase) in tags(message, "promise") {
        let phrase = text::squeeze(phrase);
        let before = &message[..range.start];
        let after = &message[range.end..];
        if !stated(before) {
            continue;
        }
        if blocked == Some(&phrase) {
            return Said::Blocked(explanation(before, after));
        }
        is_done |= done.contains(&phrase) && ends_its_line(after);
    }
    if is_done {
        Said::Done
    } else if near_miss(message, done, blocked) {
        Said::NearMiss
    } else {
        Said::Nothing
    }
}

/// Why the agent is blocked: what follows the tag, or else what leads up to it.
fn explanation(before: &str, after: &str) -> String {
    let after = after.trim_start_matches(|c: char| c.is_whitespace() || "*_:.-–—".contains(c));
    let why = if after.is_empty() {
        &*text::tail(before.trim(), LONGEST_REASON - '…'.len_utf8())
    } else {
        after
    };
    if why.is_empty() {
        return "it gave no reason".into();
    }
    text::plain(&text::head(why.trim(), LONGEST_REASON))
}

/// Whether a tag before this text has no word and no question mark after it on its line.
fn ends_its_line(after: &str) -> bool {
    let mut rest = after.chars().take_while(|&c| c != '\n').take(REACH);
    !rest.any(|c| c.is_alphanumeric() || c == '?')
}

/// What the last `<name>...</name>` holds, as plain text of at most `most` bytes.
pub fn last_tag(message: &str, name: &str, most: usize) -> Option<String> {
    let (_, inside) = tags(message, name).pop()?;
    let inside = text::plain(&text::head(inside.trim(), most));
    inside.contains(char::is_alphanumeric).then_some(inside)
}

/// Each `<name>...</name>` outside code and block quotes, with what is inside it.
pub fn tags<'a>(message: &'a str, name: &str) -> Vec<(Range<usize>, &'a str)> {
    let open = format!("<{name}>");
    let close = format!("</{name}>");
    let mut found = Vec::new();
    let mut from = 0;
    for (end, _) in message.match_indices(&close) {
        if let Some(start) = message[from..end].rfind(&open).map(|start| from + start) {
            found.push((start..end + close.len(), &message[start + open.len()..end]));
        }
        from = end + close.len();
    }
    if !found.is_empty() {
        let mut quoted = quotations(message).into_iter().peekable();
        found.retain(|(tag, _)| {
            while quoted.next_if(|range| range.end <= tag.start).is_some() {}
            quoted.peek().is_none_or(|range| range.start > tag.start)
        });
    }
    found
}

/// Code, comments and quoted lines, by where they start.
fn quotations(message: &str) -> Vec<Range<usize>> {
    // To Markdown a tag can open an HTML block, which would hide a code fence after it.
    let defused = message
        .replace("<promise>", "{promise}")
        .replace("</promise>", "{/promise}");
    let mut ranges = Vec::new();
    for (event, range) in Parser::new(&defused).into_offset_iter() {
        match event {
            Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => ranges.push(range),
            Event::Start(Tag::HtmlBlock) => {
                let html = &message[range.start..];
                if html.starts_with("<!--") || html.starts_with("<pre") {
                    ranges.push(range);
                }
            }
            _ => {}
        }
    }
    // By lines: Markdown would run a quote on into the unmarked line below it, which no writer
    // means.
    let is_list_mark = |c: char| c.is_ascii_digit() || " \t-*+.".contains(c);
    let mut at = 0;
    for line in message.split_inclusive('\n') {
        if line.trim_start_matches(is_list_mark).starts_with('>') {
            ranges.push(at..at + line.len());
        }
        at += line.len();
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}

/// Whether a tag after this text opens its line or follows a finished sentence.
fn stated(before: &str) -> bool {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let line = near.rsplit('\n').next().unwrap_or_default();
    let words = line.trim_end_matches(|c: char| !c.is_alphanumeric());
    let marks = &line[words.len()..];
    let openers = ['"', '\'', '“', '‘', '(', '[', '`', '~'];
    let is_enclosed = marks.trim_end_matches(['*', '_']).ends_with(openers);
    if is_enclosed || marks.contains([':', '|']) {
        return false;
    }
    if !words.contains(char::is_alphabetic) {
        let is_numbered = !words.is_empty();
        let bullets = ["- ", "* ", "+ "];
        let has_bullet = bullets.iter().any(|it| marks.trim_start().starts_with(it));
        return !is_numbered && !has_bullet;
    }
    let is_abbreviation = ["e.g", "i.e", "E.g"].iter().any(|it| words.ends_with(it));
    let trails_off = marks.contains("..") || marks.contains(',') || is_abbreviation;
    marks.contains(['.', '!', '?', '。', '！', '？']) && !trails_off
}

/// Whether a message that states no promise looks like a try at one.
fn near_miss(message: &str, done: &[String], blocked: Option<&str>) -> bool {
    let is_mentioned = |phrase: &str| {
        let alone = |line: &str| {
            line.trim_matches(|c: char| !c.is_alphanumeric())
                .eq_ignore_ascii_case(phrase)
        };
        message.contains(phrase) || message.lines().any(alone)
    };
    let has_tag = message.to_ascii_lowercase().contains("<promise>");
    if has_tag {
        return !done.is_empty() || blocked.is_some_and(is_mentioned);
    }
    done.iter().any(|phrase| is_mentioned(phrase))
}

/// The output of an agent without the lines in which it only repeats its prompt.
pub fn without_echo(output: &str, prompt: &str) -> String {
    fn lines(text: &str) -> Vec<&str> {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect()
    }
    let asked = lines(prompt);
    let said = lines(output);
    // One line alone may be the agent's own promise. Two that follow each other in the prompt too
    // are an echo.
    let pairs: HashSet<_> = asked.windows(2).collect();
    let mut echoed = vec![false; said.len()];
    for (first, pair) in said.windows(2).enumerate() {
        if pairs.contains(pair) {
            echoed[first..first + 2].fill(true);
        }
    }
    let mut echoed = echoed.into_iter();
    let mut own = Vec::new();
    for line in output.lines() {
        if line.trim().is_empty() || echoed.next() == Some(false) {
            own.push(line);
        }
    }
    own.join("\n").trim_matches('\n').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(message: &str) -> Said {
        read(
            &message.replace('@', "<promise>DONE</promise>"),
            &["DONE".into(), "a .*[] b".into()],
            Some("BLOCKED"),
        )
    }

    #[test]
    fn a_statement_counts() {
        for message in [
            "@",
            "Work.\r\n\r\n**@**\r\nThanks.",
            "All tests pass. @",
            "All done! ✅ @ 🎉",
            "完成了。@",
            "> @\n@",
            "I will say `@` when done.\n```\n@\n```\n@",
            "An open <promise> tag.\n@",
            "<promise>\n  a  .*[]\n b\n</promise>",
        ] {
            assert_eq!(said(message), Said::Done, "{message}");
        }
    }

    #[test]
    fn a_mention_is_a_near_miss() {
        for message in [
            "DONE",
            "done.",
            "<promise>done</promise>",
            "<promise>NOT DONE</promise>",
            "<promise>a xx b</promise>",
            "I cannot say @",
            "Then I will output: @",
            "@ is what I will say",
            "Not yet. \"@\"",
            "A tag, e.g. @",
            "@?",
            "`@`",
            "```\n@\n```",
            "```\n@",
            "<promise>\nx\n</promise>\n```\n@\n```",
            "text\n\n    @",
            "> Done. @",
            "<!--\n@\n-->",
            "Steps:\n1. test\n2. @",
            "- @",
            "~~@~~",
            "I won't say <promise>BLOCKED</promise> yet",
        ] {
            assert_eq!(said(message), Said::NearMiss, "{message}");
        }
        assert_eq!(said("I have done some of it."), Said::Nothing);
    }

    #[test]
    fn blocked_outranks_done_and_keeps_its_explanation() {
        assert_eq!(
            said("@\n<promise>BLOCKED</promise>: no key"),
            Said::Blocked("no key".into())
        );
        assert_eq!(
            said("I have no key.\n<promise>BLOCKED</promise>"),
            Said::Blocked("I have no key.".into())
        );
    }

    #[test]
    fn an_echo_is_removed_and_the_answer_stays() {
        let prompt = "Fix it, then say\n\n<promise>DONE</promise>\nand stop.";
        assert_eq!(without_echo(&prompt.replace('\n', "\r\n"), prompt), "");
        assert_eq!(
            without_echo(&format!("{prompt}\n<promise>DONE</promise>"), prompt),
            "<promise>DONE</promise>"
        );
    }
}
