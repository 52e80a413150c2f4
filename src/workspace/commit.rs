//! `git commit` with the project's hooks and signer, and whose fault it is if that fails.

use std::ffi::OsString;
use std::fs;

use anyhow::{Result, bail};

use super::Workspace;
use super::hook_runs::HookRuns;
use super::land::Candidate;
use super::notes::OpenStep;
use crate::error::fail;
use crate::evidence::Site;
use crate::judge::feedback::Check;
use crate::sys::git;
use crate::sys::process::{Order, Program};

#[derive(Clone, Copy, PartialEq)]
pub enum Hooks {
    Run,
    Skip,
}

pub enum Committed {
    /// The commit has just the candidate's files.
    AsJudged { commit: String, hooks_said: String },
    /// A hook changed the files. The new candidate is on no branch, and has yet to be judged.
    Altered {
        commit: Candidate,
        hooks_said: String,
    },
    /// A hook objected to the files or to the message.
    Rejected { check: Check, for_message: bool },
    /// The run was stopped first.
    Stopped,
}

impl Workspace {
    /// Commits a candidate whose files are in the folder. An error is the machine's, and not the
    /// work's.
    pub fn commit(&self, site: &Site, candidate: &Candidate, message: &str) -> Result<Committed> {
        self.refuse_other_branch()?;
        self.git().set_index(&candidate.commit)?;
        let step = OpenStep::Examining {
            files: candidate.commit.clone(),
            head: candidate.parent.clone(),
        };
        self.during(step, || {
            let commit = || self.run_commit(site, &["--allow-empty", "-m", message], &[]);
            let (mut check, mut hooks) = commit()?;
            // pre-commit's formatters fail whenever they have mended something.
            if hooks.failed.is_some() && self.stage_mended_files(candidate)? {
                (check, hooks) = commit()?;
            }
            let head = self.git().resolve("HEAD")?;
            // git may have made the commit before it was stopped.
            if head == candidate.parent {
                self.note_leftovers(&candidate.commit, &self.survey()?)?;
                self.note_agents_files()?;
                return rejection(site, check, hooks);
            }
            if hooks.any {
                return self.after_hooks(site, candidate, head, check.output);
            }
            Ok(Committed::AsJudged {
                commit: head,
                hooks_said: String::new(),
            })
        })
    }

    /// Stages what a hook has changed in the work's own files, and says whether there was any.
    fn stage_mended_files(&self, candidate: &Candidate) -> Result<bool> {
        let git = self.git();
        let work = git.changes_between(&candidate.parent, &candidate.commit)?;
        let paths: Vec<_> = work.into_iter().map(|change| change.path).collect();
        let index = self.git_folder()?.join("index");
        let mut mended = git.changes_with(&index, &paths, &candidate.commit)?;
        mended.retain(|change| paths.contains(&change.path));
        if mended.is_empty() {
            return Ok(false);
        }
        git.set_index(&self.commit_of(&candidate.commit, &mended)?)?;
        Ok(true)
    }

    fn after_hooks(
        &self,
        site: &Site,
        candidate: &Candidate,
        mut commit: String,
        hooks_said: String,
    ) -> Result<Committed> {
        let git = self.git();
        let bystanders = self.bystanders()?;
        let survey = self.survey()?;
        let mut altered = git.changes_between(&candidate.commit, &commit)?;
        let altered_in_all = altered.len();
        // A hook that ends in `git add --all` takes in bystanders too.
        altered.retain(|change| {
            let tracked = change.before.is_some();
            !bystanders.stays_out(&self.top, &change.path, tracked, &survey.kinds)
                && self.obstacle_to_adding(change).is_none()
        });
        if altered.len() < altered_in_all {
            git.set_index(&self.commit_of(&candidate.commit, &altered)?)?;
            let amend = ["--amend", "--no-edit", "--allow-empty"];
            self.commit_without_hooks(site, &amend)?;
            commit = git.resolve("HEAD")?;
        }
        if altered.is_empty() {
            self.tidy(&commit, &commit)?;
            return Ok(Committed::AsJudged { commit, hooks_said });
        }
        self.attach(&candidate.parent)?;
        self.tidy(&commit, &candidate.parent)?;
        self.note(|notes| notes.files = Some(commit.clone()))?;
        let commit = Candidate {
            commit,
            parent: candidate.parent.clone(),
        };
        Ok(Committed::Altered { commit, hooks_said })
    }

