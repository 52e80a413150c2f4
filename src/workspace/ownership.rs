//! Tells an attempt's work from a person's, where both can be in one folder.
//!
//! What changes while an agent is at work is the attempt's, even if that agent is cut off. In their
//! own checkout, what changes at any other time is the person's.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::bystanders::{self, Author};
use super::land::overlap;
use super::notes::OpenStep;
use super::{Workspace, WorkspaceKind, listed};
use crate::error::refuse;
use crate::judge::ledger::Effort;
use crate::sys::git::Change;

/// How long after a run's last sign of life it may still have been there.
const AFTERLIFE: Duration = Duration::from_millis(300);

fn modified(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).ok()?.modified().ok()
}

impl Workspace {
    /// A commit with the files from before the work on a unit, and with what a person has committed
    /// up to `now` since its agent last had the workspace.
    pub fn base_of(&self, effort: &Effort, now: &str) -> Result<String> {
        let Some((base, head)) = effort.base.as_ref().zip(effort.head.as_ref()) else {
            return Ok(now.into());
        };
        if head == now {
            return Ok(base.clone());
        }
        let git = self.git();
        // A job's work is put on the tip, and a person who rewrites the branch takes it over.
        if base == head || self.kind == WorkspaceKind::Job || !git.is_ancestor(head, now)? {
            return Ok(now.into());
        }
        let mut undoing = self.work_between(head, base)?;
        if let Some(rebased) = self.rebased(&undoing, head, now)? {
            undoing = rebased;
        } else {
            let theirs = git.changes_between(head, now)?;
            undoing.retain(|change| !overlap(std::slice::from_ref(change), &theirs));
        }
        let base = self.commit_of(now, &undoing)?;
        git.run(&[
            "update-ref",
            &format!("refs/ralph/{}/base", self.origin.stored.id),
            &base,
        ])?;
        Ok(base)
    }

    /// Lets a later resume tell what was done after a kill.
    pub fn note_sign_of_life(&self) {
        if self.kind == WorkspaceKind::InPlace {
            let _ = fs::write(self.origin.stored.path.join("alive"), "\n");
        }
    }

    fn end_of_life(&self) -> Option<SystemTime> {
        if self.kind != WorkspaceKind::InPlace {
            return None;
        }
        Some(modified(&self.origin.stored.path.join("alive"))? + AFTERLIFE)
    }

    /// Whether a kill has cut an agent off here.
    pub fn is_lent(&self) -> Result<bool> {
        Ok(matches!(self.notes()?.step, Some(OpenStep::Lent(_))))
    }

    /// Where HEAD stood when the run was killed.
    pub fn head_at_kill(&self) -> Result<Option<String>> {
        let Some(end) = self.end_of_life() else {
            return Ok(None);
        };
        let log = self.git_folder()?.join("logs").join("HEAD");
        if modified(&log).is_some_and(|written| written <= end) {
            return Ok(None);
        }
        let second = end.duration_since(UNIX_EPOCH)?.as_secs();
        let list = [
            "reflog",
            "--max-count=1000",
            "--date=unix",
            "--format=%H %gd",
        ];
        let moves = self.git().run(&list)?;
        // Its times are whole seconds, and the log's own time has shown the last move to be later.
        let mut earlier = moves.lines().skip(usize::from(log.exists()));
        Ok(earlier.find_map(|line| {
            let (commit, time) = line.strip_suffix('}')?.split_once(" HEAD@{")?;
            (time.parse::<u64>().ok()? <= second).then(|| commit.into())
        }))
    }

    /// Takes the files that were written after a kill for the person's.
    pub(super) fn note_edits_since_kill(&self) -> Result<()> {
        let Some(end) = self.end_of_life() else {
            return Ok(());
        };
        let mut edited: Vec<_> = self.look()?.changes.into_iter().map(|it| it.path).collect();
        edited.retain(|path| modified(&self.top.join(path)).is_some_and(|written| written > end));
        self.leave_to_person(&edited)
    }

