//! Before a resume: brings the plan, the workspaces and the ledger into line with what git has.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::guard::Guard;
use super::pickup::{self, Pickup, Scope};
use super::run::trailer;
use crate::control::Resume;
use crate::evidence;
use crate::judge::ledger::{Effort, FixState};
use crate::judge::{Ending, Ledger, State, Unit, schedule};
use crate::plan::Plan;
use crate::settings::{Settings, WorkspaceMode};
use crate::store::journal::{self, Event};
use crate::store::{Locked, Loop};
use crate::sys::file;
use crate::text;
use crate::workspace::Workspaces;

struct Recovery<'a> {
    stored: &'a Loop,
    settings: &'a Settings,
    workspaces: &'a Workspaces,
    asked: &'a Resume,
    /// As the run left it.
    ledger: Ledger,
}

pub fn recover(
    stored: &Loop,
    locked: &mut Locked,
    settings: &Settings,
    workspaces: &Workspaces,
    asked: &Resume,
) -> Result<()> {
    let worktree_was_gone = !workspaces.main.dir.exists();
    if asked.fix.is_some() {
        let landings = journal::ledger(&stored.journal())?.landings;
        workspaces.restore_branch(landings.last().map(|it| it.after.as_str()))?;
    }
    recover_main(stored, locked, workspaces)?;
    let recovery = Recovery {
        stored,
        settings,
        workspaces,
        asked,
        ledger: journal::ledger(&stored.journal())?,
    };
    if let Some(path) = workspaces.main.plan() {
        if worktree_was_gone {
            recovery.restore_given_plan(&path)?;
        }
        recovery.take_back_marks(&path)?;
        recovery.take_in_edits(locked)?;
        let plan = evidence::read_plan(&path, settings.reading)?;
        recovery.take_up(Some(&plan))?;
    } else if settings.run.objective.is_some()
        || recovery.ledger.accepted.contains_key(&Unit::Whole)
    {
        recovery.take_up(None)?;
    } else {
        workspaces.take_up(&[Unit::Whole])?;
    }
    recovery.reopen_vanished_work(locked)?;
    recovery.bring_in_commits(locked)
}

/// Puts the main workspace right, and on record the commits of an agent that was killed there.
fn recover_main(stored: &Loop, locked: &mut Locked, workspaces: &Workspaces) -> Result<()> {
    let main = &workspaces.main;
    let mut cut_off = None;
    if main.is_lent()? {
        cut_off = journal::ledger(&stored.journal())?
            .in_hand
            .into_keys()
            .next();
    }
    let Some(task) = cut_off else {
        return workspaces.recover_main();
    };
    let at_kill = main.head_at_kill()?;
    workspaces.recover_main()?;
    if let Some(head) = at_kill.or(main.head()?) {
        locked.log([Event::CutOff { task, head }])?;
    }
    locked.save()
}

