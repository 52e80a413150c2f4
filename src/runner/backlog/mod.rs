//! `ralph run --plan`: one task an iteration, each accepted on evidence and committed.

mod attempt;
mod bench;
mod guard;
mod land;
mod landed;
mod ledger;
mod preflight;
mod schedule;
mod shelf;

use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::thread;

use anyhow::Result;

pub use self::attempt::{allowed_checks, assignment};
use self::ledger::Ledger;
pub use self::preflight::{prepare, recover, refuse_uncommitted};
pub use self::schedule::candidates;
use self::schedule::{Board, Step};
use super::run::{Run, hold};
use crate::evidence::{self, protect};
use crate::judge::feedback::{self, Feedback};
use crate::judge::goals::{Goals, Ids, Item};
use crate::judge::{self, Ending, State};
use crate::plan::{Mark, Plan};
use crate::store::Loop;
use crate::store::journal::{self, Event};
use crate::sys::git::Git;
use crate::text;

/// Stands for a task while the plan is finished and checks still fail.
pub const REPAIR: &str = "(checks)";

struct Backlog<'a> {
    run: &'a Run,
    goals: Goals,
    /// The run's plan. A task's worktree has a copy.
    plan: PathBuf,
    ledger: Mutex<Ledger>,
    /// Held briefly to read or change the run's branch, its plan, or the list of worktrees.
    tree: Mutex<()>,
    /// Held by the job whose result is landing, checks included.
    landing: Mutex<()>,
}

/// An iteration that a job is at.
#[derive(Clone)]
struct Ticket {
    task: String,
    number: u32,
    job: u32,
}

fn read_ledger(stored: &Loop) -> Result<Ledger> {
    let mut ledger = Ledger::default();
    journal::read(&stored.journal(), 0, |entry| ledger.apply(&entry.event))?;
    Ok(ledger)
}

pub fn drive(run: &Run) -> Result<Ending> {
    let (goals, ledger) = (run.stored.goals()?, Mutex::new(read_ledger(&run.stored)?));
    let plan = run.dir.join(run.settings.plan.clone().unwrap_or_default());
    let backlog = Backlog {
        run,
        goals,
        plan,
        ledger,
        tree: Mutex::default(),
        landing: Mutex::default(),
    };
    backlog.sweep()?;
    backlog.catch_up()?;
    if !run.record().status.approved.is_empty() && hold(&backlog.ledger).in_hand.is_empty() {
        backlog.keep_books("Update the plan")?;
    }
    if !run.settings.verify.is_empty() && !hold(&backlog.ledger).checked {
        backlog.check(&[], false)?;
    }
    thread::scope(|scope| {
        backlog
            .dispatch(scope)
            .inspect_err(|error| backlog.fail(error))
    })
}

