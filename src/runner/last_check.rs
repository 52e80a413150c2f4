//! The check of all finished work, at a checkpoint and at the end.

use anyhow::Result;

use super::job::Job;
use crate::evidence::Site;
use crate::judge::feedback::Check;
use crate::settings::WorkspaceMode;
use crate::store::journal::Event;

impl Job<'_> {
    pub(super) fn check_finished_work(&self, hidden_check: Option<&String>) -> Result<()> {
        let run = self.run;
        self.keep_books()?;
        let ledger = self.link.ledger()?;
        let items = ledger.finished_items(&self.goals, run.read_plan()?.as_ref());
        let check = |site: &Site| {
            let checks = site.check(&items);
            let mut holdout = None;
            if checks.iter().all(Check::passed) {
                holdout = hidden_check.map(|command| site.run_holdout(command));
            }
            (checks, holdout)
        };
        let has_checks =
            !items.is_empty() || !run.settings.verify.is_empty() || hidden_check.is_some();
        let workspaces = &run.workspaces;
        let main = &workspaces.main;
        // With jobs, the set-up has not run in the run's own worktree since the start.
        let has_jobs = workspaces.mode == WorkspaceMode::Jobs;
        let ((checks, holdout), commit) = match main.head()? {
            Some(tip) if has_checks && (has_jobs || main.needs_clean_checkout(&tip)?) => {
                let results = workspaces.on_clean_checkout(&self.main_site(), &tip, check)?;
                (results, Some(tip))
            }
            _ => main.examine_as_it_is(|| check(&self.main_site()))?,
        };
        self.log_unless_halted(Event::Checked {
            checks: checks.clone(),
            commit,
            last: true,
            files: None,
            holdout: holdout.clone().map(Box::new),
        })?;
        self.trace_failures(&checks, holdout.as_ref())
    }
}
