//! Runs a command on clean checkouts of a run's commits, to find where it began to fail.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Workspaces;
use crate::evidence::{Site, persons_tests};
use crate::judge::Ledger;
use crate::judge::bisection::{Bisection, Move, Onset, Revision, Showing};
use crate::judge::feedback::Check;
use crate::judge::ledger::Landing;
use crate::judge::test_files::{self, Anatomy, FileRole, NoFiles};
use crate::plan::Plan;
use crate::sys::process::Order;
use crate::{error, text};

pub struct Search<'a> {
    pub site: &'a Site<'a>,
    /// In order. There is at least one.
    pub revisions: &'a [Revision],
    pub commands: &'a [String],
    /// Runs one of them.
    pub run: &'a dyn Fn(&Site, &str) -> Check,
    /// The person's tests, which go along to each commit.
    pub tests: Option<&'a str>,
    /// Hears how each try ends.
    pub tell: &'a dyn Fn(&Revision, Showing),
}

impl Workspaces {
    /// The start and each accepted unit's commit, with any other commits between them as one.
    /// Empty if the run has committed nothing.
    pub fn revisions(&self, ledger: &Ledger, plan: Option<&Plan>) -> Result<Vec<Revision>> {
        let git = self.persons_git();
        let mut revisions: Vec<Revision> = Vec::new();
        let is_committed = |landing: &&Landing| self.mode.commits() && landing.is_commit;
        for landing in ledger.landings.iter().filter(is_committed) {
            // git drops old commits once a branch has been rewritten.
            if !git.has_commit(&landing.before)? || !git.has_commit(&landing.after)? {
                continue;
            }
            self.extend_to(&mut revisions, git.resolve(&landing.before)?)?;
            revisions.push(Revision {
                commit: landing.after.clone(),
                unit: Some(landing.unit.clone()),
                name: ledger.name_of(&landing.unit, plan),
            });
        }
        Ok(revisions)
    }

    /// Adds a commit that is no unit's, unless it differs from the last only in the plan.
    pub fn extend_to(&self, revisions: &mut Vec<Revision>, commit: String) -> Result<()> {
        let name = match revisions.last() {
            None => "the start",
            Some(last)
                if self
                    .persons()
                    .work_between(&last.commit, &commit)?
                    .is_empty() =>
            {
                return Ok(());
            }
            Some(_) => "a commit that is not the run's",
        };
        revisions.push(Revision {
            commit,
            unit: None,
            name: name.into(),
        });
        Ok(())
    }

    /// Also gives the run at the last commit.
    pub fn search(&self, search: &Search) -> Result<(Onset, Check)> {
        let revisions = search.revisions;
        let end = revisions.len() - 1;
        let last = self.try_at(search, &revisions[end])?;
        let showing = Showing::of(&last, &last);
        (search.tell)(&revisions[end], showing);
        if showing != Showing::Fails {
            return Ok((Onset::Unseen, last));
        }
        let mut bisection = Bisection::up_to(end);
        loop {
            let onset = match bisection.next() {
                Move::Try(place) => {
                    let showing = self.showing_at(search, place, &last)?;
                    (search.tell)(&revisions[place], showing);
                    bisection.enter(place, showing);
                    continue;
                }
                Move::FailedAtFirst {
                    changed_at: Some(place),
                } if revisions[0].unit.is_none() => Onset::Changed(revisions[place].clone()),
                Move::FailedAtFirst { .. } => Onset::Earlier(revisions[0].clone()),
                Move::BeganAt { places, had_passed } if had_passed => {
                    Onset::Among(revisions[places].into())
                }
                Move::BeganAt { places, .. } => {
                    Onset::FromItsStart(revisions[*places.end()].clone())
                }
            };
            return Ok((onset, last));
        }
    }

    fn showing_at(&self, search: &Search, place: usize, last: &Check) -> Result<Showing> {
        let revision = &search.revisions[place];
        if self.lacks_a_named_test(search, revision)? {
            return Ok(Showing::CannotStart);
        }
        match self.try_at(search, revision) {
            Ok(check) => Ok(Showing::of(&check, last)),
            // Its dependencies cannot be installed, or the set-up needs what a later task adds.
            Err(error) if error::is_mistake(&error) && (search.site.order)() == Order::GoOn => {
                Ok(Showing::CannotStart)
            }
            Err(error) => Err(error),
        }
    }

    /// Whether a command names a test or a script that only a later task adds.
    fn lacks_a_named_test(&self, search: &Search, revision: &Revision) -> Result<bool> {
        let last = &search.revisions[search.revisions.len() - 1];
        let [commit, last] = [revision, last].map(|it| self.with_tests(search, it));
        let later = self.persons_git().changes_between(&commit?, &last?)?;
        let read = |command: &String| Anatomy::of(command, &self.main.origin.inside, &NoFiles);
        let anatomies: Vec<_> = search.commands.iter().map(read).collect();
        let is_needed = |path: &Path| {
            let is_test = test_files::role_by_name(path) == FileRole::Test;
            let needs = |it: &Anatomy| it.names(path) && (is_test || it.owns(path));
            anatomies.iter().any(needs)
        };
        Ok(later
            .iter()
            .any(|change| change.before.is_none() && is_needed(&change.path)))
    }

    /// Gives the first command that fails, or else the last.
    fn try_at(&self, search: &Search, revision: &Revision) -> Result<Check> {
        let run_all = |site: &Site| {
            let mut check = Check::default();
            for command in search.commands {
                check = (search.run)(site, command);
                if !check.passed() {
                    break;
                }
            }
            check
        };
        let commit = self.with_tests(search, revision)?;
        let check = self.on_clean_checkout(search.site, &commit, run_all)?;
        ensure!(
            (search.site.order)() == Order::GoOn,
            "the search was stopped at {}",
            text::short_commit(&revision.commit)
        );
        Ok(check)
    }

    fn with_tests(&self, search: &Search, revision: &Revision) -> Result<String> {
        let Some(tests) = search.tests else {
            return Ok(revision.commit.clone());
        };
        let changes = persons_tests::changes_to(self.persons_git(), &revision.commit, tests)?;
        self.persons().commit_of(&revision.commit, &changes)
    }
}
