//! Where a loop works, and whether it commits.

use super::Settings;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkspaceMode {
    /// Nothing is committed: a session, `--no-commit`, or a run with neither a plan nor `--worktree`.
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
    pub fn workspace(&self) -> WorkspaceMode {
        // A session may have a plan too, but only a backlog counts attempts.
        let backlog = self.plan.is_some() && self.run.attempts.is_some();
        if self.run.jobs.is_some() {
            WorkspaceMode::Jobs
        } else if self.run.worktree {
            WorkspaceMode::Branch
        } else if backlog && !self.run.no_commit {
            WorkspaceMode::InPlace
        } else {
            WorkspaceMode::Folder
        }
    }
}
