//! What a journal amounts to. Both forms of the report are drawn from this.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use super::lines;
use crate::judge::feedback::Check;
use crate::judge::goals::{self, Goals, Ids};
use crate::judge::limits::Spend;
use crate::plan::Plan;
use crate::runner::REPAIR;
use crate::settings::Limits;
use crate::settings::units::show_tokens;
use crate::store::Status;
use crate::store::journal::{Entry, Event, Iteration, Outcome};
use crate::text;

#[derive(Default)]
pub struct TaskLine {
    pub name: String,
    pub state: &'static str,
    pub attempts: u32,
    pub models: Vec<String>,
    pub spend: Spend,
    pub commit: String,
    pub why: String,
    pub saved: Option<String>,
}

/// Something for a person to do, and the command for it.
pub struct Need {
    pub what: String,
    pub command: Option<String>,
}

pub struct Summary<'a> {
    pub status: &'a Status,
    pub needs: Vec<Need>,
    pub tasks: Vec<TaskLine>,
    /// The last commit at which all checks passed, or why there is none.
    pub green: Result<String, &'static str>,
    pub moved: Vec<String>,
    pub denied: BTreeSet<&'a str>,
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
    pub lessons_file: String,
}

fn iterations(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &Iteration> {
    entries.iter().filter_map(|entry| {
        if let Event::Iteration(iteration) = &entry.event {
            Some(&**iteration)
        } else {
            None
        }
    })
}

fn short(commit: &str) -> String {
    commit.chars().take(10).collect()
}

impl<'a> Summary<'a> {
    pub fn new(status: &'a Status, sources: Sources<'a>, now: Timestamp) -> Self {
        let (entries, tasks) = (sources.entries, tasks(&sources));
        let mut needs: Vec<_> = tasks
            .iter()
            .filter(|task| task.state == "blocked")
            .map(|task| Need {
                what: format!(
                    "{} is blocked ({}){}",
                    task.name,
                    task.why,
                    if task.saved.is_some() {
                        ". Its work"
                    } else {
                        ""
                    }
                ),
                command: task
                    .saved
                    .as_ref()
                    .map(|saved| format!("git show {}", text::shell_word(saved))),
            })
            .collect();
        let claimed = tasks.iter().filter(|task| task.state == "claimed").count();
        needs.extend((claimed > 0).then(|| Need {
            what: format!(
                "Look at {} that no check covered",
                text::counted(claimed, "claimed task")
            ),
            command: None,
        }));
        needs.extend(lines::next_step(status).map(|(advice, command)| Need {
            what: advice.into(),
            command: Some(command),
        }));

        needs.extend(status.about.own_branch().map(|branch| Need {
            what: "Merge the run's branch".into(),
            command: Some(format!("git merge {branch}")),
        }));

        let (mut seen, mut learned) = (BTreeSet::new(), BTreeSet::new());
        let moved = iterations(entries).flat_map(|iteration| {
            iteration
                .moved
                .iter()
                .map(|moved| (moved, iteration.iteration))
        });
        let totals = format!(
            "{} · {}",
            text::counted(status.finished as usize, "iteration"),
            lines::meters(status, sources.limits, now)
        );
        Self {
            status,
            needs,
            tasks,
            green: green(entries),
            moved: moved
                .filter(|(moved, _)| seen.insert(*moved))
                .map(|(moved, number)| format!("iteration {number}: {moved}"))
                .collect(),
            denied: iterations(entries)
                .flat_map(|iteration| &iteration.denied)
                .map(String::as_str)
                .collect(),
            lessons: iterations(entries)
                .flat_map(|iteration| &iteration.lessons)
                .map(String::as_str)
                .filter(|lesson| learned.insert(*lesson))
                .collect(),
            lessons_file: sources.lessons_file,
            totals,
        }
    }

    pub fn cost(&self, spend: Spend) -> String {
        match spend.tokens {
            0 => String::new(),
            _ if self.status.priced() => spend.show_cost(),
            tokens => format!("{} tokens", show_tokens(tokens)),
        }
    }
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
            Some(commit) => found = Ok(short(commit)),
            None => {
                found =
                    found.map_err(|_| "All checks last passed on files that were not committed.");
            }
        }
    }
    found
}

