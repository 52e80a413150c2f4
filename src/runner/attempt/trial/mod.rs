//! The second half of an attempt: gather evidence, ask the judge, and land what it accepts.

mod assessment;
mod examination;
mod landing;

use std::sync::{Arc, MutexGuard};

use anyhow::{Result, bail};

use super::Claim;
use crate::evidence::{self, Site};
use crate::judge::feedback::Feedback;
use crate::judge::goals::Item;
use crate::judge::ledger::Effort;
use crate::judge::step::TaskStep;
use crate::judge::{self, Charge, Ending, Evidence, Ledger, Past, Ruling, closing, need};
use crate::plan::{Plan, Task};
use crate::runner::job::Job;
use crate::runner::link::JobRequest;
use crate::settings::Settings;
use crate::sys::file;
use crate::sys::sync::hold;
use crate::text;
use crate::workspace::{Candidate, Staged, Workspace, WorkspaceKind};

/// How often a candidate is made and checked before the branch is taken never to stand still. Once
/// is enough for other jobs, which then wait. The third is for a person who commits meanwhile.
const MOST_PASSES: u32 = 3;

pub struct Trial<'a> {
    job: &'a Job<'a>,
    workspace: &'a Workspace,
    claim: Claim,
    /// As it stood before the candidate was made, so its checks ran on nothing that that lacks.
    ledger: Arc<Ledger>,
    /// The items whose checks judge the attempt, beside the loop's.
    items: Vec<Item>,
    /// The run's plan, as the candidate has it but for the tick.
    plan: Option<Plan>,
    evidence: Evidence,
    /// The commit whose files are being judged.
    candidate: Option<Candidate>,
    /// Whether the checks see nothing in the workspace that a clean checkout would lack.
    is_clean: bool,
    /// The files from before the work, with what a person has committed since.
    base: Option<String>,
    /// The right to land, which is kept until the journal has the ruling.
    turn: Option<MutexGuard<'a, ()>>,
}

impl<'a> Trial<'a> {
    pub fn new(
        job: &'a Job<'a>,
        workspace: &'a Workspace,
        mut claim: Claim,
        turn: Option<MutexGuard<'a, ()>>,
    ) -> Result<Self> {
        let ledger = job.link.ledger()?;
        let of_earlier_step = ledger.effort(&job.unit).tests_reason.clone();
        let so_far = &mut claim.worked.so_far;
        so_far.tests_reason = so_far.tests_reason.take().or(of_earlier_step);
        let plan = job.run.read_plan()?;
        let items = if job.unit.is_repair() {
            ledger.finished_items(&job.goals, plan.as_ref())
        } else {
            let items = job.goals.items.iter();
            let claimed = items.filter(|item| claim.worked.items.contains(&item.id));
            claimed
                .cloned()
                .chain(ledger.fixes.items_for(&job.unit))
                .collect()
        };
        let task = plan
            .as_ref()
            .and_then(|plan| Some((plan, plan.task(job.unit.id()?)?)));
        let evidence = Evidence {
            unit: job.unit.clone(),
            step: claim.worked.so_far.step,
            closing: closing::words(&claim.worked.so_far.message, closing::LONGEST),
            story: claim.worked.story,
            tests_may_fail: task.is_some_and(|(plan, task)| plan.wants_failing_tests(task)),
            said: claim.worked.said.clone(),
            ticked: claim.worked.ticked,
            tests_reason: claim.worked.so_far.tests_reason.clone(),
            failure: claim.failure.clone(),
            ignored_source: claim.ignored_source.clone(),
            observations: claim.worked.feedback.clone(),
            progressed: claim.activity.as_ref().is_some_and(|it| it.progressed),
            ..Evidence::default()
        };
        let base = ledger.effort(&job.unit).base.clone();
        Ok(Self {
            job,
            workspace,
            candidate: claim.work.clone(),
            claim,
            ledger,
            items,
            plan,
            evidence,
            is_clean: true,
            base,
            turn,
        })
    }

    /// Gives the run's ending, if the ruling has one.
    pub fn hold(mut self) -> Result<Option<Ending>> {
        let decided = self.decide();
        let accepted = matches!(&decided, Ok(Some(ruling)) if ruling.outcome.accepted());
        self.settle_tick(accepted)?;
        // Without a ruling, or with one against the machine, a resume judges the claim again.
        let Some(ruling) = decided? else {
            return Ok(None);
        };
        if ruling.charge != Charge::Machine {
            self.put_on_record(&ruling)?;
        }
        self.turn = None;
        if accepted {
            self.job.run.workspaces.release(&self.job.unit)?;
        }
        // The whole job is done, but the run is not.
        if accepted && self.ledger.fixes.any_unmended() {
            return Ok(None);
        }
        Ok(ruling.ending)
    }

