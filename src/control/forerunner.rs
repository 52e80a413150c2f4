//! The project's latest run of the same job, which `--continue` goes on with.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{FoundLoop, list};
use crate::evidence;
use crate::judge::goals::{Goals, Ids};
use crate::judge::{Ledger, State};
use crate::plan::Task;
use crate::report::lines;
use crate::settings::Settings;
use crate::store::{Home, Mode, journal};
use crate::sys::git::Git;
use crate::{text, workspace};

pub struct Forerunner {
    pub found: FoundLoop,
    pub standing: EarlierRun,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EarlierRun {
    Live,
    Unfinished,
    /// It is done and not merged, and the plan has gained tasks.
    Outgrown,
    /// There is nothing new to do.
    Done {
        unmerged: bool,
    },
}

/// None if a new run would repeat nothing.
pub fn forerunner(home: &Home, settings: &Settings, dir: &Path) -> Result<Option<Forerunner>> {
    let (runs, _) = list(home, Some(dir))?;
    let is_same = |found: &FoundLoop| {
        let about = &found.status.about;
        let theirs = || found.stored.settings();
        about.mode == Mode::Fresh
            && theirs().is_ok_and(|theirs| job(&theirs, &about.dir) == job(settings, dir))
    };
    let Some(found) = runs.into_iter().find(is_same) else {
        return Ok(None);
    };
    let standing = match found.status.state {
        State::Cancelled => None,
        State::Done => after_done(&found, dir)?,
        state if state.live() => Some(EarlierRun::Live),
        _ => Some(EarlierRun::Unfinished),
    };
    Ok(standing.map(|standing| Forerunner { found, standing }))
}

/// What a new run says of an earlier one of the same job. The new run does not depend on it, so
/// one that cannot be read is passed over.
pub fn reminder(home: &Home, settings: &Settings, dir: &Path) -> Option<String> {
    forerunner(home, settings, dir).ok()??.reminder()
}

/// What tells one job from another. A file's text may change while its run is unfinished.
#[derive(PartialEq)]
enum JobIdentity<'a> {
    Plan(PathBuf, Option<String>),
    PromptFile(PathBuf, PathBuf),
    /// With the folder in which it was started.
    Prompt(&'a str, PathBuf),
}

fn job<'a>(settings: &'a Settings, dir: &Path) -> JobIdentity<'a> {
    let whole = |path: PathBuf| dunce::canonicalize(&path).unwrap_or(path);
    match (settings.persons_plan(dir), &settings.prompt_file) {
        (Some(plan), _) => {
            let whole_id = |typed: &String| {
                let plan = evidence::read_plan(&plan, settings.reading).ok();
                let id = plan.and_then(|plan| Some(plan.named(typed)?.id.clone()));
                id.unwrap_or_else(|| typed.clone())
            };
            let task = settings.run.task.as_ref().map(whole_id);
            JobIdentity::Plan(whole(plan), task)
        }
        (None, Some(file)) => JobIdentity::PromptFile(whole(dir.join(file)), dir.into()),
        (None, None) => JobIdentity::Prompt(&settings.prompt, dir.into()),
    }
}

fn after_done(found: &FoundLoop, dir: &Path) -> Result<Option<EarlierRun>> {
    let settings = found.stored.settings()?;
    let about = &found.status.about;
    let mut unmerged = workspace::has_unmerged_branch(Git(dir), about)?;
    let ledger = journal::ledger(&found.stored.journal())?;
    let Some(path) = settings.persons_plan(&about.dir) else {
        let now = evidence::prompt(&settings, &about.dir).map(text::hash).ok();
        let is_new = ledger.prompt_file.is_some_and(|hash| Some(hash) != now);
        return Ok((!is_new).then_some(EarlierRun::Done { unmerged }));
    };
    let plan = evidence::read_plan(&path, settings.reading)?;
    let goals = found.stored.goals()?;
    let mut done = Ids::new();
    if about.own_branch().is_some() {
        done = dealt_with(&ledger, &goals);
    }
    let done = goals.ids_now(&plan, &done);
    let tasks = settings
        .run
        .task
        .as_ref()
        .map_or(&plan.tasks[..], |id| plan.family(id));
    let (repeated, new) = open_tasks(tasks, &done);
    // After a squash by hand the branch is no ancestor, but the person's plan has its ticks.
    unmerged &= repeated > 0;
    Ok(match (new, unmerged) {
        (0, _) => Some(EarlierRun::Done { unmerged }),
        (_, true) => Some(EarlierRun::Outgrown),
        (_, false) => None,
    })
}

/// The tasks that a run that is done has finished or dropped.
fn dealt_with(ledger: &Ledger, goals: &Goals) -> Ids {
    let mut ids = ledger.accepted_ids();
    let open_at_start = goals.items.iter().filter(|item| !item.done);
    ids.extend(open_at_start.map(|item| item.id.clone()));
    ids
}

/// How many of the open tasks are among these, and how many are not.
fn open_tasks(tasks: &[Task], done: &Ids) -> (usize, usize) {
    let open = tasks.iter().filter(|task| task.unfinished());
    let (repeated, new): (Vec<_>, Vec<_>) = open.partition(|task| done.contains(&task.id));
    (repeated.len(), new.len())
}

impl Forerunner {
    fn reminder(&self) -> Option<String> {
        let status = &self.found.status;
        let id = &status.about.id;
        Some(match self.standing {
            EarlierRun::Live => format!("The run {id} is working on the same job."),
            EarlierRun::Unfinished => format!(
                "The run {id} of the same job is unfinished ({}), and this one starts anew. \
                 With --continue it would go on with that.",
                status.state.phrase()
            ),
            EarlierRun::Outgrown | EarlierRun::Done { unmerged: true } => format!(
                "The run {id} has done this job on a branch that is not merged, \
                 and this one starts anew. With --continue it would repeat nothing."
            ),
            EarlierRun::Done { unmerged: false } => return None,
        })
    }

    /// What `--continue` says if it leaves the run alone.
    pub fn left_alone(&self) -> Option<String> {
        let why = match self.standing {
            EarlierRun::Live => "It is still running, and was left alone.",
            EarlierRun::Done { .. } => "There is nothing new to do.",
            EarlierRun::Unfinished | EarlierRun::Outgrown => return None,
        };
        Some(format!("{}\n{why}", lines::outcome(&self.found.status)))
    }
}
