//! The second half of an iteration: judge the attempt and, if it holds, tick and commit it.
//!
//! A resumed run does all this again for an attempt that a crash left unjudged, so every step can be repeated.

use anyhow::Result;

use super::bench::Bench;
use super::{Backlog, REPAIR, Ticket};
use crate::evidence::{self, Site, protect};
use crate::judge::feedback::{self, Check, Feedback};
use crate::judge::goals::{Ids, Item};
use crate::judge::promise::Said;
use crate::judge::task::{self, Ruling};
use crate::judge::{self, Ending, Evidence};
use crate::plan::{Plan, Task};
use crate::runner::run::hold;
use crate::runner::{review, worktree};
use crate::store::journal::{Event, Iteration, Outcome, Worked};
use crate::sys::git::{self, Git};

/// An attempt on its way to a verdict.
struct Trial<'a> {
    site: Site<'a>,
    bench: &'a Bench,
    plan: &'a Plan,
    id: &'a str,
    job: u32,
    worked: Worked,
    /// The commit that the attempt's files build on.
    base: Option<String>,
    checks: Vec<Check>,
    reviewed: bool,
}

impl Trial<'_> {
    fn tick(&self, done: bool) -> Result<Plan> {
        evidence::tick(&self.bench.plan, done, |task| {
            self.worked.items.contains(&task.id)
        })
    }
}

