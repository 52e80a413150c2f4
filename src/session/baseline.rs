//! The run of the checks before a session's first iteration, while the slash command waits.

use std::cell::RefCell;

use anyhow::Result;
use jiff::Timestamp;

use super::held::Held;
use super::open::Arrival;
use super::unlocked::{self, CHECKS_ESCAPED, unlock};
use crate::control;
use crate::control::watch::SessionWatch;
use crate::error::refuse;
use crate::evidence::tree::TreeState;
use crate::evidence::{self, Site};
use crate::judge::feedback::{self, Check};
use crate::judge::step::TaskStep;
use crate::report::lines;
use crate::store::journal::Event;
use crate::sys::process::Order;

impl<'a> Arrival<'a> {
    /// Gives the loop back, and the checks. If a person ends the loop meanwhile, the command fails.
    pub(super) fn baseline(&self, held: Held<'a>) -> Result<(Held<'a>, Vec<Check>)> {
        let settings = self.settings;
        let may_have_checks = settings.plan.is_some() || !settings.verify.is_empty();
        if settings.proof.off || held.status().iteration > 0 || !may_have_checks {
            return Ok((held, Vec::new()));
        }
        let mut items = self.stored.goals()?.items;
        items.retain(|item| item.required && !item.verify.is_empty());
        if items.is_empty() && settings.verify.is_empty() {
            return Ok((held, Vec::new()));
        }
        self.home.bind(self.session, self.stored)?;
        let follower = RefCell::new(unlock(held)?);
        let site = Site {
            checkout: None,
            stored: self.stored,
            settings,
            dir: &self.place.dir,
            plan: self.place.plan.as_deref(),
            iteration: 0,
            task: None,
            step: TaskStep::Work,
            job: None,
            order: &|| self.order(&mut follower.borrow_mut()),
        };
        let checks = site.check(&items);
        let commands: Vec<_> = checks.iter().map(|check| check.command.clone()).collect();
        let files = evidence::picture(&site, &commands).ok();
        // What the checks have written is not the first iteration's progress.
        let tree = TreeState::take(site.dir, site.plan);

        let mut held = self.relock(&mut follower.borrow_mut())?;
        held.locked.log([Event::Checked {
            checks: checks.clone(),
            commit: tree.commit(),
            last: false,
            files,
            holdout: None,
        }])?;
        held.locked.trail.tree = tree.hash;
        held.locked.feedback = feedback::of_baseline(&checks);
        // The command's confirmation wants a loop that has only just arrived.
        held.watch.since = Timestamp::now();
        Ok((held, checks))
    }

    fn order(&self, follower: &mut SessionWatch) -> Order {
        follow(follower);
        unlocked::order(self.stored, follower)
    }

    fn relock(&self, follower: &mut SessionWatch) -> Result<Held<'a>> {
        let mut held = Held::lock(self.stored)?;
        follow(follower);
        let mut ends_here = false;
        if held.is_live()
            && let Some(ending) = unlocked::interruption(self.stored, follower, CHECKS_ESCAPED)
        {
            held.end_at(Timestamp::now(), ending)?;
            ends_here = true;
        }
        if held.is_live() {
            return Ok(held);
        }
        self.home.unbind(self.session, self.stored)?;
        let status = held.status().clone();
        drop(held);
        if ends_here {
            control::notify(self.stored, &status);
        }
        refuse!("{}", lines::outcome(&status).trim_start_matches("ralph "))
    }
}

/// Reads what is new in the transcript.
fn follow(follower: &mut SessionWatch) {
    let turn = follower.turn.clone();
    follower.transcript.catch_up(None, turn.as_deref(), None);
}
