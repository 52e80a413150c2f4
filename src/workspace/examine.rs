//! Runs commands on the files of a commit, and sees to it that they are those files afterwards too.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::bystanders::{Author, Bystander, Bystanders};
use super::land::Candidate;
use super::notes::OpenStep;
use super::snapshot::Snapshot;
use super::survey::Survey;
use super::{Workspace, WorkspaceKind, listed};

impl Workspace {
    /// Runs checks on a candidate. Without one, nothing here is ralph's to tidy.
    pub fn examine<T>(&self, candidate: Option<&Candidate>, run: impl Fn() -> T) -> Result<T> {
        let Some(Candidate { commit, parent }) = candidate else {
            return Ok(run());
        };
        let step = OpenStep::Examining {
            files: commit.clone(),
            head: parent.clone(),
        };
        self.during(step, || {
            let result = run();
            self.tell_checks_from_person(commit, || drop(run()))?;
            self.tidy(commit, parent)?;
            Ok(result)
        })
    }

    /// Runs checks on the files as they are. Also gives HEAD, if they are just as it has them.
    pub fn examine_as_it_is<T>(&self, run: impl Fn() -> T) -> Result<(T, Option<String>)> {
        if self.kind == WorkspaceKind::Folder {
            let status = self.git().status().unwrap_or_default();
            let clean = status.paths.is_empty();
            return Ok((run(), if clean { status.head } else { None }));
        }
        let snapshot = self.look()?;
        let clean = snapshot.paths().next().is_none();
        let candidate = snapshot.candidate();
        let result = self.examine(Some(&candidate), run)?;
        Ok((result, clean.then_some(candidate.parent)))
    }

    /// New files that commands have left become bystanders. Their changes to the files of
    /// `expected` are saved and undone.
    pub(super) fn tidy(&self, expected: &str, head: &str) -> Result<()> {
        let survey = self.survey()?;
        let bystanders = self.note_leftovers(expected, &survey)?;
        // Somebody has committed meanwhile, so the candidate is out of date and will be made anew.
        if survey.head != head {
            return Ok(());
        }
        let changes =
            self.changes_from(expected, &survey, &bystanders, &mut Snapshot::default())?;
        if changes.is_empty() {
            return Ok(());
        }
        let left = self.commit_of(expected, &changes)?;
        self.save("leftovers", "checks", &left)?;
        self.notice(format!(
            "Changed while checks or hooks ran, so put back and not committed: {}. \
             The changes are saved under refs/ralph/{}/leftovers",
            listed(changes.iter().map(|change| &change.path)),
            self.origin.stored.id
        ));
        self.switch_files(head, &left, expected)
    }

    /// Takes every file that is neither in HEAD nor in `expected` for a command's leftover.
    pub(super) fn note_leftovers(&self, expected: &str, survey: &Survey) -> Result<Bystanders> {
        let work = self.git().changes_between(&survey.head, expected)?;
        let work: HashSet<PathBuf> = work.into_iter().map(|change| change.path).collect();
        let mut unignored = Vec::new();
        let bystanders = self.update_bystanders(|bystanders| {
            for found in &survey.found {
                if work.contains(&found.path) {
                    continue;
                }
                let new = found.is_ignored() || found.is_untracked() || found.in_submodule;
                let known = bystanders.find(&found.path);
                // A change to a private file must go on showing, whoever made it.
                if known.is_some_and(Bystander::is_private) {
                    continue;
                }
                if found.is_untracked() && known.is_none() {
                    unignored.push(&found.path);
                }
                if new || known.is_some() {
                    bystanders.note(&self.top, found, Author::Check);
                }
            }
            Ok(bystanders.clone())
        })?;
        if !unignored.is_empty() {
            self.notice(format!(
                "Left by checks or hooks, and not committed, so git might as well ignore: {}",
                listed(unignored)
            ));
        }
        Ok(bystanders)
    }
}