impl Backlog<'_> {
    pub(super) fn land(
        &self,
        ticket: &Ticket,
        bench: &Bench,
        plan: &Plan,
        worked: Worked,
    ) -> Result<()> {
        let (run, id, order) = (self.run, ticket.task.as_str(), || self.run.order());
        let site = run.site(&bench.dir, worked.so_far.iteration, Some(id), &order);
        let base = hold(&self.ledger)
            .in_hand
            .get(id)
            .and_then(|effort| effort.base.clone());
        let (job, reviewed) = (ticket.job, !run.settings.run.review);
        let mut trial = Trial {
            site,
            bench,
            plan,
            id,
            job,
            worked,
            base,
            checks: Vec::new(),
            reviewed,
        };
        let claimed = trial.worked.ticked || trial.worked.said == Said::Done;
        let mut turn = None;
        let verified = loop {
            let ratchet = hold(&self.ledger).ratchet.clone();
            if let Some(work) = trial.worked.work.clone().filter(|_| claimed) {
                let tip = trial.base.insert(self.tip()?);
                if let Some(diff) = self.rebase(bench, id, &work, tip)? {
                    let conflict = [Feedback::Conflict(diff)];
                    return self.close(
                        trial,
                        Outcome::Conflict,
                        &feedback::reasons(&conflict),
                        &conflict,
                    );
                }
            }
            let ruling = self.try_out(&mut trial, &ratchet)?;
            match ruling {
                _ if run.halted().is_some() => return Ok(()),
                Ruling::Blocked(why) => return self.close(trial, Outcome::Declined, &why, &[]),
                Ruling::Refuse(feedback) => return self.refuse(trial, &feedback),
                Ruling::Accept { verified } if bench.own.is_none() => break verified,
                Ruling::Accept { verified } => {
                    // Results land one at a time. If another landed meanwhile, the two are checked together.
                    turn.get_or_insert_with(|| hold(&self.landing));
                    if Some(self.tip()?) == trial.base && ratchet == hold(&self.ledger).ratchet {
                        break verified;
                    }
                }
            }
        };
        self.accept(
            trial,
            if verified {
                Outcome::Verified
            } else {
                Outcome::Claimed
            },
        )
    }

    /// The items whose checks judge an attempt, beside the loop's.
    pub(super) fn own_items(&self, task: &str, items: &[String], plan: &Plan) -> Vec<&Item> {
        if task == REPAIR {
            return self.finished_items(plan);
        }
        self.goals
            .items
            .iter()
            .filter(|item| items.contains(&item.id))
            .collect()
    }

    fn try_out(&self, trial: &mut Trial, ratchet: &Ids) -> Result<Ruling> {
        let (
            settings,
            Worked {
                said,
                ticked,
                items,
                vetoes,
                so_far,
                ..
            },
        ) = (&self.run.settings, &mut trial.worked);
        let (repair, own) = (
            trial.id == REPAIR,
            self.own_items(trial.id, items, trial.plan),
        );
        trial.checks = if matches!(said, Said::Blocked(_)) {
            Vec::new()
        } else {
            trial.site.check(own)
        };
        let tampered = protect::tampered(&self.goals.protected, trial.site.dir);
        let evidence = Evidence {
            checks: trial.checks.clone(),
            tampered,
            vetoes: vetoes.clone(),
            ..Evidence::default()
        };
        let all: Ids = settings.verify.iter().cloned().collect();
        let ruling = task::rule(
            said,
            *ticked,
            &evidence,
            if repair { &all } else { ratchet },
        );
        let (Ruling::Accept { .. }, false, Some(base)) = (&ruling, trial.reviewed, &trial.base)
        else {
            return Ok(ruling);
        };
        trial.reviewed = true;
        let task = trial.plan.task(trial.id).map_or_else(
            || format!("Make these pass: {}", settings.verify.join(", ")),
            |task| trial.plan.source(task).into(),
        );
        let objection = review::review(
            self.run,
            &trial.site,
            trial.job,
            &task,
            base,
            &mut so_far.spend,
        )?;
        // A review that there was no money for is not the attempt's fault. A resumed run asks again.
        if let Some(limit) = self
            .run
            .spent()
            .filter(|_| objection == Some(Feedback::NoReview))
        {
            self.run.halt(Ending::limit(
                limit,
                Some(&format!("{} awaits its review", trial.id)),
            ));
        }
        Ok(objection.map_or(ruling, |objection| Ruling::Refuse(vec![objection])))
    }

    fn accept(&self, mut trial: Trial, outcome: Outcome) -> Result<()> {
        let (bench, git, commits) = (
            trial.bench,
            Git(&trial.bench.dir),
            !self.run.settings.run.no_commit,
        );
        worktree::refuse_other_branch(&self.run.about, &self.run.dir)?;
        let plan = trial.tick(true)?;
        if commits {
            // In a task's own worktree the change is staged already, without what the checks left behind.
            let scope = if bench.own.is_some() {
                git::literal(&bench.plan)
            } else {
                ":/".into()
            };
            git.run(&["add", "--all", "--", &scope])?;
            let title = trial
                .plan
                .task(trial.id)
                .map_or("Make the checks pass".into(), Task::name);
            if let Some(rejection) = worktree::commit(
                &trial.site,
                &format!("{title}\n\n{}{outcome}", self.trailer(trial.site.iteration)),
            ) {
                return if self.run.halted().is_some() {
                    trial.tick(false).map(drop)
                } else {
                    self.refuse(trial, &[rejection])
                };
            }
            let commit = git.resolve("HEAD")?;
            if bench.own.is_some() && !self.advance(&commit)? {
                return Ok(());
            }
            trial.worked.so_far.commit = Some(commit);
        }
        trial.worked.so_far.plan = Some(plan.progress());
        let passed = trial.checks.iter().filter(|check| check.passed()).count();
        let reason = if passed == 0 && !trial.checks.is_empty() {
            "no check has passed yet".into()
        } else {
            judge::checks_passed(passed)
        };
        self.close(trial, outcome, &reason, &[])
    }

    fn refuse(&self, trial: Trial, feedback: &[Feedback]) -> Result<()> {
        trial.tick(false)?;
        // The agent was told of it when the repair began.
        let missing = trial
            .checks
            .iter()
            .find(|check| trial.id == REPAIR && check.task.is_none() && check.unstartable())
            .map(|check| Ending::unstartable(&check.command));
        self.close(
            trial,
            Outcome::Refused,
            &feedback::reasons(feedback),
            feedback,
        )?;
        if let Some(ending) = missing {
            self.run.halt(ending);
        }
        Ok(())
    }

    fn close(
        &self,
        trial: Trial,
        outcome: Outcome,
        reason: &str,
        feedback: &[Feedback],
    ) -> Result<()> {
        let mut account = trial.worked.so_far;
        account.judged(outcome, reason, feedback, &trial.checks);
        self.enter(trial.bench, trial.base.as_deref(), account)
    }

    /// Journals a judged attempt with the files that it changed, and clears its bench if it was accepted.
    pub(super) fn enter(
        &self,
        bench: &Bench,
        base: Option<&str>,
        mut account: Iteration,
    ) -> Result<()> {
        let (git, accepted) = (Git(&bench.dir), account.verdict.accepted());
        let changed = match (base, &account.commit) {
            (Some(base), Some(commit)) => git.changed_between(base, commit),
            _ if self.run.settings.run.no_commit => Ok(Vec::new()),
            _ => git.changes().map(|changes| changes.paths),
        };
        account.set_changed(changed.unwrap_or_default());
        self.conclude(bench, account)?;
        if accepted { self.clear(bench) } else { Ok(()) }
    }

    pub(super) fn conclude(&self, bench: &Bench, mut account: Iteration) -> Result<()> {
        if !account.verdict.accepted() && !self.run.settings.run.no_commit {
            account.head = Some(Git(&bench.dir).resolve("HEAD")?);
        }
        self.log(&Event::Iteration(Box::new(account)))
    }

    /// The last line of a task's commit message, up to its verdict.
    pub(super) fn trailer(&self, iteration: u32) -> String {
        format!(
            "Ralph: loop {}, iteration {iteration}, ",
            self.run.stored.id
        )
    }
}
