//! The journal: all that happened to a loop, a JSON object a line. A loop's status is a fold over
//! it.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Not;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record::Remembered;
use super::{Identity, format, upgrade};
use crate::choice::{AgentName, Choice};
use crate::judge::account::{Began, GaveUp, Iteration, Spent, Worked};
use crate::judge::bisection::Trace;
use crate::judge::feedback::Check;
use crate::judge::fix::Fix;
use crate::judge::proof::probe::Probes;
use crate::judge::quota::Quota;
use crate::judge::score::board::{FirstScore, Scoreboard};
use crate::judge::score::duel::ScoreComparison;
use crate::judge::steering::{Directive, Reply};
use crate::judge::{Ending, Ledger, Unit};
use crate::settings::Limits;

/// Working memory concerns only the record, so [`read`] leaves it out.
pub(super) enum JournalLine {
    Entry(Entry),
    Remembered(Box<Remembered>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Started(Box<Identity>),
    Resumed {
        session_id: Option<String>,
        /// The agent whose session that is.
        #[serde(default, skip_serializing_if = "AgentName::is_default")]
        host: AgentName,
        max_iterations: u32,
        /// Whether the limits count from here.
        #[serde(default, skip_serializing_if = "Not::not")]
        afresh: bool,
        /// Whether the checkpoint at which it paused is still to be approved.
        #[serde(default, skip_serializing_if = "Not::not")]
        unapproved: bool,
    },
    /// Checks ran before the first iteration or, if `last`, after a backlog's last task.
    Checked {
        checks: Vec<Check>,
        commit: Option<String>,
        last: bool,
        /// A commit or picture of the files, for a baseline of the whole job.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        files: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        holdout: Option<Box<Check>>,
    },
    /// Checks ran with the worktree's source broken.
    Probed {
        checks: Probes,
    },
    /// These checks fail in a sandbox, so an agent runs them outside it.
    LetOut {
        checks: Vec<String>,
    },
    /// The run's worktree gets another set-up, or further dependencies, so earlier results of the
    /// checks say nothing of later ones.
    NewSetup,
    /// A task's own checks ran before its first attempt, as they did until 0.3.
    Baseline {
        task: Unit,
        checks: Vec<Check>,
    },
    /// The score before the first experiment.
    Scored(FirstScore),
    Compared(ScoreComparison),
    Began(Began),
    /// An agent was stopped or killed, and had left HEAD at this commit.
    CutOff {
        task: Unit,
        head: String,
    },
    Worked(Box<Worked>),
    Iteration(Box<Iteration>),
    GaveUp(GaveUp),
    /// A check that fails on the finished work has been tried on earlier commits.
    Traced(Trace),
    /// A reviewer has looked at the whole of a finished plan.
    Reviewed {
        findings: Vec<String>,
    },
    /// A person has found a fault in accepted work.
    Fix(Box<Fix>),
    /// Work that was accepted is no longer on the run's branch.
    Reopened {
        task: Unit,
    },
    /// Something that ralph left out, moved or could not do, which a person should know.
    Notice {
        text: String,
    },
    /// The only event that adds to the totals, so that usage counts whether or not its iteration
    /// finishes.
    Spent(Spent),
    /// `timed` is whether the wait counts as time spent running.
    Waiting {
        reason: String,
        until: Option<Timestamp>,
        timed: bool,
    },
    Woke,
    /// An agent has met a usage limit.
    Limited {
        #[serde(flatten)]
        choice: Choice,
        until: Timestamp,
    },
    /// The subscription's quota has changed.
    Quota(Quota),
    /// For the next prompt or, with a task or `keep`, for every later one that it concerns.
    Note {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        task: Option<String>,
        #[serde(default, skip_serializing_if = "Not::not")]
        keep: bool,
    },
    /// A person wants the loop to stop once the work in hand is over.
    Pause,
    Answer(Reply),
    /// A person who was asked at this checkpoint has let the session go on.
    Approved {
        checkpoint: String,
    },
    Skip {
        task: Unit,
    },
    /// The plan has been changed to match an answer or a skip, or the branch is ready for a fix.
    Heeded {
        task: Unit,
    },
    /// A person has changed the limits of a live loop.
    Limits(Limits),
    /// A person has merged the run's work up to `landed` into a branch of theirs.
    Merged {
        landed: String,
        into: String,
        commit: String,
    },
    /// The person's new commits have come in under the work in hand, which now builds on `to`.
    BroughtIn {
        from: String,
        to: String,
    },
    Ended(Ending),
}

impl Event {
    /// Enters the event in the ledger, if it has a place there.
    pub fn post(&self, ledger: &mut Ledger) {
        self.keep_score(&mut ledger.scoreboard);
        self.keep_probes(&mut ledger.probes);
        match self {
            Self::Resumed { .. } => ledger.resumed(),
            Self::LetOut { checks } => ledger.let_out.clone_from(checks),
            Self::NewSetup => ledger.void_baseline(),
            Self::Checked {
                checks,
                last,
                files,
                holdout,
                ..
            } => {
                ledger.checked(checks, *last);
                ledger.held_out(holdout.as_deref());
                ledger.first_files.clone_from(files);
            }
            Self::Began(began) => ledger.began(began),
            Self::CutOff { task, head } => ledger.cut_off(task, head),
            Self::Worked(worked) => ledger.worked(worked),
            Self::Iteration(iteration) => ledger.judged(iteration),
            Self::GaveUp(gave_up) => ledger.gave_up(gave_up),
            Self::Traced(trace) => ledger.traces.push(trace.clone()),
            Self::Reviewed { findings } => ledger.whole_review.reviewed(findings),
            Self::Fix(fix) => ledger.fixes.add(fix),
            Self::Reopened { task } => ledger.reopened(task),
            Self::Limited { choice, until } => {
                ledger.availability.limited.insert(choice.clone(), *until);
            }
            Self::Quota(quota) => {
                ledger
                    .availability
                    .quotas
                    .insert(quota.agent, quota.clone());
            }
            Self::Answer(reply) => ledger.replied(reply),
            Self::Skip { task } => {
                ledger.directives.insert(task.clone(), Directive::Skip);
            }
            Self::Heeded { task } => ledger.heeded(task),
            Self::BroughtIn { from, to } => ledger.brought_in(from, to),
            _ => {}
        }
    }

