//! Attempts whose commit reached the branch before the journal heard of it.

use anyhow::Result;

use super::{Backlog, Ticket};
use crate::evidence;
use crate::runner::run::hold;
use crate::store::journal::{Outcome, Worked};
use crate::sys::git::Git;

impl Backlog<'_> {
    /// Journals them before anything else can land. Their checks run again, since those that pass must keep passing.
    pub(super) fn catch_up(&self) -> Result<()> {
        let (run, in_hand) = (self.run, hold(&self.ledger).in_hand.clone());
        for (task, effort) in in_hand.into_iter().filter(|_| !run.settings.run.no_commit) {
            let Some((
                Worked {
                    so_far: mut account,
                    items,
                    ..
                },
                base,
            )) = effort.worked.zip(effort.base)
            else {
                continue;
            };
            let Some((commit, outcome)) = self.landed(&base, account.iteration)? else {
                continue;
            };
            let ticket = Ticket {
                task,
                number: account.iteration,
                job: account.job,
            };
            let (bench, order) = (self.bench(&ticket)?, || run.order());
            let plan = evidence::tick(&bench.plan, true, |task| items.contains(&task.id))?;
            let site = run.site(&bench.dir, ticket.number, Some(&ticket.task), &order);
            let checks = site.check(self.own_items(&ticket.task, &items, &plan));
            if run.halted().is_some() {
                break;
            }
            // From a task's own worktree the work lands as one commit, on top of other tasks'.
            let base = if bench.own.is_some() {
                format!("{commit}^")
            } else {
                base
            };
            account.judged(
                outcome,
                "it had landed when the run was cut off",
                &[],
                &checks,
            );
            (account.commit, account.plan) = (Some(commit), Some(plan.progress()));
            self.enter(&bench, Some(&base), account)?;
        }
        Ok(())
    }

    fn landed(&self, base: &str, iteration: u32) -> Result<Option<(String, Outcome)>> {
        let (trailer, range) = (self.trailer(iteration), format!("{base}..HEAD"));
        let log = [
            "log",
            "-1",
            "--no-show-signature",
            "--format=%H %B",
            "--fixed-strings",
            "--grep",
            &trailer,
            &range,
            "--",
        ];
        let found = Git(&self.run.dir).run(&log)?;
        let verified = found.contains(&format!("{trailer}{}", Outcome::Verified));
        let outcome = if verified {
            Outcome::Verified
        } else {
            Outcome::Claimed
        };
        Ok(found
            .split_once(' ')
            .map(|(commit, _)| (commit.into(), outcome)))
    }
}
