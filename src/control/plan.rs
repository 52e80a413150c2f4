//! A loop's plan, from outside the loop.

use std::path::Path;

use crate::plan::{Format, Plan};
use crate::settings::Settings;
use crate::store::Identity;
use crate::sys::git::Git;
use crate::{evidence, workspace};

/// As the loop has it now: in its folder, its worktree or its branch. None if it cannot be read.
pub fn current_plan(about: &Identity, settings: &Settings) -> Option<Plan> {
    let plan = settings.plan.as_ref()?;
    let read_in = |dir: &Path| evidence::read_plan(&dir.join(plan), settings.reading).ok();
    match &about.worktree {
        None => read_in(&about.dir),
        Some(top) if top.exists() => read_in(&workspace::twin(&about.dir, top).ok()?),
        Some(_) => {
            let blob = format!("{}:./{}", about.branch.as_ref()?, plan.display());
            let text = Git(&about.dir).run(&["cat-file", "blob", &blob]).ok()?;
            Plan::parse(text, Format::of(plan, settings.reading)).ok()
        }
    }
}
