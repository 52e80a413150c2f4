//! Before a run starts or resumes: trust no folder until it has been checked against git.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::bystanders::Author;
use super::config::is_config;
use super::land::Candidate;
use super::notes::OpenStep;
use super::{Workspace, WorkspaceKind, Workspaces, listed, survey};
use crate::error::refuse;
use crate::evidence::Site;
use crate::judge::Unit;
use crate::settings::WorkspaceMode;
use crate::sys::git::Change;

impl Workspaces {
    /// Finishes or undoes whatever was cut off in the main workspace.
    pub fn recover_main(&self) -> Result<()> {
        let main = &self.main;
        if main.kind == WorkspaceKind::Folder {
            return Ok(());
        }
        self.remove_stale_locks()?;
        if main.kind == WorkspaceKind::Branch && !main.is_made()? {
            let branch = main.origin.branch.clone().unwrap_or_default();
            main.make(&[&branch])?;
        }
        main.unpark()?;
        main.recover()
    }

    /// Readies the workspaces of the units that are taken up again, and frees the others.
    pub fn take_up(&self, in_hand: &[Unit]) -> Result<()> {
        let main = &self.main;
        match self.mode {
            WorkspaceMode::Folder => return Ok(()),
            WorkspaceMode::Jobs => return self.recover_jobs(in_hand),
            WorkspaceMode::InPlace | WorkspaceMode::Branch => {}
        }
        let unit = in_hand.first().map(|unit| unit.label().to_owned());
        main.note(|notes| {
            if unit.is_none() {
                notes.files = None;
            }
            notes.unit = unit;
        })
    }

    fn recover_jobs(&self, in_hand: &[Unit]) -> Result<()> {
        for unit in in_hand {
            let job = self.worktree_of_format_1(unit);
            if job.is_made()? && self.holder_of(unit)?.is_none() && !job.notes()?.kept_aside {
                job.note(|notes| notes.unit = Some(unit.label().into()))?;
            }
        }
        for job in self.job_worktrees() {
            let notes = job.notes()?;
            if notes.kept_aside {
                continue;
            }
            if !job.is_made()? {
                job.discard_unusable()?;
                continue;
            }
            job.recover()?;
            if !in_hand.iter().any(|unit| notes.holds(unit)) {
                job.set_aside_strays()?;
                self.hand_back(&job)?;
            }
        }
        Ok(())
    }

    /// Nothing but this run uses its refs, and all its processes have ended.
    fn remove_stale_locks(&self) -> Result<()> {
        let Some(repository) = self.persons_git().repository() else {
            return Ok(());
        };
        let id = self.id();
        let refs = repository.common.join("refs");
        remove_locks(&refs.join("ralph").join(id))?;
        if self.mode.own_branch() {
            remove_locks(&refs.join(format!("heads/{}.lock", self.branch())))?;
        }
        Ok(())
    }

    /// Deals with changes in the run's worktree that belong to no unit.
    ///
    /// If the run had stopped in good order they are a person's, and are committed with `subject`.
    /// Otherwise there is none, since nobody can vouch for them, and they are set aside.
    pub fn settle_strays(&self, site: &Site, subject: Option<&str>) -> Result<()> {
        if self.main.kind != WorkspaceKind::Branch || self.main.notes()?.unit.is_some() {
            return Ok(());
        }
        if self.main.look()?.paths().next().is_none() {
            return Ok(());
        }
        if let Some(subject) = subject {
            self.commit_unfinished(site, subject)?;
        }
        self.main.set_aside_strays()
    }

