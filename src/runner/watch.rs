//! Follows a running agent: shows it, meters it, and decides when it must go.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use super::agent::Call;
use super::run::Run;
use super::trouble::{self, Failure};
use crate::agent::claude::stream::{MESSAGE_LIMIT, Sight, Stream};
use crate::sys::capture::Tail;
use crate::sys::process::{Order, Watcher};
use crate::text;

/// How long a process may stay after its result.
const LINGER: Duration = Duration::from_secs(5);
/// How long the host may retry an error that no retry cures, in case it is only renewing a sign-in.
const DOOM: Duration = Duration::from_secs(3);
/// How many bytes of a line of another agent's are shown.
const LONGEST_LINE: usize = 4000;

pub struct Watch<'a> {
    run: &'a Run,
    job: u32,
    label: String,
    raw: File,
    is_claude: bool,
    pub stream: Stream,
    pub stdout: Tail,
    pub stderr: Tail,
    /// The start of a line of another agent's that is not yet shown.
    unshown: Vec<u8>,
    started: Instant,
    heard: Instant,
    finished: Option<Instant>,
    doomed: Option<Instant>,
    pub ended_for: Option<Failure>,
}

impl<'a> Watch<'a> {
    pub fn new(run: &'a Run, call: Call, raw: File, is_claude: bool) -> Self {
        let side_by_side = call.site.task.filter(|_| run.settings.run.jobs > Some(1));
        let label = side_by_side
            .map(|task| format!("{} ", text::line(task, 16)))
            .unwrap_or_default();
        let (stdout, stderr, now) = (
            Tail::new(MESSAGE_LIMIT + call.prompt.len()),
            Tail::new(2000),
            Instant::now(),
        );
        let (stream, unshown) = (Stream::default(), Vec::new());
        Self {
            run,
            job: call.job,
            label,
            raw,
            is_claude,
            stream,
            stdout,
            stderr,
            unshown,
            started: now,
            heard: now,
            finished: None,
            doomed: None,
            ended_for: None,
        }
    }

    fn show(&mut self, bytes: &[u8]) {
        if self.is_claude {
            self.stream
                .feed(bytes, |sight| self.run.view.sight(&self.label, &sight));
            return;
        }
        self.unshown.extend(bytes);
        let whole = self
            .unshown
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |end| end + 1);
        let words = String::from_utf8_lossy(&self.unshown[..whole]);
        let lines: Vec<_> = words
            .lines()
            .map(|line| text::head(line, LONGEST_LINE))
            .collect();
        self.run
            .view
            .sight(&self.label, &Sight::Said(lines.join("\n")));
        self.unshown.drain(..whole);
        self.unshown.truncate(2 * LONGEST_LINE);
    }

    /// The last line may lack its end.
    pub fn output_ends(&mut self) {
        self.show(b"\n");
    }

    fn overdue(&self) -> Option<Failure> {
        let limits = &self.run.settings.run;
        let kind = self.stream.error.as_deref().unwrap_or_default();
        if let Some(fatal) =
            trouble::fatal(kind).filter(|_| self.doomed.is_some_and(|since| since.elapsed() > DOOM))
        {
            Some(fatal)
        } else if self.started.elapsed() > limits.timeout.duration() {
            Some(Failure::Overran(format!(
                "it timed out after {} (--timeout)",
                limits.timeout
            )))
        } else if self.heard.elapsed() > limits.idle_timeout.duration() {
            Some(Failure::Overran(format!(
                "it timed out, idle for {} (--idle-timeout)",
                limits.idle_timeout
            )))
        } else {
            self.run
                .spent()
                .map(|limit| Failure::Budget(limit.to_string()))
        }
    }
}

impl Watcher for Watch<'_> {
    const MERGED: bool = false;

    fn output(&mut self, bytes: &[u8], stderr: bool) {
        self.heard = Instant::now();
        if stderr {
            return self.stderr.push(bytes);
        }
        // If the disk is full, the journal will say so.
        let _ = self.raw.write_all(bytes);
        if !self.is_claude {
            self.stdout.push(bytes);
        }
        self.show(bytes);
        self.run.spending(self.job, self.stream.spend());
        self.finished = self
            .finished
            .or(Some(self.heard))
            .filter(|_| self.stream.finished());
        self.doomed = self.doomed.or(Some(self.heard)).filter(|_| {
            self.stream
                .error
                .as_deref()
                .and_then(trouble::fatal)
                .is_some()
        });
    }

    fn order(&mut self) -> Order {
        let order = self.run.order();
        if order != Order::GoOn {
            return order;
        }
        if self.ended_for.is_none() && self.finished.is_none() {
            self.ended_for = self.overdue();
        }
        let lingers = self.finished.is_some_and(|since| since.elapsed() > LINGER);
        if self.ended_for.is_some() || lingers {
            Order::Stop
        } else {
            Order::GoOn
        }
    }
}
