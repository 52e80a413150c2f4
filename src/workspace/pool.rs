//! The workspaces of one run: its main one, and the worktrees that its jobs take and hand back.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, Result, bail};

use super::bystanders::Author;
use super::carry::Uncommitted;
use super::{Notifier, Origin, Workspace, WorkspaceKind, is_ignored, listed};
use crate::evidence::Site;
use crate::judge::Unit;
use crate::settings::{Settings, WorkspaceMode};
use crate::store::{Identity, Loop};
use crate::sys::git::{self, Git};
use crate::sys::sync::hold;
use crate::text::{self, normal};

pub struct Workspaces {
    /// Where the run's branch is checked out, or the folder in which it was started.
    pub main: Workspace,
    pub mode: WorkspaceMode,
    /// What the start tells the person about their uncommitted files.
    pub uncommitted: Vec<String>,
    /// The worktrees that jobs have taken in this process and not handed back.
    taken: Mutex<Vec<PathBuf>>,
    /// With `--jobs`, where the run's branch last stood. Held while it moves.
    known_tip: Mutex<Option<String>>,
}

impl Workspaces {
    /// Only reads.
    pub fn new(
        stored: &Loop,
        about: &Identity,
        settings: &Settings,
        notify: Notifier,
    ) -> Result<Self> {
        let mode = settings.workspace();
        let mut origin = Origin {
            stored: stored.clone(),
            top: about.dir.clone(),
            worktree: about.worktree.clone(),
            inside: PathBuf::new(),
            branch: about.branch.clone(),
            plan: settings.plan.clone(),
            committed_plan: None,
            carried: Vec::new(),
            edited: Vec::new(),
            kept: PathBuf::new(),
            notify,
        };
        if mode.commits() {
            let repository = Git(&about.dir).repository();
            let repository = repository
                .with_context(|| format!("{} is not in a git repository", about.dir.display()))?;
            origin.inside = about.dir.strip_prefix(&repository.top)?.into();
            origin.top = repository.top;
            origin.committed_plan = origin.plan_to_commit(mode);
            origin.kept = match &about.worktree {
                Some(worktree) => worktree.with_file_name("kept"),
                None => repository.own.join("ralph").join(&stored.id),
            };
        }
        let (kind, top) = match &about.worktree {
            Some(worktree) => (WorkspaceKind::Branch, worktree.clone()),
            None if mode.commits() => (WorkspaceKind::InPlace, origin.top.clone()),
            None => (WorkspaceKind::Folder, origin.top.clone()),
        };
        Ok(Self {
            main: Workspace::new(kind, top, Arc::new(origin)),
            mode,
            uncommitted: Vec::new(),
            taken: Mutex::default(),
            known_tip: Mutex::default(),
        })
    }

    /// For a command that only looks, or removes, and so has nothing to tell.
    pub fn open_quietly(stored: &Loop, about: &Identity, settings: &Settings) -> Result<Self> {
        Self::new(stored, about, settings, Box::new(drop))
    }

    /// `instructions` is the text of the prompt and the plan, in which files may be named.
    pub fn find_what_to_carry(&mut self, instructions: &str) -> Result<()> {
        if !self.mode.own_branch() {
            return Ok(());
        }
        let found = Uncommitted::find(&self.persons(), instructions)?;
        self.uncommitted = found.describe();
        let origin = Arc::get_mut(&mut self.main.origin);
        let origin = origin.context("a workspace is already in use")?;
        origin.carried = found.carried;
        origin.edited = found.edited;
        Ok(())
    }

    /// Makes the run's branch and its worktree, or notes what is the person's in their checkout.
    pub fn create(&self) -> Result<()> {
        match (self.main.kind, &self.main.origin.branch) {
            (WorkspaceKind::Branch, Some(branch)) => {
                self.note_start()?;
                self.main.make(&["-b", branch, "HEAD"])
            }
            (WorkspaceKind::InPlace, _) => {
                let earlier = self.main.earlier_leftovers()?;
                self.main.expect_leftovers_of(&earlier)?;
                self.main.keep_config()?;
                self.main.note_what_git_overlooks(Author::Person)
            }
            _ => Ok(()),
        }
    }

    /// Undoes [`Self::create`] for a run that could not start.
    pub fn discard(&self) {
        if let (WorkspaceKind::Branch, Some(branch)) = (self.main.kind, &self.main.origin.branch) {
            let _ = self.main.remove();
            let _ = self.persons_git().run(&["branch", "-D", branch]);
            self.main.remove_parent_if_empty();
        }
    }

    /// Whether opening will change what the checks find in the run's worktrees. If so, all of them
    /// are made ready anew.
    pub fn renew_setup(&self, site: &Site) -> Result<bool> {
        let Some(checkout) = &self.main.checkout else {
            return Ok(false);
        };
        let gains_files = !self.main.missing_files().is_empty();
        if !gains_files && !checkout.is_outdated(site.settings.run.setup.as_deref())? {
            return Ok(false);
        }
        for worktree in self.job_worktrees().iter().chain([&self.main]) {
            worktree.checkout()?.note_unready()?;
        }
        Ok(true)
    }

    /// What must be done before any work, and may take a while.
    pub fn open(&self, site: &Site) -> Result<()> {
        if self.main.kind == WorkspaceKind::InPlace && self.main.origin.committed_plan.is_none() {
            self.main.note(|notes| notes.private_plan = true)?;
        }
        if self.mode.commits() {
            self.main.try_signing(site)?;
        }
        if self.mode.own_branch() {
            self.record_persons_refs()?;
            self.main.carry_missing_files()?;
            self.main.make_ready(site)?;
        }
        if self.mode == WorkspaceMode::Jobs {
            *self.known_tip() = self.main.head()?;
        }
        Ok(())
    }

