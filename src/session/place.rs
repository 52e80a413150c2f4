//! Where a session's loop works: where it started, unless the session has moved into another
//! worktree.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::evidence;
use crate::plan::Plan;
use crate::settings::Settings;
use crate::sys::git::{self, Git};

pub struct SessionPlace {
    pub dir: PathBuf,
    pub plan: Option<PathBuf>,
    start: PathBuf,
}

impl SessionPlace {
    pub fn find(settings: &Settings, start: &Path, cwd: Option<&Path>) -> Self {
        let dir = cwd
            .and_then(|cwd| moved(start, cwd))
            .unwrap_or_else(|| start.into());
        let mut place = Self {
            dir,
            plan: None,
            start: start.into(),
        };
        if let Some(file) = &settings.plan {
            place.plan = Some(place.holder(file).join(file));
        }
        place
    }

    /// The folder that has this file. One that git does not track stays behind when the session
    /// moves.
    pub fn holder(&self, file: &Path) -> &Path {
        if self.dir.join(file).exists() {
            &self.dir
        } else {
            &self.start
        }
    }

    /// The plan's path as the agent should hear it: in full once the session has moved.
    pub fn plan_name(&self, settings: &Settings) -> Option<String> {
        let path = if self.dir == self.start {
            &settings.plan
        } else {
            &self.plan
        };
        path.as_ref().map(|path| path.display().to_string())
    }

    /// None if there is no plan, or it cannot be read just now.
    pub fn read_plan(&self, settings: &Settings) -> Option<Plan> {
        evidence::read_plan(self.plan.as_deref()?, settings.reading).ok()
    }

    pub fn prompt(&self, settings: &Settings) -> Result<String> {
        let dir = match &settings.prompt_file {
            Some(file) => self.holder(file),
            None => &self.dir,
        };
        evidence::prompt(settings, dir)
    }
}

/// The counterpart of `start` in another worktree of its repository, if `cwd` is in one.
fn moved(start: &Path, cwd: &Path) -> Option<PathBuf> {
    // A plain cd is settled without running git.
    if start == cwd || git::tops(start).next()? == git::tops(cwd).next()? {
        return None;
    }
    let from = Git(start).repository()?;
    // The session may stand in a submodule of the worktree.
    let to = git::tops(cwd).find_map(|folder| {
        Git(folder)
            .repository()
            .filter(|to| to.common == from.common)
    })?;
    Some(to.top.join(start.strip_prefix(&from.top).ok()?))
}
