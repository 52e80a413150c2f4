//! The report as one page that needs no network and runs no script.

use askama::Template;

use super::plot::Plot;
use super::summary::Summary;
use super::timeline::{Timeline, class};
use super::{costs, lines, local, shown};
use crate::store::journal::Entry;
use crate::text;

const TIME_FORMAT: &str = "%a %e %b %H:%M";

#[derive(Template)]
#[template(path = "report/report.html")]
pub struct Page<'a> {
    report: &'a Summary<'a>,
    timeline: Timeline<'a>,
    plot: Option<Plot>,
    /// The two ends of the time axis.
    from: String,
    to: String,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Summary<'a>, entries: &'a [Entry]) -> Self {
        let status = report.status;
        Self {
            report,
            timeline: Timeline::of(status, entries),
            plot: status.scoreboard.as_ref().map(Plot::of),
            from: local(status.started, TIME_FORMAT),
            to: local(status.updated, TIME_FORMAT),
        }
    }
}

/// Text as HTML, in which only fenced blocks and `code spans` keep their meaning.
fn prose(words: &str) -> String {
    let span = |code: &str| format!("<code>{}</code>", escaped(code));
    let spans = |words: &str| enclosed(words, "`", &escaped, &span);
    let block = |code: &str| {
        // The line of the fence names a language.
        let code = code.split_once('\n').map_or(code, |(_, code)| code);
        format!("<pre>{}</pre>", escaped(code))
    };
    enclosed(&shown(words), "```", &spans, &block)
}

/// A patch in colours, without its credentials.
fn diff(patch: &str) -> String {
    let colour = |line: &str| {
        let class = match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', ..] => "dim",
            [b'+', ..] => "good",
            [b'-', ..] => "bad",
            _ => return escaped(line),
        };
        format!("<span class=\"{class}\">{}</span>", escaped(line))
    };
    let lines: Vec<_> = shown(patch).lines().map(colour).collect();
    format!("<pre class=\"wide\">{}</pre>", lines.join("\n"))
}

/// Renders what is outside pairs of a mark, and what is inside. An odd mark makes all of it
/// outside.
fn enclosed(
    words: &str,
    mark: &str,
    outside: &dyn Fn(&str) -> String,
    inside: &dyn Fn(&str) -> String,
) -> String {
    if words.matches(mark).count() % 2 == 1 {
        return outside(words);
    }
    let parts = words.split(mark).zip([outside, inside].into_iter().cycle());
    parts.map(|(part, render)| render(part)).collect()
}

fn escaped(words: &str) -> String {
    let Ok(escaped) = askama::filters::escape(words, askama::filters::Html);
    escaped.to_string()
}
