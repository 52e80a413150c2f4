//! Follows a running agent: saves its output, tells the observer, and ends it when it must go.

use std::fs::File;
use std::io::Write;
use std::time::Instant;

use jiff::Timestamp;

use super::patience::{Decision, Elapsed, Patience};
use super::{Answer, Decoder, Exit, Observer, Phase};
use crate::judge::failure::Failure;
use crate::sys::capture::Tail;
use crate::sys::process::{Order, Watcher};

const STDERR_KEPT: usize = 2000;

pub struct Watch<'a> {
    decoder: Box<dyn Decoder>,
    observer: &'a mut dyn Observer,
    patience: Patience,
    saved: File,
    stderr: Tail,
    started: Instant,
    heard: Instant,
    phase: Phase,
    phase_began: Instant,
    ended_for: Option<Failure>,
}

impl<'a> Watch<'a> {
    pub fn new(
        decoder: Box<dyn Decoder>,
        observer: &'a mut dyn Observer,
        patience: Patience,
        saved: File,
    ) -> Self {
        let now = Instant::now();
        Self {
            decoder,
            observer,
            patience,
            saved,
            stderr: Tail::new(STDERR_KEPT),
            started: now,
            heard: now,
            phase: Phase::Working,
            phase_began: now,
            ended_for: None,
        }
    }

    pub fn finish(mut self, code: Option<i32>) -> Answer {
        // The last line may lack its end.
        self.decode(b"\n");
        self.decoder.finish(Exit {
            code,
            stderr: self.stderr.text(),
            ended_for: self.ended_for,
            at: Timestamp::now(),
        })
    }

    fn decode(&mut self, bytes: &[u8]) {
        let spent_before = self.decoder.spend();
        for event in self.decoder.feed(bytes, Timestamp::now()) {
            self.observer.event(&event);
        }
        let spent = self.decoder.spend();
        if spent != spent_before {
            self.observer.spending(spent);
        }
        let phase = self.decoder.phase();
        if phase != self.phase {
            self.phase = phase;
            self.phase_began = Instant::now();
        }
    }
}

impl Watcher for Watch<'_> {
    const MERGED: bool = false;

    fn output(&mut self, bytes: &[u8], stderr: bool) {
        self.heard = Instant::now();
        if stderr {
            self.stderr.push(bytes);
            return;
        }
        // If the disk is full, the journal will say so.
        let _ = self.saved.write_all(bytes);
        self.decode(bytes);
    }

    fn order(&mut self) -> Order {
        let order = self.observer.order();
        if order != Order::GoOn {
            return order;
        }
        if self.ended_for.is_some() {
            return Order::Stop;
        }
        let elapsed = Elapsed {
            running: self.started.elapsed(),
            silent: self.heard.elapsed(),
            in_phase: self.phase_began.elapsed(),
        };
        let spent = self.observer.budget_spent();
        match self.patience.decide(&self.phase, elapsed, spent) {
            Decision::Wait => Order::GoOn,
            Decision::Dismiss => Order::Stop,
            Decision::CutShort(failure) => {
                self.ended_for = Some(failure);
                Order::Stop
            }
        }
    }
}
