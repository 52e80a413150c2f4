//! Looks behind a claim that the checks alone would accept.
//!
//! It compares the files before and after the work. Each check then runs in a scratch copy as often
//! as the judge wants, which is not at all if it passed before and no test changed.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Site;
use super::album::Album;
use super::laboratory::Laboratory;
use super::replay::Replay;
use super::test_changes::{self, TestChanges};
use crate::judge::feedback::Check;
use crate::judge::proof::experiment::{Arrangement, Circumstances, TestChange};
use crate::judge::proof::{Comparison, Observed};
use crate::judge::test_files::{self, Conventions, FileRole, NoFiles, Versions};
use crate::judge::tester::{TestsAdded, WrittenTests};
use crate::judge::{Ledger, tally};
use crate::store::journal;
use crate::sys::git::{Change, Git};
use crate::{text, toolchain};

#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub site: &'a Site<'a>,
    /// It has the baseline.
    pub ledger: &'a Ledger,
    pub checks: &'a [Check],
    /// A commit or picture of the files before the work, if there is one.
    pub old: Option<&'a str>,
    /// How checks ran on those files, where the ledger's baseline is of others.
    pub before: &'a [Check],
    /// Whether to make the experiment, and not only look for doubts.
    pub seeks_proof: bool,
    /// The commit of the work. Without one, a picture is taken.
    pub new: Option<&'a str>,
    /// New files of the agent's that git ignores.
    pub hidden: &'a [PathBuf],
    /// Whether work that changed nothing is in doubt.
    pub must_change: bool,
    /// Whether each check must show what it proves, as for the tasks of a session. Otherwise the
    /// first proof will do.
    pub tries_all: bool,
    /// Runs a check once more in the workspace.
    pub run_again: &'a dyn Fn(&str) -> Result<Check>,
}

/// A picture of the files for a later [`Inquiry`], or why there is none.
pub fn picture(site: &Site, checks: &[String]) -> Result<String> {
    let album = Album::open(site.stored, site.dir)?;
    album.take(&conventions(site, &album, checks, &NoFiles)?)
}

/// The work's changes, told apart.
struct SortedWork<'a> {
    album: Album,
    conventions: Conventions,
    changes: TestChanges,
    old: &'a str,
    new: String,
}

/// The texts of the files in two trees.
pub(super) struct Trees<'a> {
    pub git: Git<'a>,
    pub old: &'a str,
    pub new: &'a str,
}

impl Trees<'_> {
    fn text(&self, tree: &str, path: &Path) -> Option<String> {
        let blob = format!("{tree}:{}", text::slashed(path));
        let bytes = self.git.blob(&blob).ok()?;
        Some(String::from_utf8_lossy(&bytes).into())
    }
}

impl Versions for Trees<'_> {
    fn before(&self, path: &Path) -> Option<String> {
        self.text(self.old, path)
    }

    fn after(&self, path: &Path) -> Option<String> {
        self.text(self.new, path)
    }
}

fn conventions(
    site: &Site,
    album: &Album,
    checks: &[String],
    versions: &dyn Versions,
) -> Result<Conventions> {
    let inside = album.way_to(site.dir);
    Conventions::new(&site.settings.proof.test_files, checks, inside, versions)
}