    /// None if the run was halted first.
    fn decide(&mut self) -> Result<Option<Ruling>> {
        if let Some(commit) = self.effort().landed.clone() {
            return self.check_what_landed(commit);
        }
        self.look_at_files()?;
        let finishes = self.evidence.claims() && self.evidence.following_step().is_none();
        let may_land = finishes && self.evidence.is_worth_checking();
        match self.claim.work.clone() {
            Some(work) if may_land => self.try_to_land(&work),
            _ => self.examine(),
        }
    }

    /// Gathers what tells a finished unit from a step or a part of it.
    fn look_at_files(&mut self) -> Result<()> {
        let settings = &self.job.run.settings;
        if settings.todo.is_some() {
            let approved = self.job.link.books()?.record.status.approved.clone();
            self.evidence.todo = evidence::todo::standing(settings, &self.workspace.dir, &approved);
        }
        if self.evidence.step == TaskStep::Story {
            let mut changed = match (
                self.base.as_ref().zip(self.candidate.as_ref()),
                &self.claim.activity,
            ) {
                (Some((base, work)), _) => self.workspace.changed_paths(base, &work.commit),
                (None, Some(activity)) => activity.changed.clone(),
                (None, None) => Vec::new(),
            };
            let plan = self.workspace.plan().unwrap_or_default();
            changed.retain(|file| !plan.ends_with(file));
            self.evidence.changed = changed;
        }
        Ok(())
    }

    /// Examines the work on the tip, and again whenever the tip has moved meanwhile.
    fn try_to_land(&mut self, work: &Candidate) -> Result<Option<Ruling>> {
        for _ in 0..MOST_PASSES {
            // Checks and reviews run beside other jobs'. With neither, nothing is gained by that.
            let is_reviewed = self.evidence.gathered.review || !self.job.run.settings.run.review;
            if !self.has_checks() && is_reviewed {
                self.take_turn();
            }
            let had_turn = self.turn.is_some();
            if !self.stage(work)? {
                return self.rule().map(Some);
            }
            match self.examine()? {
                Some(ruling) if ruling.outcome.accepted() => {}
                other => return Ok(other),
            }
            self.take_turn();
            if self.is_current(had_turn)? {
                return self.commit();
            }
        }
        bail!("commits keep arriving on the run's branch while its checks run");
    }

    fn take_turn(&mut self) {
        if self.turn.is_none() {
            self.turn = Some(hold(&self.job.run.landing));
        }
    }

