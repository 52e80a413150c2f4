//! What must hold before a backlog starts or resumes.

use std::path::Path;

use anyhow::Result;

use super::{candidates, guard, read_ledger, schedule};
use crate::error::refuse;
use crate::plan::{Mark, Plan};
use crate::runner::worktree;
use crate::settings::{DEFAULT_ITERATIONS, Settings};
use crate::store::{Loop, Status};
use crate::sys::file;
use crate::sys::git::Git;
use crate::{evidence, text};

/// Refuses a plan that cannot be run, and gives it enough iterations for every attempt.
pub fn prepare(settings: &mut Settings, plan: &Plan) -> Result<()> {
    if let Some(nested) = plan
        .tasks
        .iter()
        .find(|task| task.checkpoint && task.unfinished() && task.within.is_some())
    {
        refuse!(
            "the plan's line {}: a HARD STOP inside a task cannot pause a run\nhint: make it an item of its own",
            nested.line
        );
    }
    if let Some(id) = &settings.run.task {
        let family = plan.family(id);
        if family.is_empty() {
            refuse!(
                "the plan has no task \"{}\"\nhint: `ralph plan` lists the ids",
                text::line(id, 60)
            );
        }
        if candidates(settings, plan).is_empty()
            && family.iter().any(|task| task.status != Mark::Done)
        {
            refuse!(
                "{id} is not ready\nhint: `ralph plan` shows what is, and what the rest waits for"
            );
        }
    }
    let open = if settings.run.task.is_some() {
        1
    } else {
        plan.tasks.iter().filter(|task| task.unfinished()).count()
    };
    // One more task for checks that still fail at the end, and one more attempt for a conflict.
    let each = settings
        .run
        .attempts
        .unwrap_or(1)
        .saturating_add(settings.run.jobs.map_or(0, |_| 1));
    let enough = u32::try_from(open + 1)
        .unwrap_or(u32::MAX)
        .saturating_mul(each);
    settings
        .limits
        .max_iterations
        .get_or_insert(enough.max(DEFAULT_ITERATIONS));
    Ok(())
}

/// What ralph commits or takes out of the tree must not be a person's work.
pub fn refuse_uncommitted(settings: &Settings, dir: &Path) -> Result<()> {
    let git = Git(dir);
    let top = git.top();
    let plan = settings
        .plan
        .as_ref()
        .and_then(|plan| dunce::canonicalize(dir.join(plan)).ok());
    let mut paths = git.changes()?.paths;
    paths.retain(|path| Some(top.join(path)) != plan);
    if !paths.is_empty() {
        refuse!(
            "there are uncommitted changes: {}\nhint: commit or stash them, or start the run with --worktree or --no-commit",
            text::some_of(&paths, 5)
        );
    }
    Ok(())
}

/// Before a resume: takes back what an agent did to the plan while ralph was dying, and looks at the tree.
pub fn recover(stored: &Loop, settings: &Settings, status: &Status, dir: &Path) -> Result<()> {
    let (ledger, path) = (
        read_ledger(stored)?,
        dir.join(settings.plan.clone().unwrap_or_default()),
    );
    file::sweep(&path);
    if settings.run.jobs.is_none() {
        ledger
            .in_hand
            .keys()
            .try_for_each(|task| guard::recover(stored, task, &path))?;
    }
    if settings.run.no_commit {
        return Ok(());
    }
    worktree::refuse_other_branch(&status.about, dir)?;
    // Changes are expected where a task was left half done and will be taken up again. On the run's own branch a
    // person's are welcome too.
    let plan = evidence::read_plan(&path)?;
    let taken_up = ledger.in_hand.iter().any(|(id, effort)| {
        let closing = effort.worked.is_some() || effort.exhausted(settings);
        closing || schedule::workable(&plan, id)
    });
    let only_a_persons =
        settings.run.jobs.is_some() || (settings.run.worktree && ledger.in_hand.is_empty());
    if taken_up || only_a_persons {
        Ok(())
    } else {
        refuse_uncommitted(settings, dir)
    }
}
