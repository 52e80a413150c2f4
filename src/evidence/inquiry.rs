//! Looks behind a claim that the checks alone would accept.
//!
//! No check runs again unless tests have changed, or a red check has lost one. Then each runs at
//! most twice, in a scratch copy: with the old tests, and either unchanged or with the old code.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Site;
use super::album::Album;
use super::replay::Replay;
use super::test_changes::TestChanges;
use crate::judge::feedback::Check;
use crate::judge::proof::{Assessment, Comparison};
use crate::judge::test_files::{Conventions, FileRole};
use crate::judge::{Ledger, tally};
use crate::sys::git::Change;
use crate::text;

pub struct Inquiry<'a> {
    pub site: &'a Site<'a>,
    /// It has the baseline.
    pub ledger: &'a Ledger,
    pub checks: &'a [Check],
    /// A commit or picture of the files before the work, if there is one.
    pub old: Option<&'a str>,
    /// The commit of the work. Without one, a picture is taken.
    pub new: Option<&'a str>,
    /// New files of the agent's that git ignores.
    pub hidden: &'a [PathBuf],
    /// Whether work that changed nothing is in doubt.
    pub must_change: bool,
    /// Runs a check once more in the workspace.
    pub run_again: &'a dyn Fn(&str) -> Result<Check>,
}

/// A picture of the files for a later [`Inquiry`], or why there is none.
pub fn picture(site: &Site, checks: &[String]) -> Result<String> {
    let album = Album::open(site.stored, site.dir)?;
    album.take(&conventions(site, &album, checks)?)
}

fn conventions(site: &Site, album: &Album, checks: &[String]) -> Result<Conventions> {
    let inside = site.dir.strip_prefix(&album.top).unwrap_or(Path::new(""));
    Conventions::new(&site.settings.proof.test_files, checks, inside)
}

impl Inquiry<'_> {
    pub fn assess(&self) -> Result<Assessment> {
        let mut comparisons = self.compare();
        let mut assessment = Assessment::default();
        let mut same_settings = true;
        match self.look_at_changes(&mut comparisons, &mut assessment) {
            Ok(changes) => same_settings = !changes.settings_changed,
            Err(error) if !comparisons.is_empty() => {
                assessment.unconfirmed = Some(text::line(&format!("{error:#}"), 300));
            }
            Err(_) => {}
        }
        for comparison in &mut comparisons {
            let replayed = comparison.replay.is_some();
            if comparison.has_lost_a_test() && !replayed && !self.site.settings.proof.off {
                comparison.again = Some((self.run_again)(&comparison.now.command)?);
            }
            assessment.doubts.extend(comparison.doubts(same_settings));
            if comparison.improved() {
                assessment.improved.push(comparison.now.command.clone());
            }
        }
        Ok(assessment)
    }

    /// One comparison for each command.
    fn compare(&self) -> Vec<Comparison> {
        let mut comparisons: Vec<Comparison> = Vec::new();
        for check in self.checks {
            let is_new = comparisons.iter().all(|it| it.now.command != check.command);
            if is_new {
                comparisons.push(Comparison {
                    before: self.ledger.baseline_of(check).map(|it| self.with_names(it)),
                    now: check.clone(),
                    ..Comparison::default()
                });
            }
        }
        comparisons
    }

    /// The journal has only the counts of tests. Their names are in the saved output.
    fn with_names(&self, check: &Check) -> Check {
        let read_log = || {
            let path = self.site.stored.path.join(check.log.as_ref()?);
            tally::read(&std::fs::read_to_string(path).ok()?)
        };
        Check {
            tests: read_log().or_else(|| check.tests.clone()),
            ..check.clone()
        }
    }

    /// Compares the files before and after the work, and replays the old tests if they changed.
    fn look_at_changes(
        &self,
        comparisons: &mut [Comparison],
        assessment: &mut Assessment,
    ) -> Result<TestChanges> {
        let site = self.site;
        let Some(old) = self.old else {
            if site.settings.proof.off {
                return Ok(TestChanges::default());
            }
            anyhow::bail!("ralph has no picture of the files from before the work");
        };
        let album = Album::open(site.stored, site.dir)?;
        let commands: Vec<_> = comparisons
            .iter()
            .map(|it| it.now.command.clone())
            .collect();
        let conventions = conventions(site, &album, &commands)?;
        let new = match self.new {
            Some(commit) => commit.into(),
            None => album.take(&conventions)?,
        };
        let mut changes = album.git().changes_between(old, &new)?;
        let plan = site.plan.and_then(|plan| dunce::canonicalize(plan).ok());
        changes.retain(|Change { path, .. }| Some(album.top.join(path)) != plan);
        assessment.idle = self.must_change && changes.is_empty();
        if comparisons.is_empty() {
            return Ok(TestChanges::default());
        }

        let changes = TestChanges::sort(&album, &conventions, &changes, self.hidden)?;
        for (path, assertion) in changes.lost_assertions.iter().take(5) {
            let assertion = text::line(assertion, 120);
            let doubt = format!(
                "an assertion in {} was changed or removed: {assertion}",
                path.display()
            );
            assessment.doubts.push(doubt);
        }
        let tests_changed = !changes.old_tests.is_empty();
        if tests_changed && site.settings.proof.off {
            assessment.unconfirmed = Some("--no-proof was given".into());
        } else if tests_changed {
            let had_tests = has_test_files(&album, &conventions, old)?;
            let mut due: Vec<_> = comparisons.iter_mut().collect();
            due.retain(|it| it.is_worth_replaying(had_tests));
            if !due.is_empty() {
                let made = Replay::make(site, &album, &new).context("cannot make a checkout");
                if let Err(error) = made.and_then(|it| replay(it, &changes, due, assessment)) {
                    assessment.unconfirmed = Some(text::line(&format!("{error:#}"), 300));
                }
            }
            if let Some(why) = assessment
                .unconfirmed
                .as_ref()
                .filter(|_| changes.alters_old_tests())
            {
                let doubt = format!("tests were changed, and could not be run as they were: {why}");
                assessment.doubts.push(doubt);
            }
        }
        let suspect = comparisons
            .iter()
            .any(|it| it.has_lost_a_test() || !it.doubts(!changes.settings_changed).is_empty());
        if suspect || !assessment.doubts.is_empty() {
            assessment.diff = changes.diff(&album, old, &new);
        }
        Ok(changes)
    }
}

