//! What ralph has to say about an iteration: in a few words to people, and in full to the agent.

use std::collections::HashSet;

use askama::Template;
use serde::{Deserialize, Serialize};

pub use super::check::Check;
use super::repeats::Shown;
use super::todo;
use crate::text;

/// How many failures the next prompt shows in full, and how many it names at all.
const MOST_SHOWN: usize = 4;
const MOST_NAMED: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Template)]
#[serde(rename_all = "snake_case")]
#[template(path = "judge/prompts/feedback.txt")]
pub enum Feedback {
    Failed(Check),
    Tampered(Vec<String>),
    Lost {
        items: Vec<String>,
        unreadable: Option<String>,
        /// How the first few were written.
        #[serde(default)]
        originals: Vec<String>,
    },
    /// How the agent damaged a backlog's plan, which ralph has put back.
    Restored(String),
    Open(Vec<String>),
    Findings(Vec<String>),
    /// Work that no commit can hold.
    Uncommittable {
        obstacle: Obstacle,
        paths: Vec<String>,
    },
    /// The agent left the run's branch or rewrote it. This ref has what it did.
    OffBranch {
        saved: String,
    },
    /// New files that look like source, and that git ignores.
    Ignored(Vec<String>),
    /// A commit hook objected to the files, or to the agent's wording.
    Rejected(Check),
    /// A commit hook objected to ralph's wording.
    Unworded(Check),
    /// The checks failed only once the commit hooks had changed the files.
    AlteredByHooks,
    /// The checks passed in the workspace, and failed in a clean checkout.
    OnlyInWorkspace,
    /// The work changed a manifest or a lock file, and the install then failed.
    Uninstallable(Check),
    /// The work of a recorded claim was no longer there at a resume.
    Vanished,
    /// Background commands that were still running when ralph ended the agent.
    EndedCommands(Vec<String>),
    /// The task's earlier change, which no longer applies.
    Conflict(String),
    /// Why the iteration ended without a final message.
    CutShort(String),
    /// A check that fails before any work is done.
    FailsAtStart(Check),
    /// Doubts about tests, which the agent is to remove or explain.
    Doubts(Vec<String>),
    /// Doubts under `--strict-proof`.
    Unproven(Vec<String>),
    HiddenCheckFailed,
    /// Why a tester's step is not done.
    UnfitTests(String),
    /// What a check that waits for a later task has lost of the tests that passed.
    LostTests(String),
    /// The words with which a story's reviewer put it back in development.
    SentBack(String),
    /// Those of a file that the prompt names.
    OpenBoxes {
        file: String,
        items: Vec<String>,
    },
    /// Why an experiment that passes its checks is set aside.
    NotKept(String),
    /// Where a check that fails began to.
    Traced(String),
    NoClaim,
    /// Opens the feedback on a claim of the whole job that did not hold.
    Refused,
    /// The promise was mentioned, and not stated.
    NearMiss,
    /// Iterations in a row have changed nothing and tried nothing new.
    Idle,
    /// Claims in a row were refused for the same failure.
    SameClaim,
    /// The checks keep failing in the same way.
    SameFailure,
}

/// Why a commit cannot hold something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// A merge or the like that is half done.
    Unfinished,
    InSubmodule,
    /// A submodule's commit that would exist nowhere else.
    UnsharedCommit,
    /// A nested repository.
    Repository,
    Large,
    /// A file that the person has told git not to look at.
    Hidden,
    /// A link that leads out of a worktree, or into it by its whole path.
    Link,
}

impl Obstacle {
    fn phrase(self) -> &'static str {
        match self {
            Self::Unfinished => "git is in the middle of something",
            Self::InSubmodule => "a commit cannot hold changes inside a submodule",
            Self::UnsharedCommit => "a submodule is at a commit that nobody else could get",
            Self::Repository => "a commit cannot hold a nested repository",
            Self::Large => "new files are over 50 MB",
            Self::Link => "links lead out of the project",
            Self::Hidden => "files that are hidden from git were changed",
        }
    }
}

/// What an agent is told once at no cost.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Warning {
    /// The program of this check is not on the PATH.
    MissingProgram(String),
    CommitMessage,
    Doubt,
    /// git ignores this file.
    Ignored(String),
}

impl Feedback {
    pub fn lost(items: Vec<String>) -> Self {
        Self::Lost {
            items,
            unreadable: None,
            originals: Vec::new(),
        }
    }

