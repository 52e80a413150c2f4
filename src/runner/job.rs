//! A thread that carries out one errand for the supervisor.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::attempt;
use super::link::{Link, Message};
use super::run::Run;
use crate::error;
use crate::evidence::{Site, replay};
use crate::judge::goals::Goals;
use crate::judge::schedule::Step;
use crate::judge::step::TaskStep;
use crate::judge::{Ending, Unit};
use crate::store::journal::Event;
use crate::sys::process::Order;
use crate::workspace::{Keep, Workspace};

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
    /// Known once an attempt has begun.
    pub step: Cell<TaskStep>,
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
            step: Cell::default(),
            order,
        }
    }

    /// Tells the supervisor when it is over, even after a panic.
    pub fn work(self, errand: &Errand) {
        let result = catch_unwind(AssertUnwindSafe(|| self.carry_out(errand)));
        let result = result.unwrap_or_else(|_| Err(anyhow!("a fault in ralph itself")));
        let is_tryout = matches!(errand, Errand::Open { .. } | Errand::Step(Step::Baseline));
        let ending = result.unwrap_or_else(|error| {
            if is_tryout && error::is_mistake(&error) {
                return Some(Ending::mistake(format!("{error:#}")));
            }
            Some(Ending::failed(&error))
        });
        self.link.tell(Message::Finished {
            job: self.number,
            ending,
        });
    }

    fn carry_out(&self, errand: &Errand) -> Result<Option<Ending>> {
        match errand {
            Errand::Step(Step::Attempt(_)) => return attempt::attempt(self),
            Errand::Step(Step::FirstScore) => return self.first_score(),
            Errand::Step(Step::GiveUp(unit)) => self.give_up(unit)?,
            Errand::Step(Step::LastScore) => self.last_score()?,
            Errand::Step(Step::Heed(_)) => self.heed()?,
            Errand::Step(Step::PickUp) => self.pick_up()?,
            Errand::Step(Step::Baseline) => self.baseline()?,
            Errand::Step(Step::CheckAtCheckpoint) => self.check_finished_work(None)?,
            Errand::Step(Step::LastCheck) => {
                self.check_finished_work(self.run.settings.run.holdout.as_ref())?;
            }
            Errand::Step(Step::ReviewWhole) => self.review_whole()?,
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

    pub fn site<'a>(&'a self, workspace: &'a Workspace) -> Site<'a> {
        workspace.enter(&Site {
            stored: &self.run.stored,
            settings: &self.run.settings,
            dir: &workspace.dir,
            checkout: None,
            plan: None,
            iteration: self.iteration,
            task: self.unit.id(),
            step: self.step.get(),
            job: Some((self.number, &self.run.gate)),
            order: &self.order,
        })
    }

    pub fn main_site(&self) -> Site<'_> {
        self.site(&self.run.workspaces.main)
    }

    fn open(&self, stopped_in_order: bool) -> Result<()> {
        let workspaces = &self.run.workspaces;
        let title = "Keep the edits made in the run's worktree";
        // After a kill nobody can vouch for such edits, so they are set aside and not committed.
        let subject = stopped_in_order.then(|| self.run.subject("", title));
        workspaces.settle_strays(&self.main_site(), subject.as_deref())?;
        let ledger = self.link.ledger()?;
        let has_baseline = !ledger.latest.is_empty() || ledger.has_begun();
        if has_baseline && workspaces.renew_setup(&self.main_site())? {
            self.link.log(Event::NewSetup)?;
        }
        workspaces.open(&self.main_site())
    }

    fn close(&self, done: bool) -> Result<()> {
        let run = self.run;
        replay::clear(&run.stored);
        run.workspaces.settle_persons_refs()?;
        if run.settings.plan.is_some() {
            self.keep_books()?;
        } else if run.settings.run.objective.is_some() {
            self.leave_the_best()?;
        } else if !done && !self.link.ledger()?.accepted.contains_key(&Unit::Whole) {
            let subject = run.subject("", &format!("Unfinished: {}", run.about.title));
            run.workspaces
                .commit_unfinished(&self.main_site(), &subject)?;
        }
        let until = if done {
            Keep::ForMerge
        } else {
            Keep::ForResume
        };
        run.workspaces.clear(until)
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

    pub(super) fn keep_books(&self) -> Result<()> {
        let subject = self.run.subject("", "Update the plan");
        self.run.workspaces.keep_books(&self.main_site(), &subject)
    }

    /// Checks that were cut short have shown nothing.
    pub fn log_unless_halted(&self, event: Event) -> Result<()> {
        if self.link.is_halted() {
            return Ok(());
        }
        self.link.log(event)
    }
}
