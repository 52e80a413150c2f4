//! What an engine tells the judge about an attempt.

use std::collections::BTreeMap;

use super::failure::Failure;
use super::feedback::{Check, Feedback};
use super::goals::Standing;
use super::limits::Used;
use super::need::Gathered;
use super::promise::Said;
use super::proof::{Assessment, Grade, Proof, ProofBy};
use super::score::Measurement;
use super::step::TaskStep;
use super::tester::{self, WrittenTests};
use super::todo::TodoStanding;
use super::{Ending, Unit};
use crate::plan::StoryStatus;

/// All that is known about an attempt. A cancelled loop is never judged.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub unit: Unit,
    pub step: TaskStep,
    pub said: Said,
    /// The agent's closing words, in a run.
    pub closing: String,
    /// The status at which the agent left its BMAD story.
    pub story: Option<StoryStatus>,
    /// At the step that writes a story: the files that changed, without the plan.
    pub changed: Vec<String>,
    /// Whether the plan asks this task for tests that fail.
    pub tests_may_fail: bool,
    pub written_tests: Option<WrittenTests>,
    /// Where the file with boxes stands that the prompt names.
    pub todo: Option<TodoStanding>,
    /// Whether the agent ticked its task, which is a claim too.
    pub ticked: bool,
    /// Why the agent did not finish, if it did not.
    pub failure: Option<Failure>,
    /// Everything so far, this iteration included.
    pub used: Used,
    /// The loop's own checks, and those of the tasks that are claimed.
    pub checks: Vec<Check>,
    /// Those of the loop's checks that the task seems to have broken, as they ran without its work.
    pub checks_without_work: Option<Vec<Check>>,
    pub gathered: Gathered,
    /// Protected files that were changed or deleted.
    pub tampered: Vec<String>,
    /// Where the plan stands, in a session.
    pub plan: Option<Standing>,
    /// New files that look like source, and that git ignores.
    pub ignored_source: Vec<String>,
    /// What else was seen: in the workspace, by a reviewer or by a commit hook.
    pub observations: Vec<Feedback>,
    /// Set once all else would let the claim pass.
    pub assessment: Option<Assessment>,
    /// Why the agent says that tests had to change.
    pub tests_reason: Option<String>,
    /// In a session: each task that was open at the start, with the ids of it and its sub-items.
    pub tasks: Vec<Vec<String>>,
    /// The hidden check, if it ran.
    pub holdout: Option<Check>,
    /// Of an experiment, once all else would let it be kept.
    pub measurement: Option<Measurement>,
    /// Whether its commit reached the run's branch from a job, just before a kill.
    pub has_landed: bool,
    /// Whether the agent changed something or tried something new.
    pub progressed: bool,
    /// How the loop ends if it should go on, because its engine could not make it.
    pub dead_end: Option<Ending>,
    /// In a session: whether a person has asked for a pause.
    pub pausing: bool,
}

impl Evidence {
    /// Those with which the claim would be accepted.
    pub(super) fn doubts(&self) -> Vec<String> {
        let mut doubts = self
            .assessment
            .as_ref()
            .map(Assessment::all_doubts)
            .unwrap_or_default();
        doubts.extend(self.todo.as_ref().and_then(TodoStanding::doubt));
        doubts
    }

    /// The grade of each task of a session, by its own checks or, if it has none, the loop's.
    pub(super) fn task_grades(&self) -> BTreeMap<String, Grade> {
        let assessment = self.assessment.clone().unwrap_or_default();
        let mut grades = BTreeMap::new();
        for family in &self.tasks {
            let is_own = |check: &&Check| check.task.as_ref().is_some_and(|id| family.contains(id));
            let mut checks: Vec<_> = self.checks.iter().filter(is_own).collect();
            if checks.is_empty() {
                checks.extend(self.checks.iter().filter(|check| check.task.is_none()));
            }
            grades.insert(family[0].clone(), assessment.grade(checks));
        }
        grades
    }

    /// The grade of the claim, if it is accepted.
    pub(super) fn grade(&self) -> Grade {
        let assessment = self.assessment.clone().unwrap_or_default();
        // A gain on the best so far is the experiment, and the checks show that nothing broke.
        if self.measurement.is_some() {
            let is_guarded = !self.checks.is_empty() && assessment.unconfirmed.is_none();
            return if is_guarded {
                Grade::proven(ProofBy::Existing)
            } else {
                Grade::short_of_proof(Proof::Checked, "no check shows that nothing broke")
            };
        }
        if let Some(doubt) = self.todo.as_ref().and_then(TodoStanding::doubt) {
            return Grade::short_of_proof(Proof::Doubted, doubt);
        }
        if assessment.doubts.is_empty() && !tester::made_to_fail(self).is_empty() {
            let why = "it adds only tests, which fail until a later task";
            return Grade::short_of_proof(Proof::Checked, why);
        }
        let of_checks = assessment.grade(self.checks.iter().chain(&self.holdout));
        Grade::weakest(self.task_grades().values())
            .cloned()
            .unwrap_or(of_checks)
    }

    /// The loop's own checks that could not be started.
    pub(super) fn unstartable_checks(&self) -> impl Iterator<Item = &Check> {
        let of_loop = self.checks.iter().filter(|check| check.task.is_none());
        of_loop.filter(|check| check.unstartable())
    }

    pub(super) fn crash(&self) -> Option<&str> {
        match &self.failure {
            Some(Failure::Crash(why)) => Some(why),
            _ => None,
        }
    }

    /// Tells the next agent why this one did not finish.
    pub(super) fn cut_short(&self) -> Option<Feedback> {
        let why = match self.failure.as_ref()? {
            Failure::Crash(why) => format!("the agent crashed ({why})"),
            Failure::Budget(why) | Failure::Overran(why) => why.clone(),
            _ => return None,
        };
        Some(Feedback::CutShort(why))
    }

    /// Whether running checks could change the ruling or help the next agent.
    pub fn is_worth_checking(&self) -> bool {
        let no_candidate = |item: &Feedback| {
            matches!(
                item,
                Feedback::Uncommittable { .. }
                    | Feedback::OffBranch { .. }
                    | Feedback::Vanished
                    | Feedback::Conflict(_)
            )
        };
        if self.observations.iter().any(no_candidate) {
            return false;
        }
        let declined = matches!(self.said, Said::Blocked(_));
        let finished = matches!(self.failure, None | Some(Failure::Overran(_)));
        self.unit == Unit::Whole || (finished && !declined)
    }
}
