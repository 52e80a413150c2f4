//! What a run does next: a function of the plan, the ledger and the steps that are under way.

mod conclusion;
mod fixes;

use jiff::Timestamp;

use super::goals::{Goals, Ids};
use super::ledger::Ledger;
use super::limits::{self, Limit, Used};
use super::lineup::{Availability, Lineup};
use super::quota::Rest;
use super::{Ending, State, Unit};
use crate::plan::{Plan, Task};
use crate::settings::{Limits, Settings, deadline};
use crate::text;

/// Tasks in a row that may use up their attempts before the fault is taken to lie elsewhere.
const MOST_USED_UP: u32 = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Run the loop's checks before the first task, to see which must keep passing.
    Baseline,
    Attempt(Unit),
    GiveUp(Unit),
    /// Unblock or drop a task, or ready the branch for a fix, as a person has said.
    Heed(Unit),
    /// Take in what a person has added to their own copy of the plan.
    PickUp,
    /// Start no agent for a while.
    Rest(Rest),
    /// Measure the score before the first experiment.
    FirstScore,
    /// Measure the first tree against the best, afresh.
    LastScore,
    /// Run the checks of the finished tasks and of the loop, before a person looks at the work.
    CheckAtCheckpoint,
    /// Run every check on the finished plan.
    LastCheck,
    /// Have a reviewer look at all of the finished plan.
    ReviewWhole,
    /// Wait for a step that is under way.
    Wait,
    /// All work is accepted and checked. See [`Board::finish`].
    Finish,
    End(Ending),
}

impl Step {
    pub fn unit(&self) -> Option<&Unit> {
        match self {
            Self::Attempt(unit) | Self::GiveUp(unit) | Self::Heed(unit) => Some(unit),
            _ => None,
        }
    }
}

/// All that the next step depends on.
#[derive(Clone, Copy)]
pub struct Board<'a> {
    pub settings: &'a Settings,
    pub goals: &'a Goals,
    /// Without a plan, the whole job is the one unit.
    pub plan: Option<&'a Plan>,
    pub ledger: &'a Ledger,
    /// The checkpoints that a person has approved.
    pub approved: &'a Ids,
    pub under_way: &'a [Step],
    pub used: Used,
    /// Whether a person has asked for a pause.
    pub pausing: bool,
    /// Whether a person's own copy of the plan may have changed.
    pub plan_edited: bool,
}

/// The ready tasks in order, or just the one of `--task`.
pub fn candidates<'a>(settings: &Settings, plan: &'a Plan) -> Vec<&'a Task> {
    let mut ready = plan.ready();
    if let Some(only) = &settings.run.task {
        ready.retain(|task| task.id == *only);
    }
    ready
}

/// The units whose work has begun and will be taken up again.
pub fn to_take_up(settings: &Settings, plan: Option<&Plan>, ledger: &Ledger) -> Vec<Unit> {
    let in_hand = ledger.in_hand.iter().filter(|(unit, effort)| {
        effort.worked.is_some()
            || effort.exhausted(settings, unit)
            || is_workable(plan, ledger, unit)
    });
    in_hand.map(|(unit, _)| unit.clone()).collect()
}

fn is_workable(plan: Option<&Plan>, ledger: &Ledger, unit: &Unit) -> bool {
    match (plan, unit) {
        _ if ledger.fixes.get(unit).is_some() => true,
        (Some(plan), Unit::Task(id)) => plan.family(id).iter().any(Task::workable),
        _ => true,
    }
}

