//! Keeps the run's branch on its track, whatever an agent does with git.
//!
//! A commit that is made in the workspace while an agent runs counts as the agent's. Nothing marks
//! it as a person's, and marking the agent's through `GIT_REFLOG_ACTION` would break
//! `git switch -`.

use anyhow::Result;

use super::notes::{Loan, OpenStep, Switch};
use super::{Workspace, WorkspaceKind, listed, tip_of};
use crate::error::refuse;
use crate::judge::Unit;
use crate::judge::feedback::Feedback;
use crate::sys::git::{Change, PathState};
use crate::text;
use crate::toolchain::LARGEST_FILE;

/// The file or folder that git keeps during an operation, and the command that it belongs to.
const OPERATIONS: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
];

impl Workspace {
    /// Lets an agent have the workspace. If it leaves the branch or rewrites it, ralph saves what
    /// it did and puts the branch back, and the feedback says so.
    pub fn lend<T>(&self, unit: &Unit, agent: impl FnOnce() -> T) -> Result<(T, Option<Feedback>)> {
        let Some(head) = self.head()? else {
            return Ok((agent(), None));
        };
        self.restore_config()?;
        let list = ["for-each-ref", "--format=%(objectname)", "refs/heads"];
        let tips = self.git().run(&list)?.lines().map(Into::into).collect();
        let loan = Loan {
            head,
            tips,
            edits: self.edits_to_show()?,
            recased: self.recased_names()?,
        };
        self.note(|notes| {
            notes.unit = Some(unit.label().into());
            notes.step = Some(OpenStep::Lent(loan.clone()));
        })?;
        self.show_edits(&loan)?;
        let answer = agent();
        let feedback = self.take_back(unit.label(), &loan)?;
        self.note(|notes| {
            notes.step = None;
            // Or, after a kill before the next look, this agent's work would pass for a person's.
            if self.kind == WorkspaceKind::InPlace {
                notes.files = None;
            }
        })?;
        Ok((answer, feedback))
    }

    /// The branch that HEAD must be on. None if it must be detached.
    fn own_branch(&self) -> Option<&String> {
        match self.kind {
            WorkspaceKind::Job => None,
            _ => self.origin.branch.as_ref(),
        }
    }

    /// A commit made anywhere else would not be where the run says that its work is.
    pub(super) fn refuse_other_branch(&self) -> Result<()> {
        let Some(branch) = self.own_branch() else {
            return Ok(());
        };
        if self.git().branch().as_ref() == Some(branch) {
            return Ok(());
        }
        refuse!(
            format!("{} is no longer on the run's branch", self.top.display()),
            hint = self.way_back_to(branch)?.join(" && ")
        )
    }

    /// The commands by which a person gets this workspace onto the branch.
    fn way_back_to(&self, branch: &str) -> Result<Vec<String>> {
        let status = self.git().status()?;
        let states: Vec<_> = status.paths.iter().map(|(_, state)| *state).collect();
        let mut steps = Vec::new();
        let is_inside = dunce::canonicalize(".").is_ok_and(|here| here.starts_with(&self.top));
        if !is_inside {
            let top = text::shell_word(&self.top.to_string_lossy());
            steps.push(format!("cd {top}"));
        }
        // git stashes nothing while a conflict is open, even one whose command was quit.
        if states.contains(&PathState::Unmerged) {
            steps.push("git add --update".into());
        }
        if let Some(command) = self.unfinished_operation()? {
            steps.push(format!("git {command} --quit"));
        }
        if states.iter().any(|state| *state != PathState::Untracked) {
            steps.push("git stash".into());
        }
        steps.push(format!("git switch {}", text::shell_word(branch)));
        Ok(steps)
    }

    pub(super) fn take_back(&self, unit: &str, loan: &Loan) -> Result<Option<Feedback>> {
        self.withdraw_edits(loan)?;
        self.stage_recased(&loan.recased)?;
        let git = self.git();
        let head = git.find("HEAD")?;
        let attached = git.branch().as_ref() == self.own_branch();
        let rebasing = self.unfinished_operation()? == Some("rebase");
        if attached && !rebasing && head.as_ref() == Some(&loan.head) {
            return Ok(None);
        }
        // Where the branch may stay: at the agent's commits, if they only add to it.
        let tip = match self.own_branch() {
            Some(branch) => tip_of(git, branch)?,
            None if attached && self.kind == WorkspaceKind::InPlace => head.clone(),
            None => None,
        };
        let kept_tip = match &tip {
            Some(tip) if git.is_ancestor(&loan.head, tip)? => tip,
            _ => &loan.head,
        };
        let on_track = match &head {
            Some(head) if !rebasing && git.is_ancestor(kept_tip, head)? => {
                !self.has_older_commits(kept_tip, head, loan)?
            }
            _ => false,
        };
        if on_track {
            self.attach(self.without_forbidden_commits(&loan.head, kept_tip)?)?;
            return Ok(None);
        }
        let kept_tip = self.without_forbidden_commits(&loan.head, kept_tip)?;
        let others = [head.as_deref(), tip.as_deref()];
        self.return_to(unit, kept_tip, others).map(Some)
    }

