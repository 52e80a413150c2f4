//! The first half of an iteration: an agent works on one task.

use anyhow::Result;
use jiff::Timestamp;

use super::bench::Bench;
use super::ledger::Effort;
use super::{Backlog, REPAIR, Ticket, guard, schedule};
use crate::agent::Role;
use crate::evidence;
use crate::judge::failure::Failure;
use crate::judge::feedback::{self, Feedback};
use crate::judge::goals::Goals;
use crate::judge::promise::{self, Said};
use crate::judge::prompt::{Assignment, Brief};
use crate::plan::{Plan, Task};
use crate::runner::agent::{self, Call};
use crate::runner::run::hold;
use crate::settings::Settings;
use crate::store::journal::{Began, Event, Iteration, Outcome, Worked};
use crate::sys::file;
use crate::sys::git::Git;

pub fn assignment<'a>(plan: &'a Plan, task: &'a Task, attempt: u32) -> Assignment<'a> {
    Assignment {
        id: &task.id,
        source: plan.source(task),
        heading: task.heading.as_deref(),
        instructions: &plan.instructions,
        attempt,
    }
}

/// The checks that will judge these items, which the agent may run too.
pub fn allowed_checks(settings: &Settings, goals: &Goals, items: &[Task]) -> Vec<String> {
    let own = goals
        .items
        .iter()
        .filter(|item| !item.verify.is_empty() && items.iter().any(|task| task.id == item.id));
    own.flat_map(|item| &item.verify)
        .chain(&settings.verify)
        .cloned()
        .collect()
}

impl Backlog<'_> {
    pub(super) fn attempt(&self, ticket: &Ticket, plan: Plan) -> Result<()> {
        let effort = hold(&self.ledger)
            .in_hand
            .get(&ticket.task)
            .cloned()
            .unwrap_or_default();
        let bench = self.bench(ticket)?;
        let plan = if bench.own.is_some() {
            file::sweep(&bench.plan);
            guard::recover(&self.run.stored, &ticket.task, &bench.plan)?;
            evidence::read_plan(&bench.plan)?
        } else {
            plan
        };
        let worked = match effort.worked {
            Some(worked) => Some(worked),
            None => self.work(ticket, &bench, &plan, &effort)?,
        };
        worked.map_or(Ok(()), |worked| self.land(ticket, &bench, &plan, worked))
    }

    /// None if there is nothing to judge.
    #[allow(clippy::too_many_lines)]
    fn work(
        &self,
        ticket: &Ticket,
        bench: &Bench,
        plan: &Plan,
        effort: &Effort,
    ) -> Result<Option<Worked>> {
        let (run, settings, started) = (self.run, &self.run.settings, Timestamp::now());
        let (id, number, job) = (ticket.task.as_str(), ticket.number, ticket.job);
        let (family, task) = (plan.family(id), evidence::prompt(settings, &run.dir)?);
        let (model, escalated) = schedule::model(
            settings,
            family.first(),
            effort,
            hold(&self.ledger).escalated.contains(id),
        );
        let base = match &effort.base {
            None if settings.run.no_commit && settings.run.review => {
                Some(Git(&bench.dir).snapshot()?)
            }
            base if settings.run.no_commit => base.clone(),
            base => {
                let head = Some(Git(&bench.dir).resolve("HEAD")?);
                // If HEAD has moved between attempts, a person moved it, and their commits are not the task's to undo.
                if head == effort.head {
                    base.clone()
                } else {
                    head
                }
            }
        };
        let began = Began {
            iteration: number,
            notes: 0,
            task: Some(id.into()),
            job,
            escalated,
            base,
        };
        let (notes, feedback) = {
            let mut ledger = hold(&self.ledger);
            let notes = run.begin(began.clone())?;
            ledger.apply(&Event::Began(began));
            (notes, ledger.in_hand[id].feedback.clone())
        };

        let (lessons, checks) = (
            run.home.lessons(&run.about.project),
            allowed_checks(
                settings,
                &self.goals,
                if id == REPAIR { &plan.tasks } else { family },
            ),
        );
        let brief = Brief {
            task: family
                .first()
                .map(|task| assignment(plan, task, effort.attempts + 1)),
            repair: id == REPAIR,
            previous: &effort.previous,
            feedback: &feedback,
            notes: &notes,
            lessons: &lessons,
            ..Brief::fresh(settings)
        };
        let order = || run.order();
        let site = run.site(&bench.dir, number, Some(id), &order);
        guard::begin(&run.stored, id, plan)?;
        let answer = agent::call(
            run,
            Call {
                site: &site,
                prompt: &brief.after(&task),
                role: Role::Worker { checks: &checks },
                model,
                job,
            },
        );
        let edits = guard::end(&run.stored, id, plan, &bench.plan)?;
        let Some(answer) = answer? else {
            return Ok(None);
        };

        let mut so_far = Iteration {
            task: Some(id.into()),
            job,
            ..Iteration::new(number, started, &answer.message)
        };
        answer.fill(run, &mut so_far);
        let vetoes: Vec<Feedback> = edits.damage.into_iter().collect();

        let ending = run.crashed(answer.trouble.as_ref());
        if matches!(answer.trouble, Some(Failure::Crash(_) | Failure::Budget(_))) {
            let feedback: Vec<_> = answer.cut_short().into_iter().chain(vetoes).collect();
            so_far.judged(Outcome::Cut, &feedback::reasons(&feedback), &feedback, &[]);
            self.conclude(bench, so_far)?;
            if let Some(ending) = ending {
                run.halt(ending);
            }
            return Ok(None);
        }

        let items: Vec<_> = family
            .iter()
            .filter(|task| task.unfinished() && !task.checkpoint)
            .map(|task| task.id.clone())
            .collect();
        let ticked = id == REPAIR
            || edits.ticked.contains(id)
            || (!items.is_empty() && items.iter().all(|item| edits.ticked.contains(item)));
        let said = edits.blocked.map_or_else(
            || promise::read(&answer.message, &settings.promises, settings.blocked()),
            Said::Blocked,
        );
        let vetoes = vetoes
            .into_iter()
            .chain(answer.cut_short().filter(|_| !ticked))
            .collect();
        let work = bench
            .own
            .is_some()
            .then(|| self.wrap_up(bench))
            .transpose()?;
        let worked = Worked {
            so_far,
            said,
            ticked,
            items,
            vetoes,
            work,
        };
        self.log(&Event::Worked(Box::new(worked.clone())))?;
        Ok(Some(worked))
    }
}
