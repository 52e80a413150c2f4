//! The first half of an attempt: an agent works, and what it leaves is recorded.

use std::fs;

use anyhow::Result;
use jiff::Timestamp;

use super::shifts::{LeftBehind, Shifts, adopt_additions};
use super::{Briefing, Claim};
use crate::agent::{Answer, Calls, Role, remedy};
use crate::evidence::{self, Activity, Site};
use crate::judge::account::{Began, Iteration, Worked};
use crate::judge::failure::Failure;
use crate::judge::feedback::Feedback;
use crate::judge::goals::edits::Edits;
use crate::judge::ledger::Effort;
use crate::judge::promise::{self, Said};
use crate::judge::{Ledger, Unit, lessons};
use crate::plan::{Plan, Task};
use crate::runner::call::AgentCall;
use crate::runner::guard::Guard;
use crate::runner::job::Job;
use crate::store::journal::Event;
use crate::sys::file;
use crate::text;
use crate::workspace::{Workspace, WorkspaceKind};

const LONGEST_COMMIT_MESSAGE: usize = 4000;

/// None if the run was halted before the agent had finished, or the attempt must begin afresh.
pub fn work(job: &Job, workspace: &Workspace, ledger: &Ledger) -> Result<Option<Claim>> {
    let run = job.run;
    let unit = &job.unit;
    let started = Timestamp::now();
    let own_prompt = evidence::prompt(&run.settings, &run.workspaces.main.dir)?;
    let plan = hand_out_plan(job, workspace)?;
    let mut briefing = Briefing {
        settings: &run.settings,
        goals: &job.goals,
        plan: plan.as_ref(),
        ledger,
        unit,
        earlier_work: None,
        culprits_diff: &culprits_diff(job, ledger),
        checkout: job.site(workspace).checkout,
        dir: &workspace.dir,
    };
    job.step.set(briefing.step());
    workspace.note_persons_edits()?;
    let base = find_base(job, workspace, &briefing)?;
    let lineup = briefing.lineup();
    let notes = job.link.begin(Began {
        iteration: job.iteration,
        notes: 0,
        unit: unit.clone(),
        job: job.number,
        step: job.step.get(),
        escalated: lineup.escalated,
        prompt_file: run
            .settings
            .prompt_file
            .as_ref()
            .map(|_| text::hash(&own_prompt)),
        head: workspace.head()?.filter(|head| Some(head) != base.as_ref()),
        base: base.clone(),
    })?;
    let ledger = job.link.ledger()?;
    briefing.ledger = &ledger;
    if let Some(saved) = ledger.saved.get(unit)
        && ledger.effort(unit).is_new()
    {
        briefing.earlier_work = workspace.bring_back(saved)?;
    }
    let lessons = ledger.lessons.after(&run.home.lessons(&run.about.project));
    let shifts = Shifts::new(job, workspace, plan.as_ref(), base);
    let answer = job.call(AgentCall {
        site: &job.site(workspace),
        role: Role::Worker {
            checks: &briefing.as_typed(&briefing.checks()),
            let_out: &briefing.as_typed(&ledger.let_out),
        },
        prompt: &|reader| briefing.prompt(reader, &own_prompt, &notes, &lessons),
        choices: &lineup.choices,
        around: &|process| shifts.run(process),
    })?;
    let Some(mut answer) = answer else {
        return Ok(None);
    };

    let LeftBehind {
        snapshot,
        edits,
        off_branch,
        ..
    } = shifts.finish()?;
    let mut worked = read_answer(job, &answer, edits, briefing.family(), started);
    worked.so_far.head = snapshot.as_ref().map(|snapshot| snapshot.head.clone());
    worked.feedback.extend(off_branch);
    let mut claim = Claim {
        activity: observe(job, workspace, std::mem::take(&mut answer.calls))?,
        failure: answer.failure,
        worked,
        work: None,
        ignored_source: Vec::new(),
    };
    claim.worked.work = claim.activity.as_ref().map(fingerprint);
    if let Some(snapshot) = snapshot {
        claim.worked.feedback.extend(snapshot.objections());
        claim.worked.work = Some(snapshot.commit.clone());
        claim.work = Some(snapshot.candidate());
        claim.ignored_source = snapshot.ignored_source;
    }
    if matches!(claim.failure, None | Some(Failure::Overran(_))) {
        job.link
            .log(Event::Worked(Box::new(claim.worked.clone())))?;
    }
    Ok(Some(claim))
}

/// Empty unless the unit is a fix whose culprit's change git still has.
fn culprits_diff(job: &Job, ledger: &Ledger) -> String {
    let run = job.run;
    let diff = || {
        let landing = ledger.landing_of_culprit(ledger.fixes.get(&job.unit)?)?;
        evidence::diff(&run.stored, &run.about.dir, &landing.before, &landing.after).ok()
    };
    diff().unwrap_or_default()
}

