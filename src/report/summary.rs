//! What a journal amounts to. Both forms of the report are drawn from this.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::costs::Costs;
use super::first::{self, Pointer};
use super::lines;
use super::needs::{self, ToDo};
use super::tasks::{self, History, TaskLine};
use crate::agent::remedy;
use crate::evidence::notable::{self, Notable};
use crate::judge::account::Iteration;
use crate::judge::feedback::Check;
use crate::judge::lessons;
use crate::judge::proof::Proof;
use crate::judge::{State, Unit, closing};
use crate::settings::{Limits, RunSettings, Settings};
use crate::store::journal::{Entry, Event};
use crate::store::{Mode, Status};
use crate::text;

/// Work that was accepted with doubts.
pub struct Doubted<'a> {
    pub name: &'a str,
    pub iteration: &'a Iteration,
}

/// What the agents of one unit said that they did, and decided alone.
pub struct Account {
    pub name: String,
    pub closings: Vec<Closing>,
    /// Only on the page.
    pub diff: String,
}

pub struct Closing {
    /// Which attempt it was and how it ended, unless it was the only one.
    pub label: Option<String>,
    pub words: String,
}

pub struct Summary<'a> {
    pub status: &'a Status,
    /// One sentence on how the loop stands.
    pub opening: String,
    pub diffstat: String,
    /// The last conversation about each unit, by name, and the command that opens it.
    pub conversations: Vec<(String, &'a str)>,
    pub first: Vec<Pointer>,
    pub costs: Costs,
    pub doubted: Vec<Doubted<'a>>,
    pub needs: Vec<ToDo>,
    /// The last run of the hidden check.
    pub holdout: Option<&'a Check>,
    pub tasks: Vec<TaskLine>,
    pub accounts: Vec<Account>,
    /// The last commit at which all checks passed, or why there is none.
    pub green: Result<String, &'static str>,
    pub moved: Vec<String>,
    /// What ralph left out, moved or could not do.
    pub notices: Vec<String>,
    /// The options that would allow most of what was denied.
    pub remedy: Option<String>,
    pub lessons: Vec<&'a str>,
    pub lessons_file: String,
    pub totals: String,
}

/// What a report is made of, besides the status.
pub struct Sources<'a> {
    pub history: History<'a>,
    pub settings: &'a Settings,
    pub diffstat: String,
    pub notables: Vec<(Unit, Notable)>,
    pub diffs: BTreeMap<Unit, String>,
    /// Whether the run has a branch with commits that the person's lacks.
    pub unmerged: bool,
    pub lessons_file: String,
}

