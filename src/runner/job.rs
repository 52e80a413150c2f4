//! A thread that carries out one errand for the supervisor.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::attempt;
use super::link::{Link, Message, Request};
use super::run::Run;
use crate::evidence::tree::Snapshot;
use crate::evidence::{self, Site, scratch};
use crate::judge::feedback::Check;
use crate::judge::goals::{Goals, Ids, Item};
use crate::judge::schedule::Step;
use crate::judge::{Ending, Ledger, Unit};
use crate::plan::{Mark, Plan};
use crate::settings::WorkspaceMode;
use crate::store::journal::Event;
use crate::sys::process::Order;

#[derive(Clone)]
pub enum Errand {
    /// Readies the workspaces. A run that was killed has not stopped in order.
    Open {
        stopped_in_order: bool,
    },
    Step(Step),
    /// Commits what is left to commit, and removes the worktrees that are no longer needed.
    Close {
        done: bool,
    },
}

impl Errand {
    pub fn step(&self) -> Option<&Step> {
        match self {
            Self::Step(step) => Some(step),
            _ => None,
        }
    }
}

pub struct Job<'run> {
    pub run: &'run Run,
    pub link: Link,
    /// As they stood when the job began.
    pub goals: Arc<Goals>,
    pub number: u32,
    /// Zero outside an attempt.
    pub iteration: u32,
    pub unit: Unit,
    order: Box<dyn Fn() -> Order>,
}

impl<'run> Job<'run> {
    pub fn new(
        run: &'run Run,
        link: Link,
        goals: Arc<Goals>,
        number: u32,
        iteration: u32,
        errand: &Errand,
    ) -> Self {
        let unit = errand
            .step()
            .and_then(Step::unit)
            .cloned()
            .unwrap_or_default();
        // Closing is what a run does once it was told to stop.
        let closing = matches!(errand, Errand::Close { .. });
        let orders = link.clone();
        let order = Box::new(move || match orders.order() {
            Order::Stop if closing => Order::GoOn,
            order => order,
        });
        Self {
            run,
            link,
            goals,
            number,
            iteration,
            unit,
            order,
        }
    }

    /// Tells the supervisor when it is over, even after a panic.
    pub fn work(self, errand: &Errand) {
        let result = catch_unwind(AssertUnwindSafe(|| self.carry_out(errand)));
        let result = result.unwrap_or_else(|_| Err(anyhow!("a fault in ralph itself")));
        self.link.tell(Message::Finished {
            job: self.number,
            ending: result.unwrap_or_else(|error| Some(Ending::failed(&error))),
        });
    }

    fn carry_out(&self, errand: &Errand) -> Result<Option<Ending>> {
        match errand {
            Errand::Step(Step::Attempt(_)) => return attempt::attempt(self),
            Errand::Step(Step::GiveUp(unit)) => self.give_up(unit)?,
            Errand::Step(Step::FirstScore) => self.first_score()?,
            Errand::Step(Step::LastScore) => self.last_score()?,
            Errand::Step(Step::Heed(_)) => self.heed()?,
            Errand::Step(Step::PickUp) => self.pick_up()?,
            Errand::Step(Step::Baseline) => self.baseline()?,
            Errand::Step(Step::LastCheck) => self.last_check()?,
            Errand::Step(Step::Wait | Step::Rest(_) | Step::Finish | Step::End(_)) => {}
            Errand::Open { stopped_in_order } => self.open(*stopped_in_order)?,
            Errand::Close { done } => {
                if let Err(error) = self.close(*done) {
                    self.link
                        .notice(format!("The run could not tidy up: {error:#}"));
                }
            }
        }
        Ok(None)
    }

    pub fn site<'a>(&'a self, dir: &'a Path) -> Site<'a> {
        Site {
            stored: &self.run.stored,
            settings: &self.run.settings,
            dir,
            plan: None,
            iteration: self.iteration,
            task: self.unit.id(),
            job: Some((self.number, &self.run.gate)),
            order: &self.order,
        }
    }

