//! The one owner of a run's journal, ledger and budget. It starts jobs, and reads one channel.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::thread::Scope;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::budget::Budget;
use super::job::{Errand, Job};
use super::link::{Books, Link, Message, Reply, Request, Reservation};
use super::run::{PlanStamp, Run};
use crate::control;
use crate::evidence::protect;
use crate::judge::account::Began;
use crate::judge::goals::Goals;
use crate::judge::limits::{self, Spend, Used};
use crate::judge::schedule::{self, Board, Step};
use crate::judge::{Ending, Ledger, State};
use crate::report::lines;
use crate::settings::units::Span;
use crate::settings::{Occasion, Settings};
use crate::store::Record;
use crate::store::journal::{self, Entry, Event};
use crate::sys::process::Order;
use crate::sys::signals;
use crate::sys::sync::hold;

/// How long the supervisor waits for a message before it looks at the clock and at signals.
const TICK: Duration = Duration::from_millis(25);
/// How often it reads what people have added to the journal, and saves what is being spent.
const GLANCE: Span = Span(100);
/// How often it notes that it is alive, which bounds the running time that a crash can lose.
const HEARTBEAT: Span = Span(5000);

const NO_QUOTA: &str =
    "--max-quota does nothing, since the agent reports no quota. Only a subscription has one";