    /// What ralph commits or takes out of the tree must not be a person's work. `tests` are commits
    /// of the tests that they have written for a fix.
    pub fn refuse_uncommitted(&self, tests: &[&str]) -> Result<()> {
        let main = &self.main;
        if main.kind != WorkspaceKind::InPlace {
            return Ok(());
        }
        if main.notes()?.unit.is_some() {
            return main.note_persons_edits();
        }
        main.refuse_unfinished_operation()?;
        let survey = main.survey()?;
        let mut bystanders = main.bystanders()?;
        bystanders.expect_leftovers_of(&main.earlier_leftovers()?);
        let tests = main.files_as_in(tests)?;
        let uncommitted = survey.found.iter().filter(|found| {
            let tracked = !found.is_untracked();
            let is_own_config = is_config(&found.path) && main.top.join(&found.path).is_file();
            !found.is_ignored()
                && !is_own_config
                && !tests.contains(&found.path)
                && !found.is_built_in_submodule()
                && !bystanders.stays_out(&main.top, &found.path, tracked, &survey.kinds)
        });
        let uncommitted: Vec<_> = uncommitted.map(|found| &found.path).collect();
        if !uncommitted.is_empty() {
            refuse!(
                format!("there are uncommitted changes: {}", listed(uncommitted)),
                hint = "commit or stash them, or start the run with --worktree or --no-commit"
            );
        }
        Ok(())
    }

    /// Whether work that landed as `commit`, on top of `base`, has since left the run's branch. A
    /// rebase or a squash keeps the work, though not the commit.
    pub fn has_vanished(&self, base: &str, commit: &str) -> Result<bool> {
        let main = &self.main;
        let git = main.git();
        if main.kind == WorkspaceKind::Folder || git.is_ancestor(commit, "HEAD")? {
            return Ok(false);
        }
        if !git.has_commit(base)? || !git.has_commit(commit)? {
            return Ok(false);
        }
        let paths = |to: &str| -> Result<HashSet<PathBuf>> {
            let changes = main.work_between(base, to)?;
            Ok(changes.into_iter().map(|change| change.path).collect())
        };
        let work = paths(commit)?;
        Ok(!work.is_empty() && work.is_disjoint(&paths("HEAD")?))
    }
}

/// Removes git's lock files at or below a path, and says whether there were any.
fn remove_locks(place: &Path) -> Result<bool> {
    let mut any = false;
    for file in survey::files_below(Path::new(""), place) {
        if file.extension() == Some("lock".as_ref()) {
            fs::remove_file(file)?;
            any = true;
        }
    }
    Ok(any)
}

impl Workspace {
    /// The work of a recorded claim, if it is still there to be judged.
    ///
    /// `recorded` is its commit. Format 1 has none outside a job, and then any change since `base`
    /// will do. Also gives the new source files that git ignores.
    pub fn confirm(
        &self,
        unit: &Unit,
        recorded: Option<&str>,
        base: &str,
    ) -> Result<Option<(Candidate, Vec<String>)>> {
        let git = self.git();
        let now = self.look()?;
        let differs_from = |commit: &str| -> Result<bool> {
            Ok(!self.work_between(commit, &now.commit)?.is_empty())
        };
        let is_there = match recorded {
            Some(recorded) if !git.has_commit(recorded)? => false,
            Some(recorded) if self.kind == WorkspaceKind::Job => {
                // The files may be those of the work on a later tip, or be gone with the worktree.
                let known = self.notes()?.files.unwrap_or_else(|| now.head.clone());
                if differs_from(&known)? && differs_from(recorded)? {
                    self.save("saved", unit.label(), &now.commit)?;
                }
                self.note(|notes| notes.files = Some(now.commit.clone()))?;
                let parent = git.run(&["merge-base", recorded, &now.head])?;
                let commit = recorded.into();
                return Ok(Some((Candidate { commit, parent }, now.ignored_source)));
            }
            Some(recorded) => !differs_from(recorded)?,
            None => differs_from(base)?,
        };
        if !is_there || !now.obstacles.is_empty() {
            return Ok(None);
        }
        Ok(Some((now.candidate(), now.ignored_source)))
    }

