//! What the rulings so far add up to. It is a fold over the journal, so a resumed run knows what
//! the first one knew, and a report counts as the run did.

mod effort;
mod fixes;
mod whole_review;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

pub use self::effort::{Effort, Handover};
pub use self::fixes::{FixState, Fixes};
pub use self::whole_review::WholeReview;
use super::Unit;
use super::account::{Began, GaveUp, Iteration, Worked};
use super::bisection::Trace;
use super::feedback::{self, Check, Feedback, Warning};
use super::fix::Fix;
use super::goals::{Goals, Ids, Item};
use super::lessons::PendingLessons;
use super::lineup::Availability;
use super::proof::probe::Probes;
use super::proof::{Grade, Proof};
use super::score::board::Scoreboard;
use super::steering::{Directive, Reply, SavedWork};
use crate::plan::{Mark, Plan, Task};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// Units that were begun, and neither accepted nor given up.
    pub in_hand: BTreeMap<Unit, Effort>,
    pub accepted: BTreeMap<Unit, Acceptance>,
    /// The accepted work in order, where it is known what it changed.
    pub landings: Vec<Landing>,
    pub fixes: Fixes,
    pub whole_review: WholeReview,
    /// Where each check began to fail that has not passed since.
    pub traces: Vec<Trace>,
    /// How many attempts each unit has had in all, the accepted one included.
    pub attempts: BTreeMap<Unit, u32>,
    /// Units that have had their turn with `--escalate-model`.
    pub escalated: BTreeSet<Unit>,
    /// The loop's checks that have passed on accepted work, and so must keep passing.
    pub ratchet: Ids,
    /// The checks that a task of the plan has made fail with its tests, until they pass again.
    pub awaited: BTreeMap<String, LastGreen>,
    /// The loop's checks as they last ran on accepted work, by command.
    pub latest: BTreeMap<String, Check>,
    /// In a session, the checks of tasks as they ran at its start, by command.
    before_work: BTreeMap<String, Check>,
    /// How the hidden check last ended. None if it has not run, or passed before later work.
    pub holdout_passed: Option<bool>,
    /// A hash of the prompt file, as the latest agent got it.
    pub prompt_file: Option<u64>,
    /// Whether the baseline must be taken again before any work is judged.
    pub baseline_is_void: bool,
    pub probes: Probes,
    /// The loop's checks that fail in a sandbox, and so run outside it.
    pub let_out: Vec<String>,
    pub lessons: PendingLessons,
    /// A commit or picture of the files before any work on the whole job.
    pub first_files: Option<String>,
    /// Ignored files that an agent has been told of.
    named: BTreeSet<String>,
    /// What a person wants done to a task in the plan, until it is done.
    pub directives: BTreeMap<Unit, Directive>,
    /// What a person has replied to each task's blocks.
    pub replies: BTreeMap<Unit, Vec<Reply>>,
    pub saved: BTreeMap<Unit, SavedWork>,
    /// Units whose work was given up or dropped. Where nothing is committed, it stays in the files.
    pub abandoned: BTreeSet<Unit>,
    pub availability: Availability,
    /// Once the first score is known. The journal keeps it up to date, as it does that of a status.
    pub scoreboard: Option<Scoreboard>,
    /// How many experiments have begun.
    pub experiments: u32,
    /// Why the last of them was set aside, for the next agent.
    setback: String,
    /// What is counted afresh at a resume.
    pub sitting: Sitting,
    /// The numbers of iterations that began and did not finish.
    unfinished: BTreeSet<u32>,
    /// The highest number of any iteration that began.
    highest: u32,
}

/// What has happened since the run started or was last resumed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sitting {
    /// What failed in the last check of the finished plan, unless work was accepted since.
    pub failing: Option<Vec<Check>>,
    /// How often work on those checks was accepted.
    pub repairs: u32,
    /// Why work on those checks was given up.
    pub unrepaired: Option<String>,
    /// Whether any unit was accepted or given up.
    pub closed_any: bool,
    /// Tasks in a row that used up their attempts.
    pub used_up: u32,
    /// Whether a task was given up for its crashes, and no agent has finished since.
    pub crashed_out: bool,
    /// The hidden check as it ran in the last check of the finished plan.
    pub holdout: Option<Check>,
    pub holdout_failures: u32,
}