    /// Whether the way from `from` to `to` has commits that another branch had before the agent.
    fn has_older_commits(&self, from: &str, to: &str, loan: &Loan) -> Result<bool> {
        let count = ["rev-list", "--count", "--stdin"];
        let mut range = format!("{to}\n^{from}\n");
        let all = self.git().feed(&count, range.as_bytes())?;
        range.extend(loan.tips.iter().map(|tip| format!("^{tip}\n")));
        Ok(all != self.git().feed(&count, range.as_bytes())?)
    }

    /// `tip`, or `base` if a commit between them holds a file that no commit may hold. Their
    /// changes are in the files all the same.
    fn without_forbidden_commits<'a>(&self, base: &'a str, tip: &'a str) -> Result<&'a str> {
        if base == tip {
            return Ok(tip);
        }
        let survey = self.survey()?;
        let bystanders = self.bystanders()?;
        let mut added = self.git().changes_of_commits(base, tip)?;
        added.retain(|change| change.before.is_none() || bystanders.is_own_config(&change.path));
        if !self.notes()?.private_plan {
            added.retain(|change| !self.is_plan(&change.path));
        }
        let sizes = self.blob_sizes(&added)?;
        let mut forbidden = Vec::new();
        for (change, size) in added.iter().zip(sizes) {
            if size > LARGEST_FILE
                || self.is_plan(&change.path)
                || self.obstacle_to_adding(change).is_some()
                || bystanders.stays_out(&self.top, &change.path, false, &survey.kinds)
            {
                forbidden.push(&change.path);
            }
        }
        if forbidden.is_empty() {
            return Ok(tip);
        }
        self.notice(format!(
            "The commits up to {} were taken off the branch, and their changes left in the files, \
             since they hold: {}",
            text::short_commit(tip),
            listed(forbidden)
        ));
        Ok(base)
    }

    fn blob_sizes(&self, added: &[Change]) -> Result<Vec<u64>> {
        let objects = added.iter().filter_map(|change| change.after.as_ref());
        let input: String = objects.map(|entry| entry.object.clone() + "\n").collect();
        let ask = ["cat-file", "--batch-check=%(objectsize)"];
        let sizes = self.git().feed(&ask, input.as_bytes())?;
        // The commit of a submodule is "missing".
        Ok(sizes
            .lines()
            .map(|size| size.parse().unwrap_or(0))
            .collect())
    }

    /// Puts HEAD on the workspace's own branch, at this commit. The files stay as they are.
    pub(super) fn attach(&self, commit: &str) -> Result<()> {
        let git = self.git();
        let Some(branch) = self.own_branch() else {
            let detach = ["update-ref", "-m", "ralph", "--no-deref", "HEAD", commit];
            return git.run(&detach).map(drop);
        };
        let branch = format!("refs/heads/{branch}");
        git.run(&["update-ref", "-m", "ralph", &branch, commit])?;
        git.run(&["symbolic-ref", "HEAD", &branch]).map(drop)
    }

    /// Saves the files and the commits in `others`, and returns the workspace to `tip`.
    fn return_to(&self, unit: &str, tip: &str, others: [Option<&str>; 2]) -> Result<Feedback> {
        let git = self.git();
        let mut parents: Vec<&str> = others.into_iter().flatten().collect();
        parents.dedup();
        if others[0].is_none() {
            // HEAD is on a branch with no commit yet.
            parents.insert(0, tip);
            git.run(&["update-ref", "--no-deref", "HEAD", tip])?;
        }
        let snapshot = self.look()?;
        let all = git.compose(&parents, &snapshot.changes, "Unfinished work")?;
        let saved = self.save("saved", unit, &all)?;
        self.notice(format!(
            "The run's branch was left or rewritten during {unit}, and ralph put it back. \
             What was there is saved as {saved}"
        ));
        self.remove_obstacles(&snapshot)?;
        // Detached first, so that no other branch moves.
        git.run(&["update-ref", "--no-deref", "HEAD", &snapshot.head])?;
        self.switch(&Switch {
            files_from: snapshot.commit,
            files_to: tip.into(),
            head_from: snapshot.head,
            head_to: tip.into(),
        })?;
        self.attach(tip)?;
        self.restore_config()?;
        Ok(Feedback::OffBranch { saved })
    }

    /// The git command that was begun and not finished, if any.
    pub(super) fn unfinished_operation(&self) -> Result<Option<&'static str>> {
        let own = self.git_folder()?;
        let mut operations = OPERATIONS.into_iter();
        let found = operations.find(|(marker, _)| own.join(marker).exists());
        Ok(found.map(|(_, command)| command))
    }

    pub(super) fn refuse_unfinished_operation(&self) -> Result<()> {
        if let Some(command) = self.unfinished_operation()? {
            refuse!(
                "a {command} is in progress",
                hint = "finish it, or run `git {command} --abort`"
            );
        }
        Ok(())
    }

    /// Makes git forget every unfinished command. HEAD and the files stay as they are.
    pub(super) fn quit_operations(&self) -> Result<()> {
        let own = self.git_folder()?;
        for (marker, command) in OPERATIONS {
            if own.join(marker).exists() {
                self.git().run(&[command, "--quit"])?;
            }
        }
        Ok(())
    }
}