pub(super) fn iterations(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &Iteration> {
    entries.iter().filter_map(|entry| match &entry.event {
        Event::Iteration(iteration) => Some(&**iteration),
        _ => None,
    })
}

impl<'a> Summary<'a> {
    pub fn new(status: &'a Status, sources: Sources<'a>, now: Timestamp) -> Self {
        let entries = sources.history.entries;
        let tasks = tasks::lines(&sources.history);
        let doubted = doubted(entries);
        // A pass says nothing of the work that was accepted after it.
        let holdout_stands = sources.history.ledger.holdout_passed.is_some();
        let notices = entries.iter().filter_map(|entry| match &entry.event {
            Event::Notice { text } => Some(text.clone()),
            Event::Traced(trace) if !sources.history.ledger.traces.contains(trace) => {
                Some(format!("Mended since: {trace}"))
            }
            _ => None,
        });
        Self {
            status,
            first: first::all(status, &doubted, &sources),
            costs: Costs::of(entries),
            doubted,
            opening: opening(status),
            conversations: conversations(entries),
            needs: needs::all(status, &tasks, &sources),
            holdout: last_holdout(entries).filter(|_| holdout_stands),
            accounts: accounts(&tasks, &sources),
            tasks,
            green: green(entries),
            notices: distinct(notices),
            moved: moved_goalposts(entries),
            remedy: best_remedy(entries, &sources.settings.run),
            lessons: standing_lessons(entries),
            totals: totals(status, &sources.settings.limits, now),
            diffstat: sources.diffstat,
            lessons_file: sources.lessons_file,
        }
    }

    /// Where blocks are the reason, they are told whole instead.
    pub fn shows_reason(&self) -> bool {
        self.status.state != State::Blocked || self.status.blocks.is_empty()
    }

    /// How a person has something mended, where they can.
    pub fn fixing(&self) -> Option<String> {
        let status = self.status;
        let is_stopped = !status.state.live() && status.state != State::Cancelled;
        let is_fixable = status.about.mode == Mode::Fresh && status.scoreboard.is_none();
        let id = &status.about.id;
        (is_stopped && is_fixable).then(|| format!("ralph fix 'WHAT IS WRONG' --loop {id}"))
    }
}

/// Of every attempt at each task. Of the many iterations of a whole job, only the last counts.
fn accounts(tasks: &[TaskLine], sources: &Sources) -> Vec<Account> {
    let mut by_unit: BTreeMap<&Unit, Vec<&Iteration>> = BTreeMap::new();
    for iteration in iterations(sources.history.entries) {
        let is_routine = iteration.unit == Unit::Whole || iteration.unit.is_experiment();
        if iteration.verdict.accepted() || !is_routine {
            by_unit.entry(&iteration.unit).or_default().push(iteration);
        }
    }
    let of_tasks = tasks.iter().map(|it| (it.unit(), it.name.as_str()));
    let mut accounts = Vec::new();
    for (unit, name) in [(Unit::Whole, Unit::Whole.title())]
        .into_iter()
        .chain(of_tasks)
    {
        let attempts = by_unit.remove(&unit).unwrap_or_default();
        let closing = |attempt: &&Iteration| Closing {
            label: (attempts.len() > 1)
                .then(|| format!("Iteration {}, {}", attempt.iteration, attempt.result())),
            words: notable::masked(&closing::words(&attempt.message, closing::LONGEST)),
        };
        let closings = attempts.iter().map(closing);
        accounts.push(Account {
            name: name.into(),
            closings: closings.filter(|it| !it.words.is_empty()).collect(),
            diff: sources.diffs.get(&unit).cloned().unwrap_or_default(),
        });
    }
    accounts.retain(|account| !account.closings.is_empty() || !account.diff.is_empty());
    accounts
}

fn opening(status: &Status) -> String {
    let stands = match status.state {
        State::Done => match status.proof {
            Some(Proof::Doubted) => "is done, but some of it is in doubt",
            Some(Proof::Claimed) => "is done, but some of it rests on the agent's word alone",
            _ => "is done",
        },
        State::Running => "is still going on",
        State::Waiting => "is waiting to go on",
        State::Paused => "is paused",
        State::Blocked => "is blocked until a person helps",
        State::Stalled => "stopped because it made no progress",
        State::Failed => "stopped because of a failure",
        State::Limit => "stopped at a limit",
        State::Interrupted => "was interrupted",
        State::Cancelled => "was cancelled",
    };
    let Some(plan) = status.plan else {
        return format!("The work {stands}.");
    };
    let total = text::counted(plan.total, "task");
    format!("The work {stands}, with {} of {total} finished.", plan.done)
}

fn totals(status: &Status, limits: &Limits, now: Timestamp) -> String {
    let finished = text::counted(status.finished as usize, "iteration");
    if status.earlier.is_none() {
        return format!("{finished} · {}", lines::meters(status, limits, now));
    }
    // The limits are one night's, so they are not shown against the sum.
    let mut all_nights = status.clone();
    all_nights.earlier = None;
    let meters = lines::meters(&all_nights, &Limits::default(), now);
    format!("Over all nights: {finished} · {meters}")
}

fn conversations(entries: &[Entry]) -> Vec<(String, &str)> {
    let mut seen = BTreeSet::new();
    let mut conversations = Vec::new();
    for iteration in iterations(entries).rev() {
        if let Some(conversation) = &iteration.conversation
            && seen.insert(&iteration.unit)
        {
            let name = iteration.unit.id().unwrap_or(Unit::Whole.title());
            let name = format!("{name}, iteration {}", iteration.iteration);
            conversations.push((name, conversation.open.as_str()));
        }
    }
    conversations.reverse();
    conversations
}

/// Each move once, with the first iteration that made it.
fn moved_goalposts(entries: &[Entry]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let mut lines = Vec::new();
    for iteration in iterations(entries) {
        for moved in &iteration.moved {
            if seen.insert(moved) {
                lines.push(format!("iteration {}: {moved}", iteration.iteration));
            }
        }
    }
    lines
}

fn distinct<T: Ord + Clone>(texts: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    texts.filter(|text| seen.insert(text.clone())).collect()
}

fn standing_lessons(entries: &[Entry]) -> Vec<&str> {
    let mut standing: Vec<&String> = Vec::new();
    for iteration in iterations(entries) {
        let quotes = lessons::withdrawn(&iteration.message);
        standing.retain(|lesson| !lessons::is_quoted(lesson, &quotes));
        standing.extend(&iteration.lessons);
    }
    distinct(standing.into_iter().map(String::as_str))
}

fn best_remedy(entries: &[Entry], run: &RunSettings) -> Option<String> {
    let remedies = iterations(entries).flat_map(|iteration| &iteration.denied);
    let open: Vec<_> = remedies.filter(|it| !remedy::is_granted(it, run)).collect();
    Some(remedy::as_typed(remedy::best(&open)?))
}

fn doubted(entries: &[Entry]) -> Vec<Doubted<'_>> {
    let mut doubted: Vec<Doubted> = Vec::new();
    for entry in entries {
        match &entry.event {
            Event::Iteration(iteration) if !iteration.doubts.is_empty() => doubted.push(Doubted {
                name: iteration.unit.id().unwrap_or(Unit::Whole.title()),
                iteration,
            }),
            Event::Reopened { task } => doubted.retain(|it| it.iteration.unit != *task),
            _ => {}
        }
    }
    doubted
}