    /// Takes what has changed since an agent last had the workspace for the person's.
    pub fn note_persons_edits(&self) -> Result<()> {
        if self.kind != WorkspaceKind::InPlace {
            return Ok(());
        }
        let notes = self.notes()?;
        if notes.has_unseen_work() {
            return Ok(());
        }
        let now = self.look()?;
        let known = notes.files.unwrap_or_else(|| now.head.clone());
        let mut edits = self.work_between(&known, &now.commit)?;
        edits.retain(|edit| now.changes.iter().any(|it| it.path == edit.path));
        if edits.is_empty() {
            return Ok(());
        }
        let start = self.git().run(&["merge-base", &known, &now.head])?;
        let work = self.work_between(&start, &known)?;
        let is_mixed = |edit: &&Change| work.iter().any(|it| it.path == edit.path);
        let mixed: Vec<_> = edits.iter().filter(is_mixed).map(|it| &it.path).collect();
        if !mixed.is_empty() {
            refuse!(
                format!(
                    "you have edited files that hold a task's unfinished work: {}",
                    listed(mixed)
                ),
                hint = "commit them, to keep them as they are, or stash them"
            );
        }
        self.leave_to_person(&edits.into_iter().map(|it| it.path).collect::<Vec<_>>())
    }

    /// Notes the files as an agent leaves them for a while, so that later edits are the person's.
    pub fn note_agents_files(&self) -> Result<()> {
        if self.kind != WorkspaceKind::InPlace {
            return Ok(());
        }
        let files = self.look()?.commit;
        self.note(|notes| notes.files = Some(files))
    }

    /// Finds out who has changed tracked files while checks ran on `commit`: a check would write
    /// them again.
    pub(super) fn tell_checks_from_person(&self, commit: &str, run_again: impl Fn()) -> Result<()> {
        if self.kind != WorkspaceKind::InPlace {
            return Ok(());
        }
        let survey = self.survey()?;
        let bystanders = self.bystanders()?;
        let work = self.git().changes_between(&survey.head, commit)?;
        let work: HashSet<_> = work.into_iter().map(|change| change.path).collect();
        let mut edited = Vec::new();
        for found in &survey.found {
            let is_tracked = !found.is_ignored() && !found.is_untracked() && !found.in_submodule;
            let is_known =
                bystanders.find(&found.path).is_some() || bystanders.checks_rewrite(&found.path);
            if is_tracked && !is_known && !work.contains(&found.path) {
                edited.push((
                    found.path.clone(),
                    bystanders::stamp(&self.top.join(&found.path)),
                ));
            }
        }
        if edited.is_empty() {
            return Ok(());
        }
        run_again();
        let (persons, checks): (Vec<_>, Vec<_>) = edited
            .into_iter()
            .partition(|(path, stamp)| bystanders::stamp(&self.top.join(path)) == *stamp);
        self.update_bystanders(|bystanders| {
            for (path, _) in &checks {
                bystanders.note_rewritten_by_checks(path);
            }
            Ok(())
        })?;
        self.leave_to_person(
            &persons
                .into_iter()
                .map(|(path, _)| path)
                .collect::<Vec<_>>(),
        )
    }

    fn leave_to_person(&self, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let survey = self.survey()?;
        self.update_bystanders(|bystanders| {
            for found in survey.found.iter().filter(|it| paths.contains(&it.path)) {
                bystanders.forget(&found.path);
                bystanders.note(&self.top, found, Author::Person);
            }
            Ok(())
        })?;
        self.notice(format!(
            "Changed while no agent was at work, so left as yours and not committed: {}",
            listed(paths)
        ));
        Ok(())
    }

    /// Whether checks here see uncommitted edits of the person's.
    pub(super) fn has_persons_edits(&self) -> Result<bool> {
        let bystanders = self.bystanders()?;
        if !bystanders.has_persons_edits() {
            return Ok(false);
        }
        let is_theirs = |path: &Path| {
            bystanders
                .find(path)
                .is_some_and(|it| it.author == Author::Person)
        };
        let found = self.survey()?.found;
        Ok(found
            .iter()
            .any(|it| !it.is_ignored() && is_theirs(&it.path)))
    }
}
