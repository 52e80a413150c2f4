//! Before a resume: brings the plan, the workspaces and the ledger into line with what git has.

use std::fs;

use anyhow::Result;

use super::guard::Guard;
use super::pickup::{self, Pickup, Scope};
use super::run::trailer;
use crate::control::Resume;
use crate::evidence;
use crate::judge::ledger::Effort;
use crate::judge::{Ledger, Unit, schedule};
use crate::settings::{Settings, WorkspaceMode};
use crate::store::journal::{self, Event};
use crate::store::{Locked, Loop};
use crate::sys::file;
use crate::text;
use crate::workspace::Workspaces;

pub fn recover(
    stored: &Loop,
    locked: &mut Locked,
    settings: &Settings,
    workspaces: &Workspaces,
    asked: &Resume,
) -> Result<()> {
    let ledger = journal::ledger(&stored.journal())?;
    let worktree_was_gone = !workspaces.main.dir.exists();
    workspaces.recover_main()?;
    let Some(path) = workspaces.main.plan() else {
        if settings.run.objective.is_some() {
            workspaces.take_up(&schedule::to_take_up(settings, None, &ledger))?;
            workspaces.refuse_uncommitted()?;
        } else {
            workspaces.take_up(&[Unit::Whole])?;
        }
        reopen_vanished_work(locked, &ledger, workspaces, settings)?;
        return bring_in_commits(stored, locked, &ledger, workspaces, asked);
    };
    if worktree_was_gone && ledger.accepted.is_empty() && stored.given_plan().exists() {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::copy(stored.given_plan(), &path)?;
    }
    file::sweep(&path);
    // A job's copy of the plan is seen to when its task is taken up again.
    if workspaces.mode != WorkspaceMode::Jobs {
        for unit in ledger.in_hand.keys() {
            let path = &path;
            Guard { stored, unit, path }.recover(settings.reading)?;
        }
    }
    // A tick goes into the plan before the checks that must earn it.
    let claims = ledger
        .in_hand
        .values()
        .filter_map(|effort| effort.worked.as_ref());
    let unearned: Vec<_> = claims.flat_map(|worked| &worked.items).collect();
    evidence::tick(&path, settings.reading, false, |task| {
        unearned.contains(&&task.id)
    })?;
    take_in_edits(stored, locked, settings, workspaces, asked)?;
    let plan = evidence::read_plan(&path, settings.reading)?;
    workspaces.take_up(&schedule::to_take_up(settings, Some(&plan), &ledger))?;
    workspaces.refuse_uncommitted()?;
    reopen_vanished_work(locked, &ledger, workspaces, settings)?;
    bring_in_commits(stored, locked, &ledger, workspaces, asked)
}

/// Merges the person's new commits into the run's own branch, or says why not.
fn bring_in_commits(
    stored: &Loop,
    locked: &mut Locked,
    ledger: &Ledger,
    workspaces: &Workspaces,
    asked: &Resume,
) -> Result<()> {
    if !workspaces.mode.own_branch() {
        return Ok(());
    }
    let decline = |why: &str| {
        let notice = format!("Your new commits are not brought in: {why}");
        workspaces.main.notice(notice);
        Ok(())
    };
    let incoming = match workspaces.incoming() {
        Ok(Some(incoming)) => incoming,
        Ok(None) => return Ok(()),
        Err(why) => return decline(&format!("{why:#}")),
    };
    if ledger.scoreboard.is_some() {
        return decline("they would change the score, and pass for the run's gain");
    }
    let mut protected: Vec<_> = stored.goals()?.protected.into_keys().collect();
    protected.retain(|file| workspaces.would_change(&incoming, file.as_ref()));
    if !protected.is_empty() && !asked.accept_changes {
        return decline(&format!(
            "they change what is protected ({}). `ralph resume {} --accept-changes` takes them, once the run has stopped",
            text::some_of(&protected, 5),
            stored.id
        ));
    }
    // A job's work is put on the tip when it lands, wherever it began.
    if workspaces.mode == WorkspaceMode::Branch {
        let from = incoming.merge.parent.clone();
        let is_loose =
            |effort: &Effort| effort.worked.is_none() && effort.base.as_ref() == Some(&from);
        if !ledger.in_hand.values().all(is_loose) {
            return decline(
                "the work in hand is committed or claimed, and yours would be judged as a part of it",
            );
        }
        let to = incoming.merge.commit.clone();
        workspaces.bring_in(&incoming)?;
        locked.log([Event::BroughtIn { from, to }])?;
    } else {
        workspaces.bring_in(&incoming)?;
    }
    let notice = format!("Brought in your new commits on {}", incoming.branch);
    workspaces.main.notice(notice);
    Ok(())
}

fn take_in_edits(
    stored: &Loop,
    locked: &mut Locked,
    settings: &Settings,
    workspaces: &Workspaces,
    asked: &Resume,
) -> Result<()> {
    let scope = if asked.accept_changes {
        Scope::Everything
    } else {
        Scope::Marks
    };
    match pickup::pick_up(
        stored,
        &locked.status.about,
        settings,
        &workspaces.main,
        scope,
    )? {
        Pickup::Taken(None) => {}
        Pickup::Taken(Some(notice)) | Pickup::Clash(notice) => workspaces.main.notice(notice),
        Pickup::Moved(changes) => return asked.refuse_changes(&changes, &stored.id, false),
    }
    Ok(())
}

/// Accepted work that somebody has taken off the branch is to be done again.
fn reopen_vanished_work(
    locked: &mut Locked,
    ledger: &Ledger,
    workspaces: &Workspaces,
    settings: &Settings,
) -> Result<()> {
    for (unit, acceptance) in &ledger.accepted {
        let Some(commit) = &acceptance.commit else {
            continue;
        };
        // A job's work lands as one commit, on top of other jobs'.
        let base = match &acceptance.base {
            Some(base) if workspaces.mode != WorkspaceMode::Jobs => base.clone(),
            _ => format!("{commit}^"),
        };
        if !workspaces.has_vanished(&base, commit) {
            continue;
        }
        if let (Some(path), Unit::Task(id)) = (workspaces.main.plan(), unit) {
            let plan = evidence::read_plan(&path, settings.reading)?;
            let family = plan.family(id);
            evidence::tick(&path, settings.reading, false, |task| {
                family.iter().any(|it| it.id == task.id)
            })?;
        }
        locked.log([Event::Reopened { task: unit.clone() }])?;
        locked.save()?;
    }
    Ok(())
}

/// The ledger, with the commits that reached the branch before the journal heard of them.
pub fn ledger(stored: &Loop, workspaces: &Workspaces) -> Result<Ledger> {
    let mut ledger = journal::ledger(&stored.journal())?;
    if !workspaces.mode.commits() {
        return Ok(ledger);
    }
    for effort in ledger.in_hand.values_mut() {
        if let Some((worked, base)) = effort.worked.as_ref().zip(effort.base.as_ref()) {
            effort.landed = workspaces.find_landed(base, &trailer(stored, worked.so_far.iteration));
        }
    }
    Ok(ledger)
}
