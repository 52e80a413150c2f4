//! How a backlog comes to a checkpoint or to its end, once no task can start.

use super::{Board, Step};
use crate::judge::feedback::{self, Feedback};
use crate::judge::goals::Item;
use crate::judge::ledger::WholeReview;
use crate::judge::proof::Proof;
use crate::judge::steering::Block;
use crate::judge::{self, Ending, State, Unit, findings, goals};
use crate::plan::{Mark, Plan};
use crate::text;

impl Board<'_> {
    pub(super) fn conclude(&self, plan: &Plan) -> Step {
        if !self.under_way.is_empty() {
            return Step::Wait;
        }
        let only = self.settings.run.task.as_ref();
        let tasks = only.map_or(&plan.tasks[..], |id| plan.family(id));
        let stuck = tasks.iter().filter(|task| task.unfinished());
        let stuck: Vec<_> = stuck.map(goals::stuck_name).collect();
        if !stuck.is_empty() {
            return Step::End(Ending::stuck(&stuck, Block::among(tasks)));
        }
        let accepted = self.ledger.accepted_ids();
        let dropped = self.goals.dropped(plan, &accepted, self.approved);
        if !dropped.is_empty() {
            let reason = feedback::reasons(&[Feedback::lost(dropped)]);
            return Step::End(Ending::new(State::Blocked, reason));
        }
        if only.is_some() {
            return self.check_after_fixes().unwrap_or(Step::Finish);
        }
        self.check_or_repair()
    }

    /// The reason leads with what a person should know before they approve.
    pub(super) fn pause_at(&self, plan: &Plan, checkpoint: &Item) -> Step {
        let accepted = self.ledger.accepted_ids();
        let is_due = |item: &Item| !item.verify.is_empty() && accepted.contains(&item.id);
        let failing = &self.ledger.sitting.failing;
        let has_fixes = !self.ledger.fixes.finished_items().is_empty();
        if failing.is_none() && (has_fixes || self.goals.items.iter().any(is_due)) {
            return Step::CheckAtCheckpoint;
        }
        let before = plan
            .tasks
            .iter()
            .take_while(|task| task.id != checkpoint.id);
        let blocked = before.filter(|task| task.status == Mark::Blocked);
        let mut facts: Vec<_> = blocked
            .map(|task| format!("{} is blocked", task.id))
            .collect();
        let of_tasks = failing.iter().flatten().filter(|it| it.task.is_some());
        facts.extend(of_tasks.filter_map(|it| Feedback::Failed(it.clone()).reason()));
        let mut ending = Ending::at_checkpoint(checkpoint);
        if !facts.is_empty() {
            ending.reason = format!("{}, {}", text::some_of(&facts, 3), ending.reason);
        }
        Step::End(ending)
    }

    /// Every task is done. The last check and a repair take turns until all checks pass.
    fn check_or_repair(&self) -> Step {
        let sitting = &self.ledger.sitting;
        if let Some(why) = &sitting.unrepaired {
            return unrepaired(why);
        }
        let Some(failing) = &sitting.failing else {
            return Step::LastCheck;
        };
        if let Some(check) = failing.first() {
            if sitting.repairs >= self.settings.attempts() {
                return unrepaired(&format!("after each repair, {} again", check.summary()));
            }
            return self.attempt(Unit::Repair);
        }
        if let Some(holdout) = &sitting.holdout
            && !holdout.passed()
        {
            return match findings::after_holdout(holdout, sitting.holdout_failures) {
                Some(ending) => Step::End(ending),
                None => self.attempt(Unit::Repair),
            };
        }
        self.review_or_finish()
    }

    /// All checks pass. Findings that no limit leaves room to repair go to the person.
    fn review_or_finish(&self) -> Step {
        let landings = self.ledger.landings.iter();
        let tasks = landings.filter(|it| matches!(it.unit, Unit::Task(_)));
        let planned = tasks.filter(|it| self.ledger.fixes.get(&it.unit).is_none());
        match &self.ledger.whole_review {
            _ if !self.settings.run.review => Step::Finish,
            WholeReview::Due if planned.count() > 1 => Step::ReviewWhole,
            WholeReview::Repaired(_) => Step::ReviewWhole,
            WholeReview::Found(_) => match self.attempt(Unit::Findings) {
                Step::End(ending) if ending.state == State::Limit => Step::Finish,
                step => step,
            },
            WholeReview::Due | WholeReview::Over(_) => Step::Finish,
        }
    }

    /// The ending after [`Step::Finish`], given the protected files that differ and how many checks
    /// passed last.
    pub fn finish(&self, tampered: Vec<String>, passed: usize) -> Ending {
        if !tampered.is_empty() {
            let reason = feedback::reasons(&[Feedback::Tampered(tampered)]);
            return Ending::new(State::Blocked, reason);
        }
        // A plan that was finished at the start has only its last check to show.
        let without_tasks = if passed > 0 {
            Proof::Checked
        } else {
            Proof::Claimed
        };
        self.done(&self.grounds(passed), without_tasks)
    }

    /// No more than `checked` if the files hold work that was never graded.
    pub(super) fn done(&self, grounds: &str, without_tasks: Proof) -> Ending {
        let mut reason = self.with_fixes(grounds);
        let mut proof = self.ledger.proof().unwrap_or(without_tasks);
        let abandoned: Vec<_> = self.ledger.abandoned.iter().map(Unit::label).collect();
        if !abandoned.is_empty() && !self.settings.workspace().commits() {
            let units = text::some_of(&abandoned, 3);
            reason = format!("{reason}, with unfinished work on {units} left in the files");
            proof = proof.min(Proof::Checked);
        }
        Ending::done(reason, proof)
    }

    /// What "done" rests on, and what it leaves out.
    fn grounds(&self, passed: usize) -> String {
        let mut facts = Vec::new();
        if let Some(task) = &self.settings.run.task {
            facts.push(format!("{task} is done"));
            let checks = self.settings.verify.iter();
            let failing = checks
                .filter(|check| !self.ledger.ratchet.contains(*check))
                .count();
            if failing > 0 {
                let checks = text::counted(failing, "check");
                facts.push(format!("with {checks} failing as before it"));
            }
        } else {
            let total = self.plan.map_or(0, |plan| plan.progress().total);
            let items = text::counted(total, "item");
            facts.push(format!("the plan is all ticked ({items})"));
            facts.push(judge::checks_passed(passed));
        }
        let items = self.goals.items.iter();
        let waived = items.filter(|item| item.waived && !item.sub_item).count();
        if waived > 0 {
            let tasks = text::counted(waived, "task");
            facts.push(format!("{tasks} skipped by a person"));
        }
        if self.ledger.sitting.holdout.is_some() {
            facts.push("the hidden check passed".into());
        }
        let left = self.ledger.whole_review.findings().len();
        if left > 0 {
            let findings = text::counted(left, "finding");
            facts.push(format!("the review of the whole leaves {findings} for you"));
        }
        facts.join(", ")
    }
}

fn unrepaired(why: &str) -> Step {
    let reason = format!("every task is done, but the checks could not be made to pass: {why}");
    Step::End(Ending::new(State::Blocked, reason))
}
