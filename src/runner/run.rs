//! What the supervisor and all jobs of a run share.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use anyhow::Result;

use super::view::View;
use crate::evidence::{self, Gate};
use crate::plan::Plan;
use crate::settings::Settings;
use crate::store::{Home, Identity, Loop};
use crate::workspace::Workspaces;

pub struct Run {
    pub home: Home,
    pub stored: Loop,
    pub about: Identity,
    /// A person may change the limits, so those are the supervisor's to give.
    pub settings: Settings,
    pub workspaces: Workspaces,
    pub view: View,
    pub gate: Gate,
    /// Held by the job whose work is landing, checks included.
    pub landing: Mutex<()>,
    /// Held while the run's plan is read, changed and written back.
    pub plan_editing: Mutex<()>,
}

/// Changes whenever the file does.
#[derive(Clone, Copy, PartialEq)]
pub struct PlanStamp {
    length: u64,
    modified: SystemTime,
}

impl Run {
    pub fn new(
        home: Home,
        stored: Loop,
        about: Identity,
        settings: Settings,
        workspaces: Workspaces,
    ) -> Self {
        Self {
            home,
            stored,
            about,
            settings,
            workspaces,
            view: View::new(),
            gate: Gate::default(),
            landing: Mutex::default(),
            plan_editing: Mutex::default(),
        }
    }

    /// The run's own plan. A job's worktree has a copy.
    pub fn plan_path(&self) -> Option<PathBuf> {
        self.workspaces.main.plan()
    }

    pub fn read_plan(&self) -> Result<Option<Plan>> {
        self.plan_path()
            .as_deref()
            .map(|path| evidence::read_plan(path, self.settings.reading))
            .transpose()
    }

    /// None unless the run works on a copy of it.
    pub fn stamp_of_persons_plan(&self) -> Option<PlanStamp> {
        self.about.own_branch()?;
        let plan = self.settings.persons_plan(&self.about.dir)?;
        let metadata = plan.metadata().ok()?;
        Some(PlanStamp {
            length: metadata.len(),
            modified: metadata.modified().ok()?,
        })
    }

    /// The first line of a commit that ralph words. `id` is the task's, if it has one.
    pub fn subject(&self, id: &str, title: &str) -> String {
        let worded = self.settings.commit_subject(id, title);
        worded.unwrap_or_else(|| title.into())
    }

    /// The last line of a commit's message, up to its verdict.
    pub fn trailer(&self, iteration: u32) -> String {
        trailer(&self.stored, iteration)
    }
}

pub fn trailer(stored: &Loop, iteration: u32) -> String {
    format!("Ralph: loop {}, iteration {iteration}, ", stored.id)
}
