//! The end of a turn: gather the evidence, ask the judge, and either block with the next prompt or let the session stop.

use std::cell::RefCell;

use anyhow::Result;
use jiff::Timestamp;

use super::place::Place;
use super::turn::Hook;
use crate::agent::claude;
use crate::agent::claude::reply::Reply;
use crate::evidence::{self, Gathered, Site};
use crate::judge::prompt::Brief;
use crate::judge::{self, Ending, State, Verdict, limits};
use crate::report::lines;
use crate::settings::Settings;
use crate::store::journal::{Began, Event, Iteration};
use crate::store::{Home, Locked, Record};
use crate::sys::process::Order;
use crate::sys::signals;
use crate::text;

/// Without a bound, an agent that starts a subagent in every turn would never use up an iteration.
const MOST_WAITS: u32 = 10;

impl Hook<'_> {
    pub(super) fn stop<'a>(
        &'a self,
        mut locked: Locked<'a>,
        settings: &Settings,
    ) -> Result<Option<Reply>> {
        if settings.limits.max_tokens.is_some() {
            self.read_to_the_end(&mut locked);
        }
        if self.waits(&mut locked, settings) {
            if locked.status.state != State::Waiting {
                locked.log([Event::Waiting {
                    reason: "for background work".into(),
                    until: None,
                    timed: true,
                }])?;
            }
            locked.watch.transcript.last_words.clear();
            locked.save()?;
            return Ok(Some(Reply::tell(&lines::progress(
                &locked.status,
                &settings.limits,
                Timestamp::now(),
            ))));
        }
        if locked.status.state == State::Waiting {
            locked.log([Event::Woke])?;
        }
        let place = self.place(&locked, settings);
        let calls = locked.watch.calls.close();
        let used_tools = !calls.made.is_empty();
        let site = Site {
            stored: self.stored,
            settings,
            dir: &place.dir,
            plan: place.plan.as_deref(),
            iteration: locked.status.iteration,
            task: None,
            order: &|| Order::GoOn,
        };
        let mut gathered;
        if settings.verify.is_empty() && settings.plan.is_none() && settings.protect.is_empty() {
            gathered = evidence::gather(&site, &locked, self.event.message(), calls)?;
        } else {
            // Checks can take hours, during which status and cancel must work.
            locked.save()?;
            let record = locked.clone();
            drop(locked);
            signals::listen()?;
            let follower = RefCell::new(record.clone());
            gathered = evidence::gather(
                &Site {
                    order: &|| self.order(&mut follower.borrow_mut()),
                    ..site
                },
                &record,
                self.event.message(),
                calls,
            )?;
            locked = self.stored.lock()?;
            if !locked.status.state.live() || locked.watch.since != record.watch.since {
                return if locked.status.state.live() {
                    Ok(None)
                } else {
                    self.announce(locked)
                };
            }
            self.read(&mut locked);
            // On Esc the host sends the hook SIGTERM.
            let escaped = (signals::count() > 0)
                .then(|| Ending::new(State::Interrupted, "a person interrupted its checks"));
            if let Some(ending) = Self::called_off(&locked).or(escaped) {
                return self.end(locked, ending);
            }
        }
        gathered.evidence.used = locked.status.used(Timestamp::now());
        gathered.evidence.used.iterations += 1;
        self.decide(locked, settings, &place, gathered, used_tools)
    }

    fn waits(&self, record: &mut Record, settings: &Settings) -> bool {
        let (awaited, watch) = (self.event.awaited(), &mut record.watch);
        watch.waits += u32::from(awaited.iter().any(|id| !watch.awaited.contains(id)));
        watch.awaited = awaited;
        let affordable =
            limits::spent(&settings.limits, &record.status.used(Timestamp::now())).is_none();
        !watch.awaited.is_empty() && watch.waits <= MOST_WAITS && affordable
    }

    /// Whether the checks are still wanted.
    fn order(&self, follower: &mut Record) -> Order {
        self.read(follower);
        let ended = self
            .stored
            .read()
            .is_ok_and(|record| record.is_none_or(|record| !record.status.state.live()));
        match signals::count() {
            0 if ended || Self::called_off(follower).is_some() => Order::Stop,
            0 => Order::GoOn,
            _ => Order::Kill,
        }
    }

    fn decide(
        &self,
        mut locked: Locked,
        settings: &Settings,
        place: &Place,
        gathered: Gathered,
        used_tools: bool,
    ) -> Result<Option<Reply>> {
        let mut verdict = judge::judge(settings, &mut locked.memory, &gathered.evidence);
        let watch = &mut locked.watch;
        watch.bare_blocks = if used_tools || self.event.stop_hook_active == Some(false) {
            1
        } else {
            watch.bare_blocks + 1
        };
        let mut prompt = String::new();
        if matches!(verdict, Verdict::Continue { .. }) {
            let cap = claude::block_cap();
            match place.prompt(settings) {
                Err(error) => verdict = Verdict::End(Ending::failed(&error)),
                // The host would end the turn without telling anyone.
                Ok(_) if watch.host.is_some() && cap > 0 && watch.bare_blocks > cap => {
                    let reason = format!(
                        "Claude Code allows only {cap} repeats in a row with no tool call (CLAUDE_CODE_STOP_HOOK_BLOCK_CAP)"
                    );
                    verdict = Verdict::End(Ending::new(State::Stalled, reason));
                }
                Ok(text) => prompt = text,
            }
        }
        if matches!(verdict, Verdict::End(_)) {
            self.read_to_the_end(&mut locked);
        }

        let (number, spend) = (locked.status.finished + 1, locked.status.unsettled);
        let lessons = self
            .home
            .learn(&locked.status.about.project, self.event.message());
        let account = Iteration {
            spend,
            lessons,
            ..gathered.account(&verdict, number, locked.began)
        };
        let notes = locked.status.notes.clone();
        let next = match verdict {
            Verdict::End(ending) => Event::Ended(ending),
            Verdict::Continue { .. } => Event::Began(Began {
                iteration: number + 1,
                notes: notes.len(),
                ..Began::default()
            }),
        };
        let spent = (spend.tokens > 0).then_some(Event::Spent { spend, task: None });
        locked.log(
            spent
                .into_iter()
                .chain([Event::Iteration(Box::new(account)), next]),
        )?;
        (locked.trail, locked.watch.waits) = (gathered.trail, 0);
        locked.watch.transcript.last_words.clear();
        let lessons = unseen_lessons(self.home, &mut locked);
        locked.save()?;
        if !locked.status.state.live() {
            return self.conclude(locked);
        }
        let brief = Brief {
            feedback: &locked.feedback,
            notes: &notes,
            lessons: &lessons,
            plan: place.plan_name(settings),
            ..Brief::new(settings, number + 1)
        };
        Ok(Some(
            Reply::tell(&lines::progress(
                &locked.status,
                &settings.limits,
                Timestamp::now(),
            ))
            .again(brief.after(&prompt)),
        ))
    }
}

/// The conversation remembers them, so they are repeated only when they change.
pub fn unseen_lessons(home: &Home, record: &mut Record) -> String {
    let lessons = home.lessons(&record.status.about.project);
    let seen = std::mem::replace(&mut record.watch.lessons, text::hash(&lessons));
    if seen == record.watch.lessons {
        String::new()
    } else {
        lessons
    }
}
