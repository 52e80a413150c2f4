//! The one owner of a run's journal, ledger and budget. It starts jobs, and reads one channel.

mod books;
mod clock;
mod inbox;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::thread::Scope;

use anyhow::Result;
use jiff::Timestamp;

use super::budget::Budget;
use super::job::{Errand, Job};
use super::link::{Link, Message, SupervisorReply};
use super::run::{PlanStamp, Run};
use crate::error;
use crate::evidence::protect;
use crate::judge::goals::Goals;
use crate::judge::schedule::{Board, Step};
use crate::judge::{Ending, Ledger, State};
use crate::settings::Settings;
use crate::store::journal::Event;
use crate::store::{Record, Status};
use crate::sys::process::Order;
use crate::sys::sync::hold;

pub struct Supervisor<'run> {
    run: &'run Run,
    link: Link,
    inbox: Receiver<Message>,
    record: Record,
    ledger: Arc<Ledger>,
    /// With the limits as a person last set them.
    settings: Arc<Settings>,
    goals: Arc<Goals>,
    budget: Budget,
    /// By the job's number.
    jobs: BTreeMap<u32, UnderWay>,
    /// Jobs that wait for leave to start an agent.
    queue: VecDeque<(u32, Sender<SupervisorReply>)>,
    /// Why the run must stop. The first reason stands.
    ending: Option<Ending>,
    /// Whether something has happened that may change what is due.
    has_news: bool,
    /// The person's own plan, as of the last pick-up.
    picked_up: Option<PlanStamp>,
    noticed: HashSet<String>,
    glanced: Timestamp,
}

/// What a job is at.
struct UnderWay {
    errand: Errand,
    /// Zero outside an attempt.
    iteration: u32,
}

impl<'run> Supervisor<'run> {
    pub fn new(
        run: &'run Run,
        link: Link,
        inbox: Receiver<Message>,
        record: Record,
        ledger: Ledger,
    ) -> Result<Self> {
        Ok(Self {
            run,
            settings: Arc::new(run.settings.clone()),
            goals: Arc::new(run.stored.goals()?),
            has_news: false,
            picked_up: None,
            link,
            inbox,
            glanced: record.status.updated,
            record,
            ledger: Arc::new(ledger),
            budget: Budget::default(),
            jobs: BTreeMap::new(),
            queue: VecDeque::new(),
            ending: None,
            noticed: HashSet::new(),
        })
    }

    /// Runs the loop to its end, which it puts on record. Gives the status, and the exit code.
    pub fn drive(mut self, opening: Errand) -> Result<(Status, u8)> {
        std::thread::scope(|scope| {
            self.start(scope, opening);
            self.await_all_jobs();
            while self.ending.is_none() || !self.jobs.is_empty() {
                if let Err(error) = self.start_what_is_due(scope, Timestamp::now()) {
                    self.halt(Ending::failed(&error));
                }
                if self.ending.is_none() || !self.jobs.is_empty() {
                    self.await_news();
                }
            }
            let done = matches!(&self.ending, Some(ending) if ending.state == State::Done);
            self.start(scope, Errand::Close { done });
            self.await_all_jobs();
        });
        self.run.view.progress(String::new);
        let ending = self.ending.take();
        let is_mistake = ending.as_ref().is_some_and(|ending| ending.is_mistake);
        self.write(Timestamp::now(), |record| match ending {
            // A cancel that came first stands.
            Some(ending) if record.status.state.live() => vec![Event::Ended(ending)],
            _ => Vec::new(),
        })?;
        let status = self.record.status;
        let exit_code = match status.state {
            State::Failed if is_mistake => error::MISTAKE,
            state => state.exit_code(),
        };
        Ok((status, exit_code))
    }

    fn start_what_is_due<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, 'run>,
        now: Timestamp,
    ) -> Result<()> {
        // A lone agent works on the run's own plan, which may be unreadable until it has finished.
        let is_busy = self.jobs.len() >= self.settings.run.most_jobs();
        if self.ending.is_some() || is_busy {
            return Ok(());
        }
        let plan = self.run.read_plan()?;
        loop {
            let steps = self.jobs.values().filter_map(|job| job.errand.step());
            let board = Board {
                settings: &self.settings,
                goals: &self.goals,
                plan: plan.as_ref(),
                ledger: &self.ledger,
                approved: &self.record.status.approved,
                under_way: &steps.cloned().collect::<Vec<_>>(),
                used: self.used(now),
                pausing: self.record.status.pausing,
                plan_edited: self.is_plan_edited(),
            };
            let ending = match board.next() {
                Step::Wait => return Ok(()),
                Step::Rest(rest) => return self.wait(rest.reason, rest.until, now),
                Step::End(ending) => ending,
                Step::Finish => {
                    let dir = &self.run.workspaces.main.dir;
                    let tampered = protect::tampered(&self.goals.protected, dir);
                    let passed = self.record.status.checks.map_or(0, |checks| checks.done);
                    board.finish(tampered, passed)
                }
                step => {
                    self.make_way_for(&step, now)?;
                    self.start(scope, Errand::Step(step));
                    continue;
                }
            };
            let ending = self
                .ledger
                .probes
                .qualify(ending, self.settings.proof.strict);
            self.halt(ending);
            return Ok(());
        }
    }

    fn make_way_for(&mut self, step: &Step, now: Timestamp) -> Result<()> {
        match step {
            Step::PickUp => self.picked_up = self.run.stamp_of_persons_plan(),
            // With no job to wait, it was a rest, and a person has raised the ceiling.
            Step::Attempt(_) if self.jobs.is_empty() && self.record.status.until.is_some() => {
                self.write(now, |_| vec![Event::Woke])?;
            }
            _ => {}
        }
        Ok(())
    }

    fn is_plan_edited(&self) -> bool {
        let stamp = self.run.stamp_of_persons_plan();
        stamp.is_some() && stamp != self.picked_up
    }

    fn start<'scope>(&mut self, scope: &'scope Scope<'scope, 'run>, errand: Errand) {
        let number = (0..u32::MAX).find(|number| !self.jobs.contains_key(number));
        let number = number.unwrap_or_default();
        let in_use: Vec<u32> = self.jobs.values().map(|job| job.iteration).collect();
        let iteration = match errand.step() {
            Some(Step::Attempt(unit)) => match &self.ledger.effort(unit).worked {
                Some(worked) => worked.so_far.iteration,
                None => self.ledger.next_number(&in_use),
            },
            _ => 0,
        };
        let under_way = UnderWay {
            errand: errand.clone(),
            iteration,
        };
        self.jobs.insert(number, under_way);
        let run = self.run;
        let link = self.link.clone();
        let goals = self.goals.clone();
        scope.spawn(move || Job::new(run, link, goals, number, iteration, &errand).work(&errand));
    }

    fn halt(&mut self, ending: Ending) {
        if self.ending.is_none() {
            self.ending = Some(ending);
            self.has_news = true;
            hold(&self.link.orders).order = Order::Stop;
        }
    }
}
