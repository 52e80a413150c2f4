//! What a journal amounts to. Both forms of the report are drawn from this.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::lines;
use super::tasks::{self, TaskLine, TaskState};
use crate::agent::claude::rules;
use crate::judge::account::{Iteration, Outcome};
use crate::judge::feedback::Check;
use crate::judge::goals::{Goals, Ids};
use crate::judge::limits::Spend;
use crate::judge::proof::Proof;
use crate::judge::{State, Unit, closing};
use crate::plan::Plan;
use crate::settings::Limits;
use crate::settings::units::show_tokens;
use crate::store::Status;
use crate::store::journal::{Entry, Event};
use crate::text;

const WHOLE_WORK: &str = "The work";

/// Work that was accepted with doubts.
pub struct Doubted<'a> {
    pub name: &'a str,
    pub iteration: &'a Iteration,
}

/// Something for a person to do, and the command for it.
pub struct Need {
    pub what: String,
    /// What a blocked task said, whole.
    pub quote: Option<String>,
    pub command: Option<String>,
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
    pub needs: Vec<Need>,
    /// The last run of the hidden check.
    pub holdout: Option<&'a Check>,
    pub tasks: Vec<TaskLine>,
    pub accounts: Vec<Account>,
    /// The last commit at which all checks passed, or why there is none.
    pub green: Result<String, &'static str>,
    pub moved: Vec<String>,
    /// What ralph left out, moved or could not do.
    pub notices: Vec<&'a str>,
    /// The options that would allow what was denied.
    pub denied: Vec<String>,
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
    pub limits: &'a Limits,
    pub diffstat: String,
    /// Whether the run has a branch with commits that the person's lacks.
    pub unmerged: bool,
    pub lessons_file: String,
}

pub(super) fn iterations(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &Iteration> {
    entries.iter().filter_map(|entry| {
        if let Event::Iteration(iteration) = &entry.event {
            Some(&**iteration)
        } else {
            None
        }
    })
}

impl<'a> Summary<'a> {
    pub fn new(status: &'a Status, sources: Sources<'a>, now: Timestamp) -> Self {
        let entries = sources.entries;
        let tasks = tasks::lines(&sources);
        let moved = iterations(entries).flat_map(|iteration| {
            let number = iteration.iteration;
            iteration.moved.iter().map(move |moved| (number, moved))
        });
        let mut seen = BTreeSet::new();
        let moved = moved.filter(|(_, moved)| seen.insert(*moved));
        let notices = entries.iter().filter_map(|entry| match &entry.event {
            Event::Notice { text } => Some(text),
            _ => None,
        });
        Self {
            status,
            doubted: doubted(entries),
            opening: opening(status),
            conversations: conversations(entries),
            needs: needs(status, &tasks, &sources),
            holdout: last_holdout(entries),
            accounts: Self::accounts(&tasks, entries),
            tasks,
            green: green(entries),
            notices: distinct(notices),
            moved: moved
                .map(|(number, moved)| format!("iteration {number}: {moved}"))
                .collect(),
            denied: allowing(entries),
            lessons: distinct(iterations(entries).flat_map(|iteration| &iteration.lessons)),
            totals: totals(status, sources.limits, now),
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
        let last = iterations(entries).next_back();
        if let Some(last) = last.filter(|last| last.unit == Unit::Whole && last.verdict.accepted())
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
        match spend.tokens {
            0 => String::new(),
            _ if spend.usd > 0.0 => spend.show_cost(),
            tokens => format!("{} tokens", show_tokens(tokens)),
        }
    }
}

fn opening(status: &Status) -> String {
    let stands = match status.state {
        State::Done if status.proof == Some(Proof::Doubted) => {
            "is done, but some of it is in doubt"
        }
        State::Done if status.proof == Some(Proof::Claimed) => {
            "is done, but some of it rests on the agent's word alone"
        }
        State::Done => "is done",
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
    let tasks = status.plan.map(|plan| {
        let total = text::counted(plan.total, "task");
        format!(", with {} of {total} finished", plan.done)
    });
    format!("The work {stands}{}.", tasks.unwrap_or_default())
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

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    texts
        .map(String::as_str)
        .filter(|text| seen.insert(*text))
        .collect()
}

/// In an order in which they can be typed: what goes after `--` comes last.
fn allowing(entries: &[Entry]) -> Vec<String> {
    let denied = distinct(iterations(entries).flat_map(|iteration| &iteration.denied));
    let mut options: Vec<_> = denied.into_iter().map(rules::as_ralph_options).collect();
    options.sort_by_key(|option| option.starts_with("-- "));
    options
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

fn needs(status: &Status, tasks: &[TaskLine], sources: &Sources) -> Vec<Need> {
    let mut needs = Vec::new();
    for task in tasks.iter().filter(|task| task.state == TaskState::Blocked) {
        let mut blocks = status.blocks.iter();
        let block = blocks.find(|block| block.unit == Unit::Task(task.id.clone()));
        let verb = if block.is_some_and(|block| block.asks) {
            "asks"
        } else {
            "is blocked"
        };
        let can_go_on = status.state.live() || status.state.resumable();
        let mut need = Need {
            what: format!("{} {verb}", task.name),
            quote: Some(block.map_or(&task.why, |block| &block.text).clone()),
            command: None,
        };
        if block.is_some() && can_go_on {
            need.command = Some(lines::answering(status, &task.id));
        }
        needs.push(need);
        needs.extend(task.saved.as_ref().map(|saved| Need {
            what: format!("The work on {} so far", task.id),
            quote: None,
            command: Some(format!("git show {}", text::shell_word(saved))),
        }));
    }
    for block in status
        .blocks
        .iter()
        .filter(|block| block.unit == Unit::Whole)
    {
        needs.push(Need {
            what: "The agent is blocked".into(),
            quote: Some(block.text.clone()),
            command: None,
        });
    }
    let claimed = TaskState::Accepted(Outcome::Claimed);
    let claimed = tasks.iter().filter(|task| task.state == claimed).count();
    if claimed > 0 {
        let claimed = text::counted(claimed, "claimed task");
        needs.push(Need {
            what: format!("Look at {claimed} that no check covered"),
            quote: None,
            command: None,
        });
    }
    if let Some((advice, command)) = lines::next_step(status) {
        needs.push(Need {
            what: advice.into(),
            quote: None,
            command: Some(command),
        });
    }
    let any_accepted = iterations(sources.entries).any(|it| it.verdict.accepted());
    if sources.unmerged && any_accepted {
        needs.push(Need {
            what: "Merge the accepted work".into(),
            quote: None,
            command: Some(format!("ralph merge {}", status.about.id)),
        });
    }
    needs
}

fn green(entries: &[Entry]) -> Result<String, &'static str> {
    let mut found = Err("No check has run.");
    for entry in entries {
        let (checks, commit) = match &entry.event {
            Event::Checked { checks, commit, .. } => (checks, commit),
            Event::Iteration(iteration) => (&iteration.checks, &iteration.commit),
            _ => continue,
        };
        match commit {
            _ if checks.is_empty() => {}
            _ if !checks.iter().all(Check::passed) => {
                found = found.map_err(|_| "There is no commit at which all checks passed.");
            }
            Some(commit) => found = Ok(text::short_commit(commit)),
            None => {
                found =
                    found.map_err(|_| "All checks last passed on files that were not committed.");
            }
        }
    }
    found
}
