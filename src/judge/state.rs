//! The states of a loop, and the ways in which it ends.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Unit;
use super::feedback::Check;
use super::goals::Item;
use super::limits::Limit;
use super::proof::Proof;
use super::steering::Block;
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Running,
    Waiting,
    Done,
    Blocked,
    Limit,
    Stalled,
    Paused,
    Failed,
    Cancelled,
    Interrupted,
}

impl State {
    pub fn live(self) -> bool {
        matches!(self, Self::Running | Self::Waiting)
    }

    pub fn resumable(self) -> bool {
        !self.live() && !matches!(self, Self::Done | Self::Cancelled)
    }

    /// As it reads in a sentence.
    pub fn phrase(self) -> String {
        if self == Self::Limit {
            "stopped by a limit".into()
        } else {
            self.to_string()
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Running | Self::Waiting => 1,
            Self::Blocked => 3,
            Self::Limit => 4,
            Self::Stalled => 5,
            Self::Paused => 6,
            Self::Failed => 7,
            Self::Cancelled | Self::Interrupted => 130,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub state: State,
    pub reason: String,
    /// The id of the checkpoint that a resume approves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    /// The limit that a resume must raise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<Limit>,
    /// The grade of a loop that is done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// What a blocked loop waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Block>,
    /// Whether the fault lies in how the run was started, although it took a run to find out.
    #[serde(skip)]
    pub is_mistake: bool,
}

impl Ending {
    pub fn new(state: State, reason: impl Into<String>) -> Self {
        Self {
            state,
            reason: reason.into(),
            checkpoint: None,
            limit: None,
            proof: None,
            blocks: Vec::new(),
            is_mistake: false,
        }
    }

    pub fn done(reason: impl Into<String>, proof: Proof) -> Self {
        Self {
            proof: Some(proof),
            ..Self::new(State::Done, reason)
        }
    }

    pub fn failed(error: &anyhow::Error) -> Self {
        Self::new(State::Failed, format!("{error:#}"))
    }

    pub fn mistake(reason: String) -> Self {
        Self {
            is_mistake: true,
            ..Self::new(State::Failed, reason)
        }
    }

    /// `left` is what was still to do, if that is known.
    pub fn limit(limit: Limit, left: Option<&str>) -> Self {
        let reason = left.map_or(limit.to_string(), |left| format!("{limit}; {left}"));
        Self {
            limit: Some(limit),
            ..Self::new(State::Limit, reason)
        }
    }

    pub fn stuck(tasks: &[String], blocks: Vec<Block>) -> Self {
        let reason = format!("only blocked tasks remain: {}", text::some_of(tasks, 3));
        Self {
            blocks,
            ..Self::new(State::Blocked, reason)
        }
    }

    /// The agent that has the whole job cannot go on.
    pub fn asking(question: &str) -> Self {
        let block = Block {
            unit: Unit::Whole,
            text: question.into(),
            asks: true,
        };
        let reason = format!("the agent is blocked: {}", text::squeeze(question));
        Self {
            blocks: vec![block],
            ..Self::new(State::Blocked, reason)
        }
    }

    /// A person asked for the pause.
    pub fn paused() -> Self {
        Self::new(State::Paused, "by `ralph pause`")
    }

    pub fn unstartable(check: &Check) -> Self {
        let fix = match check.task {
            Some(_) => "correct it in the plan and resume with --accept-changes",
            None => "resume with --verify CMD --accept-changes to correct it",
        };
        let command = &check.command;
        let words = check.last_words();
        let reason =
            format!("the check `{command}` cannot be started ({words}): provide it, or {fix}");
        Self::new(State::Failed, reason)
    }

    pub fn unworded(hook: &Check) -> Self {
        let reason = format!(
            "a commit hook rejects ralph's message ({}): resume with a --commit-message that it \
             accepts, such as 'feat: {{title}}'",
            hook.last_words()
        );
        Self::new(State::Failed, reason)
    }

    /// The plan asked for the pause.
    pub fn at_checkpoint(checkpoint: &Item) -> Self {
        let reason = format!("at the checkpoint \"{}\"", checkpoint.name);
        Self {
            checkpoint: Some(checkpoint.id.clone()),
            ..Self::new(State::Paused, reason)
        }
    }
}