impl Board<'_> {
    /// A step that concerns the whole run waits until no other is under way.
    pub fn next(&self) -> Step {
        let step = self.wanted();
        let needs_quiet = step.unit().is_none() && step != Step::PickUp;
        if needs_quiet && !self.under_way.is_empty() {
            return Step::Wait;
        }
        step
    }

    fn wanted(&self) -> Step {
        let jobs = self.settings.run.most_jobs();
        if self.under_way.len() >= jobs || self.under_way.iter().any(|step| self.runs_alone(step)) {
            return Step::Wait;
        }
        if let Some(step) = self.persons_business() {
            return step;
        }
        if self.ledger.baseline_is_void && self.lacks_baseline() {
            return Step::Baseline;
        }
        if let Some(step) = self.unfinished_business() {
            return step;
        }
        if self.settings.run.objective.is_some() {
            return self.next_in_experiments();
        }
        match self.plan {
            Some(plan) => self.next_in_backlog(plan),
            None => self.next_without_plan(),
        }
    }

    fn next_without_plan(&self) -> Step {
        if let Some(accepted) = self.ledger.accepted.get(&Unit::Whole) {
            let done = || Step::End(self.done(&accepted.reason, accepted.grade.proof));
            let due = self.next_for_fixes().or_else(|| self.check_after_fixes());
            return due.unwrap_or_else(done);
        }
        if self.lacks_baseline() && self.has_use_for_baseline() {
            return Step::Baseline;
        }
        self.attempt(Unit::Whole)
    }

    fn next_in_backlog(&self, plan: &Plan) -> Step {
        // A task's files are in its workspace until it is accepted or given up, so it goes first.
        let mut in_hand = self.ledger.in_hand.keys();
        let can_go_on =
            |unit: &&Unit| self.is_idle(unit) && is_workable(self.plan, self.ledger, unit);
        if let Some(unit) = in_hand.find(can_go_on) {
            return self.attempt(unit.clone());
        }
        if let Some(step) = self.next_for_fixes() {
            return step;
        }
        if self.lacks_baseline() {
            return Step::Baseline;
        }
        if self.settings.run.task.is_none()
            && let Some(checkpoint) = self.goals.reached(plan, self.approved)
        {
            return self.pause_at(plan, &checkpoint);
        }
        match self.next_task(plan) {
            Some(task) if self.may_join(plan, task) => self.begin(task),
            Some(_) => Step::Wait,
            None => self.conclude(plan),
        }
    }

    pub(super) fn lacks_baseline(&self) -> bool {
        let mut checks = self.settings.verify.iter();
        checks.any(|check| !self.ledger.latest.contains_key(check))
    }

    /// Without a plan a baseline serves only to prove the work and to try a worktree, and only if
    /// no work has been done yet.
    fn has_use_for_baseline(&self) -> bool {
        let has_worktree = self.settings.workspace().own_branch();
        (!self.settings.proof.off || has_worktree) && !self.ledger.has_begun()
    }

    /// A commit that landed unrecorded may have made a check pass, which all others must then keep.
    fn runs_alone(&self, step: &Step) -> bool {
        step.unit()
            .is_none_or(|unit| self.ledger.effort(unit).landed.is_some())
    }

    fn is_idle(&self, unit: &Unit) -> bool {
        self.under_way.iter().all(|step| step.unit() != Some(unit))
    }

    /// A task is left alone until its attempt is over.
    fn persons_business(&self) -> Option<Step> {
        let is_free =
            |unit: &&Unit| self.is_idle(unit) && self.ledger.effort(unit).landed.is_none();
        if let Some(unit) = self.ledger.directives.keys().find(is_free) {
            return Some(Step::Heed(unit.clone()));
        }
        self.plan_edited.then_some(Step::PickUp)
    }

    /// It needs no agent, so no limit forbids it.
    fn unfinished_business(&self) -> Option<Step> {
        let in_hand = &self.ledger.in_hand;
        let idle = || in_hand.iter().filter(|(unit, _)| self.is_idle(unit));
        let landed = idle().find(|(_, effort)| effort.landed.is_some());
        let unjudged = || idle().find(|(_, effort)| effort.worked.is_some());
        if let Some((unit, _)) = landed.or_else(unjudged) {
            return Some(Step::Attempt(unit.clone()));
        }
        let (unit, effort) = idle().find(|(unit, effort)| effort.exhausted(self.settings, unit))?;
        if effort.crashed_out() && self.ledger.sitting.crashed_out {
            let reason = format!("on two tasks running, {}", effort.why_given_up());
            return Some(Step::End(Ending::new(State::Failed, reason)));
        }
        // Until the task that is being given up is in the ledger, this one may be the second.
        let is_giving_up = |step: &Step| matches!(step, Step::GiveUp(_));
        if self.under_way.iter().any(is_giving_up) {
            return Some(Step::Wait);
        }
        Some(Step::GiveUp(unit.clone()))
    }

    /// Where any task has `[P]`, one without it runs alone.
    fn may_join(&self, plan: &Plan, task: &Task) -> bool {
        if self.under_way.is_empty() || !plan.tasks.iter().any(|task| task.parallel) {
            return true;
        }
        let mut others = self.under_way.iter().filter_map(|step| step.unit()?.id());
        task.parallel && others.all(|id| plan.task(id).is_some_and(|task| task.parallel))
    }

    /// Each story of an epic builds on the one before.
    fn is_epic_in_hand(&self, plan: &Plan, task: &Task) -> bool {
        let mut others = self.under_way.iter().filter_map(|step| step.unit()?.id());
        task.epic().is_some() && others.any(|id| plan.task(id).and_then(Task::epic) == task.epic())
    }

    /// The first task had its chance to provide what a check lacks.
    fn begin(&self, task: &Task) -> Step {
        let checks = self.settings.verify.iter();
        let mut latest = checks.filter_map(|check| self.ledger.latest.get(check));
        if let Some(check) = latest.find(|check| check.lacks_program()) {
            if self.ledger.sitting.closed_any {
                return Step::End(Ending::unstartable(check));
            }
            if !self.under_way.is_empty() {
                return Step::Wait;
            }
        }
        self.attempt(Unit::Task(task.id.clone()))
    }

    /// An attempt at the unit, unless a limit, a stall, a pause or a rest comes first.
    pub(super) fn attempt(&self, unit: Unit) -> Step {
        let under_way = self.under_way.iter();
        let attempts = under_way
            .filter(|step| matches!(step, Step::Attempt(_)))
            .count();
        let attempts = u32::try_from(attempts).unwrap_or(u32::MAX);
        let used = Used {
            iterations: self.used.iterations.saturating_add(attempts),
            ..self.used
        };
        if let Some(limit) = limits::reached(&self.settings.limits, &used) {
            return Step::End(Ending::limit(limit, self.left_to_do(&unit).as_deref()));
        }
        let used_up = self.ledger.sitting.used_up;
        if used_up >= MOST_USED_UP && self.settings.limits.stall() > 0 {
            let reason = format!("{used_up} tasks in a row used up their attempts");
            return Step::End(Ending::new(State::Stalled, reason));
        }
        if self.pausing {
            return Step::End(Ending::paused());
        }
        match self.rest_before(&unit) {
            Some(rest) => Step::Rest(rest),
            None => Step::Attempt(unit),
        }
    }

    /// `unit` is the one that is due.
    fn left_to_do(&self, unit: &Unit) -> Option<String> {
        if self.ledger.fixes.get(unit).is_some() || *unit == Unit::Findings {
            return Some(format!("{} is open", unit.label()));
        }
        let open = self.plan?.tasks.iter().filter(|task| task.unfinished());
        Some(match open.count() {
            0 => "checks still fail".into(),
            left => format!("{} open", text::counted(left, "plan item")),
        })
    }

    /// None if an agent can take the unit now.
    fn rest_before(&self, unit: &Unit) -> Option<Rest> {
        let availability = &self.ledger.availability;
        if *availability == Availability::default() {
            return None;
        }
        let task = unit.id().and_then(|id| self.plan?.task(id));
        let lineup = Lineup::of(self.settings, self.goals, self.ledger, unit, task);
        availability
            .pick(&lineup.choices, None, self.settings, self.used.at)
            .err()
    }

    /// The first ready task that an agent can take now, or else the one that can start soonest.
    fn next_task<'p>(&self, plan: &'p Plan) -> Option<&'p Task> {
        let mut soonest: Option<(Timestamp, &Task)> = None;
        for task in candidates(self.settings, plan) {
            let unit = Unit::Task(task.id.clone());
            if !self.is_idle(&unit) || self.is_epic_in_hand(plan, task) {
                continue;
            }
            let Some(rest) = self.rest_before(&unit) else {
                return Some(task);
            };
            if soonest.is_none_or(|(until, _)| rest.until < until) {
                soonest = Some((rest.until, task));
            }
        }
        soonest.map(|(_, task)| task)
    }
}

/// How a run with nothing else to do ends, rather than wait until then.
pub fn instead_of_waiting(limits: &Limits, pausing: bool, until: Timestamp) -> Option<Ending> {
    if pausing {
        return Some(Ending::paused());
    }
    let deadline = limits.until.filter(|&deadline| until >= deadline)?;
    let reason = format!(
        "its wait would last beyond {} (--until)",
        deadline::show(deadline)
    );
    Some(Ending {
        reason,
        ..Ending::limit(Limit::Until(deadline), None)
    })
}
