//! Where a loop works, and whether it commits.

use super::Settings;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkspaceMode {
    /// Nothing is committed: a session, `--no-commit`, or a run with neither a plan nor
    /// `--worktree`.
    Folder,
    /// A backlog that commits on the person's branch.
    InPlace,
    /// `--worktree`.
    Branch,
    /// `--jobs`.
    Jobs,
}

impl WorkspaceMode {
    pub fn commits(self) -> bool {
        self != Self::Folder
    }

    pub fn own_branch(self) -> bool {
        matches!(self, Self::Branch | Self::Jobs)
    }
}

impl Settings {
    /// A score is always measured in worktrees.
    pub fn makes_worktrees(&self) -> bool {
        self.workspace().own_branch() || self.run.objective.is_some()
    }

    pub fn workspace(&self) -> WorkspaceMode {
        // A session may have a plan too, but only a backlog counts attempts.
        let backlog = self.plan.is_some() && self.run.attempts.is_some();
        let experiments = self.run.objective.is_some();
        // A job is on no branch, so not even a kill leaves an experiment on the run's.
        if self.run.jobs.is_some() || (experiments && self.run.worktree) {
            WorkspaceMode::Jobs
        } else if self.run.worktree {
            WorkspaceMode::Branch
        } else if experiments || (backlog && !self.run.no_commit) {
            WorkspaceMode::InPlace
        } else {
            WorkspaceMode::Folder
        }
    }
}