impl Sitting {
    pub(super) fn holdout_failed(&self) -> bool {
        self.holdout.as_ref().is_some_and(|check| !check.passed())
    }
}

/// A check before tests were added that are to fail, and the files that it ran on.
#[derive(Clone, Debug, PartialEq)]
pub struct LastGreen {
    pub check: Option<Check>,
    pub files: String,
}

/// How a unit's work was accepted.
#[derive(Clone, Debug, PartialEq)]
pub struct Acceptance {
    pub grade: Grade,
    pub reason: String,
    pub base: Option<String>,
    pub commit: Option<String>,
    /// Shared, since jobs get copies of the ledger.
    pub handover: Arc<Handover>,
}

/// What a unit's accepted work changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Landing {
    pub unit: Unit,
    /// Commits if ralph committed the work, and otherwise pictures.
    pub before: String,
    pub after: String,
    pub is_commit: bool,
    pub handover: Arc<Handover>,
}

impl Landing {
    fn of(iteration: &Iteration, acceptance: &Acceptance) -> Option<Self> {
        let after = iteration.after.clone().or(iteration.commit.clone())?;
        // Up to 0.2.0 the journal had only the commit.
        let parent = || acceptance.base.as_ref().map(|_| format!("{after}^"));
        Some(Self {
            unit: iteration.unit.clone(),
            before: iteration.before.clone().or_else(parent)?,
            after,
            is_commit: iteration.after.is_none(),
            handover: acceptance.handover.clone(),
        })
    }
}

/// What the ledger is asked.
impl Ledger {
    pub fn effort(&self, unit: &Unit) -> &Effort {
        static NONE: LazyLock<Effort> = LazyLock::new(Effort::default);
        self.in_hand.get(unit).unwrap_or(&NONE)
    }

    pub fn accepted_ids(&self) -> Ids {
        let ids = self.accepted.keys().filter_map(Unit::id);
        ids.map(Into::into).collect()
    }

    /// The items and the fixes that are done and have a check of their own.
    pub fn finished_items(&self, goals: &Goals, plan: Option<&Plan>) -> Vec<Item> {
        let tasks = plan.iter().flat_map(|plan| &plan.tasks);
        let ticked = tasks.filter(|task| task.status == Mark::Done);
        let mut finished: Ids = ticked.map(|task| task.id.clone()).collect();
        finished.extend(self.accepted_ids());
        let is_due = |item: &&Item| !item.verify.is_empty() && finished.contains(&item.id);
        let of_plan = goals.items.iter().filter(is_due).cloned();
        of_plan.chain(self.fixes.finished_items()).collect()
    }

    /// How a person knows the unit.
    pub fn name_of(&self, unit: &Unit, plan: Option<&Plan>) -> String {
        let task = || plan?.task(unit.id()?).map(Task::name);
        let name = self.fixes.get(unit).map(Fix::name).or_else(task);
        name.unwrap_or_else(|| unit.title().into())
    }

    pub fn landing_of_culprit(&self, fix: &Fix) -> Option<&Landing> {
        let culprit = fix.culprit.as_deref()?;
        self.landings.iter().rfind(|it| it.unit.label() == culprit)
    }

    pub(super) fn has_warned(&self, unit: &Unit, warning: &Warning) -> bool {
        self.effort(unit).warnings.contains(warning)
    }

    /// The ignored files to tell the agent of. A unit is sent back for such files only once.
    pub(super) fn yet_to_name(&self, unit: &Unit, ignored: &[String]) -> Vec<String> {
        let mut warnings = self.effort(unit).warnings.iter();
        if warnings.any(|warning| matches!(warning, Warning::Ignored(_))) {
            return Vec::new();
        }
        let unnamed = ignored.iter().filter(|file| !self.named.contains(*file));
        unnamed.take(100).cloned().collect()
    }

    /// The number for a new iteration. An interrupted one cost none, so its number is used again.
    pub fn next_number(&self, in_use: &[u32]) -> u32 {
        let claims = self.in_hand.values().flat_map(|effort| &effort.worked);
        let unjudged: Vec<u32> = claims.map(|worked| worked.so_far.iteration).collect();
        let is_free = |number: &u32| !in_use.contains(number) && !unjudged.contains(number);
        let mut numbers = self.unfinished.iter().copied().chain(self.highest + 1..);
        numbers.find(is_free).unwrap_or_default()
    }