fn tasks(sources: &Sources) -> Vec<TaskLine> {
    let now = sources.plan.map(Goals::of).unwrap_or_default();
    let mut lines: Vec<TaskLine> = Vec::new();
    let mut index: HashMap<String, usize> = HashMap::new();
    let mut line_of = |id: &str, name: &str, lines: &mut Vec<TaskLine>| {
        *index.entry(id.into()).or_insert_with(|| {
            let name = if id == REPAIR {
                "Make the checks pass"
            } else {
                name
            };
            lines.push(TaskLine {
                name: name.into(),
                state: "not started",
                ..TaskLine::default()
            });
            lines.len() - 1
        })
    };
    let known: BTreeSet<_> = sources.goals.items.iter().map(|item| &item.id).collect();
    let added = now
        .items
        .iter()
        .filter(|item| item.required && !known.contains(&item.id));
    let listed: Vec<_> = sources
        .goals
        .items
        .iter()
        .filter(|item| item.owed())
        .chain(added)
        .filter(|item| !item.checkpoint && !item.sub_item)
        .collect();

    // In a session no iteration belongs to a task, so its tick is as good as the last checks were.
    let last_checks = iterations(sources.entries)
        .next_back()
        .map_or(&[][..], |iteration| &iteration.checks);
    let mut of_loop = last_checks
        .iter()
        .filter(|check| check.task.is_none())
        .peekable();
    let covered = of_loop.peek().is_some() && of_loop.all(Check::passed);
    for item in listed {
        let at = line_of(&item.id, &item.name, &mut lines);
        if sources.ticked.contains(&item.id) {
            lines[at].state = if covered || !item.verify.is_empty() {
                "verified"
            } else {
                "claimed"
            };
        }
    }
    for entry in sources.entries {
        let task = match &entry.event {
            Event::Began(began) => began.task.as_ref(),
            Event::Iteration(iteration) => iteration.task.as_ref(),
            Event::Spent { task, .. } => task.as_ref(),
            Event::GaveUp(gave_up) => Some(&gave_up.task),
            _ => None,
        };
        if let Some(at) = task.map(|task| line_of(task, task, &mut lines)) {
            lines[at].apply(&entry.event);
        }
    }
    for task in sources
        .plan
        .iter()
        .flat_map(|plan| &plan.tasks)
        .filter(|task| task.stuck)
    {
        match index
            .get(&task.id)
            .map(|&at| &mut lines[at])
            .filter(|line| line.state == "not started")
        {
            Some(line) if task.status == crate::plan::Mark::Blocked => {
                (line.state, line.why) = (
                    "blocked",
                    task.blocked_reason
                        .clone()
                        .unwrap_or_else(|| "the plan marks it so".into()),
                );
            }
            Some(line) => line.why = goals::WAITS.into(),
            None => {}
        }
    }
    lines
}

impl TaskLine {
    fn apply(&mut self, event: &Event) {
        match event {
            Event::Began(_) => self.state = "unfinished",
            Event::Spent { spend, .. } => self.spend += *spend,
            Event::GaveUp(gave_up) => {
                (self.state, self.why, self.saved) =
                    ("blocked", gave_up.reason.clone(), gave_up.saved.clone());
            }
            Event::Iteration(iteration) => {
                self.attempts += u32::from(iteration.verdict != Outcome::Cut);
                self.models.extend(
                    iteration
                        .model
                        .clone()
                        .filter(|model| !self.models.contains(model)),
                );
                self.why.clone_from(&iteration.reason);
                if iteration.verdict.accepted() {
                    self.state = if iteration.verdict == Outcome::Verified {
                        "verified"
                    } else {
                        "claimed"
                    };
                    (self.commit, self.why) = (
                        iteration.commit.as_deref().map(short).unwrap_or_default(),
                        String::new(),
                    );
                }
            }
            _ => {}
        }
    }
}