impl Recovery<'_> {
    /// Until work has been accepted, the branch may lack the plan that the run was given.
    fn restore_given_plan(&self, path: &Path) -> Result<()> {
        let given = self.stored.given_plan();
        if self.ledger.accepted.is_empty() && given.exists() {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            fs::copy(given, path)?;
        }
        Ok(())
    }

    /// Undoes what an agent or an unfinished trial has left in the plan.
    fn take_back_marks(&self, path: &Path) -> Result<()> {
        let stored = self.stored;
        let reading = self.settings.reading;
        file::sweep(path);
        // A job's copy of the plan is seen to when its task is taken up again.
        if self.workspaces.mode != WorkspaceMode::Jobs {
            for unit in self.ledger.in_hand.keys() {
                Guard { stored, unit, path }.recover(reading)?;
            }
        }
        // A tick goes into the plan before the checks that must earn it.
        let efforts = self.ledger.in_hand.values();
        let claims = efforts.filter_map(|effort| effort.worked.as_ref());
        let unearned: Vec<_> = claims.flat_map(|worked| &worked.items).collect();
        evidence::tick(path, reading, false, |task| unearned.contains(&&task.id))?;
        Ok(())
    }

    fn take_in_edits(&self, locked: &mut Locked) -> Result<()> {
        let about = &locked.status.about;
        let scope = if self.asked.accept_changes {
            Scope::Everything
        } else {
            Scope::Marks
        };
        let main = &self.workspaces.main;
        match pickup::pick_up(self.stored, about, self.settings, main, scope)? {
            Pickup::Taken(None) => {}
            Pickup::Taken(Some(notice)) => {
                main.notice(notice);
                // The resume may yet be refused, and the new tasks must not then pass for done.
                if locked.status.state == State::Done {
                    locked.end(Ending::new(State::Paused, "the plan has gained tasks"))?;
                }
            }
            Pickup::Clash(notice) => main.notice(notice),
            Pickup::Moved(changes) => {
                return self.asked.refuse_changes(&changes, &locked.status);
            }
        }
        Ok(())
    }

    fn take_up(&self, plan: Option<&Plan>) -> Result<()> {
        let units = schedule::to_take_up(self.settings, plan, &self.ledger);
        self.workspaces.take_up(&units)?;
        let earlier = self.ledger.fixes.iter();
        let earlier = earlier.filter(|(_, state)| **state == FixState::Asked);
        let fixes = earlier.map(|(fix, _)| fix).chain(&self.asked.fix);
        let tests: Vec<_> = fixes.filter_map(|fix| fix.tests.as_deref()).collect();
        self.workspaces.refuse_uncommitted(&tests)
    }

    /// Accepted work that somebody has taken off the branch is to be done again.
    fn reopen_vanished_work(&self, locked: &mut Locked) -> Result<()> {
        let workspaces = self.workspaces;
        let reading = self.settings.reading;
        for (unit, acceptance) in &self.ledger.accepted {
            let Some(commit) = &acceptance.commit else {
                continue;
            };
            // A job's work lands as one commit, on top of other jobs'.
            let base = match &acceptance.base {
                Some(base) if workspaces.mode != WorkspaceMode::Jobs => base.clone(),
                _ => format!("{commit}^"),
            };
            if !workspaces.has_vanished(&base, commit)? {
                continue;
            }
            if let (Some(path), Unit::Task(id)) = (workspaces.main.plan(), unit) {
                let plan = evidence::read_plan(&path, reading)?;
                let family = plan.family(id);
                evidence::tick(&path, reading, false, |task| {
                    family.iter().any(|it| it.id == task.id)
                })?;
            }
            locked.log([Event::Reopened { task: unit.clone() }])?;
            locked.save()?;
        }
        Ok(())
    }

    /// Merges the person's new commits into the run's own branch, or says why not.
    fn bring_in_commits(&self, locked: &mut Locked) -> Result<()> {
        let workspaces = self.workspaces;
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
        if self.ledger.scoreboard.is_some() {
            return decline("they would change the score, and pass for the run's gain");
        }
        let mut protected: Vec<_> = self.stored.goals()?.protected.into_keys().collect();
        protected.retain(|file| workspaces.would_change(&incoming, file.as_ref()));
        if !protected.is_empty() && !self.asked.accept_changes {
            return decline(&format!(
                "they change what is protected ({}). `ralph resume {} --accept-changes` takes \
                 them, once the run has stopped",
                text::some_of(&protected, 5),
                self.stored.id
            ));
        }
        // A job's work is put on the tip when it lands, wherever it began.
        if workspaces.mode == WorkspaceMode::Branch {
            let from = incoming.merge.parent.clone();
            let is_loose =
                |effort: &Effort| effort.worked.is_none() && effort.base.as_ref() == Some(&from);
            if !self.ledger.in_hand.values().all(is_loose) {
                return decline(
                    "the work in hand is committed or claimed, \
                     and yours would be judged as a part of it",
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
}

/// The ledger, with the commits that reached the branch before the journal heard of them.
pub fn ledger(stored: &Loop, workspaces: &Workspaces) -> Result<Ledger> {
    let mut ledger = journal::ledger(&stored.journal())?;
    if !workspaces.mode.commits() {
        return Ok(ledger);
    }
    for effort in ledger.in_hand.values_mut() {
        if let Some((worked, base)) = effort.worked.as_ref().zip(effort.base.as_ref()) {
            effort.landed =
                workspaces.find_landed(base, &trailer(stored, worked.so_far.iteration))?;
        }
    }
    Ok(ledger)
}
