//! The end of a turn: gather the evidence, ask the judge, and either block with the next prompt or
//! let the session stop.

use std::cell::RefCell;
use std::ops::ControlFlow::{Break, Continue};

use anyhow::Result;
use jiff::Timestamp;

use super::brief::{point_to, point_to_prompt, unseen_lessons};
use super::held::Held;
use super::place::SessionPlace;
use super::transcript::{NO_TRANSCRIPT, warning_due};
use super::turn::Hook;
use super::unlocked::{CHECKS_ESCAPED, unlock};
use super::wait;
use crate::agent::calls::Calls;
use crate::agent::turn::{Response, Stop};
use crate::control::watch::SessionWatch;
use crate::evidence::{self, Site, TurnEvidence};
use crate::judge::account::{Began, Iteration};
use crate::judge::lessons::{self, PendingLessons};
use crate::judge::prompt::Brief;
use crate::judge::step::TaskStep;
use crate::judge::{self, Ending, Past, Ruling, State, Unit};
use crate::report::lines;
use crate::settings::Settings;
use crate::store::Record;
use crate::store::journal::{self, Event};
use crate::sys::process::Order;

impl<'a> Hook<'a> {
    pub(super) fn stop(
        &self,
        mut held: Held<'a>,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Option<Response>> {
        if settings.limits.max_tokens.is_some() {
            self.read_to_the_end(&mut held);
            if !self.claims(held.status(), settings)
                && let Some(ending) = self.uncountable(&mut held, settings)
            {
                return self.end(held, ending);
            }
        }
        let mut held = match self.wait(held, settings, stop)? {
            Continue(held) => held,
            Break(response) => return Ok(response),
        };
        held.wake()?;
        wait::reset(&mut held.watch, &stop.background);
        let calls = held.watch.calls.close();
        // A host that sends no event for a batch shows its tool calls only now.
        if !held.watch.batches && !calls.made.is_empty() {
            held.watch.bare_blocks = 0;
        }
        held.watch.bare_blocks = bare_blocks(&held.watch, stop);
        self.finish_iteration(held, settings, calls)
    }

    fn finish_iteration(
        &self,
        held: Held<'a>,
        settings: &Settings,
        calls: Calls,
    ) -> Result<Option<Response>> {
        let place = self.place(held.status(), settings);
        if settings.verify.is_empty() && settings.plan.is_none() && settings.protect.is_empty() {
            let gathered = self.gather(&held.locked, settings, &place, calls, &|| Order::GoOn)?;
            return self.decide(held, settings, &place, gathered);
        }
        // Checks can take hours, during which status and cancel must work.
        let record = held.locked.clone();
        let follower = RefCell::new(unlock(held)?);
        let order = || self.order(&mut follower.borrow_mut(), record.status.state);
        let gathered = self.gather(&record, settings, &place, calls, &order)?;
        match self.relock(&follower.into_inner(), CHECKS_ESCAPED)? {
            Continue(held) => self.decide(held, settings, &place, gathered),
            Break(response) => Ok(response),
        }
    }

    fn gather(
        &self,
        record: &Record,
        settings: &Settings,
        place: &SessionPlace,
        calls: Calls,
        order: &dyn Fn() -> Order,
    ) -> Result<TurnEvidence> {
        let site = Site {
            checkout: None,
            stored: self.stored,
            settings,
            dir: &place.dir,
            plan: place.plan.as_deref(),
            iteration: record.status.iteration,
            task: None,
            step: TaskStep::Work,
            job: None,
            order,
        };
        evidence::gather(&site, record, self.event.message, calls)
    }

    /// `prompt` is what the next iteration would be given.
    fn judge(
        &self,
        held: &Held,
        settings: &Settings,
        gathered: &mut TurnEvidence,
        prompt: &Result<String>,
    ) -> Ruling {
        let evidence = &mut gathered.evidence;
        evidence.used = held.status().used(Timestamp::now());
        evidence.used.iterations += 1;
        evidence.pausing = held.status().pausing;
        if let Err(error) = prompt {
            evidence.dead_end = Some(Ending::failed(error));
        } else if let Some(cap) = self.cap_reached(&held.watch) {
            let host = self.event.origin.host;
            let reason = format!(
                "{} allows only {cap} repeats in a row with no tool call ({})",
                crate::agent::title(host.name),
                host.block_cap_switch
            );
            evidence.dead_end = Some(Ending::new(State::Stalled, reason));
        }
        let past = Past {
            ledger: &gathered.ledger,
            memory: &held.locked.memory,
        };
        judge::rule(settings, past, evidence)
    }

