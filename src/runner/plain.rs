//! A run without a plan: the same prompt, again and again.

use anyhow::Result;
use jiff::Timestamp;

use super::agent::{self, Call};
use super::run::Run;
use super::{review, worktree};
use crate::agent::Role;
use crate::evidence::{self, Gathered, Site};
use crate::judge::feedback::Feedback;
use crate::judge::limits::{Spend, Used};
use crate::judge::prompt::Brief;
use crate::judge::{self, Ending, Memory, Verdict};
use crate::store::journal::{Began, Event};
use crate::sys::git::Git;

pub fn drive(run: &Run) -> Result<Ending> {
    loop {
        if let Some(ending) = run.halted() {
            return Ok(ending);
        }
        iterate(run)?;
    }
}

/// Halts the run if this iteration is its last.
fn iterate(run: &Run) -> Result<()> {
    let (settings, order, started) = (&run.settings, || run.order(), Timestamp::now());
    let task = evidence::prompt(settings, &run.dir)?;
    let number = run.used().iterations + 1;
    let notes = run.begin(Began {
        iteration: number,
        ..Began::default()
    })?;
    let (record, lessons) = (run.record(), run.home.lessons(&run.about.project));
    let prompt = Brief {
        previous: &record.previous,
        feedback: &record.feedback,
        notes: &notes,
        lessons: &lessons,
        ..Brief::fresh(settings)
    }
    .after(&task);

    let site = run.site(&run.dir, number, None, &order);
    let role = Role::Worker {
        checks: &settings.verify,
    };
    let call = Call {
        site: &site,
        prompt: &prompt,
        role,
        model: settings.run.model.as_deref(),
        job: 0,
    };
    let Some(mut answer) = agent::call(run, call)? else {
        return Ok(());
    };
    let mut gathered = evidence::gather(
        &site,
        &record,
        &answer.message,
        std::mem::take(&mut answer.calls),
    )?;
    let decide = |gathered: &mut Gathered| -> (Verdict, Memory) {
        let mut memory = record.memory.clone();
        gathered.evidence.used = Used {
            iterations: number,
            ..run.used()
        };
        (
            judge::judge(settings, &mut memory, &gathered.evidence),
            memory,
        )
    };
    let (mut verdict, mut memory) = decide(&mut gathered);
    if verdict.is_done() {
        let veto = last_hurdles(run, &site, &task, &mut gathered, &mut answer.spend)?;
        gathered.evidence.vetoes.extend(veto);
        (verdict, memory) = decide(&mut gathered);
    }
    if run.halted().is_some() {
        return Ok(());
    }

    match (
        run.crashed(answer.trouble.as_ref()),
        &mut verdict,
        answer.cut_short(),
    ) {
        (Some(ending), ..) => verdict = Verdict::End(ending),
        (None, Verdict::Continue { reason, feedback }, Some(cut)) => {
            *reason = format!("{}; {reason}", cut.reason().unwrap_or_default());
            feedback.insert(0, cut);
        }
        _ => {}
    }

    let mut account = gathered.account(&verdict, number, started);
    answer.fill(run, &mut account);
    run.update(|record| {
        (record.memory, record.trail) = (memory, gathered.trail);
        vec![Event::Iteration(Box::new(account))]
    })?;
    if let Verdict::End(ending) = verdict {
        run.halt(ending);
    }
    Ok(())
}

/// The review and the commit, which only a change that is otherwise done is put through.
fn last_hurdles(
    run: &Run,
    site: &Site,
    task: &str,
    gathered: &mut Gathered,
    spend: &mut Spend,
) -> Result<Option<Feedback>> {
    if let Some(start) = run.stored.goals()?.tree
        && let Some(objection) = review::review(run, site, 0, task, &start, spend)?
    {
        return Ok(Some(objection));
    }
    if run.about.worktree.is_some() {
        worktree::refuse_other_branch(&run.about, site.dir)?;
        let git = Git(site.dir);
        if git.stage()?
            && let Some(rejection) = worktree::commit(site, &run.about.title)
        {
            return Ok(Some(rejection));
        }
        gathered.commit = Some(git.resolve("HEAD")?);
    }
    Ok(None)
}
