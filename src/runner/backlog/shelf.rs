//! Giving up on a task without losing its work.

use anyhow::Result;

use super::{Backlog, REPAIR};
use crate::runner::run::hold;
use crate::store::journal::{Event, GaveUp};
use crate::sys::file;
use crate::sys::git::Git;
use crate::{evidence, text};

impl Backlog<'_> {
    /// Keeps a commit under a ref that is not in use, and gives the ref.
    pub(super) fn save(&self, task: &str, kind: &str, commit: &str) -> Result<String> {
        let (git, stem) = (Git(&self.run.dir), self.ref_name(task, kind));
        let mut names = std::iter::once(stem.clone())
            .chain((2..u32::MAX).map(|count| format!("{stem}-{count}")));
        let name = names
            .find(|name| git.resolve(name).is_err())
            .unwrap_or_default();
        git.run(&["update-ref", &name, commit, ""])?;
        Ok(name)
    }

    fn ref_name(&self, task: &str, kind: &str) -> String {
        let plain = task.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        format!(
            "refs/ralph/{}/{kind}/{}",
            self.run.stored.id,
            if plain {
                task.into()
            } else {
                format!("task-{}", text::slug(task))
            }
        )
    }

    /// Saves a task's work, takes it out of the tree and marks the task blocked. Every step can be repeated.
    pub(super) fn give_up(&self, task: &str) -> Result<()> {
        let (settings, bench) = (&self.run.settings, self.locate(task)?);
        let effort = hold(&self.ledger)
            .in_hand
            .get(task)
            .cloned()
            .unwrap_or_default();
        let _turn = hold(&self.landing);
        let saved = match &effort.base {
            _ if settings.run.no_commit || !bench.dir.exists() => None,
            _ if bench.own.is_some() => Some(self.save(task, "blocked", &self.wrap_up(&bench)?)?),
            Some(base) => {
                let head = Git(&bench.dir).resolve("HEAD")?;
                self.shelve(
                    task,
                    if effort.head.as_ref() == Some(&head) {
                        base
                    } else {
                        &head
                    },
                )?
            }
            None => None,
        };
        let tries = text::counted(effort.attempts as usize, "attempt");
        let reason = if effort.declined {
            effort.reason
        } else {
            format!("{tries} failed: {}", effort.reason)
        };
        {
            let _tree = hold(&self.tree);
            let plan = evidence::read_plan(&self.plan)?;
            if let Some(open) = plan.family(task).iter().find(|item| item.workable()) {
                file::replace(&self.plan, plan.blocked(open, &reason).as_bytes())?;
            }
        }
        self.keep_books(&if task == REPAIR {
            "Set aside the work on the checks".into()
        } else {
            format!("Mark {} as blocked", text::line(task, 60))
        })?;
        self.log(&Event::GaveUp(GaveUp {
            task: task.into(),
            reason,
            saved,
        }))?;
        self.clear(&bench)
    }

    /// Returns all but the plan to `base`, having saved it. History is not rewritten: the next commit undoes any that
    /// the agent made.
    fn shelve(&self, task: &str, base: &str) -> Result<Option<String>> {
        let top = Git(&self.run.dir).top();
        let (git, plan) = (Git(&top), dunce::canonicalize(&self.plan)?);
        let mut paths = vec![".".to_owned()];
        paths.extend(
            plan.strip_prefix(&top)
                .ok()
                .map(|plan| format!(":(exclude,literal){}", plan.display())),
        );
        let scoped = |words: &[&str]| {
            git.run(
                &words
                    .iter()
                    .copied()
                    .chain(["--"])
                    .chain(paths.iter().map(String::as_str))
                    .collect::<Vec<_>>(),
            )
        };
        let mut last = None::<String>;
        let mut saved =
            Some(self.ref_name(task, "blocked")).filter(|name| git.resolve(name).is_ok());
        // Tracked files go first, so that new files are told from ignored ones by the project's rules, not the agent's.
        for untracked_too in [false, true] {
            let tree = git.snapshot()?;
            let (since, kinds) = last
                .as_deref()
                .map_or((base, "--diff-filter=ADMT"), |last| {
                    (last, "--diff-filter=A")
                });
            let unsaved = scoped(&["diff-tree", "-r", "--name-only", kinds, since, &tree])?;
            let at_base =
                |path: &str| last.is_some() && git.resolve(&format!("{base}:{path}")).is_ok();
            if unsaved.lines().any(|path| !at_base(path)) {
                let name = self.save(
                    task,
                    "blocked",
                    &git.commit_tree(&tree, "HEAD", "Unfinished work")?,
                )?;
                saved = saved.filter(|_| last.is_some()).or(Some(name));
            }
            if untracked_too {
                git.run(&["add", "--all"])?;
            }
            if !scoped(&["diff-index", "--name-only", base])?.is_empty() {
                scoped(&["restore", "--source", base, "--staged", "--worktree"])?;
            }
            last = Some(tree);
        }
        Ok(saved)
    }
}
