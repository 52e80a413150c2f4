//! The one owner of a run's journal, ledger and budget. It starts jobs, and reads one channel.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::mpsc::{Receiver, Sender};
use std::thread::Scope;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::budget::Budget;
use super::job::{Errand, Job};
use super::link::{Books, Link, Message, Reply, Request, Reservation};
use super::run::Run;
use crate::evidence::protect;
use crate::judge::account::Began;
use crate::judge::limits::{self, Spend, Used};
use crate::judge::schedule::{Board, Step};
use crate::judge::{Ending, Ledger, State};
use crate::report::lines;
use crate::settings::units::Span;
use crate::store::Record;
use crate::store::journal::{Entry, Event};
use crate::sys::process::Order;
use crate::sys::signals;
use crate::sys::sync::hold;

/// How long the supervisor waits for a message before it looks at the clock and at signals.
const TICK: Duration = Duration::from_millis(25);
/// How often it reads what people have added to the journal, and saves what is being spent.
const GLANCE: Span = Span(100);
/// How often it notes that it is alive, which bounds the running time that a crash can lose.
const HEARTBEAT: Span = Span(5000);

pub struct Supervisor<'run> {
    run: &'run Run,
    link: Link,
    inbox: Receiver<Message>,
    record: Record,
    ledger: Ledger,
    budget: Budget,
    /// What each job is at, with the number of its iteration.
    jobs: BTreeMap<u32, (Errand, u32)>,
    /// Jobs that wait for leave to start an agent.
    queue: VecDeque<(u32, Sender<Reply>)>,
    /// Why the run must stop. The first reason stands.
    ending: Option<Ending>,
    noticed: HashSet<String>,
    glanced: Timestamp,
}

impl<'run> Supervisor<'run> {
    pub fn new(
        run: &'run Run,
        link: Link,
        inbox: Receiver<Message>,
        record: Record,
        ledger: Ledger,
    ) -> Self {
        Self {
            run,
            link,
            inbox,
            glanced: record.status.updated,
            record,
            ledger,
            budget: Budget::default(),
            jobs: BTreeMap::new(),
            queue: VecDeque::new(),
            ending: None,
            noticed: HashSet::new(),
        }
    }

    /// Runs the loop to its end, which it puts on record.
    pub fn drive(mut self, opening: Errand) -> Result<Record> {
        std::thread::scope(|scope| {
            self.start(scope, opening);
            self.await_a_job();
            while self.ending.is_none() || !self.jobs.is_empty() {
                if let Err(error) = self.start_what_is_due(scope, Timestamp::now()) {
                    self.halt(Ending::failed(&error));
                }
                if !self.jobs.is_empty() {
                    self.await_a_job();
                }
            }
            let done = self
                .ending
                .as_ref()
                .is_some_and(|it| it.state == State::Done);
            self.start(scope, Errand::Close { done });
            self.await_a_job();
        });
        self.run.view.progress(String::new);
        let ending = self.ending.take();
        self.write(Timestamp::now(), |record| {
            // A cancel that came first stands.
            let ending = ending.filter(|_| record.status.state.live());
            ending.map(Event::Ended).into_iter().collect()
        })?;
        Ok(self.record)
    }

