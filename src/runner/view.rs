//! The live view: a moving progress line on a terminal, time-stamped lines anywhere else.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;

use anstyle::Style;
use jiff::Timestamp;

use crate::agent::AgentEvent;
use crate::judge::State;
use crate::report::{colour, log};
use crate::store::journal::{Entry, Event};
use crate::sys::sync::hold;
use crate::{hint, text};

pub struct View {
    /// The progress line, if stdout is a terminal. It is drawn by hand because indicatif links
    /// libm, and loading that would slow every hook.
    progress: Option<Mutex<String>>,
}

/// Replaces the progress line with `above`, and draws it again below, with wrapping off so that it
/// stays one line.
fn redraw(above: &str, progress: &str) {
    let mut out = std::io::stdout().lock();
    let _ = write!(out, "\r\x1b[2K{above}\x1b[?7l{progress}\x1b[?7h\r").and_then(|()| out.flush());
}

/// A closed terminal or pipe must not end the run, so errors are dropped.
fn print_line(line: &str) {
    super::run_log::print(line.len() + 1, || {
        drop(writeln!(std::io::stdout(), "{line}"));
    });
}

impl View {
    pub fn new() -> Self {
        let moving = std::io::stdout().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self {
            progress: moving.then(Mutex::default),
        }
    }

    pub fn line(&self, words: &str) {
        self.styled(words, Style::new());
    }

    pub fn styled(&self, words: &str, style: Style) {
        let words = hint::pasteable(&text::plain(words));
        let Some(progress) = &self.progress else {
            return print_line(&log::stamped(Timestamp::now(), &words));
        };
        let style = if anstream::stdout().current_choice() == anstream::ColorChoice::Never {
            Style::new()
        } else {
            style
        };
        redraw(&format!("{style}{words}{style:#}\n"), &hold(progress));
    }

    /// What the command was run for, without a time stamp.
    pub fn result(&self, words: &str) {
        match &self.progress {
            Some(_) => self.line(words),
            None => print_line(&hint::pasteable(&text::plain(words))),
        }
    }

    pub fn entry(&self, entry: &Entry) {
        let style = match &entry.event {
            // The run says more about its ending, once it has cleaned up.
            Event::Ended(_) => return,
            Event::Notice { .. } | Event::Reopened { .. } => colour(State::Paused),
            Event::GaveUp(gave_up) if gave_up.block().is_some() => colour(State::Blocked),
            Event::Iteration(iteration) if iteration.verdict.accepted() => colour(State::Done),
            _ => Style::new().bold(),
        };
        if let Some(words) = log::describe(entry) {
            self.styled(&words, style);
        }
    }

    /// The agent's words are indented, so that they cannot pass for ralph's.
    pub fn agent_event(&self, label: &str, event: &AgentEvent) {
        match event {
            AgentEvent::Said(words) => {
                let words = text::plain(words);
                let lines: Vec<_> = words
                    .lines()
                    .filter(|line| !line.trim().is_empty())
                    .map(|line| format!("  {label}| {line}"))
                    .collect();
                if !lines.is_empty() {
                    self.line(&lines.join("\n"));
                }
            }
            AgentEvent::Ran { tool, gist } => {
                self.styled(&format!("  {label}> {tool} {gist}"), Style::new().dimmed());
            }
            AgentEvent::Notice(words) => {
                self.styled(&format!("  {label}! {words}"), Style::new().dimmed());
            }
        }
    }

    pub fn progress(&self, line: impl FnOnce() -> String) {
        if let Some(mut progress) = self.progress.as_ref().map(hold) {
            *progress = line();
            redraw("", &progress);
        }
    }
}