    fn site(&self) -> Site<'a> {
        self.job.site(self.workspace)
    }

    fn effort(&self) -> &Effort {
        self.ledger.effort(&self.job.unit)
    }

    fn has_own_check(&self) -> bool {
        let of_fixes = self.ledger.fixes.finished_items();
        let mut own = self.items.iter().filter(|item| !of_fixes.contains(item));
        own.any(|item| !item.verify.is_empty())
    }

    fn has_checks(&self) -> bool {
        let of_items = self.items.iter().any(|item| !item.verify.is_empty());
        of_items || !self.job.run.settings.verify.is_empty()
    }

    fn ask(&mut self) -> Result<need::Judgement> {
        self.consult(need::ask)
    }

    fn rule(&mut self) -> Result<Ruling> {
        self.consult(judge::rule)
    }

    /// Puts a question to the judge, with the run as it stands at this moment.
    fn consult<T>(&mut self, question: fn(&Settings, Past, &Evidence) -> T) -> Result<T> {
        let books = self.job.link.books()?;
        self.evidence.used = books.used;
        self.evidence.used.iterations += 1;
        let past = Past {
            ledger: &books.ledger,
            memory: &books.record.memory,
        };
        Ok(question(&books.settings, past, &self.evidence))
    }

    /// Makes the candidate, with the plan ticked. False if the work conflicts with the tip.
    fn stage(&mut self, work: &Candidate) -> Result<bool> {
        let run = self.job.run;
        self.plan = run.read_plan()?;
        if let Some((plan, path)) = self.plan.as_ref().zip(self.workspace.plan()) {
            let ticked = plan.ticked(true, |task| self.is_claimed(task));
            file::replace(&path, ticked.as_bytes())?;
        }
        match run.workspaces.stage(self.workspace, &self.job.unit, work)? {
            Staged::Ready(candidate) => {
                self.base = self
                    .workspace
                    .base_of(self.effort(), &candidate.parent)?
                    .into();
                self.candidate = Some(candidate);
            }
            Staged::Conflict(diff) => {
                self.evidence.checks.clear();
                self.evidence.observations.push(Feedback::Conflict(diff));
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_claimed(&self, task: &Task) -> bool {
        self.claim.worked.items.contains(&task.id)
    }

    /// Whether nothing has landed since the candidate was made.
    fn is_current(&self, had_turn: bool) -> Result<bool> {
        let run = self.job.run;
        let tip = run.workspaces.tip()?;
        let on_tip = self.candidate.as_ref().is_some_and(|it| it.parent == tip);
        if had_turn || self.workspace.kind != WorkspaceKind::Job {
            return Ok(on_tip);
        }
        // The job that landed last ticks the plan just after it has moved the branch.
        Ok(on_tip && run.read_plan()? == self.plan)
    }

    fn task(&self) -> Option<&Task> {
        self.plan.as_ref()?.task(self.job.unit.id()?)
    }

    /// The commit reached the branch just before a kill. That proves nothing, so the checks run
    /// again.
    fn check_what_landed(&mut self, commit: String) -> Result<Option<Ruling>> {
        let run = self.job.run;
        self.take_turn();
        self.evidence.gathered.review = true;
        self.evidence.has_landed = self.workspace.kind == WorkspaceKind::Job;
        self.evidence.ignored_source.clear();
        self.candidate = Some(run.workspaces.catch_up(self.workspace, &self.job.unit)?);
        let Some(mut ruling) = self.examine()? else {
            return Ok(None);
        };
        let parent = format!("{commit}^");
        let landed = Candidate { commit, parent };
        if ruling.outcome.accepted() {
            ruling.reason += "; it had landed when the run was cut off";
            self.candidate = Some(landed);
        } else {
            self.workspace.withdraw(&landed)?;
        }
        Ok(Some(ruling))
    }

    /// Leaves the run's plan ticked if the attempt was accepted, and unticked if not.
    fn settle_tick(&mut self, accepted: bool) -> Result<()> {
        let run = self.job.run;
        let Some((path, copy)) = run.plan_path().zip(self.workspace.plan()) else {
            return Ok(());
        };
        let _editing = hold(&run.plan_editing);
        if accepted && self.workspace.kind == WorkspaceKind::Job && self.effort().landed.is_none() {
            // A commit hook may have formatted the plan.
            if run.read_plan()? == self.plan {
                file::replace(&path, &std::fs::read(copy)?)?;
            }
        }
        let plan = evidence::tick(&path, run.settings.reading, accepted, |task| {
            self.is_claimed(task)
        })?;
        if accepted {
            self.claim.worked.so_far.plan = Some(plan.progress());
        }
        Ok(())
    }

    fn put_on_record(&mut self, ruling: &Ruling) -> Result<()> {
        let accepted = ruling.outcome.accepted();
        let mut account = self.claim.worked.so_far.clone();
        account.enter(ruling, &self.evidence);
        if let Some(candidate) = &self.candidate {
            let base = match &self.base {
                Some(base) if self.workspace.kind != WorkspaceKind::Job => base,
                _ => &candidate.parent,
            };
            account.set_changed(self.workspace.changed_paths(base, &candidate.commit));
            if accepted {
                account.commit = Some(candidate.commit.clone());
                account.before = self.old_files().or(Some(base.clone()));
                account.after = None;
            }
        }
        if accepted {
            account.head = None;
        } else if account.head.is_none() {
            account.head = self.workspace.head()?;
        }
        if accepted {
            self.tell_what_was_left_out();
        }
        if let Some(why) = &account.nothing_to_test {
            let unit = self.job.unit.id().unwrap_or("the job");
            self.job
                .link
                .notice(format!("The tester wrote no tests for {unit}. {why}"));
        }
        let site = self.site();
        let mut carried = None;
        if let Some(mut activity) = self.claim.activity.take() {
            if !self.evidence.checks.is_empty() {
                let plan = self.workspace.plan();
                let plan = plan.as_deref();
                activity.discount_checks(&Site { plan, ..site });
            }
            account.set_changed(activity.changed);
            account.commit = account.commit.or(activity.commit);
            carried = Some((ruling.memory.clone(), activity.trail));
        }
        let run = self.job.run;
        run.home
            .learn(&run.about.project, &self.ledger.lessons, &account);
        let conclusion = JobRequest::Conclude(Box::new(account), carried);
        self.job.link.ask(conclusion).map(drop)
    }

    /// Names the files that accepted work lacks, and the checks that it was spared.
    fn tell_what_was_left_out(&self) {
        let link = &self.job.link;
        if !self.claim.ignored_source.is_empty() {
            let files = text::some_of(&self.claim.ignored_source, 20);
            link.notice(format!(
                "These look like source, but git ignores them, so they are in no commit: {files}"
            ));
        }
        if let Some((plan, id)) = self.plan.as_ref().zip(self.job.unit.id()) {
            for notice in self.job.goals.checks_not_run(plan.family(id)) {
                link.notice(notice);
            }
        }
    }
}