    /// The workspace in which to work on a unit: the one with its earlier work, or one at the tip.
    pub fn prepare(&self, site: &Site, unit: &Unit) -> Result<Workspace> {
        if self.mode != WorkspaceMode::Jobs {
            self.main.make_ready(site)?;
            return Ok(self.main.clone());
        }
        if let Some(holder) = self.holder_of(unit)? {
            holder.make_ready(site)?;
            return Ok(holder);
        }
        let tip = self.tip()?;
        let job = self.take_worktree()?;
        let reused = job.is_made()? && job.renew(site, &tip).is_ok();
        if !reused {
            // A set-up that fails may only dislike what the last task built.
            if job.is_made()? {
                job.remove()?;
            }
            job.make(&["--detach", &tip])?;
            job.expect_leftovers_of(&self.main.bystanders()?)?;
            job.make_ready(site)?;
        }
        job.note(|notes| notes.unit = Some(unit.label().into()))?;
        Ok(job)
    }

    /// The workspace that has the unfinished work on a unit. None if ralph keeps none.
    pub(super) fn holder_of(&self, unit: &Unit) -> Result<Option<Workspace>> {
        match self.mode {
            WorkspaceMode::Folder => return Ok(None),
            WorkspaceMode::InPlace | WorkspaceMode::Branch => return Ok(Some(self.main.clone())),
            WorkspaceMode::Jobs => {}
        }
        for job in self.job_worktrees() {
            if job.notes()?.holds(unit) {
                return Ok(Some(job));
            }
        }
        Ok(None)
    }

    /// A job's worktree that nobody uses, made or not.
    fn take_worktree(&self) -> Result<Workspace> {
        let mut taken = hold(&self.taken);
        for number in 1..u32::MAX {
            let job = self.worktree_named(&format!("job-{number}"));
            let notes = job.notes()?;
            if notes.unit.is_none() && !notes.kept_aside && !taken.contains(&job.top) {
                taken.push(job.top.clone());
                return Ok(job);
            }
        }
        bail!("no name is left for a worktree")
    }

    /// Ends the work on a unit, which has landed or is saved.
    pub fn release(&self, unit: &Unit) -> Result<()> {
        let Some(workspace) = self.holder_of(unit)? else {
            return Ok(());
        };
        workspace.drop_work_ref(unit)?;
        self.hand_back(&workspace)
    }

    pub(super) fn hand_back(&self, workspace: &Workspace) -> Result<()> {
        if workspace.kind == WorkspaceKind::Job {
            workspace.keep_aside_if_unsaved()?;
        }
        workspace.note(|notes| {
            notes.unit = None;
            notes.files = None;
        })?;
        let mut taken = hold(&self.taken);
        taken.retain(|top| *top != workspace.top);
        Ok(())
    }

    /// The person's own checkout.
    pub(super) fn persons(&self) -> Workspace {
        let origin = &self.main.origin;
        Workspace::new(WorkspaceKind::InPlace, origin.top.clone(), origin.clone())
    }

    pub(super) fn worktree_named(&self, name: &str) -> Workspace {
        let top = self.main.top.with_file_name(name);
        Workspace::new(WorkspaceKind::Job, top, self.main.origin.clone())
    }

    /// The folders beside the run's worktree that are or were worktrees.
    pub(super) fn job_worktrees(&self) -> Vec<Workspace> {
        let folder = self.main.top.parent();
        let entries = folder.and_then(|folder| folder.read_dir().ok());
        let mut names: Vec<String> = Vec::new();
        for entry in entries.into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_job = name.starts_with("job-") || name.starts_with("task-") || name == "clean";
            if is_job && !name.contains('.') {
                names.push(name);
            }
        }
        names.sort();
        names.iter().map(|name| self.worktree_named(name)).collect()
    }

    /// The worktree that ralph 0.1 gave to a task.
    pub(super) fn worktree_of_format_1(&self, unit: &Unit) -> Workspace {
        let slug = text::slug(unit.label());
        let hash = text::hash(unit.label()) >> 48;
        self.worktree_named(&format!("task-{slug}-{hash:04x}"))
    }

    pub(super) fn known_tip(&self) -> MutexGuard<'_, Option<String>> {
        hold(&self.known_tip)
    }
}

impl Origin {
    /// The run's own branch always gets the plan, which would otherwise go with its worktree.
    fn plan_to_commit(&self, mode: WorkspaceMode) -> Option<PathBuf> {
        let plan = self.plan.as_ref().filter(|plan| plan.is_relative())?;
        let plan = normal(&self.inside.join(plan));
        let holder: &Path = &self.top.join(&plan);
        if git::tops(holder).next() != Some(&self.top) {
            return None;
        }
        // git fails for a path behind a link, which it cannot commit either.
        let ignored = is_ignored(Git(&self.top), [&plan]).unwrap_or(false);
        (mode.own_branch() || !ignored).then_some(plan)
    }
}

impl Workspace {
    /// Readies a used worktree for another task.
    fn renew(&self, site: &Site, tip: &str) -> Result<()> {
        self.show_tip(tip)?;
        self.carry_missing_files()?;
        if site.settings.run.setup.is_some() {
            // A set-up may build or generate things from the sources, which are others now.
            self.checkout()?.note_unready()?;
        }
        self.make_ready(site)
    }

    /// Says whether the worktree must stay, and if so tells the person.
    pub(super) fn keep_aside_if_unsaved(&self) -> Result<bool> {
        let unsaved = self.unsaved()?;
        if unsaved.is_empty() {
            return Ok(false);
        }
        self.note(|notes| notes.kept_aside = true)?;
        self.notice(format!(
            "The worktree {} is kept, since git has no copy of: {}",
            self.top.display(),
            listed(unsaved)
        ));
        Ok(true)
    }
}
