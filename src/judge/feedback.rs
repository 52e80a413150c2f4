//! What ralph has to say about an iteration: in a few words to people, and in full to the agent.

use askama::Template;
use serde::{Deserialize, Serialize};

use crate::settings::units::Span;
use crate::text;

/// How many failures the next prompt shows in full.
const MOST_SHOWN: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub command: String,
    /// The task whose `(verify: ...)` this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// None if it was ended before it finished.
    pub exit: Option<i32>,
    pub took: Span,
    /// The end of its output.
    pub output: String,
    /// The file in the loop's folder that has the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.exit == Some(0)
    }

    pub fn unstartable(&self) -> bool {
        matches!(self.exit, Some(126 | 127))
    }

    pub fn outcome(&self) -> String {
        match self.exit {
            Some(0) => "passed".into(),
            Some(code) if self.unstartable() => {
                format!("could not be started (exit status {code})")
            }
            Some(code) => format!("failed (exit status {code})"),
            None => "timed out".into(),
        }
    }

    pub fn summary(&self) -> String {
        format!("`{}` {}", text::line(&self.command, 80), self.outcome())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Template)]
#[serde(rename_all = "snake_case")]
#[template(path = "judge/prompts/feedback.txt")]
pub enum Feedback {
    Failed(Check),
    Tampered(Vec<String>),
    Lost {
        items: Vec<String>,
        unreadable: Option<String>,
    },
    /// How the agent damaged a backlog's plan, which ralph has put back.
    Restored(String),
    Open(Vec<String>),
    Findings(Vec<String>),
    NoReview,
    /// The task's earlier change, which no longer applies.
    Conflict(String),
    /// Why the iteration ended without a final message.
    CutShort(String),
    NoClaim,
    Refused,
    NearMiss,
    Idle,
    SameClaim,
    SameFailure,
}

impl Feedback {
    /// None for feedback that is only advice.
    pub fn reason(&self) -> Option<String> {
        Some(match self {
            Self::Failed(
                check @ Check {
                    task: Some(task), ..
                },
            ) => format!("{task}: {}", check.summary()),
            Self::Failed(check) => check.summary(),
            Self::Tampered(files) => {
                format!("protected files changed: {}", text::some_of(files, 3))
            }
            Self::Lost { items, unreadable } => {
                let cause = unreadable
                    .iter()
                    .map(|cause| text::line(cause.lines().next().unwrap_or_default(), 200));
                let gone = (!items.is_empty()).then(|| {
                    format!(
                        "dropped from the plan unticked: {}",
                        text::some_of(items, 3)
                    )
                });
                cause.chain(gone).collect::<Vec<_>>().join("; ")
            }
            Self::Open(items) => format!("{} open", text::counted(items.len(), "plan item")),
            Self::Findings(findings) => {
                format!("the review objects: {}", text::some_of(findings, 2))
            }
            Self::NoReview => "the review gave no answer".into(),
            Self::Conflict(_) => "its change conflicts with work that landed meanwhile".into(),
            Self::CutShort(why) => why.clone(),
            Self::Restored(damage) => format!("{damage} (ralph put the plan back)"),
            Self::NoClaim => "the agent did not claim the task".into(),
            Self::Refused | Self::NearMiss | Self::Idle | Self::SameClaim | Self::SameFailure => {
                return None;
            }
        })
    }

    /// Whether the agent changed the goal rather than reach it.
    pub fn moves_goalposts(&self) -> bool {
        matches!(
            self,
            Self::Tampered(_) | Self::Lost { .. } | Self::Restored(_)
        )
    }
}

pub fn reasons(feedback: &[Feedback]) -> String {
    text::head(
        &feedback
            .iter()
            .filter_map(Feedback::reason)
            .collect::<Vec<_>>()
            .join("; "),
        600,
    )
    .into()
}

/// The feedback as a part of the next prompt, of bounded length.
pub fn for_agent(feedback: &[Feedback]) -> String {
    let mut failures = 0;
    let parts = feedback.iter().filter_map(|item| {
        failures += usize::from(matches!(item, Feedback::Failed(_)));
        match item {
            Feedback::Failed(_) if failures > MOST_SHOWN * 5 => None,
            Feedback::Failed(_) if failures > MOST_SHOWN => item.reason(),
            _ => Some(item.to_string().trim().to_owned()),
        }
    });
    parts.collect::<Vec<_>>().join("\n\n")
}
