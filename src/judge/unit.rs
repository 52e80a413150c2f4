//! What one attempt works on.

use serde::{Deserialize, Serialize};

use crate::settings::Settings;

/// How the work on failing checks is named where a task's id would stand.
const REPAIR: &str = "(checks)";
const FINDINGS: &str = "(review)";
const EXPERIMENT: &str = "(experiment ";

/// Stored as the `task` of a journal entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Option<String>", into = "Option<String>")]
pub enum Unit {
    /// The whole job: the one unit of a session, and of a run without a plan.
    #[default]
    Whole,
    /// A task of a backlog, or a fix that a person has asked for, by its id.
    Task(String),
    /// Checks that still fail when every task of a backlog is done.
    Repair,
    /// What the review of the whole plan has found.
    Findings,
    /// One try at a better score, by the name that stands where a task's id would.
    Experiment(String),
}

impl Unit {
    pub fn experiment(number: u32) -> Self {
        Self::Experiment(format!("{EXPERIMENT}{number})"))
    }

    pub fn is_experiment(&self) -> bool {
        matches!(self, Self::Experiment(_))
    }

    /// Whether it mends a finished plan. All checks judge such work, and it is no task.
    pub fn is_repair(&self) -> bool {
        matches!(self, Self::Repair | Self::Findings)
    }

    /// Whether a check of the loop's that has never passed can wait for later tasks.
    pub fn may_leave_checks_failing(&self, settings: &Settings) -> bool {
        matches!(self, Self::Task(_)) && settings.plan.is_some()
    }

    /// For a unit that is no task: what it is about.
    pub fn title(&self) -> &str {
        match self {
            Self::Whole => "The work",
            Self::Repair => "Make the checks pass",
            Self::Findings => "Mend what the review of the whole found",
            Self::Task(id) | Self::Experiment(id) => id,
        }
    }

    /// As the journal and `RALPH_TASK_ID` have it.
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Whole => None,
            Self::Task(id) | Self::Experiment(id) => Some(id),
            Self::Repair => Some(REPAIR),
            Self::Findings => Some(FINDINGS),
        }
    }

    /// A name for refs and messages.
    pub fn label(&self) -> &str {
        self.id().unwrap_or("prompt")
    }
}

impl From<Option<String>> for Unit {
    fn from(id: Option<String>) -> Self {
        match id {
            None => Self::Whole,
            Some(id) if id == REPAIR => Self::Repair,
            Some(id) if id == FINDINGS => Self::Findings,
            Some(id) if id.starts_with(EXPERIMENT) && id.ends_with(')') => Self::Experiment(id),
            Some(id) => Self::Task(id),
        }
    }
}

impl From<Unit> for Option<String> {
    fn from(unit: Unit) -> Self {
        unit.id().map(Into::into)
    }
}