impl Inquiry<'_> {
    pub fn observe(&self) -> Result<Observed> {
        let mut observed = Observed {
            comparisons: self.compare(),
            untried: self
                .site
                .settings
                .proof
                .off
                .then(|| "--no-proof was given".into()),
            ..Observed::default()
        };
        if let Err(error) = self.look_at_changes(&mut observed)
            && !observed.comparisons.is_empty()
        {
            observed.unconfirmed = Some(text::line(&format!("{error:#}"), 300));
        }
        for comparison in &mut observed.comparisons {
            let replayed = comparison.replay().is_some();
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
            let new = self.new_files(&album, commands)?;
            let changes = album.git().changes_between(old, &new)?;
            let mut replay = Replay::make(self.site, &album, &new)?;
            replay.show(&test_changes::undoing(&album, &changes, self.hidden)?)?;
            Ok(commands.iter().map(|command| replay.run(command)).collect())
        };
        run().unwrap_or_default()
    }

    fn new_files(&self, album: &Album, commands: &[String]) -> Result<String> {
        match self.new {
            Some(commit) => Ok(commit.into()),
            None => album.take(&conventions(self.site, album, commands, &NoFiles)?),
        }
    }

    /// One comparison for each command.
    fn compare(&self) -> Vec<Comparison> {
        let mut comparisons: Vec<Comparison> = Vec::new();
        for check in self.checks {
            let is_new = comparisons.iter().all(|it| it.now.command != check.command);
            if is_new {
                comparisons.push(Comparison {
                    before: self.baseline_of(check).map(|it| self.with_names(it)),
                    now: check.clone(),
                    // Until the files have been compared, it may have.
                    work: Circumstances {
                        changed_code: true,
                        ..Circumstances::default()
                    },
                    ..Comparison::default()
                });
            }
        }
        comparisons
    }

    fn baseline_of(&self, check: &Check) -> Option<&Check> {
        let given = self.before.iter().find(|it| it.command == check.command);
        given.or_else(|| self.ledger.baseline_of(check))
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

    /// For work that should be only tests, and make a check fail.
    pub fn written_tests(&self) -> Result<WrittenTests> {
        let mut observed = Observed {
            comparisons: self.compare(),
            ..Observed::default()
        };
        let Some(work) = self.sort_changes(&mut observed)? else {
            return Ok(WrittenTests::default());
        };
        let code = work.changes.changed_code();
        let mut written = WrittenTests {
            code: code.map(|it| text::slashed(&it.path)).collect(),
            changed_tests: !work.changes.old_tests.is_empty()
                || !work.changes.new_checks.is_empty(),
            versions: TestsAdded {
                before: work.old.into(),
                after: work.new,
            },
            ..WrittenTests::default()
        };
        let mut unknown = Vec::new();
        for comparison in observed
            .comparisons
            .into_iter()
            .filter(|it| !it.now.passed())
        {
            let command = comparison.now.command;
            if matches!(
                comparison.work.tests,
                TestChange::Created | TestChange::Extended
            ) {
                written.newly_runnable.push(command);
            } else if let Some(before) = comparison.before {
                written.without.push(before);
            } else {
                unknown.push(command);
            }
        }
        if written.changed_tests && !unknown.is_empty() {
            written.without.extend(self.without_work(&unknown));
        }
        Ok(written)
    }

    /// Compares the files before and after the work. None if no check bears on them.
    fn sort_changes(&self, observed: &mut Observed) -> Result<Option<SortedWork<'_>>> {
        let site = self.site;
        let Some(old) = self.old else {
            if site.settings.proof.off {
                return Ok(None);
            }
            anyhow::bail!("ralph has no picture of the files from before the work");
        };
        let album = Album::open(site.stored, site.dir)?;
        let commands: Vec<_> = observed
            .comparisons
            .iter()
            .map(|it| it.now.command.clone())
            .collect();
        let new = self.new_files(&album, &commands)?;
        let mut changes = album.git().changes_between(old, &new)?;
        let plan = site.plan.and_then(|plan| dunce::canonicalize(plan).ok());
        changes.retain(|Change { path, .. }| Some(album.top.join(path)) != plan);
        observed.compared = Some((old.into(), new.clone()));
        observed.idle = self.must_change && changes.is_empty();
        if commands.is_empty() {
            return Ok(None);
        }

        let trees = Trees {
            git: album.git(),
            old,
            new: &new,
        };
        let conventions = conventions(site, &album, &commands, &trees)?;
        let list = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", old];
        let old_files = LazyCell::new(|| album.git().paths(&list).unwrap_or_default());
        let had = |starts: &[&str]| {
            let mut names = old_files.iter().filter_map(|it| it.file_name()?.to_str());
            names.any(|name| starts.iter().any(|start| name.starts_with(start)))
        };
        let hidden = self.ignored_files(&album, &changes)?;
        let changes = TestChanges::sort(&album, &conventions, &changes, &hidden, &had)?;
        observed
            .lost_assertions
            .clone_from(&changes.lost_assertions);
        observed.settings_changed = !changes.own_files.is_empty();
        for comparison in &mut observed.comparisons {
            let old_files = if changes.old_tests.is_empty() {
                &[][..]
            } else {
                &old_files[..]
            };
            describe_work(comparison, &conventions, &changes, old_files);
        }
        drop(old_files);
        Ok(Some(SortedWork {
            album,
            conventions,
            changes,
            old,
            new,
        }))
    }

    /// Runs the checks on what the work's changes call for.
    fn look_at_changes(&self, observed: &mut Observed) -> Result<()> {
        let site = self.site;
        let Some(SortedWork {
            album,
            conventions,
            changes,
            old,
            new,
        }) = self.sort_changes(observed)?
        else {
            return Ok(());
        };
        if !site.settings.proof.off {
            let mut laboratory = Laboratory {
                site,
                album: &album,
                conventions: &conventions,
                changes: &changes,
                old,
                new: &new,
                scratch: None,
            };
            look_for_doubts(&mut laboratory, observed);
            if self.seeks_proof
                && observed.doubts().is_empty()
                && observed.unconfirmed.is_none()
                && let Err(error) = self.look_for_proof(&mut laboratory, observed)
            {
                let error = text::line(&format!("{error:#}"), 200);
                observed.untried =
                    Some(format!("the checks could not be run without it ({error})"));
            }
        }
        if observed.is_suspect() {
            observed.diff = changes.diff(&album, old, &new);
        }
        Ok(())
    }

    /// Where nothing is committed, nobody has noted who made a file, and only its age can tell.
    fn ignored_files(&self, album: &Album, pictured: &[Change]) -> Result<Vec<PathBuf>> {
        if self.new.is_some() {
            return Ok(self.hidden.to_vec());
        }
        let Some(baseline) = journal::first_checked(&self.site.stored.journal())? else {
            return Ok(Vec::new());
        };
        let mut files = album.ignored_since(baseline)?;
        files.retain(|path| pictured.iter().all(|it| it.path != *path));
        Ok(files)
    }

    fn look_for_proof(&self, laboratory: &mut Laboratory, observed: &mut Observed) -> Result<()> {
        for comparison in &mut observed.comparisons {
            laboratory.study(comparison, Comparison::next_for_proof)?;
            if comparison.failure_without_work().is_some() {
                comparison.suppressions = laboratory.suppressions()?;
            }
            if !self.tries_all && comparison.showing().is_some_and(|it| it.is_ok()) {
                break;
            }
        }
        Ok(())
    }
}

