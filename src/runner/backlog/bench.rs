//! Where a task's files are, and how they get onto the run's branch.

use std::path::PathBuf;

use anyhow::Result;

use super::{Backlog, Ticket};
use crate::runner::run::hold;
use crate::runner::worktree;
use crate::sys::git::Git;
use crate::text;

pub struct Bench {
    pub dir: PathBuf,
    pub plan: PathBuf,
    /// The top of the task's own worktree, with `--jobs`.
    pub own: Option<PathBuf>,
}

impl Backlog<'_> {
    pub(super) fn locate(&self, task: &str) -> Result<Bench> {
        let run = self.run;
        let Some(main) = run
            .about
            .worktree
            .as_ref()
            .filter(|_| run.settings.run.jobs.is_some())
        else {
            return Ok(Bench {
                dir: run.dir.clone(),
                plan: self.plan.clone(),
                own: None,
            });
        };
        let own = main.with_file_name(format!(
            "task-{}-{:04x}",
            text::slug(task),
            text::hash(task) >> 48
        ));
        Ok(Bench {
            dir: own.join(run.dir.strip_prefix(main)?),
            plan: own.join(self.plan.strip_prefix(main)?),
            own: Some(own),
        })
    }

    pub(super) fn bench(&self, ticket: &Ticket) -> Result<Bench> {
        let (run, bench) = (self.run, self.locate(&ticket.task)?);
        if let Some(own) = &bench.own {
            let tip = self.tip()?;
            {
                let _tree = hold(&self.tree);
                worktree::ensure(&run.dir, own, &["--detach", &tip])?;
            }
            worktree::set_up(
                &run.site(&bench.dir, ticket.number, Some(&ticket.task), &|| {
                    run.order()
                }),
                own,
            )?;
        }
        Ok(bench)
    }

    /// Removes a task's worktree once its work has landed or is saved.
    pub(super) fn clear(&self, bench: &Bench) -> Result<()> {
        let _tree = hold(&self.tree);
        bench
            .own
            .iter()
            .filter(|own| own.exists())
            .try_for_each(|own| worktree::remove(&self.run.dir, own, true))
    }

    /// Removes the worktrees that a killed run did not get to.
    pub(super) fn sweep(&self) -> Result<()> {
        let ledger = hold(&self.ledger).clone();
        let closed = ledger
            .accepted
            .iter()
            .chain(&ledger.given_up)
            .filter(|task| !ledger.in_hand.contains_key(*task));
        closed
            .into_iter()
            .try_for_each(|task| self.clear(&self.locate(task)?))
    }

    /// The tip of the run's own branch, with whatever a person has done to the plan there.
    pub(super) fn tip(&self) -> Result<String> {
        let _tree = hold(&self.tree);
        worktree::record(&self.run.dir, "Update the plan")?;
        Git(&self.run.dir).resolve("HEAD")
    }

    /// One commit of all that the task has changed in its worktree.
    pub(super) fn wrap_up(&self, bench: &Bench) -> Result<String> {
        let git = Git(&bench.dir);
        let base = git.run(&[
            "merge-base",
            "HEAD",
            &format!(
                "refs/heads/{}",
                self.run.about.branch.clone().unwrap_or_default()
            ),
        ])?;
        git.commit_tree(&git.snapshot()?, &base, "Unfinished work")
    }

    /// Puts `work` on top of `tip`, staged. If the two conflict, it saves the work, leaves `tip` and gives the diff.
    pub(super) fn rebase(
        &self,
        bench: &Bench,
        task: &str,
        work: &str,
        tip: &str,
    ) -> Result<Option<String>> {
        let git = Git(&bench.dir);
        git.run(&["add", "--all"])?;
        git.run(&["checkout", "--quiet", "--force", "--detach", tip])?;
        let Err(error) = git.run(&["cherry-pick", "--no-commit", work]) else {
            return Ok(None);
        };
        self.save(task, "conflict", work)?;
        if git.run(&["ls-files", "--unmerged", ":/"])?.is_empty() {
            return Err(error);
        }
        git.run(&["reset", "--quiet", "--hard"])?;
        git.diff(&format!("{work}^"), work).map(Some)
    }

    /// Moves the run's branch to a commit on its tip. False if a person's edit got there first: it must land again.
    pub(super) fn advance(&self, commit: &str) -> Result<bool> {
        let (_tree, git) = (hold(&self.tree), Git(&self.run.dir));
        match git.run(&["merge", "--quiet", "--ff-only", commit]) {
            Err(error)
                if git.changes()?.paths.is_empty()
                    && git
                        .run(&["merge-base", "--is-ancestor", "HEAD", commit])
                        .is_ok() =>
            {
                Err(error)
            }
            merged => Ok(merged.is_ok()),
        }
    }

    /// Commits ralph's own change to the plan. In the person's checkout a hook may refuse, and then it waits for the
    /// next commit.
    pub(super) fn keep_books(&self, message: &str) -> Result<()> {
        let (run, _tree) = (self.run, hold(&self.tree));
        if run.about.worktree.is_some() {
            return worktree::record(&run.dir, message);
        }
        if !run.settings.run.no_commit && Git(&run.dir).stage()? {
            worktree::commit(&run.site(&run.dir, 0, None, &|| run.order()), message);
        }
        Ok(())
    }
}