/// A claim from the journal, which counts only if its work is still there.
pub fn recall(job: &Job, workspace: &Workspace, worked: &Worked, effort: &Effort) -> Result<Claim> {
    job.step.set(worked.so_far.step);
    let mut claim = Claim {
        worked: worked.clone(),
        failure: None,
        work: None,
        ignored_source: Vec::new(),
        activity: observe(job, workspace, Calls::default())?,
    };
    let recorded = worked.work.as_deref();
    let is_there = if workspace.kind == WorkspaceKind::Folder {
        let now = claim.activity.as_ref().map(fingerprint);
        recorded.is_none() || recorded == now.as_deref()
    } else {
        let base = effort.base.as_deref().unwrap_or("HEAD");
        if let Some((work, ignored_source)) = workspace.confirm(&job.unit, recorded, base)? {
            claim.work = Some(work);
            claim.ignored_source = ignored_source;
        }
        claim.work.is_some()
    };
    if !is_there && effort.landed.is_none() {
        claim.worked.feedback.push(Feedback::Vanished);
    }
    Ok(claim)
}

/// The run's plan, of which a job's worktree gets a copy.
fn hand_out_plan(job: &Job, workspace: &Workspace) -> Result<Option<Plan>> {
    let (WorkspaceKind::Job, Some(copy)) = (workspace.kind, workspace.plan()) else {
        return job.run.read_plan();
    };
    let guard = Guard {
        stored: &job.run.stored,
        unit: &job.unit,
        path: &copy,
    };
    if let Some(before) = guard.recover(job.run.settings.reading)? {
        adopt_additions(job, &before, &guard)?;
    }
    let plan = job.run.read_plan()?;
    if let Some(plan) = &plan {
        fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
        file::replace(&copy, plan.text.as_bytes())?;
    }
    Ok(plan)
}

/// What the work on the unit is compared with: by the proof, by a review, and when it is given up.
fn find_base(job: &Job, workspace: &Workspace, briefing: &Briefing) -> Result<Option<String>> {
    let settings = &job.run.settings;
    let effort = briefing.ledger.effort(&job.unit);
    if effort.conflicted {
        job.run.workspaces.catch_up(workspace, &job.unit)?;
    }
    if let Some(head) = workspace.head()? {
        return workspace.base_of(effort, &head).map(Some);
    }
    if effort.base.is_some() || job.unit == Unit::Whole {
        return Ok(effort.base.clone());
    }
    let picture = || evidence::picture(&job.site(workspace), &briefing.checks());
    if settings.run.review {
        return picture().map(Some);
    }
    if settings.proof.off {
        return Ok(None);
    }
    // Without git on the PATH there is no picture, and the proof says so.
    Ok(picture().ok())
}

fn read_answer(
    job: &Job,
    answer: &Answer,
    edits: Edits,
    family: &[Task],
    started: Timestamp,
) -> Worked {
    let run = job.run;
    let settings = &run.settings;
    let message = if answer.message.is_empty() {
        &answer.last_words
    } else {
        &answer.message
    };
    let so_far = Iteration {
        unit: job.unit.clone(),
        job: job.number,
        step: job.step.get(),
        spend: answer.spend,
        agents: answer.agents.clone(),
        model: answer.model.clone(),
        conversation: answer.conversation.clone(),
        denied: Vec::from_iter(remedy::best(&Vec::from_iter(&answer.denied)).cloned()),
        denied_calls: answer.denied_calls.clone(),
        lessons: lessons::stated(&answer.message),
        ..Iteration::new(job.iteration, started, message)
    };
    let open = family
        .iter()
        .filter(|task| task.unfinished() && !task.checkpoint);
    let items: Vec<String> = open.map(|task| task.id.clone()).collect();
    let ticked = match &job.unit {
        Unit::Whole => false,
        // Checks that pass are all that a repair has to show, and an experiment is its own claim.
        Unit::Repair | Unit::Findings | Unit::Experiment(_) => true,
        Unit::Task(id) => {
            let all_items =
                !items.is_empty() && items.iter().all(|item| edits.ticked.contains(item));
            all_items || edits.ticked.contains(id)
        }
    };
    let said = match edits.blocked {
        Some(why) => Said::Blocked(why),
        None => promise::read(&answer.message, &settings.promises, settings.blocked()),
    };
    let mut feedback: Vec<Feedback> = edits.damage.into_iter().collect();
    if !answer.ended_commands.is_empty() {
        let commands = text::some_of(&answer.ended_commands, 3);
        job.link.notice(format!(
            "Still running when its agent was done, and ended: {commands}"
        ));
        feedback.push(Feedback::EndedCommands(answer.ended_commands.clone()));
    }
    Worked {
        so_far,
        said,
        ticked,
        items,
        feedback,
        work: None,
        extended_plan: edits.extended,
        story: edits.story.or_else(|| family.first()?.story_status()),
        commit_message: promise::last_tag(&answer.message, "commit", LONGEST_COMMIT_MESSAGE),
    }
}

fn observe(job: &Job, workspace: &Workspace, calls: Calls) -> Result<Option<Activity>> {
    if job.unit != Unit::Whole && workspace.kind != WorkspaceKind::Folder {
        return Ok(None);
    }
    let plan = workspace.plan();
    let site = Site {
        plan: plan.as_deref(),
        ..job.site(workspace)
    };
    let record = job.link.books()?.record;
    Ok(Some(Activity::observe(&site, &record, calls)))
}

fn fingerprint(activity: &Activity) -> String {
    format!("{:016x}", activity.trail.tree.unwrap_or_default())
}
