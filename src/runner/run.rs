//! What all the jobs of a run share: the journal, the purse, and the reasons to stop.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::view::View;
use crate::evidence::Site;
use crate::judge::failure::Failure;
use crate::judge::limits::{self, Limit, Spend, Used};
use crate::judge::{Ending, State};
use crate::report::lines;
use crate::settings::Settings;
use crate::store::journal::{Began, Entry, Event};
use crate::store::{Home, Identity, Loop, Record};
use crate::sys::process::Order;
use crate::sys::signals;

/// How often a run looks for a cancel and saves what it is spending.
pub const GLANCE: Duration = Duration::from_millis(100);
/// How often it notes that it is alive, which bounds the running time that a crash can lose.
const HEARTBEAT: Duration = Duration::from_secs(5);
const MOST_CRASHES: u32 = 3;

pub struct Run {
    pub home: Home,
    pub stored: Loop,
    pub about: Identity,
    pub settings: Settings,
    /// Where the work happens: the starting folder, or its twin in the run's worktree.
    pub dir: PathBuf,
    pub view: View,
    shared: Mutex<Shared>,
}

struct Shared {
    record: Record,
    /// For each job whose agent is running: what it has spent, and the dollars set aside for it.
    spending: BTreeMap<u32, (Spend, f64)>,
    halted: Option<Ending>,
    crashes: u32,
    glanced: Instant,
    saved: Instant,
}

/// A job that panics ends the run, which must still be able to say so.
pub fn hold<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn unsettled(&self) -> Spend {
        let mut sum = Spend::default();
        self.spending.values().for_each(|(spend, _)| sum += *spend);
        sum
    }
}

impl Run {
    pub fn new(home: Home, stored: Loop, record: Record, settings: Settings, dir: PathBuf) -> Self {
        let (about, now) = (record.status.about.clone(), Instant::now());
        let shared = Shared {
            record,
            spending: BTreeMap::new(),
            halted: None,
            crashes: 0,
            glanced: now,
            saved: now,
        };
        Self {
            home,
            stored,
            about,
            settings,
            dir,
            view: View::new(),
            shared: Mutex::new(shared),
        }
    }

    pub fn record(&self) -> Record {
        hold(&self.shared).record.clone()
    }

    /// The estimate for agents that are still running is left out: it is too cautious to stop them by, and the host
    /// keeps each within its share.
    pub fn used(&self) -> Used {
        let shared = hold(&self.shared);
        let mut spend = shared.record.status.spend;
        spend.tokens += shared.unsettled().tokens;
        Used {
            spend,
            ..shared.record.status.used(Timestamp::now())
        }
    }

