//! What a journal amounts to. Both forms of the report are drawn from this.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::lines;
use super::needs::{self, ToDo};
use super::tasks::{self, TaskLine};
use crate::agent::remedy;
use crate::judge::account::Iteration;
use crate::judge::feedback::Check;
use crate::judge::goals::{Goals, Ids};
use crate::judge::lessons;
use crate::judge::limits::Spend;
use crate::judge::proof::Proof;
use crate::judge::{State, Unit, closing};
use crate::plan::Plan;
use crate::settings::units::show_tokens;
use crate::settings::{Limits, RunSettings, Settings};
use crate::store::Status;
use crate::store::journal::{Entry, Event};
use crate::text;

const WHOLE_WORK: &str = "The work";

/// Work that was accepted with doubts.
pub struct Doubted<'a> {
    pub name: &'a str,
    pub iteration: &'a Iteration,
}

/// What an agent said that it did, and decided alone.
pub struct Account {
    pub name: String,
    pub words: String,
}

pub struct Summary<'a> {
    pub status: &'a Status,
    /// One sentence on how the loop stands.
    pub opening: String,
    pub diffstat: String,
    /// The last conversation about each unit, by name, and the command that opens it.
    pub conversations: Vec<(String, &'a str)>,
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
    pub notices: Vec<&'a str>,
    /// The options that would allow most of what was denied.
    pub remedy: Option<String>,
    pub lessons: Vec<&'a str>,
    pub lessons_file: String,
    pub totals: String,
}

/// What a report is made of, besides the status.
pub struct Sources<'a> {
    pub entries: &'a [Entry],
    pub goals: &'a Goals,
    /// The plan as it is now, if it can be read.
    pub plan: Option<&'a Plan>,
    /// The ticks that counted in a session.
    pub ticked: &'a Ids,
    pub settings: &'a Settings,
    pub diffstat: String,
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
        let entries = sources.entries;
        let tasks = tasks::lines(&sources);
        let notices = entries.iter().filter_map(|entry| match &entry.event {
            Event::Notice { text } => Some(text),
            _ => None,
        });
        Self {
            status,
            doubted: doubted(entries),
            opening: opening(status),
            conversations: conversations(entries),
            needs: needs::all(status, &tasks, &sources),
            holdout: last_holdout(entries),
            accounts: Self::accounts(&tasks, entries),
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

    /// The closing words of the work that was accepted, each with its name.
    fn accounts(tasks: &[TaskLine], entries: &[Entry]) -> Vec<Account> {
        let of_task = |task: &TaskLine| Account {
            name: task.name.clone(),
            words: task.closing.clone(),
        };
        let mut accounts: Vec<_> = tasks.iter().map(of_task).collect();
        if let Some(last) = iterations(entries).next_back()
            && last.unit == Unit::Whole
            && last.verdict.accepted()
        {
            accounts.push(Account {
                name: WHOLE_WORK.into(),
                words: closing::words(&last.message, closing::LONGEST),
            });
        }
        accounts.retain(|account| !account.words.is_empty());
        accounts
    }

    /// Where blocks are the reason, they are told whole instead.
    pub fn shows_reason(&self) -> bool {
        self.status.state != State::Blocked || self.status.blocks.is_empty()
    }

    pub fn cost(&self, spend: Spend) -> String {
        if spend.tokens == 0 {
            String::new()
        } else if spend.usd > 0.0 {
            spend.show_cost()
        } else {
            format!("{} tokens", show_tokens(spend.tokens))
        }
    }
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
            let name = iteration.unit.id().unwrap_or(WHOLE_WORK);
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

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    texts
        .map(String::as_str)
        .filter(|text| seen.insert(*text))
        .collect()
}

fn standing_lessons(entries: &[Entry]) -> Vec<&str> {
    let mut standing: Vec<&String> = Vec::new();
    for iteration in iterations(entries) {
        let quotes = lessons::withdrawn(&iteration.message);
        standing.retain(|lesson| !lessons::is_quoted(lesson, &quotes));
        standing.extend(&iteration.lessons);
    }
    distinct(standing.into_iter())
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
                name: iteration.unit.id().unwrap_or(WHOLE_WORK),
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
