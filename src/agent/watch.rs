//! Follows a running agent: saves its output, tells the observer, and ends it when it must go.

use std::time::Instant;

use jiff::Timestamp;

use super::patience::{Decision, Elapsed, Patience};
use super::saved::SavedOutput;
use super::{Agent, AgentEvent, Answer, Decoder, Exit, Observer, Phase, Profile, Request};
use crate::judge::failure::Failure;
use crate::judge::limits::Limit;
use crate::sys::capture::Tail;
use crate::sys::process::{Order, StopSignal, Watcher};

const STDERR_KEPT: usize = 2000;

pub struct AgentWatch<'a> {
    decoder: Box<dyn Decoder>,
    profile: Option<&'static Profile>,
    /// The dollars that this call may spend.
    budget: Option<f64>,
    stop_signal: StopSignal,
    observer: &'a mut dyn Observer,
    patience: Patience,
    saved: SavedOutput,
    stderr: Tail,
    started: Instant,
    heard: Instant,
    phase: Phase,
    phase_began: Instant,
    /// Whether ralph has begun to end the process.
    ending: bool,
    ended_for: Option<Failure>,
}

impl<'a> AgentWatch<'a> {
    pub fn new(
        agent: &dyn Agent,
        request: Request,
        observer: &'a mut dyn Observer,
        saved: SavedOutput,
    ) -> Self {
        let now = Instant::now();
        Self {
            decoder: agent.decoder(request),
            profile: agent.profile(),
            budget: request.budget,
            stop_signal: agent.stop_signal(),
            observer,
            patience: Patience {
                timeout: request.settings.run.timeout,
                idle_timeout: request.settings.run.idle_timeout,
            },
            saved,
            stderr: Tail::new(STDERR_KEPT),
            started: now,
            heard: now,
            phase: Phase::Working,
            phase_began: now,
            ending: false,
            ended_for: None,
        }
    }

    pub fn finish(mut self, code: Option<i32>) -> Answer {
        // The last line may lack its end.
        self.decode(|decoder, now| decoder.feed(b"\n", now));
        self.poll();
        let is_strange = code == Some(0) && !self.decoder.is_understood();
        let mut answer = self.decoder.finish(Exit {
            code,
            stderr: self.stderr.text(),
            ended_for: self.ended_for,
            at: Timestamp::now(),
        });
        if is_strange && let Some(profile) = self.profile {
            answer.failure = Some(Failure::Fatal(profile.not_understood()));
        }
        answer.notices.extend(self.saved.close());
        answer
    }

    fn decide(&mut self, order: Order) -> Decision {
        if order == Order::GoOn {
            let elapsed = Elapsed {
                running: self.started.elapsed(),
                silent: self.heard.elapsed(),
                in_phase: self.phase_began.elapsed(),
            };
            let spent = self.observer.budget_spent().or_else(|| self.share_spent());
            return self.patience.decide(&self.phase, elapsed, spent);
        }
        if self.phase.has_answer() {
            return Decision::Dismiss;
        }
        Decision::CutShort(Failure::Overran("the run was stopped".into()))
    }

    /// Not every agent that reports its cost can be told to stop at one.
    fn share_spent(&self) -> Option<Limit> {
        let share = self.budget?;
        (self.decoder.charged() >= share).then_some(Limit::Cost(share))
    }

    fn poll(&mut self) {
        self.decode(|decoder, _| {
            decoder.poll();
            Vec::new()
        });
    }

    /// Lets the decoder read, and tells the observer what that has changed.
    fn decode(&mut self, read: impl FnOnce(&mut dyn Decoder, Timestamp) -> Vec<AgentEvent>) {
        let spent_before = self.decoder.spend();
        let quota_before = self.decoder.quota();
        for event in read(&mut *self.decoder, Timestamp::now()) {
            self.observer.event(&event);
        }
        let spent = self.decoder.spend();
        if spent != spent_before {
            self.observer.spending(spent);
        }
        let quota = self.decoder.quota();
        if quota != quota_before {
            self.observer.quota(&quota);
        }
        let phase = self.decoder.phase();
        if phase != self.phase {
            self.phase = phase;
            self.phase_began = Instant::now();
        }
    }
}

impl Watcher for AgentWatch<'_> {
    const MERGED: bool = false;

    fn output(&mut self, bytes: &[u8], stderr: bool) {
        self.heard = Instant::now();
        if stderr {
            self.stderr.push(bytes);
            self.decode(|decoder, now| decoder.feed_stderr(bytes, now));
            return;
        }
        self.saved.push(bytes);
        self.decode(|decoder, now| decoder.feed(bytes, now));
    }

    fn order(&mut self) -> Order {
        self.poll();
        let order = self.observer.order();
        if !self.ending {
            match self.decide(order) {
                Decision::Wait => return Order::GoOn,
                Decision::Dismiss => {}
                Decision::CutShort(failure) => self.ended_for = Some(failure),
            }
            self.ending = true;
            self.decoder.expect_end();
        }
        match order {
            Order::Kill => Order::Kill,
            Order::GoOn | Order::Stop => Order::Stop,
        }
    }

    fn stop_signal(&self) -> StopSignal {
        self.stop_signal
    }
}