fn last_holdout(entries: &[Entry]) -> Option<&Check> {
    entries.iter().rev().find_map(|entry| match &entry.event {
        Event::Checked { holdout, .. } => holdout.as_deref(),
        Event::Iteration(iteration) => iteration.holdout.as_ref(),
        _ => None,
    })
}

fn green(entries: &[Entry]) -> Result<String, &'static str> {
    let mut last_green = None;
    let mut why_none = "No check has run.";
    // A later task may have broken the check of a finished one, which does not run for it.
    let mut of_finished_tasks: BTreeSet<&String> = BTreeSet::new();
    for entry in entries {
        let (checks, commit) = match &entry.event {
            Event::Checked { checks, commit, .. } => (checks, commit),
            Event::Iteration(iteration) => (&iteration.checks, &iteration.commit),
            _ => continue,
        };
        if checks.is_empty() {
            continue;
        }
        if matches!(&entry.event, Event::Iteration(it) if it.verdict.accepted()) {
            let own = checks.iter().filter(|check| check.task.is_some());
            of_finished_tasks.extend(own.map(|check| &check.command));
        }
        let has_run = |command: &&String| checks.iter().any(|check| check.command == **command);
        let is_last = matches!(entry.event, Event::Checked { last: true, .. });
        let is_complete = is_last || of_finished_tasks.iter().all(has_run);
        if !checks.iter().all(Check::passed) || !is_complete {
            why_none = "There is no commit at which all checks passed.";
        } else if let Some(commit) = commit {
            last_green = Some(text::short_commit(commit));
        } else {
            why_none = "All checks last passed on files that were not committed.";
        }
    }
    last_green.ok_or(why_none)
}
