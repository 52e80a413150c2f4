//! The report as one page that needs no network and runs no script.

#![allow(
    clippy::cast_precision_loss,
    reason = "these numbers are positions on a chart"
)]

use std::fmt::Write;

use askama::Template;
use jiff::Timestamp;

use super::plot::Plot;
use super::summary::Summary;
use super::{lines, local};
use crate::judge::State;
use crate::judge::account::{Iteration, Outcome};
use crate::judge::limits::Spend;
use crate::settings::units::{Span, show_dollars, show_tokens};
use crate::store::journal::{Entry, Event};
use crate::text;

#[derive(Template)]
#[template(path = "report/report.html")]
pub struct Page<'a> {
    report: &'a Summary<'a>,
    lanes: Vec<Vec<Bar>>,
    waits: Vec<Bar>,
    charts: Vec<Chart>,
    plot: Option<Plot>,
    iterations: Vec<(&'a Iteration, Span)>,
    from: String,
    to: String,
    /// The length of the time axis, which leaves out the time between an ending and a resume.
    length: Span,
}

struct Bar {
    start: u64,
    end: u64,
    class: &'static str,
    label: String,
    iteration: Option<u32>,
}

struct Chart {
    title: &'static str,
    top: String,
    /// An SVG path in a box of 1000 by 100.
    path: String,
}

fn class(verdict: Outcome) -> &'static str {
    match verdict {
        Outcome::Verified | Outcome::End(State::Done) => "good",
        Outcome::Continue => "plain",
        Outcome::Refused
        | Outcome::Declined
        | Outcome::End(State::Failed | State::Blocked | State::Stalled) => "bad",
        _ => "iffy",
    }
}

/// Text as HTML, in which only fenced blocks and `code spans` keep their meaning.
fn prose(words: &str) -> String {
    let spans = |words: &str| {
        enclosed(words, "`", &escaped, &|code| {
            format!("<code>{}</code>", escaped(code))
        })
    };
    let block = |code: &str| {
        // The line of the fence names a language.
        let code = code.split_once('\n').map_or(code, |(_, code)| code);
        format!("<pre>{}</pre>", escaped(code))
    };
    enclosed(&text::plain(words), "```", &spans, &block)
}

/// Renders what is outside pairs of a mark, and what is inside. An odd mark makes all of it outside.
fn enclosed(
    words: &str,
    mark: &str,
    outside: &dyn Fn(&str) -> String,
    inside: &dyn Fn(&str) -> String,
) -> String {
    if words.matches(mark).count() % 2 == 1 {
        return outside(words);
    }
    let parts = words.split(mark).zip([outside, inside].into_iter().cycle());
    parts.map(|(part, render)| render(part)).collect()
}

fn escaped(words: &str) -> String {
    let Ok(escaped) = askama::filters::escape(words, askama::filters::Html);
    escaped.to_string()
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Summary<'a>, entries: &'a [Entry]) -> Self {
        let status = report.status;
        let (from, to) = (
            local(status.started, "%a %e %b %H:%M"),
            local(status.updated, "%a %e %b %H:%M"),
        );
        let mut page = Self {
            report,
            lanes: vec![Vec::new()],
            waits: Vec::new(),
            charts: Vec::new(),
            plot: status.scoreboard.as_ref().map(Plot::of),
            iterations: Vec::new(),
            from,
            to,
            length: Span(1),
        };
        let (mut spent, mut costs, mut ticks) = (Spend::default(), vec![(0, 0.0)], Vec::new());
        let (mut last, mut live, mut clock, mut waiting): (Timestamp, _, _, _) =
            (status.started, true, 0, false);
        for entry in entries {
            clock += if live {
                Span::between(last, entry.at).0
            } else {
                0
            };
            last = entry.at;
            if let Some(wait) = page.waits.last_mut().filter(|_| waiting) {
                wait.end = clock;
            }
            match &entry.event {
                Event::Started(about) => ticks.extend(about.plan.map(|plan| (0, plan.done as f64))),
                Event::Ended(_) => (live, waiting) = (false, false),
                Event::Resumed { .. } | Event::Woke => (live, waiting) = (true, false),
                Event::Waiting { reason, .. } => {
                    page.waits.push(Bar {
                        start: clock,
                        end: clock,
                        class: "wait",
                        label: lines::waiting(reason, None),
                        iteration: None,
                    });
                    waiting = true;
                }
                Event::Spent { spend, .. } => {
                    spent += *spend;
                    costs.push((
                        clock,
                        if status.priced() {
                            spent.usd
                        } else {
                            spent.tokens as f64
                        },
                    ));
                }
                Event::Iteration(iteration) => {
                    page.add(iteration, Span::between(iteration.started, entry.at), clock);
                    ticks.extend(iteration.plan.map(|plan| (clock, plan.done as f64)));
                }
                _ => {}
            }
        }
        clock += if live {
            Span::between(last, status.updated).0
        } else {
            0
        };
        page.waits
            .last_mut()
            .filter(|_| waiting)
            .into_iter()
            .for_each(|wait| wait.end = clock);
        page.length = Span(clock.max(1));
        page.iterations
            .sort_by_key(|(iteration, _)| iteration.iteration);
        let (title, top) = if status.priced() {
            ("Cost", show_dollars(spent.usd))
        } else {
            ("Tokens", show_tokens(spent.tokens))
        };
        page.chart(
            title,
            top,
            &costs,
            costs.last().map_or(0.0, |&(_, most)| most),
        );
        let total = status.plan.map_or(0, |plan| plan.total);
        page.chart(
            "Plan progress",
            text::counted(total, "item"),
            &ticks,
            total as f64,
        );
        page
    }

    fn add(&mut self, iteration: &'a Iteration, took: Span, end: u64) {
        let lane = iteration.job.min(63) as usize;
        self.lanes
            .resize_with(self.lanes.len().max(lane + 1), Vec::new);
        let label = text::line(
            &format!(
                "{} {} {}",
                iteration.iteration,
                iteration.unit.id().unwrap_or_default(),
                iteration.verdict
            ),
            60,
        );
        self.lanes[lane].push(Bar {
            start: end.saturating_sub(took.0),
            end,
            class: class(iteration.verdict),
            label,
            iteration: Some(iteration.iteration),
        });
        self.iterations.push((iteration, took));
    }

    fn chart(&mut self, title: &'static str, top: String, points: &[(u64, f64)], most: f64) {
        if most > 0.0 {
            let mut path = String::from("M0 100");
            for &(at, value) in points {
                let _ = write!(
                    path,
                    "H{:.1}V{:.1}",
                    10.0 * self.percent(at),
                    100.0 - 98.0 * (value / most).min(1.0)
                );
            }
            self.charts.push(Chart {
                title,
                top,
                path: path + "H1000",
            });
        }
    }

    fn percent(&self, at: u64) -> f64 {
        100.0 * at as f64 / self.length.0 as f64
    }

    fn place(&self, bar: &Bar) -> String {
        format!(
            "left:{:.3}%;width:{:.3}%",
            self.percent(bar.start),
            self.percent(bar.end - bar.start)
        )
    }
}
