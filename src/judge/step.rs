//! The steps that a unit may go through, each with a fresh agent.
//!
//! Every step is an iteration of the usual pipeline. One that is done leaves its files where they
//! are and costs no attempt. Only the last lands, with the work of all.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::feedback::Feedback;
use super::promise::Said;
use super::{Evidence, Ledger, Unit, tester};
use crate::plan::{StoryStatus, Task};
use crate::settings::Settings;
use crate::text;

/// In the order in which they come. Commands see the name as `RALPH_STEP`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskStep {
    /// The file of a BMAD story is written.
    #[serde(rename = "backlog")]
    Story,
    Tests,
    #[default]
    Work,
    /// A BMAD story is reviewed.
    Review,
}

impl fmt::Display for TaskStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl TaskStep {
    /// `wants_tester` says whether a check would run a tester's tests, and the unit is more than such.
    pub fn due(
        settings: &Settings,
        ledger: &Ledger,
        unit: &Unit,
        task: Option<&Task>,
        wants_tester: bool,
    ) -> Self {
        let effort = ledger.effort(unit);
        let is_unwritten = task.and_then(Task::story_status) == Some(StoryStatus::Backlog);
        // Work that is brought back after a block goes on at its own step.
        let saved = ledger.saved.get(unit).filter(|_| !effort.conflicted);
        let next = effort.next_step.or(saved.map(|it| it.step.min(Self::Work)));
        let is_testable = wants_tester && matches!(unit, Unit::Task(_) | Unit::Whole);
        match next.unwrap_or(if is_unwritten {
            Self::Story
        } else {
            Self::Tests
        }) {
            Self::Tests if !(settings.run.tests_first && is_testable) => Self::Work,
            step => step,
        }
    }

    /// The status that a story must show to this step's agent, if it shows another.
    pub fn status_to_show(self, now: StoryStatus) -> Option<StoryStatus> {
        match (self, now) {
            (Self::Review, _) => Some(StoryStatus::Review),
            (Self::Tests | Self::Work, StoryStatus::Backlog) => Some(StoryStatus::Written),
            _ => None,
        }
    }
}

impl Evidence {
    /// The step that follows if this one holds. None if that would finish the unit.
    pub fn following_step(&self) -> Option<TaskStep> {
        let is_document = |file: &String| text::is_markdown(file);
        let only_wrote = !self.changed.is_empty() && self.changed.iter().all(is_document);
        match (self.step, self.story) {
            (TaskStep::Tests, _) => Some(TaskStep::Work),
            (TaskStep::Review, _) | (_, None | Some(StoryStatus::Done)) => None,
            (_, Some(StoryStatus::Review)) => Some(TaskStep::Review),
            (TaskStep::Story, _) if only_wrote => Some(TaskStep::Tests),
            // With code and the promise, the agent has done the story in one go.
            (TaskStep::Story, Some(StoryStatus::Written)) if self.said != Said::Done => {
                Some(TaskStep::Tests)
            }
            _ => None,
        }
    }

    /// Whether the agent says that its step is done.
    pub fn claims(&self) -> bool {
        let claims_the_unit = self.said == Said::Done || self.ticked;
        match self.step {
            TaskStep::Story => claims_the_unit || self.story == Some(StoryStatus::Written),
            TaskStep::Tests => claims_the_unit || tester::nothing_to_test(self).is_some(),
            TaskStep::Work => claims_the_unit,
            TaskStep::Review => match self.story {
                Some(StoryStatus::Review) => self.said == Said::Done,
                _ => self.ticked,
            },
        }
    }

    /// Whether a story's reviewer has put it back in development.
    pub(super) fn is_sent_back(&self) -> bool {
        self.step == TaskStep::Review && !self.ticked && self.failure.is_none()
    }

    /// Whether the step has nothing for checks to judge.
    pub(super) fn only_prepares(&self) -> bool {
        self.step == TaskStep::Story && self.following_step() == Some(TaskStep::Tests)
    }

    /// Why the agent's turn counts as no claim.
    pub(super) fn lack_of_claim(&self) -> Feedback {
        if self.is_sent_back() {
            return Feedback::SentBack(self.closing.clone());
        }
        self.cut_short().unwrap_or(Feedback::NoClaim)
    }
}