pub struct Supervisor<'run> {
    run: &'run Run,
    link: Link,
    inbox: Receiver<Message>,
    record: Record,
    ledger: Ledger,
    /// With the limits as a person last set them.
    settings: Arc<Settings>,
    goals: Arc<Goals>,
    budget: Budget,
    /// What each job is at, with the number of its iteration.
    jobs: BTreeMap<u32, (Errand, u32)>,
    /// Jobs that wait for leave to start an agent.
    queue: VecDeque<(u32, Sender<Reply>)>,
    /// Why the run must stop. The first reason stands.
    ending: Option<Ending>,
    /// Whether something has happened that may change what is due.
    has_news: bool,
    /// The person's own plan, as of the last pick-up.
    picked_up: Option<PlanStamp>,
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
            ledger,
            budget: Budget::default(),
            jobs: BTreeMap::new(),
            queue: VecDeque::new(),
            ending: None,
            noticed: HashSet::new(),
        })
    }

    /// Runs the loop to its end, which it puts on record.
    pub fn drive(mut self, opening: Errand) -> Result<Record> {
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
            let done = self
                .ending
                .as_ref()
                .is_some_and(|it| it.state == State::Done);
            self.start(scope, Errand::Close { done });
            self.await_all_jobs();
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
        let goals = self.goals.clone();
        scope.spawn(move || Job::new(run, link, goals, number, iteration, &errand).work(&errand));
    }

    fn await_all_jobs(&mut self) {
        while !self.jobs.is_empty() {
            self.await_news();
        }
    }

    /// Serves the jobs until one has finished, a wait is over, or a person has said something.
    fn await_news(&mut self) {
        while !mem::take(&mut self.has_news) {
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
            Message::Quota(quota) => {
                if self.ledger.availability.quotas.get(&quota.agent) != Some(&quota) {
                    self.write(now, |_| vec![Event::Quota(quota)])?;
                }
            }
            Message::Notice(text) => self.notice(text, now)?,
            Message::Finished { job, ending } => self.dismiss(job, ending, now)?,
        }
        Ok(())
    }

    fn notice(&mut self, text: String, now: Timestamp) -> Result<()> {
        if self.noticed.insert(text.clone()) {
            self.write(now, |_| vec![Event::Notice { text }])?;
        }
        Ok(())
    }

    fn dismiss(&mut self, job: u32, ending: Option<Ending>, now: Timestamp) -> Result<()> {
        self.has_news = true;
        self.budget.release(job);
        let errand = self.jobs.remove(&job);
        if let Some(ending) = ending {
            self.halt(ending);
        }
        match errand.as_ref().and_then(|(errand, _)| errand.step()) {
            Some(Step::Heed(_) | Step::PickUp) => {
                self.goals = Arc::new(self.run.stored.goals()?);
                let progress = self.run.read_plan()?.map(|plan| plan.progress());
                self.write(now, |record| {
                    record.status.plan = progress;
                    Vec::new()
                })
            }
            Some(Step::Attempt(_)) if self.lacks_quota() => self.notice(NO_QUOTA.into(), now),
            _ => Ok(()),
        }
    }

    fn lacks_quota(&self) -> bool {
        let status = &self.record.status;
        self.settings.limits.max_quota.is_some() && status.finished > 0 && status.quota.is_none()
    }

    /// Every job is to wait before its next call.
    fn wait(&mut self, reason: String, until: Timestamp, now: Timestamp) -> Result<()> {
        if self
            .record
            .status
            .until
            .is_some_and(|earlier| earlier >= until)
        {
            return Ok(());
        }
        let is_news = self.is_wait_news(until, now);
        let waiting = Event::Waiting {
            reason,
            until: Some(until),
            timed: false,
        };
        self.write(now, |_| vec![waiting])?;
        if is_news {
            control::notify_detached(&self.run.stored, Occasion::Wait);
        }
        Ok(())
    }

    /// A person hears of a long wait once, and not at all if the run ends instead.
    fn is_wait_news(&self, until: Timestamp, now: Timestamp) -> bool {
        let status = &self.record.status;
        let is_long = |until| control::is_long_wait(until, now);
        let instead = schedule::instead_of_waiting(&self.settings.limits, status.pausing, until);
        let ends = self.ending.is_some() || instead.is_some();
        is_long(until) && !status.until.is_some_and(is_long) && !ends
    }

    fn answer(&mut self, request: Request, now: Timestamp) -> Result<Reply> {
        match request {
            Request::Read => {
                return Ok(Reply::Books(Box::new(Books {
                    ledger: self.ledger.clone(),
                    record: self.record.clone(),
                    used: self.used(now),
                    settings: self.settings.clone(),
                })));
            }
            Request::Begin(began) => {
                let mut notes = Vec::new();
                self.write(now, |record| {
                    notes = record.status.notes.for_prompt(&began.unit);
                    let notes = record.status.notes.pending();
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
            Request::Wait { reason, until } => self.wait(reason, until, now)?,
            Request::Halt(ending) => self.halt(ending),
            Request::Reserve { .. } => unreachable!("a reservation waits in the queue"),
        }
        Ok(Reply::Done)
    }

    fn let_time_pass(&mut self, now: Timestamp) -> Result<()> {
        // By the wall clock, since a laptop may sleep through a wait.
        if self.record.status.until.is_some_and(|until| now >= until) {
            self.write(now, |_| vec![Event::Woke])?;
            self.has_news = true;
        }
        if Span::between(self.glanced, now) >= GLANCE || now < self.glanced {
            self.glanced = now;
            self.glance(now)?;
        }
        let status = &self.record.status;
        if !status.state.live() {
            self.halt(Ending::new(status.state, &status.reason));
        }
        if let Some(ending) = self.instead_of_waiting() {
            self.halt(ending);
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
        orders.spent = limits::spent(&self.settings.limits, &self.used(now));
        if signals > 1 {
            orders.order = Order::Kill;
        }
        Ok(())
    }

    /// Work in hand that needs no agent just now goes on to its end.
    fn instead_of_waiting(&self) -> Option<Ending> {
        let status = &self.record.status;
        let until = status
            .until
            .filter(|_| self.queue.len() == self.jobs.len())?;
        schedule::instead_of_waiting(&self.settings.limits, status.pausing, until)
    }

    /// A person's commands are journal entries, so this is where they arrive.
    fn glance(&mut self, now: Timestamp) -> Result<()> {
        let stored = self.run.stored.read().ok().flatten();
        let stale = stored.is_none_or(|stored| {
            stored.journal_bytes != self.record.journal_bytes
                || stored.status.unsettled != self.budget.unsettled()
        });
        self.has_news |= self.jobs.len() < self.settings.run.most_jobs() && self.is_plan_edited();
        if stale || Span::between(self.record.status.updated, now) >= HEARTBEAT {
            self.write(now, |_| Vec::new())?;
        }
        let limits = &self.settings.limits;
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
                self.budget.reserve(*job, &self.settings, &used)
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
            self.has_news = true;
            hold(&self.link.orders).order = Order::Stop;
        }
    }

    /// The estimated cost of agents that are still running is too cautious to stop them by. It is
    /// left out as long as their reservations keep them within the limit.
    fn used(&self, now: Timestamp) -> Used {
        let status = &self.record.status;
        let settled = Used {
            spend: status.spend,
            ..status.total(now)
        };
        let mut used = settled.since(status.earlier.unwrap_or_default());
        let unsettled = self.budget.unsettled();
        let left = self
            .settings
            .limits
            .max_cost
            .map(|most| most - used.spend.charged());
        if left.is_some_and(|left| self.budget.is_overdrawn(left)) {
            used.spend += unsettled;
        } else {
            used.spend.tokens += unsettled.tokens;
        }
        used
    }

    /// Changes the record under its lock, and journals and shows the events that `change` gives.
    fn write(
        &mut self,
        at: Timestamp,
        change: impl FnOnce(&mut Record) -> Vec<Event>,
    ) -> Result<()> {
        let mut locked = self.run.stored.lock()?;
        let mut entries = Vec::new();
        let heard = self.record.journal_bytes;
        journal::read(&self.run.stored.journal(), heard, |entry| {
            entries.push(entry);
        })?;
        self.has_news |= !entries.is_empty();
        let events = change(&mut locked);
        if !events.is_empty() {
            locked.log_at(at, events.clone())?;
        }
        locked.status.tick(at);
        locked.status.unsettled = self.budget.unsettled();
        locked.save()?;
        self.record = locked.clone();
        drop(locked);
        entries.extend(events.into_iter().map(|event| Entry { at, event }));
        for entry in &entries {
            self.hear(entry);
        }
        Ok(())
    }

    /// Takes in an entry of the journal, whoever wrote it.
    fn hear(&mut self, entry: &Entry) {
        entry.event.post(&mut self.ledger);
        if let Event::Limits(limits) = &entry.event {
            Arc::make_mut(&mut self.settings).limits = limits.clone();
        }
        if matches!(&entry.event, Event::GaveUp(gave_up) if gave_up.asks) {
            control::notify_detached(&self.run.stored, Occasion::Question);
        }
        self.run.view.entry(entry);
    }
}
