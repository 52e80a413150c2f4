//! A run with a worktree has a copy of the plan. This brings the person's edits into it.

use std::fs;

use anyhow::Result;

use crate::evidence::{self, plans};
use crate::judge::goals::edits;
use crate::judge::goals::{Goals, Ids};
use crate::plan::{Plan, Task};
use crate::settings::Settings;
use crate::store::{Identity, Loop};
use crate::sys::file;
use crate::text;
use crate::workspace::Workspace;

/// Which edits may be taken in.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// While agents work, and build on the rest.
    Additions,
    /// Ticks and blocks too.
    Marks,
    /// Even what moves the goalposts.
    Everything,
}

pub enum Pickup {
    /// With what to tell the person, if tasks were added.
    Taken(Option<String>),
    /// These changes are out of scope, so nothing was taken in.
    Moved(Vec<String>),
    /// Why nothing could be taken in.
    Clash(String),
}

pub fn pick_up(
    stored: &Loop,
    about: &Identity,
    settings: &Settings,
    workspace: &Workspace,
    scope: Scope,
) -> Result<Pickup> {
    if about.own_branch().is_none() {
        return Ok(Pickup::Taken(None));
    }
    let (Some(their_path), Some(our_path)) = (settings.persons_plan(&about.dir), workspace.plan())
    else {
        return Ok(Pickup::Taken(None));
    };
    // A person may have switched to a branch that lacks the plan, and format 1 kept no copy.
    let (Ok(given), Ok(now)) = (fs::read(stored.given_plan()), fs::read(&their_path)) else {
        return Ok(Pickup::Taken(None));
    };
    if given == now {
        return Ok(Pickup::Taken(None));
    }
    let theirs = match evidence::read_plan(&their_path, settings.reading) {
        Ok(theirs) => theirs,
        Err(error) => {
            return Ok(Pickup::Clash(format!(
                "The edits to your plan are not taken in: {error}"
            )));
        }
    };
    let base = Plan::parse(String::from_utf8(given)?, theirs.format)?;
    let ours = evidence::read_plan(&our_path, settings.reading)?;
    let Some(merged) = plans::merge(&base, &ours, &theirs)? else {
        return Ok(Pickup::Clash(format!(
            "The edits to {} are not taken in, since an agent has added to the plan in the same \
             place. Move them a few lines away",
            their_path.display()
        )));
    };
    let changes = beyond(scope, &ours, &merged);
    if !changes.is_empty() {
        return Ok(Pickup::Moved(changes));
    }

    // Goals come first: after a kill the task is added again, and it is never without its check.
    let added: Ids = new_tasks(&base, &theirs)
        .map(|task| task.id.clone())
        .collect();
    let mut goals = stored.goals()?;
    goals.add(&merged, |task| added.contains(&task.id));
    stored.set_goals(&goals)?;
    file::replace(&our_path, merged.text.as_bytes())?;
    file::replace(&stored.given_plan(), theirs.text.as_bytes())?;

    let names: Vec<_> = new_tasks(&ours, &merged).map(Task::name).collect();
    if names.is_empty() {
        return Ok(Pickup::Taken(None));
    }
    let notice = format!("Picked up from your plan: {}", text::some_of(&names, 10));
    Ok(Pickup::Taken(Some(notice)))
}

fn new_tasks<'a>(before: &'a Plan, after: &'a Plan) -> impl Iterator<Item = &'a Task> {
    let known = before.by_id();
    let is_new = move |task: &&Task| !known.contains_key(task.id.as_str());
    after.tasks.iter().filter(is_new)
}

/// What the merged plan changes that the scope does not cover.
fn beyond(scope: Scope, ours: &Plan, merged: &Plan) -> Vec<String> {
    if scope == Scope::Everything {
        return Vec::new();
    }
    let in_ours = ours.by_id();
    let mut goals = Goals::of(ours);
    goals.add(merged, |task| !in_ours.contains_key(task.id.as_str()));
    let mut changes = goals.differences(merged, &Ids::new(), &Ids::new());
    if scope == Scope::Additions && changes.is_empty() {
        changes.extend(edits::damage(ours, merged));
        for task in &merged.tasks {
            let was = in_ours.get(task.id.as_str());
            if was.is_some_and(|was| was.status != task.status) {
                changes.push(format!("the mark of {}", task.name()));
            }
        }
    }
    changes
}