    /// Commits the index, for a commit that claims nothing. It is signed like any other.
    pub(super) fn commit_without_hooks(&self, site: &Site, options: &[&str]) -> Result<()> {
        let words = git::without_hooks(&[&["commit", "--quiet"], options].concat());
        let check = self
            .enter(site)
            .in_folder(&self.top)
            .run("git commit", &Program::Git(words));
        if !check.passed() {
            bail!("git commit failed: {}", check.last_words());
        }
        Ok(())
    }

    /// Commits the plan alone, if it has changed. If a hook objects, the plan stays uncommitted.
    pub(super) fn commit_plan(&self, site: &Site, message: &str, hooks: Hooks) -> Result<()> {
        let Some(change) = self.plan_change()? else {
            return Ok(());
        };
        let git = self.git();
        let head = git.resolve("HEAD")?;
        let with_plan = self.commit_of(&head, std::slice::from_ref(&change))?;
        if git.changes_between(&head, &with_plan)?.is_empty() {
            return Ok(());
        }
        self.refuse_other_branch()?;
        if hooks == Hooks::Skip {
            git.set_index(&with_plan)?;
            return self.commit_without_hooks(site, &["-m", message]);
        }
        let plan = [self.top.join(&change.path)];
        git.run(&git::with_paths(&["add", "--force"], &plan))?;
        let only = git::with_paths(&["--only"], &plan);
        let (check, _) = self.run_commit(site, &["-m", message], &only)?;
        if !check.passed() {
            self.notice(format!(
                "The plan's last changes are not committed: {}",
                check.last_words()
            ));
        }
        self.note_leftovers(&git.resolve("HEAD")?, &self.survey()?)
            .map(drop)
    }

    /// Finds out before any agent is paid whether commits can be signed with nobody there.
    pub(super) fn try_signing(&self, site: &Site) -> Result<()> {
        if !self.git().is_enabled("commit.gpgSign")? {
            return Ok(());
        }
        let words = [
            "commit-tree",
            "-S",
            "-m",
            "A trial of signing",
            "HEAD^{tree}",
        ];
        let check = site.run(
            "git commit-tree",
            &Program::Git(words.map(Into::into).into()),
        );
        if !check.passed() && (site.order)() == Order::GoOn {
            fail!(
                format!(
                    "git cannot sign a commit with no terminal: {}",
                    check.last_words()
                ),
                hint = "unlock the key in an agent, or turn commit.gpgSign off"
            );
        }
        Ok(())
    }

    fn run_commit(
        &self,
        site: &Site,
        options: &[&str],
        paths: &[OsString],
    ) -> Result<(Check, HookRuns)> {
        let mut words: Vec<OsString> = vec!["commit".into(), "--quiet".into()];
        words.push("--cleanup=whitespace".into());
        words.extend(options.iter().map(Into::into));
        words.extend_from_slice(paths);
        // git's exit status does not say which hook failed, or how. Its trace does.
        let scratch = tempfile::tempdir()?;
        let trace = scratch.path().join("trace");
        if let Some(checkout) = &self.checkout {
            checkout.wrap_hooks()?;
        }
        let tracing = [("GIT_TRACE2_EVENT".into(), trace.display().to_string())];
        let check = self.enter(site).in_folder(&self.top).run_with(
            "git commit",
            &Program::Git(words),
            &tracing,
        );
        let hooks = HookRuns::read(&fs::read_to_string(trace).unwrap_or_default());
        Ok((check, hooks))
    }
}

fn rejection(site: &Site, check: Check, hooks: HookRuns) -> Result<Committed> {
    if (site.order)() != Order::GoOn {
        return Ok(Committed::Stopped);
    }
    match hooks.failed {
        None => bail!("{}: {}", check.summary(), check.last_words()),
        Some((hook, Some(126 | 127 | -1))) => {
            bail!("the {hook} hook cannot run: {}", check.last_words())
        }
        Some((hook, _)) => Ok(Committed::Rejected {
            for_message: hook.ends_with("commit-msg"),
            check,
        }),
    }
}
