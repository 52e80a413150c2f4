//! What the agent is told. The words are in `prompts/`.

use askama::Template;

use super::feedback::Check;
use crate::settings::Settings;
use crate::text;

/// What follows the person's own prompt. In a session each of its words is sent twice an iteration, so it is short.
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
    pub task: Option<Assignment<'a>>,
    /// Whether the plan is finished and only failing checks are left.
    pub repair: bool,
    /// Whether any check will judge the work.
    pub has_checks: bool,
    pub previous: &'a str,
    pub feedback: &'a str,
    pub notes: &'a [String],
    pub lessons: &'a str,
}

pub struct Assignment<'a> {
    pub id: &'a str,
    pub source: &'a str,
    pub heading: Option<&'a str>,
    pub instructions: &'a str,
    pub attempt: u32,
}

impl<'a> Brief<'a> {
    pub fn new(settings: &'a Settings, iteration: u32) -> Self {
        let plan = settings
            .plan
            .as_ref()
            .map(|plan| plan.display().to_string());
        let (task, notes) = (None, &[][..]);
        Self {
            settings,
            iteration,
            first: false,
            fresh: false,
            plan,
            task,
            repair: false,
            has_checks: !settings.verify.is_empty(),
            previous: "",
            feedback: "",
            notes,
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
    pub task: &'a str,
    pub diff: &'a str,
    /// What the plan says besides its tasks.
    pub rules: &'a str,
    pub checks: &'a [Check],
    pub doubts: &'a [String],
    /// Why the agent says that tests had to change.
    pub tests_reason: Option<&'a str>,
    /// What reviewers objected to in earlier attempts.
    pub earlier_findings: &'a [String],
}

/// Stands in for a prompt that is too long for the first message of a loop.
#[derive(Template)]
#[template(path = "judge/prompts/elsewhere.txt")]
pub struct Elsewhere<'a> {
    pub file: &'a std::path::Path,
}
