//! The accounts that the journal keeps of an attempt: its beginning, its work and its ruling.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::feedback::{self, Check, Feedback, Warning};
use super::limits::Spend;
use super::promise::{self, Said};
use super::proof::{Grade, Proof, ProofBy};
use super::score::Measurement;
use super::steering::Block;
use super::step::TaskStep;
use super::tester::{self, TestsAdded};
use super::{Charge, Evidence, Ruling, State, Unit};
use crate::choice::AgentName;
use crate::plan::{Progress, StoryStatus};
use crate::text;

/// How much of a final message the journal keeps.
const MESSAGE_KEPT: usize = 16 << 10;
const LONGEST_TESTS_REASON: usize = 1000;
pub(super) const MOST_CHANGES_LISTED: usize = 50;

/// An attempt has begun.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Began {
    pub iteration: u32,
    /// How many of the pending notes its prompt took.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: usize,
    #[serde(default, rename = "task", skip_serializing_if = "is_default")]
    pub unit: Unit,
    #[serde(default, skip_serializing_if = "is_default")]
    pub job: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: TaskStep,
    #[serde(default, skip_serializing_if = "is_default")]
    pub escalated: bool,
    /// The commit from which the work on the unit started.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base: Option<String>,
    /// A hash of the prompt file, if the prompt came from one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prompt_file: Option<u64>,
    /// Where HEAD stands, if not there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub head: Option<String>,
}

/// What one process of an agent has cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub spend: Spend,
    pub task: Option<String>,
    /// As [`worker`] gives it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub review: bool,
}

impl From<Spend> for Spent {
    fn from(spend: Spend) -> Self {
        Self {
            spend,
            ..Self::default()
        }
    }
}

/// An agent has finished. What remains of the iteration can be done again without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worked {
    /// The iteration as far as it is known.
    pub so_far: Iteration,
    pub said: Said,
    /// Whether the agent ticked the task, a tick that ralph has taken back until it is earned.
    pub ticked: bool,
    /// The items that an acceptance ticks.
    pub items: Vec<String>,
    /// What ralph saw the agent do, before any check ran.
    #[serde(rename = "vetoes")]
    pub feedback: Vec<Feedback>,
    /// The files as the agent left them: a commit, or a fingerprint where nothing is committed.
    pub work: Option<String>,
    /// How the agent wants its commit worded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit_message: Option<String>,
    /// Whether the agent added to the plan, which is work too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub extended_plan: bool,
    /// The status at which the agent left its BMAD story.
    #[serde(default, skip_serializing_if = "is_default")]
    pub story: Option<StoryStatus>,
}

