//! The checks before any work. In a worktree they also try that worktree, before anything is spent.

use anyhow::Result;

use super::job::Job;
use super::link::JobRequest;
use crate::choice::AgentName;
use crate::evidence::tree::TreeState;
use crate::evidence::{self, Site, confinement, tryout};
use crate::judge::Ledger;
use crate::judge::feedback::Check;
use crate::judge::proof::probe::Probes;
use crate::store::journal::Event;
use crate::workspace::WorkspaceKind;

impl Job<'_> {
    pub(super) fn baseline(&self) -> Result<()> {
        let workspaces = &self.run.workspaces;
        let main = &workspaces.main;
        let ledger = self.link.ledger()?;
        let site = self.main_site();
        let take = |site: &Site| self.check_and_try(site, &ledger);
        let (checks, commit) = match self.start_of_work_in_hand(&ledger) {
            Some(start) => (
                workspaces.on_clean_checkout(&site, &start, take)?,
                Some(start),
            ),
            None => main.examine_as_it_is(|| take(&site))?,
        };
        let checks = checks?;
        let mut files = None;
        if self.run.settings.plan.is_none() && ledger.baseline_is_void && ledger.has_begun() {
            files.clone_from(&ledger.first_files);
        } else if self.run.settings.plan.is_none() {
            let picture = || evidence::picture(&site, &self.run.settings.verify).ok();
            files = main.head()?.or_else(picture);
            // What the checks have written is not the first iteration's progress.
            let tree = TreeState::take(&main.dir, None).hash;
            self.link.ask(JobRequest::StartFrom { tree })?;
        }
        self.log_unless_halted(Event::Checked {
            checks,
            commit,
            files,
            holdout: None,
            last: false,
        })
    }

    /// The commit at which the work began that is in the run's own worktree, if any is.
    fn start_of_work_in_hand(&self, ledger: &Ledger) -> Option<String> {
        if self.run.workspaces.main.kind != WorkspaceKind::Branch || !ledger.baseline_is_void {
            return None;
        }
        let mut bases = ledger.in_hand.values().filter_map(|it| it.base.clone());
        let of_whole_job = ledger.first_files.clone().filter(|_| ledger.has_begun());
        match &self.run.settings.plan {
            None if self.run.settings.run.objective.is_none() => of_whole_job,
            _ => bases
                .next()
                .filter(|_| self.run.settings.run.jobs.is_none()),
        }
    }

    /// Finds the checks that an agent could not run in its sandbox, as one that needs a database.
    fn try_sandbox(&self, site: &Site, checks: &[Check]) -> Result<()> {
        let run = &self.run.settings.run;
        let has_claude = run
            .workers(&self.goals.named_agents())
            .contains(&AgentName::Claude);
        if !has_claude || !run.has_sandbox() {
            return Ok(());
        }
        let checks = confinement::unfit_checks(site, checks)?;
        if checks.is_empty() {
            return Ok(());
        }
        self.log_unless_halted(Event::LetOut { checks })
    }

    fn check_and_try(&self, site: &Site, ledger: &Ledger) -> Result<Vec<Check>> {
        let mut checks = site.check([]);
        if site.install_for(&checks)? {
            checks = site.check([]);
        }
        self.try_sandbox(site, &checks)?;
        if site.checkout.is_none() || self.link.is_halted() {
            return Ok(checks);
        }
        tryout::refuse_lacking_programs(site, &checks)?;
        tryout::refuse_lacking_files(site, &checks)?;
        let due: Vec<_> = checks
            .iter()
            .filter(|it| ledger.probes.is_due(it))
            .collect();
        if due.is_empty() || self.run.settings.proof.off {
            return Ok(checks);
        }
        let probes = Probes(tryout::probe(site, &due)?);
        if !self.link.is_halted() {
            for doubt in probes.doubts() {
                self.link.notice(format!("In doubt: {doubt}"));
            }
            self.link.log(Event::Probed { checks: probes })?;
        }
        Ok(checks)
    }
}