    /// Enters the event among the probes, which both the ledger and the status have.
    pub(super) fn keep_probes(&self, probes: &mut Probes) {
        match self {
            Self::Probed { checks } => probes.0.extend(checks.0.clone()),
            Self::Checked { checks, .. } => probes.keep_only(checks),
            Self::Iteration(iteration) => probes.vouch_for(&iteration.proved_by),
            Self::NewSetup => probes.0.clear(),
            _ => {}
        }
    }

    /// Enters the event on the scoreboard, which both the ledger and the status have.
    pub(super) fn keep_score(&self, scoreboard: &mut Option<Scoreboard>) {
        if let Self::Scored(start) = self {
            *scoreboard = Some(Scoreboard::new(start));
        }
        let Some(board) = scoreboard else {
            return;
        };
        match self {
            Self::Iteration(iteration) => board.judged(iteration),
            Self::Compared(comparison) => board.compared(*comparison),
            Self::Resumed { .. } => board.resumed(),
            _ => {}
        }
    }
}

/// The ledger of all that a journal holds.
pub fn ledger(path: &Path) -> Result<Ledger> {
    let mut ledger = Ledger::default();
    read(path, 0, |entry| entry.event.post(&mut ledger))?;
    Ok(ledger)
}

pub fn ledger_of(entries: &[Entry]) -> Ledger {
    let mut ledger = Ledger::default();
    for entry in entries {
        entry.event.post(&mut ledger);
    }
    ledger
}

/// When the checks had first run.
pub fn first_checked(path: &Path) -> Result<Option<Timestamp>> {
    let mut first = None;
    read(path, 0, |entry| {
        if matches!(entry.event, Event::Checked { .. }) {
            first.get_or_insert(entry.at);
        }
    })?;
    Ok(first)
}

/// Gives each entry after `offset` to `take`, skipping damaged lines, and returns where the next
/// read starts.
pub fn read(path: &Path, offset: u64, mut take: impl FnMut(Entry)) -> Result<u64> {
    read_lines(path, offset, |line| {
        if let JournalLine::Entry(entry) = line {
            take(entry);
        }
    })
}

fn decode(line: &[u8], path: &Path) -> Result<JournalLine> {
    let after_format = line.split(|&byte| byte == b',').nth(1);
    if after_format == Some(br#""event":"remembered""#) {
        return format::decode(line, path).map(JournalLine::Remembered);
    }
    format::decode(line, path).map(|entry| JournalLine::Entry(upgrade::entry(entry)))
}

pub(super) fn read_lines(
    path: &Path,
    mut offset: u64,
    mut take: impl FnMut(JournalLine),
) -> Result<u64> {
    let context = || format!("cannot read {}", path.display());
    match std::fs::metadata(path) {
        Ok(about) if about.len() > offset => {}
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(error).with_context(context);
        }
        _ => return Ok(offset),
    }
    let mut reader = BufReader::new(File::open(path).with_context(context)?);
    reader.seek(SeekFrom::Start(offset))?;
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line).with_context(context)? > 0 {
        match decode(&line, path) {
            Ok(decoded) => take(decoded),
            // It may still be being written.
            Err(_) if !line.ends_with(b"\n") => break,
            Err(error) if error.is::<format::Damaged>() => tracing::debug!("{error}"),
            Err(error) => return Err(error),
        }
        offset += line.len() as u64;
        line.clear();
    }
    Ok(offset)
}

/// Appends in one write, on a line of their own even if the last was cut, and returns the new
/// length.
pub fn append(path: &Path, entries: &[impl Serialize]) -> Result<u64> {
    try_append(path, entries).with_context(|| format!("cannot write {}", path.display()))
}

fn try_append(path: &Path, entries: &[impl Serialize]) -> Result<u64> {
    let mut file = OpenOptions::new()
        .create(true)
        .read(true)
        .append(true)
        .open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = Vec::new();
    if length > 0 && last_byte(&mut file)? != b'\n' {
        bytes.push(b'\n');
    }
    for entry in entries {
        bytes.extend(format::encode(entry)?);
    }
    file.write_all(&bytes)?;
    Ok(length + bytes.len() as u64)
}

fn last_byte(file: &mut File) -> Result<u8> {
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last[0])
}