fn has_test_files(album: &Album, conventions: &Conventions, tree: &str) -> Result<bool> {
    let list = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", tree];
    let files = album.git().paths(&list)?;
    Ok(files
        .iter()
        .any(|path| conventions.role(path) == FileRole::Test))
}

/// Runs the old tests over the new code. If they hold, the new tests may be run over the old code
/// to see whether they bite. If not, a run with nothing put back shows whether the copy works.
fn replay(
    mut scratch: Replay,
    changes: &TestChanges,
    mut due: Vec<&mut Comparison>,
    assessment: &mut Assessment,
) -> Result<()> {
    let same_settings = !changes.settings_changed;
    scratch.show(&changes.old_tests)?;
    for comparison in &mut due {
        comparison.replay = Some(scratch.run(&comparison.now.command));
    }
    if due.iter().all(|it| it.old_tests_hold(same_settings)) {
        if changes.old_code.is_empty() || due.iter().any(|it| it.improved()) {
            return Ok(());
        }
        scratch.show(&changes.old_code)?;
        let mut green = due.iter().filter(|it| it.now.passed());
        // A check that timed out has not failed for any reason that is known.
        let fails = |check: Check| check.exit.is_some() && !check.passed() && !check.unstartable();
        let biting = green.find(|it| fails(scratch.run(&it.now.command)));
        assessment.biting = biting.map(|it| it.now.command.clone());
        return Ok(());
    }
    scratch.show(&[])?;
    due.retain(|it| !it.old_tests_hold(same_settings));
    for comparison in due {
        let control = scratch.run(&comparison.now.command);
        let words = format!(
            "{} in a scratch copy: {}",
            control.summary(),
            control.last_words()
        );
        comparison.control = Some(control);
        if comparison.scratch_is_broken() {
            assessment.unconfirmed = Some(text::line(&words, 400));
        }
    }
    Ok(())
}
