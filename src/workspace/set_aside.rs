//! Giving up on work without losing it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::snapshot::Snapshot;
use super::{Workspace, WorkspaceKind, Workspaces};
use crate::evidence::Site;
use crate::judge::Unit;
use crate::judge::feedback::Obstacle;
use crate::judge::prompt::EarlierWork;
use crate::judge::steering::SavedWork;

impl Workspaces {
    /// Saves the work on a unit and takes it out of the tree. Gives the ref that has it.
    ///
    /// `base` is the commit at which the work began. History is not rewritten: commits since then
    /// are undone by a new one, with this message.
    pub fn set_aside(
        &self,
        site: &Site,
        unit: &Unit,
        base: &str,
        message: &str,
    ) -> Result<Option<String>> {
        let shelf = if unit.is_experiment() {
            "discarded"
        } else {
            "blocked"
        };
        let Some(workspace) = self.holder_of(unit)? else {
            return Ok(self.main.last_saved(shelf, unit.label()));
        };
        workspace.note_persons_edits()?;
        let head = workspace.git().resolve("HEAD")?;
        let base = if workspace.kind == WorkspaceKind::Job {
            &head
        } else {
            base
        };
        let saved = workspace.revert(shelf, unit.label(), base)?;
        let undoing = workspace.work_between(&head, base)?;
        if !undoing.is_empty() {
            workspace.refuse_other_branch()?;
            let undone = workspace.commit_of(&head, &undoing)?;
            workspace.git().set_index(&undone)?;
            workspace.commit_without_hooks(site, &["-m", message])?;
        }
        Ok(saved.or_else(|| workspace.last_saved(shelf, unit.label())))
    }
}

impl Workspace {
    /// Puts work that was set aside back in the files, unless it conflicts with what has landed
    /// since. None if there is none.
    pub fn bring_back(&self, saved: &SavedWork) -> Result<Option<EarlierWork>> {
        let Some(head) = self.head()? else {
            return Ok(None);
        };
        let git = self.git();
        let Ok(work) = git.resolve(&saved.name) else {
            return Ok(None);
        };
        // A job may have moved to a later tip between its attempts.
        let base = match self.kind {
            WorkspaceKind::Job => git.resolve(&format!("{work}^"))?,
            _ => saved.base.clone(),
        };
        let changes = self.work_between(&base, &work)?;
        let Some(changes) = self.rebased(&changes, &base, &head)? else {
            return Ok(Some(EarlierWork::OnlyInGit(saved.name.clone())));
        };
        // After a kill the files have it already, and perhaps more.
        let in_files = self.look()?.changes;
        if in_files.iter().all(|change| self.is_plan(&change.path)) {
            self.switch_files(&head, &head, &self.commit_of(&head, &changes)?)?;
        }
        if changes.is_empty() {
            return Ok(None);
        }
        let files = super::names(changes.iter().map(|change| &change.path));
        Ok(Some(EarlierWork::InTheFiles(files)))
    }

    /// Saves the files on a shelf, and returns them to `base`. Gives the ref, if anything differed.
    pub(super) fn revert(&self, shelf: &str, label: &str, base: &str) -> Result<Option<String>> {
        let git = self.git();
        let mut saved: Option<String> = None;
        // Putting `.gitignore` back can uncover files that the work's version of it had hidden.
        for _ in 0..2 {
            let snapshot = self.look()?;
            let changes = self.work_between(base, &snapshot.commit)?;
            if changes.is_empty() && snapshot.obstacles.is_empty() {
                break;
            }
            if !changes.is_empty() {
                match &saved {
                    None => saved = Some(self.save(shelf, label, &snapshot.commit)?),
                    Some(name) => {
                        let with_uncovered = self.commit_of(&git.resolve(name)?, &changes)?;
                        git.run(&["update-ref", name, &with_uncovered])?;
                    }
                }
            }
            self.remove_obstacles(&snapshot)?;
            self.switch_files(&snapshot.head, &snapshot.commit, base)?;
        }
        // The agent may have staged a bystander or the plan.
        git.set_index(&git.resolve("HEAD")?)?;
        self.carry_missing_files()?;
        self.restore_config()?;
        self.remove_planted_config()?;
        Ok(saved)
    }

    /// Moves what the snapshot could not hold to safety, and puts back what it had replaced.
    pub(super) fn remove_obstacles(&self, snapshot: &Snapshot) -> Result<()> {
        let of = |obstacle: Obstacle| -> &[PathBuf] {
            snapshot.obstacles.get(&obstacle).map_or(&[], Vec::as_slice)
        };
        self.quit_operations()?;
        let submodules = self.survey()?.submodules;
        let mut inside = of(Obstacle::InSubmodule).to_vec();
        // A nested submodule that is only at another commit has nothing to move.
        inside.retain(|path| !submodules.contains(path));
        let unheld = [
            &inside[..],
            of(Obstacle::Repository),
            of(Obstacle::Large),
            of(Obstacle::Hidden),
            of(Obstacle::Link),
        ];
        self.move_to_safety(&unheld.concat(), "No commit could hold this work")?;
        self.restore_in_submodules(&submodules, of(Obstacle::InSubmodule))?;
        let bystanders = self.bystanders()?;
        for path in of(Obstacle::Hidden) {
            if let Some(blob) = bystanders.hidden_blob(path) {
                let file = self.top.join(path);
                fs::create_dir_all(file.parent().unwrap_or(&self.top))?;
                fs::write(file, self.git().blob(blob)?)?;
            }
        }
        Ok(())
    }
}