    /// How the same check ran before the work that it now judges.
    pub fn baseline_of(&self, check: &Check) -> Option<&Check> {
        let of_loop = self.latest.get(&check.command);
        of_loop.or_else(|| self.before_work.get(&check.command))
    }

    /// Whether a check of the loop's has never passed, and so holds up only the end of a backlog.
    pub fn has_yet_to_pass(&self, command: &str) -> bool {
        self.latest.contains_key(command) && !self.ratchet.contains(command)
    }

    pub fn has_begun(&self) -> bool {
        self.highest > 0
    }

    /// A loop has the weakest grade of its tasks. A repair is no task, but its doubts count.
    pub fn proof(&self) -> Option<Proof> {
        let accepted = self.accepted.iter();
        let graded =
            accepted.filter(|(unit, it)| !unit.is_repair() || it.grade.proof == Proof::Doubted);
        graded.map(|(_, acceptance)| acceptance.grade.proof).min()
    }
}

/// What is entered in it, an event of the journal at a time.
impl Ledger {
    pub fn held_out(&mut self, holdout: Option<&Check>) {
        self.sitting.holdout = holdout.cloned();
        self.holdout_passed = holdout.map(Check::passed).or(self.holdout_passed);
        if holdout.is_some_and(Check::passed) {
            self.traces.retain(|trace| trace.command.is_some());
        }
        if self.sitting.holdout_failed() {
            self.sitting.holdout_failures += 1;
        }
    }

    fn note_own_checks(&mut self, checks: &[Check]) {
        for check in checks.iter().filter(|check| check.task.is_some()) {
            self.before_work
                .insert(check.command.clone(), check.clone());
        }
    }

    /// What the first prompt for a unit says of failures so far. It is said once, so this takes it.
    fn take_opening(&mut self, unit: &Unit) -> String {
        if unit.is_experiment() && !self.setback.is_empty() {
            return std::mem::take(&mut self.setback);
        }
        if *unit == Unit::Repair {
            let failing = self.sitting.failing.iter().flatten().cloned();
            let mut failing: Vec<_> = failing.map(Feedback::Failed).collect();
            // Where the hidden check began to fail would tell an agent what it tests.
            let traces = self.traces.iter().filter(|trace| trace.command.is_some());
            failing.extend(traces.map(|trace| Feedback::Traced(trace.to_string())));
            if self.sitting.holdout_failed() {
                failing.push(Feedback::HiddenCheckFailed);
            }
            return feedback::for_agent(&failing);
        }
        if *unit == Unit::Findings {
            let findings = self.whole_review.findings().into();
            return feedback::for_agent(&[Feedback::Findings(findings)]);
        }
        // Later tasks are not the ones that the loop's failing checks wait for.
        let is_first = self.accepted.is_empty();
        feedback::of_baseline(self.latest.values().filter(|_| is_first))
    }

    pub fn resumed(&mut self) {
        self.sitting = Sitting::default();
        // The person may have bought more, and asking costs nothing.
        self.availability.limited.clear();
        for effort in self.in_hand.values_mut() {
            effort.crashes = 0;
        }
    }

    /// Checks ran outside any attempt: before the first task or, if `last`, after the last.
    pub fn checked(&mut self, checks: &[Check], last: bool) {
        if std::mem::take(&mut self.baseline_is_void) {
            self.ratchet.clear();
        }
        self.note_checks(checks);
        if !last {
            self.note_own_checks(checks);
        }
        let failing = checks.iter().filter(|check| !check.passed());
        self.sitting.failing = last.then(|| failing.cloned().collect());
    }

    pub fn void_baseline(&mut self) {
        self.baseline_is_void = true;
        self.latest.clear();
        self.before_work.clear();
    }

