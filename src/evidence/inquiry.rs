//! Looks behind a claim that the checks alone would accept.
//!
//! No check runs again unless tests have changed, or a red check has lost one. Then each runs at
//! most twice, in a scratch copy: with the old tests, and either unchanged or with the old code.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Site;
use super::album::Album;
use super::replay::Replay;
use super::test_changes::{self, TestChanges};
use crate::judge::feedback::Check;
use crate::judge::proof::{Comparison, Observed};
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
    pub fn observe(&self) -> Result<Observed> {
        let mut observed = Observed {
            comparisons: self.compare(),
            ..Observed::default()
        };
        if let Err(error) = self.look_at_changes(&mut observed)
            && !observed.comparisons.is_empty()
        {
            observed.unconfirmed = Some(text::line(&format!("{error:#}"), 300));
        }
        for comparison in &mut observed.comparisons {
            let replayed = comparison.replay.is_some();
            if comparison.has_lost_a_test() && !replayed && !self.site.settings.proof.off {
                comparison.again = Some((self.run_again)(&comparison.now.command)?);
            }
        }
        Ok(observed)
    }

    /// Runs these commands on the files from before the work. Empty if that cannot be done.
    pub fn without_work(&self, commands: &[String]) -> Vec<Check> {
        let run = || -> Result<Vec<Check>> {
            let album = Album::open(self.site.stored, self.site.dir)?;
            let old = self
                .old
                .context("there are no files from before the work")?;
            let new = self.new_files(&album, &conventions(self.site, &album, commands)?)?;
            let changes = album.git().changes_between(old, &new)?;
            let mut replay = Replay::make(self.site, &album, &new)?;
            replay.show(&test_changes::undoing(&album, &changes, self.hidden)?)?;
            Ok(commands.iter().map(|command| replay.run(command)).collect())
        };
        run().unwrap_or_default()
    }

    fn new_files(&self, album: &Album, conventions: &Conventions) -> Result<String> {
        match self.new {
            Some(commit) => Ok(commit.into()),
            None => album.take(conventions),
        }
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
    fn look_at_changes(&self, observed: &mut Observed) -> Result<()> {
        let site = self.site;
        let Some(old) = self.old else {
            if site.settings.proof.off {
                return Ok(());
            }
            anyhow::bail!("ralph has no picture of the files from before the work");
        };
        let album = Album::open(site.stored, site.dir)?;
        let commands: Vec<_> = observed
            .comparisons
            .iter()
            .map(|it| it.now.command.clone())
            .collect();
        let conventions = conventions(site, &album, &commands)?;
        let new = self.new_files(&album, &conventions)?;
        let mut changes = album.git().changes_between(old, &new)?;
        let plan = site.plan.and_then(|plan| dunce::canonicalize(plan).ok());
        changes.retain(|Change { path, .. }| Some(album.top.join(path)) != plan);
        observed.idle = self.must_change && changes.is_empty();
        if commands.is_empty() {
            return Ok(());
        }

        let changes = TestChanges::sort(&album, &conventions, &changes, self.hidden)?;
        observed
            .lost_assertions
            .clone_from(&changes.lost_assertions);
        observed.settings_changed = changes.settings_changed;
        let tests_changed = !changes.old_tests.is_empty();
        if tests_changed && site.settings.proof.off {
            observed.unconfirmed = Some("--no-proof was given".into());
        } else if tests_changed {
            let had_tests = has_test_files(&album, &conventions, old)?;
            observed.altered_tests = changes.alters_old_tests();
            let is_due = |it: &Comparison| it.is_worth_replaying(had_tests);
            if observed.comparisons.iter().any(is_due) {
                let made = Replay::make(site, &album, &new).context("cannot make a checkout");
                if let Err(error) = made.and_then(|it| replay(it, &changes, is_due, observed)) {
                    observed.unconfirmed = Some(text::line(&format!("{error:#}"), 300));
                }
            }
        }
        if observed.is_suspect() {
            observed.diff = changes.diff(&album, old, &new);
        }
        Ok(())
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
    is_due: impl Fn(&Comparison) -> bool,
    observed: &mut Observed,
) -> Result<()> {
    let mut due: Vec<_> = observed.comparisons.iter_mut().collect();
    due.retain(|it| is_due(it));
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
        observed.biting = biting.map(|it| it.now.command.clone());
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
            observed.unconfirmed = Some(text::line(&words, 400));
        }
    }
    Ok(())
}