    fn start_what_is_due<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, 'run>,
        now: Timestamp,
    ) -> Result<()> {
        if self.ending.is_some() {
            return Ok(());
        }
        let plan = self.run.read_plan()?;
        loop {
            let steps = self.jobs.values().filter_map(|(errand, _)| errand.step());
            let board = Board {
                settings: &self.run.settings,
                goals: &self.run.goals,
                plan: plan.as_ref(),
                ledger: &self.ledger,
                approved: &self.record.status.approved,
                under_way: &steps.cloned().collect::<Vec<_>>(),
                used: self.used(now),
            };
            let ending = match board.next() {
                Step::Wait => return Ok(()),
                Step::End(ending) => ending,
                Step::Finish => {
                    let dir = &self.run.workspaces.main.dir;
                    let tampered = protect::tampered(&self.run.goals.protected, dir);
                    let passed = self.record.status.checks.map_or(0, |checks| checks.done);
                    board.finish(tampered, passed)
                }
                step => {
                    self.start(scope, Errand::Step(step));
                    continue;
                }
            };
            self.halt(ending);
            return Ok(());
        }
    }

    fn start<'scope>(&mut self, scope: &'scope Scope<'scope, 'run>, errand: Errand) {
        let number = (0..u32::MAX).find(|number| !self.jobs.contains_key(number));
        let number = number.unwrap_or_default();
        let in_use: Vec<u32> = self
            .jobs
            .values()
            .map(|(_, iteration)| *iteration)
            .collect();
        let iteration = match errand.step() {
            Some(Step::Attempt(unit)) => match &self.ledger.effort(unit).worked {
                Some(worked) => worked.so_far.iteration,
                None => self.ledger.next_number(&in_use),
            },
            _ => 0,
        };
        self.jobs.insert(number, (errand.clone(), iteration));
        let run = self.run;
        let link = self.link.clone();
        scope.spawn(move || Job::new(run, link, number, iteration, &errand).work(&errand));
    }

    /// Serves the jobs until one of them has finished.
    fn await_a_job(&mut self) {
        let at_work = self.jobs.len();
        while self.jobs.len() == at_work {
            let message = self.inbox.recv_timeout(TICK).ok();
            let now = Timestamp::now();
            let received = message.map_or(Ok(()), |message| self.receive(message, now));
            if let Err(error) = received.and_then(|()| self.let_time_pass(now)) {
                self.halt(Ending::failed(&error));
            }
            self.grant_reservations(now);
        }
    }

    fn receive(&mut self, message: Message, now: Timestamp) -> Result<()> {
        match message {
            Message::Request(Request::Reserve { job }, reply) => self.queue.push_back((job, reply)),
            Message::Request(request, reply) => drop(reply.send(self.answer(request, now)?)),
            Message::Spending { job, so_far } => self.budget.note(job, so_far),
            Message::Notice(text) => {
                if self.noticed.insert(text.clone()) {
                    self.write(now, |_| vec![Event::Notice { text }])?;
                }
            }
            Message::Finished { job, ending } => {
                self.jobs.remove(&job);
                self.budget.release(job);
                if let Some(ending) = ending {
                    self.halt(ending);
                }
            }
        }
        Ok(())
    }

    fn answer(&mut self, request: Request, now: Timestamp) -> Result<Reply> {
        match request {
            Request::Read => {
                return Ok(Reply::Books(Box::new(Books {
                    ledger: self.ledger.clone(),
                    record: self.record.clone(),
                    used: self.used(now),
                })));
            }
            Request::Begin(began) => {
                let mut notes = Vec::new();
                self.write(now, |record| {
                    notes.clone_from(&record.status.notes);
                    let notes = notes.len();
                    vec![Event::Began(Began { notes, ..began })]
                })?;
                return Ok(Reply::Notes(notes));
            }
            Request::StartFrom { tree } => self.write(now, |record| {
                record.trail.tree = tree;
                Vec::new()
            })?,
            Request::Log(event) => self.write(now, |_| vec![event])?,
            Request::Conclude(iteration, carried) => self.write(now, |record| {
                if let Some((memory, trail)) = carried {
                    record.memory = memory;
                    record.trail = trail;
                }
                vec![Event::Iteration(iteration)]
            })?,
            Request::Settle { job, spend, task } => {
                self.budget.release(job);
                if spend != Spend::default() {
                    self.write(now, |_| vec![Event::Spent { spend, task }])?;
                }
            }
            Request::Wait { reason, until } => {
                if self
                    .record
                    .status
                    .until
                    .is_none_or(|earlier| earlier < until)
                {
                    let until = Some(until);
                    let timed = false;
                    self.write(now, |_| {
                        vec![Event::Waiting {
                            reason,
                            until,
                            timed,
                        }]
                    })?;
                }
            }
            Request::Halt(ending) => self.halt(ending),
            Request::Reserve { .. } => unreachable!("a reservation waits in the queue"),
        }
        Ok(Reply::Done)
    }

    fn let_time_pass(&mut self, now: Timestamp) -> Result<()> {
        // By the wall clock, since a laptop may sleep through a wait.
        if self.record.status.until.is_some_and(|until| now >= until) {
            self.write(now, |_| vec![Event::Woke])?;
        }
        if Span::between(self.glanced, now) >= GLANCE || now < self.glanced {
            self.glanced = now;
            self.glance(now)?;
        }
        let status = &self.record.status;
        if !status.state.live() {
            self.halt(Ending::new(status.state, &status.reason));
        }
        let signals = signals::count();
        if signals > 0 && self.ending.is_none() {
            self.run
                .view
                .line("stopping; a second Ctrl-C does not wait");
            self.halt(Ending::new(
                State::Interrupted,
                "it was told to stop by a signal",
            ));
        }
        let mut orders = hold(&self.link.orders);
        orders.spent = limits::spent(&self.run.settings.limits, &self.used(now));
        if signals > 1 {
            orders.order = Order::Kill;
        }
        Ok(())
    }

    /// A person's commands are journal entries, so this is where they arrive.
    fn glance(&mut self, now: Timestamp) -> Result<()> {
        let stored = self.run.stored.read().ok().flatten();
        let stale = stored.is_none_or(|stored| {
            !stored.status.state.live() || stored.status.unsettled != self.budget.unsettled()
        });
        if stale || Span::between(self.record.status.updated, now) >= HEARTBEAT {
            self.write(now, |_| Vec::new())?;
        }
        let limits = &self.run.settings.limits;
        self.run
            .view
            .progress(|| lines::progress(&self.record.status, limits, now));
        Ok(())
    }

    fn grant_reservations(&mut self, now: Timestamp) {
        while let Some((job, _)) = self.queue.front() {
            let reservation = if self.ending.is_some() {
                Some(Reservation::Halted)
            } else if self.record.status.until.is_some() {
                None
            } else {
                let used = self.used(now);
                self.budget.reserve(*job, &self.run.settings, &used)
            };
            let Some(reservation) = reservation else {
                return;
            };
            if let Some((_, reply)) = self.queue.pop_front() {
                let _ = reply.send(Reply::Reservation(reservation));
            }
        }
    }

    fn halt(&mut self, ending: Ending) {
        if self.ending.is_none() {
            self.ending = Some(ending);
            hold(&self.link.orders).order = Order::Stop;
        }
    }

    /// The estimated cost of agents that are still running is left out: it is too cautious to stop
    /// them by, and each is kept within its reservation.
    fn used(&self, now: Timestamp) -> Used {
        let status = &self.record.status;
        let mut spend = status.spend;
        spend.tokens += self.budget.unsettled().tokens;
        Used {
            spend,
            ..status.used(now)
        }
    }

    /// Changes the record under its lock, and journals and shows the events that `change` gives.
    fn write(
        &mut self,
        at: Timestamp,
        change: impl FnOnce(&mut Record) -> Vec<Event>,
    ) -> Result<()> {
        let mut locked = self.run.stored.lock()?;
        let events = change(&mut locked);
        if !events.is_empty() {
            locked.log_at(at, events.clone())?;
        }
        locked.status.tick(at);
        locked.status.unsettled = self.budget.unsettled();
        locked.save()?;
        self.record = locked.clone();
        drop(locked);
        for event in events {
            event.post(&mut self.ledger);
            self.run.view.entry(&Entry { at, event });
        }
        Ok(())
    }
}