    pub fn began(&mut self, began: &Began) {
        self.unfinished.insert(began.iteration);
        self.highest = self.highest.max(began.iteration);
        self.prompt_file = began.prompt_file;
        if began.escalated {
            self.escalated.insert(began.unit.clone());
        }
        if !self.in_hand.contains_key(&began.unit) {
            if began.unit.is_experiment() {
                self.experiments += 1;
            }
            let effort = Effort {
                feedback: self.take_opening(&began.unit),
                ..Effort::default()
            };
            self.in_hand.insert(began.unit.clone(), effort);
        }
        let effort = self.in_hand.entry(began.unit.clone()).or_default();
        effort.step = began.step;
        if effort.base != began.base || began.head.is_some() {
            effort.base.clone_from(&began.base);
            effort.head = began.head.clone().or_else(|| began.base.clone());
        }
    }

    /// An agent was stopped or killed. The commits up to `head` are its attempt's all the same.
    pub fn cut_off(&mut self, unit: &Unit, head: &str) {
        if let Some(effort) = self.in_hand.get_mut(unit) {
            effort.head = Some(head.into());
        }
    }

    pub fn worked(&mut self, worked: &Worked) {
        self.sitting.crashed_out = false;
        if let Some(effort) = self.in_hand.get_mut(&worked.so_far.unit) {
            effort.worked = Some(worked.clone());
            effort.head = worked.so_far.head.clone().or(effort.head.take());
        }
    }

    pub fn judged(&mut self, iteration: &Iteration) {
        self.unfinished.remove(&iteration.iteration);
        if iteration.verdict.accepted() || iteration.costs_an_attempt() {
            *self.attempts.entry(iteration.unit.clone()).or_default() += 1;
        }
        self.held_out(iteration.holdout.as_ref());
        self.lessons.enter(iteration);
        if iteration.verdict.accepted() {
            self.accept(iteration);
        } else {
            self.refuse(iteration);
        }
    }

    fn accept(&mut self, iteration: &Iteration) {
        let effort = self.in_hand.remove(&iteration.unit).unwrap_or_default();
        if iteration.holdout.is_none() {
            self.holdout_passed.take_if(|passed| *passed);
        }
        let mut acceptance = Acceptance {
            grade: iteration
                .grade()
                .unwrap_or(Grade::short_of_proof(Proof::Claimed, "it has no grade")),
            reason: iteration.reason.clone(),
            handover: effort.previous.after(iteration).into(),
            base: effort.base,
            commit: iteration.commit.clone(),
        };
        self.landings.extend(Landing::of(iteration, &acceptance));
        // All repairs have one name, and a later one does not undo what an earlier one did.
        let earlier = self.accepted.remove(&iteration.unit).map(|it| it.grade);
        if let Some(doubted) = earlier.filter(|it| it.proof == Proof::Doubted)
            && iteration.unit.is_repair()
        {
            acceptance.grade = doubted;
        }
        self.accepted.insert(iteration.unit.clone(), acceptance);
        self.fixes.set(&iteration.unit, FixState::Done);
        match &iteration.unit {
            Unit::Findings => self.whole_review.repaired(),
            unit @ Unit::Task(_) if self.fixes.get(unit).is_none() => self.whole_review.outgrown(),
            _ => {}
        }
        self.await_code(iteration);
        self.note_checks(&iteration.checks);
        let was_failing = self.sitting.failing.take().is_some_and(|it| !it.is_empty());
        self.sitting.used_up = 0;
        self.sitting.closed_any = true;
        if iteration.unit == Unit::Repair && was_failing {
            self.sitting.repairs += 1;
        }
    }

    /// The checks that accepted tests have made fail hold up only the end, until they pass again.
    fn await_code(&mut self, iteration: &Iteration) {
        let Some(versions) = &iteration.tests_added else {
            return;
        };
        for command in &iteration.made_to_fail {
            self.ratchet.remove(command);
            let last_green = LastGreen {
                check: self.latest.get(command).cloned(),
                files: versions.before.clone(),
            };
            self.awaited.entry(command.clone()).or_insert(last_green);
        }
    }

    fn refuse(&mut self, iteration: &Iteration) {
        let effort = self.in_hand.entry(iteration.unit.clone()).or_default();
        effort.refused(iteration);
        for warning in &iteration.warnings {
            if let Warning::Ignored(file) = warning {
                self.named.insert(file.clone());
            }
        }
    }