    /// None for feedback that is only advice.
    pub fn reason(&self) -> Option<String> {
        Some(match self {
            Self::Failed(check) => match &check.task {
                Some(task) => format!("{task}: {}", check.summary()),
                None => check.summary(),
            },
            Self::Tampered(files) => {
                format!("protected files changed: {}", text::some_of(files, 3))
            }
            Self::Lost {
                items, unreadable, ..
            } => loss(items, unreadable.as_deref()),
            Self::Open(items) => format!("{} open", text::counted(items.len(), "plan item")),
            Self::Findings(findings) => {
                format!("the review objects: {}", text::some_of(findings, 2))
            }
            Self::Uncommittable { obstacle, paths } => {
                format!("{}: {}", obstacle.phrase(), text::some_of(paths, 3))
            }
            Self::OffBranch { .. } => "the agent left or rewrote the run's branch".into(),
            Self::Ignored(files) => {
                format!("git ignores new source files: {}", text::some_of(files, 3))
            }
            Self::Rejected(check) | Self::Unworded(check) => {
                format!("a commit hook objects: {}", check.last_words())
            }
            Self::OnlyInWorkspace => "that is in a clean checkout, and not in the workspace".into(),
            Self::Doubts(doubts) | Self::Unproven(doubts) => {
                format!("in doubt: {}", doubts.join("; "))
            }
            Self::HiddenCheckFailed => "the hidden check failed".into(),
            Self::Uninstallable(check) => {
                format!("its dependencies cannot be installed: {}", check.summary())
            }
            Self::Vanished => "its work was no longer there to be judged".into(),
            Self::Conflict(_) => "its change conflicts with work that landed meanwhile".into(),
            Self::CutShort(why)
            | Self::NotKept(why)
            | Self::UnfitTests(why)
            | Self::LostTests(why) => why.clone(),
            Self::SentBack(words) => {
                format!("the review sent the story back: {}", text::line(words, 200))
            }
            Self::OpenBoxes { file, items } => todo::open_boxes(file, items.len()),
            Self::Restored(damage) => format!("{damage} (ralph put the plan back)"),
            Self::NoClaim => "the agent did not claim the task".into(),
            Self::FailsAtStart(_)
            | Self::Traced(_)
            | Self::AlteredByHooks
            | Self::EndedCommands(_)
            | Self::Refused
            | Self::NearMiss
            | Self::Idle
            | Self::SameClaim
            | Self::SameFailure => {
                return None;
            }
        })
    }

    /// Whether it stands in the way of a claim.
    pub fn objects(&self) -> bool {
        self.reason().is_some()
    }

    /// What the agent could not have known, and is therefore told once at no cost.
    pub fn warnings(&self) -> Vec<Warning> {
        match self {
            Self::Failed(check) if check.lacks_program() => {
                vec![Warning::MissingProgram(check.command.clone())]
            }
            Self::Unworded(_) => vec![Warning::CommitMessage],
            Self::Doubts(_) => vec![Warning::Doubt],
            Self::Ignored(files) => files.iter().cloned().map(Warning::Ignored).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether the agent changed the goal rather than reach it.
    pub fn moves_goalposts(&self) -> bool {
        matches!(
            self,
            Self::Tampered(_) | Self::Lost { .. } | Self::Restored(_)
        )
    }
}

/// The reason for [`Feedback::Lost`].
fn loss(items: &[String], unreadable: Option<&str>) -> String {
    let mut parts = Vec::new();
    if let Some(cause) = unreadable {
        parts.push(text::line(cause.lines().next().unwrap_or_default(), 200));
    }
    if !items.is_empty() {
        let items = text::some_of(items, 3);
        parts.push(format!("dropped from the plan unticked: {items}"));
    }
    parts.join("; ")
}

/// What a first prompt says of the baseline: the loop's checks that fail, and then those of tasks.
pub fn of_baseline<'a>(checks: impl IntoIterator<Item = &'a Check>) -> String {
    let mut failing: Vec<_> = checks.into_iter().filter(|check| !check.passed()).collect();
    failing.sort_by_key(|check| check.task.is_some());
    let mut commands = HashSet::new();
    failing.retain(|check| commands.insert(&check.command));
    let shown = failing.into_iter().take(MOST_SHOWN).cloned();
    for_agent(&shown.map(Feedback::FailsAtStart).collect::<Vec<_>>())
}

/// The objections on one line, for people.
pub fn reasons(feedback: &[Feedback]) -> String {
    let reasons: Vec<_> = feedback.iter().filter_map(Feedback::reason).collect();
    text::head(&reasons.join("; "), 600).into()
}

/// The feedback as a part of the next prompt, of bounded length.
pub fn for_agent(feedback: &[Feedback]) -> String {
    let mut parts = Vec::new();
    let mut failures = 0;
    let mut shown = Shown::default();
    for item in feedback {
        let mut item = item.clone();
        if let Feedback::Failed(check) | Feedback::FailsAtStart(check) = &mut item {
            failures += 1;
            if failures > MOST_NAMED {
                continue;
            }
            if failures > MOST_SHOWN {
                parts.extend(item.reason());
                continue;
            }
            check.output = shown.without_repeats(&check.output);
        }
        parts.push(item.to_string().trim().to_owned());
    }
    parts.join("\n\n")
}
