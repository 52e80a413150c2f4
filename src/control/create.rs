//! Putting a new loop on the disk.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::evidence::tree::TreeState;
use crate::judge::goals::Goals;
use crate::plan::Plan;
use crate::settings::Settings;
use crate::store::journal::Event;
use crate::store::{Home, Identity, Locked, Loop};
use crate::sys::git::{self, Git};
use crate::{agent, text};

/// Writes the loop's files and the first line of its journal. `dir` is where it will work.
pub fn create<'a>(
    home: &Home,
    stored: &'a Loop,
    about: Identity,
    settings: &Settings,
    (goals, plan): &(Goals, Option<Plan>),
    dir: &Path,
) -> Result<Locked<'a>> {
    home.admit(stored, about.session_id.as_deref())?;
    stored.set_settings(settings)?;
    stored.set_goals(goals)?;
    let about = Identity {
        id: stored.id.clone(),
        project: git::project(&about.dir),
        title: settings.title(),
        max_iterations: settings.limits.iterations(),
        metered: settings.run.agent.is_none(),
        unpriced: agent::profile(settings.run.worker().agent).is_some_and(|it| !it.reports_cost),
        plan: plan.as_ref().map(Plan::progress),
        ..about
    };
    let tree = TreeState::take(dir, settings.plan_in(dir).as_deref());
    let mut locked = stored.lock()?;
    locked.log([Event::Started(Box::new(about))])?;
    locked.trail.tree = tree.hash;
    locked.trail.head = tree.head;
    locked.trail.plan = plan.as_ref().map(|plan| text::hash(&plan.text));
    Ok(locked)
}

/// A path that means the same file in any worktree: from `dir` if it is in the same repository,
/// otherwise absolute.
pub fn portable(file: &Path, dir: &Path) -> PathBuf {
    let whole = dunce::canonicalize(dir.join(file)).unwrap_or_else(|_| dir.join(file));
    let top = Git(dir).top();
    let mut up = PathBuf::new();
    for folder in dir.ancestors().take_while(|it| it.starts_with(&top)) {
        if let Ok(inside) = whole.strip_prefix(folder) {
            return up.join(inside);
        }
        up.push("..");
    }
    whole
}
