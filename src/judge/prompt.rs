//! What the agent is told. The words are in `prompts/`.

use askama::Template;

use super::Unit;
use super::assignment::{Assignment, Excerpt};
use super::feedback::Check;
use super::fix::FixAssignment;
use super::ledger::Handover;
use super::score::board::Scoreboard;
use super::steering::Reply;
use super::step::TaskStep;
use crate::settings::Settings;
use crate::text;

/// What follows the person's own prompt. In a session each of its words is sent twice an iteration,
/// so it is short.
#[derive(Template)]
#[template(path = "judge/prompts/brief.txt")]
pub struct Brief<'a> {
    pub settings: &'a Settings,
    pub iteration: u32,
    /// Whether the agent has yet to hear the rules.
    pub first: bool,
    /// Whether the agent starts with no memory and nobody to ask.
    pub fresh: bool,
    pub plan: Option<String>,
    /// What the plan says besides its tasks, for an agent that is not sent to read it.
    pub rules: Option<Excerpt<'a>>,
    pub task: Option<Assignment<'a>>,
    pub fix: Option<FixAssignment<'a>>,
    pub replies: &'a [Reply],
    pub step: TaskStep,
    pub story: Option<StoryFiles>,
    /// Whether the plan asks the task for tests that fail.
    pub tests_may_fail: bool,
    /// Whether a tester has left tests for this agent to make pass.
    pub has_testers_tests: bool,
    /// Set if the plan is finished, and only failing checks or a review's findings are left.
    pub repair: Option<&'a Unit>,
    /// Whether any check will judge the work.
    pub has_checks: bool,
    /// The checks that must pass now.
    pub checks: Vec<String>,
    /// Those that need pass only at the end of the plan.
    pub later_checks: Vec<String>,
    pub shell: Option<ShellAccess>,
    /// What the plan's format asks of an agent that ticks tasks, or adds some.
    pub how_to_tick: Option<&'a str>,
    pub how_to_add: Option<&'a str>,
    pub scoreboard: Option<&'a Scoreboard>,
    pub previous: Option<&'a Handover>,
    pub earlier_work: Option<&'a EarlierWork>,
    /// The calls that the previous agent was denied.
    pub denied: &'a [String],
    pub feedback: &'a str,
    pub notes: &'a [String],
    pub lessons: &'a str,
}

/// What BMAD's workflows read for a story.
pub struct StoryFiles {
    pub story: String,
    /// The number of its epic, and the files that may have that.
    pub epic: Option<String>,
    pub epics: Vec<String>,
}

/// Where the work is that an agent did before its task was blocked.
pub enum EarlierWork {
    InTheFiles(Vec<String>),
    /// Under this ref.
    OnlyInGit(String),
}

/// What a worker is told about its shell.
#[derive(Clone, Debug, PartialEq, Template)]
#[template(path = "judge/prompts/shell.txt")]
pub enum ShellAccess {
    /// Commands that match these patterns, where `*` is any arguments. Besides them it may run only
    /// what just reads, git included.
    Only(Vec<String>),
    /// Any command, in a sandbox that lets it write only in the project.
    Sandboxed {
        /// Whether it reaches any registry.
        installs: bool,
        /// The patterns of the commands that run outside it.
        let_out: Vec<String>,
    },
}

impl<'a> Brief<'a> {
    pub fn new(settings: &'a Settings, iteration: u32) -> Self {
        let plan = settings
            .plan
            .as_ref()
            .map(|plan| plan.display().to_string());
        Self {
            settings,
            iteration,
            first: false,
            fresh: false,
            plan,
            rules: None,
            task: None,
            fix: None,
            replies: &[],
            step: TaskStep::Work,
            story: None,
            tests_may_fail: false,
            has_testers_tests: false,
            repair: None,
            has_checks: !settings.verify.is_empty(),
            checks: settings.verify.clone(),
            later_checks: Vec::new(),
            shell: None,
            how_to_tick: None,
            how_to_add: None,
            scoreboard: None,
            previous: None,
            earlier_work: None,
            denied: &[],
            feedback: "",
            notes: &[],
            lessons: "",
        }
    }

    /// It has no iteration number, so that the prompt neither grows nor changes without cause.
    pub fn fresh(settings: &'a Settings) -> Self {
        Self {
            first: true,
            fresh: true,
            ..Self::new(settings, 0)
        }
    }

    fn is_tester(&self) -> bool {
        self.step == TaskStep::Tests
    }

    /// Whether the agent ends its step by setting a story's status, and not with the promise.
    fn moves_story(&self) -> bool {
        self.story.is_some() && !self.is_tester()
    }

    /// Whether the checks must pass after this step.
    fn must_pass(&self) -> bool {
        self.step >= TaskStep::Work && !self.tests_may_fail
    }

    /// The first few files that were changed. That ralph ticked the plan is no news.
    fn files_of(&self, handover: &Handover, most: usize) -> Option<String> {
        let mut files = handover.changed.clone();
        files.retain(|file| Some(file) != self.plan.as_ref());
        if files.is_empty() {
            return None;
        }
        Some(text::some_of(&files, most))
    }

    /// The prompt, unchanged, and then the brief.
    pub fn after(&self, prompt: &str) -> String {
        let brief = self.to_string();
        if prompt.trim().is_empty() {
            brief
        } else {
            format!("{prompt}\n\n{brief}")
        }
    }
}

#[derive(Template)]
#[template(path = "judge/prompts/review.txt")]
pub struct Review<'a> {
    pub task: Excerpt<'a>,
    /// Where the rest of what is cut can be read.
    pub source: Option<String>,
    pub diff: &'a str,
    /// What the plan says besides its tasks.
    pub rules: Excerpt<'a>,
    pub checks: &'a [Check],
    pub doubts: &'a [String],
    /// Why the agent says that tests had to change.
    pub tests_reason: Option<&'a str>,
    /// What reviewers objected to in earlier attempts.
    pub earlier_findings: &'a [String],
}

#[derive(Template)]
#[template(path = "judge/prompts/whole_review.txt")]
pub struct ReviewOfWhole<'a> {
    pub idea: Option<String>,
    pub prompt: &'a str,
    pub plan: Excerpt<'a>,
    pub source: String,
    pub diff: &'a str,
    /// If there are any, the reviewer only says which of them still hold.
    pub earlier_findings: &'a [String],
}

/// Stands in for a prompt that is too long for the first message of a loop.
#[derive(Template)]
#[template(path = "judge/prompts/elsewhere.txt")]
pub struct Elsewhere<'a> {
    pub file: &'a std::path::Path,
}
