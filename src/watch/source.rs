//! Reads a loop's files into snapshots, and of the large ones only what is new.

use std::rc::Rc;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::snapshot::{JobPane, TaskRow, WatchSnapshot};
use crate::control::{self, Feeds};
use crate::judge::State;
use crate::judge::proof::Proof;
use crate::judge::steering::Block;
use crate::plan::Progress;
use crate::report::plot::Plot;
use crate::report::tasks::History;
use crate::report::tasks::{self, TaskLine, TaskState};
use crate::report::{self, lines, log};
use crate::settings::Settings;
use crate::store::journal::{self, Entry};
use crate::store::{Loop, Mode, Status};
use crate::text;

/// More lines than a pane has room for.
const LINES_KEPT: usize = 100;

pub struct WatchSource<'a> {
    stored: &'a Loop,
    settings: Settings,
    activity: Feeds,
    entries: Vec<Entry>,
    offset: u64,
    /// The journal's length and the plan's progress, as of the fields below.
    digested: Option<(u64, Option<Progress>)>,
    tasks: Rc<[TaskRow]>,
    log: Rc<[String]>,
    blocks_in_plan: Vec<Block>,
}

impl<'a> WatchSource<'a> {
    pub fn open(stored: &'a Loop) -> Result<Self> {
        Ok(Self {
            stored,
            settings: stored.settings()?,
            activity: Feeds::default(),
            entries: Vec::new(),
            offset: 0,
            digested: None,
            tasks: Rc::default(),
            log: Rc::default(),
            blocks_in_plan: Vec::new(),
        })
    }

    pub fn snapshot(&mut self) -> Result<WatchSnapshot> {
        let status = control::look(self.stored)?
            .with_context(|| format!("the record of {} is gone", self.stored.id))?;
        self.offset = journal::read(&self.stored.journal(), self.offset, |entry| {
            self.entries.push(entry);
        })?;
        let stamp = Some((self.offset, status.plan));
        if self.digested != stamp {
            self.digest(&status)?;
            self.digested = stamp;
        }
        self.activity.catch_up(self.stored, &status);
        let panes = status.jobs.iter().map(|job| JobPane {
            title: lines::job(job),
            actions: self.activity.latest(&job.unit, LINES_KEPT),
        });
        Ok(WatchSnapshot {
            state: status.state,
            headline: headline(&status),
            summary: self.summary(&status),
            tasks: self.tasks.clone(),
            jobs: panes.collect(),
            plot: status.scoreboard.as_ref().map(Plot::of),
            blocks: self.blocks(&status),
            log: self.log.clone(),
        })
    }

    fn digest(&mut self, status: &Status) -> Result<()> {
        self.settings = self.stored.settings()?;
        self.log = end_of_log(&self.entries).into();
        if self.settings.plan.is_none() {
            return Ok(());
        }
        let plan = control::current_plan(&status.about, &self.settings);
        let record = self.stored.read()?.unwrap_or_default();
        let history = History {
            entries: &self.entries,
            ledger: &journal::ledger_of(&self.entries),
            goals: &self.stored.goals()?,
            plan: plan.as_ref(),
            ticked: &record.trail.ticked,
        };
        self.tasks = tasks::lines(&history).into_iter().map(row).collect();
        self.blocks_in_plan = plan.map_or(Vec::new(), |plan| Block::among(&plan.tasks));
        Ok(())
    }

    fn summary(&self, status: &Status) -> Vec<String> {
        let meters = lines::meters(status, &self.settings.limits, Timestamp::now());
        let mut summary = vec![meters];
        if status.pausing {
            summary.push("It will pause when the work in hand is over.".into());
        }
        if status.state != State::Running {
            summary.push(text::line(&lines::reason(status), 200));
        }
        if let Some((advice, command)) = lines::next_step(status) {
            summary.push(format!("{advice}: {command}"));
        }
        summary
    }

    fn blocks(&self, status: &Status) -> Vec<Block> {
        match status.state {
            State::Done | State::Cancelled => Vec::new(),
            // Until a session's loop ends, only its plan says which tasks are blocked.
            state if state.live() && status.about.mode == Mode::Session => {
                self.blocks_in_plan.clone()
            }
            _ => status.blocks.clone(),
        }
    }
}

fn headline(status: &Status) -> String {
    format!(
        "{} · iteration {} · {}",
        status.about.id,
        lines::iterations(status),
        text::line(&status.about.title, 200)
    )
}

fn end_of_log(entries: &[Entry]) -> Vec<String> {
    let described = entries.iter().rev().filter_map(|entry| {
        let words = text::line(&log::describe(entry)?, 300);
        Some(format!("{} {words}", report::local(entry.at, "%H:%M")))
    });
    let mut lines: Vec<_> = described.take(LINES_KEPT).collect();
    lines.reverse();
    lines
}

fn row(line: TaskLine) -> TaskRow {
    let (standing, tone) = match line.state {
        TaskState::Accepted(Proof::Doubted) => (Proof::Doubted.to_string(), Some(State::Paused)),
        TaskState::Accepted(proof) => (proof.to_string(), Some(State::Done)),
        TaskState::Blocked => ("blocked".into(), Some(State::Blocked)),
        TaskState::Unfinished => ("begun".into(), Some(State::Running)),
        TaskState::Skipped | TaskState::SetAside => ("skipped".into(), None),
        TaskState::NotStarted => ("open".into(), None),
    };
    TaskRow {
        id: line.id,
        name: text::line(&line.name, 200),
        standing,
        tone,
        is_left: !matches!(line.state, TaskState::Accepted(_) | TaskState::Skipped),
    }
}