    pub fn gave_up(&mut self, gave_up: &GaveUp) {
        let effort = self.in_hand.remove(&gave_up.unit).unwrap_or_default();
        if gave_up.unit.is_experiment() {
            // Its reason is in the history, so only what says more is worth a prompt's room.
            if !effort.is_new() && !effort.feedback.contains(&effort.reason) {
                self.setback = format!(
                    "Of the last experiment, which is no longer in the files:\n{}",
                    effort.feedback
                );
            }
            return;
        }
        if !effort.previous.changed.is_empty() {
            self.abandoned.insert(gave_up.unit.clone());
        }
        if gave_up.unit == Unit::Findings {
            self.whole_review.given_up();
            // Where nothing is committed, its work stays in the files.
            self.sitting.failing = None;
            return;
        }
        let reason = gave_up.reason.clone();
        self.fixes.set(&gave_up.unit, FixState::Blocked(reason));
        self.sitting.closed_any = true;
        if let Some(name) = gave_up.saved.clone()
            && let Some(base) = effort.base.clone()
        {
            let step = effort.step;
            let work = SavedWork { name, base, step };
            self.saved.insert(gave_up.unit.clone(), work);
        }
        if effort.crashed_out() {
            self.sitting.crashed_out = true;
        } else if !effort.declined {
            self.sitting.used_up += 1;
        }
        if gave_up.unit == Unit::Repair {
            self.sitting.unrepaired = Some(gave_up.reason.clone());
        }
    }

    pub fn replied(&mut self, reply: &Reply) {
        self.directives
            .insert(reply.unit.clone(), Directive::Unblock);
        self.replies
            .entry(reply.unit.clone())
            .or_default()
            .push(reply.clone());
        self.sitting.used_up = 0;
    }

    /// The plan or the branch is now as a person wanted it for this unit.
    pub fn heeded(&mut self, unit: &Unit) {
        let directive = self.directives.remove(unit);
        if directive == Some(Directive::Skip) {
            if self.in_hand.remove(unit).is_some() {
                self.abandoned.insert(unit.clone());
            }
            self.skip_fix(unit);
        } else if self.fixes.get(unit).is_some() {
            self.fixes.set(unit, FixState::Open);
            // The person's tests and commits may fail a check, which must pass again all the same.
            self.latest.clear();
        }
    }

    /// The attempt in hand may have finished it meanwhile.
    fn skip_fix(&mut self, unit: &Unit) {
        if matches!(self.fixes.state(unit), None | Some(FixState::Done)) {
            return;
        }
        self.fixes.set(unit, FixState::Skipped);
        // What the person's tests have made fail is no later task's fault.
        for check in self.latest.values().filter(|check| !check.passed()) {
            self.ratchet.remove(&check.command);
        }
    }

    /// What began at one commit now builds on another, so the difference is nobody's work.
    pub fn brought_in(&mut self, from: &str, to: &str) {
        let efforts = self.in_hand.values_mut();
        let starts = efforts.flat_map(|effort| [&mut effort.base, &mut effort.head]);
        for start in starts.chain([&mut self.first_files]).flatten() {
            if start == from {
                *start = to.into();
            }
        }
        // A check that those commits broke is not the next task's fault. Work in hand is judged
        // before any new baseline, and must not be let off.
        if self.in_hand.is_empty() {
            self.ratchet.clear();
            self.latest.clear();
        }
    }

    /// Accepted work is no longer on the branch.
    pub fn reopened(&mut self, unit: &Unit) {
        self.accepted.remove(unit);
        self.landings.retain(|landing| landing.unit != *unit);
        self.fixes.set(unit, FixState::Open);
        // What passed may have passed because of that work.
        self.ratchet.clear();
        self.latest.clear();
    }

    fn note_checks(&mut self, checks: &[Check]) {
        for check in checks.iter().filter(|check| check.passed()) {
            self.awaited.remove(&check.command);
            let command = Some(&check.command);
            self.traces.retain(|it| it.command.as_ref() != command);
        }
        for check in checks.iter().filter(|check| check.task.is_none()) {
            if check.passed() {
                self.ratchet.insert(check.command.clone());
            }
            self.latest.insert(check.command.clone(), check.clone());
        }
    }
}
