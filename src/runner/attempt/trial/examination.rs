//! The evidence on a candidate: checks, a clean checkout, the hidden check and a review.

use anyhow::Result;

use super::Trial;
use crate::evidence::{self, Readiness, Site, protect};
use crate::judge::assignment::Excerpt;
use crate::judge::feedback::Feedback;
use crate::judge::need::{self, Judgement, Need};
use crate::judge::prompt::Review;
use crate::judge::proof::Assessment;
use crate::judge::score::Measurement;
use crate::judge::{Ruling, Unit, fix};
use crate::sys::git::Git;
use crate::workspace::{self, WorkspaceKind};

impl Trial<'_> {
    /// Gathers what the judge asks for, until it rules. None if the run was halted first.
    pub(super) fn examine(&mut self) -> Result<Option<Ruling>> {
        // These were of another candidate, if there was one.
        self.evidence.gathered.checks = false;
        self.evidence.gathered.clean_checks = false;
        self.evidence.holdout = None;
        self.evidence.measurement = None;
        self.evidence.checks_without_work = None;
        self.evidence.written_tests = None;
        while !self.job.link.is_halted() {
            match self.ask()? {
                Judgement::Evidence(need) => self.gather(need)?,
                Judgement::Ruling(ruling) => return Ok(Some(*ruling)),
            }
        }
        Ok(None)
    }

    fn gather(&mut self, need: Need) -> Result<()> {
        match need {
            Need::Checks => self.run_checks()?,
            Need::ChecksWithoutWork(commands) => {
                self.job.feed_step("running the checks without the work");
                let checks = self.inquire(|inquiry| Ok(inquiry.without_work(&commands)))?;
                self.evidence.checks_without_work = Some(checks);
            }
            Need::ChecksAfter(wait) => {
                self.job.feed_step("waiting to run the checks again");
                self.job.link.sleep(wait);
                self.evidence.gathered.retries += 1;
                self.run_checks()?;
            }
            Need::WrittenTests => self.evidence.written_tests = Some(self.written_tests()?),
            Need::Assessment => self.evidence.assessment = Some(self.assess()?),
            Need::CleanChecks => self.check_clean_checkout()?,
            Need::Holdout(command) => {
                let site = self.site();
                self.evidence.holdout = Some(self.on_candidate(|| site.run_holdout(&command))?);
            }
            Need::Measurement => self.evidence.measurement = Some(self.measure()?),
            Need::Review => self.review()?,
        }
        Ok(())
    }

    fn run_checks(&mut self) -> Result<()> {
        let site = self.site();
        let tampered = || protect::tampered(&self.job.goals.protected, site.dir);
        self.evidence.gathered.checks = true;
        self.evidence.tampered = tampered();
        if !self.has_checks() {
            return Ok(());
        }
        // What the checks leave behind is no reason for a clean checkout.
        if let Some(candidate) = self.candidate.as_ref().filter(|_| self.may_be_last()) {
            self.is_clean = !self.workspace.needs_clean_checkout(&candidate.commit)?;
        }
        self.job.feed_step("running the checks");
        if !self.update_dependencies()? {
            return Ok(());
        }
        // A check runs the agent's code, which may change a protected file. That must be seen
        // before the workspace undoes it.
        let run_checks = || (site.check(&self.items), tampered());
        let (checks, by_checks) = self.on_candidate(run_checks)?;
        self.evidence.checks = checks;
        if self.evidence.tampered.is_empty() {
            self.evidence.tampered = by_checks;
        }
        Ok(())
    }

    fn may_be_last(&self) -> bool {
        need::is_last(&self.job.run.settings, &self.job.unit)
    }

    /// Installs what the candidate's lock files ask for. False if that fails because of the work.
    fn update_dependencies(&mut self) -> Result<bool> {
        let site = self.site();
        if site.is_ready()? {
            return Ok(true);
        }
        let Readiness::Failed(check) = self.on_candidate(|| site.make_ready())?? else {
            return Ok(true);
        };
        let is_the_works = match (site.checkout, self.old_files(), &self.candidate) {
            (Some(checkout), Some(old), Some(new)) => {
                checkout.requirements_differ(&old, &new.commit)?
            }
            _ => false,
        };
        if !is_the_works && !self.job.link.is_halted() {
            return Err(workspace::setup_failure(&site, &check));
        }
        self.evidence.checks.clear();
        self.evidence
            .observations
            .push(Feedback::Uninstallable(check));
        Ok(false)
    }

    /// Runs a command on the candidate's files, and undoes what it changes.
    pub(super) fn on_candidate<T>(&self, run: impl Fn() -> T) -> Result<T> {
        self.workspace.examine(self.candidate.as_ref(), run)
    }

    fn measure(&self) -> Result<Measurement> {
        self.job.feed_step("measuring the score");
        let Some((best, candidate)) = self.old_files().zip(self.candidate.as_ref()) else {
            return Ok(Measurement::None("there is no commit to measure".into()));
        };
        self.job.measure(&best, &candidate.commit)
    }

    /// The files from before the work on the unit.
    pub(super) fn old_files(&self) -> Option<String> {
        if self.job.unit == Unit::Whole {
            return self.ledger.first_files.clone();
        }
        // A job's work is put on the tip, wherever it began.
        if self.workspace.kind == WorkspaceKind::Job {
            if let Some(landed) = &self.effort().landed {
                return Some(format!("{landed}^"));
            }
            if let Some(candidate) = &self.candidate {
                return Some(candidate.parent.clone());
            }
        }
        self.base.clone()
    }

    /// The files as they are, gathered in the same way as those that the review compares them with.
    fn new_files(&self) -> Result<String> {
        if let Some(candidate) = &self.candidate {
            return Ok(candidate.commit.clone());
        }
        let began_with_picture = self.job.unit != Unit::Whole && self.workspace.head()?.is_none();
        if !began_with_picture {
            return Git(&self.workspace.dir).tree_of_files();
        }
        let own = self.items.iter().flat_map(|item| &item.verify);
        let checks: Vec<_> = own.chain(&self.job.run.settings.verify).cloned().collect();
        evidence::picture(&self.site(), &checks)
    }

    fn check_clean_checkout(&mut self) -> Result<()> {
        self.evidence.gathered.clean_checks = true;
        let Some(candidate) = self.candidate.as_ref().filter(|_| !self.is_clean) else {
            return Ok(());
        };
        let workspaces = &self.job.run.workspaces;
        let run_checks = |site: &Site| site.check(&self.items);
        self.job.feed_step("running the checks on a clean checkout");
        let clean = workspaces.on_clean_checkout(&self.site(), &candidate.commit, run_checks)?;
        let mut pairs = self.evidence.checks.iter().zip(&clean);
        if pairs.any(|(here, there)| here.passed() && !there.passed()) {
            self.evidence.observations.push(Feedback::OnlyInWorkspace);
        }
        self.evidence.checks = clean;
        Ok(())
    }

    fn review(&mut self) -> Result<()> {
        let run = self.job.run;
        let settings = &run.settings;
        let git = Git(&self.workspace.dir);
        let base = match self.job.unit {
            Unit::Whole => self.job.goals.tree.clone().or_else(|| self.old_files()),
            _ => self.old_files(),
        };
        let files = self.new_files()?;
        let task = match &self.job.unit {
            Unit::Whole | Unit::Experiment(_) => {
                evidence::prompt(settings, &run.workspaces.main.dir)?
            }
            unit => match fix::source_of(unit, self.plan.as_ref(), &self.ledger) {
                Some(source) => source.into(),
                None => format!("Make these pass: {}", settings.verify.join(", ")),
            },
        };
        let rules = self.plan.as_ref().map_or("", |plan| &plan.instructions);
        let source = settings.plan.as_ref().or(settings.prompt_file.as_ref());
        // A typed prompt is in no file that the reviewer could be pointed to.
        let task = match source {
            Some(_) => Excerpt::of_task(&task),
            None => Excerpt::whole(&task),
        };
        let assessment = self.evidence.assessment.as_ref();
        let review = Review {
            task,
            source: source.map(|file| file.display().to_string()),
            diff: &git.diff(base.as_deref().unwrap_or("HEAD"), &files)?,
            rules: Excerpt::of_instructions(rules),
            checks: &self.evidence.checks,
            doubts: &assessment.map(Assessment::all_doubts).unwrap_or_default(),
            tests_reason: self.evidence.tests_reason.as_deref(),
            earlier_findings: &self.ledger.effort(&self.job.unit).findings,
        };
        let site = self.site();
        let spend = &mut self.claim.worked.so_far.spend;
        let findings = self.job.review(&site, &review, spend)?;
        self.evidence
            .observations
            .extend(findings.map(Feedback::Findings));
        self.evidence.gathered.review = true;
        Ok(())
    }
}
