//! Why the checks pass or fail on a candidate, and whose tests they are.

use anyhow::Result;

use super::Trial;
use crate::evidence::{Inquiry, Site};
use crate::judge::Unit;
use crate::judge::proof::Assessment;
use crate::judge::tester::{TestsAdded, WrittenTests};
use crate::sys::git::{Git, Merged};
use crate::text;

impl Trial<'_> {
    pub(super) fn inquire<T>(&self, act: impl FnOnce(&Inquiry) -> Result<T>) -> Result<T> {
        let plan = self.workspace.plan();
        let site = Site {
            plan: plan.as_deref(),
            ..self.site()
        };
        let old = self.old_files();
        act(&Inquiry {
            site: &site,
            ledger: &self.ledger,
            checks: &self.evidence.checks,
            old: old.as_deref(),
            before: &[],
            seeks_proof: true,
            new: self.candidate.as_ref().map(|it| it.commit.as_str()),
            hidden: &self.workspace.ignored_files_of_agents()?,
            must_change: self.must_change(),
            tries_all: false,
            run_again: &|command| self.on_candidate(|| site.run_line(command)),
        })
    }

    fn must_change(&self) -> bool {
        let is_task = matches!(self.job.unit, Unit::Task(_));
        let is_unchecked = is_task && !self.has_own_check() && !self.claim.worked.extended_plan;
        is_unchecked || self.job.unit.is_experiment()
    }

    pub(super) fn written_tests(&self) -> Result<WrittenTests> {
        self.job.feed_step("looking at the tests");
        self.inquire(|inquiry| {
            let mut written = inquiry.written_tests()?;
            // A story's file, or the box of a to-do file, is no code.
            if self.evidence.story.is_some() || self.evidence.todo.is_some() {
                written.code.retain(|file| !text::is_markdown(file));
            }
            Ok(written)
        })
    }

    pub(super) fn assess(&self) -> Result<Assessment> {
        if !self.must_change() && self.evidence.checks.is_empty() {
            return Ok(Assessment::default());
        }
        self.job.feed_step("grading the work");
        let assessment = self.inquire(|inquiry| {
            let mut assessment = self.assess_work(inquiry)?;
            self.assess_awaited(inquiry, &mut assessment)?;
            Ok(assessment)
        })?;
        if let Some(notice) = assessment.notice()
            && !self.job.link.is_halted()
        {
            self.job.link.notice(notice);
        }
        Ok(assessment)
    }

    /// After a tester, the worker answers for the tester's tests, and both for the older ones.
    fn assess_work(&self, inquiry: &Inquiry) -> Result<Assessment> {
        let Some(tester) = &self.effort().tester else {
            return Ok(inquiry.observe()?.assess());
        };
        let Some(with_tests) = self.files_with(&tester.versions) else {
            let mut assessment = inquiry.observe()?.assess();
            let doubt = "the tester's tests conflict with later work, and were not replayed";
            assessment.doubts.push(doubt.into());
            return Ok(assessment);
        };
        let of_worker = Inquiry {
            old: Some(&with_tests),
            before: &tester.checks,
            ..*inquiry
        };
        let of_both = Inquiry {
            seeks_proof: false,
            ..*inquiry
        };
        let mut assessment = of_worker.observe()?.assess();
        let of_both = of_both.observe()?.assess();
        assessment.compared.clone_from(&of_both.compared);
        assessment.add_doubts(of_both);
        assessment.credit_tester(|command| tester.made_to_fail(command));
        Ok(assessment)
    }

    /// The files from before the work, as they are now, with a tester's tests.
    fn files_with(&self, tests: &TestsAdded) -> Option<String> {
        let old = self.old_files()?;
        if old == tests.before {
            return Some(tests.after.clone());
        }
        match Git(&self.workspace.dir).merge_commits(&old, &tests.after) {
            Ok(Merged::Tree(tree)) => Some(tree),
            Ok(Merged::Conflicts(_)) | Err(_) => None,
        }
    }

    /// A suite that cannot even be loaded hides what becomes of its other tests. So once it passes
    /// again, it is held against the last time that it did.
    fn assess_awaited(&self, inquiry: &Inquiry, assessment: &mut Assessment) -> Result<()> {
        let awaited = &self.ledger.awaited;
        for check in inquiry.checks.iter().filter(|check| check.passed()) {
            let Some(last_green) = awaited.get(&check.command) else {
                continue;
            };
            let since_then = Inquiry {
                checks: std::slice::from_ref(check),
                old: Some(&last_green.files),
                before: last_green.check.as_slice(),
                seeks_proof: false,
                ..*inquiry
            };
            assessment.add_doubts(since_then.observe()?.assess());
        }
        assessment.credit_tester(|command| awaited.contains_key(command));
        Ok(())
    }
}