    /// The host's cap on blocks, if it would ignore one more and end the turn without telling
    /// anyone.
    fn cap_reached(&self, watch: &SessionWatch) -> Option<u32> {
        let cap = self.event.origin.host.block_cap;
        if watch.host.is_some() && cap > 0 && watch.bare_blocks > cap {
            return Some(cap);
        }
        None
    }

    fn decide(
        &self,
        mut held: Held,
        settings: &Settings,
        place: &SessionPlace,
        mut gathered: TurnEvidence,
    ) -> Result<Option<Response>> {
        let prompt = place.prompt(settings);
        let ruling = self.judge(&held, settings, &mut gathered, &prompt);
        if ruling.ending.is_some() {
            self.read_to_the_end(&mut held);
        }
        // Beginning the next iteration takes the notes off the record.
        let notes = held.status().notes.for_prompt(&Unit::Whole);
        self.record(&mut held, gathered, ruling)?;
        if !held.is_live() {
            held.save()?;
            return self.conclude(held);
        }
        let response = self.again(held, settings, place, &prompt?, &notes)?;
        Ok(Some(response))
    }

    /// Journals the iteration, and the start of the next or the end of the loop.
    fn record(&self, held: &mut Held, gathered: TurnEvidence, ruling: Ruling) -> Result<()> {
        let status = held.status();
        let number = status.finished + 1;
        let spend = status.unsettled;
        let account = Iteration {
            spend,
            lessons: lessons::stated(self.event.message),
            ..gathered.account(&ruling, number, held.locked.began)
        };
        let mut pending = PendingLessons::default();
        if account.verdict.accepted() {
            pending = journal::ledger(&self.stored.journal())?.lessons;
        }
        self.home.learn(&status.about.project, &pending, &account);
        let mut events = Vec::new();
        if spend.tokens > 0 {
            events.push(Event::Spent(spend.into()));
        }
        for text in gathered.notices {
            events.push(Event::Notice { text });
        }
        events.push(Event::Iteration(Box::new(account)));
        events.push(match ruling.ending {
            Some(ending) => Event::Ended(ending),
            None => Event::Began(Began {
                iteration: number + 1,
                notes: status.notes.pending(),
                ..Began::default()
            }),
        });
        held.locked.log(events)?;
        held.locked.memory = ruling.memory;
        held.locked.trail = gathered.activity.trail;
        held.watch.transcript.forget_message();
        Ok(())
    }

    /// Blocks the stop with the next iteration's prompt.
    fn again(
        &self,
        mut held: Held,
        settings: &Settings,
        place: &SessionPlace,
        prompt: &str,
        notes: &[String],
    ) -> Result<Response> {
        let now = Timestamp::now();
        let mut message = lines::progress(held.status(), &settings.limits, now);
        if held.status().finished > 1 && warning_due(&held.watch, now) {
            held.watch.warned = true;
            message = format!("{message}\n{NO_TRANSCRIPT}");
        }
        let lessons = unseen_lessons(self.home, &mut held);
        held.save()?;
        let brief = Brief {
            feedback: &held.locked.feedback,
            notes,
            lessons: &lessons,
            plan: place.plan_name(settings),
            ..Brief::new(settings, held.status().finished + 1)
        };
        let limit = self.event.origin.host.prompt_limit;
        let mut prompt = brief.after(prompt);
        if prompt.len() > limit {
            prompt = brief.after(&point_to_prompt(self.stored, settings, place)?);
        }
        if prompt.len() > limit {
            prompt = point_to(self.stored, "brief.md", &prompt)?;
        }
        Ok(Response::Again { message, prompt })
    }
}

/// How many blocks in a row with no tool call there will have been, if this stop is blocked.
pub fn bare_blocks(watch: &SessionWatch, stop: &Stop) -> u32 {
    if stop.blocked_before {
        watch.bare_blocks + 1
    } else {
        1
    }
}
