//! A journal laid out along a time axis, for the page.

#![allow(
    clippy::cast_precision_loss,
    reason = "these numbers are positions on a chart"
)]

use std::fmt::Write;

use jiff::Timestamp;

use super::lines;
use crate::judge::State;
use crate::judge::account::{Iteration, Outcome};
use crate::judge::limits::Spend;
use crate::settings::units::{Span, show_dollars, show_tokens};
use crate::store::Status;
use crate::store::journal::{Entry, Event};
use crate::text;

/// Any further jobs share the last lane.
const MOST_LANES: usize = 64;

#[derive(Default)]
pub struct Timeline<'a> {
    /// The iterations of each job.
    pub lanes: Vec<Vec<Bar>>,
    pub waits: Vec<Bar>,
    pub charts: Vec<Chart>,
    /// In the order of their numbers, each with the time that it took.
    pub iterations: Vec<(&'a Iteration, Span)>,
    /// The length of the axis, which leaves out the time between an ending and a resume.
    pub length: Span,
}

pub struct Bar {
    /// In milliseconds along the axis.
    start: u64,
    end: u64,
    pub class: &'static str,
    pub label: String,
    pub iteration: Option<u32>,
}

pub struct Chart {
    pub title: &'static str,
    pub top: String,
    /// An SVG path in a box of 1000 by 100.
    pub path: String,
}

/// How far along the axis the journal has been read.
struct Clock {
    position: u64,
    last_entry: Timestamp,
    is_live: bool,
    is_waiting: bool,
}

/// The CSS class that colours a verdict.
pub fn class(verdict: Outcome) -> &'static str {
    match verdict {
        Outcome::Verified | Outcome::End(State::Done) => "good",
        Outcome::Continue | Outcome::Advanced => "plain",
        Outcome::Refused
        | Outcome::Declined
        | Outcome::End(State::Failed | State::Blocked | State::Stalled) => "bad",
        _ => "iffy",
    }
}

impl<'a> Timeline<'a> {
    pub fn of(status: &Status, entries: &'a [Entry]) -> Self {
        let mut timeline = Self {
            lanes: vec![Vec::new()],
            ..Self::default()
        };
        let mut clock = Clock {
            position: 0,
            last_entry: status.started,
            is_live: true,
            is_waiting: false,
        };
        let mut spent = Spend::default();
        let mut spending = vec![(0, spent)];
        let mut ticks = Vec::new();
        for entry in entries {
            timeline.advance(&mut clock, entry.at);
            let now = clock.position;
            match &entry.event {
                Event::Started(about) => ticks.extend(about.plan.map(|plan| (0, plan.done as f64))),
                Event::Ended(_) => {
                    clock.is_live = false;
                    clock.is_waiting = false;
                }
                Event::Resumed { .. } | Event::Woke => {
                    clock.is_live = true;
                    clock.is_waiting = false;
                }
                Event::Waiting { reason, .. } => {
                    timeline.add_wait(reason, now);
                    clock.is_waiting = true;
                }
                Event::Spent(more) => {
                    spent += more.spend;
                    spending.push((now, spent));
                }
                Event::Iteration(iteration) => {
                    let took = Span::between(iteration.started, entry.at);
                    timeline.add_iteration(iteration, took, now);
                    ticks.extend(iteration.plan.map(|plan| (now, plan.done as f64)));
                }
                _ => {}
            }
        }
        timeline.advance(&mut clock, status.updated);
        timeline.length = Span(clock.position.max(1));
        timeline.iterations.sort_by_key(|(it, _)| it.iteration);

        if status.priced() {
            let dollars = spending.iter().map(|(at, spent)| (*at, spent.usd));
            timeline.add_chart("Cost", show_dollars(spent.usd), dollars, spent.usd);
        } else {
            let tokens = spending
                .iter()
                .map(|(at, spent)| (*at, spent.tokens as f64));
            let top = show_tokens(spent.tokens);
            timeline.add_chart("Tokens", top, tokens, spent.tokens as f64);
        }
        let total = status.plan.map_or(0, |plan| plan.total);
        let top = text::counted(total, "item");
        timeline.add_chart("Plan progress", top, ticks, total as f64);
        timeline
    }

    /// Moves the clock on, and with it the end of a wait that is not over.
    fn advance(&mut self, clock: &mut Clock, to: Timestamp) {
        if clock.is_live {
            clock.position += Span::between(clock.last_entry, to).0;
        }
        clock.last_entry = to;
        if clock.is_waiting
            && let Some(wait) = self.waits.last_mut()
        {
            wait.end = clock.position;
        }
    }

    fn add_wait(&mut self, reason: &str, start: u64) {
        self.waits.push(Bar {
            start,
            end: start,
            class: "wait",
            label: lines::waiting(reason, None),
            iteration: None,
        });
    }

    fn add_iteration(&mut self, iteration: &'a Iteration, took: Span, end: u64) {
        let lane = (iteration.job as usize).min(MOST_LANES - 1);
        if lane >= self.lanes.len() {
            self.lanes.resize_with(lane + 1, Vec::new);
        }
        let task = iteration.unit.id().unwrap_or_default();
        let label = format!("{} {task} {}", iteration.iteration, iteration.result());
        self.lanes[lane].push(Bar {
            start: end.saturating_sub(took.0),
            end,
            class: class(iteration.verdict),
            label: text::line(&label, 60),
            iteration: Some(iteration.iteration),
        });
        self.iterations.push((iteration, took));
    }

    /// A line that steps to each value in turn. `most` is the value at the top.
    fn add_chart(
        &mut self,
        title: &'static str,
        top: String,
        points: impl IntoIterator<Item = (u64, f64)>,
        most: f64,
    ) {
        if most <= 0.0 {
            return;
        }
        let mut path = String::from("M0 100");
        for (at, value) in points {
            let x = 10.0 * self.percent(at);
            let y = 100.0 - 98.0 * (value / most).min(1.0);
            let _ = write!(path, "H{x:.1}V{y:.1}");
        }
        path.push_str("H1000");
        self.charts.push(Chart { title, top, path });
    }

    fn percent(&self, at: u64) -> f64 {
        100.0 * at as f64 / self.length.0 as f64
    }

    /// The CSS that puts a bar in its place.
    pub fn place(&self, bar: &Bar) -> String {
        let left = self.percent(bar.start);
        let width = self.percent(bar.end - bar.start);
        format!("left:{left:.3}%;width:{width:.3}%")
    }
}