/// An attempt and the ruling on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Iteration {
    pub iteration: u32,
    pub started: Timestamp,
    pub verdict: Outcome,
    pub reason: String,
    pub message: String,
    pub spend: Spend,
    /// What the next prompt says about it.
    #[serde(skip_serializing_if = "is_default")]
    pub feedback: String,
    #[serde(rename = "task", skip_serializing_if = "is_default")]
    pub unit: Unit,
    #[serde(skip_serializing_if = "is_default")]
    pub job: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub step: TaskStep,
    /// Set if the unit goes on with another step.
    #[serde(skip_serializing_if = "is_default")]
    pub next_step: Option<TaskStep>,
    /// Of work that was only tests: the commands that fail because of them, and its files.
    #[serde(skip_serializing_if = "is_default")]
    pub made_to_fail: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tests_added: Option<TestsAdded>,
    /// Why the tester wrote none.
    #[serde(skip_serializing_if = "is_default")]
    pub nothing_to_test: Option<String>,
    /// All who worked on it, in order. The model is that of the last.
    #[serde(skip_serializing_if = "is_default")]
    pub agents: Vec<AgentName>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub conversation: Option<Conversation>,
    #[serde(skip_serializing_if = "is_default")]
    pub checks: Vec<Check>,
    #[serde(skip_serializing_if = "is_default")]
    pub plan: Option<Progress>,
    #[serde(skip_serializing_if = "is_default")]
    pub changed: Vec<String>,
    /// The commit that has the very files that were checked, if there is one.
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    /// Of accepted work: a commit or picture of the files before it and, unless ralph committed it,
    /// a picture of them after it.
    #[serde(skip_serializing_if = "is_default")]
    pub before: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub after: Option<String>,
    /// Where its agent left HEAD, unless it was accepted.
    #[serde(skip_serializing_if = "is_default")]
    pub head: Option<String>,
    /// Goalposts that the agent moved.
    #[serde(skip_serializing_if = "is_default")]
    pub moved: Vec<String>,
    /// The remedy for most of what was denied.
    #[serde(skip_serializing_if = "is_default")]
    pub denied: Vec<String>,
    /// The calls that were denied, as the agent made them.
    #[serde(skip_serializing_if = "is_default")]
    pub denied_calls: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub lessons: Vec<String>,
    /// Whether it was refused at no attempt's cost.
    #[serde(skip_serializing_if = "is_default")]
    pub free: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub crashed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub warnings: Vec<Warning>,
    /// What the commit hooks printed.
    #[serde(skip_serializing_if = "is_default")]
    pub hooks: String,
    /// Of an experiment that was measured.
    #[serde(skip_serializing_if = "is_default")]
    pub score: Option<f64>,
    /// The grade, if it was accepted.
    #[serde(skip_serializing_if = "is_default")]
    pub proof: Option<Proof>,
    #[serde(skip_serializing_if = "is_default")]
    pub proof_by: Option<ProofBy>,
    /// Why it is not proven.
    #[serde(skip_serializing_if = "is_default")]
    pub unproven: Option<String>,
    /// What journals before 0.3 have in place of `task_grades`.
    #[serde(skip_serializing_if = "is_default")]
    pub task_proofs: BTreeMap<String, Proof>,
    /// In a session, the grade of each task.
    #[serde(skip_serializing_if = "is_default")]
    pub task_grades: BTreeMap<String, Grade>,
    /// The doubts with which it was accepted, and the changes that they are about.
    #[serde(skip_serializing_if = "is_default")]
    pub doubts: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub doubt_diff: String,
    /// The checks that fail without the accepted work.
    #[serde(skip_serializing_if = "is_default")]
    pub proved_by: Vec<String>,
    /// Why the agent says that tests had to change.
    #[serde(skip_serializing_if = "is_default")]
    pub tests_reason: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub holdout: Option<Check>,
    /// A reviewer's objections.
    #[serde(skip_serializing_if = "is_default")]
    pub findings: Vec<String>,
}

/// An agent's conversation, as the agent itself keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    /// The command with which a person can open it.
    pub open: String,
}

impl Conversation {
    /// `command` takes the id as its last word. None unless the id is fit for that.
    pub fn opened_by(command: &str, id: &str) -> Option<Self> {
        let is_plain = id.starts_with(|it: char| it.is_ascii_alphanumeric())
            && id.chars().all(|it| it.is_ascii_alphanumeric() || it == '-');
        is_plain.then(|| Self {
            id: id.into(),
            open: format!("{command} {id}"),
        })
    }
}

impl Iteration {
    pub fn new(iteration: u32, started: Timestamp, message: &str) -> Self {
        Self {
            iteration,
            started,
            message: text::tail(message, MESSAGE_KEPT).into(),
            tests_reason: tests_reason(message),
            ..Self::default()
        }
    }

    /// Takes in the ruling, and what a reader will want of the evidence.
    pub fn enter(&mut self, ruling: &Ruling, evidence: &Evidence) {
        self.verdict = ruling.outcome;
        self.reason.clone_from(&ruling.reason);
        self.feedback = feedback::for_agent(&ruling.feedback);
        self.checks.clone_from(&evidence.checks);
        self.free = ruling.outcome == Outcome::Refused && ruling.charge == Charge::Nobody;
        self.crashed = evidence.crash().is_some();
        self.holdout.clone_from(&evidence.holdout);
        self.score = evidence.measurement.as_ref().and_then(Measurement::score);
        self.next_step = ruling.next_step;
        if ruling.outcome.accepted() || ruling.outcome == Outcome::Advanced {
            self.made_to_fail = tester::made_to_fail(evidence);
            self.nothing_to_test = tester::nothing_to_test(evidence);
        }
        if !self.made_to_fail.is_empty() {
            self.tests_added = evidence
                .written_tests
                .as_ref()
                .map(|it| it.versions.clone());
        }
        if ruling.outcome.accepted() {
            let grade = evidence.grade();
            self.proof = Some(grade.proof);
            self.proof_by = grade.proof_by;
            self.unproven = grade.unproven;
            self.task_grades = evidence.task_grades();
            let assessment = evidence.assessment.clone().unwrap_or_default();
            self.doubts = evidence.doubts();
            self.proved_by = assessment.proved_by();
            self.doubt_diff = assessment.diff;
            (self.before, self.after) = assessment.compared.unzip();
        }
        for item in &ruling.feedback {
            if let Feedback::Findings(findings) = item {
                self.findings.clone_from(findings);
            }
            self.warnings.extend(item.warnings());
            if item.moves_goalposts() {
                self.moved.extend(item.reason());
            }
        }
    }