    pub fn main_site(&self) -> Site<'_> {
        self.site(&self.run.workspaces.main.dir)
    }

    fn open(&self, stopped_in_order: bool) -> Result<()> {
        let workspaces = &self.run.workspaces;
        let subject = self
            .run
            .subject("", "Keep the edits made in the run's worktree");
        let subject = stopped_in_order.then_some(subject.as_str());
        workspaces.settle_strays(&self.main_site(), subject)?;
        workspaces.open(&self.main_site())
    }

    fn close(&self, done: bool) -> Result<()> {
        let run = self.run;
        scratch::clear(&run.stored);
        if run.settings.plan.is_some() {
            self.keep_books()?;
        } else if run.settings.run.objective.is_some() {
            self.leave_the_best()?;
        } else if !done {
            let subject = run.subject("", &format!("Unfinished: {}", run.about.title));
            run.workspaces
                .commit_unfinished(&self.main_site(), &subject)?;
        }
        run.workspaces.clear(done)
    }

    /// Takes an experiment that was not kept out of the files. In a worktree, one that has yet to
    /// be judged can wait for a resume.
    fn leave_the_best(&self) -> Result<()> {
        let workspaces = &self.run.workspaces;
        for (unit, effort) in &self.link.ledger()?.in_hand {
            let can_wait = workspaces.mode.own_branch() && effort.is_new();
            if !can_wait && effort.landed.is_none() {
                self.give_up(unit)?;
            }
        }
        workspaces.clear_trees_to_measure()
    }

    fn keep_books(&self) -> Result<()> {
        let subject = self.run.subject("", "Update the plan");
        self.run.workspaces.keep_books(&self.main_site(), &subject)
    }

    fn baseline(&self) -> Result<()> {
        let main = &self.run.workspaces.main;
        let (checks, commit) = main.examine_as_it_is(|| self.main_site().check([]))?;
        let mut files = None;
        if self.run.settings.plan.is_none() {
            let picture = || evidence::picture(&self.main_site(), &self.run.settings.verify).ok();
            files = main.head()?.or_else(picture);
            // What the checks have written is not the first iteration's progress.
            let tree = Snapshot::take(&main.dir, None).hash;
            self.link.ask(Request::StartFrom { tree })?;
        }
        self.log_unless_halted(Event::Checked {
            checks,
            commit,
            files,
            holdout: None,
            last: false,
        })
    }

    fn last_check(&self) -> Result<()> {
        let run = self.run;
        self.keep_books()?;
        let ledger = self.link.ledger()?;
        let items = match run.read_plan()? {
            Some(plan) => self.finished_items(&plan, &ledger),
            None => Vec::new(),
        };
        let check = |site: &Site| {
            let checks = site.check(items.iter().copied());
            let holdout = run.settings.run.holdout.as_ref();
            let holdout = holdout.filter(|_| checks.iter().all(Check::passed));
            (checks, holdout.map(|holdout| site.run_line(holdout)))
        };
        let has_checks = !items.is_empty()
            || !run.settings.verify.is_empty()
            || run.settings.run.holdout.is_some();
        let main = &run.workspaces.main;
        // The dependencies that jobs have installed are not in the run's own worktree.
        let jobs = run.workspaces.mode == WorkspaceMode::Jobs;
        let ((checks, holdout), commit) = match main.head()? {
            Some(tip) if has_checks && (jobs || main.needs_clean_checkout(&tip)?) => {
                let checks = run
                    .workspaces
                    .on_clean_checkout(&self.main_site(), &tip, check)?;
                (checks, Some(tip))
            }
            _ => main.examine_as_it_is(|| check(&self.main_site()))?,
        };
        self.log_unless_halted(Event::Checked {
            checks,
            commit,
            last: true,
            files: None,
            holdout: holdout.map(Box::new),
        })
    }

    /// Checks that were cut short have shown nothing.
    pub fn log_unless_halted(&self, event: Event) -> Result<()> {
        if self.link.is_halted() {
            return Ok(());
        }
        self.link.log(event)
    }

    /// The items that are done and have a check of their own.
    pub fn finished_items(&self, plan: &Plan, ledger: &Ledger) -> Vec<&Item> {
        let ticked = plan.tasks.iter().filter(|task| task.status == Mark::Done);
        let mut finished: Ids = ticked.map(|task| task.id.clone()).collect();
        finished.extend(ledger.accepted_ids());
        let items = self.goals.items.iter();
        items
            .filter(|item| !item.verify.is_empty() && finished.contains(&item.id))
            .collect()
    }
}
