//! What the supervisor does with each message of a job's.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::Supervisor;
use crate::judge::Ending;
use crate::judge::account::Began;
use crate::judge::limits::Spend;
use crate::judge::schedule::Step;
use crate::runner::link::{Books, JobRequest, Message, Reservation, SupervisorReply};
use crate::store::journal::Event;

/// How long the supervisor waits for a message before it looks at the clock and at signals.
const TICK: Duration = Duration::from_millis(25);
const NO_QUOTA: &str =
    "--max-quota does nothing, since the agent reports no quota. Only a subscription has one";

impl Supervisor<'_> {
    pub(super) fn await_all_jobs(&mut self) {
        while !self.jobs.is_empty() {
            self.await_news();
        }
    }

    /// Serves the jobs until one has finished, a wait is over, or a person has said something.
    pub(super) fn await_news(&mut self) {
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
            Message::Request(JobRequest::Reserve { job }, reply) => {
                self.queue.push_back((job, reply));
            }
            Message::Request(request, reply) => {
                let answer = self.answer(request, now)?;
                let _ = reply.send(answer);
            }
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
        let finished = self.jobs.remove(&job);
        if let Some(ending) = ending {
            let ending = self
                .ledger
                .probes
                .qualify(ending, self.settings.proof.strict);
            self.halt(ending);
        }
        match finished.as_ref().and_then(|job| job.errand.step()) {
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

    fn answer(&mut self, request: JobRequest, now: Timestamp) -> Result<SupervisorReply> {
        match request {
            JobRequest::Read => {
                return Ok(SupervisorReply::Books(Box::new(Books {
                    ledger: self.ledger.clone(),
                    record: self.record.clone(),
                    used: self.used(now),
                    settings: self.settings.clone(),
                })));
            }
            JobRequest::Begin(began) => {
                let mut notes = Vec::new();
                self.write(now, |record| {
                    record.status.notes.begin_afresh(began.iteration);
                    notes = record.status.notes.for_prompt(&began.unit);
                    let notes = record.status.notes.pending();
                    vec![Event::Began(Began { notes, ..began })]
                })?;
                return Ok(SupervisorReply::Notes(notes));
            }
            JobRequest::StartFrom { tree } => self.write(now, |record| {
                record.trail.tree = tree;
                Vec::new()
            })?,
            JobRequest::Log(event) => self.write(now, |_| vec![event])?,
            JobRequest::Conclude(iteration, carried) => self.write(now, |record| {
                if let Some((memory, trail)) = carried {
                    record.memory = memory;
                    record.trail = trail;
                }
                vec![Event::Iteration(iteration)]
            })?,
            JobRequest::Settle { job, spent } => {
                self.budget.release(job);
                if spent.spend != Spend::default() {
                    self.write(now, |_| vec![Event::Spent(spent)])?;
                }
            }
            JobRequest::Wait { reason, until } => self.wait(reason, until, now)?,
            JobRequest::Halt(ending) => self.halt(ending),
            JobRequest::Reserve { .. } => unreachable!("a reservation waits in the queue"),
        }
        Ok(SupervisorReply::Done)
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
                let _ = reply.send(SupervisorReply::Reservation(reservation));
            }
        }
    }
}
