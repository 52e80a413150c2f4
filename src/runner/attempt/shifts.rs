//! Gives an agent the workspace and the plan for one process at a time.
//!
//! One call may take several processes, with hours of waiting for a usage limit between them. What
//! a person does in their checkout meanwhile is not the attempt's.

use std::cell::RefCell;

use anyhow::Result;

use crate::agent::Answer;
use crate::evidence;
use crate::judge::feedback::Feedback;
use crate::judge::goals::edits::Edits;
use crate::plan::Plan;
use crate::runner::call::AgentProcess;
use crate::runner::guard::{self, Guard};
use crate::runner::job::Job;
use crate::store::journal::Event;
use crate::sys::sync::hold;
use crate::workspace::{Snapshot, Workspace, WorkspaceKind};

pub struct Shifts<'a> {
    job: &'a Job<'a>,
    workspace: &'a Workspace,
    /// As it was handed out.
    plan: Option<&'a Plan>,
    base: Option<String>,
    left: RefCell<LeftBehind>,
}

/// What the processes so far have left.
#[derive(Default)]
pub struct LeftBehind {
    /// None where ralph does not commit.
    pub snapshot: Option<Snapshot>,
    pub edits: Edits,
    pub off_branch: Option<Feedback>,
    processes: u32,
}

impl<'a> Shifts<'a> {
    pub fn new(
        job: &'a Job<'a>,
        workspace: &'a Workspace,
        plan: Option<&'a Plan>,
        base: Option<String>,
    ) -> Self {
        Self {
            job,
            workspace,
            plan,
            base: base.filter(|_| workspace.kind != WorkspaceKind::Folder),
            left: RefCell::default(),
        }
    }

    /// None if a person has committed since the last process, so that the work needs a new base.
    pub fn run(&self, process: AgentProcess) -> Result<Option<Answer>> {
        let mut left = self.left.borrow_mut();
        if let Some(last) = &left.snapshot
            && self.workspace.kind == WorkspaceKind::InPlace
        {
            if self.workspace.head()?.as_ref() != Some(&last.head) {
                return Ok(None);
            }
            self.workspace.note_persons_edits()?;
        }
        let answer = self.guarded(process, &mut left)?;
        left.processes += 1;
        left.snapshot = self.snapshot()?;
        if let Some(snapshot) = &left.snapshot
            && (answer.failure.is_some() || self.job.link.is_halted())
        {
            self.job.link.log(Event::CutOff {
                task: self.job.unit.clone(),
                head: snapshot.head.clone(),
            })?;
        }
        Ok(Some(answer))
    }

    pub fn finish(&self) -> Result<LeftBehind> {
        let mut left = self.left.take();
        if left.processes == 0 {
            left.snapshot = self.snapshot()?;
        }
        if let Some((base, work)) = self.base.as_ref().zip(left.snapshot.as_ref()) {
            let site = self.job.site(self.workspace);
            if site.relock(base, &work.commit, &self.job.goals)? {
                left.snapshot = self.snapshot()?;
            }
        }
        Ok(left)
    }

    fn snapshot(&self) -> Result<Option<Snapshot>> {
        let take = |base: &String| self.workspace.snapshot(&self.job.unit, base);
        self.base.as_ref().map(take).transpose()
    }

    /// Afterwards takes back what the agent may not do to the branch or the plan.
    fn guarded(&self, process: AgentProcess, left: &mut LeftBehind) -> Result<Answer> {
        let Self { job, workspace, .. } = *self;
        let Some((handed_out, path)) = self.plan.zip(workspace.plan()) else {
            let (answer, off_branch) = workspace.lend(&job.unit, process)?;
            left.off_branch = off_branch.or(left.off_branch.take());
            return answer;
        };
        let read_again;
        let before = if left.processes == 0 {
            handed_out
        } else {
            read_again = evidence::read_plan(&path, job.run.settings.reading)?;
            &read_again
        };
        let guard = Guard {
            stored: &job.run.stored,
            unit: &job.unit,
            path: &path,
        };
        guard.begin(before)?;
        guard.show_step(before, job.step.get())?;
        let (answer, off_branch) = workspace.lend(&job.unit, process)?;
        if let Some(moved) = guard.take_back_move(before, &workspace.dir, self.base.as_deref())? {
            job.link.notice(format!(
                "An agent moved the plan to {moved}. ralph has moved it back, since the run and its \
                 merge read it where it was. Move it when you have the work."
            ));
        }
        // A plain `git checkout .` takes away what ralph has not committed yet, which is no damage.
        if off_branch.is_some()
            || (!guard.is_unchanged(before) && workspace.plan_is_as_committed()?)
        {
            guard.restore(before)?;
        }
        left.off_branch = off_branch.or(left.off_branch.take());
        left.edits.add(guard.end(before)?);
        if workspace.kind == WorkspaceKind::Job {
            adopt_additions(job, before, &guard)?;
        }
        answer
    }
}

pub fn adopt_additions(job: &Job, before: &Plan, copy: &Guard) -> Result<()> {
    let _editing = hold(&job.run.plan_editing);
    let own = job.run.plan_path().unwrap_or_default();
    if let Some(notice) = guard::adopt_additions(copy.stored, before, copy.path, &own)? {
        job.link.notice(notice);
    }
    Ok(())
}