    pub fn site<'a>(
        &'a self,
        dir: &'a Path,
        iteration: u32,
        task: Option<&'a str>,
        order: &'a dyn Fn() -> Order,
    ) -> Site<'a> {
        Site {
            stored: &self.stored,
            settings: &self.settings,
            dir,
            plan: None,
            iteration,
            task,
            order,
        }
    }

    /// Changes the record under its lock, and journals and shows the events that `change` gives.
    pub fn update(&self, change: impl FnOnce(&mut Record) -> Vec<Event>) -> Result<()> {
        self.write(&mut hold(&self.shared), change)
    }

    pub fn log(&self, event: Event) -> Result<()> {
        self.update(|_| vec![event])
    }

    fn write(
        &self,
        shared: &mut Shared,
        change: impl FnOnce(&mut Record) -> Vec<Event>,
    ) -> Result<()> {
        let (mut locked, at) = (self.stored.lock()?, Timestamp::now());
        let events = change(&mut locked);
        if !events.is_empty() {
            locked.log_at(at, events.clone())?;
        }
        locked.status.tick(at);
        locked.status.unsettled = shared.unsettled();
        locked.save()?;
        (shared.record, shared.saved) = (locked.clone(), Instant::now());
        drop(locked);
        for event in events {
            self.view.entry(&Entry { at, event });
        }
        Ok(())
    }

    /// Journals the start of an iteration, and takes the notes for its prompt.
    pub fn begin(&self, began: Began) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        self.update(|record| {
            notes.clone_from(&record.status.notes);
            vec![Event::Began(Began {
                notes: notes.len(),
                ..began
            })]
        })?;
        Ok(notes)
    }

    /// Stops all jobs. The first reason stands.
    pub fn halt(&self, ending: Ending) {
        hold(&self.shared).halted.get_or_insert(ending);
    }

    /// Why the run must stop now, if it must. Every wait asks often, so this is also the run's pulse.
    pub fn halted(&self) -> Option<Ending> {
        let shared = &mut *hold(&self.shared);
        if shared.glanced.elapsed() >= GLANCE {
            shared.glanced = Instant::now();
            let stored = self
                .stored
                .read()
                .ok()
                .flatten()
                .map(|record| record.status);
            let stale = stored.is_none_or(|status| {
                !status.state.live() || status.unsettled != shared.unsettled()
            });
            if (stale || shared.saved.elapsed() >= HEARTBEAT)
                && let Err(error) = self.write(shared, |_| Vec::new())
            {
                shared.halted.get_or_insert(Ending::failed(&error));
            }
            self.view.progress(|| {
                lines::progress(
                    &shared.record.status,
                    &self.settings.limits,
                    Timestamp::now(),
                )
            });
        }
        let status = &shared.record.status;
        if !status.state.live() {
            return Some(Ending::new(status.state, &status.reason));
        }
        if signals::count() > 0 && shared.halted.is_none() {
            self.view.line("stopping; a second Ctrl-C does not wait");
            shared.halted = Some(Ending::new(
                State::Interrupted,
                "it was told to stop by a signal",
            ));
        }
        shared.halted.clone()
    }

    pub fn order(&self) -> Order {
        match self.halted() {
            None => Order::GoOn,
            Some(_) if signals::count() > 1 => Order::Kill,
            Some(_) => Order::Stop,
        }
    }

    /// Which budget is used up, if any.
    pub fn spent(&self) -> Option<Limit> {
        limits::spent(&self.settings.limits, &self.used())
    }

    /// Sets aside a job's share of what is left of `--max-cost`. False if other jobs hold all of it for now.
    pub fn open_purse(&self, job: u32) -> bool {
        let mut shared = hold(&self.shared);
        let shares: Vec<_> = shared.spending.values().map(|&(_, share)| share).collect();
        let share = match self.settings.limits.max_cost {
            Some(most) => limits::share(
                most - shared.record.status.spend.charged(),
                &shares,
                self.settings.run.jobs.unwrap_or(1),
            ),
            None => Some(0.0),
        };
        shared
            .spending
            .extend(share.map(|share| (job, (Spend::default(), share))));
        share.is_some()
    }

    /// What the host may let this job spend.
    pub fn share(&self, job: u32) -> Option<f64> {
        self.settings.limits.max_cost.and(
            hold(&self.shared)
                .spending
                .get(&job)
                .map(|&(_, share)| share),
        )
    }

    pub fn spending(&self, job: u32, spend: Spend) {
        hold(&self.shared)
            .spending
            .entry(job)
            .and_modify(|(so_far, _)| *so_far = spend);
    }

    pub fn close_purse(&self, job: u32, spend: Spend, task: Option<&str>) -> Result<()> {
        let shared = &mut *hold(&self.shared);
        shared.spending.remove(&job);
        if spend == Spend::default() {
            return Ok(());
        }
        self.write(shared, |_| {
            vec![Event::Spent {
                spend,
                task: task.map(Into::into),
            }]
        })
    }

    /// Counts crashes in a row, and gives the ending at the third.
    pub fn crashed(&self, trouble: Option<&Failure>) -> Option<Ending> {
        let why = if let Some(Failure::Crash(why)) = trouble {
            Some(why)
        } else {
            None
        };
        let mut shared = hold(&self.shared);
        shared.crashes = why.map_or(0, |_| shared.crashes + 1);
        let why = why.filter(|_| shared.crashes >= MOST_CRASHES)?;
        Some(Ending::new(
            State::Failed,
            format!("the agent crashed {MOST_CRASHES} times in a row: {why}"),
        ))
    }

    /// Makes every job wait before its next call.
    pub fn wait(&self, reason: String, until: Timestamp) -> Result<()> {
        self.update(|record| {
            let later = record.status.until.is_none_or(|earlier| earlier < until);
            later
                .then_some(Event::Waiting {
                    reason,
                    until: Some(until),
                    timed: false,
                })
                .into_iter()
                .collect()
        })
    }

    /// Sleeps out any wait. It goes by the wall clock in short naps, since a laptop may sleep too.
    pub fn await_turn(&self) -> Result<()> {
        while self.halted().is_none() {
            let Some(until) = hold(&self.shared).record.status.until else {
                break;
            };
            if Timestamp::now() >= until {
                self.update(|record| {
                    (record.status.until == Some(until))
                        .then_some(Event::Woke)
                        .into_iter()
                        .collect()
                })?;
            } else {
                std::thread::sleep(GLANCE);
            }
        }
        Ok(())
    }
}