impl Backlog<'_> {
    fn log(&self, event: &Event) -> Result<()> {
        let mut ledger = hold(&self.ledger);
        self.run.log(event.clone())?;
        ledger.apply(event);
        Ok(())
    }

    fn fail(&self, error: &anyhow::Error) {
        self.run.halt(Ending::failed(error));
    }

    fn read_plan(&self) -> Result<Plan> {
        let _tree = hold(&self.tree);
        evidence::read_plan(&self.plan)
    }

    fn dispatch<'scope>(&'scope self, scope: &'scope thread::Scope<'scope, '_>) -> Result<Ending> {
        let (run, settings) = (self.run, &self.run.settings);
        let approved = run.record().status.approved;
        let (report, finished) = mpsc::channel();
        let mut running: Vec<Ticket> = Vec::new();
        loop {
            let step = match run.halted() {
                Some(ending) if running.is_empty() => return Ok(ending),
                None if running.len() < settings.run.jobs.unwrap_or(1) as usize => {
                    let (plan, names) = (
                        self.read_plan()?,
                        running
                            .iter()
                            .map(|ticket| ticket.task.as_str())
                            .collect::<Vec<_>>(),
                    );
                    let ledger = hold(&self.ledger);
                    let step = Board {
                        settings,
                        goals: &self.goals,
                        plan: &plan,
                        ledger: &ledger,
                        approved: &approved,
                        running: &names,
                        used: run.used(),
                    }
                    .next();
                    Some((step, plan))
                }
                _ => None,
            };
            match step {
                Some((Step::Attempt(task), plan)) => {
                    let number = hold(&self.ledger).next_number(
                        &running
                            .iter()
                            .map(|ticket| ticket.number)
                            .collect::<Vec<_>>(),
                    );
                    let job = (0..u32::MAX)
                        .find(|job| running.iter().all(|ticket| ticket.job != *job))
                        .unwrap_or_default();
                    let (ticket, report) = (
                        Ticket { task, number, job },
                        Report(report.clone(), job, run),
                    );
                    running.push(ticket.clone());
                    scope.spawn(move || {
                        let _report = report;
                        self.attempt(&ticket, plan)
                            .inspect_err(|error| self.fail(error))
                    });
                }
                Some((Step::GiveUp(task), _)) => self.give_up(&task)?,
                Some((Step::Check, plan)) => self.check(&self.finished_items(&plan), true)?,
                Some((Step::Finish, plan)) => return Ok(self.finish(&plan)),
                Some((Step::End(ending), _)) => return Ok(ending),
                Some((Step::Wait, _)) | None => {
                    let job = finished.recv()?;
                    running.retain(|ticket| ticket.job != job);
                }
            }
        }
    }

    /// Ticked items that have a check.
    fn finished_items(&self, plan: &Plan) -> Vec<&Item> {
        let done: Ids = plan
            .tasks
            .iter()
            .filter(|task| task.status == Mark::Done)
            .map(|task| task.id.clone())
            .collect();
        let accepted = &hold(&self.ledger).accepted;
        self.goals
            .items
            .iter()
            .filter(|item| {
                !item.verify.is_empty() && (done.contains(&item.id) || accepted.contains(&item.id))
            })
            .collect()
    }

    /// Runs checks outside any iteration: before the first task, and after the last.
    fn check(&self, items: &[&Item], last: bool) -> Result<()> {
        let run = self.run;
        let commit = Git(&run.dir)
            .changes()
            .ok()
            .and_then(|changes| changes.head.filter(|_| changes.paths.is_empty()));
        let checks = run
            .site(&run.dir, 0, None, &|| run.order())
            .check(items.iter().copied());
        if run.halted().is_some() {
            Ok(())
        } else {
            self.log(&Event::Checked {
                checks,
                commit,
                last,
            })
        }
    }

    fn finish(&self, plan: &Plan) -> Ending {
        let tampered = protect::tampered(&self.goals.protected, &self.run.dir);
        if !tampered.is_empty() {
            return Ending::new(
                State::Blocked,
                feedback::reasons(&[Feedback::Tampered(tampered)]),
            );
        }
        let (ledger, settings) = (hold(&self.ledger), &self.run.settings);
        let unproven = (ledger.claimed > 0)
            .then(|| format!(", {} only claimed", text::counted(ledger.claimed, "task")));
        let failing = settings
            .verify
            .iter()
            .filter(|check| !ledger.ratchet.contains(*check))
            .count();
        let reason = match &settings.run.task {
            Some(task) if failing > 0 => {
                format!(
                    "{task} is done, with {} failing as before it",
                    text::counted(failing, "check")
                )
            }
            Some(task) => format!("{task} is done"),
            None => {
                let passed = self
                    .run
                    .record()
                    .status
                    .checks
                    .map_or(0, |checks| checks.done);
                format!(
                    "the plan is all ticked ({}), {}",
                    text::counted(plan.progress().total, "item"),
                    judge::checks_passed(passed)
                )
            }
        };
        Ending::new(State::Done, reason + &unproven.unwrap_or_default())
    }
}

/// Tells the dispatcher that a job is over, even if it panicked.
struct Report<'a>(mpsc::Sender<u32>, u32, &'a Run);

impl Drop for Report<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.2
                .halt(Ending::new(State::Failed, "a fault in ralph itself"));
        }
        let _ = self.0.send(self.1);
    }
}
