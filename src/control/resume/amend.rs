//! What a resume's options make of a loop's settings.

use anyhow::Result;

use super::Resume;
use crate::error::refuse;
use crate::settings::permissions::PermissionOptions;
use crate::settings::{RunSettings, Settings, WorkspaceMode};
use crate::store::{Loop, journal};

impl Resume {
    /// Sets the review, the agents and the number of jobs. A run needs these before it opens its
    /// workspaces, and so before the rest is amended.
    pub fn rearrange(&self, stored: &Loop, settings: &mut Settings) -> Result<()> {
        self.amend_review(settings);
        settings.run.choose(&self.run.agents);
        settings.imply_promise();
        match self.run.jobs {
            Some(jobs) => amend_jobs(stored, settings, jobs),
            None => Ok(()),
        }
    }

    fn amend_review(&self, settings: &mut Settings) {
        if let Some(model) = &self.run.review {
            settings.run.review = true;
            settings.run.review_model = Some(model.clone()).filter(|model| !model.is_empty());
        }
        if self.run.no_review {
            settings.run.review = false;
        }
    }

    /// Puts what was given in place of what the loop had.
    pub(super) fn amend(&self, settings: &mut Settings) -> Result<()> {
        settings.limits = settings.limits.with(&self.limits);
        if !self.verify.is_empty() {
            settings.verify.clone_from(&self.verify);
            settings.imply_promise();
        }
        if self.run.setup.is_some() && !settings.makes_worktrees() {
            refuse!(
                "--setup prepares worktrees, and this run has none",
                hint = "resume without it"
            );
        }
        let run = &mut settings.run;
        if let Some(model) = &self.run.model {
            run.model = Some(model.clone());
        }
        if let Some(setup) = &self.run.setup {
            run.setup = Some(setup.clone());
        }
        if let Some(template) = &self.run.commit_message {
            run.commit_message = Some(template.clone());
        }
        run.extra_usage |= self.run.extra_usage;
        self.amend_permissions(run)?;
        run.claude_args.extend_from_slice(&self.run.claude_args);
        run.give_way_to_passed();
        settings.refuse_unworkable()
    }

    fn amend_permissions(&self, run: &mut RunSettings) -> Result<()> {
        if run.agent.is_some() && self.run.permissions != PermissionOptions::default() {
            refuse!(
                "--permissions and --allow do not bind this run's --agent",
                hint = "resume without them"
            );
        }
        if let Some(mode) = self.run.permissions.permissions {
            run.permissions.mode = mode;
            run.permissions.is_default = false;
            run.forget_passed_mode();
        }
        for pattern in &self.run.permissions.allow {
            if !run.permissions.allow.contains(pattern) {
                run.permissions.allow.push(pattern.clone());
            }
        }
        Ok(())
    }
}

fn amend_jobs(stored: &Loop, settings: &mut Settings, jobs: u32) -> Result<()> {
    let mode = settings.workspace();
    if mode == WorkspaceMode::Jobs && settings.plan.is_some() {
        settings.run.jobs = Some(jobs);
        return Ok(());
    }
    if jobs == 1 {
        return Ok(());
    }
    if settings.plan.is_none() {
        refuse!(
            "--jobs shares out tasks, and this run has no plan",
            hint = "resume without it"
        );
    }
    if mode != WorkspaceMode::Branch {
        refuse!(
            "--jobs needs worktrees, and this run works in your checkout",
            hint = "resume without it, or start a new run with it, \
             which passes over the ticked tasks"
        );
    }
    refuse_half_done(stored)?;
    settings.run.jobs = Some(jobs);
    Ok(())
}

/// A job could not take over what is unfinished in the run's own worktree.
fn refuse_half_done(stored: &Loop) -> Result<()> {
    if let Some(unit) = journal::ledger(&stored.journal())?.in_hand.keys().next() {
        refuse!(
            format!("{} is half done in the run's one worktree", unit.label()),
            hint = "resume without --jobs, and add it after a `ralph pause` that leaves no task \
             half done"
        );
    }
    Ok(())
}
