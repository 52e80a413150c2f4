//! The evidence on a candidate: checks, proof, a clean checkout, the hidden check and a review.

use anyhow::Result;

use super::Trial;
use crate::evidence::{self, Inquiry, Readiness, Site, protect};
use crate::judge::assignment::Excerpt;
use crate::judge::feedback::Feedback;
use crate::judge::prompt::Review;
use crate::judge::proof::Assessment;
use crate::judge::score::Measurement;
use crate::judge::{Ruling, Unit};
use crate::sys::git::Git;
use crate::workspace::{self, Kind};

impl Trial<'_> {
    /// Gathers all evidence on the candidate: the cheap kinds first, and the rest only if needed.
    pub(super) fn examine(&mut self) -> Result<Option<Ruling>> {
        let site = self.site();
        let needs_clean_checkout = self.needs_clean_checkout()?;
        let tampered = || protect::tampered(&self.job.goals.protected, site.dir);
        self.evidence.tampered = tampered();
        // A score is that of one commit, and a hook may have made another.
        self.evidence.measurement = None;
        if self.has_checks() {
            self.job.feed_step("running the checks");
            if !self.update_dependencies()? {
                return self.ruling_unless_halted();
            }
            // A check runs the agent's code, which may change a protected file. That must be seen
            // before the workspace undoes it.
            let run_checks = || (site.check(self.items.iter().copied()), tampered());
            let (checks, by_checks) = self.on_candidate(run_checks)?;
            self.evidence.checks = checks;
            if self.evidence.tampered.is_empty() {
                self.evidence.tampered = by_checks;
            }
        }
        if self.evidence.assessment.is_none() && self.is_accepted()? {
            self.evidence.assessment = Some(self.assess()?);
        }
        if needs_clean_checkout && self.is_accepted()? {
            self.check_clean_checkout()?;
        }
        if let Some(holdout) = self.holdout()
            && self.is_accepted()?
        {
            self.evidence.holdout = Some(self.on_candidate(|| site.run_holdout(&holdout))?);
        }
        if self.job.unit.is_experiment() && self.is_accepted()? {
            self.evidence.measurement = Some(self.measure()?);
        }
        if !self.reviewed && self.is_accepted()? {
            self.review()?;
        }
        self.ruling_unless_halted()
    }

    fn ruling_unless_halted(&mut self) -> Result<Option<Ruling>> {
        if self.job.link.is_halted() {
            return Ok(None);
        }
        self.rule().map(Some)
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
    fn on_candidate<T>(&self, run: impl FnOnce() -> T) -> Result<T> {
        self.workspace.examine(self.candidate.as_ref(), run)
    }

    fn measure(&self) -> Result<Measurement> {
        self.job.feed_step("measuring the score");
        let Some((best, candidate)) = self.old_files().zip(self.candidate.as_ref()) else {
            return Ok(Measurement::None("there is no commit to measure".into()));
        };
        let measurement = self.job.measure(&best, &candidate.commit)?;
        // No agent can move the run's own branch, so what is on it has won its duel already.
        let has_won = self.effort().landed.is_some() && self.workspace.kind == Kind::Job;
        Ok(match measurement {
            Measurement::NoGain { score, best } if has_won => Measurement::Gain { score, best },
            measurement => measurement,
        })
    }

    /// The files from before the work on the unit.
    fn old_files(&self) -> Option<String> {
        if self.job.unit == Unit::Whole {
            return self.ledger.first_files.clone();
        }
        // A job's work is put on the tip, wherever it began.
        if self.workspace.kind == Kind::Job {
            if let Some(landed) = &self.effort().landed {
                return Some(format!("{landed}^"));
            }
            if let Some(candidate) = &self.candidate {
                return Some(candidate.parent.clone());
            }
        }
        self.effort().base.clone()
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

    fn assess(&self) -> Result<Assessment> {
        let is_task = matches!(self.job.unit, Unit::Task(_));
        let is_unchecked = is_task && !self.has_own_check() && !self.claim.worked.extended_plan;
        let must_change = is_unchecked || self.job.unit.is_experiment();
        if !must_change && self.evidence.checks.is_empty() {
            return Ok(Assessment::default());
        }
        let plan = self.workspace.plan();
        let site = Site {
            plan: plan.as_deref(),
            ..self.site()
        };
        let old = self.old_files();
        let inquiry = Inquiry {
            site: &site,
            ledger: &self.ledger,
            checks: &self.evidence.checks,
            old: old.as_deref(),
            new: self.candidate.as_ref().map(|it| it.commit.as_str()),
            hidden: &self.workspace.ignored_files_of_agents()?,
            must_change,
            run_again: &|command| self.on_candidate(|| site.run_line(command)),
        };
        self.job.feed_step("grading the work");
        let assessment = inquiry.assess()?;
        if let Some(notice) = assessment.notice()
            && !self.job.link.is_halted()
        {
            self.job.link.notice(notice);
        }
        Ok(assessment)
    }

    /// The hidden check, if this claim would end the run. A whole backlog has it in its last check.
    fn holdout(&self) -> Option<String> {
        let settings = &self.job.run.settings.run;
        let ends_the_run = self.job.unit == Unit::Whole || settings.task.is_some();
        if !ends_the_run {
            return None;
        }
        settings.holdout.clone()
    }

    /// Other tasks are covered by the last check of the whole plan.
    fn needs_clean_checkout(&self) -> Result<bool> {
        let only_task = self.job.run.settings.run.task.is_some();
        let ends_the_run = only_task || matches!(self.job.unit, Unit::Whole | Unit::Repair);
        match &self.candidate {
            Some(candidate) if ends_the_run && self.has_checks() && self.evidence.claims() => {
                self.workspace.needs_clean_checkout(&candidate.commit)
            }
            _ => Ok(false),
        }
    }

    fn check_clean_checkout(&mut self) -> Result<()> {
        let Some(candidate) = &self.candidate else {
            return Ok(());
        };
        let workspaces = &self.job.run.workspaces;
        let run_checks = |site: &Site| site.check(self.items.iter().copied());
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
        let task = match (&self.job.unit, self.plan.as_ref().zip(self.task())) {
            (Unit::Whole | Unit::Experiment(_), _) => {
                evidence::prompt(settings, &run.workspaces.main.dir)?
            }
            (_, Some((plan, task))) => plan.source(task).into(),
            _ => format!("Make these pass: {}", settings.verify.join(", ")),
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
        self.evidence.observations.extend(findings);
        self.reviewed = true;
        Ok(())
    }
}
