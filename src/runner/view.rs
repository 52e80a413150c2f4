//! The live view: a moving progress line on a terminal, time-stamped lines anywhere else.

use std::io::{IsTerminal, Write};

use anstyle::Style;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use jiff::Timestamp;

use crate::host::stream::Sight;
use crate::report::{colour, log};
use crate::store::journal::{Entry, Event};
use crate::text;

pub struct View {
    bar: Option<ProgressBar>,
}

impl View {
    pub fn new() -> Self {
        let moving = std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").ok().filter(|_| moving);
        Self {
            bar: style.map(|style| ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout()).with_style(style)),
        }
    }

    pub fn line(&self, words: &str) {
        self.styled(words, Style::new());
    }

    /// A closed terminal or pipe must not end the run, so errors are dropped.
    pub fn styled(&self, words: &str, style: Style) {
        let words = text::plain(words);
        let _ = match &self.bar {
            Some(bar) => bar.suspend(|| writeln!(anstream::stdout(), "{style}{words}{style:#}")),
            None => writeln!(std::io::stdout(), "{}", log::stamped(Timestamp::now(), &words)),
        };
    }

    pub fn entry(&self, entry: &Entry) {
        let style = match &entry.event {
            // The run says more about its ending, once it has cleaned up.
            Event::Ended(_) => return,
            Event::GaveUp(_) => colour(crate::judge::State::Blocked),
            Event::Iteration(iteration) if iteration.verdict.accepted() => colour(crate::judge::State::Done),
            _ => Style::new().bold(),
        };
        log::describe(entry).inspect(|words| self.styled(words, style));
    }

    /// The agent's words are indented, so that they cannot pass for ralph's.
    pub fn sight(&self, label: &str, sight: &Sight) {
        match sight {
            Sight::Said(words) => {
                let lines: Vec<_> = words
                    .lines()
                    .filter(|line| !line.trim().is_empty())
                    .map(|line| format!("  {label}| {line}"))
                    .collect();
                if !lines.is_empty() {
                    self.line(&lines.join("\n"));
                }
            }
            Sight::Ran { tool, gist } => self.styled(&format!("  {label}> {tool} {gist}"), Style::new().dimmed()),
            Sight::Retrying(error) => self.styled(
                &format!("  {label}! {}; Claude Code tries again", text::line(error, 60)),
                Style::new().dimmed(),
            ),
        }
    }

    pub fn progress(&self, line: impl FnOnce() -> String) {
        if let Some(bar) = self.bar.as_ref().filter(|bar| !bar.is_finished()) {
            bar.set_message(line());
            bar.tick();
        }
    }

    pub fn close(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
