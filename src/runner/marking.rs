//! The errands that change the plan without an agent: blocking a task, and heeding a person.

use anyhow::Result;

use super::job::Job;
use super::pickup::{self, Pickup, Scope};
use crate::evidence::protect;
use crate::judge::Unit;
use crate::judge::account::GaveUp;
use crate::judge::ledger::Effort;
use crate::judge::steering::Directive;
use crate::store::journal::Event;
use crate::sys::file;
use crate::sys::sync::hold;
use crate::{control, evidence, text};

impl Job<'_> {
    /// Saves a task's work, takes it out of the tree and marks the task blocked.
    pub(super) fn give_up(&self, unit: &Unit) -> Result<()> {
        let run = self.run;
        let ledger = self.link.ledger()?;
        let effort = ledger.effort(unit);
        let saved = self.set_aside(unit, effort)?;
        let reason = if unit.is_experiment() {
            effort.reason.clone()
        } else {
            effort.why_given_up()
        };
        if let (Some(path), Unit::Task(id)) = (run.plan_path(), unit) {
            let _editing = hold(&run.plan_editing);
            let plan = evidence::read_plan(&path, run.settings.reading)?;
            if let Some(open) = plan.family(id).iter().find(|item| item.workable()) {
                file::replace(&path, plan.blocked(open, &reason).as_bytes())?;
            }
        }
        self.link.log(Event::GaveUp(GaveUp {
            unit: unit.clone(),
            reason,
            saved,
            asks: effort.declined && matches!(unit, Unit::Task(_) | Unit::Repair),
        }))?;
        run.workspaces.release(unit)
    }

    /// Gives the ref that has the work.
    fn set_aside(&self, unit: &Unit, effort: &Effort) -> Result<Option<String>> {
        let run = self.run;
        let Some(head) = run.workspaces.main.head()? else {
            return Ok(None);
        };
        let label = text::line(unit.label(), 60);
        let subject = run.subject(&label, &format!("Take out the unfinished work on {label}"));
        let base = run.workspaces.main.base_of(effort, &head)?;
        run.workspaces
            .set_aside(&self.main_site(), unit, &base, &subject)
    }

    /// Unblocks or drops a task, or commits the tests for a fix.
    pub(super) fn heed(&self) -> Result<()> {
        let run = self.run;
        let unit = &self.unit;
        let id = unit.label();
        let ledger = self.link.ledger()?;
        let directive = ledger.directives.get(unit).copied();
        let abandons = directive == Some(Directive::Skip) && ledger.in_hand.contains_key(unit);
        if abandons && let Some(saved) = self.set_aside(unit, ledger.effort(unit))? {
            self.link
                .notice(format!("The unfinished work on {id} is saved as {saved}"));
        }
        if let Some(fix) = ledger.fixes.get(unit) {
            if let Some(tests) = fix.tests.as_ref().filter(|_| directive.is_none()) {
                self.commit_tests(id, tests)?;
            }
        } else if let Some((directive, path)) = directive.zip(run.plan_path()) {
            let _editing = hold(&run.plan_editing);
            let plan = evidence::read_plan(&path, run.settings.reading)?;
            match control::steer::directed(&plan, id, directive) {
                Ok(plan) => control::steer::enact(&run.stored, &path, &plan, id, directive)?,
                Err(why) => self.link.notice(format!("{why:#}")),
            }
        }
        self.link.log(Event::Heeded { task: unit.clone() })?;
        if abandons {
            run.workspaces.release(unit)?;
        }
        Ok(())
    }

    /// The person may have changed a test that is protected from agents.
    fn commit_tests(&self, fix: &str, tests: &str) -> Result<()> {
        let run = self.run;
        let subject = run.subject(fix, &format!("Add the tests for {fix}"));
        let site = self.main_site();
        let mut goals = run.stored.goals()?;
        let was_intact = protect::tampered(&goals.protected, site.dir).is_empty();
        run.workspaces.commit_tests(&site, tests, &subject)?;
        if was_intact {
            goals.protected = protect::renew(&goals.protected, site.dir);
            run.stored.set_goals(&goals)?;
        }
        Ok(())
    }

    pub(super) fn pick_up(&self) -> Result<()> {
        let run = self.run;
        let _editing = hold(&run.plan_editing);
        let main = &run.workspaces.main;
        let scope = Scope::Additions;
        let notice = match pickup::pick_up(&run.stored, &run.about, &run.settings, main, scope)? {
            Pickup::Taken(None) => return Ok(()),
            Pickup::Taken(Some(notice)) | Pickup::Clash(notice) => notice,
            Pickup::Moved(changes) => format!(
                "Your plan has changes that a live run does not take in ({}). \
                 `ralph pause` and then `ralph resume` does",
                text::some_of(&changes, 3)
            ),
        };
        self.link.notice(notice);
        Ok(())
    }
}