    /// None unless it was accepted.
    pub fn grade(&self) -> Option<Grade> {
        Some(Grade {
            proof: self.proof?,
            proof_by: self.proof_by,
            unproven: self.unproven.clone(),
        })
    }

    /// The one word for how it ended: a task's grade, or else the verdict.
    pub fn result(&self) -> String {
        match self.proof {
            Some(proof) if self.unit != Unit::Whole => proof.to_string(),
            _ => self.verdict.to_string(),
        }
    }

    pub fn by_others(&self) -> Option<String> {
        worker(&self.agents, None)
    }

    pub fn worker(&self) -> Option<String> {
        worker(&self.agents, self.model.clone())
    }

    /// Whether it counts against `--attempts`.
    pub fn costs_an_attempt(&self) -> bool {
        matches!(self.verdict, Outcome::Refused | Outcome::Declined) && !self.free
    }

    pub fn set_changed(&mut self, mut files: Vec<String>) {
        files.sort();
        files.dedup();
        if files.len() > MOST_CHANGES_LISTED {
            let more = files.split_off(MOST_CHANGES_LISTED).len();
            files.push(format!("and {more} more"));
        }
        self.changed = files;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The whole job is not done yet, and the loop goes on.
    #[default]
    Continue,
    /// A task was accepted, and a check passed for it.
    Verified,
    /// A task was accepted on the agent's word.
    Claimed,
    /// A step of the unit is done, and another follows.
    Advanced,
    /// Something stands against the work, or the agent did not claim it.
    Refused,
    /// The work no longer applies to the branch, and must be done again.
    Conflict,
    /// The agent said that its task is blocked, or the model would not work on it.
    Declined,
    /// A limit or a crash cut it short, at no attempt's cost.
    Cut,
    /// An iteration on the whole job ended the loop.
    #[serde(untagged)]
    End(State),
}

impl Outcome {
    pub fn accepted(self) -> bool {
        matches!(
            self,
            Self::Verified | Self::Claimed | Self::End(State::Done)
        )
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The work on a unit was taken out of the files, and no further attempt is to be made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GaveUp {
    #[serde(rename = "task")]
    pub unit: Unit,
    pub reason: String,
    /// The git ref that has its work.
    pub saved: Option<String>,
    /// Whether the reason is the agent's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub asks: bool,
}

impl GaveUp {
    /// What now waits for a person. None for an experiment, since setting one aside is routine, and
    /// for findings, which go into the report.
    pub fn block(&self) -> Option<Block> {
        if self.unit.is_experiment() || self.unit == Unit::Findings {
            return None;
        }
        Some(Block {
            unit: self.unit.clone(),
            text: self.reason.clone(),
            asks: self.asks,
        })
    }
}

/// The model, after the agents unless that was Claude Code or an `--agent` alone.
pub fn worker(agents: &[AgentName], model: Option<String>) -> Option<String> {
    if matches!(agents, [] | [AgentName::Claude | AgentName::Command]) {
        return model;
    }
    let names: Vec<_> = agents.iter().map(ToString::to_string).collect();
    let names = names.join(", then ");
    Some(match model {
        Some(model) => format!("{names}:{model}"),
        None => names,
    })
}

/// Why a final message says that tests had to change.
pub fn tests_reason(message: &str) -> Option<String> {
    promise::last_tag(message, "tests", LONGEST_TESTS_REASON)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
