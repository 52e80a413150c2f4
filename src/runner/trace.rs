//! Finds the task that broke a finished task's check, or the hidden one.

use anyhow::Result;

use super::job::Job;
use crate::evidence::Site;
use crate::judge::Unit;
use crate::judge::bisection::{Revision, Trace};
use crate::judge::feedback::Check;
use crate::store::journal::Event;
use crate::workspace::Search;

/// One change often breaks many checks, and each search takes several runs.
const MOST_TRACED: usize = 3;

impl Job<'_> {
    pub(super) fn trace_failures(&self, checks: &[Check], holdout: Option<&Check>) -> Result<()> {
        let of_tasks = checks.iter().filter(|check| check.task.is_some());
        let failed = of_tasks.chain(holdout).filter(|check| !check.passed());
        for check in failed.take(MOST_TRACED) {
            match self.trace(check) {
                Ok(Some(trace)) => self.log_unless_halted(Event::Traced(trace))?,
                // The failure is dealt with as well without knowing where it began.
                Err(error) if !self.link.is_halted() => self.link.notice(format!(
                    "ralph could not find the task that broke a check: {error:#}"
                )),
                _ => {}
            }
        }
        Ok(())
    }

    /// None if it is known already, or there are no two tasks to choose between.
    fn trace(&self, check: &Check) -> Result<Option<Trace>> {
        let workspaces = &self.run.workspaces;
        let ledger = self.link.ledger()?;
        let command = check.task.as_ref().map(|_| check.command.clone());
        if ledger.traces.iter().any(|it| it.command == command) {
            return Ok(None);
        }
        let plan = self.run.read_plan()?;
        let mut revisions = workspaces.revisions(&ledger, plan.as_ref())?;
        let is_task = |it: &&Revision| matches!(it.unit, Some(Unit::Task(_)));
        if revisions.iter().filter(is_task).count() < 2 {
            return Ok(None);
        }
        workspaces.extend_to(&mut revisions, workspaces.tip()?)?;
        // A task's check first passed with that task.
        let owner = check.task.as_deref().map(|id| {
            let root = plan.as_ref().and_then(|it| Some(it.root_of(it.task(id)?)));
            root.map_or(id, |root| &root.id)
        });
        let mut units = revisions
            .iter()
            .map(|it| it.unit.as_ref().and_then(|it| it.id()));
        let first = units.position(|id| id == owner).unwrap_or(0);
        let run = |site: &Site, line: &str| match command {
            Some(_) => site.run_line(line),
            None => site.run_holdout(line),
        };
        let (onset, _) = workspaces.search(&Search {
            site: &self.main_site(),
            revisions: &revisions[first..],
            commands: std::slice::from_ref(&check.command),
            run: &run,
            tests: None,
            tell: &|_, _| {},
        })?;
        Ok(Some(Trace { command, onset }))
    }
}