fn look_for_doubts(laboratory: &mut Laboratory, observed: &mut Observed) {
    let same_settings = !observed.settings_changed;
    for comparison in &mut observed.comparisons {
        let studied = laboratory.study(comparison, |it| it.next_for_doubts(same_settings));
        let control = comparison.run(Arrangement::Control);
        let why = match (studied, control) {
            (Err(error), _) => format!("{error:#}"),
            (Ok(()), Some(control)) if comparison.scratch_is_broken() => {
                format!(
                    "{} in a scratch copy: {}",
                    control.summary(),
                    control.last_words()
                )
            }
            _ => continue,
        };
        observed.unconfirmed = Some(text::line(&why, 400));
        observed.altered_tests = laboratory.changes.alters_old_tests();
    }
}

/// Notes what the work did that bears on a check. `old_files` are needed only if tests changed.
fn describe_work(
    comparison: &mut Comparison,
    conventions: &Conventions,
    changes: &TestChanges,
    old_files: &[PathBuf],
) {
    let command = &comparison.now.command;
    let Some(anatomy) = conventions.anatomy(command) else {
        return;
    };
    let created: Vec<_> = changes.created.iter().map(PathBuf::as_path).collect();
    let had_tests = old_files
        .iter()
        .any(|it| conventions.role(it) == FileRole::Test);
    let had_code = old_files.iter().any(|it| toolchain::is_source(it));
    let is_linter = test_files::is_linter(command);
    let has_changes = if is_linter {
        !changes.own_files.is_empty()
    } else {
        !changes.old_tests.is_empty()
    };
    let only_adds = changes
        .old_tests
        .iter()
        .all(|it| changes.created.contains(&it.path));
    let is_first = only_adds && !had_tests && (!had_code || changes.own_files.is_empty());
    let names_a_new_test = changes.new_checks.iter().any(|it| anatomy.names(it));
    let tests = if anatomy.is_new(&created) || has_changes && is_first {
        TestChange::Created
    } else {
        match (has_changes, names_a_new_test) {
            (true, true) => TestChange::Extended,
            (true, false) => TestChange::Altered,
            (false, true) => TestChange::Created,
            (false, false) => TestChange::None,
        }
    };
    // Data that is new cannot be cases that were weakened.
    let is_unclear = |it: &&Change| {
        anatomy.unclear.contains(&it.path)
            && (it.before.is_some() || !test_files::may_hold_cases(&it.path))
    };
    let unclear = changes.changed_code().find(is_unclear);
    comparison.can_be_silenced = anatomy.can_be_silenced;
    comparison.work = Circumstances {
        changed_code: changes.changed_code().next().is_some(),
        tests,
        had_tests,
        unclear: unclear.map(|it| text::slashed(&it.path)),
        ignored: changes.ignored.iter().map(|it| text::slashed(it)).collect(),
        copy_is_suspect: false,
    };
}