    fn recover(&self) -> Result<()> {
        let notes = self.notes()?;
        let unit = notes.unit.as_deref().unwrap_or("run");
        let git_was_cut_off = self.is_worktree() && remove_locks(&self.repository()?.own)?;
        let head = self.git().resolve("HEAD").unwrap_or_default();
        let was_being_written = match notes.step {
            Some(OpenStep::Lent(_) | OpenStep::Examining { .. }) => true,
            Some(OpenStep::Making | OpenStep::Switching(_)) => false,
            None => notes.has_unseen_work(),
        };
        if was_being_written {
            self.note_edits_since_kill()?;
        }
        match &notes.step {
            // The move may be the first half of putting HEAD back on its branch.
            Some(OpenStep::Switching(switch))
                if [&switch.head_from, &switch.head_to].contains(&&head) =>
            {
                if self.kind == WorkspaceKind::InPlace {
                    self.save("saved", unit, &self.look()?.commit)?;
                }
                self.finish_switch(switch)?;
                if self.git().branch().is_none() {
                    self.attach(&switch.head_to)?;
                }
            }
            Some(OpenStep::Lent(loan)) => {
                // In their own checkout the person may have switched branch since.
                if self.kind == WorkspaceKind::InPlace
                    && self.unfinished_operation()? != Some("rebase")
                {
                    self.refuse_other_branch()?;
                }
                self.note_what_git_overlooks(Author::Agent)?;
                self.take_back(unit, loan)?;
                self.restore_config()?;
                self.note_agents_files()?;
                if git_was_cut_off {
                    self.distrust_files(unit)?;
                }
            }
            Some(OpenStep::Examining { files, head }) if self.git().has_commit(files)? => {
                self.refuse_other_branch()?;
                self.tidy(files, head)?;
            }
            _ => {}
        }
        self.note(|notes| notes.step = None)?;
        self.refuse_other_branch()?;
        if !self.is_worktree() {
            self.keep_config()?;
            return self.note_what_git_overlooks(Author::Person);
        }
        self.restore_lost_files()
    }

    /// The commit that the files matched when ralph last looked, if it builds on `head`. Otherwise
    /// `head` itself.
    fn last_known_files(&self, head: &str) -> Result<String> {
        match self.notes()?.files {
            Some(known) if self.git().is_ancestor(head, &known)? => Ok(known),
            _ => Ok(head.into()),
        }
    }

    /// Brings back files that were there when ralph last looked, and are now gone or empty. That
    /// is what a power cut does, and an agent that meant it can do it again.
    fn restore_lost_files(&self) -> Result<()> {
        let now = self.look()?;
        let known = self.last_known_files(&now.head)?;
        let is_lost = |change: &Change| {
            let size = fs::symlink_metadata(self.top.join(&change.path)).map(|about| about.len());
            change.before.is_some() && !size.is_ok_and(|size| size > 0)
        };
        let mut lost = self.work_between(&known, &now.commit)?;
        lost.retain(is_lost);
        if lost.is_empty() {
            return Ok(());
        }
        self.notice(format!(
            "Missing or empty in {} at the resume, and put back: {}",
            self.top.display(),
            listed(lost.iter().map(|change| &change.path))
        ));
        let restorations: Vec<_> = lost.into_iter().map(Change::reversed).collect();
        let restored = self.commit_of(&now.commit, &restorations)?;
        self.switch_files(&now.head, &now.commit, &restored)
    }

    /// An agent's checkout or reset may be half done, and then the files are of no one commit.
    fn distrust_files(&self, unit: &str) -> Result<()> {
        let head = self.git().resolve("HEAD")?;
        if let Some(saved) = self.revert("saved", unit, &self.last_known_files(&head)?)? {
            self.notice(format!(
                "A git command of the agent's was cut off during {unit}, so its files were put \
                 back. They are saved as {saved}"
            ));
        }
        Ok(())
    }

    fn set_aside_strays(&self) -> Result<()> {
        let head = self.git().resolve("HEAD")?;
        if let Some(saved) = self.revert("saved", "strays", &head)? {
            self.notice(format!(
                "Changes in {} belonged to no task in hand. They are saved as {saved}",
                self.top.display()
            ));
        }
        Ok(())
    }

    /// Removes a worktree whose checkout was cut off. Any other that git cannot use is kept.
    fn discard_unusable(&self) -> Result<()> {
        let own = self.repository().map(|repository| repository.own);
        let cut_off = own.is_ok_and(|own| own.join("locked").exists());
        if !cut_off && self.notes()?.step != Some(OpenStep::Making) {
            self.move_unusable_to_safety()?;
        }
        self.remove()
    }
}
