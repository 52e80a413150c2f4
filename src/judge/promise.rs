//! Tells a promise that was stated from one that was only mentioned.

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

pub fn read(message: &str, done: &[String], blocked: Option<&str>) -> Said {
    let mut said = Said::Nothing;
    for (range, phrase) in tags(message, "promise") {
        let phrase = text::squeeze(phrase);
        if !stated(&message[..range.start]) {
            continue;
        }
        let (before, after) = (&message[..range.start], &message[range.end..]);
        if blocked == Some(&phrase) {
            let after =
                after.trim_start_matches(|c: char| c.is_whitespace() || "*_:.-–—".contains(c));
            let why = if after.is_empty() {
                &*text::tail(before.trim(), LONGEST_REASON - '…'.len_utf8())
            } else {
                after
            };
            return Said::Blocked(if why.is_empty() {
                "it gave no reason".into()
            } else {
                text::plain(&text::head(why.trim(), LONGEST_REASON))
            });
        }
        let mut rest = after.chars().take_while(|&c| c != '\n').take(REACH);
        if done.contains(&phrase) && !rest.any(|c| c.is_alphanumeric() || c == '?') {
            said = Said::Done;
        }
    }
    if said == Said::Nothing && near_miss(message, done, blocked) {
        Said::NearMiss
    } else {
        said
    }
}

/// What the last `<name>...</name>` holds, as plain text of at most `most` bytes.
pub fn last_tag(message: &str, name: &str, most: usize) -> Option<String> {
    let (_, inside) = tags(message, name).pop()?;
    let inside = text::plain(&text::head(inside.trim(), most));
    inside.contains(char::is_alphanumeric).then_some(inside)
}

/// Each `<name>...</name>` outside code and block quotes, with what is inside it.
pub fn tags<'a>(message: &'a str, name: &str) -> Vec<(Range<usize>, &'a str)> {
    let (open, close) = (format!("<{name}>"), format!("</{name}>"));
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
            Event::Start(Tag::HtmlBlock)
                if ["<!--", "<pre"]
                    .iter()
                    .any(|tag| message[range.start..].starts_with(tag)) =>
            {
                ranges.push(range);
            }
            _ => {}
        }
    }
    // By lines: Markdown would run a quote on into the unmarked line below it, which no writer means.
    let mut at = 0;
    for line in message.split_inclusive('\n') {
        if line
            .trim_start_matches(|c: char| c.is_ascii_digit() || " \t-*+.".contains(c))
            .starts_with('>')
        {
            ranges.push(at..at + line.len());
        }
        at += line.len();
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}

/// Whether a tag after this text opens its line or follows a finished sentence.
fn stated(before: &str) -> bool {
    let line = before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..]
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let words = line.trim_end_matches(|c: char| !c.is_alphanumeric());
    let marks = &line[words.len()..];
    if marks
        .trim_end_matches(['*', '_'])
        .ends_with(['"', '\'', '“', '‘', '(', '[', '`', '~'])
        || marks.contains([':', '|'])
    {
        return false;
    }
    if !words.contains(char::is_alphabetic) {
        let listed = !words.is_empty()
            || ["- ", "* ", "+ "]
                .iter()
                .any(|bullet| marks.trim_start().starts_with(bullet));
        return !listed;
    }
    let trails_off = marks.contains("..")
        || marks.contains(',')
        || ["e.g", "i.e", "E.g"]
            .iter()
            .any(|short| words.ends_with(short));
    marks.contains(['.', '!', '?', '。', '！', '？']) && !trails_off
}

fn near_miss(message: &str, done: &[String], blocked: Option<&str>) -> bool {
    let bare = |phrase: &str| {
        let alone = |line: &str| {
            line.trim_matches(|c: char| !c.is_alphanumeric())
                .eq_ignore_ascii_case(phrase)
        };
        message.contains(phrase) || message.lines().any(alone)
    };
    let tagged = message.to_ascii_lowercase().contains("<promise>");
    (tagged && !done.is_empty())
        || done
            .iter()
            .map(String::as_str)
            .chain(blocked.filter(|_| tagged))
            .any(bare)
}

/// The output of an agent without the lines in which it only repeats its prompt.
pub fn without_echo(output: &str, prompt: &str) -> String {
    fn lines(text: &str) -> Vec<&str> {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect()
    }
    let (asked, said) = (lines(prompt), lines(output));
    // One line alone may be the agent's own promise. Two that follow each other in the prompt too are an echo.
    let pairs: std::collections::HashSet<_> = asked.windows(2).collect();
    let echoed = |first: usize| {
        said.get(first..first + 2)
            .is_some_and(|pair| pairs.contains(pair))
    };
    let mut index = 0;
    let own = output.lines().filter(|line| {
        index += usize::from(!line.trim().is_empty());
        line.trim().is_empty() || !(echoed(index - 1) || (index >= 2 && echoed(index - 2)))
    });
    own.collect::<Vec<_>>().join("\n").trim_matches('\n').into()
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
